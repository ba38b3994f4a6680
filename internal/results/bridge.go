package results

import (
	"slices"

	"github.com/surgeplan/surgeplan/internal/finance"
)

// Step is a line of the bridge from the workloads' own costs to the budget.
// A total is the sum of all the steps before it that are not totals.
type Step struct {
	Key    string        `json:"step"`
	Label  string        `json:"label"`
	Amount finance.Cents `json:"amount"`
	Total  bool          `json:"is_total"`
}

// The keys of the steps, in their order.
const (
	StepWorkload  = "workload"
	StepSeparate  = "sum_of_workloads"
	StepToTraces  = "medians_to_traces"
	StepRetuned   = "retuned_for_quota"
	StepPooling   = "pooling"
	StepFixed     = "fixed_costs_once"
	StepQuota     = "running_together"
	StepToday     = "at_todays_traffic"
	StepGrowth    = "growth_and_purchases"
	StepOnTraces  = "on_the_traces"
	StepFutures   = "median_of_futures"
	StepBudget    = "budget"
	StepInAdvance = "paid_in_advance"
	StepCash      = "cash"
)

type bridge struct {
	steps []Step
	level finance.Cents
}

func (b *bridge) change(key, label string, amount finance.Cents) {
	b.steps = append(b.steps, Step{Key: key, Label: label, Amount: amount})
	b.level += amount
}

func (b *bridge) changeTo(key, label string, level finance.Cents) {
	b.change(key, label, level-b.level)
}

func (b *bridge) total(key, label string) {
	b.steps = append(b.steps, Step{Key: key, Label: label, Amount: b.level, Total: true})
}

// Bridge is FullBridge without the changes of nothing, and without the totals that only repeat another.
func (p *Plan) Bridge() (steps []Step) {
	for _, s := range slices.DeleteFunc(p.FullBridge(), func(s Step) bool { return !s.Total && s.Amount == 0 }) {
		last := len(steps) - 1
		switch repeats := s.Total && last >= 0 && steps[last].Total; {
		case repeats && s.Key == StepCash, s.Key == StepSeparate && last == 0:
		case repeats:
			steps[last] = s
		default:
			steps = append(steps, s)
		}
	}
	return steps
}

// FullBridge leads from each recommendation's own cost to the budget, and on to its cash. It is nil without a forecast.
func (p *Plan) FullBridge() []Step {
	f, today := p.Forecast, p.Budget
	if f == nil {
		return nil
	}
	var b bridge
	var traces finance.Cents
	for _, w := range p.Workloads {
		if r := w.Recommended(); r != nil {
			b.change(StepWorkload, w.Name+" on its own", r.Expected())
			traces += r.Bill.Annual
		}
	}
	b.total(StepSeparate, "The workloads on their own")
	b.changeTo(StepToTraces, "From medians to the traffic as given", traces)
	b.changeTo(StepRetuned, "Other settings, to fit the quota", today.Separate)
	b.change(StepPooling, "Sharing commitments", -today.Pooling)
	b.change(StepFixed, "Paying fixed costs once", -today.SharedFixed)
	b.change(StepQuota, p.quotaStep(), today.Quota)
	b.total(StepToday, "A year at today's traffic")
	b.changeTo(StepGrowth, f.growthStep(), f.OnTraces(finance.MonthsAYear)[0].Amortised)
	b.total(StepOnTraces, "Twelve months on the traffic as given")
	year := f.Budget()
	b.changeTo(StepFutures, "From that to the median of futures", year.Amortised)
	b.total(StepBudget, "Budget")
	b.changeTo(StepInAdvance, "Timing of payments in advance", year.Cash)
	b.total(StepCash, "Cash")
	return b.steps
}

// quotaStep does not let GPUs that are needed and cannot be had pass for a saving.
func (p *Plan) quotaStep() string {
	if !p.Cluster.Holds() {
		return "GPUs that do not fit in the quota"
	}
	return "Running together under the quota"
}

func (f *Forecast) growthStep() string {
	switch {
	case f.Growth.Middle == 0:
		return "The commitments to sign, as they are timed"
	case len(f.Purchases) == 0:
		return "Growth"
	}
	return "Growth, with the commitments to sign"
}
