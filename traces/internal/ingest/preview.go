package ingest

import (
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/input/rawfile"
)

// Column is one of a file's columns, with its first few cells.
type Column struct {
	Number int // from 1
	Header string
	Cells  []string
}

// Preview returns the columns that a file's options can name, or none if it has no header that can be found.
func Preview(file *rawfile.File, rows int) []Column {
	// Without a known name for the times, the header is the first line that could be one.
	for _, timeColumn := range []string{"", "1"} {
		s := &source{file: file, files: []*rawfile.File{file}, options: Options{TimeColumn: timeColumn}}
		if columns := s.preview(rows); columns != nil {
			return columns
		}
	}
	return nil
}

func (s *source) preview(rows int) (columns []Column) {
	defer s.close()
	if s.open() != nil || s.decoder.isSeries || s.origins != nil { // their columns are not the file's own
		return nil
	}
	for i, header := range s.Header {
		columns = append(columns, Column{Number: i + 1, Header: header})
	}
	for row := 0; row < rows && s.Next(); row++ {
		for i := range columns {
			columns[i].Cells = append(columns[i].Cells, string(s.Cell(i)))
		}
	}
	return slices.DeleteFunc(columns, func(c Column) bool { return strings.HasPrefix(c.Header, labelPrefix) })
}
