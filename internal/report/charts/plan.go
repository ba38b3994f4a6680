package charts

import (
	"fmt"
	"math"

	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/report/phrase"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/plots"
)

// Cost has a bar for each row, split by what it pays for.
func Cost(w *results.Workload) Chart {
	c := &plots.Bars{
		XLabel: string(w.Currency) + " a year", Currency: w.Currency.Symbol(), PartNames: finance.PartNames,
	}
	c.Title = "Annual cost of " + w.Name + phrase.OnTheTrace(w) + ", by what it pays for"
	c.Subtitle = "SLO: " + phrase.SLO(w.SLO)
	if w.Classes != nil {
		c.Subtitle = "Each class is held to its own SLO"
	}
	for _, r := range w.Rows {
		bar := plots.Bar{
			Label: r.Label(), Note: w.Currency.Amount(r.Bill.Annual), Colour: RowColour(r), Faded: r.Rank() == 0,
		}
		switch {
		case !r.MeetsSLO:
			bar.Note += ", misses the SLO"
		case r.Doubtful():
			bar.Note += ", too likely to miss"
		case r.Reference():
			bar.Note += ", reference only"
		case r == w.Recommended():
			bar.Note += ", recommended"
		case r == w.Baseline:
			bar.Note += ", baseline"
		}
		for _, part := range r.Bill.Parts {
			bar.Parts = append(bar.Parts, part.Dollars())
		}
		c.Bars = append(c.Bars, bar)
	}
	return Chart{Heading: &c.Heading, Plot: c, Data: c.Data, Name: []string{"cost", w.Name}}
}

// ofPool returns a chart's title and the parts of its name, with the role of a row that is one pool of two.
func ofPool(r *results.Row, title string, name ...string) (string, []string) {
	if role := r.Role.String(); role != "" {
		name[0] += "-" + role
		return title + ", " + role + " pool", name
	}
	return title, name
}

// Timeline has the demand and replicas of one pool over the whole trace.
func Timeline(r *results.Row) Chart {
	w, timeline := r.Workload, r.Run.Timeline
	verdict := "meets"
	if !r.MeetsSLO {
		verdict = "misses"
	}
	c := &plots.Timeline{Step: timeline.Step, Span: r.Run.Span, Demand: r.ReplicasNeeded(), Colour: RowColour(r)}
	c.Title = fmt.Sprintf("Demand and replicas of %s: %s", w.Name, r.Label())
	c.Subtitle = fmt.Sprintf("It %s the SLO at %s; %s a year%s; means over %s", verdict,
		units.Attained(r.Run.Requests.Attainment()), w.Currency.Amount(r.Bill.Annual), phrase.OnTheTrace(w),
		units.Duration(timeline.Step))
	for _, bin := range timeline.Bins {
		c.Ready = append(c.Ready, bin.Ready)
		c.Billed = append(c.Billed, bin.Billed)
	}
	for _, s := range w.Spikes {
		c.Spikes = append(c.Spikes, [2]float64{s.Start, s.End})
	}
	var name []string
	c.Title, name = ofPool(r, c.Title, "timeline", w.Name, r.Engine.Name, r.Strategy.Name)
	return Chart{Heading: &c.Heading, Plot: c, Data: c.Data, Name: name}
}

// Zoom is the timeline around a row's worst spike.
func Zoom(r *results.Row) Chart {
	z := r.Zoom()
	c := &plots.Timeline{
		Step: z.Step, Span: z.End - z.Start, Ready: z.Ready, Billed: z.Live, Demand: z.Demand,
		Colour: RowColour(r), NotReady: "starting or draining",
	}
	if z.Start > 0 {
		c.Origin = units.Duration(z.Start) + " into the trace"
	}
	what := "busiest minute"
	if z.Spike != nil {
		what = "worst spike"
		c.Spikes = [][2]float64{{z.Spike.Start - z.Start, z.Spike.End - z.Start}}
	}
	c.Title = fmt.Sprintf("Around the %s of %s: %s", what, r.Workload.Name, r.Label())
	c.Subtitle = fmt.Sprintf("%s in this window missed the SLO; a cold start takes %s; demand is by the minute",
		units.Plural(z.Missed, "request"), units.Duration(r.ColdStart))
	var name []string
	c.Title, name = ofPool(r, c.Title, "zoom", r.Workload.Name)
	return Chart{Heading: &c.Heading, Plot: c, Data: c.Data, Name: name}
}

// mostCrossings is as many as the breakeven chart has room to list.
const mostCrossings = 6

// Breakeven has the tokens that each engine delivers after a scale-up.
func Breakeven(w *results.Workload) Chart {
	c := &plots.CatchUp{YLabel: "Output tokens for each " + w.Currency.Symbol() + "1 an hour"}
	c.Title = "Tokens delivered after a scale-up, for " + w.Name
	c.Subtitle = "Each engine at its sustained rate, for equal money"
	c.MeanSpike, _ = w.Spikes.MeanSeconds()
	for _, e := range w.Engines {
		ramp := e.Ramp()
		name := fmt.Sprintf("%s (starts in %s)", e.Name, units.Duration(ramp.ColdStart))
		if ramp.Rate == 0 {
			name = e.Name + " (cannot meet the SLO)"
		}
		c.Ramps = append(c.Ramps, plots.Ramp{Name: name, Start: ramp.ColdStart, Rate: ramp.Rate})
	}
	for _, b := range w.Overtakings(mostCrossings) {
		label := fmt.Sprintf("Breakeven at %s: %s overtakes %s", phrase.HoursAndMinutes(b.Seconds), b.Faster, b.Slower)
		if b.Split {
			label += ", with an ideal ratio of pools"
		}
		c.Breakevens = append(c.Breakevens, plots.Crossing{Label: label, Seconds: b.Seconds, Tokens: b.Tokens})
	}
	if len(c.Breakevens) == 0 && len(w.Engines) > 1 {
		c.Subtitle += "; none starts behind and then overtakes another, so there is no breakeven"
	}
	return Chart{Heading: &c.Heading, Plot: c, Data: c.Data, Name: []string{"breakeven", w.Name}}
}

// nines puts a share on an axis where 90%, 99% and 99.9% are equally far apart. The axis ends at seven nines.
func nines(share float64) float64 { return -math.Log10(max(1-share, 1e-7)) }

// Latency has each engine's percentiles under its best strategy.
func Latency(w *results.Workload) Chart {
	return latency(w, w.Name, "latency", w.SLO, func(run *stats.Result) stats.Spread { return run.Spread })
}

// Latencies is Latency, or one such chart for each class.
func Latencies(w *results.Workload) (all []Chart) {
	if w.Classes == nil {
		return []Chart{Latency(w)}
	}
	for i, class := range w.Classes {
		spread := func(run *stats.Result) stats.Spread { return run.Classes[i].Run.Spread }
		kind := fmt.Sprint("latency-class-", i+1)
		all = append(all, latency(w, w.Name+", class "+class.Name, kind, class.SLO, spread))
	}
	return all
}

func latency(w *results.Workload, subject, kind string, slo stats.SLO, spread func(*stats.Result) stats.Spread) Chart {
	all := []plots.Panel{
		latencyPanel(w, "TTFT, seconds", 1, slo.TTFT, func(r *stats.Result) []float64 { return spread(r).TTFT }),
		latencyPanel(w, "TPOT, milliseconds", 1e3, slo.TPOT, func(r *stats.Result) []float64 { return spread(r).TPOT }),
		latencyPanel(w, "End to end, seconds", 1, slo.EndToEnd,
			func(r *stats.Result) []float64 { return spread(r).EndToEnd }),
	}
	c := panels(plots.Heading{
		Title:    "Latency of " + subject,
		Subtitle: "Each engine under its best strategy; completed requests only; logarithmic scales",
	}, all, kind, w.Name)
	c.Data = func() plots.Table { return latencyData(all) }
	return c
}

// latencyPanel multiplies seconds by unit.
func latencyPanel(
	w *results.Workload, label string, unit, limit float64, of func(*stats.Result) []float64,
) plots.Panel {
	p := plots.Panel{XLabel: "Percentile", YLabel: label, LogY: true}
	for _, share := range []float64{0, 0.9, 0.99, 0.999} {
		p.XTicks = append(p.XTicks, plots.Tick{At: nines(share), Label: units.Plain(units.Round(100*share, 6))})
	}
	for _, choice := range w.Choices() {
		colour := RowColour(choice.Row)
		s := plots.Series{Name: choice.Label(), Colour: colour, Dash: int(colour-1) % 3}
		for i, seconds := range of(choice.Run) {
			addPoint(&s, nines(choice.Run.Spread.Shares[i]), seconds*unit)
		}
		p.Series = append(p.Series, s)
	}
	if limit > 0 && !math.IsInf(limit, 1) {
		p.Series = append(p.Series, plots.Series{
			Name: "SLO limit", Style: plots.Dashed, Colour: plots.Neutral,
			X: []float64{0, 3}, Y: []float64{limit * unit, limit * unit},
		})
	}
	return p
}

// latencyData has the percentiles themselves, where the panels have their places on the axis.
func latencyData(all []plots.Panel) plots.Table {
	t := plots.Table{{"series", "percentile", "measure", "value"}}
	for _, p := range all {
		for _, s := range p.Series {
			for i, x := range s.X {
				t = append(t, []any{s.Name, units.Round(100-100*math.Pow(10, -x), 6), p.YLabel, s.Y[i]})
			}
		}
	}
	return t
}

// Backtest has the simulated replicas beside those that ran.
func Backtest(b *results.Backtest) Chart {
	unit, name := plots.TimeUnit(b.Row.Run.Span)
	observed := plots.Series{Name: "observed"}
	simulated := plots.Series{Name: "simulated, as a mean over each observation"}
	for _, s := range b.Stretches {
		for _, seconds := range []float64{s.Start, s.End} {
			addPoint(&observed, seconds/unit, s.Observed)
			addPoint(&simulated, seconds/unit, s.Simulated)
		}
	}
	heading := plots.Heading{Title: "Simulated and observed replicas: " + b.Row.Label(), Subtitle: phrase.Backtest(b)}
	return panel(heading, plots.Panel{
		XLabel: name + " from the start", YLabel: "Replicas (" + b.Counted() + ")",
		Series: []plots.Series{observed, simulated},
	}, "backtest")
}
