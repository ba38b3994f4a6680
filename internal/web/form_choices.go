package web

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/catalog"
	"github.com/surgeplan/surgeplan/internal/report/phrase"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/scenario/load"
	"github.com/surgeplan/surgeplan/internal/strategy"
	"github.com/surgeplan/surgeplan/internal/units"
)

// modelGroup is the built-in profiles of one model.
type modelGroup struct {
	Model   string
	Engines []option
}

// addEngines offers the scenario's own, and then each built-in profile.
func (f *form) addEngines(written []table) error {
	for i, t := range written {
		e := f.base.Engines[i]
		o := f.engineOption(fmt.Sprint("engine", i), e, t)
		o.Selected = true
		o.Hint = phrase.Hardware(e) + " " + e.Profile.Model[strings.LastIndexByte(e.Profile.Model, '/')+1:]
		f.Engines = append(f.Engines, o)
	}
	profiles, err := load.BuiltInProfiles()
	if err != nil {
		return err
	}
	for _, name := range catalog.ProfileNames() {
		f.addBuiltIn(&scenario.Engine{Name: name, Profile: profiles[name]})
	}
	return nil
}

func (f *form) engineOption(name string, e *scenario.Engine, t table) option {
	o := option{Name: name, Label: e.Name, keys: t, engine: e}
	for _, pool := range e.Pools() {
		o.GPUs = append(o.GPUs, strings.ToLower(pool.Profile.GPU))
	}
	if e.Split == nil {
		o.Fields = bind(name, t, f.coldStart("cold_start", "Cold start", e))
		return o
	}
	link := number("kv_transfer.tokens_per_second", "KV transfer", "tokens a second",
		units.Plain(e.Split.Handoff.TokensPerSecond))
	o.Fields = bind(name, t, f.coldStart("prefill.cold_start", "Prefill's start", e.Pools()[0]),
		f.coldStart("decode.cold_start", "Decode's start", e.Pools()[1]), link)
	return o
}

func (f *form) coldStart(key, label string, e *scenario.Engine) field {
	usual := units.Duration(e.Profile.ColdStart.Total())
	if f.base.Version > 1 && e.Profile.ColdStart.Node == 0 {
		usual += " + node" // which a figure that is typed in replaces too
	}
	return duration(key, label, "", usual, 2*units.Minute).keeping()
}

// addBuiltIn offers a built-in profile, unless the scenario uses it or its name.
func (f *form) addBuiltIn(e *scenario.Engine) {
	if slices.ContainsFunc(f.Engines, func(o option) bool { return o.Label == e.Name || o.keys["profile"] == e.Name }) {
		return
	}
	i := slices.IndexFunc(f.Catalogue, func(g modelGroup) bool { return g.Model == e.Profile.Model })
	if i < 0 {
		i = len(f.Catalogue)
		f.Catalogue = append(f.Catalogue, modelGroup{Model: e.Profile.Model})
	}
	o := f.engineOption("profile-"+e.Name, e, table{"name": e.Name, "profile": e.Name})
	f.Catalogue[i].Engines = append(f.Catalogue[i].Engines, o)
}

func (f *form) allEngines() []option {
	all := slices.Clone(f.Engines)
	for _, group := range f.Catalogue {
		all = append(all, group.Engines...)
	}
	return all
}

// addStrategies offers the scenario's own, of which some may be defaults and not written, and then each other kind.
func (f *form) addStrategies(written []table) {
	byKind := map[string]option{}
	var others []option
	for _, k := range strategy.Kinds() {
		byKind[k.Name] = option{
			Name: "kind-" + k.Name, Label: k.Name, Hint: k.Hint, keys: table{"name": k.Name, "kind": k.Name},
			reference: strategy.New(k.Name, nil).Traits().Reference,
		}
		if !slices.Contains(scenario.Names(f.base.Strategies), k.Name) {
			others = append(others, byKind[k.Name])
		}
	}
	for i, s := range f.base.Strategies {
		o := byKind[s.Kind]
		o.Selected = true
		if i < len(written) {
			o.Name, o.Label, o.keys = fmt.Sprint("strategy", i), s.Name, written[i]
		}
		if !s.Tunes() {
			o.Hint += ", as the scenario sets it"
		}
		f.Strategies = append(f.Strategies, o)
	}
	f.Strategies = append(f.Strategies, others...)
}

// chooseRows writes the engines and strategies to compare, and returns the engines.
func (d *draft) chooseRows(f *form, workloads []table) []option {
	engines := d.keepSelected("engine", f.allEngines())
	d.bindEngines(f, workloads, engines)
	strategies := d.keepSelected("strategy", f.Strategies)
	if !slices.ContainsFunc(engines, func(o option) bool { return o.engine.Split != nil }) {
		for _, t := range tablesOf(d.keys["strategy"]) { // no engine is left to run these tables
			delete(t, "prefill")
			delete(t, "decode")
		}
	}
	hasManifest := d.addToday(f.Today, engines)
	if len(engines) == 0 {
		d.fail("engines", "Tick at least one engine.")
	}
	if !hasManifest && !slices.ContainsFunc(strategies, func(o option) bool { return !o.reference }) {
		d.fail("strategies", "Tick at least one strategy that a real system could run.")
	}
	pairs := 0
	for _, w := range workloads {
		own, isBound := w["engines"].([]string)
		if pairs += len(own); !isBound {
			pairs += len(engines)
		}
	}
	if rows := pairs * len(tablesOf(d.keys["strategy"])); rows > maxRows {
		d.fail("engines", "That makes %d choices to tune, and the page takes up to %d. "+
			"Tick fewer engines or strategies.", rows, maxRows)
	}
	return engines
}

// keepSelected leaves only the selected engines or strategies in the scenario, and returns them.
func (d *draft) keepSelected(key string, options []option) []option {
	tables := []table{}
	baseline, _ := lookUp(d.keys, "baseline", key).(string)
	losesBaseline := baseline != ""
	selected := d.selected("The "+key, options)
	for _, o := range selected {
		t := maps.Clone(o.keys)
		at := fmt.Sprintf("%s.%d", key, len(tables))
		d.controls[at] = o.Name
		d.apply(t, at+".", o.Label+":", o.Fields)
		tables = append(tables, t)
		if o.Label == strings.TrimSpace(baseline) {
			losesBaseline = false
		}
	}
	if losesBaseline { // it gives way to the usual one, which the result names
		setKey(d.keys, nil, "baseline")
	}
	d.keys[key] = tables
	return selected
}
