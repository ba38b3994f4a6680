package strategy

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/input/tomlfile"
	"github.com/surgeplan/surgeplan/internal/scenario/fleet"
	"github.com/surgeplan/surgeplan/internal/strategy/calendar"
	"github.com/surgeplan/surgeplan/internal/tune"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/model"
	"github.com/surgeplan/surgeplan/sim/autoscale"
)

// parse reads the keys of an inline table.
func parse(keys string) (Settings, error) {
	file := testkit.Must(tomlfile.Parse("s.toml", []byte("s = { "+keys+" }")))
	s := Read(file.Root().Table("s"), fleet.Default(), nil)
	return s, file.Err()
}

func settings(keys string) Settings { return testkit.Must(parse(keys)) }

// testEnv has a demand for each minute from midnight on a Monday.
func testEnv(demand ...float64) Env {
	return Env{
		Run:       calendar.Run{Start: calendar.Undated, Span: float64(len(demand)) * units.Minute},
		Generated: true,
		Profile:   &model.Profile{Limits: model.Limits{MaxSequences: 32, MaxBatchTokens: 2048}},
		ColdStart: 60, Demand: demand, OpeningReplicas: 3,
		RequestRate: 2, Concurrency: 20, MeanOutput: 100, StaticReplicas: 9, PeakConcurrency: 100,
	}
}

// somePoint takes the last value of each dimension and target.
func somePoint(space tune.Space) tune.Point {
	p := tune.Point{}
	for _, d := range space.Dimensions {
		p[d.Name] = d.Fine[len(d.Fine)-1]
	}
	for _, target := range space.Targets {
		p[target.Name] = target.Values[len(target.Values)-1]
	}
	return p
}

func TestEveryKindTunesWithoutChangingItselfAndReadsItsOwnKeys(t *testing.T) {
	for _, kind := range Kinds() {
		t.Run(kind.Name, func(t *testing.T) {
			keys, env := "kind = "+tomlfile.Quote(kind.Name), testEnv(1, 4, 2)
			given := settings(keys)
			resolved, controller := given.At(somePoint(given.Space(env))).Resolve(env)
			if _, err := controller.Start(); err != nil {
				t.Error(err)
			}
			if !given.Tunes() || resolved.Tunes() || !reflect.DeepEqual(given, settings(keys)) {
				t.Errorf("tuning turned %+v into %+v", given.Policy, resolved.Policy)
			}
			written := tomlfile.Inline(resolved.Keys())
			again := settings(strings.Trim(written, "{}"))
			if _, same := again.Resolve(env); again.Tunes() || !reflect.DeepEqual(same, controller) {
				t.Errorf("%s gives %+v, want %+v", written, same, controller)
			}
		})
	}
}

func TestOnlyUnsetSettingsAreSearched(t *testing.T) {
	for keys, want := range map[string]string{
		`kind = "hpa"`: "min scale_down_window target.0",
		`kind = "hpa", min = 2, behavior = false`:    "target.0",
		`kind = "keda", target = 4`:                  "min scale_down_window cooldown",
		`kind = "keda", target = 4, min = 1`:         "scale_down_window",
		`kind = "predictive", target = 4, min = 1`:   "scale_down_window forecast_target",
		`kind = "foresight", load = 1`:               "min smoothing",
		`kind = "schedule", min = 0`:                 "sizing load",
		`kind = "schedule", schedule = ["8:00 = 2"]`: "",
		`kind = "hpa", min = 1, behavior = false, metrics = [{ target = 3 }, { metric = "kv" }]`: "target.1",
	} {
		s := settings(keys)
		space := s.Space(testEnv(1))
		var names []string
		for _, d := range space.Dimensions {
			if len(d.Fine) > 1 {
				names = append(names, d.Name)
			}
		}
		for _, target := range space.Targets {
			names = append(names, target.Name)
		}
		if got := strings.Join(names, " "); got != want || s.Tunes() != (want != "") {
			t.Errorf("%s searches %q, want %q", keys, got, want)
		}
	}
}

func TestMinReachesZeroOnlyIfTheStrategyCanWake(t *testing.T) {
	const cron = `, cron = [{ start = "0 8 * * *", end = "0 9 * * *", replicas = 1 }]`
	for keys, lowest := range map[string]float64{
		`kind = "hpa"`: 1, `kind = "knative"`: 0, `kind = "keda"`: 0,
		`kind = "keda", metric = "kv"`: 1, `kind = "keda", metric = "kv"` + cron: 0,
	} {
		if got := settings(keys).Space(testEnv(1)).Dimensions[0].Fine; got[0] != lowest || slices.Max(got) != 9 {
			t.Errorf("%s has the minimums %v", keys, got)
		}
	}
}

func TestATunedTargetOfRunningRequestsCanBePassed(t *testing.T) {
	env := testEnv(1)
	env.PeakConcurrency = 500
	env.Profile = &model.Profile{Limits: model.Limits{MaxSequences: 64, MaxBatchTokens: 8192}}
	highest := func(keys string) float64 {
		return slices.Max(settings(`kind = "hpa", metric = "running"` + keys).Space(env).Targets[0].Values)
	}
	if got := highest(""); 1.1*got >= 64 || got < 48 {
		t.Errorf("a replica runs 64 at most, and the highest target is %v", got)
	}
	if got := highest(`, type = "value", of = "sum"`); got < 500 {
		t.Errorf("the fleet runs 500, and the highest target for its sum is %v", got)
	}
}

func TestARunOpensWithWhatItsFirstMinutesNeed(t *testing.T) {
	for keys, want := range map[string]int{
		`kind = "static", replicas = 2`:                           2,
		`kind = "static", replicas = 2, initial = 0`:              0,
		`kind = "hpa", target = 1, behavior = false, min = 1`:     3,
		`kind = "hpa", target = 1, behavior = false, min = 5`:     5,
		`kind = "schedule", schedule = ["8:00 = 9", "20:00 = 1"]`: 1,
	} {
		if got, _ := settings(keys).Resolve(testEnv(1)); got.Initial != want {
			t.Errorf("%s opens with %d, want %d", keys, got.Initial, want)
		}
	}
}

func TestForesightIgnoresABlipAndStartsEarly(t *testing.T) {
	s := settings(`kind = "foresight", min = 0, max = 7, load = 0.5, smoothing = "2m"`)
	_, got := s.Resolve(testEnv(1, 1, 9, 1, 1, 4, 4, 4, 0, 0, 0))
	want := autoscale.Schedule{{At: 0, Replicas: 2}, {At: 240, Replicas: 7}, {At: 480, Replicas: 0}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAScheduleIsFittedInEachWay(t *testing.T) {
	// The demand is 1, but for ten minutes of 13 from 09:00 on the first of two days.
	demand := slices.Repeat([]float64{1}, 2*24*60)
	copy(demand[9*60:], slices.Repeat([]float64{13}, 10))
	for sizing, want := range map[float64]string{byMean: "2", byBusiestHour: "3", byBusiestTenMinutes: "13"} {
		s, _ := settings(`kind = "schedule", min = 0`).At(tune.Point{"sizing": sizing, "load": 1}).Resolve(testEnv(demand...))
		if got := s.Keys()["schedule"]; !reflect.DeepEqual(got, []string{"09:00 = " + want, "10:00 = 1"}) {
			t.Errorf("sizing %v gives %v, want %s replicas at nine", sizing, got, want)
		}
	}
}

func TestBadKeysAreBlamed(t *testing.T) {
	for keys, want := range map[string]string{
		`kind = "hpa", min = 0`:                                  "s.min",
		`kind = "hpa", min = 5, max = 4`:                         "s.max",
		`kind = "hpa", metrics = []`:                             "s.metrics",
		`kind = "keda", metrics = []`:                            "s.metrics",
		`kind = "keda", metrics = [], cron = []`:                 "s.metrics",
		`kind = "hpa", type = "pods", ` + dailyFloor:             "s.cron",
		`kind = "predictive", ` + dailyFloor:                     "s.cron",
		`kind = "hpa", metric = "request-seconds"`:               "s.metric",
		`kind = "hpa", target = 2, metrics = [{}]`:               "s.target",
		`kind = "hpa", type = "utilization"`:                     "s.type",
		`kind = "hpa", metric = "token-rate", of = "max"`:        "s.of",
		`kind = "hpa", scrape_interval = "0.5s"`:                 "s.scrape_interval",
		`kind = "aibrix", average_over = "5m"`:                   "s.average_over",
		`kind = "knative", metric = "queue"`:                     "s.metric",
		`kind = "knative", stable_window = "6.5s"`:               "s.stable_window",
		`kind = "ray", metric = "request-rate"`:                  "s.metric",
		`kind = "predictive", season = "7m"`:                     "s.season",
		`kind = "schedule", schedule = ["8:00 = 1", "8:00 = 2"]`: "s.schedule",
		`kind = "schedule", schedule = ["8:00 = 5"], max = 4`:    "s.max",
	} {
		_, err := parse(keys)
		if d, found := diag.As(err); !found || d.Key != want {
			t.Errorf("%s gives %v, want an error at %s", keys, err, want)
		}
	}
}

func TestWarnings(t *testing.T) {
	env := testEnv(1)
	env.Undated, env.ColdStart = true, 601
	for keys, want := range map[string][]diag.Code{
		// The HPA ignores the first 10% over a target, and a share ends at 1.
		`kind = "hpa", metric = "kv", target = 0.9`:          nil,
		`kind = "hpa", metric = "kv", target = 0.91`:         {diag.UnreachableTarget},
		`kind = "hpa", metric = "running", target = 30`:      {diag.UnreachableTarget},
		`kind = "hpa", of = "mean", target = 4`:              {diag.IneffectiveSetting},
		`kind = "keda", metric = "kv", min = 0`:              {diag.CannotWake},
		`kind = "keda", metric = "kv", min = 1`:              nil,
		`kind = "keda", metric = "weighted-rate", min = 0`:   {diag.CannotWake},
		`kind = "knative"`:                                   {diag.StartExceedsDeadline},
		`kind = "ray", target = 6, max_ongoing_requests = 5`: {diag.UnreachableTarget},
		`kind = "predictive"`:                                {diag.NoForecastYet},
		`kind = "schedule", schedule = ["8:00 = 1"]`:         nil,
		`kind = "schedule", time_zone = "Europe/Berlin"`:     {diag.FittedToTrace, diag.StartAssumed},
	} {
		s := settings(keys)
		var got []diag.Code
		for _, d := range append(s.Pitfalls(env), s.Caveats(env)...) {
			got = append(got, d.Code)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s gives %v, want %v", keys, got, want)
		}
	}
}
