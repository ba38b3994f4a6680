package ingest

import (
	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/input/rawfile"
	"github.com/surgeplan/surgeplan/internal/units"
)

// lengthFiller keeps the requests that were logged without token counts, as streamed replies often are.
type lengthFiller struct {
	last   map[int]int // by column
	filled int         // rows
	line   int         // of the last of them
}

// fillFew reads the files again where a row lacks its lengths, and accepts that if few rows do.
// Those requests are real, and so small a share of guessed lengths hardly moves the totals.
func fillFew(files []*rawfile.File, o Options) (_ *scan, ok bool) {
	const oneIn = 10
	o.BadRows = "fill"
	s, err := scanUntilSure(files, o)
	return s, err == nil && oneIn*s.filled <= s.rowsRead
}

// dropBlankLengths forgets a column of tokens in which no row has a count.
func (l *logReader) dropBlankLengths() {
	column := &l.input
	if l.lessons.blankOutput {
		column = &l.output
	}
	if *column >= 0 && (l.lessons.blankInput || l.lessons.blankOutput) {
		l.warn(diag.LengthsAssumed, "%q has no counts, so it is not read.", title(l.rows.Reader, *column))
		*column = -1
	}
}

// missingTokens deals with a blank cell of tokens, and reports whether it has a length for it.
func (l *logReader) missingTokens(column int) (tokens int, ok bool) {
	f := &l.filler
	if l.options.BadRows != "fill" {
		l.lacksLengths = l.lacksLengths || l.rows.OK()
		return 0, false
	}
	if f.filled == 0 || f.line != l.rows.Line {
		f.filled++
	}
	f.line = l.rows.Line
	if tokens, ok = f.last[column]; ok {
		return tokens, true
	}
	return *l.firstTokens(column), true
}

// firstTokens is the first length that a column has, for the rows above it.
func (l *logReader) firstTokens(column int) *int {
	if column == l.input {
		return &l.lessons.firstInput
	}
	return &l.lessons.firstOutput
}

func (l *logReader) rememberTokens(column, tokens int) {
	f := &l.filler
	if l.options.BadRows != "fill" || tokens == 0 {
		return
	}
	if _, known := f.last[column]; !known && f.filled > 0 && *l.firstTokens(column) == 0 {
		*l.firstTokens(column) = tokens
	}
	f.last[column] = tokens
}

func (l *logReader) reportFilled() {
	f := l.filler
	canDropOne := l.input >= 0 && l.output >= 0 && l.total < 0 && len(l.files) == 1
	switch {
	case f.filled == 0:
	case canDropOne && (f.last[l.input] == 0) != (f.last[l.output] == 0):
		l.lessons.blankInput, l.lessons.blankOutput = f.last[l.input] == 0, f.last[l.output] == 0
	case l.input >= 0 && f.last[l.input] == 0 || l.output >= 0 && f.last[l.output] == 0:
		l.rows.FailAt(f.line, diag.BadColumn, "no row has lengths to fill the others with; "+
			"name other columns with input_column and output_column%s", flag("--input-column, --output-column"))
	default:
		l.filled += f.filled
		l.warn(diag.LengthsAssumed, "Given the lengths of a row nearby, since they lack their own: %s of %s.",
			units.Plural(f.filled, "request"), l.rows.file.Name)
	}
}
