package web

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/catalog"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/scenario/load"
	"github.com/surgeplan/surgeplan/internal/strategy"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/model"
)

// form is the page's controls, with a scenario's values. It never changes.
type form struct {
	ID         string // tells it from the form of an earlier server, whose controls meant other things
	Workloads  []workloadForm
	SLO        []field
	Engines    []option // the scenario's own
	Catalogue  []modelGroup
	Strategies []option
	Prices     []priceForm

	base *load.Scenario
}

// option is an engine or a strategy that can be selected.
type option struct {
	Name, Label, Hint string
	Selected          bool // it is the scenario's own
	GPU               string
	Fields            []field

	keys      table            // drafts share the tables below it, so Fields may set only its own keys
	reference bool             // no real system could run it
	engine    *scenario.Engine // nil for a strategy
}

// modelGroup is the built-in profiles of one model.
type modelGroup struct {
	Model   string
	Engines []option
}

type priceForm struct {
	GPU, Label string
	Fields     []field

	key string // the GPU as the scenario spells it
}

var sloFields = []field{
	text("slo.ttft", "First token within", "TTFT, such as 2s", ""),
	text("slo.tpot", "Each token within", "TPOT, such as 50ms", ""),
	text("slo.e2e", "Whole reply within", "such as 60s", "no limit"),
	number("slo.attainment", "Attainment", "the share within limits", units.Plain(scenario.DefaultSLO.Attainment)),
	number("slo.worst_hour", "Worst hour", "its share within limits", "no floor"),
}

func newForm(base *load.Scenario) (*form, error) {
	keys, err := base.Portable()
	if err != nil {
		return nil, err
	}
	profiles, err := load.BuiltInProfiles()
	if err != nil {
		return nil, err
	}
	f := &form{ID: rand.Text(), base: base}
	margin := number("margin", "Margin", "0.2 tunes for 20% more traffic", "0")
	confidence := number("confidence", "Confidence", "the share of futures that must hold",
		units.Plain(load.DefaultConfidence(base.Version)))
	f.SLO = bind("scenario", keys, append(sloFields, confidence, margin)...)
	for i, t := range tablesOf(keys["workload"]) {
		f.Workloads = append(f.Workloads, newWorkloadForm(i, base.Workloads[i], t))
	}
	for i, t := range tablesOf(keys["engine"]) {
		p := base.Engines[i].Profile
		o := f.engineOption(fmt.Sprint("engine", i), base.Engines[i].Name, p, t)
		o.Selected = true
		o.engine = base.Engines[i]
		modelName := p.Model[strings.LastIndexByte(p.Model, '/')+1:]
		o.Hint = strings.TrimSpace(fmt.Sprintf("%d x %s %s", p.GPUs, strings.ToUpper(p.GPU), modelName))
		f.Engines = append(f.Engines, o)
	}
	for _, name := range catalog.ProfileNames() {
		f.addBuiltIn(name, profiles[name])
	}
	f.addStrategies(tablesOf(keys["strategy"]))
	prices, _ := keys["price"].(table)
	for _, e := range f.allEngines() {
		if !slices.ContainsFunc(f.Prices, func(p priceForm) bool { return p.GPU == e.GPU }) {
			f.addPrice(e.GPU, prices)
		}
	}
	return f, nil
}

func (f *form) engineOption(name, label string, p *model.Profile, t table) option {
	coldStart := text("cold_start", "Cold start", "", units.Duration(p.ColdStart.Total()))
	if f.base.Version > 1 && p.ColdStart.Node == 0 {
		coldStart.Placeholder += " + node" // which a figure that is typed in replaces too
	}
	return option{Name: name, Label: label, GPU: strings.ToLower(p.GPU), Fields: bind(name, t, coldStart), keys: t}
}

// addBuiltIn offers a built-in profile, unless the scenario uses it or its name.
func (f *form) addBuiltIn(name string, p *model.Profile) {
	if slices.ContainsFunc(f.Engines, func(o option) bool { return o.Label == name || o.keys["profile"] == name }) {
		return
	}
	i := slices.IndexFunc(f.Catalogue, func(g modelGroup) bool { return g.Model == p.Model })
	if i < 0 {
		i = len(f.Catalogue)
		f.Catalogue = append(f.Catalogue, modelGroup{Model: p.Model})
	}
	o := f.engineOption("profile-"+name, name, p, table{"name": name, "profile": name})
	o.engine = &scenario.Engine{Name: name, Profile: p}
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

func (f *form) addPrice(gpu string, prices table) {
	p := priceForm{GPU: gpu, key: gpu}
	for key := range prices {
		if strings.ToLower(key) == gpu {
			p.key = key
		}
	}
	t, _ := prices[p.key].(table)
	unit, placeholder := "a GPU-hour", "needed"
	if gpus := t["per_node_of"]; gpus != nil {
		unit = fmt.Sprintf("an hour of a node of %v", gpus)
	} else if builtIn, ok := catalog.Price(gpu); ok && f.base.Currency == "USD" {
		placeholder = fmt.Sprintf("%.2f", builtIn.OnDemand)
	}
	fields := []field{number("on_demand", "On demand", "", placeholder), number("reserved", "Reserved", "", "none")}
	usesSpot := func(s *scenario.Strategy) bool { return s.Fleet.Cluster.Spot.Share > 0 }
	if slices.ContainsFunc(f.base.Strategies, usesSpot) {
		fields = append(fields, number("spot", "Spot", "", ""))
	}
	p.Label = fmt.Sprintf("%s, in %s for %s", strings.ToUpper(gpu), f.base.Currency, unit)
	p.Fields = bind(fmt.Sprint("price", len(f.Prices)), t, fields...)
	f.Prices = append(f.Prices, p)
}
