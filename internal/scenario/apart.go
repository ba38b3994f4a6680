package scenario

import (
	"slices"

	"github.com/surgeplan/surgeplan/internal/labels"
)

// OnlyClass keeps one class of each workload.
func OnlyClass(index int) Change {
	return func(s *Spec) error {
		s.Workloads = editCopies(s.Workloads, func(w *Workload) {
			w.Classes = w.Classes[index:][:1]
			w.SLO = w.Classes[0].SLO
			w.Traffic.Parts = slices.Clone(w.Traffic.Parts[index:][:1])
			w.Traffic.Parts[0].Options.Labels.Class = 0
			w.Trace = nil // for With to draw again
		})
		return nil
	}
}

// WithoutAdapters sends every request to the base model.
func WithoutAdapters() Change {
	return changeTraffic(func(t *Traffic) {
		t.Parts = slices.Clone(t.Parts)
		for i := range t.Parts {
			t.Parts[i].Options.Labels.Adapters = labels.Adapters{}
		}
	})
}

// CommonAdapters returns the workload's adapters, and reports whether all its parts have those.
func (w *Workload) CommonAdapters() (labels.Adapters, bool) {
	first := w.Traffic.Parts[0].Options.Labels.Adapters
	differs := func(p Part) bool { return p.Options.Labels.Adapters != first }
	return first, first.Count > 0 && !slices.ContainsFunc(w.Traffic.Parts, differs)
}
