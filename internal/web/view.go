package web

import (
	"net/http"
	"slices"

	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/web/summary"
)

// view is a result beside the pinned one, for results.html.
type view struct {
	*stage
	ID        string
	Finished  bool
	Several   bool // workloads
	Workloads []workloadView

	IsPinned, PinLost bool
	Pinned            *stage   // nil unless another result is pinned
	SincePinned       string   // what the headline costs more
	Changes           []string // since the pinned one
}

type workloadView struct {
	*summary.Workload
	Index      int
	Rows       []rowView
	HasPinned  bool
	PatchNotes []string
	View       *view
}

type rowView struct {
	summary.Row
	Before      *summary.Row
	SincePinned string
}

// figure is a chart, and where it is drawn.
type figure struct {
	*summary.Chart
	Path string
}

// Figure is for a template.
func (v *view) Figure(c *summary.Chart) figure {
	return figure{c, "/results/" + v.ID + "/charts/" + v.name + "/" + c.Key}
}

// timelineFigure is a timeline, and where its values are.
type timelineFigure struct {
	*summary.Timeline
	Path string
}

// TimelineFigure is for a template.
func (v *view) TimelineFigure(t *summary.Timeline) timelineFigure {
	return timelineFigure{t, "/results/" + v.ID + "/timelines/" + v.name + "/" + t.Key}
}

func (s *Server) show(w http.ResponseWriter, r *http.Request, res *result) {
	id := r.PathValue("id")
	pinnedID := r.URL.Query().Get("pinned")
	v := &view{stage: res.latest(), ID: id, IsPinned: pinnedID == id}
	v.Finished = res.finished.Load() != nil || v.Search != nil
	v.Several = len(v.stage.Workloads) > 1
	for i, given := range v.stage.Workloads {
		one := workloadView{Workload: given, Index: i, PatchNotes: v.PatchNotes[given.Patch], View: v}
		for _, row := range given.Rows {
			one.Rows = append(one.Rows, rowView{Row: row})
		}
		v.Workloads = append(v.Workloads, one)
	}
	pinned, ok := s.results.get(pinnedID)
	v.PinLost = pinnedID != "" && !ok
	if ok && !v.IsPinned {
		v.compare(pinned.latest())
		v.Changes = changes(pinned.draft.settings, res.draft.settings)
	}
	render(w, "results.html", v)
}

// compare pairs workloads and rows by their names.
func (v *view) compare(pinned *stage) {
	v.Pinned = pinned
	before, now := pinned.Headline.Annual, v.Headline.Annual
	if before != nil && now != nil && pinned.Scope == v.Scope {
		v.SincePinned = v.since(*before, *now)
	}
	if pinned.Search != nil {
		return
	}
	for i := range v.Workloads {
		w := &v.Workloads[i]
		was := slices.IndexFunc(pinned.Workloads, func(old *summary.Workload) bool { return old.Name == w.Name })
		if !v.Several && len(pinned.Workloads) == 1 { // other traffic gives a lone workload another name
			was = 0
		}
		if w.HasPinned = was >= 0; !w.HasPinned {
			continue
		}
		for j := range w.Rows {
			row := &w.Rows[j]
			for _, old := range pinned.Workloads[was].Rows {
				if old.Engine == row.Engine && old.Strategy == row.Strategy {
					row.Before = &old
					row.SincePinned = v.since(old.Annual, row.Annual)
				}
			}
		}
	}
}

func (v *view) since(before, after results.Cost) string {
	gap := before.To(after)
	change := v.Currency.Change(gap.Whole())
	if !gap.Median && (before.Futures != nil || after.Futures != nil) {
		change += " on your traffic"
	}
	if v.Estimate || v.Pinned.Estimate {
		return "≈ " + change
	}
	return change
}
