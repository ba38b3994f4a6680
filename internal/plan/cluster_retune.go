package plan

import (
	"context"

	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/quota"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/strategy"
	"github.com/surgeplan/surgeplan/internal/workers"
)

// retuneAll looks for a choice that fits. It takes the outcome of the workloads' own choices, which do not.
// Any workload may run another of its rows. Autoscalers first divide the quota among them, and if that cannot be done
// or does not help, are tuned to hold as little as they can.
func (s *sharing) retuneAll(ctx context.Context, own *quota.Outcome) (*quota.Outcome, error) {
	others := make([][]*quota.Option, len(s.Workloads))
	for i, w := range s.Workloads {
		for _, r := range w.Rows[1:] {
			if r.Rank() > 0 {
				others[i] = append(others[i], s.optionOf(r))
			}
		}
	}
	if err := s.Offer(ctx, others); err != nil {
		return nil, err
	}
	scalers, err := s.scalers(ctx)
	if err != nil {
		return nil, err
	}
	if shares := s.divide(own, scalers); len(shares) > 0 {
		if fit, err := s.fitWith(ctx, shares); err != nil || fit.Holds() {
			return fit, err
		}
	}
	return s.fitWith(ctx, s.leanest(scalers))
}

// fitWith offers the cluster the retunings that meet the SLO, and fits it.
func (s *sharing) fitWith(ctx context.Context, retunings []retuning) (*quota.Outcome, error) {
	plans := make([]*Plan, len(retunings))
	err := workers.Each(ctx, len(retunings), func(ctx context.Context, i int) (err error) {
		plans[i], err = s.retuneOne(ctx, retunings[i])
		return err
	})
	if err != nil {
		return nil, err
	}
	options := make([][]*quota.Option, len(s.Workloads))
	for i, r := range retunings {
		row := plans[i].Workloads[0].Rows[0]
		if !row.MeetsSLO || !row.Confident() && !r.tailored {
			continue
		}
		s.candidates[row] = plans[i].candidates[row]
		row.Workload, row.Engine = r.row.Workload, r.row.Engine
		o := s.optionOf(row)
		o.Tailored = r.tailored
		options[r.workload] = append(options[r.workload], o)
	}
	if err := s.Offer(ctx, options); err != nil {
		return nil, err
	}
	return s.Fit(ctx, s.limits)
}

// retuneOne returns a plan of one row.
func (s *sharing) retuneOne(ctx context.Context, r retuning) (*Plan, error) {
	o := s.options
	o.Traffic = s.candidates[r.row].Traffic
	plan := func(changes ...scenario.Change) (*Plan, error) {
		return runVaried(ctx, s.Scenario, o, append([]scenario.Change{only(r.row)}, changes...)...)
	}
	if r.most == nil {
		lean, err := plan(onDemandOnly)
		if err != nil {
			return nil, err
		}
		return plan(holding(lean.Workloads[0].Rows[0]))
	}
	capped := scenario.ChangeStrategies(func(given *scenario.Strategy) { given.Settings = r.capped(given.Settings) })
	if s.isLargeCluster() && followsMetrics(r.row) {
		// Lowering only the max takes a small part of the time of a search, and a static row can stand in if it fails.
		held, err := plan(holding(r.row), capped)
		if err != nil || held.Workloads[0].Recommended() != nil || r.staticRow() != nil {
			return held, err
		}
	}
	return plan(capped)
}

// holding gives a strategy the settings of a row, but for those that follow from the traffic.
func holding(tuned *results.Row) scenario.Change {
	return scenario.ChangeStrategies(func(given *scenario.Strategy) {
		fleet := given.Fleet
		given.Settings = tuned.Settings.OpeningAs(given.Settings)
		given.Fleet = fleet
	})
}

// capped lowers the max of each pool that is to give up some of its peak.
func (r retuning) capped(s strategy.Settings) strategy.Settings {
	lower := func(index int, pool strategy.Settings) strategy.Settings {
		if r.most[index] < r.pools[index].peak {
			pool.Max, pool.GivenMax = max(1, min(pool.Max, r.most[index]-pool.Pool.Spare)), true
			pool.Min = min(pool.Min, pool.Max)
		}
		return pool
	}
	if len(r.pools) == 1 {
		return lower(0, s)
	}
	split := s.ForSplit()
	for i, pool := range split.Pools() {
		split = split.WithPool(i, lower(i, pool))
	}
	return split
}

// onDemandOnly prices every GPU-hour alike, so that a tuner minimises them.
func onDemandOnly(s *scenario.Spec) error {
	s.Paid = nil
	s.Engines = []*scenario.Engine{s.Engines[0].Edited(func(e *scenario.Engine) {
		e.Price = finance.Price{OnDemand: e.Price.OnDemand, Spot: e.Price.Spot, TermMonths: e.Price.TermMonths}
	})}
	return nil
}
