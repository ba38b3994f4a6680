package web

import (
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/input/tomlfile"
	"github.com/surgeplan/surgeplan/internal/predict"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/scenario/load"
	"github.com/surgeplan/surgeplan/internal/search"
)

// searchForm asks for the cheapest way to deploy a model.
type searchForm struct {
	Workload                  field // has choices only among several
	Model                     field
	Config                    fileField
	GPUs, Engines, Precisions []option
	Split                     option
}

const (
	modeControl = "mode"
	searchMode  = "search"
	ownModel    = "config" // the choice of an uploaded config.json
	narrowCache = "8-bit KV cache"
)

func (f *form) addSearch() {
	s := &f.Search
	s.Workload = f.workloadMenu("search.workload")
	s.Model = menu("model", "Model", "", "choose one", append([]string{""}, predict.KnownModels...)...)
	s.Model.Name = "search.model"
	s.Model.Choices = append(s.Model.Choices, choice{ownModel, "Another, from its config.json"})
	s.Config = fileField{Name: "search.file", Label: "The model's config.json, from Hugging Face"}
	for _, gpu := range predict.GPUNames() {
		s.GPUs = append(s.GPUs, option{
			Name: "search.gpu-" + gpu, Label: strings.ToUpper(gpu), GPUs: []string{gpu},
			Selected: slices.Contains(f.Engines[0].GPUs, gpu),
		})
	}
	for _, engine := range search.Engines {
		s.Engines = append(s.Engines, option{Name: "search.engine-" + engine, Label: engine, Selected: true})
	}
	s.Split = option{Name: "search.split", Label: "Separate prefill and decode pools", Hint: "can take many minutes"}
	s.Precisions = []option{
		{Name: "search.fp8", Label: "fp8"}, {Name: "search.fp4", Label: "fp4"}, {Name: "search.awq", Label: "awq"},
		{Name: "search.kv8", Label: narrowCache},
	}
}

// draftSearch writes one workload, its SLO and the prices, and the question that goes with them.
func (d *draft) draftSearch(f *form) {
	s := f.Search
	i := d.chosenWorkload(s.Workload)
	w := d.workload(f.Workloads[i], 0, tablesOf(d.keys["workload"])[i], len(f.Workloads) == 1)
	delete(w, "engines")
	d.applySLO(f)

	q := &search.Question{Config: d.model(s)}
	gpus := d.selected("The GPU", s.GPUs)
	for _, o := range gpus {
		q.GPUs = append(q.GPUs, o.GPUs...)
	}
	for _, o := range d.selected("The engine", s.Engines) {
		q.Engines = append(q.Engines, o.Label)
	}
	for _, o := range d.selected("The precision", s.Precisions) {
		if o.Label == narrowCache {
			q.KVBits = 8
		} else {
			q.Precisions = append(q.Precisions, o.Label)
		}
	}
	d.splits = d.selected("The choice of", []option{s.Split}) != nil
	if q.GPUs == nil {
		d.fail("search.gpus", "Tick at least one GPU.")
	}
	if q.Engines == nil {
		d.fail("search.engines", "Tick at least one engine.")
	}
	d.applyPrices(f.Prices, gpus)
	d.keys["workload"] = []table{w}
	d.ask(q)
}

// ask lays the draft's keys over the scenario that a search writes for itself, which has the engines and strategies.
func (d *draft) ask(q *search.Question) {
	q.Starter = load.Starter{Workload: load.Keys{"generate.rate": 1}, SLO: scenario.DefaultSLO, Uploads: d.paths()}
	kept := table{}
	for _, key := range strings.Fields("version seed currency confidence margin slo fleet price workload") {
		value := ""
		if d.keys[key] != nil {
			kept[key], value = d.keys[key], tomlfile.Inline(d.keys[key])
		}
		if value != "" || key == "slo" { // the only one that the search's scenario has and this may lack
			q.Overrides = append(q.Overrides, key+"="+value)
		}
	}
	d.keys, d.question = kept, q
}

// model returns a built-in name or the path of an upload. The search would take any other text for a path.
func (d *draft) model(s searchForm) string {
	switch chosen := d.values.Get(s.Model.Name); {
	case chosen == ownModel:
		u, _ := d.upload(s.Config, "Choose the model's config.json.")
		d.addSetting("", s.Model.Label, u.setting())
		return u.path()
	case slices.Contains(predict.KnownModels, chosen):
		d.addSetting("", s.Model.Label, setting{value: chosen})
		return chosen
	}
	d.fail(s.Model.Name, "Choose the model to deploy.")
	return ""
}
