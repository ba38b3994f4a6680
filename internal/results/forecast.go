package results

import (
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/units"
)

// Forecast is the budget month by month, as the traffic grows, with the purchases that it rests on.
type Forecast struct {
	*finance.Forecast
	Levels []Level // today's first
	Risks  []finance.Risk
	Quotas []QuotaOutlook
	// AllToAPI is nil unless several workloads are compared with an API.
	AllToAPI *Move
}

// SetForecast takes the recommendations as tuned for each of some multiples of today's traffic, of which 1 is first.
// packed has their runs on shared nodes with no quota, and is nil if they share none.
func (p *Plan) SetForecast(scales []float64, rows [][]*Row, packed []Packed) {
	f := &Forecast{}
	var unlimited []Level
	for i, scale := range scales {
		free := make([]*Row, len(rows[i]))
		for w, r := range rows[i] {
			free[w] = r.beside(nil)
			if packed != nil {
				free[w].together = packed[i][r.Workload.Name]
			}
		}
		unlimited = append(unlimited, newLevel(p.Scenario, scale, free))
		if i == 0 { // only today's traffic is held to the quota
			f.Levels = append(f.Levels, newLevel(p.Scenario, scale, rows[i]))
		} else {
			f.Levels = append(f.Levels, unlimited[i])
		}
		if missed := slices.IndexFunc(rows[i], func(r *Row) bool { return !r.MeetsSLO }); missed >= 0 {
			r := rows[i][missed]
			p.Warn(diag.Warningf(diag.ForecastMissesSLO,
				"At %s times today's traffic, %s misses the SLO for %s, so the forecast is too low there%s",
				units.Number(scale), r.Label(), r.Workload.Name, diag.Either(": "+r.Why, ".")))
		}
	}
	f.Forecast = modelOf(p.Scenario, f.Levels).Forecast()
	if year := f.Budget(); year.Varies() {
		p.Budget.Outlook = &year.Range
	}
	if len(f.Purchases) > 0 {
		for _, growth := range f.Growth.Cases() {
			f.Risks = append(f.Risks, f.RiskAt(growth))
		}
	}
	p.Forecast = f
	f.Quotas = p.quotaOutlooks(unlimited)
	p.warnOfTerms()
}

// MeetsSLO reports whether the levels on either side of a month do, at the middle growth.
func (f *Forecast) MeetsSLO(month int) bool {
	from, to := f.LevelsIn(month)
	levels := rising(f.Levels)
	return levels[from].MeetsSLO && levels[to].MeetsSLO
}

// warnOfTerms names the commitments that run further than the forecast can judge.
func (p *Plan) warnOfTerms() {
	f := p.Forecast
	for _, c := range f.Purchases {
		if c.FirstMonth <= f.Span && c.LastMonth() > f.Span && f.Growth.Middle < 0 {
			d := diag.Warningf(diag.CommitmentTooLong, "The %s commitment runs to month %d, but was sized on falling "+
				"traffic only up to month %d, so it may be too large.%s",
				strings.ToUpper(c.GPU), c.LastMonth(), f.Span,
				diag.Advicef(" Set forecast.months = %d.", c.LastMonth()))
			months := c.MonthsWithin(f.Span+1, f.Span+finance.MonthsAYear)
			p.WarnOfAmount(d, Stake{Annual: finance.FromDollars(c.Monthly() * float64(months)), Computed: true})
		}
	}
	for _, market := range f.Markets {
		for _, o := range market.Offers {
			if !f.Judges(market, o, 1) {
				p.Warn(diag.Warningf(diag.OfferTooLong, "The offer of the %s for %d months is left out, since a "+
					"forecast of %d months cannot show that it would be used.%s",
					strings.ToUpper(o.GPU), o.Months, f.Span,
					diag.Advicef(" To have it judged, set forecast.months = %d.", o.Months)))
			}
		}
	}
}
