package plan

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/quota"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/workers"
)

// scaler is a workload's best autoscaler, which could be tuned again to hold fewer GPUs.
type scaler struct {
	workload     int
	row          *results.Row
	gpu          string
	fewest, peak int // replicas: the least that any strategy needs at its peak, and what this one takes
}

// retuning is a way to tune a scaler again.
type retuning struct {
	scaler
	most     int  // replicas; zero to leave its max alone
	lean     bool // for the fewest GPU-hours, as if none were reserved or paid for
	tailored bool
}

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

// scalers finds those on a GPU with a quota. One that gives every setting, max included, is held as it is.
func (s *sharing) scalers(ctx context.Context) (all []scaler, err error) {
	for i, w := range s.Workloads {
		best := slices.IndexFunc(w.Rows, func(r *results.Row) bool {
			return r.Rank() > 0 && !r.Static() && (r.Strategy.Tunes() || !r.Strategy.GivenMax)
		})
		if best < 0 {
			continue
		}
		r := w.Rows[best]
		if gpu := strings.ToLower(r.Engine.Profile.GPU); s.limits[gpu] > 0 {
			all = append(all, scaler{workload: i, row: r, gpu: gpu, peak: len(r.Run.Levels) - 1})
		}
	}
	return all, workers.Each(ctx, len(all), func(ctx context.Context, i int) error {
		one := &all[i]
		fewest, err := s.candidates[one.row].FewestReplicas(ctx)
		one.fewest = min(one.peak, max(fewest, one.row.Strategy.Min+one.row.Settings.Pool.Spare))
		return err
	})
}

// divide gives each recommended autoscaler the fewest replicas that it needs, and a part of what is then left of the
// quota, in proportion to what it would take beyond them. It does so for each type of GPU on which that is possible,
// and on which a workload suffers.
func (s *sharing) divide(own *quota.Outcome, scalers []scaler) (shares []retuning) {
	left, beyond, short := map[string]int{}, map[string]int{}, map[string]bool{}
	for w, o := range own.Choice {
		for gpu, use := range o.Use(o.Alone) {
			left[gpu] -= use.Peak()
			short[gpu] = short[gpu] || own.Suffers[w]
		}
	}
	scalers = slices.DeleteFunc(slices.Clone(scalers), func(one scaler) bool {
		return one.row.Rank() != 1 || !short[one.gpu] || one.peak == one.fewest
	})
	for _, one := range scalers {
		beyond[one.gpu] += (one.peak - one.fewest) * one.row.Engine.Profile.GPUs
	}
	for _, one := range scalers {
		spare := s.limits[one.gpu] + left[one.gpu] + beyond[one.gpu]
		if spare >= 0 {
			extra := (one.peak - one.fewest) * min(spare, beyond[one.gpu]) / beyond[one.gpu]
			shares = append(shares, retuning{scaler: one, most: one.fewest + extra, tailored: true})
		}
	}
	return shares
}

// leanest holds each autoscaler to the size of a static fleet. It also tunes one for GPU-hours where cheap reserved
// hours may have led it to keep idle replicas, which another workload could use.
func (s *sharing) leanest(scalers []scaler) (all []retuning) {
	for _, one := range scalers {
		if most := one.staticSize(); most < one.peak {
			all = append(all, retuning{scaler: one, most: most})
		}
		if price := one.row.Engine.Price; price.Lowest(false) < price.OnDemand && one.row.Strategy.Tunes() {
			all = append(all, retuning{scaler: one, lean: true})
		}
	}
	return all
}

// staticSize is the replicas of a static fleet that reaches the confidence.
func (one scaler) staticSize() int {
	const forFutures = 1.25 // a round figure, for a scenario with no static strategy
	w := one.row.Workload
	for _, r := range w.Rows {
		if r.Engine == one.row.Engine && r.Static() && r.Strategy.Tunes() && r.Rank() > 0 {
			return max(one.fewest, r.Settings.Min)
		}
	}
	if w.Confidence == 0 {
		return one.fewest
	}
	return int(math.Ceil(forFutures * float64(one.fewest)))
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
	plan := func(change scenario.Change) (*Plan, error) {
		varied, err := s.Scenario.With(only(r.row), change)
		if err != nil {
			return nil, err
		}
		return Run(ctx, varied, o)
	}
	if !r.lean {
		return plan(scenario.ChangeStrategies(func(given *scenario.Strategy) {
			given.Max, given.GivenMax = max(1, min(given.Max, r.most-given.Pool.Spare)), true
		}))
	}
	lean, err := plan(onDemandOnly)
	if err != nil {
		return nil, err
	}
	return plan(holding(lean.Workloads[0].Rows[0]))
}

func onDemandOnly(s *scenario.Spec) error {
	e := new(*s.Engines[0])
	e.Price = finance.Price{OnDemand: e.Price.OnDemand, Spot: e.Price.Spot, TermMonths: e.Price.TermMonths}
	s.Engines = []*scenario.Engine{e}
	return nil
}

// holding gives the one strategy of a scenario the settings of a row, but for those that follow from the traffic.
func holding(tuned *results.Row) scenario.Change {
	return scenario.ChangeStrategies(func(s *scenario.Strategy) {
		fleet, initial := s.Fleet, s.Initial
		s.Settings = tuned.Settings
		s.Fleet, s.Initial = fleet, initial
	})
}
