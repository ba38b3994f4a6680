package benchfile

import (
	"cmp"
	"math"

	"github.com/surgeplan/surgeplan/internal/input/jsonfile"
	"github.com/surgeplan/surgeplan/internal/input/table"
	"github.com/surgeplan/surgeplan/internal/input/textfile"
	"github.com/surgeplan/surgeplan/internal/measure/layout"
)

// servingRow reads a result of `vllm bench serve` or of SGLang's bench_serving, which share their summary's keys.
// Their ITL is for each chunk, so only TPOT is used.
func servingRow(n jsonfile.Node) Row {
	var row Row
	row.takeServingSetup(n)
	completed := n.At("completed").Count()
	if completed == 0 {
		row.Unusable = "no request completed"
		return row
	}
	row.Requests = completed
	row.Failed = max(0, n.At("num_prompts").Count()-completed)
	// Nominal lengths are upper bounds when a range ratio is set, so the totals are used.
	row.Input = n.At("total_input_tokens").Number() / float64(completed)
	row.Output = n.At("total_output_tokens").Number() / float64(completed)
	row.Concurrency = n.At("max_concurrency").Count()
	row.Rate = n.At("request_rate").Number()
	if row.Concurrency == 0 && row.Rate == 0 {
		row.Rate = math.Inf(1) // the tools' default
	}
	row.Burstiness = gammaBurstiness(n.At("burstiness").Number())
	row.TTFTMS, row.TPOTMS = n.At("mean_ttft_ms").Number(), n.At("mean_tpot_ms").Number()
	row.TokensPerSecond = n.At("output_throughput").Number()

	var inputs, outputs []float64
	for i, input := range n.At("input_lens").Items() {
		if output := n.At("output_lens").Item(i).Number(); output > 0 {
			inputs = append(inputs, input.Number())
			outputs = append(outputs, output)
			row.record(n.At("start_times").Item(i).Number(), input.Count(), int(min(output, 1e9)))
		}
	}
	switch dataset, ratio := n.At("dataset_name").Text(), n.At("random_range_ratio"); {
	case len(inputs) > 0:
		_, row.InputSD = meanAndSD(inputs)
		_, row.OutputSD = meanAndSD(outputs)
		row.HasSpread = true
	case dataset == "random" && ratio.Exists():
		// SGLang draws lengths evenly from ratio x the nominal one up to it.
		spread := math.Abs(1-ratio.Number()) / (1 + ratio.Number()) / math.Sqrt(3)
		row.InputSD, row.OutputSD = spread*row.Input, spread*row.Output
		row.HasSpread = true
	}
	row.takeServingPrefix(n)
	row.takeServingPace(n)
	return row
}

func (r *Row) takeServingPrefix(n jsonfile.Node) {
	// vLLM's tool saves these settings only when they are passed again with --metadata.
	r.sharePrefixes(n.At("random_prefix_len").Number(), 1)
	switch n.At("dataset_name").Text() {
	case "generated-shared-prefix":
		r.sharesPrefix = true
		r.sharePrefixes(n.At("gsp_system_prompt_len").Number(), n.At("gsp_num_groups").Count())
	case "prefix_repetition":
		r.sharesPrefix = true
		r.sharePrefixes(n.At("prefix_repetition_prefix_len").Number(), n.At("prefix_repetition_num_prefixes").Count())
	case "mooncake":
		r.shareHistory()
	}
	r.takeCached(n.At("cache_report.total_cached_tokens").Number() / float64(r.Requests))
}

// takeServingPace finds runs on a schedule. Their rate stays unlimited, which otherwise means all at once.
func (r *Row) takeServingPace(n jsonfile.Node) {
	clients := float64(min(cmp.Or(r.Concurrency, r.Requests), r.Requests))
	reached := r.inFlight() == 0 || r.inFlight() >= clients/10 // a few long outputs can keep the mean that low
	if peak := n.At("max_concurrent_requests").Number(); peak > 0 {
		reached = peak >= clients/2
	}
	switch {
	case n.At("ramp_up_strategy").Text() != "":
		r.takeServingRamp(n)
	case n.At("request_rate").Text() == "trace":
		r.paced = pacedByTrace
	case (r.Rate == 0 || r.Rate > unlimitedRate) && !reached:
		r.paced = "it had far fewer requests in flight than its unlimited rate implies, as under a trace or a ramp"
	}
}

// takeServingRamp reads vLLM's ramp, on which the rate rises with each request.
func (r *Row) takeServingRamp(n jsonfile.Node) {
	r.paced = pacedByRamp
	kind := n.At("ramp_up_strategy").Text()
	from, to := n.At("ramp_up_start_rps").Number(), n.At("ramp_up_end_rps").Number()
	if from > 0 && to >= from && (kind == "linear" || kind == "exponential") {
		r.Rate = to
		r.Pace.RampFrom, r.Pace.RampExponential = from, kind == "exponential"
	}
}

func (r *Row) takeServingSetup(n jsonfile.Node) {
	server := n.At("server_info")
	replica := layout.SGLang(server)
	r.Setup = Setup{
		EngineVersion: server.At("version").Text(), Model: n.At("model_id", "server_info.model_path").Text(),
		Precision: server.At("quantization").Text(), GPU: n.At("gpu").Text(), GPUs: replica.GPUs,
		Date: dateIn(n.At("date").Text()), Limits: replica.Limits,
	}
	if server.At("tp_size", "max_total_num_tokens").Exists() {
		r.Engine = "sglang" // no other engine serves that page
	} else {
		r.guessEngine(n.At("backend").Text())
	}
	if role := server.At("disaggregation_mode").Text(); role == "prefill" || role == "decode" ||
		server.At("decode.0").Exists() {
		r.Unusable = notOneReplica
	}
}

// readServingCSV reads such summaries gathered into a table.
func readServingCSV(file *textfile.File, decimal byte) (rows []Row, err error) {
	r := table.NewReader(file, decimal, hasAll("completed", "total_input_tokens", "total_output_tokens"))
	if r == nil {
		return nil, errUnknown
	}
	for c := (cells{r}); r.Next(); {
		summary := map[string]any{}
		for _, key := range []string{"gpu", "backend", "dataset_name", "model_id", "date", "ramp_up_strategy"} {
			summary[key] = c.text(key)
		}
		for _, key := range []string{
			"completed", "num_prompts", "total_input_tokens", "total_output_tokens", "max_concurrency",
			"request_rate", "burstiness", "random_range_ratio", "mean_ttft_ms", "mean_tpot_ms", "output_throughput",
			"gsp_system_prompt_len", "gsp_num_groups", "max_concurrent_requests", "random_prefix_len",
			"prefix_repetition_prefix_len", "prefix_repetition_num_prefixes", "ramp_up_start_rps", "ramp_up_end_rps",
		} {
			if key == "request_rate" && c.text(key) == "trace" {
				summary[key] = "trace"
			} else if c.text(key) != "" {
				summary[key] = c.number(key)
			}
		}
		row := servingRow(jsonfile.Node{Value: summary})
		row.line = r.Line
		rows = append(rows, row)
	}
	return rows, r.Err()
}
