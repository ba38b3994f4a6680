package phrase

import (
	"fmt"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/units"
)

// Saving sets the budget's rows against what runs today, or else against the baseline that stands in for it.
func Saving(p *results.Plan) string {
	gap, money := p.AgainstToday(), p.Scenario.Currency.Amount
	saved, today := gap.Saving(), Today(p)
	if saved.Whole == 0 && !p.KnowsToday() {
		return "None can be stated, since the inputs do not say what runs today."
	}
	text := "None. The plan costs the same as " + today
	if saved.Whole > 0 {
		text = fmt.Sprintf("%s a year (%s) against %s", money(saved.Whole), units.Share(saved.Share), today)
	} else if saved.Whole < 0 {
		text = fmt.Sprintf("None. The plan costs %s a year (%s) more than %s",
			money(-saved.Whole), units.Share(-saved.Share), today)
	}
	text += ", which costs " + money(gap.From)
	if len(p.Forecast.Purchases) > 0 {
		text += " with no new commitment"
	}
	text += "." + savingBasis(p, gap) + bySigningAlone(p, saved.Whole) + todayFallsShort(p)
	if !p.KnowsToday() {
		text += " Today's settings were not given, so this may not be the saving on today's bill."
	}
	return text
}

// Today names the baselines.
func Today(p *results.Plan) string {
	scales := func(r *results.Row) bool { return !r.Workload.Baseline.Static() }
	switch {
	case p.KnowsToday():
		return "what runs today"
	case p.Scenario.Baseline.Strategy != "":
		return "today's way of scaling at its best settings"
	case slices.ContainsFunc(p.Budget.Rows, scales):
		return "the first choice listed"
	case p.Scenario.Baseline.Engine != "":
		return "a fixed number of GPUs on today's engine"
	}
	return "a fixed number of GPUs"
}

// savingBasis says why today's cost less the saving is not the budget. It opens with a space, or is empty.
func savingBasis(p *results.Plan, gap results.Gap) string {
	basis := "at today's traffic"
	switch {
	case gap.To.Whole() == p.Headline().Whole():
		return ""
	case !gap.Median && p.HasOutlook():
		basis = "on the traffic exactly as given"
	case p.Cluster != nil:
		basis += " with no limit on GPUs"
	}
	return fmt.Sprintf(" Both are %s, where the plan costs %s.", basis, p.Scenario.Currency.Amount(gap.To))
}

// bySigningAlone keeps a discount from passing for the gain of a change to the fleet.
// It opens with a space, or is empty.
func bySigningAlone(p *results.Plan, saved finance.Cents) string {
	if saved <= 0 || len(p.Forecast.Purchases) == 0 {
		return ""
	}
	alone := p.CommittingAlone().Saving().Whole
	switch {
	case alone <= 0:
		return ""
	case alone == saved:
		return " New commitments alone would save all of that."
	}
	return " New commitments alone would save " + p.Scenario.Currency.Amount(alone) + "."
}

// todayFallsShort opens with a space, or is empty.
func todayFallsShort(p *results.Plan) string {
	var missed, doubtful []string
	for _, r := range p.Budget.Rows {
		if base := r.Workload.Baseline; !base.MeetsSLO {
			missed = append(missed, r.Workload.Name)
		} else if base.Doubtful() {
			doubtful = append(doubtful, plainChance(base)+" for "+r.Workload.Name)
		}
	}
	var c clauses
	c.add(missed != nil, " But %s misses the response time target for %s.", Today(p), List(missed))
	c.add(doubtful != nil, " With %s, the chance of meeting the target is only %s.", Today(p), List(doubtful))
	return strings.Join(c, "")
}
