package plan

import (
	"fmt"
	"testing"
	"time"

	"github.com/surgeplan/surgeplan/internal/catalog"
	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/scenario/load"
)

// overGrid returns an HPA row's cost over the cheapest of a grid that meets the SLO, or 1 if none of those is cheaper.
func overGrid(r *results.Row, mins []int, windows, targets []float64) float64 {
	return r.Run.Seconds.Billed / cheapestHPA(r.Run.Seconds.Billed, r, mins, windows, targets)
}

const seriesScenario = `slo = { ttft = "2s", tpot = "50ms", attainment = 0.99, worst_hour = 0.9 }
strategy = [{ kind = "static" }, { kind = "hpa" }, { kind = "knative" }]
engine = [
  { name = "vllm", profile = "llama-70b-fp8-2xh200-vllm" },
  { name = "trtllm-compiled", profile = "llama-70b-fp8-2xh200-trtllm-compiled" },
  { name = "trtllm-cached", profile = "llama-70b-fp8-2xh200-trtllm-cached" },
]
[[workload]]
input_tokens = { mean = 4000, sd = 2000 }
output_tokens = { mean = 1500, sd = 900 }
trace = '%s'
%s
`

// realSeries are scaled to a few million requests, so that exact plans of them all take minutes.
var realSeries = []struct{ name, file, keys string }{
	{"azure", "azure-2024-conv-hourly-6d.csv", "scale = 0.1"},
	{"servegen-large", "servegen-large-14d.csv", "scale = 0.012"},
	{"servegen-mid", "servegen-mid-14d.csv", "scale = 0.0015"},
	{"nab", "nab-load-balancer-14d.csv", "scale = 8\ncolumn = 'value'\nseries = 'count'\ngaps = 'interpolate'"},
}

func seriesOf(b *testing.B, index int) *scenario.Spec {
	s := realSeries[index]
	return testkit.Must(load.Text(s.name, fmt.Appendf(nil, seriesScenario, testkit.Data(b, "traces/"+s.file), s.keys), nil)).Spec
}

// BenchmarkWeekTuning tunes an HPA on a week or more. It reports the time in exact replays, the last one not counted, and the cost over a grid's.
func BenchmarkWeekTuning(b *testing.B) {
	example := func(*testing.B) *scenario.Spec {
		// The grid is judged on the trace alone and has no delays, as in version 1.
		return testkit.Must(load.Text("example", catalog.Example, []string{"version=1"})).Spec
	}
	large := func(b *testing.B) *scenario.Spec { return seriesOf(b, 1) }
	for _, c := range []struct {
		name, engine string
		load         func(*testing.B) *scenario.Spec
	}{
		{"example", "vllm", example}, {"example", "trtllm-cached", example}, {"example", "trtllm-compiled", example},
		{"servegen-large", "vllm", large}, {"servegen-large", "trtllm-compiled", large},
	} {
		b.Run(c.name+"/"+c.engine, func(b *testing.B) {
			s := c.load(b)
			s = testkit.Must(s.With(scenario.Only(scenario.Choice{Engine: c.engine, Strategy: "hpa"})))
			for b.Loop() {
				began := time.Now()
				p := testkit.Must(Run(b.Context(), s, Options{Jobs: 1}))
				r := p.Workloads[0].Rows[0]
				tuned := time.Now()
				again := p.candidates[r].Case
				again.Full = true
				testkit.Must(again.Run(b.Context()))
				b.ReportMetric(tuned.Sub(began).Seconds()/time.Since(tuned).Seconds()-1, "replays")
				b.ReportMetric(overGrid(r, []int{1, 2, 4, 8}, []float64{60, 120, 300, 600, 1800}, []float64{8, 10, 12, 16, 20, 24, 28, 32, 40, 48, 56, 64}), "tuned/grid")
			}
		})
	}
}
