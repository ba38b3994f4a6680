package review

import (
	"cmp"
	"context"
	"slices"

	"github.com/surgeplan/surgeplan/internal/evaluate"
	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/quota"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/internal/strategy/calendar"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/internal/workers"
)

// usage is what all the workloads use in a replay.
type usage struct {
	span  float64
	cases []evaluate.Case
	clock calendar.Run
	runs  []*stats.Result
	alone []*stats.Result // without the quota
	gpus  map[string]*gpuUsage
	// The dollars a second of standby nodes and of overflow to an API, which no price of a GPU changes.
	standby, overflow float64
}

// gpuUsage is that of one type of GPU.
type gpuUsage struct {
	span    float64
	changes []change // of the GPUs that are billed and are not spot, in any order
	spot    float64  // the mean GPUs
}

// change adds GPUs, or takes them away, from a time on.
type change struct{ at, gpus float64 }

// above is the mean GPUs beyond some that are paid for anyway, without spot.
func (u *gpuUsage) above(paid float64) float64 {
	changes := slices.SortedStableFunc(slices.Values(u.changes), func(a, b change) int {
		return cmp.Compare(a.at, b.at)
	})
	var level, since, gpuSeconds float64
	for _, c := range append(changes, change{at: u.span}) {
		gpuSeconds += max(0, level-paid) * (c.at - since)
		level, since = level+c.gpus, c.at
	}
	return gpuSeconds / u.span
}

// mean is the mean GPUs that are billed.
func (u *gpuUsage) mean() float64 { return u.above(0) + u.spot }

// add takes a count from each of a run's changes, of so many GPUs each, between two times.
func (u *gpuUsage) add(changes []stats.Change, count func(stats.Change) int, gpus, from, to float64) {
	before := 0
	for _, c := range changes {
		if now := count(c); now != before && c.At < to {
			u.changes = append(u.changes, change{at: max(c.At, from), gpus: gpus * float64(now-before)})
			before = now
		}
	}
	u.changes = append(u.changes, change{at: to, gpus: -gpus * float64(before)})
}

// replays is the steps from the plan to what happened.
type replays struct{ asPlanned, atVolume, asItCame *usage }

func (r *reviewer) replay(ctx context.Context) (replays, error) {
	steps := []func(*workload) evaluate.Case{
		func(w *workload) evaluate.Case { return w.asPlanned },
		func(w *workload) evaluate.Case { return w.atVolume },
		func(w *workload) evaluate.Case { return w.asItCame },
	}
	all := make([]*usage, len(steps))
	err := workers.Each(ctx, len(steps), func(ctx context.Context, i int) (err error) {
		cases, clock := each(r.workloads, steps[i]), r.clock
		if i < len(steps)-1 {
			clock = evaluate.SharedClock(each(cases, func(c evaluate.Case) *scenario.Workload {
				return c.Traffic.Workload
			}))
		}
		all[i], err = r.together(ctx, cases, clock)
		return err
	})
	return replays{asPlanned: all[0], atVolume: all[1], asItCame: all[2]}, err
}

// together replays a case for each workload on one clock, and under the quota if there is one.
func (r *reviewer) together(ctx context.Context, cases []evaluate.Case, clock calendar.Run) (*usage, error) {
	choice := quota.Choice(each(cases, func(c evaluate.Case) *quota.Option { return &quota.Option{Case: c} }))
	cluster, err := quota.New(ctx, clock, choice)
	if err != nil {
		return nil, err
	}
	u := &usage{span: clock.Span, clock: clock, cases: cases, gpus: map[string]*gpuUsage{}}
	u.alone = each(choice, func(o *quota.Option) *stats.Result { return o.Alone })
	u.runs = u.alone
	if len(r.scenario.Quota) > 0 {
		outcome, err := cluster.Run(ctx, choice, r.scenario.Quota)
		if err != nil {
			return nil, err
		}
		u.runs = outcome.Runs
	}
	for i, c := range cases {
		u.add(c, u.runs[i])
	}
	return u, nil
}

func (u *usage) add(c evaluate.Case, run *stats.Result) {
	terms := c.Terms()
	overflow := finance.TokenCost(run.Overflow.Input, run.Overflow.Output, terms.Input, terms.Output, run.Span)
	u.overflow += overflow / units.Year
	u.standby += (finance.Annual(run, terms, 0).Outside - overflow) / units.Year
	for _, pool := range c.PoolRuns(run) {
		if u.gpus[pool.GPU] == nil {
			u.gpus[pool.GPU] = &gpuUsage{span: u.span}
		}
		own := u.gpus[pool.GPU]
		own.add(pool.Changes, func(c stats.Change) int { return c.OnDemand }, float64(pool.Nodes.GPUs), 0, u.span)
		own.spot += pool.Seconds.Spot * float64(pool.ReplicaGPUs) / u.span
	}
}
