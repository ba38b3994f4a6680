package charts

import (
	"fmt"

	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/report/phrase"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/plots"
)

// Fan has the cost so far at the end of each month, so it ends at the budget and its range.
func Fan(plan *results.Plan) Chart {
	year := plan.Forecast.Budget()
	c := &plots.Fan{Currency: plan.Scenario.Currency.Symbol(), Colour: colourOfAll(plan.Budget.Rows)}
	if c.Colour == plots.Neutral {
		c.Colour = committedColour
	}
	if year.Varies() {
		c.RangeName = "8 chances in 10: " + phrase.CostRange(plan.Scenario.Currency, year.Range)
	}
	c.Title = "How the cost adds up over 12 months"
	c.Subtitle = phrase.RangeCovers(plan)
	c.XLabel, c.YLabel = "Months from the start", "Cost so far"
	c.MiddleName = "this plan: " + plan.Scenario.Currency.Amount(year.Amortised)
	for month, soFar := range append([]finance.Range{{}}, year.SoFar()...) {
		c.Ticks = append(c.Ticks, plots.Tick{At: float64(month), Label: fmt.Sprint(month)})
		c.Low = append(c.Low, soFar.P10.Dollars())
		c.Middle = append(c.Middle, soFar.P50.Dollars())
		c.High = append(c.High, soFar.P90.Dollars())
	}
	// Today's cost is known only at today's traffic, and only as a whole year.
	even := len(plan.Forecast.Paid) == 0
	if gap := plan.AgainstToday(); even && gap.To.Whole() == year.Amortised.Whole() && gap.Whole() != 0 {
		name := phrase.Today(plan)
		if len(plan.Forecast.Purchases) > 0 {
			name += ", by the hour"
		}
		today := plots.Series{
			Name:  name + ": " + plan.Scenario.Currency.Amount(gap.From),
			Style: plots.Dashed, Colour: plots.Neutral,
		}
		for _, t := range c.Ticks {
			addPoint(&today, t.At, gap.From.Dollars()*t.At/finance.MonthsAYear)
		}
		c.Others = append(c.Others, today)
	}
	return Chart{Heading: &c.Heading, Plot: c, Data: c.Data, Name: []string{"fan"}}
}
