package plan

import (
	"context"
	"slices"

	"github.com/surgeplan/surgeplan/internal/evaluate"
	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/quota"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/internal/workers"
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
	packs := len(scales) > 1 && p.SharesNodes()
	rows := make([]*results.Row, len(scales)*len(today))
	cases := make([]evaluate.Case, len(rows))
	err := inParallel(ctx, o.Jobs, len(rows), func(ctx context.Context, i int) error {
		i = len(rows) - 1 - i // the heaviest first
		r, scale := today[i%len(today)], scales[i/len(today)]
		if scale == 1 {
			rows[i] = r
			return nil
		}
		grown, err := p.Scenario.With(only(r), scenario.ScaleTraffic(scale))
		if err != nil {
			return err
		}
		own, err := Run(ctx, grown, Options{Jobs: 1, Quick: o.Quick})
		if err != nil {
			return err
		}
		rows[i] = own.Workloads[0].Rows[0]
		if packs {
			cases[i] = own.candidates[rows[i]].Case
		}
		return nil
	})
	if err != nil {
		return err
	}
	levels := slices.Collect(slices.Chunk(rows, len(today)))
	var packed [][]*stats.Result
	if packs {
		copy(cases, p.runningCases())
		if packed, err = p.packLevels(ctx, levels, slices.Collect(slices.Chunk(cases, len(today)))); err != nil {
			return err
		}
	}
	p.SetForecast(scales, levels, packed)
	return nil
}

// runningCases returns what each of the budget's workloads runs under the quota.
func (p *Plan) runningCases() (cases []evaluate.Case) {
	for _, t := range p.Cluster.Tenants {
		if t.Workload.Recommended() != nil {
			cases = append(cases, p.candidates[t.Row].Case)
		}
	}
	return cases
}

// packLevels replays each level's rows on one pool of nodes with no limit. What sharing nodes saves today is no
// guide to a later month: two fleets that each fill a quarter of a node need a second long before either does alone.
func (p *Plan) packLevels(
	ctx context.Context, levels [][]*results.Row, cases [][]evaluate.Case,
) ([][]*stats.Result, error) {
	clock := evaluate.SharedClock(p.Scenario.Workloads)
	runs := make([][]*stats.Result, len(levels))
	err := workers.Each(ctx, len(levels), func(ctx context.Context, level int) error {
		var choice quota.Choice
		for i, c := range cases[level] {
			choice = append(choice, p.option(levels[level][i], c))
		}
		cluster, err := quota.New(ctx, clock, choice)
		if err != nil {
			return err
		}
		outcome, err := cluster.Run(ctx, choice, nil)
		if err == nil {
			runs[level] = outcome.Runs
		}
		return err
	})
	return runs, err
}

// retune plans a row's engine and strategy for a multiple of its traffic.
func (p *Plan) retune(ctx context.Context, r *results.Row, scale float64, o Options) (*results.Row, error) {
	if scale == 1 {
		return r, nil
	}
	return p.planRow(ctx, o, only(r), scenario.ScaleTraffic(scale))
}
