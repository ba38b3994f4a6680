//go:build linux

package main

import (
	"bytes"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"testing"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
)

// servingKeys is what turns on one feature, as --set arguments. Its traffic is also that of the run that it is set against.
type servingKeys struct{ traffic, feature []string }

func benchedFeatures() map[string]servingKeys {
	half := `{ generate = { duration = "12500s", rate = 40 }, input_tokens = 1000, output_tokens = { mean = 200, sd = 50 } }`
	all := map[string]servingKeys{
		"speculation": {feature: []string{`engine.*.speculation={ tokens = 3, acceptance = 0.7, draft = "0.3ms" }`}},
		"offload": {
			traffic: []string{"workload.*.prefix_tokens=500", "workload.*.prefix_count=2000"},
			feature: []string{"engine.*.offload={ kv_tokens = 1500000, tokens_per_second = 400000 }"},
		},
		"constrained": {feature: []string{"workload.*.constrained=0.2", `engine.*.constrained={ per_step = "1ms" }`}},
		"lora": {feature: []string{
			"workload.*.adapters={ count = 50, skew = 1.0 }", `engine.*.lora={ slots = 8, load = "20ms" }`,
		}},
	}
	var together servingKeys
	for _, name := range slices.Sorted(maps.Keys(all)) {
		together.traffic = append(together.traffic, all[name].traffic...)
		together.feature = append(together.feature, all[name].feature...)
	}
	all["those-four"] = together
	all["priorities"] = servingKeys{
		traffic: []string{fmt.Sprintf("workload=[{ mix = [%s, %[1]s] }]", half)},
		feature: []string{fmt.Sprintf(`workload=[{ mix = [{ name = "a", priority = 1, %s, { name = "b", %[1]s] }]`, half[1:])},
	}
	return all
}

// BenchmarkServing compares the cost of a replay with each feature to that without it, on a fleet that keeps up
// and on one that is overloaded.
func BenchmarkServing(b *testing.B) {
	for _, replicas := range []int{8, 2} {
		text := fmt.Sprintf(benchScenario, "least-outstanding", testkit.Write(b, "p.toml", benchProfile), static(replicas), steady(8, 1))
		scenario := testkit.Write(b, "s.toml", text)
		seconds := func(b *testing.B, keys []string) float64 {
			// A plan that missed its SLO would go on to try remedies, with more replays.
			args := []string{"plan", scenario, "--json", "--set", `slo={ ttft = "1m", tpot = "1m", attainment = 0.0001 }`}
			for _, key := range keys {
				args = append(args, "--set", key)
			}
			output, cpuSeconds, _ := measure(b, exec.CommandContext(b.Context(), "surgeplan", args...))
			if bytes.Contains(output, []byte(`"meets_slo": false`)) {
				b.Fatal("the plan missed its SLO")
			}
			return cpuSeconds
		}
		features := benchedFeatures()
		for _, name := range slices.Sorted(maps.Keys(features)) {
			b.Run(fmt.Sprint(name, "/", replicas), func(b *testing.B) {
				var with, without float64
				for keys := features[name]; b.Loop(); {
					without += seconds(b, keys.traffic)
					with += seconds(b, slices.Concat(keys.traffic, keys.feature))
				}
				b.ReportMetric(with/without, "x-cost")
			})
		}
	}
}
