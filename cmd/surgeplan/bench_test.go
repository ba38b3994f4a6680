//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
)

// Llama 3.1 8B on an H100, in round numbers. Replay speed hardly depends on them.
const benchProfile = `gpu = "h100"
gpus = 1
step = { base_ms = 6.5, per_sequence_ms = 0.02, per_kv_token_ms = 0.00004, per_prefill_token_ms = 0.022 }
limits = { max_sequences = 256, max_batch_tokens = 2048, kv_tokens = 420000 }
`

const benchScenario = `slo = { ttft = "2s", tpot = "50ms" }
fleet.router = "%s"
engine = [{ profile = '%s', cold_start = "60s" }]
strategy = [{ %s }]
[[workload]]
%s
`

const benchLengths = `input_tokens = { mean = 1000, sd = 200, distribution = "normal" }
output_tokens = { mean = 200, sd = 50, distribution = "normal" }
`

// measure runs a process to its end.
func measure(b *testing.B, cmd *exec.Cmd) (output []byte, cpuSeconds, peakMB float64) {
	output, err := cmd.Output()
	if err != nil {
		b.Fatalf("%s: %v", cmd.Path, err)
	}
	state := cmd.ProcessState
	return output, (state.UserTime() + state.SystemTime()).Seconds(), float64(state.SysUsage().(*syscall.Rusage).Maxrss) / 1024
}

// timing is of `surgeplan plan` as a whole process, from the scenario to the JSON.
type timing struct{ perCPUSecond, cpuSeconds, peakMB float64 }

func timePlan(b *testing.B, router, strategy, traffic string) timing {
	scenario := testkit.Write(b, "s.toml", fmt.Sprintf(benchScenario, router, testkit.Write(b, "p.toml", benchProfile), strategy, traffic))
	output, seconds, peak := measure(b, exec.CommandContext(b.Context(), "surgeplan", "plan", scenario, "--json"))
	var result struct{ Workloads []struct{ Requests float64 } }
	if err := json.Unmarshal(output, &result); err != nil {
		b.Fatal(err)
	}
	return timing{result.Workloads[0].Requests / seconds, seconds, peak}
}

// steady is some millions of requests, at 10 a second for each replica.
func steady(replicas, millions int) string {
	return benchLengths + fmt.Sprintf(`generate = { duration = "%ds", rate = %d }`, millions*100_000/replicas, 10*replicas)
}

func static(replicas int) string { return fmt.Sprintf(`kind = "static", replicas = %d`, replicas) }

func traceIn(b *testing.B, name string) string {
	return fmt.Sprintf("trace = '%s'\n", testkit.Data(b, "traces/"+name))
}

// BenchmarkPeerWorkload also times BLIS, if that variable names a checkout of inference-sim with a binary named blis in it.
func BenchmarkPeerWorkload(b *testing.B) {
	const peerRequests = 100_000
	for _, replicas := range []int{1, 8, 64} {
		b.Run(fmt.Sprint(replicas), func(b *testing.B) {
			for b.Loop() {
				ours := timePlan(b, "round-robin", static(replicas), steady(replicas, 20))
				b.ReportMetric(ours.perCPUSecond, "requests/cpu-s")
				checkout := os.Getenv("BLIS")
				if checkout == "" {
					continue
				}
				peer := exec.CommandContext(b.Context(), filepath.Join(checkout, "blis"), strings.Fields(fmt.Sprint(
					"run --model meta-llama/llama-3.1-8b-instruct --hardware H100 --tp 1 --defaults-filepath defaults.yaml ",
					"--hardware-config hardware_config.json --model-config-folder model_configs/llama-3.1-8b-instruct ",
					"--prompt-tokens 1000 --prompt-tokens-stdev 200 --output-tokens 200 --output-tokens-stdev 50 --seed 42 --cache-signal-delay 0 ",
					"--num-instances ", replicas, " --rate ", 10*replicas, " --num-requests ", peerRequests))...)
				peer.Dir = checkout
				_, seconds, _ := measure(b, peer)
				b.ReportMetric(peerRequests/seconds, "blis-requests/cpu-s")
				b.ReportMetric(ours.perCPUSecond/(peerRequests/seconds), "x-blis")
			}
		})
	}
}

// BenchmarkFleetSize compares a request's cost at 1,000 autoscaled replicas with that at 8.
func BenchmarkFleetSize(b *testing.B) {
	pace := func(replicas int) float64 {
		hpa := fmt.Sprintf(`kind = "hpa", target = 24, min = 1, max = 2000, scale_down_window = "300s", initial = %d`, replicas)
		return timePlan(b, "least-outstanding", hpa, steady(replicas, 10)).perCPUSecond
	}
	for b.Loop() {
		b.ReportMetric(pace(8)/pace(1000), "x-cost")
	}
}

// BenchmarkSparse replays BurstGPT's 61 days under each autoscaler.
func BenchmarkSparse(b *testing.B) {
	for b.Loop() {
		for kind, keys := range map[string]string{
			"hpa": "min = 1", "keda": `min = 0, cooldown = "300s"`, "knative": "min = 0", "ray": "min = 0", "predictive": "min = 1, forecast_target = 1",
		} {
			strategy := fmt.Sprintf(`kind = %q, target = 8, scale_down_window = "300s", %s`, kind, keys)
			b.ReportMetric(timePlan(b, "least-outstanding", strategy, traceIn(b, "burstgpt-gpt4-chat-61d.csv.gz")).cpuSeconds, kind+"-cpu-s")
		}
	}
}

// BenchmarkPrefixCaches replays Mooncake's hour 200 times over.
func BenchmarkPrefixCaches(b *testing.B) {
	// Under an SLO that the fleet missed, the plan would replay each remedy too.
	const keys = "repeat = 200\nslo = { ttft = '60s', tpot = '1s' }"
	for b.Loop() {
		b.ReportMetric(timePlan(b, "cache-aware", static(8), traceIn(b, "mooncake-conversation.jsonl.gz")+keys).perCPUSecond, "requests/cpu-s")
	}
}

// BenchmarkMemory replays 237 million requests, on a fleet that holds their peak and on one that is always overloaded.
func BenchmarkMemory(b *testing.B) {
	for _, replicas := range []int{32, 1} {
		b.Run(fmt.Sprint(replicas), func(b *testing.B) {
			for b.Loop() {
				t := timePlan(b, "least-outstanding", static(replicas), benchLengths+traceIn(b, "servegen-large-14d.csv"))
				b.ReportMetric(t.peakMB, "peak-MB")
				b.ReportMetric(t.perCPUSecond, "requests/cpu-s")
			}
		})
	}
}

// onTwoCores runs a command, and returns the seconds that it took and its CPU seconds.
func onTwoCores(b *testing.B, args ...string) (wall, cpu float64) {
	cmd, began := exec.CommandContext(b.Context(), "surgeplan", args...), time.Now()
	cmd.Env = append(os.Environ(), "GOMAXPROCS=2")
	_, cpu, _ = measure(b, cmd)
	return time.Since(began).Seconds(), cpu
}

// BenchmarkExample plans the built-in example.
func BenchmarkExample(b *testing.B) {
	for b.Loop() {
		wall, cpu := onTwoCores(b, "plan")
		b.ReportMetric(wall, "s-on-two")
		b.ReportMetric(cpu, "cpu-s")
		b.ReportMetric(cpu/wall, "x-two-cores")
	}
}

// BenchmarkQuickYear estimates three engines under four strategies, over 1.6 billion requests.
func BenchmarkQuickYear(b *testing.B) {
	year := filepath.Join(testkit.Root(), "examples", "year.toml")
	for b.Loop() {
		for unit, confidence := range map[string]string{"s-with-futures": "0.9", "s-without": "0"} {
			wall, _ := onTwoCores(b, "plan", "--quick", year, "--confidence", confidence)
			b.ReportMetric(wall, unit)
		}
	}
}

// BenchmarkReadCSV times `surgeplan trace stats` as a whole process, on a log and on one of ten times the rows.
func BenchmarkReadCSV(b *testing.B) {
	var seconds, peaks [2]float64
	for b.Loop() {
		for i, rate := range []string{"25", "250"} {
			path := synthesize(b, "--preset chat --duration 80000s --daily 0 --rate "+rate)
			_, seconds[i], peaks[i] = measure(b, exec.CommandContext(b.Context(), "surgeplan", "trace", "stats", path))
		}
	}
	b.ReportMetric(250*80_000/seconds[1], "rows/cpu-s")
	b.ReportMetric(seconds[1]/seconds[0], "x-time")
	b.ReportMetric(peaks[1]/peaks[0], "x-memory")
	b.ReportMetric(peaks[1], "peak-MB")
}
