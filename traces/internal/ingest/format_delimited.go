package ingest

import (
	"bufio"
	"bytes"
	"regexp"
	"slices"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/input/table"
	"github.com/surgeplan/surgeplan/internal/input/textfile"
)

// openDelimited reads CSV, TSV and their like. Text without a header may be a program's log.
func openDelimited(s *source) error {
	s.text.Widen(table.MaxTitleRows+1, table.MaxLineBytes)
	l := findLayout(s.text.Head(), s.options)
	if l == nil && s.options.TimeColumn == "" {
		s.options.TimeColumn = timeColumnInText(s.text.Head())
		l = findLayout(s.text.Head(), s.options)
	}
	if l != nil {
		s.quotes = &quoteGuard{layout: l, in: s.text, mode: s.options.Quotes}
		guarded := &textfile.File{Reader: bufio.NewReaderSize(s.quotes, s.text.Size()), Name: s.file.Name}
		decimalMark := map[string]byte{"point": '.', "comma": ','}[s.options.Decimal]
		s.Reader = table.NewReader(guarded, decimalMark, l.isHeader)
	}
	if head := s.text.Head(); len(head) == table.MaxLineBytes && !bytes.Contains(head, []byte("\n")) {
		return s.at(1).Errorf(diag.OverLimit, "the line is over %d MB; check that this is a table", len(head)>>20)
	}
	if l == nil {
		if err := openText(s); err != nil {
			return err
		}
	}
	if s.Reader == nil {
		return s.at(1).Errorf(diag.UnknownFormat, "no header with a timestamp column; name it with time_column%s, "+
			"or start the file with timestamp,input_tokens,output_tokens or timestamp,rate or timestamp,requests",
			flag("--time-column"))
	}
	return nil
}

// layout is the shape of delimited text.
type layout struct {
	names                  []string
	headerLine, timeColumn int
	separator              byte
}

func (l *layout) isHeader(names []string) bool { return slices.Equal(names, l.names) }

// findLayout passes over a title such as "Created,Ann": a header has a timestamp below it before the next header.
func findLayout(head []byte, o Options) *layout {
	lines := bytes.SplitAfter(head, []byte("\n"))
	isSureHeader := func(names []string) bool { return len(names) > 1 && o.hasTime(names) && !hasNumber(names) }
	l := headerBelow(lines, 0, o.hasTime)
	for l != nil {
		next := headerBelow(lines, l.headerLine, isSureHeader)
		if next == nil || l.isHeader(next.names) ||
			slices.ContainsFunc(lines[l.headerLine:next.headerLine-1], l.isRow) {
			break
		}
		l = next
	}
	return l
}

func headerBelow(lines [][]byte, above int, hasTime func([]string) bool) *layout {
	if above >= table.MaxTitleRows {
		return nil
	}
	text := bytes.Join(lines[above:min(len(lines), table.MaxTitleRows)], nil)
	rows := table.NewReader(&textfile.File{Reader: bufio.NewReaderSize(bytes.NewReader(text), len(text))}, '.', hasTime)
	if rows == nil {
		return nil
	}
	l := &layout{names: rows.Names, headerLine: above + rows.Line, separator: ','}
	l.timeColumn = max(0, slices.IndexFunc(l.names, func(name string) bool { return hasTime([]string{name}) }))
	for _, separator := range []byte(table.Separators) {
		if cells, _ := splitCells(nil, lines[l.headerLine-1], separator); len(cells) == len(l.names) {
			l.separator = separator
			break
		}
	}
	return l
}

// timeKind is what a line has where the timestamp belongs.
type timeKind int

const (
	noTime timeKind = iota
	numberTime
	dateTime
)

var (
	likeNumber = regexp.MustCompile(`^[\s"]*-?\d[\d.,]*([eE][-+]?\d+)?[\s"]*$`)
	likeDate   = regexp.MustCompile(`\d:\d\d|\d[-/. ]\w+[-/., ]+\d|[A-Z][a-z]{2} \d`)
)

func (l *layout) timeIn(line []byte) timeKind {
	switch cells, _ := splitCells(nil, line, l.separator); {
	case len(cells) <= l.timeColumn:
	case likeNumber.Match(cells[l.timeColumn].text):
		return numberTime
	case likeDate.Match(cells[l.timeColumn].text):
		return dateTime
	}
	return noTime
}

func (l *layout) isRow(line []byte) bool { return l.timeIn(line) != noTime }
