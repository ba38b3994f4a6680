package export

import (
	"slices"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/scenario/load"
)

// Patched is the user's manifest with the settings of a row that is already planned.
type Patched struct {
	Row        *results.Row
	Name       string // of the file, as the scenario gives it
	Text, Diff []byte // the diff is empty if nothing changes
	Notes      diag.List
}

// PatchOf changes a manifest to the best of a workload's rows that were read from one. If the scenario names today's
// engine, only its rows compete, since a change to an autoscaler brings no other engine.
// It returns nil without such a row.
func PatchOf(s *load.Scenario, w *results.Workload) (*Patched, error) {
	var r Request
	i := slices.IndexFunc(w.Rows, func(row *results.Row) bool {
		return r.patchesRow(s, row) && (s.Baseline.Engine == "" || row.Engine == w.Baseline.Engine)
	})
	if i < 0 {
		return nil, nil
	}
	row := w.Rows[i]
	files, notes, err := r.patchFiles(s, row)
	if err != nil {
		return nil, err
	}
	return &Patched{Row: row, Name: files[0].Name, Text: joinFiles(files), Diff: diffOf(files), Notes: notes}, nil
}
