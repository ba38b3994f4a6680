package web

import (
	"slices"

	"github.com/surgeplan/surgeplan/internal/scenario"
)

// bindEngines writes which of the selected engines serve each workload. Selecting an engine asks for it to be compared,
// so it serves every workload that may take it.
func (d *draft) bindEngines(f *form, workloads []table, selected []option) {
	var engines []*scenario.Engine
	for _, o := range selected {
		engines = append(engines, o.engine)
	}
	mustBind := f.base.Version > 1 && len(scenario.ByModel(engines)) > 1
	for i, own := range f.Workloads {
		w := own.workload
		if w.Engines == nil && !mustBind {
			continue
		}
		bound := slices.DeleteFunc(slices.Clone(engines), func(e *scenario.Engine) bool { return !f.mayServe(e, w) })
		if len(bound) == 0 && len(engines) > 0 {
			d.fail("engines", "Tick at least one engine that can serve %s.", w.Name)
		}
		workloads[i]["engines"] = scenario.Names(bound)
	}
}

// mayServe keeps the scenario's own engines to the workloads that list them. Among several workloads, a built-in
// profile goes to those that run its model.
func (f *form) mayServe(e *scenario.Engine, w *scenario.Workload) bool {
	if w.Engines == nil || slices.Contains(f.base.Engines, e) {
		return w.ServedBy(e.Name)
	}
	own := f.base.EnginesFor(w)
	return len(f.Workloads) == 1 || len(scenario.ByModel(append(own, e))) == len(scenario.ByModel(own))
}
