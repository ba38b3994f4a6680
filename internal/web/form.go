package web

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"

	"github.com/surgeplan/surgeplan/internal/input/tomlfile"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/scenario/load"
)

// form is the page's controls, with a scenario's values. It never changes.
type form struct {
	ID          string // tells it from the form of an earlier server, whose controls meant other things
	Fingerprint string // tells an address whether it was made for this scenario

	Workloads  []workloadForm
	Today      *todayForm
	SLO        []field
	Engines    []option // the scenario's own
	Catalogue  []modelGroup
	Search     searchForm
	Strategies []option
	Prices     []priceForm
	Budget     []field

	base          *load.Scenario
	defaultLimits table // of latency; nil if the scenario gives any
}

// option is an engine, a strategy or a GPU that can be selected.
type option struct {
	Name, Label, Hint string
	Selected          bool     // it is the scenario's own
	GPUs              []string // that it needs prices for
	Fields            []field

	keys      table            // which drafts share
	reference bool             // no real system could run it
	engine    *scenario.Engine // nil for anything else
}

func newForm(base *load.Scenario) (*form, error) {
	keys, err := base.Portable()
	if err != nil {
		return nil, err
	}
	hash := sha256.Sum256([]byte(tomlfile.Inline(keys)))
	f := &form{ID: rand.Text(), Fingerprint: fmt.Sprintf("%x", hash[:3]), base: base}
	for i, t := range tablesOf(keys["workload"]) {
		f.Workloads = append(f.Workloads, newWorkloadForm(i, base.Workloads[i], t))
	}
	if err := f.addEngines(tablesOf(keys["engine"])); err != nil {
		return nil, err
	}
	f.addStrategies(tablesOf(keys["strategy"]))
	f.addSLO(keys)
	f.addToday()
	f.addSearch()
	f.addPrices(keys)
	f.addBudget(keys)
	return f, nil
}
