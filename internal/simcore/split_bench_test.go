//go:build unix

package simcore_test

import (
	"syscall"
	"testing"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/traces"
)

func cpuSeconds() float64 {
	var use syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &use)
	return float64(use.Utime.Nano()+use.Stime.Nano()) / 1e9
}

// BenchmarkSplit reports how many times the CPU time a replay takes with a prefill pool, on the same traffic and GPUs.
// A brief replay is one that a search makes, and a full one also keeps latencies.
func BenchmarkSplit(b *testing.B) {
	trace := testkit.Must(traces.Generate(traces.Shape{Duration: 2500, Rate: 40},
		traces.Options{Input: traces.Lengths{Mean: 1000, SD: 500}, Output: traces.Lengths{Mean: 200, SD: 100}}))
	for name, protocol := range protocols {
		for sort, brief := range map[string]bool{"brief": true, "full": false} {
			b.Run(name+"/"+sort, func(b *testing.B) {
				split := splitPair(protocol)
				split.Brief = brief
				whole := split
				whole.Split, whole.Strategy, whole.Initial = nil, simcore.Static{Replicas: 12}, 12
				split.Strategy, split.Initial = simcore.Static{Replicas: 3}, 3
				split.Split.Prefill.Strategy, split.Split.Prefill.Initial = simcore.Static{Replicas: 9}, 9
				var seconds [2]float64
				for b.Loop() {
					for i, c := range []simcore.Config{whole, split} {
						began := cpuSeconds()
						replay(c, trace)
						seconds[i] += cpuSeconds() - began
					}
				}
				b.ReportMetric(seconds[1]/seconds[0], "times-unsplit")
			})
		}
	}
}
