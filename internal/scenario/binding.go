package scenario

import (
	"slices"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/predict"
)

// ServedBy reports whether the engine of a name may serve the workload.
func (w *Workload) ServedBy(engine string) bool {
	return w.Engines == nil || slices.Contains(w.Engines, engine)
}

// EnginesFor returns the engines that may serve a workload, in the scenario's order.
func (s *Spec) EnginesFor(w *Workload) []*Engine {
	return slices.DeleteFunc(slices.Clone(s.Engines), func(e *Engine) bool { return !w.ServedBy(e.Name) })
}

// Serves reports whether any workload may run on an engine.
func (s *Spec) Serves(e *Engine) bool {
	return slices.ContainsFunc(s.Workloads, func(w *Workload) bool { return w.ServedBy(e.Name) })
}

// ByModel groups engines by the model that they serve, in order. A profile that names no model is in no group.
func ByModel(engines []*Engine) (groups [][]*Engine) {
	index := map[string]int{}
	for _, e := range engines {
		key := predict.ModelKey(e.Profile.Model)
		if key == "" {
			continue
		}
		if _, seen := index[key]; !seen {
			index[key] = len(groups)
			groups = append(groups, nil)
		}
		groups[index[key]] = append(groups[index[key]], e)
	}
	return groups
}

// keepBound keeps the workloads that a chosen engine serves, and the engines of a chosen workload.
func (s *Spec) keepBound(c Choice) error {
	if c.Engine != "" {
		first := s.Workloads[0]
		s.Workloads = slices.DeleteFunc(slices.Clone(s.Workloads), func(w *Workload) bool {
			return !w.ServedBy(c.Engine)
		})
		if len(s.Workloads) == 0 && c.Workload != "" {
			return diag.Errorf(diag.UnknownName, "the engine %q is not among those of the workload %q; %s",
				c.Engine, c.Workload, diag.Suggest("", first.Engines))
		}
		if len(s.Workloads) == 0 {
			return diag.Errorf(diag.UnknownName,
				"the engine %q serves no workload; add it to the engines of one, or choose another", c.Engine)
		}
	}
	if c.Workload != "" {
		s.Engines = s.EnginesFor(s.Workloads[0])
	}
	return nil
}
