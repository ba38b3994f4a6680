// Package dynamo holds the control laws of NVIDIA Dynamo's Planner.
//
// Each pool of a split engine has its own [Planner]. When both do, they act as one: they share the GPU budget, and
// neither changes while a replica of either is starting. The intervals, the forecast and the budget are then those of
// the decode pool.
package dynamo

import (
	"cmp"
	"math"
	"slices"

	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/model"
	"github.com/surgeplan/surgeplan/sim/autoscale"
)

// Target is the Planner's optimization_target.
type Target int

// The targets. All but SLA follow thresholds.
const (
	Throughput Target = iota
	Latency
	Load // with the user's own thresholds
	SLA
)

// Targets names each Target.
var Targets = []string{"throughput", "latency", "load", "sla"}

// NoBudget turns off a bound on the GPUs.
const NoBudget = -1

// Planner is the settings for one pool. Times are seconds.
type Planner struct {
	Role     simcore.Role
	Profile  *model.Profile
	Min, Max int

	Target Target
	// Up and Down are the thresholds of Load: queued tokens for prefill, and otherwise a share of the KV capacity.
	Up, Down     float64
	LoadInterval float64
	Budget

	// The rest are for SLA.
	TTFT, ITL         float64
	Forecasts, Reacts bool // enable_throughput_scaling and enable_load_scaling
	Interval          float64
	Predictor
	Sensitivity float64 // the share of a limit within which a replica may go
	Corrects    bool    // by the latencies that it sees, as version 1.0 does
}

// Default returns Dynamo's defaults.
func Default() Planner {
	return Planner{
		LoadInterval: 5, Budget: Budget{Least: NoBudget, Most: 8},
		TTFT: 0.5, ITL: 0.05, Forecasts: true, Interval: 180, Sensitivity: 0.8,
		Predictor: Predictor{Method: ARIMA, LevelNoise: 1, TrendNoise: 0.1, Noise: 10, LeastPoints: 5, Window: 50},
	}
}

// Start implements autoscale.Strategy. The strategy's keys have checked the settings.
func (p Planner) Start() (autoscale.Scaler, error) {
	if p.Target != SLA {
		p.Forecasts, p.Reacts = false, true
	}
	return &scaler{Planner: p}, nil
}

// scaler is one pool's part in a run.
type scaler struct {
	Planner
	loop     *loop
	fleet    simcore.Deployment
	ready    int
	floor    int // from the last forecast
	workers  []simcore.Worker
	decision autoscale.Decision
	decided  bool // in either pool's call, and not yet handed over
}

func (s *scaler) Decide(now float64, fleet autoscale.Fleet) *autoscale.Decision {
	if s.loop == nil {
		s.join(fleet.(simcore.Deployment))
	}
	if now >= s.loop.next() {
		s.loop.tick(now)
	}
	if !s.decided {
		s.hold()
	}
	s.decided, s.decision.Wake = false, s.loop.next()
	return &s.decision
}

// join starts the loop, with the other pool if a Planner scales that too.
func (s *scaler) join(fleet simcore.Deployment) {
	s.fleet = fleet
	pools := []*scaler{s}
	otherFleet, otherScaler := fleet.Other()
	if other, ok := otherScaler.(*scaler); ok {
		other.fleet = otherFleet
		pools = append(pools, other)
	}
	slices.SortFunc(pools, func(a, b *scaler) int { return cmp.Compare(a.Role, b.Role) })
	shared := newLoop(pools)
	for _, pool := range pools {
		pool.loop = shared
	}
}

// Reset drops the totals from before a jump in time.
func (s *scaler) Reset() {
	if s.loop != nil {
		s.loop.opened = math.NaN()
	}
}

// hold starts a decision that changes nothing.
func (s *scaler) hold() {
	asked, d := s.fleet.Replicas().Asked, &s.decision
	*d = autoscale.Decision{Replicas: asked, Proposed: asked, Inputs: d.Inputs[:0]}
}

func (s *scaler) propose(replicas int, reason string) {
	d := &s.decision
	d.Replicas, d.Proposed, d.Reason = replicas, replicas, reason
}

// change records a step of the law, if it alters the count.
func (s *scaler) change(replicas int, reason string) {
	if d := &s.decision; replicas != d.Replicas {
		d.Replicas, d.Reason = replicas, reason
	}
}

func (s *scaler) show(name string, value float64) {
	s.decision.Inputs = append(s.decision.Inputs, autoscale.Input{Name: name, Value: value})
}

func (s *scaler) bound() {
	s.change(max(s.decision.Replicas, s.Min), "held at min")
	s.change(min(s.decision.Replicas, s.Max), "held at max")
}
