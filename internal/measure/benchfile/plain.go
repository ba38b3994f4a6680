package benchfile

import (
	"math"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/input/table"
	"github.com/surgeplan/surgeplan/internal/input/textfile"
	"github.com/surgeplan/surgeplan/model"
)

func hasAll(wanted ...string) func([]string) bool {
	return func(names []string) bool {
		lacks := func(name string) bool { return !slices.Contains(names, table.Name(name)) }
		return !slices.ContainsFunc(wanted, lacks)
	}
}

// cells reads a table's current row by column name. A missing column and a blank cell are unknown, which is zero.
type cells struct{ *table.Reader }

func (c cells) text(name string) string { return textfile.OneLine(string(c.Cell(c.Column(name)))) }

func (c cells) number(name string) float64 {
	column := c.Column(name)
	switch text := strings.ToLower(string(c.Cell(column))); {
	case text == "":
		return 0
	case strings.HasSuffix(name, "rate") && (text == "inf" || text == "infinity"):
		return math.Inf(1)
	}
	x, ok := c.Float(column)
	if !ok {
		c.FailCell(column, "a number, or leave it blank if it is not known")
	}
	return x
}

func (c cells) count(name string) int {
	if column := c.Column(name); len(c.Cell(column)) > 0 {
		return int(c.Whole(column, 1e12))
	}
	return 0
}

// readPlain reads the plain measurement CSV.
func readPlain(file *textfile.File, decimal byte) (rows []Row, err error) {
	r := plainReader(file, decimal)
	if r == nil {
		return nil, errUnknown
	}
	for c := (cells{r}); r.Next(); {
		row := c.plainRow()
		if c.count("prefill_workers") > 0 {
			row.Unusable = "it is of a split fleet, which only validate --prefill and --decode can replay"
		}
		rows = append(rows, row)
	}
	return rows, r.Err()
}

// plainReader returns nil for a file in another format.
func plainReader(file *textfile.File, decimal byte) *table.Reader {
	r := table.NewReader(file, decimal, func(names []string) bool {
		has := func(name string) bool { return hasAll(name)(names) }
		return has("input_tokens") && (has("concurrency") || has("rate") || has("ttft_ms") || has("tpot_ms"))
	})
	if r != nil {
		r.RejectNear(strings.Fields(`engine engine_version model precision gpu gpus date concurrency rate burstiness
			input_tokens output_tokens input_tokens_sd output_tokens_sd prefix_tokens prefix_groups requests
			output_tokens_per_second ttft_ms tpot_ms kv_tokens`)...)
	}
	return r
}

func (c cells) plainRow() Row {
	row := Row{line: c.Line}
	row.Setup = Setup{
		Engine: c.text("engine"), EngineVersion: c.text("engine_version"),
		Model: c.text("model"), Precision: c.text("precision"), GPU: c.text("gpu"), GPUs: c.count("gpus"),
		Date: c.text("date"), Limits: model.Limits{KVTokens: c.count("kv_tokens")},
	}
	row.Point = model.Point{
		Concurrency: c.count("concurrency"), Rate: c.number("rate"), Burstiness: c.number("burstiness"),
		Input: c.number("input_tokens"), Output: c.number("output_tokens"), Requests: c.count("requests"),
		InputSD: c.number("input_tokens_sd"), OutputSD: c.number("output_tokens_sd"),
		Prefix: c.number("prefix_tokens"), PrefixGroups: c.count("prefix_groups"),
	}
	row.HasSpread = c.text("input_tokens_sd") != "" || c.text("output_tokens_sd") != ""
	row.TTFTMS, row.TPOTMS = c.number("ttft_ms"), c.number("tpot_ms")
	row.TokensPerSecond = c.number("output_tokens_per_second")
	return row
}
