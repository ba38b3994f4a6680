package evaluate

import (
	"math"
	"slices"

	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/request"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/scenario/fleet"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/simcore/exact"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/internal/units"
)

// Engine is an engine as one workload finds it.
type Engine struct {
	*scenario.Engine
	Capacity stats.Capacity
	// SpeedError is the standard deviation of the logarithm of its speed from one future to another.
	SpeedError float64

	role simcore.Role // of one of the Pools

	pools    memo[struct{}, []*Engine]
	rollouts memo[rolloutKey, finance.RolloutCost]
	fleets   memo[*fleet.Fleet, *fleet.Fleet]
}

// Measure finds what each replica of a fleet can sustain of some traffic.
func Measure(e *scenario.Engine, t *Traffic, f *fleet.Fleet) (*Engine, error) {
	service := exact.Service{
		Rate: t.typicalRate(), Features: e.FeaturesFor(t.Workload), Router: f.Router, Timeout: t.ClientTimeout(f),
		Classes: t.ClassesOn(f),
	}
	if e.Split != nil {
		capacity, err := measureSplit(e, t, service)
		return &Engine{Engine: e, Capacity: capacity}, err
	}
	capacity, err := exact.MeasureSustained(e.Profile, t.Sample, t.SLO, service, t.Seed)
	return &Engine{Engine: e, Capacity: capacity}, err
}

// typicalRate is the requests a second in the minute that the mean request arrives in. Idle hours do not lower it.
func (t *Traffic) typicalRate() float64 {
	var requests, others float64
	for _, minute := range t.Minutes {
		requests += minute.Requests
		others += minute.Requests * max(0, minute.Requests-1)
	}
	return others / max(requests, 1) / min(units.Minute, t.Trace.Span)
}

// unitRate is the sustained rate if there is one. Otherwise any scale will do, since a load is tuned against it.
func (e *Engine) unitRate() float64 {
	if e.Capacity.RequestRate > 0 {
		return e.Capacity.RequestRate
	}
	return max(e.Capacity.SaturatedRate, 1)
}

// workIn returns a function that gives the work of some tokens, in mean requests of all.
// Prompts and outputs count by their shares of a replica's time.
func (e *Engine) workIn(all request.Demand) func(request.Demand) float64 {
	const maxPrefillShare = 0.9 // so that outputs always count
	input, output := max(1, all.Input), max(1, all.Output)
	prefill := min(maxPrefillShare, e.unitRate()*input/all.Requests*e.Profile.Step.PrefillMS(1, 0)/1000)
	switch e.role {
	case simcore.Prefill:
		prefill = 1
	case simcore.Decode:
		prefill = 0
	case simcore.Whole:
	}
	return func(d request.Demand) float64 {
		return (prefill*d.Input/input + (1-prefill)*d.Output/output) * all.Requests
	}
}

// demand returns the replicas that each minute needs at the sustained rate.
func (e *Engine) demand(t *Traffic) []float64 {
	work := e.workIn(t.demand())
	demand := make([]float64, len(t.Minutes))
	for i, minute := range t.Minutes {
		if minute.Requests == 0 {
			continue // memory that is never written takes no room, which spares a long and sparse trace
		}
		// A last minute that is cut very short would seem a spike.
		seconds := min(units.Minute, max(t.Trace.Span-float64(i)*units.Minute, units.Minute/2))
		demand[i] = work(minute) / seconds / e.unitRate()
	}
	return demand
}

// AlwaysNeeded returns the replicas that even the quietest five minutes would saturate.
func (c Case) AlwaysNeeded() int {
	least, e := math.Inf(1), c.Engine
	for minutes := range slices.Chunk(c.Env.Demand, 5) {
		sum := 0.0
		for _, demand := range minutes {
			sum += demand
		}
		least = min(least, sum/float64(len(minutes)))
	}
	return int(math.Ceil(least * e.unitRate() / max(e.Capacity.SaturatedRate, e.unitRate())))
}
