package plan

import (
	"context"
	"errors"
	"math"

	"github.com/surgeplan/surgeplan/internal/cost"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/sim"
)

// candidate is one workload, engine and strategy on its way to a Row.
type candidate struct {
	scenario    *scenario.Scenario
	workload    *Workload
	row         *Row
	task        *task
	static      func() (sizing, error) // nil for a static fleet of a given size
	mostInitial int                    // the strategy's max, or less
	work        float64                // so far, in requests replayed
}

func newCandidate(ctx context.Context, s *scenario.Scenario, w *Workload, e *Engine, given *scenario.Strategy, m *meter) *candidate {
	c := &candidate{scenario: s, workload: w, row: &Row{Engine: e, Strategy: given}, mostInitial: given.Max}
	replays := 1.0
	if given.Tunes() && given.Kind != scenario.Static {
		replays = 50
	}
	if given.Tunes() || given.Kind != scenario.Static {
		c.static = sharedSizing(ctx, *c, m)
	}
	c.task = m.task(replays)
	return c
}

// resolve tunes what is open, and replays the result in full.
func (c *candidate) resolve(ctx context.Context) error {
	defer c.task.finish()
	settings, err := c.tune(ctx)
	if err != nil {
		return err
	}
	row := c.row
	row.Settings = c.withInitial(settings)
	if row.Run, err = c.replay(ctx, settings, false, nil); err != nil {
		return err
	}
	utilization, known := row.Utilization()
	if !known {
		// With no sustained rate to measure against, any time spent serving counts as used.
		utilization = row.Run.Seconds.Serving / max(row.Run.Seconds.Ready(), math.SmallestNonzeroFloat64)
	}
	row.Bill = cost.Annual(row.Run, row.Engine.Profile.GPUs, row.Engine.Price, utilization)
	if row.MeetsSLO = row.Run.Meets(c.workload.SLO); !row.MeetsSLO {
		row.Why = explain(row, c.workload.SLO, c.scenario.Timeout)
	}
	return nil
}

func (c *candidate) tune(ctx context.Context) (scenario.Settings, error) {
	settings := c.row.Strategy.Settings
	// A few huge requests can hold the sustained rate down so far that the opening fleet would be absurd,
	// and it is then held to the static fleet that serves the whole trace.
	doubtful := settings.Initial == scenario.Open && settings.Kind != scenario.Static && c.row.Engine.Capacity.RequestRate < c.row.Engine.Capacity.SaturatedRate/5
	if !settings.Tunes() && !doubtful {
		return settings, nil
	}
	static, err := c.static()
	if err != nil {
		return settings, err
	}
	if doubtful {
		c.mostInitial = static.replicas
	}
	if !settings.Tunes() {
		return settings, nil
	}
	if settings.Kind == scenario.Static {
		settings.Replicas = static.replicas
		return settings, nil
	}
	return tuneHPA(ctx, c, static)
}

// withInitial opens a run with the replicas that its first minutes need, unless the user said how many.
func (c *candidate) withInitial(s scenario.Settings) scenario.Settings {
	if s.Initial != scenario.Open {
		return s
	}
	s.Initial = s.Floor()
	if rate := c.row.Engine.Capacity.TokenRate; s.Kind != scenario.Static && rate > 0 {
		s.Initial = max(s.Min, int(min(math.Ceil(c.workload.openingRate/rate), float64(c.mostInitial))))
	}
	return s
}

// What a simulated second of autoscaling and a prefix block take to replay, against a plain request.
const (
	tickWork  = 0.02
	blockWork = 0.6
)

func (c *candidate) replay(ctx context.Context, s scenario.Settings, brief bool, watch func(sim.Progress) error) (*sim.Result, error) {
	var last sim.Progress
	span := c.workload.Trace.Span
	return sim.Run(sim.Config{
		Profile: c.row.Engine.Profile, Strategy: s.Simulated(), Initial: c.withInitial(s).Initial,
		Router: c.scenario.Router, Timeout: c.scenario.Timeout, SLO: c.workload.SLO, Brief: brief,
		Watch: func(p sim.Progress) error {
			c.work += float64(p.Offered-last.Offered)*(1+blockWork*c.workload.meanBlocks) + tickWork*(p.Now-last.Now)
			c.task.advance((p.Now - last.Now) / span)
			if last = p; ctx.Err() != nil || watch == nil {
				return ctx.Err()
			}
			return watch(p)
		},
	}, c.workload.Trace)
}

// The reasons to stop a trial early.
var (
	errMisses = errors.New("it can no longer meet the goal")
	errDearer = errors.New("it can no longer be the cheapest")
)

// trial is one replay in a search. run is nil if it was stopped.
type trial struct {
	run    *sim.Result
	misses bool
	annual cost.Cents
}

// try replays settings until they are sure to miss the goal or to cost more than the bound.
func (c *candidate) try(ctx context.Context, s scenario.Settings, goal sim.SLO, bound cost.Cents) (trial, error) {
	e, span := c.row.Engine, c.workload.Trace.Span
	leastASecond := float64(e.Profile.GPUs) * e.Price.Lowest() / units.Hour * units.Year / span
	run, err := c.replay(ctx, s, true, func(p sim.Progress) error {
		switch {
		case !goal.Allows(p.Missed, c.workload.totals.Requests) || !goal.AllowsHour(p.WorstHour):
			return errMisses
		case leastASecond*(p.BilledSeconds+float64(s.Floor())*(span-p.Now)) > bound.Dollars()+0.01:
			return errDearer
		}
		return nil
	})
	if errors.Is(err, errMisses) || errors.Is(err, errDearer) {
		return trial{misses: errors.Is(err, errMisses)}, nil
	}
	if err != nil {
		return trial{}, err
	}
	return trial{run, !run.Meets(goal), cost.Annual(run, e.Profile.GPUs, e.Price, 0).Annual}, nil
}

// noBound lets a trial cost anything.
const noBound = cost.Cents(math.MaxInt64)

// relaxed is the goal for a candidate that cannot meet the SLO: the same allowance, below the best that it can do.
func relaxed(slo sim.SLO, best *sim.Result) sim.SLO {
	if !slo.Allows(best.Requests.Missed, best.Requests.Offered) {
		slo.Attainment *= best.Requests.Attainment()
	}
	if !slo.AllowsHour(best.WorstHour) {
		slo.WorstHour *= best.WorstHour
	}
	return slo
}
