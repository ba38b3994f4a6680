package charts

import (
	"github.com/surgeplan/surgeplan/internal/report/phrase"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/plots"
)

// Review leads from the planned cost to the actual one.
func Review(r *results.Review) Chart {
	c := &plots.Waterfall{XLabel: string(r.Currency), Currency: r.Currency.Symbol()}
	c.Title = "From the planned cost to the actual one"
	c.Subtitle = phrase.Sentence(phrase.ReviewedPeriod(r)) + ", against month " + phrase.ReviewedMonth(r)
	for _, s := range phrase.ReviewSteps(r) {
		c.Steps = append(c.Steps,
			plots.WaterfallStep{Label: s.Name, Note: s.Text, Value: s.Amount.Dollars(), Total: s.Total})
	}
	return Chart{Heading: &c.Heading, Plot: c, Data: c.Data, Name: []string{"waterfall"}}
}
