package evaluate

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/request"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/simcore/exact"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/internal/strategy/calendar"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/traces"
)

// SharedClock is the time in which workloads run together: that of the longest trace, and the first among equals.
func SharedClock(workloads []*scenario.Workload) calendar.Run {
	bySpan := func(a, b *scenario.Workload) int { return cmp.Compare(a.Trace.Span, b.Trace.Span) }
	return slices.MaxFunc(workloads, bySpan).Run()
}

// startOn is the second of the trace with which it opens on a clock, once the two agree on the time of the week.
func (t *Traffic) startOn(clock calendar.Run) float64 {
	span := t.Trace.Span
	offset := math.Mod(t.Run().Start.Sub(clock.Start).Seconds(), units.Week)
	return math.Mod(span-math.Mod(offset, span), span)
}

// Fills reports whether the trace is played on a clock just as it is.
func (t *Traffic) Fills(clock calendar.Run) bool {
	return t.Trace.Span == clock.Span && t.startOn(clock) == 0
}

// WorkOn is what a replay of the case on a clock takes, in plain requests.
func (c Case) WorkOn(clock calendar.Run) float64 {
	return clock.Span * (c.Traffic.work()/c.Traffic.Trace.Span + c.Settings.Traits().TickWork)
}

// PoolOn returns the case, with its settings held, as one of the pools that run on a clock.
// Its trace is lined up by the time of the week, and repeated to fill the clock's span.
func (c Case) PoolOn(clock calendar.Run, share *simcore.Share) exact.Pool {
	past := c.Traffic
	var traffic exact.Source = past.Trace
	if !past.Fills(clock) {
		from := past.startOn(clock)
		traffic = loop{Trace: past.Trace, from: from, span: clock.Span}
		c = c.heldOn(clock, past.outputRateAt(from))
	}
	c.Full, c.Explain = true, nil
	config := c.config()
	config.Cluster.Share = share
	if config.Split != nil {
		config.Split.Prefill.Cluster.Share = share
	}
	return exact.Pool{Config: config, Traffic: traffic}
}

// heldOn moves the case to another clock, on which its traffic opens at some output tokens a second.
func (c Case) heldOn(clock calendar.Run, openingRate float64) Case {
	c = c.Held()
	w := *c.Traffic.Workload
	w.Trace, _ = traces.FromRequests(nil, clock.Span) // only its span is used, which is above zero
	w.Start = clock.Start
	c.Traffic = &Traffic{Workload: &w, Seed: c.Traffic.Seed, openingRate: openingRate}
	c.Env.Run = clock
	c.Env.Pools = slices.Clone(c.Env.Pools)
	for i := range c.Env.Pools {
		c.Env.Pools[i].Run = clock
	}
	return c
}

// outputRateAt is the output tokens a second in the minutes that follow a time.
func (t *Traffic) outputRateAt(from float64) float64 {
	const minutes = int(opening / units.Minute)
	output, seconds := 0.0, 0.0
	for i := range minutes {
		minute := (int(from/units.Minute) + i) % len(t.Minutes)
		output += t.Minutes[minute].Output
		seconds += min(units.Minute, max(0, t.Trace.Span-float64(minute)*units.Minute))
	}
	return output / max(seconds, min(1, t.Trace.Span))
}

// loop plays a trace from one of its seconds on, again and again, for a span.
type loop struct {
	*traces.Trace
	from, span float64
}

var errLoopEnded = errors.New("the span is full")

// Each implements exact.Source.
func (l loop) Each(yield func([]request.Request) error) error {
	var moved []request.Request
	for start := -l.from; start < l.span; start += l.Span {
		err := l.Trace.Each(func(batch []request.Request) error {
			moved = moved[:0]
			for _, r := range batch {
				r.At += start
				if r.At >= 0 && r.At <= l.span {
					moved = append(moved, r)
				}
			}
			if err := yield(moved); err != nil || len(batch) == 0 || start+batch[len(batch)-1].At <= l.span {
				return err
			}
			return errLoopEnded
		})
		if errors.Is(err, errLoopEnded) {
			return nil
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// PoolRun is one pool's part of a run: the whole of it, unless the engine is split.
type PoolRun struct {
	GPU         string // in lower case
	ReplicaGPUs int
	*stats.Result
}

// PoolRuns returns the parts of a run of the case.
func (c Case) PoolRuns(run *stats.Result) (pools []PoolRun) {
	for i, e := range c.Engine.Engine.Pools() {
		pool := PoolRun{GPU: strings.ToLower(e.Profile.GPU), ReplicaGPUs: e.Profile.GPUs, Result: run}
		if run.Split != nil {
			pool.Result = run.Split.Pools[i]
		}
		pools = append(pools, pool)
	}
	return pools
}

// Use is the GPUs that the pool's starting, ready and draining replicas held.
func (p PoolRun) Use() (steps stats.GPUSteps) {
	for _, c := range p.Changes {
		steps = append(steps, stats.GPUStep{At: c.At, GPUs: c.Live * p.ReplicaGPUs})
	}
	return steps
}
