package results

import (
	"slices"

	"github.com/surgeplan/surgeplan/internal/finance"
)

// AgainstToday is the change from the baselines, with only the commitments that the team has, to the budget's rows.
// Both are a year at today's traffic. Several workloads are pooled as in a budget, but with no quota.
// The budget must have a row.
func (p *Plan) AgainstToday() Gap {
	if len(p.Workloads) == 1 && p.Cluster == nil {
		return p.Workloads[0].AgainstToday()
	}
	var planned []*Row
	for _, r := range p.Budget.Rows {
		planned = append(planned, r.beside(nil))
	}
	return p.pooledCost(p.baselines(), false).To(p.pooledCost(planned, true))
}

// CommittingAlone is AgainstToday if the baselines stayed as they are, and only new commitments were signed.
func (p *Plan) CommittingAlone() Gap {
	if len(p.Workloads) == 1 && p.Cluster == nil {
		return p.Workloads[0].BaselineToday().To(p.Workloads[0].Baseline.Cost())
	}
	return p.pooledCost(p.baselines(), false).To(p.pooledCost(p.baselines(), true))
}

func (p *Plan) baselines() (all []*Row) {
	for _, r := range p.Budget.Rows {
		all = append(all, r.Workload.Baseline)
	}
	return all
}

// pooledCost is a year of some rows at today's traffic, with or without new commitments.
func (p *Plan) pooledCost(rows []*Row, commits bool) Cost {
	m := yearOf(p.Scenario, rows)
	for i := 0; !commits && i < len(m.Markets); i++ {
		m.Markets[i].Offers = nil
	}
	f := m.Forecast()
	c := Cost{Trace: f.OnTraces(finance.MonthsAYear)[0].Amortised}
	if !slices.ContainsFunc(rows, func(r *Row) bool { return r.Outlook == nil }) {
		c.Futures = &f.Budget().Range
	}
	return c
}

// KnowsToday reports whether the baselines are what the team runs: a strategy that it named, with its own settings.
// Otherwise a saving is against something that the plan chose.
func (p *Plan) KnowsToday() bool {
	tuned := func(r *Row) bool { return r.Workload.Baseline.Strategy.Tunes() }
	return p.Scenario.Baseline.Strategy != "" && !slices.ContainsFunc(p.Budget.Rows, tuned)
}
