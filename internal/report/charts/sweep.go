package charts

import (
	"cmp"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/report/phrase"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/plots"
)

// Past mostLines, or as many strategies as there are dashes, a chart shows each engine's best strategy alone.
// Past mostCurves, further charts are left to the table.
const (
	mostLines  = 12
	mostDashes = 4
	mostCurves = 24
)

// logAxisFrom is the ratio of an axis's ends from which its small values would crowd together.
const logAxisFrom = 30

// layOutAxis returns a panel for an axis, and the place of each of its values.
func layOutAxis(a results.Axis) (plots.Panel, []float64) {
	p := plots.Panel{XLabel: a.Key}
	xs, seconds, numeric := a.Numbers()
	switch {
	case !numeric:
		for i, label := range a.Values {
			xs = append(xs, float64(i))
			p.XTicks = append(p.XTicks, plots.Tick{At: xs[i], Label: label})
		}
		return p, xs
	case a.Key == "attainment":
		for i, share := range xs {
			xs[i] = nines(share)
			p.XTicks = append(p.XTicks, plots.Tick{At: xs[i], Label: units.Percent(share)})
		}
		return p, xs
	case seconds:
		unit, name := plots.TimeUnit(slices.Max(xs))
		for i := range xs {
			xs[i] /= unit
		}
		p.XLabel += ", " + strings.ToLower(name)
	case a.Multiplies:
		p.XLabel += ", times the scenario's"
	}
	p.LogX = slices.Min(xs) > 0 && slices.Max(xs) > logAxisFrom*slices.Min(xs)
	if p.LogX {
		p.XLabel += " (logarithmic)"
	}
	return p, xs
}

// Sweep has a workload's cost along the first axis, once for each combination of the others.
func Sweep(s *results.Sweep, workload string) (all []Chart) {
	for points := range slices.Chunk(s.Points, len(s.Axes[0].Values)) {
		if points[0].Values == nil || len(all) == mostCurves {
			break
		}
		heading := plots.Heading{
			Title: "Annual cost of " + workload + " against " + s.Axes[0].Key,
			Subtitle: "Each dot is tuned anew, and is left out where it misses the SLO; " +
				"lines of equal cost hide each other",
		}
		if s.HasOutlook() {
			heading.Subtitle = "Each dot is a median, tuned anew, and is left out where it misses the SLO or the " +
				"confidence; lines of equal cost hide each other"
		}
		for i, other := range s.Axes[1:] {
			heading.Title += ", at " + other.Key + " " + points[0].Values[i+1]
		}
		all = append(all, panel(heading, sweepPanel(s, workload, points), "sweep", workload))
	}
	return all
}

func sweepPanel(s *results.Sweep, workload string, points []results.Point) plots.Panel {
	strategies := s.Strategies
	if len(s.Engines)*len(strategies) > mostLines || len(strategies) > mostDashes {
		strategies = []string{""}
	}
	p, xs := layOutAxis(s.Axes[0])
	p.YLabel = string(s.Currency) + " a year"
	for e, engine := range s.Engines {
		if !s.Serves(engine, workload) {
			continue
		}
		for dash, strategy := range strategies {
			name := engine + " with " + cmp.Or(strategy, "its best strategy")
			line := plots.Series{Name: name, Style: plots.Joined, Colour: EngineColour(e), Dash: dash}
			for i, point := range points {
				if r := point.Best(workload, engine, strategy); r != nil {
					addPoint(&line, xs[i], r.Cost().Expected().Dollars())
				}
			}
			p.Series = append(p.Series, line)
		}
	}
	return p
}

// Phases has what removing each phase of a cold start would save on one workload.
func Phases(s *results.Sweep, workload string, savings []results.PhaseSaving) Chart {
	c := &plots.Bars{
		XLabel: string(s.Currency) + " a year", Currency: s.Currency.Symbol(), PartNames: []string{"saving"},
	}
	c.Title = "Saving on " + workload + " from removing one phase of a cold start"
	c.Subtitle = "Against the same engine today, with its strategies tuned anew"
	for _, p := range savings {
		length := 0.0
		if p.Saving != nil {
			length = max(0, p.Saving.Dollars())
		}
		c.Bars = append(c.Bars, plots.Bar{
			Label: p.Engine + ": " + p.Phase + ", " + units.Duration(p.Seconds),
			Note:  phrase.IfMet(p.Saving, s.Currency.Amount),
			Parts: []float64{length}, Colour: EngineColour(slices.Index(s.Engines, p.Engine)),
		})
	}
	return Chart{Heading: &c.Heading, Plot: c, Data: c.Data, Name: []string{"phases", workload}}
}

// Tornado has how far each input of a sensitivity study moves the budget.
func Tornado(s *results.Sweep) Chart {
	c := &plots.Tornado{XLabel: "Change in the budget, " + string(s.Currency) + " a year"}
	c.Title = "What moves the budget of " + phrase.AYear(s.Currency, s.Base().Cost())
	c.Subtitle = "One input at a time, with everything tuned anew"
	end := func(e results.End) plots.End {
		drawn := plots.End{Note: units.Plain(e.Factor) + "x: " + phrase.IfMet(e.Change, s.Currency.Change)}
		if e.Change == nil {
			return drawn
		}
		drawn.Change = e.Change.Dollars()
		if len(e.Winners) > 0 {
			drawn.Note += ", new winner"
		}
		return drawn
	}
	for _, swing := range s.Swings() {
		label := strings.ReplaceAll(swing.Input, "_", " ")
		c.Swings = append(c.Swings, plots.Swing{Label: label, Low: end(swing.Low), High: end(swing.High)})
	}
	return Chart{Heading: &c.Heading, Plot: c, Data: c.Data, Name: []string{"tornado"}}
}
