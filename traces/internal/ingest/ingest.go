// Package ingest turns traffic files into requests or a series. It makes every guess about a file:
// its format, its columns, its clock and its units. Where a file could be read in two ways, it asks.
//
// A decoder presents any file as rows under a header (formats.go). The columns then say whether the
// rows are a log (log*.go) or a series (series*.go), and a clock reads their times (clock*.go).
package ingest

import (
	"slices"
	"time"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/input/rawfile"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/traces/internal/stream"
)

// Options is traces.Reading, which describes and checks the fields.
type Options struct {
	Column, Series                        string
	TimeColumn, InputColumn, OutputColumn string
	TimeUnit, DateOrder, TimeZone         string
	Decimal, Quotes, Sheet                string

	Model    string
	Where    []string
	From, To string

	Gaps, Zeros, Grid, BadRows string
	Reuse                      string

	ColumnFlag string
}

// Traffic is what some files hold, from time zero. It does not change once Read has returned.
type Traffic struct {
	Name, Format        string    // Name is that of the first file
	Start               time.Time // the date of time zero, if the timestamps are dates
	Step                float64   // between a series' rows, or the grid to which a log's times are rounded
	HasInput, HasOutput bool      // it gives those lengths
	Warnings            diag.List
	ReadAs              diag.Decisions

	Log *Log // nil for a series

	Segments    stream.Segments // of a series, with its gaps filled
	Exact       bool            // each segment has just its count of requests, not that many on average
	InTokens    bool            // its segments count output tokens, and need InRequests
	Gaps        []Gap
	CachedShare float64 // of a series' input
}

// Log is requests in order of time.
type Log struct {
	Requests      stream.Stream
	Count, Bytes  int // Bytes is what they would take in memory
	Span          float64
	Minutes       []float64 // the requests of each, or nil if they must be counted again
	HasBlocks     bool
	BlocksAssumed bool // they rest on session ids alone
}

// MaxTokens bounds a length. It is far above real traffic, and keeps every sum in range.
const MaxTokens = 10_000_000_000

type flag = diag.Flag

// Read checks and joins files that are parts of one log or of one series. There must be one or more.
func Read(files []*rawfile.File, o Options) (*Traffic, error) {
	for i, f := range files {
		if slices.ContainsFunc(files[:i], f.Same) {
			return nil, diag.At(f.Name, 0).Errorf(diag.MismatchedFiles,
				"is named twice, which would double its traffic; name it once")
		}
	}
	name := files[0].Name
	var zips archives
	defer zips.spool.Close()
	files, err := zips.unpack(files)
	if err != nil {
		return nil, err
	}
	s, err := scanUntilSure(files, o)
	if err != nil && s.lacksLengths && o.BadRows == "" {
		if filled, ok := fillFew(files, o); ok {
			s, err = filled, nil
		}
	}
	if d, ok := diag.As(err); ok && d.Code == diag.BadRow {
		adviseOnBadRow(d, s, files, o)
	}
	if err == nil && s.rowsRead == 0 && s.skipped > 0 {
		err = whyNoRows(files, o)
	}
	if err != nil {
		return nil, err
	}
	t := &Traffic{Name: name, Warnings: append(zips.warnings, s.warnings...), ReadAs: s.decisions}
	if s.log != nil {
		return t, s.log.assemble(t, s.origin, o)
	}
	return t, s.series.assemble(t, s.origin, o)
}

// whyNoRows finds the first error where skipping the bad rows has left none.
func whyNoRows(files []*rawfile.File, o Options) error {
	o.BadRows = "fail"
	_, err := scanUntilSure(files, o)
	if d, ok := diag.As(err); ok {
		extend(d, ". No row is left once the bad ones are skipped")
	}
	return err
}

// extend adds a sentence to a diagnostic.
func extend(d *diag.Diagnostic, format string, args ...any) {
	more := diag.Warningf(d.Code, format, args...)
	d.Message += more.Message
	d.MessageWithoutFlags += more.MessageWithoutFlags
}

func (t *Traffic) warn(code diag.Code, format string, args ...any) {
	t.Warnings = append(t.Warnings, diag.At(t.Name, 0).Warningf(code, format, args...))
}

// CheckSpan refuses a span that can only come of a wrong unit or a stray timestamp.
func CheckSpan(name string, span float64) error {
	if span <= units.Longest {
		return nil
	}
	return diag.At(name, 0).Errorf(diag.OverLimit,
		"the traffic spans over ten years; check the timestamps%s",
		diag.Either(", time_unit, stretch and repeat", " and their unit"))
}
