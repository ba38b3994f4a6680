package web

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/surgeplan/surgeplan/internal/input/rawfile"
	"github.com/surgeplan/surgeplan/internal/input/textfile"
	"github.com/surgeplan/surgeplan/internal/scenario/load"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/traces"
)

// A preview is of a file's corner, so that it stays small whatever the file.
const (
	previewRows    = 3
	previewColumns = 200
	previewRunes   = 80 // of a cell
)

// preview is an upload as the page shows it.
type preview struct {
	Name    string          `json:"name"`
	Columns []previewColumn `json:"columns"`
}

type previewColumn struct {
	Value  string   `json:"value"` // that chooses it in a field
	Header string   `json:"header"`
	Cells  []string `json:"cells"`
}

// preview answers with an upload's name, and for traffic with its columns.
func (s *Server) preview(w http.ResponseWriter, r *http.Request) {
	u, found := s.uploads.get(r.URL.Query().Get("id"))
	if !found {
		http.Error(w, "The server no longer holds this file. Choose it again.", http.StatusNotFound)
		return
	}
	p := preview{Name: u.name, Columns: []previewColumn{}}
	if r.URL.Query().Has("columns") {
		// A file that cannot be read has no columns, and the run says why.
		_ = withSlot(r.Context(), s.drawing, func() error { return p.addColumns(u) })
	}
	sendJSON(w, p)
}

func (p *preview) addColumns(u upload) error {
	file, err := rawfile.Open(u.path())
	if err != nil {
		return err
	}
	defer file.Close()
	columns := traces.PreviewFile(file, previewRows)
	for _, c := range columns[:min(len(columns), previewColumns)] {
		// A header may repeat, or be too long for a field. A bare number could be another column's header.
		shown := previewColumn{Value: "column " + strconv.Itoa(c.Number), Header: shorten(c.Header), Cells: []string{}}
		for _, cell := range c.Cells {
			shown.Cells = append(shown.Cells, shorten(cell))
		}
		p.Columns = append(p.Columns, shown)
	}
	return nil
}

func shorten(cell string) string {
	runes := []rune(textfile.OneLine(cell))
	if len(runes) > previewRunes {
		runes = slices.Concat(runes[:previewRunes/2], []rune("…"), runes[len(runes)-previewRunes/2:])
	}
	return string(runes)
}

// readings says beside each file of traffic what was read from it.
func (d *draft) readings(s *load.Scenario) (notes []formError) {
	for _, t := range d.traffic {
		trace := s.Workloads[t.workload].Trace
		var decisions []string
		for _, decision := range trace.ReadAs() {
			decisions = append(decisions, decision.As)
		}
		notes = append(notes, formError{t.control, fmt.Sprintf("Read as %s requests over %s: %s.",
			units.Count(trace.Size()), units.Duration(trace.Span), strings.Join(decisions, "; "))})
	}
	return notes
}
