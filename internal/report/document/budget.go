package document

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

func (t *Table) addTotal(cells ...string) { t.Rows = append(t.Rows, Row{Cells: cells, Strong: true}) }

// lines has the budget by how it is paid.
func (d planWriter) lines() Table {
	money := d.Scenario.Currency.Amount
	var kinds []finance.LineKind
	var amounts []finance.Cents
	for _, l := range d.Forecast.Lines() {
		if !slices.Contains(kinds, l.Kind) {
			kinds, amounts = append(kinds, l.Kind), append(amounts, 0)
		}
		amounts[slices.Index(kinds, l.Kind)] += l.Amount
	}
	t := newTable("lr", "How it is spent", "Amount")
	for i, amount := range finance.WholeParts(amounts) {
		t.Add(phrase.Line(kinds[i]), money(amount))
	}
	t.addTotal("Budget", money(d.Headline()))
	return t
}

func (d planWriter) whatToSign() {
	if len(d.Forecast.Purchases) > 0 {
		d.Heading("What to sign, and when")
		d.Table(d.purchases())
		d.Table(d.risks())
	}
	quotas := slices.Concat(phrase.Quotas(d.Plan), phrase.QuotaIsRaised(d.Plan))
	d.List("When the quota, the limit on GPUs, runs out", quotas)
}

func (d planWriter) purchases() Table {
	f, u := d.Forecast, d.Scenario.Currency
	t := newTable("lrlrrrrr", "Starts in", "GPUs", "Type", "Months", "Each, an hour", "Whole term", "At signing",
		fmt.Sprint("Owed after ", f.Horizon(), " months"))
	var values, upfront, owed []finance.Cents
	for _, c := range f.Purchases {
		values = append(values, c.Value())
		upfront = append(upfront, c.AtSigning())
		owed = append(owed, c.OwedAfter(f.Horizon()))
		t.Add(phrase.Sentence(phrase.Month(d.Plan, c.FirstMonth)), units.Count(c.GPUs), strings.ToUpper(c.GPU),
			fmt.Sprint(c.Months), u.Rate(c.Price))
	}
	total := []string{"All", "", "", "", ""}
	for _, column := range [][]finance.Cents{values, upfront, owed} {
		var sum finance.Cents
		for i, amount := range finance.WholeParts(column) {
			t.Rows[i].Cells = append(t.Rows[i].Cells, u.Amount(amount))
			sum += amount
		}
		total = append(total, u.Amount(sum))
	}
	if len(f.Purchases) > 1 {
		t.addTotal(total...)
	}
	return t
}

// risks has how the purchases fare at each rate of growth.
func (d planWriter) risks() Table {
	money := d.Scenario.Currency.Amount
	t := newTable("lrr", fmt.Sprint("These commitments over ", d.Forecast.Horizon(), " months"),
		"Saved against renting by the hour", "Lost by not knowing the growth")
	for _, r := range d.Forecast.Risks {
		t.Add("If "+phrase.IfGrowthIs(r.Growth), money(r.Saving), money(r.Loss))
	}
	return t
}

// forFinance is the budget in detail. The plan must have a forecast.
func (d planWriter) forFinance() {
	d.Page("For finance: the budget in detail")
	d.Table(d.lines())
	d.Points(phrase.AlreadyPaid(d.Plan))
	d.Text("%s %s", phrase.Growth(d.Forecast.Growth), phrase.Certainty(d.Plan))
	d.whatToSign()
	d.months()
	d.commitments()
	if len(d.Budget.Rows) > 1 {
		d.Heading("Chargeback")
		d.Table(Chargeback(d.Plan))
		d.Note("A workload is one service's stream of requests. Each pays for the GPU-hours that it holds, at the " +
			"mean price of their type. Shared waste is committed or owned GPUs that nobody holds, and is divided by " +
			"the same hours. Other is spot GPUs, rollouts, standby nodes and overflow. " +
			"An engine's fixed costs are shared equally.")
	}
	if d.BudgetAdds() {
		d.bridge()
	}
	if moves := d.Moves(); len(moves) > 0 {
		d.moves(moves)
	}
}

func (d planWriter) bridge() {
	d.Heading("How the totals in this report reconcile")
	d.Table(Bridge(d.Plan))
	if d.Forecast.Budget().Varies() {
		d.Note("A future is one plausible way in which the traffic could go. Half of them cost less than the median.")
	}
	d.Chart(charts.Bridge(d.Plan))
}

// Chargeback has each workload's part of the budget.
func Chargeback(p *results.Plan) Table {
	t := newTable("nrrrrr", "Workload", "GPUs held", "Other", "Fixed costs", "Shared waste", "Total")
	var sums [5]finance.Cents
	for _, c := range p.Forecast.Chargeback() {
		cells := []string{c.Workload}
		for i, amount := range []finance.Cents{c.GPUs, c.Other, c.Fixed, c.Waste, c.Total} {
			cells = append(cells, p.Scenario.Currency.Exact(amount))
			sums[i] += amount
		}
		t.Add(cells...)
	}
	total := []string{"Budget"}
	for _, sum := range sums {
		total = append(total, p.Scenario.Currency.Exact(sum))
	}
	t.addTotal(total...)
	return t
}

// Bridge leads from the workloads' own costs to the budget.
func Bridge(p *results.Plan) Table {
	t, exact := newTable("nrr", "Step", "Change", "Total"), p.Scenario.Currency.Exact
	for _, s := range p.Bridge() {
		switch {
		case s.Total:
			t.addTotal(s.Label, "", exact(s.Amount))
		case s.Amount < 0:
			t.Add(s.Label, "-"+exact(-s.Amount), "")
		default:
			t.Add(s.Label, "+"+exact(s.Amount), "")
		}
	}
	return t
}

func (d planWriter) moves(moves []results.NamedMove) {
	u := d.Scenario.Currency
	d.Heading("Hosting against an API")
	d.Points(phrase.BestMove(d.Plan))
	t := newTable("nrr", "Sent to the API", "The whole budget", "Change")
	t.addTotal("Nothing", u.Amount(d.Headline()), "")
	for _, m := range moves {
		t.Add(phrase.Sentence(phrase.Moved(m)), u.Amount(m.Budget), u.Change(m.Whole()))
	}
	d.Table(t)
	d.Note("Each line plans the commitments again. What is already paid for stays in the budget, and so do an " +
		"engine's fixed costs while any workload runs on it.")
	for _, w := range d.Workloads {
		if w.API != nil {
			d.Chart(charts.API(w))
			d.Points(phrase.API(w))
		}
	}
}

// offers lists what the purchases were chosen among.
func (d planWriter) offers() Table {
	t := newTable("lrrrr", "On offer", "Months", "Each GPU, an hour", "Paid in advance", "On demand")
	rate := d.Scenario.Currency.Rate
	for _, m := range d.Forecast.Markets {
		for _, o := range m.Offers {
			t.Add(strings.ToUpper(o.GPU), fmt.Sprint(o.Months), rate(o.Price),
				units.Percent(o.Upfront), rate(m.Price.OnDemand))
		}
	}
	return t
}

func (d planWriter) commitments() {
	f := d.Forecast
	if f.HasOffers() {
		d.Heading("Offers")
		d.Table(d.offers())
	}
	for _, pool := range d.Budget.Pools {
		d.Heading("Commitments: " + strings.ToUpper(pool.GPU))
		if len(f.Contracts().On(pool.GPU)) > 0 || d.Scenario.Quota[pool.GPU] > 0 && f.Growth != (finance.Growth{}) {
			d.Chart(charts.Cover(d.Plan, pool.GPU))
		}
		d.Chart(charts.LoadDuration(d.Plan, pool))
	}
}

func (d planWriter) months() {
	f, exact := d.Forecast, d.Scenario.Currency.Exact
	d.Heading("Month by month")
	if f.Growth != (finance.Growth{}) || f.Prepays() || len(f.Paid) > 0 {
		d.Chart(charts.Months(d.Plan))
	}
	t := newTable("lrrr", "Month", "Traffic, times today's", "Amortised", "Cash")
	if f.Budget().Varies() {
		t = newTable("lrrrr", append(t.Header, "P10 to P90")...)
	}
	cells := func(name, traffic string, p finance.Period, r results.CostRange) []string {
		all := []string{name, traffic, exact(p.Amortised), exact(p.Cash), phrase.CostRange(d.Scenario.Currency, r)}
		return all[:len(t.Header)]
	}
	for _, year := range f.Years {
		for _, m := range year.Months {
			name := phrase.Sentence(phrase.Month(d.Plan, m.Number))
			if !f.MeetsSLO(m.Number) {
				name += " (may miss the SLO)"
			}
			t.Add(cells(name, fmt.Sprintf("%.2f", m.Traffic), m.Period, m.Range)...)
		}
		name := phrase.Sentence(phrase.Months(d.Plan, year.FirstMonth, year.LastMonth))
		t.addTotal(cells(name, "", year.Period, year.Range)...)
	}
	d.Table(t)
	d.Note(d.monthsNote())
}

func (d planWriter) monthsNote() string {
	f := d.Forecast
	note := "Amortised cost spreads a payment in advance over its term; cash is what is invoiced."
	if f.Budget().Varies() {
		note += " A tenth of the simulated futures cost less than P10, and a tenth more than P90."
	}
	if len(f.Levels) > 1 {
		var levels []string
		for _, traffic := range f.Model.Levels {
			levels = append(levels, units.Number(traffic))
		}
		note += " The recommendations were simulated and tuned anew at " + strings.Join(levels, ", ") +
			" times today's traffic; the months between are interpolated."
	}
	return note
}
