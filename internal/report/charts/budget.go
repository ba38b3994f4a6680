package charts

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/report/phrase"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/plots"
)

// colourOfAll is the engine's colour if the rows have one engine, and else none of theirs.
func colourOfAll(rows []*results.Row) plots.Colour {
	if slices.ContainsFunc(rows, func(r *results.Row) bool { return r.Engine.Name != rows[0].Engine.Name }) {
		return plots.Neutral
	}
	return RowColour(rows[0])
}

// LoadDuration has how long each number of a pool's GPUs is needed, and how many are committed in the first month.
func LoadDuration(plan *results.Plan, pool finance.GPUPool) Chart {
	gpu := strings.ToUpper(pool.GPU)
	hours := pool.Curve.Hours()
	colour := colourOfAll(plan.Budget.RowsOn(pool.GPU))
	curve := plots.Series{Name: "GPUs billed, other than spot", Style: plots.Steps, Colour: colour}
	for i, l := range pool.Curve {
		addPoint(&curve, hours[i], l.GPUs)
	}
	year := hours[len(hours)-1]
	addPoint(&curve, year, curve.Y[len(curve.Y)-1])
	p := plots.Panel{
		XLabel: "Hours a year in which at least so many are needed", YLabel: gpu + " GPUs", WholeY: true,
		Series: []plots.Series{curve},
	}
	heading := plots.Heading{
		Title:    "Load-duration curve of the " + gpu + " at today's traffic",
		Subtitle: "No reserved price is given, so nothing is committed",
	}
	if gpus, _ := plan.Forecast.Contracts().On(pool.GPU).In(1); gpus > 0 {
		heading.Subtitle = "GPUs below the dashed line are paid for in every hour"
		p.Series = append(p.Series, plots.Series{
			Name:  fmt.Sprintf("committed or owned in %s: %.0f", phrase.Month(plan, 1), gpus),
			Style: plots.Dashed, Colour: plots.Neutral, X: []float64{0, year}, Y: []float64{gpus, gpus},
		})
	}
	if threshold := pool.Price.Threshold(); pool.Price.Reserved > 0 {
		heading.Subtitle = "A GPU that is needed beyond the threshold is cheaper reserved"
		p.Series = append(p.Series, plots.Series{
			Name: "threshold: " + units.Count(threshold) + " hours", Colour: plots.Neutral, Dash: 2,
			X: []float64{threshold, threshold}, Y: []float64{0, pool.Curve[0].GPUs},
		})
	}
	c := panel(heading, p, "load-duration", pool.GPU)
	// A step is drawn from where it begins, but the hours in which so many GPUs are needed are where it ends.
	data := p
	data.Series = slices.Clone(p.Series)
	data.Series[0].X = hours[1:]
	c.Data = plots.Panels{Panels: []plots.Panel{data}}.Data
	return c
}

// mostMonthTicks is as many labels as fit the axis.
const mostMonthTicks = 12

// byMonth returns a panel whose X axis is the months of the forecast.
func byMonth(plan *results.Plan, yLabel string) plots.Panel {
	p, months := plots.Panel{XLabel: "Month", YLabel: yLabel}, plan.Forecast.Horizon()
	every := 1 + (months-1)/mostMonthTicks
	for month := 1; month <= months; month++ {
		label := fmt.Sprint(month)
		if !plan.Scenario.Start.IsZero() {
			label = plan.Scenario.MonthStart(month).Format("Jan 2006")
		}
		if (month-1)%every != 0 {
			label = ""
		}
		p.XTicks = append(p.XTicks, plots.Tick{At: float64(month), Label: label})
	}
	return p
}

// Months has the forecast's cost by month.
func Months(plan *results.Plan) Chart {
	f, colour := plan.Forecast, colourOfAll(plan.Budget.Rows)
	amortised := plots.Series{Name: "amortised", Style: plots.Joined, Colour: colour}
	high := plots.Series{Name: "P90", Colour: colour, Dash: 1}
	low := plots.Series{Name: "P10", Colour: colour, Dash: 2}
	cash := plots.Series{Name: "cash", Style: plots.Dots, Colour: cashColour}
	for _, m := range f.Months() {
		month := float64(m.Number)
		addPoint(&amortised, month, m.Amortised.Dollars())
		addPoint(&high, month, m.Range.P90.Dollars())
		addPoint(&low, month, m.Range.P10.Dollars())
		addPoint(&cash, month, m.Cash.Dollars())
	}
	p := byMonth(plan, string(plan.Scenario.Currency)+" a month")
	p.Series = []plots.Series{amortised}
	if f.Budget().Varies() {
		p.Series = append(p.Series, high, low)
	}
	if f.Prepays() {
		p.Series = append(p.Series, cash)
	}
	heading := plots.Heading{Title: "Cost by month", Subtitle: strings.TrimSuffix(phrase.Growth(f.Growth), ".")}
	return panel(heading, p, "months")
}

// The colours of what is no engine's, in charts that show no engine.
const cashColour, paidColour, committedColour, quotaColour plots.Colour = 4, 3, 1, 2

// Cover has one GPU type's commitments by month, against its use and its quota.
func Cover(plan *results.Plan, gpu string) Chart {
	f := plan.Forecast
	paid := plots.Series{Name: "signed or owned today", Style: plots.Steps, Colour: paidColour, Dash: 2}
	committed := plots.Series{Name: "with the commitments to sign", Style: plots.Steps, Colour: committedColour}
	mean := plots.Series{Name: "in use on average", Style: plots.Joined, Colour: plots.Neutral}
	for month := 1; month <= f.Horizon(); month++ {
		before, _ := f.Paid.On(gpu).In(month)
		after, _ := f.Contracts().On(gpu).In(month)
		addPoint(&paid, float64(month), before)
		addPoint(&committed, float64(month), after)
		addPoint(&mean, float64(month), f.CurveIn(month, f.Growth.Middle, gpu).Above(0))
	}
	p := byMonth(plan, strings.ToUpper(gpu)+" GPUs")
	p.WholeY, p.Series = true, []plots.Series{mean}
	if len(f.Purchases.On(gpu)) > 0 {
		p.Series = append(p.Series, committed)
	}
	if len(f.Paid.On(gpu)) > 0 {
		p.Series = append(p.Series, paid)
	}
	for _, q := range f.Quotas {
		if q.GPU == gpu {
			p.Series = append(p.Series, quotaSeries(q, f.Growth.Middle)...)
		}
	}
	heading := plots.Heading{
		Title:    "Commitments and use of the " + strings.ToUpper(gpu) + " by month",
		Subtitle: "At a growth of " + units.Percent(f.Growth.Middle) + " a month",
	}
	return panel(heading, p, "commitments", gpu)
}

func quotaSeries(q results.QuotaOutlook, growth float64) []plots.Series {
	needed := plots.Series{Name: "smallest quota that holds", Style: plots.Joined, Colour: quotaColour}
	for i, gpus := range q.At(growth).Needed {
		addPoint(&needed, float64(i+1), float64(gpus))
	}
	return []plots.Series{needed, {
		Name: "quota", Style: plots.Dashed, Colour: quotaColour,
		X: []float64{1, float64(len(needed.X))}, Y: []float64{float64(q.Quota), float64(q.Quota)},
	}}
}

// Bridge has the steps from the workloads' own costs to the budget.
func Bridge(plan *results.Plan) Chart {
	u := plan.Scenario.Currency
	c := &plots.Waterfall{XLabel: string(u) + " a year", Currency: u.Symbol()}
	c.Heading = plots.Heading{Title: "From the workloads' own costs to the budget"}
	for _, s := range plan.Bridge() {
		step := plots.WaterfallStep{Label: s.Label, Note: u.Change(s.Amount), Value: s.Amount.Dollars(), Total: s.Total}
		if s.Total {
			step.Note = u.Amount(s.Amount)
		}
		if s.Key != results.StepWorkload || len(plan.Budget.Rows) == 1 {
			c.Steps = append(c.Steps, step)
		}
	}
	return Chart{Heading: &c.Heading, Plot: c, Data: c.Data, Name: []string{"bridge"}}
}

// API has the cost of hosting and of the API against the volume.
func API(w *results.Workload) Chart {
	best := w.Recommended()
	hosted := plots.Series{Name: best.Label(), Style: plots.Joined, Colour: RowColour(best)}
	bought := plots.Series{Name: "API", Colour: plots.Neutral}
	byTraffic := func(a, b results.Volume) int { return cmp.Compare(a.Traffic, b.Traffic) }
	for _, v := range slices.SortedFunc(slices.Values(w.API.Points), byTraffic) {
		addPoint(&bought, w.TokensAMonthAt(v.Traffic), v.API.Dollars())
		if v.MeetsSLO {
			addPoint(&hosted, w.TokensAMonthAt(v.Traffic), v.Hosted.Dollars())
		}
	}
	today := plots.Series{
		Name: "today's traffic", Style: plots.Vertical, Colour: plots.Neutral, X: []float64{w.TokensAMonth()},
	}
	heading := plots.Heading{
		Title:    "Hosting " + w.Name + " against the API" + phrase.OnTheTrace(w),
		Subtitle: "Each dot is what hosting adds to the year, simulated and tuned anew; logarithmic scales",
	}
	return panel(heading, plots.Panel{
		XLabel: "Tokens a month, input and output", YLabel: string(w.Currency) + " a year", LogX: true, LogY: true,
		Series: []plots.Series{hosted, bought, today},
	}, "api", w.Name)
}
