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
	rows := make([]*results.Row, len(scales)*len(today))
	err := inParallel(ctx, o.Jobs, len(rows), func(ctx context.Context, i int) (err error) {
		i = len(rows) - 1 - i // the heaviest first
		rows[i], err = p.retune(ctx, today[i%len(today)], scales[i/len(today)], Options{Jobs: 1, Quick: o.Quick})
		return err
	})
	if err != nil {
		return err
	}
	p.SetForecast(scales, slices.Collect(slices.Chunk(rows, len(today))))
	return nil
}

// retune plans a row's engine and strategy for a multiple of its traffic.
func (p *Plan) retune(ctx context.Context, r *results.Row, scale float64, o Options) (*results.Row, error) {
	if scale == 1 {
		return r, nil
	}
	return p.planRow(ctx, o, only(r), scenario.ScaleTraffic(scale))
}
