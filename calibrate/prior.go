package calibrate

import (
	"cmp"
	"math"
	"slices"

	"github.com/surgeplan/surgeplan/internal/measure/bench"
	"github.com/surgeplan/surgeplan/internal/simcore/replica"
	"github.com/surgeplan/surgeplan/model"
)

// stepMS is about how long a point's steps took.
func stepMS(p model.Point) float64 {
	switch {
	case p.TPOTMS > 0:
		return p.TPOTMS
	case p.TokensPerSecond > 0 && p.Concurrency > 0:
		return 1000 * float64(p.Concurrency) / p.TokensPerSecond
	}
	return cmp.Or(p.TTFTMS/10, 10)
}

// batchOf is about how many of a point's requests were decoding at once, by Little's law.
func batchOf(p model.Point) float64 {
	decoding := stepMS(p) * p.Output
	if !p.Pace.Steady() && p.TokensPerSecond > 0 {
		return max(1, p.TokensPerSecond*stepMS(p)/1000)
	}
	if p.Rate > 0 {
		return max(1, p.Rate*decoding/1000)
	}
	return max(1, float64(p.Concurrency)*decoding/(decoding+p.TTFTMS))
}

// meanContext is the tokens that a request holds halfway through its output.
func meanContext(p model.Point) float64 { return p.Input + p.Output/2 }

// valuesOf returns a value of each point, sorted.
func valuesOf(points []model.Point, value func(model.Point) float64) (all []float64) {
	for _, p := range points {
		all = append(all, value(p))
	}
	slices.Sort(all)
	return all
}

// distinct counts the values that are a third or more apart.
func distinct(sorted []float64) (count int) {
	last := 0.0
	for _, x := range sorted {
		if x >= last*4/3 {
			count++
			last = x
		}
	}
	return count
}

// coverage is what some points can tell apart.
type coverage struct{ points, batches, inputs, contexts int }

func coverageOf(points []model.Point) coverage {
	return coverage{
		points:   len(points),
		batches:  distinct(valuesOf(points, batchOf)),
		inputs:   distinct(valuesOf(points, func(p model.Point) float64 { return p.Input })),
		contexts: distinct(valuesOf(points, meanContext)),
	}
}

// fitted says which of the smooth terms the points are enough for.
func (c coverage) fitted() [bench.Curve]bool {
	return [bench.Curve]bool{
		bench.Base:           true,
		bench.PrefillToken:   true,
		bench.Sequence:       c.batches >= 2,
		bench.KVToken:        c.contexts >= 2 && c.points >= 3,
		bench.SqrtSequence:   c.batches >= 3 && c.points >= 4,
		bench.Request:        c.points >= 5,
		bench.PrefillStep:    c.points >= 6,
		bench.PrefillContext: c.inputs >= 2 && c.points >= 6,
		bench.RequestToken:   c.inputs >= 2 && c.points >= 6,
	}
}

// The standard deviations of the optional terms' priors, chosen by trial.
const (
	curveShare     = 0.04 // of a step, for each doubling of the batch
	sqrtShare      = 0.5  // of the slowest step
	kvShare        = 0.7  // of the roofline's value
	sequenceShare  = 2    // likewise
	requestMS      = 30
	requestTokenMS = 0.03
)

// priorFor centres the terms on the roofline, where there is one, and returns a first guess too.
func priorFor(points []model.Point, roofline bench.Terms) (p prior, guess bench.Terms) {
	steps, batches := valuesOf(points, stepMS), valuesOf(points, batchOf)
	fastest, slowest, largest := steps[0], slices.Max(steps), slices.Max(batches)
	context := slices.Max(valuesOf(points, func(p model.Point) float64 { return batchOf(p) * meanContext(p) }))
	prompt := slices.Max(valuesOf(points, func(p model.Point) float64 { return p.Input }))
	// A prompt token costs no more than TTFT allows, nor than the steps leave room for.
	token := valuesOf(points, func(p model.Point) float64 {
		return min(cmp.Or(p.TTFTMS, math.Inf(1)), stepMS(p)*p.Output/batchOf(p)) / max(p.Input-p.Prefix, p.Input/4)
	})[0]

	p.mean = scaledToFit(roofline, points)
	p.mean[bench.Base], p.mean[bench.PrefillToken] = 0, 0
	p.spread = bench.Terms{
		bench.Base:           100 * slowest,
		bench.PrefillToken:   100 * token,
		bench.Sequence:       cmp.Or(sequenceShare*p.mean[bench.Sequence], slowest/largest),
		bench.KVToken:        cmp.Or(kvShare*p.mean[bench.KVToken], slowest/context),
		bench.SqrtSequence:   sqrtShare * slowest / math.Sqrt(largest),
		bench.PrefillStep:    fastest,
		bench.PrefillContext: cmp.Or(p.mean[bench.PrefillContext], token/prompt/2),
		bench.Request:        requestMS,
		bench.RequestToken:   requestTokenMS,
	}
	c := coverageOf(points)
	for term, fitted := range c.fitted() {
		if !fitted {
			p.spread[term] = 0
		}
	}
	// A rise of the batch curve is fitted if measured batches lie clearly on both sides of it.
	for i := range p.spread[bench.Curve:] {
		if from := math.Exp2(float64(i)); c.batches >= 4 && 2*from > 1.1*batches[0] && 1.1*from < largest {
			p.spread[bench.Curve+i] = curveShare*steps[len(steps)/2] + p.mean[bench.Curve+i]/2
		}
	}
	guess = p.mean
	guess[bench.Base], guess[bench.PrefillToken] = fastest/2, token/2
	return p, guess
}

// scaledToFit shrinks a roofline's terms, if need be, so that those which grow with the batch
// leave a quarter of each step for the others.
func scaledToFit(roofline bench.Terms, points []model.Point) bench.Terms {
	roofline[bench.Base] = 0
	scale := 1.0
	for _, p := range points {
		var counts bench.Terms
		batch := batchOf(p)
		counts.Add(replica.Work{Steps: 1, Batch: int(batch), Context: int(batch * meanContext(p))}, 1)
		scale = min(scale, 0.75*stepMS(p)/max(roofline.Dot(&counts), 1e-9))
	}
	roofline.Scale(scale)
	return roofline
}
