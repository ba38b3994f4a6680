// Package plan tunes every engine and strategy to its cheapest setting that meets
// the SLO, and ranks them. Its results do not depend on the number of jobs.
package plan

import (
	"context"
	"math"

	"golang.org/x/sync/errgroup"

	"github.com/surgeplan/surgeplan/internal/cost"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/model"
	"github.com/surgeplan/surgeplan/sim"
	"github.com/surgeplan/surgeplan/traces"
)

// opening is the stretch whose demand sets the initial replicas.
const opening = 5 * units.Minute

// Plan is the answer to a scenario.
type Plan struct {
	Seed      uint64
	Workloads []*Workload
	Warnings  []string
}

// Workload is one workload's comparison.
type Workload struct {
	*scenario.Workload
	Engines    []*Engine
	Rows       []*Row // best first
	Baseline   *Row
	Breakevens []Breakeven

	totals      traces.Totals
	sample      []traces.Request
	meanBlocks  float64
	openingRate float64 // output tokens a second
}

// Requests counts the workload's requests, which every row was offered.
func (w *Workload) Requests() int64 { return w.totals.Requests }

// Recommended returns the cheapest row that meets the SLO, or nil.
func (w *Workload) Recommended() *Row {
	if w.Rows[0].MeetsSLO {
		return w.Rows[0]
	}
	return nil
}

// Engine is an engine as one workload finds it.
type Engine struct {
	*scenario.Engine
	Capacity sim.Capacity
	// Elasticity and Verdict are absent, with Verdict empty, when the workload has no spikes.
	Elasticity float64
	Verdict    model.Verdict

	sizings map[sizingKey]func() (sizing, error)
}

// Ramp is a new replica's output for each on-demand dollar an hour.
func (e *Engine) Ramp() model.Ramp {
	return model.Ramp{ColdStart: e.Profile.ColdStart.Total(), Rate: e.Capacity.TokenRate / e.HourlyPrice()}
}

// Row is one engine under one strategy, from an exact replay of the whole trace.
type Row struct {
	Engine   *Engine
	Strategy *scenario.Strategy
	Settings scenario.Settings // with nothing left open
	Run      *sim.Result
	Bill     cost.Bill
	MeetsSLO bool
	Why      string // it misses the SLO, and what would help
}

// Utilization is output over what the ready replicas could sustain. It is absent if they can sustain nothing.
func (r *Row) Utilization() (float64, bool) {
	capacity := r.Engine.Capacity.TokenRate * r.Run.Seconds.Ready()
	if capacity == 0 {
		return 0, false
	}
	return float64(r.Run.OutputTokens) / capacity, true
}

// MeanReady is the mean number of ready replicas, without the rounding of a million small sums.
func (r *Row) MeanReady() float64 { return units.Round(r.Run.Seconds.Ready()/r.Run.Span, 11) }

// EffectivelyStatic reports an autoscaler that never scales.
func (r *Row) EffectivelyStatic() bool {
	return r.Settings.Kind != scenario.Static && r.Run.Starts == 0 && r.Run.MinReady == r.Run.MaxReady
}

// Options says how to run a plan.
type Options struct {
	Jobs int
	// Progress, if set, is told the estimated share done, by one goroutine at a time.
	Progress func(done float64)
}

// Run plans a scenario.
func Run(ctx context.Context, s *scenario.Scenario, o Options) (*Plan, error) {
	p := &Plan{Seed: s.Seed}
	var samples, capacities, rows []func(context.Context) error
	meter := &meter{report: o.Progress}
	for _, given := range s.Workloads {
		w := &Workload{Workload: given}
		p.Workloads, samples = append(p.Workloads, w), append(samples, w.prepare)
		for _, engine := range s.Engines {
			e := &Engine{Engine: engine, sizings: map[sizingKey]func() (sizing, error){}}
			w.Engines = append(w.Engines, e)
			capacities = append(capacities, func(context.Context) error { return e.measure(s, w) })
			for _, strategy := range s.Strategies {
				c := newCandidate(ctx, s, w, e, strategy, meter)
				w.Rows, rows = append(w.Rows, c.row), append(rows, c.resolve)
			}
		}
	}
	for _, tasks := range [][]func(context.Context) error{samples, capacities, rows} {
		if err := inParallel(ctx, o.Jobs, tasks); err != nil {
			return nil, err
		}
	}
	for _, w := range p.Workloads {
		w.rank(s.Baseline)
		w.findBreakevens()
	}
	p.Warnings = warnings(s, p)
	return p, nil
}

func inParallel(ctx context.Context, jobs int, tasks []func(context.Context) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(max(jobs, 1))
	for _, task := range tasks {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return task(ctx)
		})
	}
	return group.Wait()
}

func (w *Workload) prepare(ctx context.Context) (err error) {
	if w.sample, err = w.Trace.Sample(sim.SampleSize); err != nil {
		return err
	}
	for _, r := range w.sample {
		w.meanBlocks += float64(len(r.Blocks)) / sim.SampleSize
	}
	if w.totals, err = w.Trace.Totals(ctx, math.Inf(1)); err != nil {
		return err
	}
	first, err := w.Trace.Totals(ctx, opening)
	w.openingRate = float64(first.Output) / math.Min(opening, w.Trace.Span)
	return err
}

func (e *Engine) measure(s *scenario.Scenario, w *Workload) (err error) {
	if spike, ok := w.Spikes.MeanSeconds(); ok {
		e.Elasticity, e.Verdict = model.Elasticity(e.Profile.ColdStart.Total(), spike)
	}
	e.Capacity, err = sim.MeasureCapacity(e.Profile, w.sample, w.SLO, s.Timeout, s.Seed)
	return err
}
