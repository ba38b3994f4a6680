package records

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/input/jsonfile"
	"github.com/surgeplan/surgeplan/internal/input/table"
	"github.com/surgeplan/surgeplan/internal/input/textfile"
)

const maxDocumentBytes = 256 << 20

// Record is a JSON value, or what is wrong in its place.
type Record struct {
	Value any
	Line  int
	Err   error // a table.BadRecord leaves the next record readable
}

// Selector says where in a file's JSON the records are. The zero value takes each top-level value or item.
type Selector struct {
	Path   [][]string                  // the keys that lead to them: any of the first, then any of the second...
	Beside func(key string, value any) // if set, is given the members beside those of Path

	// Text, if set, says whether one of JSON Lines is text instead, and gives any record that it holds.
	Text func(line []byte) (record map[string]any, isText bool)
}

// Stream reads JSON of any layout, and ends at the first error.
func (s Selector) Stream(file *textfile.File) iter.Seq[Record] {
	return func(yield func(Record) bool) {
		w := &walker{Selector: s, yield: yield}
		switch err := w.walk(file, MaxBytes); {
		case errors.Is(err, errStopped):
		case textfile.IsDamage(w.text.err) && !errors.Is(err, errLongRecord):
			yield(Record{Err: file.Damaged(w.line, w.text.err)})
		case err != nil:
			yield(Record{Line: w.line, Err: errors.New(explain(err))})
		}
	}
}

// EachLine reads JSON Lines, in which a bad line does not spoil the next.
func (s Selector) EachLine(file *textfile.File) iter.Seq[Record] {
	return func(yield func(Record) bool) {
		lines := NewLines(file)
		w := &walker{Selector: s, yield: func(r Record) bool {
			r.Line = lines.Number
			return yield(r)
		}}
		for {
			line, err := lines.Next()
			if err == nil {
				err = w.walkLine(line)
			}
			if errors.Is(err, errStopped) || errors.Is(err, io.EOF) || err != nil && !w.yield(Record{Err: err}) {
				return
			}
		}
	}
}

func (w *walker) walkLine(line []byte) error {
	if line[0] == '{' && w.Path == nil { // a plain record needs none of the walk's buffers
		var record any
		decoder := json.NewDecoder(bytes.NewReader(line))
		decoder.UseNumber()
		if err := decoder.Decode(&record); err == nil && int(decoder.InputOffset()) == len(line) {
			return w.give(record)
		}
	}
	if w.Text != nil {
		if record, isText := w.Text(line); record != nil {
			return w.give(record)
		} else if isText {
			return nil
		}
	}
	err := w.walk(bytes.NewReader(line), MaxBytes)
	if err != nil && !errors.Is(err, errStopped) {
		return table.BadRecord(explain(err))
	}
	return err
}

// First returns the first record in the start of a file, and whether there is one.
func (s Selector) First(head []byte) (first any, found bool) {
	w := &walker{Selector: s, yield: func(r Record) bool {
		first = r.Value
		return false
	}}
	err := w.walk(bytes.NewReader(head), MaxBytes)
	return first, errors.Is(err, errStopped)
}

// Documents reads whole replies of an API, of which there may be several pages.
func Documents(file *textfile.File) (pages []jsonfile.Node, _ error) {
	w := &walker{yield: func(r Record) bool {
		pages = append(pages, jsonfile.Node{Value: r.Value})
		return true
	}}
	err := w.walk(file, maxDocumentBytes)
	at := diag.At(file.Name, w.line)
	switch {
	case errors.Is(w.text.err, errLongRecord):
		return nil, at.Errorf(diag.OverLimit, "the reply is over %d MB; ask for a longer step, or sum the series",
			maxDocumentBytes>>20)
	case textfile.IsDamage(w.text.err):
		return nil, file.Damaged(w.line, w.text.err)
	case err != nil:
		return nil, at.Errorf(diag.BadJSON, "%s", explain(err))
	}
	return pages, nil
}

// explain words a decoder's error without the text that it failed on, which may be private.
func explain(err error) string {
	switch {
	case errors.Is(err, errLongRecord):
		return errLongRecord.Error()
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		return "the JSON is cut short; export it again, or remove the last record"
	case errors.As(err, new(*json.SyntaxError)) && strings.Contains(err.Error(), "depth"): // it has no type of its own
		return "the JSON is nested over 10,000 deep; check that this is the right file"
	}
	return "this is not valid JSON; fix the record, or remove it"
}
