// Package model describes one replica of an inference engine: what a step costs,
// what it can hold, how it schedules and how long it takes to start. It also has
// the closed-form metrics that follow from a cold start and a rate.
//
// Times are seconds, except in Step, which keeps the profile file's milliseconds.
package model

import (
	"errors"
	"math"
	"math/bits"
)

// Profile is everything that the simulator knows of a replica.
type Profile struct {
	Engine, Model, GPU string
	GPUs               int // in one replica

	Step      Step
	Limits    Limits
	Scheduler Scheduler
	ColdStart ColdStart

	Provenance Provenance
}

// Step is the cost of one engine step, which decodes a token for each of D
// sequences holding K tokens in all, and prefills P prompt tokens:
//
//	base + per_sequence*D + per_kv_token*K + per_prefill_token*P
//
// The other terms are optional.
type Step struct {
	BaseMS            float64
	PerSequenceMS     float64
	PerKVTokenMS      float64
	PerPrefillTokenMS float64

	// PerSqrtSequenceMS multiplies the square root of D.
	PerSqrtSequenceMS float64
	// PerPrefillContextMS multiplies, for each prefilled token, the tokens before it in its prompt.
	PerPrefillContextMS float64
	// PerPrefillStepMS is added to a step with any prefill.
	PerPrefillStepMS float64
	// BatchCurveMS is added at a D of 1, 2, 4 and so on, and in a straight line between.
	// It holds what kernels and graph sizes do to the smooth terms.
	BatchCurveMS BatchCurve

	// PerRequestMS, and PerRequestTokenMS for each prompt token, delay all of a request's
	// tokens without occupying the engine, as HTTP and tokenising do.
	PerRequestMS, PerRequestTokenMS float64
}

// BatchCurve has a value for each power of two from 1 to 1,024.
type BatchCurve [11]float64

// At interpolates the curve, which is flat below 1 and above 1,024.
func (c *BatchCurve) At(batch int) float64 {
	knot := bits.Len(uint(max(batch, 1))) - 1
	if knot >= len(c)-1 {
		return c[len(c)-1]
	}
	return c[knot] + (c[knot+1]-c[knot])*float64(max(batch, 1)-1<<knot)/float64(int(1)<<knot)
}

// Limits is what a replica can hold.
type Limits struct {
	MaxSequences   int // running at once
	MaxBatchTokens int // decoded and prefilled in one step
	KVTokens       int
	MaxContext     int // a request's input and output together; zero leaves KVTokens as the bound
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

// ColdStart is the seconds that each phase of a start takes. All are billed.
type ColdStart struct {
	Node, Image, Weights, Compile, Warmup float64
	// Other is time that is not split into phases.
	Other float64
}

// Total is the seconds from asking for a replica to its first possible step.
func (c ColdStart) Total() float64 {
	return c.Node + c.Image + c.Weights + c.Compile + c.Warmup + c.Other
}

// LargestRequest returns the most input tokens, and the most input and output
// together, that a replica can ever serve.
func (p *Profile) LargestRequest() (input, total int) {
	total = p.Limits.KVTokens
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
	s, l, c := p.Step, p.Limits, p.ColdStart
	values := append([]float64{c.Node, c.Image, c.Weights, c.Compile, c.Warmup, c.Other}, s.BatchCurveMS[:]...)
	for _, term := range s.terms() {
		values = append(values, *term.ms)
	}
	for _, x := range values {
		if !(x >= 0) || math.IsInf(x, 1) {
			return errors.New("model: step costs and cold-start phases must be finite and not negative")
		}
	}
	switch {
	case s.BaseMS+s.PerSequenceMS+s.PerSqrtSequenceMS+s.PerKVTokenMS == 0:
		return errors.New("model: a decode step must take some time")
	case min(p.GPUs, l.MaxSequences, l.MaxBatchTokens, l.KVTokens) < 1:
		return errors.New("model: GPUs and limits must be at least 1")
	case !(p.Scheduler.ReserveRatio >= 0 && p.Scheduler.ReserveRatio <= 1) || p.Scheduler.ReserveTokens < 0:
		return errors.New("model: ReserveRatio must be from 0 to 1, and ReserveTokens not negative")
	}
	return nil
}
