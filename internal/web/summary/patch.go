package summary

import (
	"path"
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/export"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/scenario/load"
)

// Patch is today's manifest with better settings.
type Patch struct {
	Card
	Recommended bool   // its row is the recommendation, and not only the best that the manifest can hold
	Name        string // of the file
	Text        []byte // nil if the settings cannot be written, which Notes then explains
	Changes     []DiffLine
	Notes       diag.List
}

// DiffLine is a line of a manifest that is added, removed or kept.
type DiffLine struct{ Kind, Text string }

var diffKinds = map[byte]string{'+': "added", '-': "removed", ' ': "kept"}

// AddPatches gives each workload that has a manifest the change to it.
func (s *Summary) AddPatches(from *load.Scenario, p *results.Plan) {
	for i, w := range p.Workloads {
		patched, err := export.PatchOf(from, w)
		if problem, found := diag.As(err); found {
			s.Workloads[i].Patch = &Patch{Notes: diag.List{*problem}}
		} else if patched != nil {
			s.Workloads[i].Patch = patchOf(patched, s.Workloads[i].Today != nil)
		}
	}
}

func patchOf(patched *export.Patched, knowsToday bool) *Patch {
	r := patched.Row
	p := &Patch{
		Card: rowCard("Your manifest, retuned", r), Recommended: r == r.Workload.Recommended(),
		Name: path.Base(patched.Name), Text: patched.Text, Notes: patched.Notes,
	}
	if knowsToday {
		p.Saving = saving(r, "today")
	}
	_, hunks, _ := strings.Cut(string(patched.Diff), "\n@@")
	_, hunks, _ = strings.Cut(hunks, "\n")
	for line := range strings.Lines(hunks) {
		if kind, isOfTheFile := diffKinds[line[0]]; isOfTheFile {
			p.Changes = append(p.Changes, DiffLine{kind, strings.TrimRight(line, "\r\n")})
		} else {
			p.Changes = append(p.Changes, DiffLine{"kept", " …"})
		}
	}
	return p
}
