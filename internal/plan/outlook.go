package plan

import (
	"context"

	"github.com/surgeplan/surgeplan/internal/bursts"
	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/robust"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/internal/workers"
)

const (
	// shortestHistory is two weeks, less a little since logs end early.
	shortestHistory = 1.99 * units.Week
	// longestTuned is as far back as futures are drawn from.
	longestTuned = 8 * units.Week
)

// futuresOf prices a row's futures with the commitment that it has bought.
func futuresOf(row *results.Row, c *robust.Candidate, o *robust.Outlook) (all []results.Future) {
	for i, drawn := range o.Futures() {
		f := results.Future{Run: o.Runs[i], From: drawn.From, Speed: drawn.Speed, Factor: o.CostFactor}
		f.Annual = futureCost(row, c, f)
		all = append(all, f)
	}
	return all
}

func outlookOf(o *robust.Outlook, futures []results.Future) *results.Outlook {
	var costs []finance.Cents
	for _, f := range futures {
		costs = append(costs, f.Annual)
	}
	outlook := results.NewOutlook(costs, o.Held, o.Replayed, o.Runs[0].Span)
	outlook.MostAsked = o.MostAsked()
	return outlook
}

// priceSafety sets a recommendation against the settings that the trace alone would have given.
func (p *Plan) priceSafety(ctx context.Context, w *results.Workload, _ Options) error {
	row := w.Recommended()
	unsafe, err := p.candidates[row].Unsafe(ctx)
	if unsafe != nil {
		w.SetSafety(outlookOf(unsafe, futuresOf(row, p.candidates[row], unsafe)))
	}
	return err
}

// planRow plans a variation of the scenario that has one row.
func (p *Plan) planRow(ctx context.Context, o Options, changes ...scenario.Change) (*results.Row, error) {
	return RunRow(ctx, p.Scenario, o, changes...)
}

// holdOut tunes the recommendation's engine and strategy without the last week, and then replays that week.
func (p *Plan) holdOut(ctx context.Context, w *results.Workload, o Options) error {
	row, span := w.Recommended(), w.Trace.Span
	if w.Confidence == 0 || span < shortestHistory || !w.HasTrafficAround(span-units.Week, longestTuned) {
		return nil
	}
	split := span - units.Week
	tuned, err := p.planRow(ctx, o, only(row), scenario.During(max(0, split-longestTuned), split))
	if err != nil || tuned.Outlook == nil {
		return err
	}
	held := scenario.ChangeStrategies(func(s *scenario.Strategy) {
		fleet := s.Fleet
		s.Settings = tuned.Settings.OpeningAs(row.Strategy.Settings)
		s.Fleet = fleet
	})
	last, err := p.planRow(ctx, o, only(row), scenario.During(split, span), held,
		scenario.WithoutMargin(), scenario.WithConfidence(0))
	if err != nil {
		return err
	}
	w.SetHoldout(tuned, last, tuned.Bill.AnnualOn(last.Run, tuned.Run, p.candidates[row].Terms()))
	return nil
}

// weighBursts tunes the recommendation again for each end of the range of a series' unknown bursts.
func (p *Plan) weighBursts(ctx context.Context, w *results.Workload, o Options) error {
	if !w.Traffic.GuessesBursts() {
		return nil
	}
	o.Quick, o.rough = true, true
	ends := []bursts.Spectrum{{}, bursts.Burstiest()}
	rows := make([]*results.Row, len(ends))
	err := workers.Each(ctx, len(ends), func(ctx context.Context, i int) (err error) {
		rows[i], err = p.planRow(ctx, o, only(w.Recommended()), scenario.AssumeBursts(ends[i]))
		return err
	})
	if err == nil {
		w.SetBursts(rows[0], rows[1])
	}
	return err
}
