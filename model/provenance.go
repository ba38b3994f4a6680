package model

import (
	"errors"

	"github.com/surgeplan/surgeplan/internal/serving"
)

// Provenance says where a profile's numbers came from. Whatever is not known is zero.
type Provenance struct {
	EngineVersion, Precision string
	Date, Source             string // of the measurements

	Throughput, KVCapacity, ColdStart Origin

	// Starts is the seconds of each timed start. The first found nothing cached, and the rest may have.
	Starts []float64
	// Jitter is the p99 gap between streamed chunks over the p50, as the median of the probed loads.
	Jitter float64
	// Drift is the standard deviation over the mean of the time that the same requests took, all through a probe.
	Drift float64
	// Speculation is the speculative decoding that was on while it was measured. Its gain is in the step's costs.
	Speculation Speculation

	Range    Range
	Error    Errors // on points that the fit did not see
	LoadTool *LoadTool
	Notes    []string
	Points   []Point
}

// Speculation is speculative decoding, as a measurement found it.
type Speculation struct {
	Tokens     int     // drafted for each request in each step
	Acceptance float64 // the chance that a drafted token passes, if those before it did
}

// MeanLength returns the mean tokens that a step gave a request.
func (s Speculation) MeanLength() float64 {
	return serving.Speculation{Tokens: s.Tokens, Acceptance: s.Acceptance}.MeanLength()
}

// Origin is how a number was obtained.
type Origin string

// The origins, from the most trusted.
const (
	Probed   Origin = "probed"   // measured by surgeplan on a live engine
	Imported Origin = "imported" // from another tool's measurements, or given by the user
	Quoted   Origin = "quoted"   // from a publication's summary
	Assumed  Origin = "assumed"  // estimated, not measured
)

// Range is what the measurements cover, each as its least and its most.
type Range struct {
	Batch         [2]float64 // requests decoding at once
	Input, Output [2]float64
	// KVTokens is the most that were held at once, and so a lower bound on the capacity.
	KVTokens float64
}

// Errors is how far predictions are from measurements, as shares of the measured values.
type Errors struct {
	Points                           int
	TTFT, TPOT, EndToEnd, Throughput Error
}

// Error summarises absolute errors. Count is zero if the metric was not measured.
type Error struct {
	Count        int
	Median, Mean float64
	P90          float64 // which nine errors in ten are within; only a probe states it
	P80          float64 // which eight errors in ten are within; only an estimate states it
}

// LoadTool is how a benchmark sent its requests, for points that do not say. It
// changes what a benchmark sees and not what a replica does, so plans never use it.
type LoadTool struct {
	Rounds      int     // requests for each client of a closed loop
	Spread      float64 // the coefficient of variation of the lengths
	MissedSteps int     // that start between a client's last token and its next request
	Burstiness  float64 // the coefficient of variation of an open loop's gaps
}

// Point is one measurement of a replica under one load. Whatever is not known is zero.
type Point struct {
	Concurrency   int     // clients of a closed loop
	Rate          float64 // or requests a second of an open one
	Input, Output float64 // mean tokens
	Prefix        float64 // tokens of the input that are shared
	PrefixGroups  int     // distinct prefixes
	Requests      int
	Burstiness    float64 // as in LoadTool
	// InputSD and OutputSD hold only if HasSpread, since zero is a fixed length.
	InputSD, OutputSD float64
	HasSpread         bool
	// Probed marks a load of surgeplan's own: a closed loop measured in its steady state,
	// or an open one with the very arrivals that its replay has.
	Probed  bool
	HeldOut bool // from the fit, to give its error
	Pace    Pace

	Metrics
	Place string // its file and line, for messages
}

// Metrics is what a benchmark reports. Latencies are means.
type Metrics struct {
	TTFTMS, TPOTMS  float64
	TokensPerSecond float64 // output, of the whole replica
}

// EndToEndMS is the latency of a request of the given output, or zero if a part of it is not known.
func (m Metrics) EndToEndMS(output float64) float64 {
	if m.TTFTMS <= 0 || m.TPOTMS <= 0 && output > 1 {
		return 0
	}
	return m.TTFTMS + m.TPOTMS*(output-1)
}

// Limits on a Point, far above real benchmarks, which keep its replay short.
const (
	maxClients     = 20_000
	maxPointTokens = 10_000_000
)

// Check reports a point whose load could not be replayed.
func (p *Point) Check() error {
	switch {
	case (p.Concurrency > 0) == (p.Rate > 0):
		return errors.New("give either concurrency, for a closed loop, or rate, for an open one")
	case p.Concurrency < 0 || p.Concurrency > maxClients || p.Rate != 0 && !(p.Rate >= 1e-6 && p.Rate <= 1e6):
		return errors.New("the load is out of range; " +
			"use a concurrency of up to 20,000, or a rate of up to a million a second")
	case !(min(p.Input, p.Output) >= 1 && max(p.Input, p.Output) <= maxPointTokens):
		return errors.New("input_tokens and output_tokens must be from 1 to ten million; " +
			"give the mean for one request")
	case !(p.Prefix >= 0 && p.Prefix <= p.Input) || p.PrefixGroups < 0:
		return errors.New("prefix_tokens is part of input_tokens, so make it no longer")
	case !(min(p.InputSD, p.OutputSD) >= 0 && p.InputSD <= 10*p.Input && p.OutputSD <= 10*p.Output):
		return errors.New("a length's standard deviation must be from zero to ten times its mean")
	case p.Requests < 0 || p.Burstiness != 0 && !(p.Burstiness >= 0.01 && p.Burstiness <= 10):
		return errors.New("requests must not be negative, and burstiness must be from 0.01 to 10")
	}
	return p.checkPace()
}
