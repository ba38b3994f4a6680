// Package summary turns a plan or a search into the words and charts that the what-if page shows.
// A summary does not change when its plan is extended, so the page can show one while the planner goes on.
package summary

import (
	"slices"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/scenario"
)

// Summary is one answer.
type Summary struct {
	Estimate bool
	Currency finance.Currency
	Headline Card
	Scope    string // the workloads that a budget covers; two headlines compare only if this is the same
	Today    *Card  // nil unless the scenario names what runs today, for its only workload

	Search    *Search // nil for a plan
	Cluster   *Cluster
	Budget    Budget
	Workloads []*Workload

	Warnings    []results.Warning // the most money at stake first
	Assumptions []scenario.Assumption

	Charts    map[string]*Chart // all that its parts have, by their keys
	Timelines map[string]*Timeline
}

// OfPlan sums a plan up.
func OfPlan(p *results.Plan) *Summary {
	s := &Summary{
		Estimate: p.Quick, Currency: p.Scenario.Currency, Assumptions: p.Scenario.Assumptions,
		Charts: map[string]*Chart{}, Timelines: map[string]*Timeline{},
	}
	// The page labels an estimate itself, and says in each row why it misses the SLO.
	saidElsewhere := []diag.Code{diag.Estimate, diag.RoughEstimate, diag.SLOMissed}
	isSaid := func(w results.Warning) bool { return slices.Contains(saidElsewhere, w.Code) }
	s.Warnings = slices.DeleteFunc(p.AllWarnings(), isSaid)
	for i, w := range p.Workloads {
		s.Workloads = append(s.Workloads, s.workload(p, i, w))
	}
	s.Cluster = s.cluster(p.Cluster)
	s.Budget = s.budget(p)
	if len(p.Workloads) > 1 {
		s.Headline, s.Scope = s.budgetCard(p)
	} else {
		s.Headline, s.Today = s.Workloads[0].Card, s.Workloads[0].Today
	}
	return s
}
