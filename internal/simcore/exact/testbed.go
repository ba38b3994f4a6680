package exact

import (
	"math"

	"github.com/surgeplan/surgeplan/internal/request"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/simcore/replica"
	"github.com/surgeplan/surgeplan/sim/autoscale"
)

// Probe watches a Testbed's engines from inside.
type Probe interface {
	replica.Observer
	// Ended is told of each request that ends in a replica.
	Ended(*replica.Outcome)
}

// Testbed is a pool of fixed size that is measured by sending it requests one by one, for as long as it takes.
type Testbed struct {
	simulation *simulation
	backend    *backend
}

// NewTestbed returns config.Initial ready replicas, which must be one or more, and so for any prefill pool.
func NewTestbed(config simcore.Config, probe Probe) *Testbed {
	// After its span a pool holds its size and keeps no bill, so the testbed starts there.
	const span, start = 1, 2
	config.Strategy = simcore.Static{Replicas: config.Initial}
	config.Brief = true
	if config.Split != nil {
		config.Split = new(*config.Split)
		config.Split.Prefill.Strategy = simcore.Static{Replicas: config.Split.Prefill.Initial}
	}
	s, err := newSimulation([]simcore.Config{config}, span)
	if err != nil {
		panic(err)
	}
	s.runUntil(start)
	s.clock.Now = start
	b := s.fronts[0]
	b.onEnd = probe.Ended
	for e := range b.engines {
		e.Observer = probe
	}
	return &Testbed{simulation: s, backend: b}
}

// Now returns the time of the last arrival or step.
func (t *Testbed) Now() float64 { return t.simulation.clock.Now }

// RunUntil handles everything that comes before an arrival at a time.
func (t *Testbed) RunUntil(arrival float64) { t.simulation.runUntil(arrival) }

// Drain runs every request to its end.
func (t *Testbed) Drain() { t.RunUntil(math.MaxFloat64) }

// Arrive sends a request, once the testbed has been run until its time.
func (t *Testbed) Arrive(r *request.Request) { t.backend.gateway.Arrive(r) }

// InFlight returns the requests running or waiting.
func (t *Testbed) InFlight() int { return t.backend.gateway.InFlight }

// Read returns a signal, summed over the pool.
func (t *Testbed) Read(s autoscale.Signal) float64 {
	return t.backend.Read(autoscale.Source{Signal: s})
}

// Engine returns one of the replicas.
func (t *Testbed) Engine(index int) *replica.Replica { return t.backend.gateway.Ready[index].Replica }

// Step runs on to the next step, event or end of a transfer, and reports false if there is none.
func (t *Testbed) Step() bool {
	_, key := t.simulation.nextStep()
	next := min(math.Float64frombits(key), t.simulation.clock.Due)
	if moving := t.simulation.moving; len(moving) > 0 {
		next = min(next, moving[0].at)
	}
	if math.IsInf(next, 1) {
		return false
	}
	t.RunUntil(math.Nextafter(next+2*replica.Epsilon, math.Inf(1)))
	return true
}
