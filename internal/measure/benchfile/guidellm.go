package benchfile

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/surgeplan/surgeplan/internal/input/jsonfile"
	"github.com/surgeplan/surgeplan/internal/input/table"
	"github.com/surgeplan/surgeplan/internal/input/textfile"
)

// guideLLMRows reads a report's benchmarks. GuideLLM's inter-token latency is TPOT; its own
// time per output token takes in the first token.
func guideLLMRows(report jsonfile.Node) (rows []Row) {
	for i, b := range report.At("benchmarks").Items() {
		metric := func(name, statistic string) float64 {
			return b.At("metrics." + name + ".successful." + statistic).Number()
		}
		totals := b.At("request_totals", "metrics.request_totals")
		var row Row
		row.Place = fmt.Sprintf(" (benchmark %d)", i+1)
		row.Model = b.At("worker.backend_model", "config.backend.model").Text()
		if start := b.At("start_time", "scheduler_metrics.start_time").Number(); start > 0 && start < 1e10 {
			row.Date = time.Unix(int64(start), 0).UTC().Format(time.DateOnly)
		}
		row.Requests, row.Failed = totals.At("successful").Count(), totals.At("errored").Count()
		row.Input, row.InputSD = metric("prompt_token_count", "mean"), metric("prompt_token_count", "std_dev")
		row.Output, row.OutputSD = metric("output_token_count", "mean"), metric("output_token_count", "std_dev")
		row.TTFTMS, row.TPOTMS = metric("time_to_first_token_ms", "mean"), metric("inter_token_latency_ms", "mean")
		row.TokensPerSecond = metric("output_tokens_per_second", "mean")
		row.setGuideLLMLoad(b.At("args.strategy", "config.strategy"), b.At("duration").Number())
		data := report.At("config.spec.data", "args.data")
		if !data.Exists() {
			data = b.At("request_loader.data", "config.requests.data")
		}
		row.takeGuideLLMData(data)
		var cached []float64
		for _, request := range b.At("requests.successful").Items() {
			cached = append(cached, request.At("input_metrics.cached_tokens").Number())
			row.record(request.At("request_start_time", "start_time").Number(),
				request.At("prompt_tokens").Count(), request.At("output_tokens").Count())
		}
		meanCached, _ := meanAndSD(cached)
		row.takeCached(meanCached)
		rows = append(rows, row)
	}
	return rows
}

var (
	bucketList = regexp.MustCompile(`prefix_buckets\W*?\[([^\]]*)`)
	dataValue  = regexp.MustCompile(`\b(prefix_tokens|prefix_count|bucket_weight|turns)[\\"' ]*[=:][\\"' ]*(\d+)`)
)

func dataValues(text string) map[string]float64 {
	values := map[string]float64{}
	for _, part := range dataValue.FindAllStringSubmatch(text, -1) {
		values[part[1]] = jsonfile.Node{Value: part[2]}.Number()
	}
	return values
}

// takeGuideLLMData reads the --data setting. Versions keep it as JSON, as key=value text or as
// Python's print of either, so it is searched as text. Buckets of prefixes are replayed at their mean length.
func (r *Row) takeGuideLLMData(data jsonfile.Node) {
	encoded, _ := json.Marshal(data.Value) // it came from JSON
	text := string(encoded)
	if dataValues(text)["turns"] > 1 {
		r.shareHistory()
		return
	}
	buckets := []string{text}
	if list := bucketList.FindStringSubmatch(text); list != nil {
		buckets = strings.FieldsFunc(list[1], func(c rune) bool { return c == '}' || c == ')' })
	}
	var tokens, weights, groups float64
	for _, bucket := range buckets {
		values := dataValues(bucket)
		if len(values) == 0 {
			continue
		}
		weight := cmp.Or(values["bucket_weight"], 100)
		weights += weight
		tokens += weight * values["prefix_tokens"]
		if values["prefix_tokens"] > 0 {
			groups += cmp.Or(values["prefix_count"], 1)
		}
	}
	if tokens > 0 {
		r.sharePrefixes(tokens/weights, int(min(groups, 1e9)))
	}
}

func (r *Row) setGuideLLMLoad(strategy jsonfile.Node, seconds float64) {
	r.HasSpread = true
	switch kind := strategy.At("type_").Text(); kind {
	case "synchronous":
		r.Concurrency = 1
	case "concurrent", "throughput":
		r.Concurrency = min(cmp.Or(strategy.At("streams", "max_concurrency").Count(), 512), r.Requests)
	case "trace":
		r.paced = pacedByTrace
	default:
		r.Rate = strategy.At("rate").Number()
		r.Burstiness = burstinessOf(kind)
	}
	r.statesNoLoad = r.Concurrency == 0 && r.Rate == 0
	r.rampFor(strategy.At("rampup_duration").Number(), seconds, !r.statesNoLoad)
	if r.Requests == 0 {
		r.Unusable = "no request completed"
	}
}

// readGuideLLMCSV reads the CSV with three header rows: a group, a field and a statistic.
func readGuideLLMCSV(file *textfile.File, decimal byte) (rows []Row, err error) {
	r := table.NewReader(file, decimal, hasAll("Run Info", "Request Counts", "Request Latency"))
	if r == nil {
		return nil, errUnknown
	}
	r.Ragged = true
	columns := map[string]int{}
	if r.Next() {
		for i, group := range slices.Backward(r.Names) {
			columns[group+"."+table.Name(string(r.Cell(i)))] = i + 1
		}
	}
	column := func(name string) int { return columns[name] - 1 }
	for r.Next() {
		kind := string(r.Cell(column("benchmark.strategy")))
		if kind == "" {
			continue // the third header row
		}
		row := Row{line: r.Line}
		row.Requests = int(r.Whole(column("requestcounts.successful"), 1e12))
		row.Failed = int(r.Whole(column("requestcounts.errored"), 1e12))
		var profile, backend jsonfile.Node
		_ = json.Unmarshal(r.Cell(column("runinfo.profile")), &profile.Value) // without it the load is inferred
		_ = json.Unmarshal(r.Cell(column("runinfo.backend")), &backend.Value)
		index := jsonfile.Node{Value: string(r.Cell(column("runinfo.runindex")))}.Count()
		strategy := profile.At("completed_strategies").Item(index)
		if strategy.At("type_").Text() != kind {
			strategy = jsonfile.Node{Value: map[string]any{"type_": kind}}
		}
		row.Model = backend.At("model").Text()
		row.Date = dateIn(string(r.Cell(column("timings.starttime"))))
		seconds, _ := r.Float(column("timings.duration"))
		row.setGuideLLMLoad(strategy, seconds)
		if row.Requests > 0 {
			row.findMetrics(readBlocks(r, column("requestlatency.successfulsec")))
		}
		row.takeGuideLLMData(jsonfile.Node{Value: string(r.Cell(column("runinfo.requests")))})
		if seconds > 0 {
			row.TokensPerSecond = float64(row.Requests) * row.Output / seconds
		}
		rows = append(rows, row)
	}
	return rows, r.Err()
}

// block is four cells: a mean, a median, a standard deviation and a list of percentiles.
type block struct{ mean, sd float64 }

func readBlocks(r *table.Reader, column int) (blocks []block) {
	for ; column >= 0 && len(r.Cell(column+3)) > 0 && r.Cell(column + 3)[0] == '['; column += 4 {
		mean, _ := r.Float(column) // a bad cell fails the checks in findMetrics
		sd, _ := r.Float(column + 2)
		blocks = append(blocks, block{mean: mean, sd: sd})
	}
	return blocks
}

// findMetrics places a row's blocks without its header. After each metric GuideLLM adds up to two
// more blocks, for incomplete and failed requests, but it writes the header for its first row alone.
// The metrics are latency, iterations, TTFT, its TPOT, ITL, rate, concurrency, and input, output and
// total tokens; two identities among them show where they are.
func (r *Row) findMetrics(blocks []block) {
	const tokensFrom = 7
	for in := tokensFrom; in <= 3*tokensFrom; in++ {
		for out := in + 1; out <= in+3; out++ {
			for total := out + 1; total <= out+3 && total < len(blocks); total++ {
				if sum := blocks[in].mean + blocks[out].mean; sum > 0 && math.Abs(sum-blocks[total].mean) < 1e-6*sum {
					r.Input, r.InputSD = blocks[in].mean, blocks[in].sd
					r.Output, r.OutputSD = blocks[out].mean, blocks[out].sd
					r.findLatencies(blocks[:in-2])
					return
				}
			}
		}
	}
	r.Unusable = "its cells do not line up with the header; give GuideLLM's JSON instead"
}

// findLatencies looks for the blocks that give the latency, within 2%, as TTFT + ITL x (output - 1).
func (r *Row) findLatencies(blocks []block) {
	latency := blocks[0].mean * 1000
	closest := 0.02 * latency
	for ttft := 2; ttft <= 6; ttft++ {
		for itl := ttft + 2; itl <= ttft+6 && itl < len(blocks); itl++ {
			if gap := math.Abs(blocks[ttft].mean + blocks[itl].mean*(r.Output-1) - latency); gap < closest {
				closest = gap
				r.TTFTMS, r.TPOTMS = blocks[ttft].mean, blocks[itl].mean
			}
		}
	}
	if r.TTFTMS == 0 {
		r.Unusable = "its latencies do not add up; give GuideLLM's JSON instead"
	}
}
