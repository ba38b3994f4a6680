package plan

import (
	"fmt"
	"strings"
	"testing"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/scenario/load"
	"github.com/surgeplan/surgeplan/traces"
)

const burstsScenario = `version = 2
confidence = %g
slo = { ttft = "2s", tpot = "50ms" }
engine = [{ profile = "llama-70b-fp8-2xh200-vllm" }]
strategy = [{ kind = "static" }]
workload = [{ %s }]
`

// countsOf writes a log as a series, with a row for each step of some seconds.
func countsOf(b *testing.B, log *traces.Trace, step int) (path string) {
	counts := make([]int, int(log.Span)/step+1)
	for _, r := range requestsIn(b, log) {
		counts[int(r.At)/step]++
	}
	var text strings.Builder
	text.WriteString("timestamp,requests\n")
	for i, count := range counts {
		fmt.Fprintf(&text, "%d,%d\n", i*step, count)
	}
	return testkit.Write(b, "series.csv", text.String())
}

// openingOf writes a log's first seconds as a log of their own.
func openingOf(b *testing.B, log *traces.Trace, seconds float64) (path string) {
	var text strings.Builder
	text.WriteString("timestamp,input_tokens,output_tokens\n")
	for _, r := range requestsIn(b, log) {
		if r.At < seconds {
			fmt.Fprintf(&text, "%f,%d,%d\n", r.At, r.Input, r.Output)
		}
	}
	return testkit.Write(b, "opening.csv", text.String())
}

func requestsIn(b *testing.B, log *traces.Trace) (all []traces.Request) {
	err := log.Each(func(batch []traces.Request) error {
		all = append(all, batch...)
		return nil
	})
	if err != nil {
		b.Fatal(err)
	}
	return all
}

// BenchmarkBursts reports the static fleet that a bursty log needs, and those that series made from it need.
func BenchmarkBursts(b *testing.B) {
	path := testkit.Data(b, "traces/azure-2023-code.csv")
	log := testkit.Must(traces.Open(path, traces.Options{}))
	series := func(step int) string {
		return fmt.Sprintf("trace = '%s', lengths_from = '%s'", countsOf(b, log, step), path)
	}
	for _, c := range []struct{ name, keys string }{
		{"log", fmt.Sprintf("trace = '%s'", path)},
		{"15s", series(15)},
		{"60s", series(60)},
		{"60s-short-sample", fmt.Sprintf("%s, bursts_from = '%s'", series(60), openingOf(b, log, 15*60))},
		{"5m", series(300)},
		{"60s-poisson", series(60) + ", burstiness = 1"},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				for unit, confidence := range map[string]float64{"on-the-trace": 0, "on-futures": 0.9} {
					text := fmt.Appendf(nil, burstsScenario, confidence, c.keys)
					w, _, _ := planned(b, testkit.Must(load.Text(c.name, text, nil)).Spec)
					b.ReportMetric(float64(w.Rows[0].Settings.Min), "replicas-"+unit)
				}
			}
		})
	}
}
