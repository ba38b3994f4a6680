package evaluate

import (
	"math"

	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/scenario/fleet"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/simcore/exact"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/traces"
)

type rolloutKey struct {
	fleet    *fleet.Fleet
	replicas int
}

// rolloutCost prices a year's rollouts, by interpolating between the fleets on either side of a run's mean.
func (e *Engine) rolloutCost(f *fleet.Fleet, run *stats.Result) (finance.RolloutCost, error) {
	if f.Rollouts.PerYear() == 0 {
		return finance.RolloutCost{}, nil
	}
	cluster := f.Cluster
	if e.role != simcore.Whole {
		cluster = f.Provisioned(e.Provisioning).Cluster
	}
	one := func(replicas float64) (finance.RolloutCost, error) {
		key := rolloutKey{fleet: f, replicas: int(replicas)}
		return e.rollouts.get(key, func() (finance.RolloutCost, error) { return e.rollOut(cluster, key.replicas) })
	}
	whole, fraction := math.Modf(units.Round(run.Seconds.Ready()/run.Span, 11))
	smaller, err := one(whole)
	if err != nil {
		return smaller, err
	}
	r, err := one(whole + math.Ceil(fraction))
	r.GPUHours = smaller.GPUHours + fraction*(r.GPUHours-smaller.GPUHours)
	for _, at := range f.Rollouts.Within(run.Span) {
		r.Replayed += min(1, (run.Span-at)/max(r.Seconds, 1)) * units.Year / run.Span
	}
	// A fleet that compiles as it starts has made one of the builds itself.
	buildSeconds := float64(f.Rollouts.Variants)*e.Build - min(e.Build, e.Profile.ColdStart.Compile)
	r.BuildHours = buildSeconds * float64(e.Profile.GPUs) / units.Hour
	r.GPUHours += r.BuildHours
	r.PerYear = f.Rollouts.PerYear()
	return r, err
}

// rollOut prices one rollout of an idle fleet, on a cluster where nothing else happens.
func (e *Engine) rollOut(cluster simcore.Cluster, replicas int) (finance.RolloutCost, error) {
	if replicas == 0 {
		return finance.RolloutCost{}, nil
	}
	cluster.Spot = simcore.Spot{}
	cluster.Failures = nil
	cluster.Nodes.StockOuts = nil
	cluster.Starts.Spread = 0
	const begins = units.Week // long after any minimum charge of the first nodes
	replay := func(seconds float64, rollouts ...float64) (*stats.Result, error) {
		idle, err := traces.FromRequests(nil, begins+seconds+1)
		if err != nil {
			return nil, err
		}
		cluster.Rollouts.At = rollouts
		return exact.Run(simcore.Config{
			Profile: e.Profile, Strategy: simcore.Static{Replicas: replicas}, Initial: replicas,
			Cluster: cluster, Brief: true,
		}, idle, idle.Span)

	}
	nodes := cluster.Nodes
	timed, err := replay(float64(replicas)*(e.Profile.ColdStart.Total()+nodes.Provisioning), begins)
	if err != nil {
		return finance.RolloutCost{}, err
	}
	seconds := timed.Rollouts.Longest + max(nodes.IdleTimeout, nodes.MinimumCharge) + nodes.Increment
	with, err := replay(seconds, begins)
	if err != nil {
		return finance.RolloutCost{}, err
	}
	without, err := replay(seconds)
	if err != nil {
		return finance.RolloutCost{}, err
	}
	return finance.RolloutCost{
		Seconds:   timed.Rollouts.Longest,
		Stuck:     timed.Rollouts.Finished == 0,
		SpareGPUs: (len(with.Nodes.OnDemand) - len(without.Nodes.OnDemand)) * with.Nodes.GPUs,
		GPUHours:  max(0, with.Seconds.Billed-without.Seconds.Billed) * float64(e.Profile.GPUs) / units.Hour,
	}, nil
}
