package evaluate

import (
	"context"

	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/scenario/fleet"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
)

// Terms prices what a trace itself uses, without the fixed costs and the year's rollouts.
func (c Case) Terms() finance.Terms {
	if c.Settings.IsSplit() {
		terms := c.Pool(1).Terms()
		terms.Prefill = new(c.Pool(0).Terms())
		return terms
	}
	api := c.Settings.Fleet.API
	return finance.Terms{
		Price: c.Engine.Price, GPUs: c.Engine.Profile.GPUs, Standby: c.Settings.StandbyPrice,
		Input: api.Input, Output: api.Output,
	}
}

// annualTerms adds those. What the trace's own rollouts cost is estimated, since measuring it takes another run.
func (c Case) annualTerms(run *stats.Result) (finance.Terms, finance.RolloutCost, error) {
	if c.Settings.IsSplit() {
		return c.annualTermsOfPools(run)
	}
	terms := c.Terms()
	r, err := c.Engine.rolloutCost(c.Settings.Fleet, run)
	terms.Fixed = c.Engine.Fixed()
	terms.Rollouts = r.PerYear * r.GPUHours * terms.OnDemand
	terms.Replayed = r.Replayed * (r.GPUHours - r.BuildHours) * terms.OnDemand
	return terms, r, err
}

// Bill prices a run of the case for a year. utilization is the share of ready time that counts as used.
func (c Case) Bill(
	ctx context.Context, run *stats.Result, utilization float64,
) (finance.Bill, finance.RolloutCost, error) {
	terms, rollouts, err := c.annualTerms(run)
	if err == nil && run.Rollouts.Begun > 0 {
		terms, err = c.replayedRollouts(ctx, run, terms)
	}
	return finance.Annual(run, terms, utilization), rollouts, err
}

// replayedRollouts returns the terms with the dollars that a run's own rollouts add to its year,
// with the draining and the autoscaler's reaction.
func (c Case) replayedRollouts(ctx context.Context, run *stats.Result, terms finance.Terms) (finance.Terms, error) {
	c.Settings.Fleet = new(*c.Settings.Fleet)
	c.Settings.Fleet.Rollouts = fleet.RolloutSchedule{}
	without, err := c.Run(ctx)
	if err != nil {
		return terms, err
	}
	return terms.WithReplayed(run, without), nil
}
