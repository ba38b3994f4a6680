package benchfile

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/input/jsonfile"
	"github.com/surgeplan/surgeplan/internal/input/table"
	"github.com/surgeplan/surgeplan/internal/input/textfile"
	"github.com/surgeplan/surgeplan/model"
)

// unitMS is the milliseconds in each unit of latency that AIPerf and GenAI-Perf write.
var unitMS = map[string]float64{"ns": 1e-6, "us": 1e-3, "ms": 1, "sec": 1e3, "s": 1e3}

// latencyMS takes a latency without a unit to be in milliseconds.
func latencyMS(value float64, unit string) float64 { return value * cmp.Or(unitMS[unit], 1) }

// aiperfRow reads a summary of AIPerf or GenAI-Perf. Their inter-token latency is TPOT, and
// their output sequence length includes reasoning tokens.
func aiperfRow(n jsonfile.Node) (row Row) {
	metrics, config := n, n.At("input_config")
	if n.At("records").Exists() {
		metrics = n.At("records")
	}
	latency := func(names ...string) float64 {
		return latencyMS(metrics.At(names...).At("avg").Number(), metrics.At(names...).At("unit").Text())
	}
	input, output := metrics.At("input_sequence_length"), metrics.At("output_sequence_length")
	row.TTFTMS = latency("time_to_first_token", "ttft")
	row.TPOTMS = latency("inter_token_latency")
	row.TokensPerSecond = metrics.At("output_token_throughput.avg").Number()
	row.Input, row.Output = input.At("avg").Number(), output.At("avg").Number()
	row.InputSD, row.OutputSD = input.At("std").Number(), output.At("std").Number()
	row.HasSpread = input.At("std").Exists()
	row.Requests = metrics.At("request_count.avg").Count()
	row.Failed = metrics.At("error_request_count.avg").Count()
	row.Model = config.At("models.items.0.name", "endpoint.model_names.0", "model_names.0", "model.0").Text()
	row.Date = dateIn(n.At("start_time").Text())

	load := config.At("loadgen", "perf_analyzer.stimulus")
	for _, phase := range config.At("phases").Items() {
		if phase.At("exclude_from_results").Value != true {
			load = phase
		}
	}
	if !load.Exists() {
		load = config
	}
	row.Concurrency = load.At("concurrency").Count()
	row.Rate = load.At("request_rate", "rate").Number()
	pattern := load.At("request_rate_mode", "arrival_pattern", "type").Text()
	row.Burstiness = burstinessOf(pattern)
	if pattern == "gamma" {
		row.Burstiness = gammaBurstiness(load.At("smoothness", "arrival_smoothness").Number())
	}
	row.statesNoLoad = row.Concurrency == 0 && row.Rate == 0
	row.takeAIPerfPace(config, load)
	row.takeAIPerfPrefix(config)
	row.takeCached(metrics.At("usage_prompt_cache_read_tokens.avg").Number())
	return row
}

func (r *Row) takeAIPerfPace(config, load jsonfile.Node) {
	duration := float64(r.Requests) * r.Output / cmp.Or(r.TokensPerSecond, math.Inf(1))
	for _, key := range []string{"concurrency_ramp", "rate_ramp", "request_rate_ramp"} {
		ofItsLoad := (key == "concurrency_ramp") == (r.Rate == 0) && !r.statesNoLoad
		isLinear := cmp.Or(load.At(key+".strategy").Text(), "linear") == "linear"
		r.rampFor(load.At(key+".duration", key+"_duration", key).Number(), duration, ofItsLoad && isLinear)
	}
	if load.At("rate_series").Exists() {
		r.paced, r.Pace = "its rate followed a schedule", model.Pace{}
	}
	if load.At("type").Text() == "fixed_schedule" || config.At("input.fixed_schedule").Value == true {
		r.paced, r.Pace = pacedByTrace, model.Pace{}
	}
}

func (r *Row) takeAIPerfPrefix(config jsonfile.Node) {
	prefix := config.At("input.prompt.prefix_prompt", "input.prefix_prompt", "datasets.0.prefix_prompts")
	if pool := prefix.At("pool_size", "num").Count(); pool > 0 {
		r.sharePrefixes(prefix.At("length").Number(), pool)
	}
	r.sharePrefixes(prefix.At("shared_system_length", "shared_system_prompt_length").Number(), 1)
	turns := config.At("input.conversation.turn.mean", "input.sessions.turns.mean", "datasets.0.turns.mean",
		"datasets.0.turns").Number()
	// A Mooncake trace names the blocks that its prompts share.
	dataset := config.At("input.custom_dataset_type", "datasets.0.format").Text()
	if turns > 1 || dataset == "multi_turn" || dataset == "mooncake_trace" {
		r.shareHistory()
	}
}

// burstinessOf is zero for a pattern of arrivals that is not known.
func burstinessOf(pattern string) float64 {
	return map[string]float64{"constant": 0.01, "poisson": 1}[pattern]
}

// aiperfRecords sums AIPerf's record of each request.
func aiperfRecords(records []jsonfile.Record) Row {
	row := Row{line: 1, statesNoLoad: true}
	var inputs, outputs, cached, ttfts, tpots []float64
	first, last := math.Inf(1), math.Inf(-1)
	for _, r := range records {
		latency := func(names ...string) float64 {
			metric := r.At("metrics").At(names...)
			return latencyMS(metric.At("value").Number(), metric.At("unit").Text())
		}
		if r.At("metadata.credit_phase", "metadata.benchmark_phase").Text() == "warmup" {
			continue
		}
		if r.At("error").Exists() {
			row.Failed++
			continue
		}
		start := r.At("metadata.request_start_ns", "metadata.timestamp_ns").Number() / 1e6
		first, last = min(first, start), max(last, start+latency("request_latency"))
		input, output := r.At("metrics.input_sequence_length.value"), r.At("metrics.output_sequence_length.value")
		row.record(start/1000, input.Count(), output.Count())
		inputs = append(inputs, input.Number())
		outputs = append(outputs, output.Number())
		cached = append(cached, r.At("metrics.usage_prompt_cache_read_tokens.value").Number())
		ttfts = append(ttfts, latency("time_to_first_token", "ttft"))
		if tpot := latency("inter_token_latency"); tpot != 0 {
			tpots = append(tpots, tpot)
		}
	}
	row.Input, row.InputSD = meanAndSD(inputs)
	row.Output, row.OutputSD = meanAndSD(outputs)
	row.TTFTMS, _ = meanAndSD(ttfts)
	row.TPOTMS, _ = meanAndSD(tpots)
	meanCached, _ := meanAndSD(cached)
	row.takeCached(meanCached)
	row.Requests = len(inputs)
	row.HasSpread = true
	if last > first {
		row.TokensPerSecond = row.Output * float64(row.Requests) / (last - first) * 1000
	}
	return row
}

// readAIPerfCSV reads the first two of the file's tables: distributions, and then single values.
func readAIPerfCSV(file *textfile.File, decimal byte) ([]Row, error) {
	r := table.NewReader(file, decimal, hasAll("metric", "avg"))
	if r == nil {
		return nil, errUnknown
	}
	r.Ragged = true
	summary := map[string]any{}
	wanted := []string{
		"time_to_first_token", "inter_token_latency", "input_sequence_length", "output_sequence_length",
		"output_token_throughput", "request_count", "error_request_count", "usage_prompt_cache_read_tokens",
	}
	for c := (cells{r}); r.Next(); {
		name, unit, _ := strings.Cut(strings.ToLower(c.text("metric")), " (")
		unit, _, _ = strings.Cut(unit, ")")
		name = strings.ReplaceAll(name, " ", "_")
		if slices.Contains(wanted, name) {
			summary[name] = map[string]any{"avg": c.number("avg"), "std": c.number("std"), "unit": unit}
		}
	}
	row := aiperfRow(jsonfile.Node{Value: summary})
	row.line = 1
	return []Row{row}, r.Err()
}
