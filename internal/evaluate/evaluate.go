// Package evaluate runs one candidate on one traffic, exactly or as an estimate, and prices the run.
package evaluate

import (
	"context"
	"math"

	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/simcore/exact"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/internal/strategy"
	"github.com/surgeplan/surgeplan/sim/autoscale"
)

// Evaluator is a way to simulate. It is safe for concurrent use.
type Evaluator interface {
	Simulate(simcore.Config, *Engine, *Traffic) (*stats.Result, error)
}

// Exact replays every request.
type Exact struct{}

// Simulate implements Evaluator.
func (Exact) Simulate(config simcore.Config, _ *Engine, t *Traffic) (*stats.Result, error) {
	if made := t.takeReplay(config); made != nil {
		return made, nil
	}
	return exact.Run(config, t.Trace, t.Trace.Span)
}

// Case is an engine and a strategy on some traffic. It is a value: copy it to vary it.
type Case struct {
	Evaluator   Evaluator
	Engine      *Engine
	Traffic     *Traffic
	Settings    strategy.Settings // with nothing left to tune, by the time that it is run
	Env         strategy.Env
	MaxInitial  int    // bounds the opening fleet, unless the strategy gives that
	MaxInitials [2]int // the same for the pools of a split engine

	Full    bool                // keep the latencies and the timeline
	Explain func(simcore.Event) // may be nil
	// Progress, if set, is told of each stretch simulated: its work in plain requests, and its share of the trace.
	Progress func(work, share float64)
}

// NewCase returns an exact case.
func NewCase(e *Engine, t *Traffic, s strategy.Settings) Case {
	s = e.Settings(s, t)
	env := strategy.Env{
		Run:         t.Run(),
		Profile:     e.Profile,
		ColdStart:   s.Fleet.Cluster.Typical(e.Profile.ColdStart),
		Demand:      e.demand(t),
		RequestRate: e.Capacity.RequestRate,
		Concurrency: e.Capacity.Concurrency,
		MeanInput:   float64(t.Totals.Input) / float64(t.Totals.Requests),
		MeanOutput:  float64(t.Totals.Output) / float64(t.Totals.Requests),
	}
	if env.RequestRate == 0 { // any scale will do for the tuner
		env.RequestRate = float64(t.Totals.Requests) / t.Trace.Span
	}
	return Case{Evaluator: Exact{}, Engine: e, Traffic: t, Settings: s, Env: env, MaxInitial: s.Max}.withPools()
}

// Estimated reports whether the case's requests are not replayed.
func (c Case) Estimated() bool { return c.Evaluator != Exact{} }

// Resolve returns the settings with every key filled in, and their controller.
func (c Case) Resolve() (strategy.Settings, autoscale.Strategy) {
	c.Env.OpeningReplicas = c.openingReplicas()
	if c.Settings.IsSplit() {
		c.Env.Pools = c.openPools()
	}
	return c.Settings.Resolve(c.Env)
}

// Held returns the case with its settings resolved, except that a fleet still opens at what its first minutes need.
func (c Case) Held() Case {
	resolved, _ := c.Resolve()
	c.Settings = resolved.OpeningAs(c.Settings)
	return c
}

func (c Case) openingReplicas() int {
	if rate := c.Engine.Capacity.TokenRate; rate > 0 {
		return int(min(math.Ceil(c.Traffic.openingRate/rate), float64(c.MaxInitial)))
	}
	return c.Env.OpeningReplicas
}

// Run simulates the whole trace.
func (c Case) Run(ctx context.Context) (*stats.Result, error) {
	return c.simulate(ctx, func(simcore.Progress) error { return nil })
}

func (c Case) config() simcore.Config {
	if c.Settings.IsSplit() {
		return c.splitConfig()
	}
	s, controller := c.Resolve()
	t := c.Traffic
	config := s.Fleet.Config(t.Trace.Span)
	config.Profile = c.Engine.Profile
	config.Features = c.Engine.FeaturesFor(t.Workload)
	config.Strategy = controller
	config.Initial = s.Initial
	config.WarmPool = s.Pool
	config.Timeout = t.ClientTimeout(s.Fleet)
	config.SLO = t.SLO
	config.Classes = t.ClassesOn(s.Fleet)
	config.Seed = t.Seed
	config.Brief = !c.Full
	config.Explain = c.Explain
	return config
}

// simulate stops as soon as watch returns an error.
func (c Case) simulate(ctx context.Context, watch func(simcore.Progress) error) (*stats.Result, error) {
	if checked, ok := c.Evaluator.(Checked); ok {
		return checked.run(ctx, c, watch)
	}
	t, tickWork, config := c.Traffic, c.Settings.Traits().TickWork, c.config()
	requestWork := t.requestWork() * c.Settings.RequestWork()
	var last simcore.Progress
	config.Watch = func(p simcore.Progress) error {
		if seconds := p.Now - last.Now; c.Progress != nil {
			c.Progress(float64(p.Offered-last.Offered)*requestWork+tickWork*seconds, seconds/t.Trace.Span)
		}
		last = p
		if err := ctx.Err(); err != nil {
			return err
		}
		return watch(p)
	}
	return c.Evaluator.Simulate(config, c.Engine, t)
}
