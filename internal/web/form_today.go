package web

import (
	"fmt"
	"slices"

	"github.com/surgeplan/surgeplan/internal/scenario/load"
	"github.com/surgeplan/surgeplan/internal/strategy"
)

// todayForm takes the manifest of the autoscaler that runs today.
type todayForm struct {
	Workload         field // has choices only among several
	File             fileField
	Engine           field
	Resource, Signal field
}

func (f *form) addToday() {
	engine := menu("engine", "Engine that runs today", "", "the first that is ticked", "")
	for _, o := range f.allEngines() {
		engine.Choices = append(engine.Choices, choice{o.Name, o.Label})
	}
	signals := append([]string{""}, strategy.SignalNames...)
	fields := bind("today", nil, engine,
		text("resource", "Autoscaler's name", "if the file has several", "the only one"),
		menu("signals", "Its metric stands for", "if that is not recognised", "as detected", signals...))
	f.Today = &todayForm{
		Workload: f.workloadMenu("today.workload"),
		File:     fileField{Name: "today.file", Label: "Its manifest: HPA, KEDA, Knative, KServe, Ray or the like"},
		Engine:   fields[0], Resource: fields[1], Signal: fields[2],
	}
}

// addToday adds an uploaded manifest as two strategies: as it stands, which is the baseline, and retuned.
// It reports whether there is one.
func (d *draft) addToday(f *todayForm, engines []option) bool {
	if d.values.Get(f.File.Name) == "" {
		return false
	}
	u, found := d.upload(f.File, "")
	if !found || len(engines) == 0 {
		return true
	}
	d.addSetting("", "Today's manifest", u.setting())
	strategies := tablesOf(d.keys["strategy"])
	path := fmt.Sprint("strategy.", len(strategies))
	current := table{"name": unusedName(load.Current, strategies), "manifest": u.name}
	d.apply(current, path+".", "", []field{f.Resource, f.Signal})
	d.controls[path] = f.File.Name
	d.controls[fmt.Sprint("strategy.", len(strategies)+1)] = f.File.Name
	d.labels["signal"] = f.Signal // as its flag has it

	retuned := table{"name": unusedName("retuned", strategies), "manifest": u.name, "tune": load.Retuned}
	for _, key := range []string{f.Resource.key, f.Signal.key} {
		setKey(retuned, current[key], key)
	}
	d.keys["strategy"] = append(strategies, current, retuned)
	d.keys["baseline"] = table{"strategy": current["name"], "engine": d.todaysEngine(f.Engine, engines)}
	return true
}

func (d *draft) todaysEngine(f field, selected []option) string {
	chosen := d.values.Get(f.Name)
	i := slices.IndexFunc(selected, func(o option) bool { return o.Name == chosen || chosen == "" })
	if i < 0 {
		d.fail(f.Name, "Tick this engine under “Engines”, or choose one that is ticked and serves the workload.")
		i = 0
	}
	d.addSetting("", f.Label, setting{value: selected[i].Label})
	return selected[i].Label
}

// unusedName returns a name that none of some strategies has.
func unusedName(name string, strategies []table) string {
	for slices.ContainsFunc(strategies, func(t table) bool { return t["name"] == name }) {
		name = "uploaded-" + name
	}
	return name
}
