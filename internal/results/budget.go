package results

import (
	"cmp"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
)

// Budget is the year of all the recommendations together.
type Budget struct {
	finance.Budget // on the traces, at today's traffic
	Rows           []*Row
	Missing        []string // the workloads that have no recommendation, and so no cost here
	// Outlook is over whole futures, and is nil without any. Once the plan has a forecast, it counts growth.
	Outlook *CostRange
}

// Cost returns the budget's.
func (b Budget) Cost() Cost { return Cost{Trace: b.Annual, Futures: b.Outlook} }

// RowsOn returns the rows that hold GPUs of a type.
func (b Budget) RowsOn(gpu string) []*Row {
	return slices.DeleteFunc(slices.Clone(b.Rows), func(r *Row) bool { return r.HoursOn(gpu) == 0 })
}

// Headline is the one amount to budget: the median cost of the next twelve months, with growth and the purchase plan.
// Before there is a forecast, it is a year at today's traffic.
func (p *Plan) Headline() finance.Cents {
	if p.Forecast == nil {
		return p.Budget.Cost().Expected()
	}
	return p.Forecast.Budget().Amortised
}

// BudgetAdds reports whether the budget is more than the cost of one recommendation.
func (p *Plan) BudgetAdds() bool {
	f := p.Forecast
	if f == nil {
		return false
	}
	return len(p.Workloads) > 1 || f.HasOffers() || len(f.Paid) > 0 || p.Cluster != nil ||
		f.Growth != finance.Growth{} || f.Span > finance.MonthsAYear
}

// budgeted is the row that the budget holds for a workload: what runs under the quota, or else the recommendation.
// It is nil without a recommendation.
func (p *Plan) budgeted(w *Workload) *Row {
	if p.Cluster == nil || w.Recommended() == nil {
		return w.Recommended()
	}
	tenant := p.Cluster.Tenants[slices.Index(p.Workloads, w)]
	return tenant.beside(tenant.Run)
}

// beside returns a copy of the row that has a run beside the other workloads, or with nil has none.
func (r *Row) beside(run *stats.Result) *Row {
	running := *r
	running.together = run
	return &running
}

// Packed is the runs of a replay on shared nodes, by the name of the workload.
type Packed map[string]*stats.Result

// onto returns copies of some rows with those runs. A row that has none is as it runs alone.
func (runs Packed) onto(rows []*Row) (all []*Row) {
	for _, r := range rows {
		all = append(all, r.beside(runs[r.Workload.Name]))
	}
	return all
}

// SharesNodes reports whether replicas of two of the budget's workloads can be packed onto one node.
func (p *Plan) SharesNodes() bool {
	if p.Cluster == nil {
		return false
	}
	firstOn := map[string]*Row{} // by type of GPU
	for _, r := range p.Budget.Rows {
		for _, pool := range r.EachPool() {
			gpu := strings.ToLower(pool.Engine.Profile.GPU)
			if pool.Run.Nodes.GPUs <= pool.Engine.Profile.GPUs {
				continue
			}
			if first := cmp.Or(firstOn[gpu], r); first != r {
				return true
			}
			firstOn[gpu] = r
		}
	}
	return false
}

// Rebudget works out the budget at today's traffic, from the rows that run.
func (p *Plan) Rebudget() {
	var b Budget
	for _, w := range p.Workloads {
		if r := p.budgeted(w); r != nil {
			b.Rows = append(b.Rows, r)
		} else {
			b.Missing = append(b.Missing, w.Name)
		}
	}
	b.Budget = budgetOf(p.Scenario, b.Rows, (*Row).deployment)
	if len(b.Rows) > 0 && !slices.ContainsFunc(b.Rows, func(r *Row) bool { return r.Outlook == nil }) {
		b.Outlook = &b.Rows[0].Outlook.Annual
		if len(p.Workloads) > 1 || p.Cluster != nil {
			b.Outlook = &todayOf(p.Scenario, b.Rows).Range
		}
	}
	p.Budget = b
}

func budgetOf(s *scenario.Spec, rows []*Row, as func(*Row) finance.Deployment) finance.Budget {
	var deployments []finance.Deployment
	for _, r := range rows {
		deployments = append(deployments, as(r))
	}
	return finance.BudgetOf(deployments, s.Paid)
}

// todayOf is a year of some rows over their futures, without growth.
func todayOf(s *scenario.Spec, rows []*Row) *finance.Statement {
	return yearOf(s, rows).Forecast().Budget()
}

func yearOf(s *scenario.Spec, rows []*Row) *finance.Model {
	m := modelOf(s, []Level{newLevel(s, 1, rows)})
	m.Growth, m.Span = finance.Growth{}, finance.MonthsAYear
	return m
}

// HostedCost is what a row adds to a year of the other workloads at today's traffic, on the traces.
// If they share nodes, it takes their replays with the row and without it.
func (p *Plan) HostedCost(r *Row, with, without Packed) finance.Cents {
	same := func(other *Row) bool { return other.Workload.Name == r.Workload.Name }
	others := slices.DeleteFunc(slices.Clone(p.Budget.Rows), same)
	before := budgetOf(p.Scenario, without.onto(others), (*Row).deployment)
	after := budgetOf(p.Scenario, with.onto(append(others, r)), (*Row).deployment)
	return after.Annual - before.Annual
}

// AgainstToday is the change from the baseline, with only the commitments that the team has, to the recommendation.
func (w *Workload) AgainstToday() Gap { return w.BaselineToday().To(w.Recommended().Cost()) }

// BaselineToday is the baseline's cost with only the commitments that the team has.
func (w *Workload) BaselineToday() Cost { return *cmp.Or(w.Uncommitted, new(w.Baseline.Cost())) }
