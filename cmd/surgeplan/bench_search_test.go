//go:build linux

package main

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
)

// synthesize writes a log with `trace synth` and its flags.
func synthesize(b *testing.B, flags string) (path string) {
	path = filepath.Join(b.TempDir(), "log.csv")
	args := append([]string{"trace", "synth", "--out", path}, strings.Fields(flags)...)
	measure(b, exec.CommandContext(b.Context(), "surgeplan", args...))
	return path
}

func searchOf(b *testing.B, model, flags, trace string) []string {
	config := testkit.Data(b, "deployments/models/"+model+".json")
	return append([]string{"search", config, "--trace", trace}, strings.Fields(flags)...)
}

// BenchmarkSearchWeek times searches of four GPU types on a week of traffic, with no split pools.
func BenchmarkSearchWeek(b *testing.B) {
	const common = "--gpu h100,h200,b200,mi300x --split=false "
	report := func(b *testing.B, args []string) {
		for b.Loop() {
			wall, cpu := onTwoCores(b, args...)
			b.ReportMetric(wall, "s-on-two")
			b.ReportMetric(cpu, "cpu-s")
		}
	}
	b.Run("series", func(b *testing.B) {
		args := searchOf(b, "meta-llama--Llama-3.3-70B-Instruct", common+"--precision fp8 --kv-bits 8 --to 7d --scale 0.0635",
			testkit.Data(b, "traces/servegen-large-14d.csv"))
		report(b, append(args, "--lengths-from", testkit.Data(b, "traces/azure-2023-conv.csv.gz")))
	})
	b.Run("log", func(b *testing.B) {
		report(b, searchOf(b, "openai--gpt-oss-120b", common, synthesize(b, "--preset chat --rate 13 --spikes-per-day 2")))
	})
}

// BenchmarkSearchPair reports the share of a search's CPU time that goes on trying split pools.
func BenchmarkSearchPair(b *testing.B) {
	report := func(b *testing.B, trace string) {
		args := searchOf(b, "Qwen--Qwen3-32B", "--gpu h100,h200 --engine vllm", trace)
		for b.Loop() {
			_, with := onTwoCores(b, args...)
			_, without := onTwoCores(b, append(args, "--split=false")...)
			b.ReportMetric(100*(1-without/with), "percent")
			b.ReportMetric(with, "cpu-s")
		}
	}
	b.Run("hour", func(b *testing.B) { report(b, testkit.Data(b, "traces/azure-2023-conv.csv.gz")) })
	b.Run("two-days", func(b *testing.B) { report(b, synthesize(b, "--preset chat --rate 7.5 --duration 2d")) })
}
