// Package actuals sets what a plan predicts beside what really happened.
package actuals

import (
	"context"
	"errors"
	"math"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/plan"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/strategy"
	"github.com/surgeplan/surgeplan/internal/workers"
	"github.com/surgeplan/surgeplan/traces"
)

// Observed is a series of the replicas that really ran.
type Observed struct {
	Replicas  *traces.Trace
	ReadyOnly bool // it counts ready replicas, and not all that exist
}

// Backtest replays a scenario of one row, and compares it with what was observed.
func Backtest(ctx context.Context, s *scenario.Spec, observed Observed, o plan.Options) (*results.Backtest, error) {
	err := errors.Join(
		scenario.Lone(s.Workloads, "workload"),
		scenario.Lone(s.Engines, "engine"),
		scenario.Lone(s.Strategies, "strategy"),
	)
	if err != nil {
		return nil, err
	}
	if e := s.Engines[0]; e.Split != nil {
		return nil, diag.Errorf(diag.BadArgument, "the engine %q has a prefill and a decode pool, and a backtest "+
			"compares one pool with one series of replicas; `surgeplan plan --out DIR` charts each pool's", e.Name)
	}
	given := s.Strategies[0]
	if given.Tunes() {
		return nil, diag.Errorf(diag.BadArgument, "the strategy %q has settings left to tune, and a backtest replays "+
			"what ran; give its manifest, or every sizing setting", given.Name)
	}
	b := &results.Backtest{ReadyOnly: observed.ReadyOnly}
	notes, err := b.Align(s.Workloads[0], observed.Replicas)
	if err != nil {
		return nil, err
	}
	// The replay opens with the first observation, unless that comes more than its own length into the trace.
	if first := b.Stretches[0]; given.Initial == strategy.Unset && first.Start <= first.End-first.Start {
		initial := askedFor(first.Observed, given.Pool.Spare)
		s, err = s.With(scenario.ChangeStrategies(func(s *scenario.Strategy) { s.Initial = initial }))
		if err != nil {
			return nil, err
		}
	}
	if s, err = s.With(scenario.WithConfidence(0)); err != nil { // it is about what happened, not what may
		return nil, err
	}
	p, err := plan.Run(ctx, s, o)
	if err != nil {
		return nil, err
	}
	b.Compare(p.Plan, notes)
	if !b.Row.Static() {
		b.Explanation, err = explainGap(workers.With(ctx, o.Jobs), s, b, replayWork)
	}
	return b, err
}

// askedFor returns the replicas that an autoscaler had asked for, from a count that includes its spares.
func askedFor(observed float64, spares int) int {
	return max(0, int(min(math.Round(observed), simcore.MaxReplicas))-spares)
}
