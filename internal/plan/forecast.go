package plan

import (
	"context"
	"slices"

	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/scenario"
)

// growthLevels is how many volumes a forecast simulates at the middle growth, today's included.
// Months between them are interpolated.
const growthLevels = 4

// levelsOf lists the multiples of today's traffic to simulate, starting with 1. A range of growth adds its ends.
func levelsOf(s *scenario.Spec) []float64 {
	scales := []float64{1}
	for i, levels := 1, min(growthLevels, s.Months); i < levels && s.Growth.Middle != 0; i++ {
		scales = append(scales, finance.TrafficIn(1+i*(s.Months-1)/(levels-1), s.Growth.Middle))
	}
	for _, growth := range []float64{s.Growth.Low, s.Growth.High} {
		if last := finance.TrafficIn(s.Months, growth); last < slices.Min(scales) || last > slices.Max(scales) {
			scales = append(scales, last)
		}
	}
	return scales
}

// forecast tunes the recommendations anew for a few of the months' traffic.
func (p *Plan) forecast(ctx context.Context, o Options) error {
	today := p.Budget.Rows
	if len(today) == 0 {
		return nil
	}
	scales := levelsOf(p.Scenario)
	rows := make(lineup, len(scales)*len(today))
	err := inParallel(ctx, o.Jobs, len(rows)-len(today), func(ctx context.Context, i int) (err error) {
		i = len(rows) - 1 - i // the heaviest first
		r, scale := today[i%len(today)], scales[i/len(today)]
		rows[i], err = p.planReplayable(ctx, Options{Jobs: 1, Quick: o.Quick}, only(r), scenario.ScaleTraffic(scale))
		return err
	})
	if err != nil {
		return err
	}
	grown := slices.Collect(slices.Chunk(rows, len(today)))[1:]
	levels := [][]*results.Row{today}
	for _, l := range grown {
		levels = append(levels, rowsOf(l))
	}
	packed, err := p.packGrowth(ctx, grown)
	if err == nil {
		p.SetForecast(scales, levels, packed)
	}
	return err
}

// packGrowth replays today's level and the grown ones on shared nodes with no limit, and keeps their lineups.
// What sharing saves today is no guide to a later month: two fleets that each fill a quarter of a node need a second
// long before either does alone.
func (p *Plan) packGrowth(ctx context.Context, grown []lineup) ([]results.Packed, error) {
	if !p.SharesNodes() {
		return nil, nil
	}
	running := p.running()
	p.lineups = append([]lineup{running}, grown...)
	if len(grown) == 0 {
		return nil, nil
	}
	budgeted := slices.DeleteFunc(slices.Clone(running), func(r replayable) bool {
		return slices.Contains(p.Budget.Missing, r.Workload.Name)
	})
	packed, _, err := p.packLevels(ctx, append([]lineup{budgeted}, grown...), nil)
	return packed, err
}

// retune plans a row's engine and strategy for a multiple of its traffic.
func (p *Plan) retune(ctx context.Context, r *results.Row, scale float64, o Options) (replayable, error) {
	if scale == 1 {
		return p.replayable(r), nil
	}
	return p.planReplayable(ctx, o, only(r), scenario.ScaleTraffic(scale))
}
