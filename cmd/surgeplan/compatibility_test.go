package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"reflect"
	"testing"

	"github.com/BurntSushi/toml"

	"github.com/surgeplan/surgeplan/calibrate"
	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/results/diff"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/scenario/fleet"
	"github.com/surgeplan/surgeplan/internal/scenario/load"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/internal/strategy"
	"github.com/surgeplan/surgeplan/model"
)

const v1, v2 = "testdata/v1/", "testdata/v2/"

func same(t *testing.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s is %+v, want %+v", what, got, want)
	}
}

// leaves flattens decoded TOML or JSON into its values by path. A list's items share a path unless they are numbered.
func leaves(into map[string]any, path string, value any, numbered bool) map[string]any {
	switch v := reflect.ValueOf(value); v.Kind() {
	case reflect.Map:
		for key, inner := range v.Seq2() {
			leaves(into, path+"."+key.String(), inner.Interface(), numbered)
		}
	case reflect.Slice:
		for i, item := range v.Seq2() {
			if !numbered {
				i = reflect.ValueOf("*")
			}
			leaves(into, fmt.Sprint(path, ".", i), item.Interface(), numbered)
		}
	default:
		if value != nil || into[path] == nil {
			into[path] = value
		}
	}
	return into
}

func TestAVersion1ProfileLosesNothing(t *testing.T) { profileLosesNothing(t, v1) }

func profileLosesNothing(t *testing.T, folder string) {
	var written, again map[string]any
	testkit.Must(toml.DecodeFile(folder+"profile.toml", &written))
	testkit.Must(toml.Decode(string(testkit.Must(model.Load(folder+"profile.toml")).TOML()), &again))
	delete(written, "version")
	got := leaves(map[string]any{}, "", again, true)
	for path, want := range leaves(map[string]any{}, "", written, true) {
		same(t, path, got[path], want)
	}
}

func TestAVersion1ScenarioMeansTheSame(t *testing.T) {
	s := testkit.Must(load.File(v1+"scenario.toml", nil))
	recorded, described, own, builtIn := s.Workloads[0], s.Workloads[1], s.Engines[0], s.Engines[1]
	same(t, "the names", []string{recorded.Name, described.Name, own.Name, builtIn.Name, s.Strategies[0].Name, s.Strategies[1].Name},
		[]string{"recorded", "described", "own", "built-in", "fixed", "reactive"})
	same(t, "the top", []any{s.Seed, s.Fleet.Router, s.Baseline}, []any{uint64(5), simcore.RoundRobin, scenario.Baseline{Engine: "built-in", Strategy: "fixed"}})
	same(t, "the outlook", s.Outlook, scenario.Outlook{
		Currency: "EUR", Margin: 0.1, Months: 3, Growth: finance.Growth{Low: 0.05, Middle: 0.05, High: 0.05},
		API: &scenario.APIPrice{TokenPrice: fleet.TokenPrice{Input: 3, Output: 12}, CachedInput: 3, CachedShare: -1}, WorkloadAPIs: map[string]*scenario.APIPrice{}, Stress: scenario.Stress{Seeds: 1, Growth: []float64{0.2}, Asked: true},
	})
	same(t, "the SLOs", []stats.SLO{recorded.SLO, described.SLO},
		[]stats.SLO{{TTFT: 2, TPOT: 0.05, Attainment: 0.98, WorstHour: 0.9}, {TTFT: 1, TPOT: 0.05, Attainment: 0.98, WorstHour: 0.9, EndToEnd: 20}})

	totals := testkit.Must(recorded.Trace.Totals(t.Context(), recorded.Trace.Span))
	same(t, "the recorded traffic", []any{recorded.Trace.Span, totals.Requests, totals.Input, totals.Output}, []any{7200.0, int64(2700), int64(2_700_000), int64(270_000)})
	totals = testkit.Must(described.Trace.Totals(t.Context(), described.Trace.Span))
	same(t, "the described traffic", []any{described.Trace.Span, totals.Output}, []any{1800.0, 50 * totals.Requests})
	testkit.Near(t, "its rate after midnight", float64(totals.Requests)/1800, 0.73, 0.1)
	testkit.Near(t, "its mean prompt", float64(totals.Input)/float64(totals.Requests), 800, 0.05)

	same(t, "the cold starts", []model.ColdStart{own.Profile.ColdStart, builtIn.Profile.ColdStart},
		[]model.ColdStart{{Node: 5, Image: 10, Weights: 20, Warmup: 3, Other: 2}, {Other: 45}})
	same(t, "the prices", []any{own.Price, own.Fixed(), builtIn.Price.OnDemand},
		[]any{finance.Price{OnDemand: 2.5, Reserved: 1.75, Upfront: 0.5, TermMonths: 24}, finance.FromDollars(1200), 4.0})
	fixed, hpa := s.Strategies[0], s.Strategies[1]
	policy := hpa.Policy.(*strategy.HPAPolicy)
	same(t, "the strategies", []any{fixed.Kind, fixed.Min, hpa.Kind, policy.Metrics[0].Signal.String(), policy.Metrics[0].Target, hpa.Min, hpa.Max, policy.Window},
		[]any{"static", 3, "hpa", "concurrency", 16.0, 1, 40, 120.0})
}

func TestVersion1MeasurementsLoseNothing(t *testing.T) {
	m := testkit.Must(calibrate.Read([]string{v1 + "measurements.csv"}, calibrate.Given{}))
	same(t, "the setup", m.Setup, calibrate.Setup{
		Engine: "sglang", EngineVersion: "1.2.3", Model: "example-8b", Precision: "fp8", GPU: "h100", GPUs: 2, Date: "2026-01-05", Limits: model.Limits{KVTokens: 400_000},
	})
	for i := range m.Points {
		m.Points[i].Place = "" // where it was read, and not what
	}
	same(t, "the points", m.Points, []model.Point{
		{Concurrency: 8, Requests: 80, Input: 1000, Output: 100, InputSD: 50, OutputSD: 5, HasSpread: true, Metrics: model.Metrics{TTFTMS: 120, TPOTMS: 14, TokensPerSecond: 530}},
		{Rate: 2.5, Burstiness: 1.2, Requests: 300, Input: 2000, Output: 200, Prefix: 500, PrefixGroups: 3, Metrics: model.Metrics{TTFTMS: 150, TPOTMS: 15, TokensPerSecond: 495}},
	})
}

func TestVersion1ResultsAreReadAndTheirFieldsKept(t *testing.T) {
	resultsAreReadAndKept(t, v1, 8, "EUR")
}

// A better simulator may change the figures, but diff must read the old ones, and every field must still be written.
func resultsAreReadAndKept(t *testing.T, folder string, rows int, currency finance.Currency) {
	var printed, stderr bytes.Buffer
	if run(t.Context(), []string{"plan", folder + "scenario.toml", "--json"}, &printed, &stderr) != exitDone {
		t.Fatal(&stderr)
	}
	var old, now map[string]any
	for into, text := range map[*map[string]any][]byte{&old: testkit.Must(os.ReadFile(folder + "results.json")), &now: printed.Bytes()} {
		if err := json.Unmarshal(text, into); err != nil {
			t.Fatal(err)
		}
	}
	fields := leaves(map[string]any{}, "", now, false)
	for path, was := range leaves(map[string]any{}, "", old, false) {
		if is, kept := fields[path]; !kept || was != nil && reflect.TypeOf(is) != reflect.TypeOf(was) {
			t.Errorf("%s was %v, and is now %v", path, was, is)
		}
	}

	d := testkit.Must(diff.Files(folder+"results.json", testkit.Write(t, "results.json", printed.String())))
	want, got := map[string]any{}, map[string]any{}
	for _, row := range old["results"].([]any) {
		r := row.(map[string]any)
		want[fmt.Sprint(r["workload"], "/", r["engine"], "/", r["strategy"])] = []any{r["annual_cost"], r["attainment"], r["meets_slo"]}
	}
	for _, pair := range d.Results {
		if r := pair.Before; r != nil && pair.After != nil {
			got[r.Workload+"/"+r.Engine+"/"+r.Strategy] = []any{r.Annual.Dollars(), r.Attainment, r.MeetsSLO}
		}
	}
	same(t, "what diff read", got, want)
	same(t, "its rows, currency and budget", []any{len(got), d.Currency, d.Budget.Before.Dollars()}, []any{rows, currency, old["budget"].(map[string]any)["annual_cost"]})
}
