package summary

import (
	"fmt"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/report/charts"
	"github.com/surgeplan/surgeplan/internal/report/phrase"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/units"
)

// Budget is what to set aside and what to buy, for all the workloads.
type Budget struct {
	Card      *Card // nil where it is the headline, or says no more than that
	Points    []string
	Purchases []Purchase
	Charts    []*Chart
}

// Purchase is a commitment to sign.
type Purchase struct{ Start, GPUs, Term, Price, Value, AtSigning string }

func purchases(p *results.Plan) (all []Purchase) {
	u := p.Scenario.Currency
	for _, c := range p.Forecast.Purchases {
		all = append(all, Purchase{
			Start: phrase.Sentence(phrase.Month(p, c.FirstMonth)), GPUs: phrase.GPUs(c.GPUs, c.GPU),
			Term: units.Plural(c.Months, "month"), Price: u.Rate(c.Price),
			Value: u.Amount(c.Value()), AtSigning: u.Amount(c.AtSigning()),
		})
	}
	return all
}

// budget is empty until the plan has its forecast. It gives each workload its part, so it needs them summed up first.
func (s *Summary) budget(p *results.Plan) (b Budget) {
	if !p.BudgetAdds() || len(p.Budget.Rows) == 0 {
		return b
	}
	f := p.Forecast
	b.Points = slices.Concat(phrase.Budget(p), phrase.QuotaIsRaised(p), []string{phrase.Certainty(p)})
	if b.Purchases = purchases(p); b.Purchases != nil { // a table reads better than that sentence
		b.leaveOut(phrase.Purchases(p))
	}
	if s.Cluster != nil {
		s.Cluster.Ahead = phrase.Quotas(p)
		b.leaveOut(s.Cluster.Ahead)
	}
	if len(p.Workloads) == 1 {
		card, _ := s.budgetCard(p)
		card.Title, card.Choice, card.Verdict = "Budget", "With growth and commitments", ""
		b.Card = &card
	}
	if f.Growth != (finance.Growth{}) || f.Prepays() || len(f.Paid) > 0 {
		b.Charts = append(b.Charts, s.chart("budget", charts.Months(p)))
	}
	for i, pool := range p.Budget.Pools {
		if len(f.Contracts().On(pool.GPU)) > 0 {
			b.Charts = append(b.Charts, s.chart(fmt.Sprint("budget", i), charts.Cover(p, pool.GPU)))
		}
	}
	b.Charts = append(b.Charts, s.chart("budget", charts.Bridge(p)))
	for _, charge := range f.Chargeback() {
		s.named(charge.Workload).Charge = s.Currency.Amount(charge.Total)
	}
	return b
}

// leaveOut drops the points that the page shows elsewhere.
func (b *Budget) leaveOut(shown []string) {
	b.Points = slices.DeleteFunc(b.Points, func(point string) bool { return slices.Contains(shown, point) })
}

func (s *Summary) named(workload string) *Workload {
	return s.Workloads[slices.IndexFunc(s.Workloads, func(w *Workload) bool { return w.Name == workload })]
}

// budgetCard is the headline of several workloads, with the names of those that it covers.
func (s *Summary) budgetCard(p *results.Plan) (c Card, scope string) {
	var missing []string
	for _, w := range s.Workloads {
		if !w.Card.Holds {
			missing = append(missing, w.Name)
		}
	}
	for _, r := range p.Budget.Rows {
		scope += r.Workload.Name + "\n"
	}
	served := len(p.Budget.Rows)
	c = Card{Title: "One budget", Choice: units.Plural(served, "workload") + " together", Holds: missing == nil}
	if served < len(p.Workloads) {
		c.Choice = fmt.Sprintf("Only %d of %d workloads", served, len(p.Workloads))
	}
	switch {
	case served == 0:
	case p.Forecast == nil:
		c.Title = "At today's traffic; the budget follows"
		c.setCost(s.Currency, p.Budget.Cost())
	default:
		year := p.Forecast.Budget()
		c.setCost(s.Currency, results.Cost{Trace: year.Amortised})
		c.Period = "for " + phrase.Months(p, 1, finance.MonthsAYear)
		if year.Varies() {
			c.Range = phrase.CostRange(s.Currency, year.Range)
		}
		scope += "with the forecast"
	}
	switch {
	case missing != nil:
		c.Verdict = "The SLO does not hold for " + strings.Join(missing, ", ")
	case p.Quick:
		c.Verdict = "Each probably meets its SLO on its traffic"
	case p.HasOutlook():
		c.Verdict = "Each has a chance of " + units.Percent(p.Scenario.Confidence) + " or more of meeting its SLO"
	default:
		c.Verdict = "Each meets its SLO on its traffic"
	}
	return c, scope
}
