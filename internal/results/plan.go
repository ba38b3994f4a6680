// Package results computes every figure that surgeplan publishes, and writes the JSON documents.
// Its types are plain data that others fill in: it simulates and tunes nothing. Reports only format what it gives them.
package results

import (
	"slices"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/scenario"
)

// Plan is the answer to a scenario.
type Plan struct {
	Scenario  *scenario.Spec
	Workloads []*Workload
	Budget    Budget
	Cluster   *Cluster  // nil without a quota
	Forecast  *Forecast // nil until SetForecast
	Warnings  diag.List // the most money at stake first; see Warn
	Quick     bool      // it is an estimate
	// AskedQuick is set if the user asked for an estimate, whether or not one could be made.
	AskedQuick bool

	stakes map[string]Stake // by message
}

// Finish ranks the rows once all are filled in, and adds the budget and the warnings.
func (p *Plan) Finish() {
	for _, w := range p.Workloads {
		w.rank(p.Scenario.Baseline)
		w.findBreakevens()
		w.Quick = w.Quick || w.Estimated()
		p.Quick = p.Quick || w.Quick
	}
	p.Rebudget()
	p.stateGrace()
	p.findWarnings()
}

// Estimated reports whether any row is.
func (p *Plan) Estimated() bool { return slices.ContainsFunc(p.Workloads, (*Workload).Estimated) }

func (p *Plan) rows() (all []*Row) {
	for _, w := range p.Workloads {
		all = append(all, w.Rows...)
	}
	return all
}
