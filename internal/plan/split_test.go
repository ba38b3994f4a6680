package plan

import (
	"encoding/json"
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/input/tomlfile"
	"github.com/surgeplan/surgeplan/internal/report/phrase"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/scenario/load"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/simcore/exact"
)

const splitScenario = `slo = { ttft = "1.5s", tpot = "40ms", attainment = 0.98 }
price.h100.on_demand = 2.5
price.a100.on_demand = 1.5
[[workload]]
name = "w"
input_tokens = { mean = 2000, sd = 800 }
output_tokens = { mean = 200, sd = 80 }
generate = { duration = "10m", rate = 3, spikes_per_day = 144, spike_duration = "2m", spike_factor = 2 }
[[engine]]
name = "split"
prefill.profile = '%[1]s'
decode.profile = '%[2]s'
kv_transfer = { base = "5ms", tokens_per_second = 150000 }
[[strategy]]
name = "s"
kind = "static"
`

// loadSplit prefills on pairs of some GPU, and decodes on single H100s.
func loadSplit(t testing.TB, prefillGPU, more string, overrides ...string) (*load.Scenario, error) {
	prefill := strings.NewReplacer("h100", prefillGPU, "gpus = 1", "gpus = 2").Replace(smallProfile)
	p, d := testkit.Write(t, "p.toml", prefill), testkit.Write(t, "d.toml", smallProfile)
	return load.Text("s.toml", fmt.Appendf(nil, splitScenario+more, p, d), overrides)
}

func planSplit(t testing.TB, prefillGPU, more string, overrides ...string) *Plan {
	s := testkit.Must(loadSplit(t, prefillGPU, more, overrides...))
	return testkit.Must(Run(t.Context(), s.Spec, Options{Jobs: 2, Advise: true}))
}

const unsplitEngine = "[[engine]]\nname = \"whole\"\nprofile = '%[2]s'\n"

func TestStaticPoolsAreTunedAsBruteForceWould(t *testing.T) {
	testkit.Long(t)
	for _, overrides := range [][]string{nil, {"slo.ttft=3s", "price.a100.on_demand=0.2"}, {"engine.split.kv_transfer.handoff=sglang"}} {
		row := planSplit(t, "a100", "", overrides...).Workloads[0].Rows[0]
		w, e, least := row.Workload, row.Engine, math.Inf(1)
		for p := 1; p <= 8; p++ {
			for d := 1; d <= 8; d++ {
				run := testkit.Must(exact.Run(simcore.Config{
					Profile: e.Profile, Strategy: simcore.Static{Replicas: d}, Initial: d, SLO: w.SLO, Brief: true,
					Split: &simcore.Split{Handoff: e.Split.Handoff, Prefill: simcore.Config{
						Profile: e.Split.Prefill.Profile, Strategy: simcore.Static{Replicas: p}, Initial: p,
					}},
				}, w.Trace, w.Trace.Span))
				if run.Meets(w.SLO) {
					least = min(least, 8760*(float64(2*p)*e.Split.Prefill.Price.OnDemand+float64(d)*2.5))
				}
			}
		}
		testkit.Near(t, fmt.Sprint(overrides, row.Settings.Summary()), row.Bill.Annual.Dollars(), least, 1e-9)
	}
}

func TestASplitBillOnOneAndOnTwoTypesOfGPU(t *testing.T) {
	held := []string{"strategy.s.prefill.replicas=4", "strategy.s.decode.replicas=5", "price.h100.reserved=2", "engine.split.fixed_costs.ops=1000"}
	for gpu, want := range map[string]struct {
		prefill, decode float64 // dollars an hour
		committed       []int
	}{"h100": {8 * 2, 5 * 2, []int{13}}, "a100": {8 * 1.5, 5 * 2, []int{0, 5}}} {
		p := planSplit(t, gpu, "", held...)
		row := p.Workloads[0].Rows[0]
		var doc struct {
			Results []struct {
				Annual   float64                  `json:"annual_cost"`
				GPUHours struct{ Billed float64 } `json:"gpu_hours"`
				Pools    []struct {
					Role      string
					MeanReady float64 `json:"mean_ready"`
					GPUHours  float64 `json:"gpu_hours"`
					Annual    float64 `json:"annual_cost"`
				}
			}
		}
		if err := json.Unmarshal(testkit.Must(p.JSON()), &doc); err != nil {
			t.Fatal(err)
		}
		got := doc.Results[0]
		prefill, decode := got.Pools[0], got.Pools[1]
		if prefill.Role != "prefill" || prefill.MeanReady != 4 || decode.Role != "decode" || decode.MeanReady != 5 || row.MeanReady() != 9 {
			t.Errorf("%s: %+v", gpu, got)
		}
		testkit.Near(t, gpu+": GPU-hours", got.GPUHours.Billed, 13.0/6, 1e-9)
		testkit.Near(t, gpu+": prefill's GPU-hours", prefill.GPUHours, 8.0/6, 1e-9)
		testkit.Near(t, gpu+": prefill's cost", prefill.Annual, 8760*want.prefill, 1e-9)
		testkit.Near(t, gpu+": cost", got.Annual, 8760*(want.prefill+want.decode)+1000, 1e-9)
		testkit.Near(t, gpu+": budget", p.Budget.Annual.Dollars(), got.Annual, 1e-9)
		var committed []int
		for _, own := range row.ByGPU() {
			committed = append(committed, own.Bill.Commitment.GPUs)
		}
		if !reflect.DeepEqual(committed, want.committed) {
			t.Errorf("%s: commits %v", gpu, committed)
		}
	}
}

func TestTunedPoolsBeatStaticOnesAndTheirSettingsReproduceTheRow(t *testing.T) {
	testkit.Long(t)
	p := planSplit(t, "a100", "[[strategy]]\nname = \"hpa\"\nkind = \"hpa\"\nscale_down_window = \"30s\"\nprefill.metric = \"prompt-tokens\"\n",
		"engine.split.cold_start=10s")
	w := p.Workloads[0]
	tuned, static := w.Row("split", "hpa"), w.Row("split", "s")
	if !tuned.MeetsSLO || tuned.Bill.Annual >= static.Bill.Annual {
		t.Errorf("%s costs %v, and %s %v", tuned.Settings.Summary(), tuned.Bill.Annual, static.Settings.Summary(), static.Bill.Annual)
	}
	pasted := "strategy=[" + tomlfile.Inline(tuned.Settings.Keys()) + "]"
	again := planSplit(t, "a100", "", "engine.split.cold_start=10s", pasted).Workloads[0].Rows[0]
	if again.Strategy.Tunes() || again.Bill.Annual != tuned.Bill.Annual || again.Run.Requests != tuned.Run.Requests {
		t.Errorf("%s gives %v, not %v", pasted, again.Bill.Annual, tuned.Bill.Annual)
	}
}

func TestSplittingIsSetAgainstTheBestUnsplitRow(t *testing.T) {
	// Twelve H100s serve it unsplit. The split fleet has eight of them, and twelve A100s.
	held := []string{"strategy.s.replicas=12", "strategy.s.prefill.replicas=6", "strategy.s.decode.replicas=8", "slo.tpot=200ms"}
	for price, want := range map[float64]results.SplitOutcome{0.5: results.SplitCheaper, 1.5: results.SplitCostlier} {
		w := planSplit(t, "a100", unsplitEngine, append(held, fmt.Sprint("price.a100.on_demand=", price))...).Workloads[0]
		s := w.Splitting()
		if s.Outcome != want || s.Gap.Exact() != finance.FromDollars(8760*(12*price+8*2.5-12*2.5)) {
			t.Errorf("at %v: %+v", price, s)
		}
		if got := phrase.BreakevenOn(w, w.Breakevens[0]); !strings.Contains(got, "ideal ratio") {
			t.Errorf("at %v, the breakeven does not say what it assumes: %s", price, got)
		}
	}
}

func TestASplitPlanHoldsOnFuturesAndOnAWeekThatItNeverSaw(t *testing.T) {
	testkit.Long(t)
	s := testkit.Must(loadSplit(t, "a100", "", "confidence=0.8", "stress.seeds=1", "fleet.rollout.every=5d",
		`workload.w.generate={duration="14d",rate=0.004,daily=0.5}`, "strategy.s.kind=hpa", "strategy.s.scale_down_window=300s",
		"strategy.s.target=2"))
	p := extended(t, s.Spec, 2)
	w := p.Workloads[0]
	// One replica in each pool is ample, so only the rollouts add to their price.
	floor := 8760 * (2*1.5 + 2.5)
	row := w.Recommended()
	if row == nil || row.Outlook.Hold < 0.8 || w.Holdout == nil || !w.Holdout.MeetsSLO {
		t.Fatalf("%+v, %+v", row, w.Holdout)
	}
	// Each pool starts a replica for 60 s, 73 times a year.
	want := floor + 73*(2*1.5+2.5)/60
	testkit.Near(t, "the trace", row.Bill.Annual.Dollars(), want, 1e-4)
	testkit.Near(t, "the median", row.Outlook.Annual.P50.Dollars(), want, 1e-3)
	testkit.Near(t, "the last week", w.Holdout.Annual.Dollars(), want, 1e-3)
}

func TestAdviceNamesThePoolThatIsShort(t *testing.T) {
	testkit.Long(t)
	for short, sizes := range map[string][]string{
		"prefill": {"strategy.s.prefill.replicas=1", "strategy.s.decode.replicas=8"},
		"decode":  {"strategy.s.prefill.replicas=8", "strategy.s.decode.replicas=1"},
	} {
		row := planSplit(t, "a100", "", sizes...).Workloads[0].Rows[0]
		var helps []string
		for _, remedy := range row.Remedies {
			if remedy.MeetsSLO {
				helps = append(helps, remedy.Change)
			}
		}
		if len(helps) == 0 || !strings.HasPrefix(helps[0], short+".replicas = ") {
			t.Errorf("%s is short, and the advice is %q", short, helps)
		}
	}
}

func TestABusyLinkIsWarnedOf(t *testing.T) {
	// The traffic has 6,000 prompt tokens a second or more, on four prefill replicas.
	slow := []string{"strategy.s.replicas=4", "engine.split.kv_transfer.tokens_per_second=2500"}
	if !planSplit(t, "a100", "", slow...).Warnings.Has(diag.LinkBusy) ||
		planSplit(t, "a100", "", append(slow, "engine.split.kv_transfer.shared=true")...).Warnings.Has(diag.LinkBusy) {
		t.Error("only transfers that never queue should be warned of")
	}
}

func TestSplitKeysThatDoNotFit(t *testing.T) {
	for override, want := range map[string]string{
		"engine.split.decode=":                         "engine.decode: missing",
		"engine.split.prefill.profile=":                "engine.prefill.profile: missing",
		"engine.split.profile=x":                       "cannot stand beside prefill and decode",
		"engine.split.split_when={}":                   "uncached_tokens = 2048",
		"engine.split.kv_transfer.handoff=nixl":        "sglang",
		"engine.split.kv_transfer.tokens_per_second=0": "tokens_per_second",
		"strategy.s.prefill.replica=2":                 `"replicas"`,
		"strategy.s.replica=2":                         `"replicas"`,
		"strategy.s.replicas=0":                        "strategy.replicas",
		"strategy.s.decode.fleet.retries=2":            "is for both pools at once",
	} {
		_, err := loadSplit(t, "a100", "", override)
		testkit.BadInput(t, err, want)
		if err != nil && strings.Count(err.Error(), "\n") > 0 {
			t.Errorf("%s has several errors: %v", override, err)
		}
	}
	for override, want := range map[string]string{
		"engine.e.kv_transfer.base=1ms": "is for a split engine", "strategy.static.prefill.replicas=1": "the scenario has none",
	} {
		_, err := load.Text("s.toml", fmt.Appendf(nil, smallScenario, "p.toml"), []string{override})
		testkit.BadInput(t, err, want)
	}
}

// BenchmarkSplitTuning reports the cost of two tuned HPAs over that of the best pair on a grid of both pools' settings.
func BenchmarkSplitTuning(b *testing.B) {
	for seed := 1; seed <= 6; seed++ {
		b.Run(fmt.Sprint("seed", seed), func(b *testing.B) {
			row := planSplit(b, "a100", "", fmt.Sprint("seed=", seed), "engine.split.cold_start=30s",
				"strategy.s.kind=hpa", "strategy.s.scale_down_window=120s", "strategy.s.initial=2", "strategy.s.max=12",
				`workload.w.generate={duration="40m",rate=1,spikes_per_day=72,spike_duration="6m",spike_factor=4}`,
			).Workloads[0].Rows[0]
			b.ReportMetric(row.Bill.Annual.Dollars()/cheapestOnGrid(row), "times-brute-force")
		})
	}
}

func cheapestOnGrid(row *results.Row) float64 {
	hpas := func(targets ...float64) (all []simcore.HPA) {
		for _, target := range targets {
			for least := 1; least <= 4; least++ {
				all = append(all, simcore.HPA{Target: target, Min: least, Max: 12, ScaleDownWindow: 120})
			}
		}
		return all
	}
	w, e, least := row.Workload, row.Engine, math.Inf(1)
	cost := func(prefill, decode float64) float64 { return 8760 * (3*prefill + 2.5*decode) / w.Trace.Span }
	for _, p := range hpas(0.25, 0.5, 0.75, 1, 1.5, 2, 3, 100) {
		for _, d := range hpas(2, 3, 4, 5, 6, 7, 8, 10, 12, 100) {
			run, err := exact.Run(simcore.Config{
				Profile: e.Profile, Strategy: d, Initial: 2, SLO: w.SLO, Brief: true,
				Split: &simcore.Split{Handoff: e.Split.Handoff, Prefill: simcore.Config{Profile: e.Split.Prefill.Profile, Strategy: p, Initial: 2}},
			}, w.Trace, w.Trace.Span)
			if err == nil && run.Meets(w.SLO) {
				least = min(least, cost(run.Split.Pools[0].Seconds.Billed, run.Split.Pools[1].Seconds.Billed))
			}
		}
	}
	return least
}

// The Planner's forecast may add replicas whatever its settings, so the bound is its cost with the static sizes as mins.
func TestATunedPlannerNearItsBudgetBeatsOneGivenTheStaticSizes(t *testing.T) {
	testkit.Long(t)
	best := func(overrides ...string) *results.Row {
		return planSplit(t, "h100", "", append(overrides, "confidence=0.8")...).Workloads[0].Rows[0]
	}
	static := best().Settings.Pools()
	prefill, decode := static[0].Min, static[1].Min
	planner := []string{
		"strategy.s.kind=dynamo", "strategy.s.optimization_target=sla",
		fmt.Sprint("strategy.s.max_gpu_budget=", 2*prefill+decode+3),
	}
	tuned := best(planner...)
	given := best(append(planner, fmt.Sprint("strategy.s.prefill.min=", prefill), fmt.Sprint("strategy.s.decode.min=", decode))...)
	if !tuned.MeetsSLO || !given.MeetsSLO || tuned.Bill.Annual > given.Bill.Annual {
		t.Errorf("tuned, it costs %v, and with the static sizes %v", tuned.Bill.Annual, given.Bill.Annual)
	}
}
