package ingest

import (
	"regexp"
	"slices"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/input/table"
)

// This file finds rows whose cells do not stand under the header's columns.

// isSecondHeader spots the header of a file that was joined on.
// It is an error if its columns differ, since the rows below would be misread.
func (f *fileScan) isSecondHeader() bool {
	if cell := f.rows.Cell(f.clock.column); len(cell) > 0 && isDigit(cell[0]) {
		return false
	}
	names := make([]string, len(f.rows.Names))
	for i := range names {
		names[i] = table.Name(string(f.rows.Cell(i)))
	}
	if slices.Equal(names, f.rows.Names) {
		return true
	}
	if hasNumber(names) || !f.rows.options.hasTime(names) {
		return false
	}
	f.rows.Fail(diag.MismatchedFiles,
		"this is a second header, with other columns than the first; split the file here, and name both parts")
	return true
}

var mergeMark = regexp.MustCompile(`^(<{7} |={7}$|>{7} )`)

// isMergeMark spots what Git leaves in a log that two people have appended to.
func (f *fileScan) isMergeMark() bool {
	first := f.rows.Cell(0)
	if f.log == nil || len(first) == 0 || isDigit(first[0]) || !mergeMark.Match(first) {
		return false
	}
	f.warn(diag.MayCountTwice, "%s has the marks of a merge conflict, and both sides are read. "+
		"Any request that both have is counted twice.", f.rows.file.Name)
	return true
}

var dateAndTime = regexp.MustCompile(`\d{4}-\d\d-\d\d[ T]\d\d:\d\d`)

// checkHeaderEnds spots a log whose first row was appended to a header without a line end.
func (f *fileScan) checkHeaderEnds() {
	if f.log != nil && f.rows.quotes != nil && slices.ContainsFunc(f.rows.Header, dateAndTime.MatchString) {
		f.warn(diag.RowsLeftOut, "The header of %s holds a date, so a row seems to be joined onto it, "+
			"and is left out. Put it on a line of its own.", f.rows.file.Name)
	}
}

// splitNumbers spots an unquoted 1,748 among commas, which moves the later cells into a spare column
// and so makes no row too wide.
type splitNumbers struct {
	rows           *table.Reader
	columns        []int    // of numbers; nil once one shows that thousands have no separator
	suspect, plain rowWidth // the widest of the rows that could hold a split number, and of the others
	line           int      // of the best evidence
	leadingZero    bool     // a cell such as 048 follows a number
}

type rowWidth struct{ cells, numbers int }

func newSplitNumbers(rows *source, columns []int) *splitNumbers {
	s := &splitNumbers{rows: rows.Reader}
	columns = slices.DeleteFunc(columns, func(i int) bool { return i < 0 })
	hasCommas := rows.quotes != nil && rows.quotes.separator == ','
	if hasCommas && rows.options.Decimal == "" && len(columns) > 0 && slices.Max(columns) < len(rows.Names)-1 {
		s.columns = columns
	}
	return s
}

func leadingDigits(cell []byte) (n int) {
	for n < len(cell) && isDigit(cell[n]) {
		n++
	}
	return n
}

func (s *splitNumbers) see() {
	widest := &s.plain
	for _, column := range s.columns {
		cell, next := s.rows.Cell(column), s.rows.Cell(column+1)
		switch digits := leadingDigits(cell); {
		case digits > 3:
			s.columns = nil
			return
		case digits == 1 && cell[0] == '0':
			return // a row without traffic may well lack its last cells
		case digits > 0 && digits == len(cell) && leadingDigits(next) == 3 && (len(next) == 3 || next[3] == '.'):
			widest = &s.suspect
			if next[0] == '0' && !s.leadingZero && slices.Contains(s.columns, column+1) {
				s.leadingZero = true
				s.line = s.rows.Line
			}
		}
	}
	own := s.width()
	if widest == &s.suspect && own.cells > widest.cells && !s.leadingZero {
		s.line = s.rows.Line
	}
	*widest = rowWidth{cells: max(widest.cells, own.cells), numbers: max(widest.numbers, own.numbers)}
}

func (s *splitNumbers) width() (w rowWidth) {
	for i := range s.rows.Names {
		if cell := s.rows.Cell(i); len(cell) > 0 {
			w.cells = i + 1
			if isDigit(cell[0]) {
				w.numbers++
			}
		}
	}
	return w
}

func (s *splitNumbers) finish() {
	wider := s.plain.cells > 0 && s.suspect.cells > s.plain.cells && s.suspect.numbers > s.plain.numbers
	if s.columns != nil && (s.leadingZero || wider) {
		s.rows.FailAt(s.line, diag.AmbiguousFile, "a number such as 1,748 seems to be split over two cells; "+
			`put such numbers in quotes, or if the cells are right set decimal = "point"%s`, flag("--decimal"))
	}
}
