package web

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/scenario"
)

// classForm has the keys in which a class overrides its workload's SLO.
type classForm struct {
	Label string
	SLO   []field
}

// ownSLO returns a field for each key of the SLO that a table gives.
func ownSLO(prefix string, t table) (fields []field) {
	for _, own := range sloFields {
		fields = append(fields, bind(prefix, t, own.keeping())...)
	}
	return slices.DeleteFunc(fields, func(own field) bool { return own.Value == "" })
}

func newClassForms(prefix string, w *scenario.Workload, t table) (all []classForm) {
	mix := tablesOf(t["mix"])
	for i, c := range w.Classes {
		all = append(all, classForm{c.Name, ownSLO(fmt.Sprint(prefix, ".class", i), mix[i])})
	}
	return all
}

// applyClasses sets each class's SLO, in the workload at a path.
func (d *draft) applyClasses(w workloadForm, path string, t table) {
	if w.Classes == nil {
		return
	}
	var mix []table
	for i, entry := range tablesOf(t["mix"]) {
		entry = maps.Clone(entry)
		d.apply(entry, fmt.Sprintf("%s.mix.%d.", path, i), w.Classes[i].Label+":", w.Classes[i].SLO)
		mix = append(mix, entry)
	}
	t["mix"] = mix
}

// replaceMix says what goes with a workload's mix, when other traffic takes its place.
func (d *draft) replaceMix(w workloadForm, original, t table) {
	var lost, names []string
	for _, c := range w.Classes {
		names = append(names, c.Label)
	}
	if names != nil {
		lost = append(lost, "its classes ("+strings.Join(names, ", ")+") and their own SLOs")
		d.withoutClasses = append(d.withoutClasses, t)
	}
	inMix := func(key string) bool {
		return slices.ContainsFunc(tablesOf(original["mix"]), func(entry table) bool { return entry[key] != nil })
	}
	if inMix("adapters") {
		lost = append(lost, "the adapters of its parts")
	}
	if inMix("constrained") {
		lost = append(lost, "the constrained requests of its parts")
	}
	if lost != nil {
		d.cautions = append(d.cautions, fmt.Sprintf("This traffic replaces the whole mix of %s, so the answer leaves "+
			"out %s. Choose “Scenario” under “Traffic” to have them back.", w.Label, strings.Join(lost, ", and ")))
	}
}
