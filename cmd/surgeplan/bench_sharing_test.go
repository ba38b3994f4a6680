//go:build linux

package main

import (
	"fmt"
	"testing"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
)

// sharedPool is a scenario without the traffic's shape, the strategies and the way in which the pool is shared.
const sharedPool = `slo = { ttft = "2s", tpot = "50ms" }
engine = [{ profile = "llama-70b-fp8-2xh100-vllm" }]
`

// waysToShare gives the --set arguments of each way, for traffic of one shape and rate. The first shares nothing.
func waysToShare(shape string, rate float64) (names []string, keys map[string][]string) {
	traffic := func(share float64) string {
		const lengths = "input_tokens = { mean = 4000, sd = 2000 }, output_tokens = { mean = 800, sd = 400 }"
		return fmt.Sprintf("generate = { %s, rate = %g }, %s", shape, share*rate, lengths)
	}
	classes := fmt.Sprintf(`workload=[{ mix = [{ name = "a", priority = 1, %s }, { name = "b", slo.ttft = "30s", %s }] }]`,
		traffic(0.7), traffic(0.3))
	adapters := fmt.Sprintf("workload=[{ adapters = { count = 20, skew = 1.0 }, %s }]", traffic(1))
	const lora = `engine.*.lora={ slots = 16, load = "20ms" }`
	return []string{"plain", "classes", "flow-control", "lora", "lora-affinity"}, map[string][]string{
		"plain":         {fmt.Sprintf("workload=[{ %s }]", traffic(1))},
		"classes":       {classes},
		"flow-control":  {classes, "fleet.flow_control.min_ceiling=0.6"},
		"lora":          {adapters, lora},
		"lora-affinity": {adapters, lora, "fleet.router=lora-affinity"},
	}
}

// BenchmarkSharedPool reports the CPU time of `plan` with classes or adapters, over that without them: for a replay of
// 2 million requests on a given fleet, and for a whole plan of two days.
func BenchmarkSharedPool(b *testing.B) {
	compare := func(b *testing.B, head, shape string, rate float64) {
		scenario := testkit.Write(b, "s.toml", head+sharedPool)
		names, keys := waysToShare(shape, rate)
		seconds := map[string]float64{}
		for b.Loop() {
			for _, name := range names {
				args := []string{"plan", scenario, "--json"}
				for _, key := range keys[name] {
					args = append(args, "--set", key)
				}
				_, cpu := onTwoCores(b, args...)
				seconds[name] += cpu
			}
		}
		for _, name := range names[1:] {
			b.ReportMetric(seconds[name]/seconds["plain"], "x-"+name)
		}
	}
	for _, replicas := range []int{8, 64} {
		b.Run(fmt.Sprint("replay-on-", replicas), func(b *testing.B) {
			rate := 0.6 * float64(replicas)
			compare(b, fmt.Sprintf("strategy = [{ %s }]\n", static(replicas)), fmt.Sprintf(`duration = "%.0fs"`, 2e6/rate), rate)
		})
	}
	b.Run("whole-plan", func(b *testing.B) { compare(b, "version = 2\n", `duration = "2d", daily = 0.6`, 1.5) })
}
