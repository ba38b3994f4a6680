package load

import (
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/input/tomlfile"
	"github.com/surgeplan/surgeplan/internal/scenario"
)

const (
	mostEngines = 1000
	maxPriority = 1e9 // of a PriorityClass that a user may define
)

// readBinding reads which engines may serve a workload, and its claim on a shared cluster.
func (r *reader) readBinding(t *tomlfile.Table, w *scenario.Workload) {
	const key = "engines"
	w.Priority = t.Int("priority", 0, tomlfile.Between(-maxPriority, maxPriority))
	w.Engines = t.Strings(key, mostEngines)
	if r.document.trafficOnly || len(r.Engines) == 0 {
		return
	}
	known := scenario.Names(r.Engines)
	if t.Has(key) && len(w.Engines) == 0 {
		t.Fail(key, "names no engine; %s", diag.Suggest("", known))
	}
	for _, name := range w.Engines {
		if !slices.Contains(known, name) {
			t.FailWith(diag.UnknownName, key, "no engine is named %q; %s", name, diag.Suggest(name, known))
		}
	}
	if !t.Has(key) && r.Version > 1 {
		r.checks = append(r.checks, func() { r.askForBinding(t, w) })
	}
}

// askForBinding refuses to choose among models: the smallest would win, whatever the workload needs.
func (r *reader) askForBinding(t *tomlfile.Table, w *scenario.Workload) {
	groups := scenario.ByModel(r.Engines)
	if len(groups) < 2 {
		return
	}
	var lines []string
	for _, group := range groups {
		lines = append(lines, "engines = "+tomlfile.Inline(scenario.Names(group))+" for "+group[0].Profile.Model)
	}
	t.FailWith(diag.UnboundWorkload, "engines",
		"the engines serve different models, so say which can serve %q; below its [[workload]], add %s. "+
			"To compare the models, list them all", w.Name, strings.Join(lines, ", or "))
}

// warnOfIdleEngines names the engines that no workload lists.
func (r *reader) warnOfIdleEngines(engines []*tomlfile.Table) {
	for i, e := range r.Engines {
		if !r.Serves(e) {
			r.Warnings.AddOnce(engines[i].Position("name").Warningf(diag.EngineUnused,
				"No workload lists %s among its engines, so it is not planned.", e.Name))
		}
	}
}
