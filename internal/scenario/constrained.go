package scenario

import "slices"

// HasConstrained reports whether any request's output must follow a grammar.
func (w *Workload) HasConstrained() bool {
	return slices.ContainsFunc(w.Traffic.Parts, func(p Part) bool { return p.Options.Labels.Constrained > 0 })
}
