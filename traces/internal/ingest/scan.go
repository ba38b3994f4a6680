package ingest

import (
	"math"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/input/rawfile"
	"github.com/surgeplan/surgeplan/internal/units"
)

// scan is one pass over the files. Times count from the first row of the first.
type scan struct {
	options    Options
	triesOrder bool // the date order is a trial, and not the user's
	files      []*rawfile.File

	log        *logRows // one of these two is set
	series     *seriesRows
	origin     moment
	originFile *rawfile.File // the first that has a row
	warnings   diag.List
	decisions  diag.Decisions
	lessons    lessons

	rowsRead, skipped int
	filled            int  // rows that were given the lengths of another
	lacksLengths      bool // a row has a time, and a blank where its tokens belong
	pages, totalPages int
	timeSum           float64 // tells two readings of the timestamps apart
	orderQuestion     error   // set if the dates could be read either way
}

// scanEitherOrder reads dates such as 01/02/2024 both ways, and objects only if that matters.
func scanEitherOrder(files []*rawfile.File, o Options, known lessons) (*scan, error) {
	monthFirst := &scan{files: files, options: o, lessons: known}
	monthErr := monthFirst.run()
	if o.DateOrder != "" || monthFirst.orderQuestion == nil {
		return monthFirst, monthErr
	}
	o.DateOrder = "day-first"
	dayFirst := &scan{files: files, options: o, triesOrder: true, lessons: known}
	dayErr := dayFirst.run()
	otherStart := monthFirst.origin != dayFirst.origin
	switch {
	case (dayErr == nil) == (monthErr == nil) && dayFirst.rowsRead > monthFirst.rowsRead:
		return dayFirst, dayErr // the reading that got further is the likelier
	case dayErr != nil, monthErr == nil && dayFirst.rowsRead < monthFirst.rowsRead:
		return monthFirst, monthErr
	case monthErr != nil:
	case math.Abs(monthFirst.timeSum-dayFirst.timeSum) > 1, otherStart && o.hasRange():
		return monthFirst, monthFirst.orderQuestion
	case otherStart:
		dayFirst.origin = moment{} // the spacing is certain, and the date is not
	}
	return dayFirst, dayErr
}

func (s *scan) run() error {
	for _, file := range s.files {
		f := &fileScan{scan: s, rows: &source{file: file, files: s.files, options: s.options}}
		if err := f.read(); err != nil {
			return err
		}
		if f.rows.readsAllFiles {
			break
		}
	}
	if s.pages < s.totalPages {
		verb := "are"
		if s.pages == 1 {
			verb = "is"
		}
		s.warnings.Warnf(diag.MissingPages,
			"The export has %s, of which only %d %s given; give them all, or traffic is missing.",
			units.Plural(s.totalPages, "page"), s.pages, verb)
	}
	return nil
}

// fileScan is the part of a scan that reads one file.
type fileScan struct {
	*scan
	rows      *source
	clock     *clock
	filter    *filter
	firstLine int // of the first row that counts, or else of the last that was tried
}

// rowReader is a logReader or a seriesReader.
type rowReader interface {
	numberColumns() []int
	readRow() (at float64, counts bool, err error)
	finish()
}

func (f *fileScan) read() error {
	defer f.rows.close()
	if err := f.rows.open(); err != nil {
		return err
	}
	f.clock = newClock(f.rows.Reader, f.rows.options) // the source may have found the column of times
	f.filter = newFilter(f.rows.Reader, f.options)
	reader := f.newRowReader()
	split := newSplitNumbers(f.rows, reader.numberColumns())
	f.checkHeaderEnds()
	hideTitles(f.rows.Reader, f.options.TimeColumn, f.options.InputColumn, f.options.OutputColumn, f.options.Column)
	if err := f.readRows(reader, split); err != nil {
		return err
	}
	if f.clock.orderUnknown && f.orderQuestion == nil {
		f.orderQuestion = f.rows.at(f.firstLine).Errorf(diag.AmbiguousFile,
			`the dates may have the day or the month first; set date_order = "day-first" or "month-first"%s`,
			flag("--date-order"))
	}
	if f.rows.hasOtherLists {
		f.rows.FailAt(1, diag.AmbiguousFile, "the file has several lists of requests; join them into one")
	}
	if f.rows.OK() {
		f.clock.checks.finish(f.rows.Reader, f.firstLine)
		split.finish()
	}
	if f.rows.Err() == nil {
		reader.finish()
		f.report()
	}
	return f.rows.Err()
}

func (f *fileScan) newRowReader() rowReader {
	log := newLogReader(f)
	if log == nil && f.log != nil || log != nil && f.series != nil {
		f.rows.Fail(diag.MismatchedFiles,
			"one of the files is a request log and another a series; make each a part of the workload's mix")
	}
	if log == nil {
		return newSeriesReader(f)
	}
	log.join()
	return log
}

func (f *fileScan) readRows(reader rowReader, split *splitNumbers) error {
	mayBeJoined := f.rows.quotes != nil || f.rows.isWorkbook
	before := f.rowsRead
	f.firstLine = f.rows.Line
	f.rows.SkipBad = f.options.BadRows == "skip"
	for f.rows.Next() {
		if mayBeJoined && (f.isSecondHeader() || f.isMergeMark()) {
			continue
		}
		if split.columns != nil {
			split.see()
		}
		if f.rowsRead == before {
			f.firstLine = f.rows.Line
		}
		at, counts, err := reader.readRow()
		if err != nil {
			return err
		}
		if counts {
			f.rowsRead++
			f.timeSum += at
		}
	}
	return nil
}

// offset is the time of this file's first row, which the clock must have read, after that of the first file.
func (f *fileScan) offset() float64 {
	if f.originFile == nil || f.originFile == f.rows.file {
		f.originFile = f.rows.file
		f.origin = f.clock.origin()
	}
	return f.clock.origin().since(f.origin)
}
