package main

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/surgeplan/surgeplan/calibrate"
	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/model"
)

func every(int, model.Point) bool { return true }

// Knee shows the L40S sets with their KV capacity and without any.
func (s study) Knee() string {
	t := newTable("Set", "KV tokens", "Clients", "Tokens/s: measured", "Simulated", "With no KV limit",
		"TTFT in s: measured", "Simulated", "With no KV limit")
	for _, name := range slices.Concat(s.names("l40s-*-32b-fp8-default"), s.names("l40s-*-32b-fp8-kv35328")) {
		given, origin := calibrate.Given{}, " fitted"
		if strings.HasSuffix(name, "kv35328") {
			given.Limits.KVTokens, origin = 35_328, " given"
		}
		p, points, _ := fit(s.read(name, given), every)
		limited := calibrate.Compare(p, points)
		capacity := units.Count(p.Limits.KVTokens) + origin
		p.Limits.KVTokens = 1 << 40
		for i, free := range calibrate.Compare(p, points) {
			c, clients := limited[i], fmt.Sprint(free.Concurrency)
			if c.Input > 4000 {
				clients += ", long"
			}
			t.row(name, capacity, clients, units.Number(c.TokensPerSecond),
				units.Number(c.Predicted.TokensPerSecond), units.Number(free.Predicted.TokensPerSecond),
				units.Number(c.TTFTMS/1000),
				units.Number(c.Predicted.TTFTMS/1000), units.Number(free.Predicted.TTFTMS/1000))
			name, capacity = "", ""
		}
	}
	return t.String()
}

// Prefix predicts dstack's prefix rows from fits that saw none.
func (s study) Prefix() string {
	t := newTable("Fitted on", "Clients", "TTFT", "TPOT", "Throughput")
	given := calibrate.Given{PrefixGroups: 10}
	var all []calibrate.Comparison
	for _, name := range []string{
		"dstack-sglang-deepseek-r1-h200", "dstack-sglang-deepseek-r1-mi300x", "dstack-vllm-deepseek-r1-h200",
	} {
		p, _, unseen := fit(s.read(name, given), func(_ int, p model.Point) bool { return p.Prefix == 0 })
		if len(unseen) == 0 {
			unseen = s.read(name+"-prefixcache-chunked", given).Points
		}
		for _, c := range calibrate.Compare(p, unseen) {
			t.row(name, fmt.Sprint(c.Concurrency), signedError(c.Predicted.TTFTMS, c.TTFTMS),
				signedError(c.Predicted.TPOTMS, c.TPOTMS), signedError(c.Predicted.TokensPerSecond, c.TokensPerSecond))
			all = append(all, c)
			name = ""
		}
	}
	e := calibrate.Summarize(all)
	t.row("Median of the sizes", "",
		units.Share(e.TTFT.Median), units.Share(e.TPOT.Median), units.Share(e.Throughput.Median))
	return t.String()
}

func signedError(predicted, measured float64) string {
	return fmt.Sprintf("%+.0f%%", 100*(predicted/measured-1))
}

// RoundTrip fits twenty points of a known profile, and predicts others.
func (s study) RoundTrip() string {
	known := &model.Profile{
		Step:   model.Step{BaseMS: 13.3, PerSequenceMS: 0.031, PerKVTokenMS: 0.000039, PerPrefillTokenMS: 0.087},
		Limits: model.Limits{MaxSequences: 1024, MaxBatchTokens: 8192, KVTokens: 1_100_000},
	}
	t := newTable("Twenty points of", "Worst error at twenty others", "Seconds to fit, with cross-validation")
	for _, loop := range []string{"closed loops", "open loops"} {
		m := &calibrate.Measurements{Setup: calibrate.Setup{Engine: "vllm", Limits: known.Limits}}
		for _, lengths := range [][2]float64{{256, 128}, {1024, 1024}, {4096, 256}, {512, 2048}} {
			for _, clients := range []int{1, 2, 4, 6, 12, 16, 32, 48, 96, 64} {
				point := model.Point{Input: lengths[0], Output: lengths[1], Concurrency: clients}
				if loop == "open loops" {
					point.Concurrency = 0
					point.Rate = float64(clients) * 6 / (0.087*lengths[0] + 0.2*lengths[1])
				}
				point.Metrics = calibrate.Compare(known, []model.Point{point})[0].Predicted
				m.Points = append(m.Points, point)
			}
		}
		began := time.Now()
		p, _, unseen := fit(m, func(i int, _ model.Point) bool { return i%2 == 0 })
		seconds := time.Since(began).Seconds()
		var worst float64
		for _, c := range calibrate.Compare(p, unseen) {
			e := calibrate.Summarize([]calibrate.Comparison{c})
			worst = max(worst, e.TTFT.Mean, e.TPOT.Mean, e.Throughput.Mean)
		}
		t.row(loop, fmt.Sprintf("%.2f%%", 100*worst), fmt.Sprintf("%.1f", seconds))
	}
	return t.String()
}

// Estimates compares them with every set whose GPU is known, except those that their constants were fitted to.
func (s study) Estimates() string {
	t := errorsTable("Sets")
	groups := map[string][]calibrate.Comparison{}
	for _, name := range s.names("*") {
		if strings.HasPrefix(name, "aic-") {
			continue
		}
		m := s.read(name, calibrate.Given{})
		if m.GPU == "" {
			continue
		}
		group := "Qwen3 on an L40S"
		if strings.Contains(name, "deepseek") {
			group = "DeepSeek-R1, on engines of early 2025"
		} else if m.Engine == "nim" {
			group = "Llama 70B under NIM, on H200s"
		}
		p := testkit.Must(calibrate.Estimate(m.Setup, calibrate.Options{}))
		groups[group] = append(groups[group], calibrate.Compare(p, m.Points)...)
	}
	for _, group := range slices.Sorted(maps.Keys(groups)) {
		t.errorsRow(group, groups[group])
	}
	return t.String()
}

// Logs replays two runs' requests through estimates. The limits are those in each run's meta.json.
func (s study) Logs() string {
	t := newTable("Run", "TTFT: p50", "p99", "TPOT: p50", "p99", "End to end: p50", "p99")
	llama := calibrate.Setup{Engine: "vllm", Model: "Llama-3.1-8B", GPUs: 1}
	llama.Limits = model.Limits{MaxSequences: 256, MaxBatchTokens: 2048, KVTokens: 41_408}
	rtx4090 := calibrate.Options{MemoryGiB: 23.5, BandwidthTB: 1.008, TFLOPS: 165}
	t.row(s.logErrors("rtx4090-llama-8b", llama, rtx4090)...)
	qwen := calibrate.Setup{Engine: "vllm", Model: "Qwen3-32B", GPUs: 2}
	qwen.Limits = model.Limits{MaxSequences: 128, MaxBatchTokens: 2048}
	qwen.GPU = "RTX PRO 6000"
	t.row(s.logErrors("rtxpro6000-qwen3-32b", qwen, calibrate.Options{})...)
	return t.String()
}

func (s study) logErrors(run string, setup calibrate.Setup, gpu calibrate.Options) []string {
	path := filepath.Join(s.folder, "per-request", run, "requests.jsonl")
	log := testkit.Must(calibrate.Read([]string{path}, calibrate.Given{})).Logs[0]
	measured, predicted := calibrate.CompareLog(testkit.Must(calibrate.Estimate(setup, gpu)), log)
	cells := []string{run}
	add := func(predicted, measured []float64) {
		for _, q := range []float64{0.5, 0.99} {
			at := func(sorted []float64) float64 { return stat.Quantile(q, stat.Empirical, sorted, nil) }
			cells = append(cells, signedError(at(predicted), at(measured)))
		}
	}
	add(predicted.TTFT, measured.TTFT)
	add(predicted.TPOT, measured.TPOT)
	add(predicted.EndToEnd, measured.EndToEnd)
	return cells
}
