package traces

import (
	"slices"

	"github.com/surgeplan/surgeplan/internal/table"
)

// csvFormats are the request logs that differ only in the names of their columns.
var csvFormats = []struct{ name, input, output string }{
	{"plain-log", "input_tokens", "output_tokens"},
	{"azure", "ContextTokens", "GeneratedTokens"},
	{"burstgpt", "Request tokens", "Response tokens"},
	{"vidur", "num_prefill_tokens", "num_decode_tokens"},
}

// csvLog reads a table with one request a row.
type csvLog struct {
	rows          *table.Reader
	clock         *clock
	format        string
	input, output int // columns; -1 when absent
}

// newCSVLog returns nil if the table is not a request log.
func newCSVLog(rows *table.Reader, c *clock, r Reading) *csvLog {
	if r.Series == "rate" || r.Series == "count" || r.Column != "" {
		return nil
	}
	for _, f := range csvFormats {
		l := &csvLog{rows: rows, clock: c, format: f.name, input: rows.Column(f.input), output: rows.Column(f.output)}
		if l.input < 0 && l.output < 0 {
			continue
		}
		if i := rows.Column(slices.Concat(rateColumns, countColumns)...); i >= 0 && r.Series == "" {
			rows.Fail(`%q suggests a series and the token columns a request log; set series = "rate", "count" or, `+
				`if each row is one request, "none" (--series)`, rows.Header[i])
		}
		rows.RejectNear(f.input, f.output)
		return l
	}
	if r.Series == "none" || len(valueColumns(rows, c)) == 0 {
		return &csvLog{rows: rows, clock: c, format: csvFormats[0].name, input: -1, output: -1}
	}
	return nil
}

func (l *csvLog) next(r *Request) bool {
	if !l.rows.Next() {
		return false
	}
	*r = Request{At: l.clock.read()}
	if l.input >= 0 {
		r.Input = int(l.rows.Whole(l.input, maxTokens))
	}
	if l.output >= 0 {
		r.Output = int(l.rows.Whole(l.output, maxTokens))
	}
	return true
}

func (l *csvLog) line() int  { return l.rows.Line }
func (l *csvLog) err() error { return l.rows.Err() }

func (l *csvLog) describe(log *requestLog) {
	log.format, log.hasInput, log.hasOutput = l.format, l.input >= 0, l.output >= 0
}
