package evaluate

import (
	"context"
	"math"
	"sync/atomic"

	"github.com/surgeplan/surgeplan/internal/futures"
	"github.com/surgeplan/surgeplan/internal/request"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/simcore/fluid"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/traces"
)

// opening is the stretch whose demand sets the initial replicas.
const opening = 5 * units.Minute

const stepsAMinute = units.Minute / fluid.VolumeStep

// blockWork is what a prefix block takes to replay, against a plain request.
const blockWork = 0.6

// Traffic is one draw of a workload, with what every candidate needs to know of it.
type Traffic struct {
	*scenario.Workload
	Seed     uint64 // of its simulations
	Totals   traces.Totals
	Sample   []traces.Request // drawn evenly from the whole trace
	Minutes  []request.Demand
	InSpikes []request.Demand // one for each of Spikes

	inClasses   []request.Demand // one for each of Classes
	meanBlocks  float64
	openingRate float64   // output tokens a second
	steps       []float32 // the requests of each fluid.VolumeStep
	burstiness  float64
	thinned     bool // only a share of it was read

	replayed atomic.Pointer[replay] // that ReadInReplay made, until it is taken

	flows     memo[*Engine, flow]
	volumes   memo[volumeKey, fluid.Volume]
	sizes     memo[*Engine, []float32]
	histories memo[bool, *futures.History] // by whether a fleet is dated
	digests   memo[struct{}, digest]
}

// ReadTraffic reads a workload through. If quick, it reads only part of a very large series.
func ReadTraffic(ctx context.Context, w *scenario.Workload, seed uint64, quick bool) (*Traffic, error) {
	t := &Traffic{Workload: w, Seed: seed}
	if size := w.Trace.Size(); quick && size > maxDrawn && w.Classes == nil {
		if outline, ok := w.Trace.Outline(fluid.VolumeStep, thinnedTo/size); ok {
			if err := t.read(ctx, outline.Thinned); err != nil {
				return nil, err
			}
			t.scaleUp(outline)
			return t, nil
		}
	}
	return t, t.read(ctx, w.Trace)
}

// Redrawn returns another draw of the same workload, scaled by a factor. It is not read through, so it
// serves only for an exact Run.
func (t *Traffic) Redrawn(w *scenario.Workload, seed uint64, scale float64) *Traffic {
	return &Traffic{Workload: w, Seed: seed, meanBlocks: t.meanBlocks, openingRate: t.openingRate * scale}
}

// Under returns the same requests under another SLO. Like a Redrawn, it serves only for exact runs.
func (t *Traffic) Under(slo stats.SLO) *Traffic {
	w := *t.Workload
	w.SLO = slo
	other := t.Redrawn(&w, t.Seed, 1)
	other.Totals, other.inClasses = t.Totals, t.inClasses
	return other
}

// ReplaysIn returns how many replays take the work of some plain requests.
func (t *Traffic) ReplaysIn(work float64) float64 { return work / t.work() }

func (t *Traffic) requestWork() float64 { return 1 + blockWork*t.meanBlocks }

// work is what a replay takes, in plain requests.
func (t *Traffic) work() float64 { return float64(t.Totals.Requests) * t.requestWork() }

func demandOf(r *traces.Request) request.Demand {
	return request.Demand{Requests: 1, Input: float64(r.Input), Output: float64(max(r.Output, 1))}
}

func (t *Traffic) read(ctx context.Context, trace *traces.Trace) error {
	if err := t.sample(trace); err != nil {
		return err
	}
	return t.counted(trace).Each(func([]traces.Request) error { return ctx.Err() })
}

func (t *Traffic) sample(trace *traces.Trace) (err error) {
	t.Sample, err = trace.Sample(simcore.SampleSize)
	for _, r := range t.Sample {
		t.meanBlocks += float64(len(r.Blocks)) / simcore.SampleSize
	}
	return err
}

// countingTrace is a trace that fills in a Traffic's figures as its requests pass.
type countingTrace struct {
	*traces.Trace
	into *Traffic
}

func (t *Traffic) counted(trace *traces.Trace) countingTrace {
	return countingTrace{Trace: trace, into: t}
}

// Each starts the figures afresh, so a pass that was stopped leaves no mark on the next.
func (c countingTrace) Each(yield func([]traces.Request) error) error {
	t := c.into
	t.Totals = traces.Totals{}
	t.Minutes = make([]request.Demand, int(math.Ceil(c.Span/units.Minute)))
	t.InSpikes = make([]request.Demand, len(t.Spikes))
	t.inClasses = make([]request.Demand, len(t.Classes))
	t.steps = make([]float32, int(math.Ceil(c.Span/fluid.VolumeStep)))
	var arrivals dispersion
	spike, openingOutput, classed := 0, 0.0, t.Classes != nil
	err := c.Trace.Each(func(batch []traces.Request) error {
		for i := range batch {
			r := &batch[i]
			t.count(r)
			if classed {
				t.inClasses[r.Class].Add(demandOf(r))
			}
			arrivals.add(int(r.At))
			if r.At < opening && t.urgent(r) {
				openingOutput += float64(r.Output)
			}
			for spike < len(t.Spikes) && t.Spikes[spike].End <= r.At {
				spike++
			}
			if spike < len(t.Spikes) && t.Spikes[spike].Start <= r.At {
				t.InSpikes[spike].Add(demandOf(r))
			}
		}
		return yield(batch)
	})
	t.openingRate = openingOutput / min(opening, c.Span)
	t.burstiness = arrivals.burstiness(t.steps)
	return err
}

func (t *Traffic) count(r *traces.Request) {
	t.Totals.Requests++
	t.Totals.Input += int64(r.Input)
	t.Totals.Output += int64(r.Output)
	step := min(int(r.At)/fluid.VolumeStep, len(t.steps)-1)
	t.steps[step]++
	t.Minutes[step/stepsAMinute].Add(demandOf(r))
}

// dispersion measures how unevenly the requests of each step fall on its seconds.
type dispersion struct {
	second int
	count  float64 // of requests in that second
	pairs  float64 // of requests that share any second
}

func (d *dispersion) add(second int) {
	if second != d.second {
		d.second, d.count = second, 0
	}
	d.pairs += d.count
	d.count++
}

// burstiness is the root of the index of dispersion: the variance of a second's
// count around its step's mean, over that mean. It is 1 for Poisson arrivals.
func (d *dispersion) burstiness(steps []float32) float64 {
	const notable = 0.05 // a smaller departure is taken for chance
	var requests, squares float64
	for _, n := range steps {
		requests += float64(n)
		squares += float64(n) * float64(n)
	}
	index := (2*d.pairs + requests - squares/fluid.VolumeStep) / (requests * (1 - 1.0/fluid.VolumeStep))
	if !(math.Abs(index-1) > notable) {
		return 1
	}
	return math.Sqrt(min(max(index, 0.01), 100))
}
