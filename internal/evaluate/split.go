package evaluate

import (
	"errors"
	"slices"

	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/scenario/fleet"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/simcore/exact"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/internal/strategy"
	"github.com/surgeplan/surgeplan/model"
)

// measureSplit is the capacity of a split engine.
func measureSplit(e *scenario.Engine, t *Traffic, service exact.Service) (stats.Capacity, error) {
	prefill := e.Split.Prefill
	split := simcore.Split{
		Prefill: simcore.Config{Profile: prefill.Profile, Features: prefill.FeaturesFor(t.Workload)},
		Handoff: e.Split.Handoff,
	}
	return exact.MeasureSplit(e.Profile, split, t.Sample, t.SLO, service, t.Seed)
}

// Pools returns the prefill and the decode pool as engines of their own, or nil if the engine is not split.
func (e *Engine) Pools() []*Engine {
	if e.Split == nil {
		return nil
	}
	pools, _ := e.pools.get(struct{}{}, func() (pools []*Engine, _ error) {
		for i, own := range e.Engine.Pools() {
			pools = append(pools, &Engine{Engine: own, Capacity: e.Capacity.Pools[i], role: simcore.Roles[i]})
		}
		return pools, nil
	})
	return pools
}

// Settings returns a strategy as the engine runs it on some traffic: with its Fleet, and for two pools if it has two.
func (e *Engine) Settings(s strategy.Settings, t *Traffic) strategy.Settings {
	s.Fleet = e.Fleet(s.Fleet, t)
	if e.Split != nil {
		return s.ForSplit()
	}
	return s
}

// ColdStart returns the typical start of a replica on a fleet: in the slower pool, if the engine has two.
func (e *Engine) ColdStart(f *fleet.Fleet, t *Traffic) (seconds float64) {
	for _, pool := range e.Engine.Pools() {
		seconds = max(seconds, e.Fleet(f, t).Provisioned(pool.Provisioning).Cluster.Typical(pool.Profile.ColdStart))
	}
	return seconds
}

// withPools gives the case of a split engine what each of its pools may know.
func (c Case) withPools() Case {
	for i, pool := range c.Settings.Pools() {
		e := c.Engine.Pools()[i]
		pool.Fleet = pool.Fleet.Provisioned(e.Provisioning)
		env := NewCase(e, c.Traffic, pool).Env
		env.Role = e.role
		if env.Role == simcore.Prefill {
			env.MeanOutput = 1
		}
		c.Env.Pools = append(c.Env.Pools, env)
		c.Env.ColdStart = max(c.Env.ColdStart, env.ColdStart)
		c.MaxInitials[i] = pool.Max
	}
	return c
}

// Pool returns one pool of a split case as a case of its own. It serves for that pool's settings and prices, and
// cannot be run.
func (c Case) Pool(index int) Case {
	c.Engine, c.Settings = c.Engine.Pools()[index], c.Settings.Pools()[index]
	c.Settings.Fleet = c.Settings.Fleet.Provisioned(c.Engine.Provisioning)
	c.Env, c.MaxInitial = c.Env.Pool(index), c.MaxInitials[index]
	return c
}

// openPools returns the pools' Envs with the replicas that each opens with.
func (c Case) openPools() []strategy.Env {
	envs := slices.Clone(c.Env.Pools)
	for i := range envs {
		envs[i].OpeningReplicas = c.Pool(i).openingReplicas()
	}
	return envs
}

// splitConfig is config for a split engine.
func (c Case) splitConfig() simcore.Config {
	c.Settings, _ = c.Resolve()
	config := c.Pool(1).config()
	config.Split = &simcore.Split{Prefill: c.Pool(0).config(), Handoff: c.Engine.Split.Handoff}
	return config
}

// withProfiles returns a run's settings with each pool passed through an edit, which gets its own copy of the profile.
func withProfiles(config simcore.Config, edit func(*model.Profile, *simcore.Cluster)) simcore.Config {
	config.Profile = new(*config.Profile)
	edit(config.Profile, &config.Cluster)
	if config.Split != nil {
		config.Split = new(*config.Split)
		config.Split.Prefill = withProfiles(config.Split.Prefill, edit)
	}
	return config
}

// annualTermsOfPools is annualTerms for a split engine, whose pools roll out side by side.
func (c Case) annualTermsOfPools(run *stats.Result) (finance.Terms, finance.RolloutCost, error) {
	of := func(index int) (finance.Terms, finance.RolloutCost, error) {
		pool := c.Pool(index)
		pool.Settings.Fleet = c.Settings.Fleet // by which the rollouts are remembered
		return pool.annualTerms(run.Split.Pools[index])
	}
	prefill, own, prefillErr := of(0)
	terms, both, err := of(1)
	terms.Prefill = &prefill
	both.Seconds = max(both.Seconds, own.Seconds)
	both.Stuck = both.Stuck || own.Stuck
	both.SpareGPUs += own.SpareGPUs
	both.GPUHours += own.GPUHours
	both.BuildHours += own.BuildHours
	return terms, both, errors.Join(prefillErr, err)
}

// leastCostOfPools is leastCost for a split engine.
func (c Case) leastCostOfPools() func(simcore.Progress) float64 {
	prefill, decode := c.Pool(0).leastCost(), c.Pool(1).leastCost()
	return func(p simcore.Progress) float64 {
		return decode(p) + prefill(simcore.Progress{Now: p.Now, BilledSeconds: p.PrefillSeconds})
	}
}
