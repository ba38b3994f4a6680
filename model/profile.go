// Package model describes one replica of an inference engine: what a step costs,
// what it can hold, how it schedules and how long it takes to start. It also has
// the closed-form metrics that follow from a cold start and a rate.
//
// Times are seconds, except in Step, which keeps the profile file's milliseconds.
package model

import (
	"errors"
	"math"
	"slices"
	"sort"
)

// Profile is everything that the simulator knows of a replica.
type Profile struct {
	Engine, Model, GPU string
	GPUs               int // in one replica

	Step      Step
	Limits    Limits
	Scheduler Scheduler
	ColdStart ColdStart
	// Constrained is zero if it was not measured.
	Constrained ConstrainedCost

	Provenance Provenance
}

// ConstrainedCost is what a decode step takes longer for requests whose output must follow a grammar,
// such as a JSON schema: PerStepMS if it has any, and PerSequenceMS for each.
type ConstrainedCost struct{ PerStepMS, PerSequenceMS float64 }

// Limits is what a replica can hold.
type Limits struct {
	MaxSequences   int // running at once
	MaxBatchTokens int // decoded and prefilled in one step
	KVTokens       int
	MaxContext     int // a request's input and output together; zero leaves KVTokens as the bound

	// Where only some layers keep every token, KVTokens counts tokens of those, and a running request holds more in
	// the rest: StateTokens in linear or state-space layers, and WindowWeight for each of its last WindowTokens.
	StateTokens, WindowTokens int
	WindowWeight              float64
}

// ExtraTokens is the KV capacity that a request of a total length holds in states and sliding windows.
func (l Limits) ExtraTokens(length int) int {
	return l.StateTokens + int(l.WindowWeight*float64(min(length, l.WindowTokens)))
}

// longest is the most tokens of a request that fits the KV capacity alone.
func (l Limits) longest() int {
	if length := l.KVTokens - l.ExtraTokens(l.WindowTokens); length >= l.WindowTokens {
		return length
	}
	return sort.Search(l.WindowTokens, func(n int) bool { return n+1+l.ExtraTokens(n+1) > l.KVTokens })
}

// Scheduler is an engine's batching rules. The zero value has mixed batches,
// chunked prefill, grow and preempt, and a prefix cache.
type Scheduler struct {
	PrefillFirst     bool // decoding stalls while any prompt can be prefilled
	NoChunkedPrefill bool // a prompt must fit one step
	NoPrefixCache    bool

	Admission Admission
	// Under ReservePart a newcomer needs room for up to ReserveTokens of its own
	// output, and for ReserveRatio of the same for each running request.
	ReserveTokens int
	ReserveRatio  float64
}

// Admission is how much KV memory a request must find free before it starts.
type Admission int

// The kinds of KV admission. Under the first two, the request admitted last is
// preempted and later recomputed when memory runs out.
const (
	Grow        Admission = iota // room for the prompt
	ReservePart                  // room for the prompt and some of the output
	ReserveFull                  // room for the prompt and all of the output
)

// Batching names the way of batching as profile files do.
func (s Scheduler) Batching() string {
	if s.PrefillFirst {
		return batchingNames[1]
	}
	return batchingNames[0]
}

// String names the admission as profile files do.
func (a Admission) String() string { return admissionNames[a] }

// Admitting returns the rules with another kind of admission, at its default settings.
func (s Scheduler) Admitting(a Admission) Scheduler {
	s.Admission = a
	s.ReserveTokens, s.ReserveRatio = 0, 0
	if a == ReservePart {
		s.ReserveTokens, s.ReserveRatio = defaultReserveTokens, defaultReserveRatio
	}
	return s
}

// ColdStart is the seconds that each phase of a start takes. All are billed.
type ColdStart struct {
	Node, Image, Weights, Compile, Warmup float64
	// Other is time that is not split into phases.
	Other float64
}

// Phase is one part of a ColdStart, under its name in profile files.
type Phase struct {
	Name    string
	Seconds *float64
}

// Phases lists the parts of c in the order in which they happen.
func (c *ColdStart) Phases() []Phase {
	return []Phase{
		{Name: "node", Seconds: &c.Node},
		{Name: "image", Seconds: &c.Image},
		{Name: "weights", Seconds: &c.Weights},
		{Name: "compile", Seconds: &c.Compile},
		{Name: "warmup", Seconds: &c.Warmup},
		{Name: "other", Seconds: &c.Other},
	}
}

// Total is the seconds from asking for a replica to its first possible step.
func (c ColdStart) Total() float64 {
	return c.Node + c.Image + c.Weights + c.Compile + c.Warmup + c.Other
}

// LargestRequest returns the most input tokens, and the most input and output
// together, that a replica can ever serve.
func (p *Profile) LargestRequest() (input, total int) {
	total = p.Limits.longest()
	if p.Limits.MaxContext > 0 {
		total = min(total, p.Limits.MaxContext)
	}
	if p.Scheduler.NoChunkedPrefill {
		return min(total, p.Limits.MaxBatchTokens), total
	}
	return total, total
}

// Check reports a profile built in code that could not be simulated. Loaded profiles pass.
func (p *Profile) Check() error {
	s, l := p.Step, p.Limits
	values := slices.Clone(s.BatchCurveMS[:])
	for _, phase := range p.ColdStart.Phases() {
		values = append(values, *phase.Seconds)
	}
	for _, term := range s.Terms() {
		values = append(values, *term.MS)
	}
	for _, x := range values {
		if !(x >= 0) || math.IsInf(x, 1) {
			return errors.New("model: step costs and cold-start phases must be finite and not negative")
		}
	}
	switch {
	case s.decodesInstantly():
		return errors.New("model: a decode step must take some time")
	case min(p.GPUs, l.MaxSequences, l.MaxBatchTokens, l.KVTokens) < 1:
		return errors.New("model: GPUs and limits must be at least 1")
	case min(l.StateTokens, l.WindowTokens) < 0 || !(l.WindowWeight >= 0 && l.WindowWeight <= 1e6):
		return errors.New("model: StateTokens and WindowTokens must not be negative, and WindowWeight from 0 to 1e6")
	case !(p.Scheduler.ReserveRatio >= 0 && p.Scheduler.ReserveRatio <= 1) || p.Scheduler.ReserveTokens < 0:
		return errors.New("model: ReserveRatio must be from 0 to 1, and ReserveTokens not negative")
	}
	return nil
}
