package ingest

import (
	"bytes"
	"io"
	"slices"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/input/rawfile"
	"github.com/surgeplan/surgeplan/internal/input/table"
	"github.com/surgeplan/surgeplan/internal/input/textfile"
)

// source is an open file as rows under a header.
type source struct {
	*table.Reader
	file    *rawfile.File
	files   []*rawfile.File // all that the scan reads
	text    *textfile.File  // nil for a binary format
	options Options
	decoder decoder

	// What the decoder found. It is whole once the rows have been read, and atEnd has run.
	warnings           diag.List
	atEnd              func()
	quotes             *quoteGuard // of delimited text, and nil for anything else
	isWorkbook, isJSON bool
	pages, totalPages  int            // of an API's reply: in this file, and in all
	totals             *totals        // nil unless a row sums requests and tokens
	origins            map[int]string // the file's own names of the columns that were given plain ones
	rowName            string         // what a row is in the file, if not a row
	hasOtherLists      bool           // a JSON document has more records than those of the list that is read
	readsAllFiles      bool           // the rows are those of the later files too

	blockTokens int  // for each of hash_ids, if the file says
	hasLocalIDs bool // its hash_ids mean nothing in other files

	closers []func()
}

// open detects the format from the content.
func (s *source) open() (err error) {
	magic := magicOf(s.file)
	i := slices.IndexFunc(decoders, func(d decoder) bool { return d.magic == magic })
	if i < 0 {
		if s.text, err = textfile.New(s.file.Name, s.file.Reader()); err != nil {
			return err
		}
		s.closers = append(s.closers, s.text.Close)
		i = slices.IndexFunc(decoders, func(d decoder) bool { return d.matches != nil && d.matches(s.text.Head()) })
	}
	s.decoder = decoders[i]
	if err := s.decoder.open(s); err != nil {
		return err
	}
	return s.translate()
}

func magicOf(file *rawfile.File) string {
	magic := make([]byte, 4)
	_, _ = file.Reader().ReadAt(magic, 0) // a shorter file matches none
	return string(magic)
}

func (s *source) close() {
	for _, release := range s.closers {
		release()
	}
}

// Err returns the error that ended the rows, if one did.
func (s *source) Err() error {
	if q := s.quotes; q != nil && q.ambiguity != nil && s.Line >= q.openLine {
		return q.ambiguity
	}
	return s.Reader.Err()
}

func (s *source) at(line int) diag.Position { return diag.At(s.file.Name, line) }

func (s *source) warn(code diag.Code, format string, args ...any) {
	s.warnings = append(s.warnings, s.at(0).Warningf(code, format, args...))
}

// setMorePages takes a page's word on whether it is the last, in place of that of the pages before.
func (s *source) setMorePages(more bool) {
	s.warnings = s.warnings.Without(diag.MissingPages)
	if more {
		s.warn(diag.MissingPages, "The export says that it has more pages; give them all, or the traffic ends early.")
	}
}

// serve presents rows that are in memory.
func (s *source) serve(header []string, rows [][]string) {
	s.Reader = table.FromRecords(s.file.Name, header, func() (cells [][]byte, line int, err error) {
		if len(rows) == 0 {
			return nil, 0, io.EOF
		}
		for _, cell := range rows[0] {
			cells = append(cells, []byte(cell))
		}
		rows = rows[1:]
		return cells, 1, nil
	})
}

// guard, when deferred, words a library's error or panic over a damaged file.
func (s *source) guard(kind string, err *error) {
	if recover() != nil || textfile.IsDamage(*err) && !diag.Is(*err) {
		*err = s.at(0).Errorf(diag.DamagedFile,
			"the file is cut short or damaged, or is not %s; export it again, or save it as CSV", kind)
	}
}

func isBlank(head []byte) bool { return len(bytes.TrimSpace(head)) == 0 }

func refuseBlank(s *source) error {
	if _, err := s.text.Discard(len(s.text.Head()) + 1); textfile.IsDamage(err) {
		return s.text.Damaged(1, err)
	}
	return s.at(1).Errorf(diag.NoTraffic, "the file is empty; it needs a header and a row for each request")
}
