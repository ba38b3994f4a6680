package ingest

import (
	"cmp"
	"errors"
	"io"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/input/table"
	"github.com/surgeplan/surgeplan/traces/internal/records"
)

// jsonTable serves JSON records as rows.
type jsonTable struct {
	*source
	pull     func() (records.Record, bool)
	toFields func(record any) (fields, error) // gives neither for a record to pass over

	first       []jsonRow // read ahead to find the header, and not served yet
	keys        map[string]bool
	header      []string
	cells       [][]byte
	hasLateKeys bool
}

type jsonRow struct {
	fields fields
	line   int
	err    error
}

// tabulate makes a row of each record. ifEmpty is the message for a file without any.
func (s *source) tabulate(selector records.Selector, toFields func(any) (fields, error), ifEmpty string) error {
	return s.tabulateRecords(s.records(selector), toFields, ifEmpty)
}

func (s *source) records(selector records.Selector) iter.Seq[records.Record] {
	if isJSONLines(s.text.Head()) {
		return selector.EachLine(s.text)
	}
	return selector.Stream(s.text)
}

func (s *source) tabulateRecords(
	all iter.Seq[records.Record], toFields func(any) (fields, error), ifEmpty string,
) error {
	pull, stop := iter.Pull(all)
	s.closers = append(s.closers, stop)
	t := &jsonTable{source: s, pull: pull, toFields: toFields, keys: map[string]bool{}}
	t.readAhead()
	if len(t.keys) == 0 {
		return cmp.Or(t.firstError(), s.at(1).Errorf(diag.NoTraffic, "%s", ifEmpty))
	}
	// Shallow keys come first, and so are kept and preferred.
	t.header = slices.SortedFunc(maps.Keys(t.keys), func(a, b string) int {
		return cmp.Or(strings.Count(a, ".")-strings.Count(b, "."), strings.Compare(a, b))
	})
	t.header = t.header[:min(len(t.header), maxColumns)]
	t.addVendorKeys()
	t.findTimeKey()
	if len(t.first) == headerRecords {
		t.addLateKeys(s.options.InputColumn, s.options.OutputColumn)
	}
	t.cells = make([][]byte, len(t.header))
	s.Reader = table.FromRecords(s.file.Name, t.header, t.nextCells)
	return nil
}

func (t *jsonTable) findTimeKey() {
	isUsual := func(key string) bool { return isOneOf(table.Name(lastPart(key)), timeColumns) }
	names := reduced(t.header)
	if column, _ := findTime(names); column >= 0 || t.options.TimeColumn != "" || findVendor(names) != nil ||
		slices.ContainsFunc(t.header, isUsual) {
		return
	}
	var sample []fields
	for _, row := range t.first {
		if row.err == nil {
			sample = append(sample, row.fields)
		}
	}
	t.options.TimeColumn = timeKeyIn(t.header, sample)
}

// read returns io.EOF as the error of the row after the last.
func (t *jsonTable) read() jsonRow {
	for record, ok := t.pull(); ok; record, ok = t.pull() {
		row := jsonRow{line: record.Line, err: record.Err}
		if row.err == nil {
			row.fields, row.err = t.toFields(record.Value)
		}
		if row.fields != nil || row.err != nil {
			return row
		}
	}
	return jsonRow{err: io.EOF}
}

func (t *jsonTable) readAhead() {
	for len(t.first) < headerRecords {
		row := t.read()
		if errors.Is(row.err, io.EOF) {
			return
		}
		for key := range row.fields {
			t.keys[key] = true
		}
		t.first = append(t.first, row)
		if row.err != nil && !errors.As(row.err, new(table.BadRecord)) {
			return
		}
	}
}

func (t *jsonTable) firstError() error {
	for _, row := range t.first {
		if diag.Is(row.err) {
			return row.err
		}
		if row.err != nil {
			return t.at(row.line).Errorf(diag.BadJSON, "%v", row.err)
		}
	}
	return nil
}

func (t *jsonTable) nextCells() ([][]byte, int, error) {
	var row jsonRow
	if len(t.first) > 0 {
		row, t.first = t.first[0], t.first[1:]
	} else {
		row = t.read()
		t.checkLateKeys(row)
	}
	for i, key := range t.header {
		t.cells[i] = append(t.cells[i][:0], row.fields[key]...)
	}
	return t.cells, row.line, row.err
}

// addLateKeys adds the keys that must be read although the first records lack them:
// those that the user named, and the counts of cached tokens, which a cold cache leaves out.
func (t *jsonTable) addLateKeys(keys ...string) {
	for _, key := range t.header {
		parent, ok := strings.CutSuffix(key, "input_tokens")
		if ok && (parent == "" || strings.HasSuffix(parent, "usage.")) {
			keys = append(keys, parent+"cache_read_input_tokens", parent+"cache_creation_input_tokens")
		}
		if parent, ok := strings.CutSuffix(key, "prompt_tokens"); ok {
			keys = append(keys, parent+"prompt_tokens_details.cached_tokens")
		}
		if parent, ok := strings.CutSuffix(key, "promptTokenCount"); ok {
			keys = append(keys, parent+"cachedContentTokenCount", parent+"thoughtsTokenCount")
		}
	}
	for _, key := range keys {
		isKey := func(have string) bool {
			return table.Name(have) == table.Name(key) || table.Name(lastPart(have)) == table.Name(key)
		}
		if !isDigits(key) && !slices.ContainsFunc(t.header, isKey) {
			t.header = append(t.header, key)
		}
	}
}

// checkLateKeys warns once of token counts under keys that are not columns.
func (t *jsonTable) checkLateKeys(row jsonRow) {
	if !t.isJSON || t.hasLateKeys {
		return
	}
	for key := range row.fields {
		if t.keys[key] || len(t.keys) > 2*maxColumns {
			continue
		}
		t.keys[key] = true
		if isTokenKey(key) && !slices.Contains(t.Header, key) {
			t.hasLateKeys = true
			t.warn(diag.LengthsAssumed, "Line %d of %s has token counts under keys that the first 1,000 records lack, "+
				"which are not read. Name them in full with input_column and output_column%s.",
				row.line, t.file.Name, flag("--input-column, --output-column"))
			return
		}
	}
}
