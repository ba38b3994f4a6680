package search

import (
	"testing"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/scenario/load"
)

// BenchmarkPruning reports the winner's cost over that of an exhaustive search, for real models and traffic.
// It compares unsplit shapes only.
func BenchmarkPruning(b *testing.B) {
	for _, c := range []struct {
		model, trace  string
		gpus, engines []string
		ttft          float64
	}{
		{"Qwen--Qwen3-32B", "azure-2023-conv.csv.gz", []string{"h100", "h200", "a100"}, Engines, 2},
		{"Qwen--Qwen3-8B", "azure-2023-code.csv", []string{"h100", "a100", "l40s"}, []string{"vllm"}, 5},
		{"openai--gpt-oss-120b", "azure-2023-conv.csv.gz", []string{"h100", "b200", "mi300x"}, []string{"vllm"}, 0.5},
	} {
		b.Run(c.model, func(b *testing.B) {
			q := Question{
				Config: testkit.Data(b, "deployments/models/"+c.model+".json"),
				GPUs:   c.gpus, Engines: c.engines, Sizes: []int{1, 2, 4},
				Starter: load.Starter{
					SLO: scenario.DefaultSLO, Workload: load.Keys{"trace": []string{testkit.Data(b, "traces/"+c.trace)}},
				},
			}
			q.Starter.SLO.TTFT = c.ttft
			for b.Loop() {
				pruned := testkit.Must(Run(b.Context(), q, Options{Jobs: 2, Split: new(false)}))
				all := testkit.Must(Run(b.Context(), q, Options{Jobs: 2, Split: new(false), Exhaustive: true}))
				b.ReportMetric(pruned.Winner().Annual.Dollars()/all.Winner().Annual.Dollars(), "pruned/exhaustive")
				b.ReportMetric(float64(len(pruned.Deployments)), "tuned")
				b.ReportMetric(float64(len(all.Deployments)), "shapes")
			}
		})
	}
}
