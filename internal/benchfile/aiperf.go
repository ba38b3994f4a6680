package benchfile

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/table"
	"github.com/surgeplan/surgeplan/internal/textfile"
)

// unitMS is the milliseconds in each unit of latency that AIPerf and GenAI-Perf write.
var unitMS = map[string]float64{"ns": 1e-6, "us": 1e-3, "ms": 1, "sec": 1e3, "s": 1e3}

// latencyMS takes a latency without a unit to be in milliseconds.
func latencyMS(value float64, unit string) float64 { return value * cmp.Or(unitMS[unit], 1) }

// aiperfRow reads a summary of AIPerf or GenAI-Perf. Their inter-token latency is TPOT, and
// their output sequence length includes reasoning tokens.
func aiperfRow(n node) (row Row) {
	metrics, config := n, n.at("input_config")
	if n.at("records").exists() {
		metrics = n.at("records")
	}
	latency := func(names ...string) float64 {
		return latencyMS(metrics.at(names...).at("avg").number(), metrics.at(names...).at("unit").text())
	}
	input, output := metrics.at("input_sequence_length"), metrics.at("output_sequence_length")
	row.TTFTMS, row.TPOTMS = latency("time_to_first_token", "ttft"), latency("inter_token_latency")
	row.TokensPerSecond = metrics.at("output_token_throughput.avg").number()
	row.Input, row.Output = input.at("avg").number(), output.at("avg").number()
	row.InputSD, row.OutputSD, row.HasSpread = input.at("std").number(), output.at("std").number(), input.at("std").exists()
	row.Requests, row.Failed = metrics.at("request_count.avg").count(), metrics.at("error_request_count.avg").count()
	row.Model = config.at("models.items.0.name", "endpoint.model_names.0", "model_names.0", "model.0").text()
	row.Date = dateIn(n.at("start_time").text())

	load := config.at("loadgen", "perf_analyzer.stimulus")
	for _, phase := range config.at("phases").items() {
		if phase.at("exclude_from_results").value != true {
			load = phase
		}
	}
	if !load.exists() {
		load = config
	}
	row.Concurrency, row.Rate = load.at("concurrency").count(), load.at("request_rate", "rate").number()
	row.Burstiness = burstinessOf(load.at("request_rate_mode", "arrival_pattern", "type").text())
	row.statesNoLoad = row.Concurrency == 0 && row.Rate == 0
	if prefix := config.at("input.prompt.prefix_prompt", "input.prefix_prompt", "datasets.0.prefix_prompts"); prefix.at("pool_size", "num").count() > 0 {
		row.Prefix, row.PrefixGroups = prefix.at("length").number(), prefix.at("pool_size", "num").count()
	}
	return row
}

// burstinessOf is zero for a pattern of arrivals that is not known.
func burstinessOf(pattern string) float64 {
	return map[string]float64{"constant": 0.01, "poisson": 1}[pattern]
}

// aiperfRecords sums AIPerf's record of each request.
func aiperfRecords(records []record) Row {
	row := Row{line: 1, statesNoLoad: true}
	var inputs, outputs, ttfts, tpots []float64
	first, last := math.Inf(1), math.Inf(-1)
	for _, r := range records {
		latency := func(names ...string) float64 {
			metric := r.at("metrics").at(names...)
			return latencyMS(metric.at("value").number(), metric.at("unit").text())
		}
		if r.at("metadata.credit_phase", "metadata.benchmark_phase").text() == "warmup" {
			continue
		}
		if r.at("error").exists() {
			row.Failed++
			continue
		}
		start := r.at("metadata.request_start_ns", "metadata.timestamp_ns").number() / 1e6
		first, last = min(first, start), max(last, start+latency("request_latency"))
		inputs = append(inputs, r.at("metrics.input_sequence_length.value").number())
		outputs = append(outputs, r.at("metrics.output_sequence_length.value").number())
		if ttfts = append(ttfts, latency("time_to_first_token", "ttft")); latency("inter_token_latency") != 0 {
			tpots = append(tpots, latency("inter_token_latency"))
		}
	}
	row.Input, row.InputSD = meanAndSD(inputs)
	row.Output, row.OutputSD = meanAndSD(outputs)
	row.TTFTMS, _ = meanAndSD(ttfts)
	row.TPOTMS, _ = meanAndSD(tpots)
	if row.Requests, row.HasSpread = len(inputs), true; last > first {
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
		"output_token_throughput", "request_count", "error_request_count",
	}
	for c := (cells{r}); r.Next(); {
		name, unit, _ := strings.Cut(strings.ToLower(c.text("metric")), " (")
		unit, _, _ = strings.Cut(unit, ")")
		if name = strings.ReplaceAll(name, " ", "_"); slices.Contains(wanted, name) {
			summary[name] = map[string]any{"avg": c.number("avg"), "std": c.number("std"), "unit": unit}
		}
	}
	row := aiperfRow(node{summary})
	row.line = 1
	return []Row{row}, r.Err()
}
