package bench

import (
	"cmp"
	"math"
	"slices"

	"github.com/surgeplan/surgeplan/model"
)

// kneeShare is the part of the highest throughput that the knee reaches.
const kneeShare = 0.9

// Curves is how a replica answers more clients, and more of a shared prefix, at one pair of lengths.
type Curves struct {
	Input, Output float64
	Load          []CurvePoint // by concurrency
	Knee          CurvePoint   // the fewest clients that get kneeShare of the highest throughput
	// Steady is true when Prefix has clients that are out of step, in a steady state, and so differs from Load.
	Steady bool
	Prefix []CurvePoint // by prefix share, at one concurrency
}

// CurvePoint is a prediction, with the profile's measurement of the same load if it has one.
type CurvePoint struct {
	model.Point // its load, and the predicted metrics
	Hits        float64
	Measured    *model.Metrics
	Beyond      bool // the measured range
}

// pointsAt returns a profile's steady points whose lengths are within 3% of some.
func pointsAt(p *model.Profile, input, output float64) []model.Point {
	near := func(a, b float64) bool { return math.Abs(a-b) <= 0.03*max(a, b) }
	return slices.DeleteFunc(slices.Clone(p.Provenance.Points), func(point model.Point) bool {
		return !point.Pace.Steady() || !near(point.Input, input) || !near(point.Output, output)
	})
}

// UsualLengths returns the lengths at which a profile has the most points.
func UsualLengths(p *model.Profile) (input, output float64) {
	input, output = 1024, 256
	most := 0
	for _, point := range p.Provenance.Points {
		if count := len(pointsAt(p, point.Input, point.Output)); count > most {
			input, output = math.Round(point.Input), math.Round(point.Output)
			most = count
		}
	}
	return input, output
}

// Trace draws a profile's curves with its own load tool, so that its measured points belong on them.
// It returns nil if such requests are too large for the replica.
func Trace(p *model.Profile, input, output float64) *Curves {
	c := &Curves{Input: input, Output: output}
	t := tracer{Curves: c, profile: p, measured: pointsAt(p, input, output)}
	if t.at(1, 0).TTFTMS == 0 {
		return nil
	}
	t.traceLoad()
	t.tracePrefix()
	return c
}

type tracer struct {
	*Curves
	profile  *model.Profile
	measured []model.Point
}

func (t tracer) at(concurrency int, prefix float64) CurvePoint {
	load := model.Point{Concurrency: concurrency, Input: t.Input, Output: t.Output, Prefix: min(prefix, t.Input)}
	for _, p := range t.measured {
		if p.Concurrency > 1 && p.Requests > 0 {
			// A last round that is not full would dent the curve.
			load.Requests = concurrency * max(2, p.Requests/concurrency)
		}
		if p.HasSpread {
			load.InputSD, load.OutputSD, load.HasSpread = p.InputSD, p.OutputSD, true
		}
	}
	return t.predict(load, slices.IndexFunc(t.measured, func(p model.Point) bool {
		return p.Concurrency == concurrency && p.Prefix == prefix
	}))
}

// predict replays a load, or the measured point at an index if that is not negative.
func (t tracer) predict(load model.Point, index int) CurvePoint {
	c := CurvePoint{Point: load}
	if index >= 0 {
		c.Point, c.Measured = t.measured[index], &t.measured[index].Metrics
	}
	run := Predict(t.profile, c.Point)
	c.Metrics, c.Hits = run.Metrics, run.Hits
	if r := t.profile.Provenance.Range; index < 0 && r != (model.Range{}) {
		c.Beyond = outside(run.Batch, r.Batch) || outside(t.Input, r.Input) || outside(t.Output, r.Output)
	}
	return c
}

// outside reports whether a value is over 10% beyond a range.
func outside(x float64, bounds [2]float64) bool { return x > 1.1*bounds[1] || x < bounds[0]/1.1 }

// traceLoad doubles the clients until throughput gains under 5%, and adds the other measured loads.
func (t tracer) traceLoad() {
	const mostClients = 4096
	for clients, last := 1, 0.0; clients <= mostClients; clients *= 2 {
		point := t.at(clients, 0)
		t.Load = append(t.Load, point)
		if point.TokensPerSecond < 1.05*last {
			break
		}
		last = point.TokensPerSecond
	}
	for i, p := range t.measured {
		traced := slices.ContainsFunc(t.Load, func(c CurvePoint) bool { return c.Measured == &t.measured[i].Metrics })
		if p.Prefix == 0 && !traced {
			t.Load = append(t.Load, t.predict(p, i))
		}
	}
	slices.SortStableFunc(t.Load, func(a, b CurvePoint) int { return cmp.Compare(a.Clients(), b.Clients()) })
	t.findKnee()
}

func (t tracer) findKnee() {
	closed := slices.DeleteFunc(slices.Clone(t.Load), func(p CurvePoint) bool { return p.Rate > 0 })
	var highest float64
	for _, p := range closed {
		highest = max(highest, p.TokensPerSecond)
	}
	t.Knee = closed[slices.IndexFunc(closed, func(p CurvePoint) bool { return p.TokensPerSecond >= kneeShare*highest })]
	for low := t.Knee.Concurrency / 2; low+1 < t.Knee.Concurrency; {
		if middle := t.at((low+t.Knee.Concurrency)/2, 0); middle.TokensPerSecond >= kneeShare*highest {
			t.Knee = middle
		} else {
			low = middle.Concurrency
		}
	}
}

// Clients is a closed loop's concurrency, or the mean requests in flight in an open one, as measured.
func (c CurvePoint) Clients() float64 {
	if c.Concurrency > 0 {
		return float64(c.Concurrency)
	}
	return c.Rate * cmp.Or(c.Measured.EndToEndMS(c.Output), c.EndToEndMS(c.Output)) / 1000
}

func (t tracer) tracePrefix() {
	// A power of two at up to half of the knee, within the measured batches.
	most := min(float64(t.Knee.Concurrency), cmp.Or(t.profile.Provenance.Range.Batch[1], 64))
	clients := 1 << int(math.Log2(max(1, most/2)))
	prefixes := []float64{0, math.Round(t.Input / 4), math.Round(t.Input / 2), math.Round(t.Input * 3 / 4), t.Input}
	first := slices.IndexFunc(t.measured, func(p model.Point) bool { return p.Prefix > 0 && p.Concurrency > 0 })
	t.Steady = first < 0
	if t.Steady {
		// Clients with equal outputs stay in step, and how they happen to fall would hide the cache's effect.
		for _, prefix := range prefixes {
			point := t.predict(model.Point{
				Concurrency: clients, Probed: true, Input: t.Input, Output: t.Output, Prefix: prefix,
				OutputSD: 0.1 * (t.Output - 1), HasSpread: true,
			}, -1)
			point.Beyond = point.Beyond || prefix > 0 && len(t.profile.Provenance.Points) > 0
			t.Prefix = append(t.Prefix, point)
		}
		return
	}
	clients = t.measured[first].Concurrency
	for _, p := range t.measured {
		if p.Concurrency == clients {
			prefixes = append(prefixes, p.Prefix)
		}
	}
	slices.Sort(prefixes)
	for _, prefix := range slices.Compact(prefixes) {
		t.Prefix = append(t.Prefix, t.at(clients, prefix))
	}
}
