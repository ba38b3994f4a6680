package web

import (
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/plan"
	"github.com/surgeplan/surgeplan/internal/scenario/load"
	"github.com/surgeplan/surgeplan/internal/web/summary"
)

func TestAnUploadedSeriesTakesASpreadOfLengths(t *testing.T) {
	s := newSite(t, small)
	const field = "workload0.upload."
	id := s.planned(append(s.uploaded("a.csv", "timestamp,rate\n0,1\n60,2\n"), field+"input_tokens.mean=300", field+"input_tokens.sd=150", field+"output_tokens.mean=40")...)
	holds(t, s.get("/results/"+id+"/scenario.toml"), "mean = 300", "sd = 150", "mean = 40")
}

func TestAResultIsSetAgainstThePinnedOne(t *testing.T) {
	s := newSite(t, small)
	before, after := s.planned(), s.planned("price0.on_demand=3", "kind-hpa=on", "engine0.cold_start=10s")
	holds(t, s.get("/results/"+before), "Exact result", "<strong>$105,120</strong>")
	page := strings.ReplaceAll(s.get("/results/"+after+"?pinned="+before), "&#43;", "+")
	holds(t, page, `"Annual cost">$157,680<`, `"Pinned">$105,120<`, `"Change">+$52,560<`, "not run",
		"H200: On demand from 2 to 3", "The strategy hpa is added", "vllm: Cold start from 62 s to 10s")
	holds(t, s.get("/results/"+before+"?pinned="+after), "The strategy hpa is left out")
	holds(t, s.get("/results/"+after+"/charts/exact/0/cost"), "<svg", "$157,680")
}

func TestAnEstimateSaysSoAndHasNoReport(t *testing.T) {
	s := newSite(t, small)
	exact := s.planned()
	weeks := []string{"workload0.scenario.generate.duration=14d"} // too many requests for a quick plan to replay
	var stages []string
	for _, e := range s.events(weeks...) {
		if e.Result != "" {
			stages = append(stages, e.Status)
		}
	}
	if len(stages) != 3 || !strings.HasPrefix(stages[0], "Quick estimate") || !strings.HasPrefix(stages[1], "Exact result") {
		t.Errorf("the stages are %q", stages)
	}

	// This run is held at its first stage.
	res := &result{draft: testkit.Must(s.draft(testkit.Must(url.ParseQuery(formOf(weeks...)))))}
	asked := testkit.Must(testkit.Must(s.document(t.Context(), res.draft)).Load())
	path := "/results/" + s.publish(res, summary.OfPlan(testkit.Must(plan.FirstLook(t.Context(), asked.Spec, plan.Options{})).Plan))
	page := s.get(path + "?pinned=" + exact)
	holds(t, page, "Quick estimate", "Probably meets", "≈ $0")
	lacks(t, page, "Exact result", "p99 TTFT", "--quick")
	holds(t, s.get(path+"/charts/estimate/0/cost"), "Quick estimate")
	holds(t, s.get("/results/"+exact+"?pinned="+strings.TrimPrefix(path, "/results/")), "Pinned, an estimate")
	s.want(http.StatusNotFound, "GET", path+"/charts/exact/0/cost", "")
	holds(t, s.want(http.StatusConflict, "GET", path+"/report.xlsx", ""), "ready when the run ends")
	res.ended.Store(true)
	holds(t, s.want(http.StatusConflict, "GET", path+"/report.xlsx", ""), "was stopped")
}

func TestAWorkloadKeepsItsOwnSLO(t *testing.T) {
	s := newSite(t, small+"[[workload]]\nname = \"code\"\npreset = \"code\"\ngenerate = { duration = \"5m\", rate = 1 }\nslo = { ttft = \"9s\" }\n")
	holds(t, s.get("/"), `name="workload1.slo.ttft" value="9s"`)
	id := s.planned("workload1=preset", "workload1.preset.generate.duration=2h", "workload1.slo.ttft=7s", "scenario.slo.ttft=3s")
	holds(t, s.get("/results/"+id), "within 3 s TTFT", "within 7 s TTFT", "Every choice: code")
}

func TestAnUntickedBaselineGivesWay(t *testing.T) {
	s := newSite(t, small+"[baseline]\nstrategy = \"fixed\"\n")
	holds(t, s.get("/results/"+s.planned("kind-hpa=on")), "less than today")
	lacks(t, s.get("/results/"+s.planned("strategy0", "kind-hpa=on")+"/scenario.toml"), "fixed")
}

// An untouched form must ask for the scenario that it opened on, from any folder.
func TestExamplesComeThroughUnchanged(t *testing.T) {
	paths := testkit.Must(filepath.Glob(filepath.Join(testkit.Root(), "examples", "*", "*.toml")))
	checked := 0
	for _, path := range paths {
		if !strings.Contains(string(testkit.Must(os.ReadFile(path))), "[[workload]]") {
			continue // a profile
		}
		base := testkit.Must(load.File(path, nil))
		s := &Server{form: testkit.Must(newForm(base))}
		ticks := map[string][]string{}
		for _, o := range append(s.form.allEngines(), s.form.Strategies...) {
			if o.Selected {
				ticks[o.Name] = []string{"on"}
			}
		}
		text := testkit.Must(testkit.Must(s.draft(ticks)).text())
		got, err := load.Document{Name: path, Text: text, Folder: t.TempDir()}.Load()
		if err != nil {
			t.Fatal(err)
		}
		if checked++; !reflect.DeepEqual(essence(t, got), essence(t, base)) {
			t.Errorf("%s became:\n%s", path, text)
		}
	}
	if checked < 10 {
		t.Errorf("only %d examples were found", checked)
	}
}

func essence(t *testing.T, s *load.Scenario) []any {
	all := []any{s.Seed, s.Engines, s.Baseline, s.Outlook, s.Fleet.Cluster}
	for _, one := range s.Strategies {
		all = append(all, one.Name, one.Kind, one.Min, one.Max, one.Policy, one.Fleet.Cluster)
	}
	for _, w := range s.Workloads {
		all = append(all, w.Name, w.SLO, w.Spikes, w.Start, w.Trace.Span, testkit.Must(w.Trace.Totals(t.Context(), 3600)))
	}
	return all
}

func TestTheConfidenceIsSetOnThePage(t *testing.T) {
	s := &Server{form: testkit.Must(newForm(testkit.Must(load.Example(nil))))}
	for typed, want := range map[string]float64{"": 0.9, "0": 0, "0.8": 0.8, "95%": 0.95} {
		values := map[string][]string{"engine0": {"on"}, "strategy0": {"on"}, "scenario.confidence": {typed}}
		text := testkit.Must(testkit.Must(s.draft(values)).text())
		testkit.Near(t, "after typing "+typed, testkit.Must(load.Text("page", text, nil)).Confidence, want, 0)
	}
}

// What an empty field shows in grey must be what is planned.
func TestAnEmptyFieldMeansWhatItShows(t *testing.T) {
	withOwnValues := strings.NewReplacer("[[engine]]", "[[engine]]\ncold_start = \"9s\"",
		"rate = 1 }", "rate = 1, spikes_per_day = 2, spike_duration = \"1m\" }").Replace(small)
	withoutLimits := strings.Replace(small, `ttft = "2s"`, "", 1)
	for _, c := range []struct {
		scenario, name, grey string
		changes              []string
		check                func(*load.Scenario) (got, want float64)
	}{
		{small, "scenario.slo.ttft", "2s", []string{"scenario.slo.tpot=50ms"}, func(s *load.Scenario) (float64, float64) { return s.Workloads[0].SLO.TTFT, 2 }},
		{withoutLimits, "scenario.slo.tpot", "50 ms", []string{"scenario.slo.ttft=3s"}, func(s *load.Scenario) (float64, float64) { return s.Workloads[0].SLO.TPOT, 0.05 }},
		{withOwnValues, "engine0.cold_start", "9s", nil, func(s *load.Scenario) (float64, float64) { return s.Engines[0].Profile.ColdStart.Total(), 9 }},
		{withOwnValues, "workload0.scenario.generate.spikes_per_day", "0", nil, func(s *load.Scenario) (float64, float64) { return s.Workloads[0].Trace.Size(), 600 }},
		{small, "workload0.scenario.generate.rate", "1", nil, func(s *load.Scenario) (float64, float64) { return s.Workloads[0].Trace.Size(), 600 }},
	} {
		s := newSite(t, c.scenario)
		_, field, _ := strings.Cut(s.get("/"), `name="`+c.name+`"`)
		field, _, _ = strings.Cut(field, ">")
		holds(t, field, `placeholder="`+c.grey+`"`)
		d := testkit.Must(s.draft(testkit.Must(url.ParseQuery(formOf(append(c.changes, c.name+"=")...)))))
		got, want := c.check(testkit.Must(testkit.Must(s.document(t.Context(), d)).Load()))
		testkit.Near(t, c.name, got, want, 1e-9)
	}
	s := newSite(t, small)
	lacks(t, s.get("/results/"+s.planned("scenario.slo.ttft=none", "scenario.slo.tpot=50ms")+"/scenario.toml"), "ttft")
	s.refused("scenario.slo.ttft", "at least one", "scenario.slo.ttft=none")
}
