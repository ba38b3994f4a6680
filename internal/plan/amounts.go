package plan

import "github.com/surgeplan/surgeplan/internal/finance"

// checkAmounts refuses a plan with an amount that is too large to be right. A trial of the tuner may have one.
func (p *Plan) checkAmounts() error {
	amounts := []finance.Cents{p.Budget.Annual, p.Budget.Separate}
	for _, w := range p.Workloads {
		for _, r := range w.Rows {
			amounts = append(amounts, r.Bill.Annual)
			if r.Outlook != nil {
				amounts = append(amounts, r.Outlook.Annual.P90)
			}
		}
		if w.API != nil {
			amounts = append(amounts, w.API.Annual)
		}
	}
	if p.Forecast != nil {
		for _, year := range p.Forecast.Years {
			amounts = append(amounts, year.Range.P90, year.Cash)
		}
		amounts = append(amounts, p.Forecast.Contracts().OwedAfter(0))
	}
	return finance.Check(amounts...)
}
