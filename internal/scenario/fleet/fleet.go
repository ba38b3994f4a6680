// Package fleet holds what a strategy runs on: routing, clients, machines, failures and rollouts.
package fleet

import (
	"github.com/surgeplan/surgeplan/internal/input/tomlfile"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/sim/autoscale"
)

// Fleet is a scenario's [fleet] table.
type Fleet struct {
	Router  simcore.Router
	Timeout float64
	Gateway simcore.Gateway
	Clients simcore.Clients
	Cluster simcore.Cluster // without what Config lays out over a span

	API          TokenPrice // of the overflow
	Rollouts     RolloutSchedule
	Availability *Availability // of spot nodes; nil for no limit

	// These leave the time to provision a node, and the grace period, to [Fleet.For].
	EngineProvisioning, FitGrace bool
	tookProvisioning             bool // For has filled in an engine's
}

// TokenPrice is for a million tokens.
type TokenPrice struct{ Input, Output float64 }

// Default is the fleet of a scenario that says nothing.
func Default() *Fleet {
	quarter := simcore.Limit{Share: 0.25} // a Deployment's default
	return &Fleet{
		Timeout:  simcore.DefaultTimeout,
		Gateway:  simcore.Gateway{Cache: simcore.DefaultCacheRule()},
		Clients:  simcore.Clients{Backoff: 1, MaxBackoff: units.Hour},
		Cluster:  simcore.Cluster{Rollouts: simcore.Rollouts{Surge: quarter, Unavailable: quarter}},
		Rollouts: RolloutSchedule{First: -1, Variants: 1},
	}
}

// Config returns the fleet's part of a run of the given span.
func (f *Fleet) Config(span float64) simcore.Config {
	c := simcore.Config{
		Router: f.Router, Timeout: f.Timeout, Gateway: f.Gateway, Clients: f.Clients, Cluster: f.Cluster,
	}
	c.Cluster.Rollouts.At = f.Rollouts.Within(span)
	if f.Availability != nil {
		c.Cluster.Spot.Available = f.Availability.Over(span)
	}
	return c
}

// Assured reports whether a replica that is asked for always gets a node.
func (f *Fleet) Assured() bool {
	c := &f.Cluster
	return c.Nodes.Quota == 0 && len(c.Nodes.StockOuts) == 0 && !c.Spot.NoFallback
}

// Reclaims reports whether spot nodes are ever taken back.
func (f *Fleet) Reclaims() bool { return f.Cluster.Spot.MeanLife > 0 || f.Availability != nil }

// RolloutSchedule is how often every replica is replaced. An interval of zero means never.
type RolloutSchedule struct {
	Every, DriverEvery float64
	First              float64 // the first model rollout; below zero for one interval in
	Variants           int
}

// PerYear counts the rollouts and the driver upgrades.
func (r RolloutSchedule) PerYear() (count float64) {
	for _, every := range []float64{r.Every, r.DriverEvery} {
		if every > 0 {
			count += units.Year / every
		}
	}
	return count
}

// Within returns the times of those that begin within a span.
func (r RolloutSchedule) Within(span float64) (times []float64) {
	add := func(first, every float64) {
		for at := first; every > 0 && at < span; at += every {
			times = append(times, at)
		}
	}
	if r.First < 0 {
		r.First = r.Every
	}
	add(r.First, r.Every)
	add(r.DriverEvery, r.DriverEvery)
	return times
}

// Availability is how many spot nodes could be had over a stretch of time.
type Availability struct {
	Steps autoscale.Schedule
	Span  float64
}

// Over repeats it to fill a span.
func (a *Availability) Over(span float64) (steps autoscale.Schedule) {
	for start := 0.0; start < span; start += a.Span {
		for _, step := range a.Steps {
			steps = steps.Then(start+step.At, step.Replicas)
		}
	}
	return steps
}

// PhaseNames is in the order of the bits of simcore.Phases.
var PhaseNames = []string{"image", "weights", "compile", "warmup"}

// ReadPhases reads a list of phases, for a fleet's caches or a strategy's warm pool.
func ReadPhases(t *tomlfile.Table, key string, fallback simcore.Phases) simcore.Phases {
	if !t.Has(key) {
		return fallback
	}
	// Whatever skips a phase is on a node that is up, so naming the node phase is harmless.
	return simcore.Phases(t.Choices(key, append([]string{"node"}, PhaseNames...)...) >> 1)
}
