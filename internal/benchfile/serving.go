package benchfile

import (
	"cmp"
	"math"
	"slices"

	"github.com/surgeplan/surgeplan/internal/hardware"
	"github.com/surgeplan/surgeplan/internal/table"
	"github.com/surgeplan/surgeplan/internal/textfile"
	"github.com/surgeplan/surgeplan/model"
)

// servingRow reads a result of `vllm bench serve` or of SGLang's bench_serving, which share their summary's keys.
// Their ITL is for each chunk, so only TPOT is used.
func servingRow(n node) Row {
	row := Row{Setup: servingSetup(n)}
	completed := n.at("completed").count()
	if completed == 0 {
		row.Unusable = "no request completed"
		return row
	}
	row.Requests, row.Failed = completed, max(0, n.at("num_prompts").count()-completed)
	// Nominal lengths are upper bounds when a range ratio is set, so the totals are used.
	row.Input, row.Output = n.at("total_input_tokens").number()/float64(completed), n.at("total_output_tokens").number()/float64(completed)
	row.Concurrency, row.Rate = n.at("max_concurrency").count(), n.at("request_rate").number()
	if row.Concurrency == 0 && row.Rate == 0 {
		row.Rate = math.Inf(1) // the tools' default
	}
	// Their burstiness is the shape of a gamma distribution.
	row.Burstiness = min(max(1/math.Sqrt(cmp.Or(n.at("burstiness").number(), 1)), 0.01), 10)
	row.TTFTMS, row.TPOTMS, row.TokensPerSecond = n.at("mean_ttft_ms").number(), n.at("mean_tpot_ms").number(), n.at("output_throughput").number()

	var inputs, outputs []float64
	for i, input := range n.at("input_lens").items() {
		if output := n.at("output_lens").item(i).number(); output > 0 {
			inputs, outputs = append(inputs, input.number()), append(outputs, output)
		}
	}
	switch dataset, ratio := n.at("dataset_name").text(), n.at("random_range_ratio"); {
	case len(inputs) > 0:
		_, row.InputSD = meanAndSD(inputs)
		_, row.OutputSD = meanAndSD(outputs)
		row.HasSpread = true
	case dataset == "random" && ratio.exists():
		// SGLang draws lengths evenly from ratio x the nominal one up to it.
		spread := math.Abs(1-ratio.number()) / (1 + ratio.number()) / math.Sqrt(3)
		row.InputSD, row.OutputSD, row.HasSpread = spread*row.Input, spread*row.Output, true
	case dataset == "generated-shared-prefix":
		row.Prefix, row.PrefixGroups = n.at("gsp_system_prompt_len").number(), n.at("gsp_num_groups").count()
		row.sharesPrefix = true
	}
	return row
}

func servingSetup(n node) Setup {
	server := n.at("server_info")
	s := Setup{
		EngineVersion: server.at("version").text(), Model: n.at("model_id", "server_info.model_path").text(),
		Precision: server.at("quantization").text(), GPU: n.at("gpu").text(), GPUs: server.at("tp_size").count(),
		Date: dateIn(n.at("date").text()),
		Limits: model.Limits{
			KVTokens: server.at("max_total_num_tokens").count(), MaxBatchTokens: server.at("chunked_prefill_size").count(),
			MaxSequences: server.at("max_running_requests").count(), MaxContext: server.at("context_length").count(),
		},
	}
	// A backend such as "openai" names a protocol and not an engine.
	if engine := hardware.EngineName(n.at("backend").text()); slices.Contains(hardware.Engines, engine) {
		s.Engine = engine
	}
	return s
}

// readServingCSV reads such summaries gathered into a table.
func readServingCSV(file *textfile.File, decimal byte) (rows []Row, err error) {
	r := table.NewReader(file, decimal, hasAll("completed", "total_input_tokens", "total_output_tokens"))
	if r == nil {
		return nil, errUnknown
	}
	for c := (cells{r}); r.Next(); {
		summary := map[string]any{}
		for _, key := range []string{"gpu", "backend", "dataset_name", "model_id", "date"} {
			summary[key] = c.text(key)
		}
		for _, key := range []string{
			"completed", "num_prompts", "total_input_tokens", "total_output_tokens", "max_concurrency", "request_rate", "burstiness",
			"random_range_ratio", "mean_ttft_ms", "mean_tpot_ms", "output_throughput", "gsp_system_prompt_len", "gsp_num_groups",
		} {
			if c.text(key) != "" {
				summary[key] = c.number(key)
			}
		}
		row := servingRow(node{summary})
		row.line = r.Line
		rows = append(rows, row)
	}
	return rows, r.Err()
}
