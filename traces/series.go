package traces

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/surgeplan/surgeplan/internal/bursts"
	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/traces/internal/ingest"
	"github.com/surgeplan/surgeplan/traces/internal/stream"
)

// series is traffic known only by its volume over time.
type series struct {
	segments    stream.Segments
	exact       bool    // each segment has just its count of requests, not that many on average
	cachedShare float64 // of the input, which prompts share
}

// shapeSeries repeats, stretches and scales a series, and gives it arrivals and content.
func (t *Trace) shapeSeries(traffic *ingest.Traffic) error {
	o := &t.options
	span := traffic.Segments.End() * float64(o.Repeat) * o.Stretch
	if err := errors.Join(ingest.CheckSpan(traffic.Name, span), o.checkSurges(span)); err != nil {
		return err
	}
	if len(traffic.Segments)*o.Repeat > 2*ingest.MaxSeriesRows {
		return diag.At(traffic.Name, 0).Errorf(diag.OverLimit,
			"repeating the series makes over 10 million rows; sum it into longer steps")
	}
	t.series = &series{segments: shapeSegments(traffic.Segments, o), exact: traffic.Exact}
	t.Span = t.series.segments.End()
	t.preferOwnLengths()
	if t.series.cachedShare = traffic.CachedShare; traffic.CachedShare > 0 {
		t.preferOwnReuse()
	}
	switch hasMeans := t.ownInput || t.ownOutput; {
	case !hasMeans && o.LengthSpread > 0:
		o.LengthSpread = 0
		t.warn(diag.Warningf(diag.UnusedOption, "The traffic has no mean lengths of its own, so %s is not used. "+
			"Give input_tokens and output_tokens an sd%s.",
			diag.Either("length_spread", "a spread around them"), diag.Flag("--input-tokens MEAN:SD")))
	case hasMeans && o.LengthSpread == 0:
		t.warn(diag.Warningf(diag.LengthsAssumed, "The series has only mean lengths, so the requests of a row are all "+
			"alike, which flatters tail latency. Set length_spread = 1%s for chat.", diag.Flag("--length-spread")))
	}
	t.requests = t.series.requests(o)
	t.cacheIfSmall(t.Size(), float64(stream.Bytes(&Request{})))
	return checkSize(traffic.Name, t.Span, t.Size())
}

// shapeSegments leaves its argument as it is. As for a log, stretching keeps the requests and so lowers the rate.
func shapeSegments(once stream.Segments, o *Options) (all stream.Segments) {
	all = make(stream.Segments, 0, len(once)*o.Repeat)
	for round := range o.Repeat {
		shift := float64(round) * once.End()
		for _, g := range once {
			g.Start, g.End = (g.Start+shift)*o.Stretch, (g.End+shift)*o.Stretch
			g.Requests *= o.Scale
			all = append(all, g)
		}
	}
	for _, surge := range o.Surges {
		end := surge.At + surge.Duration
		during := all.Between(surge.At, end, 0)
		for i := range during {
			during[i].Requests *= surge.Factor
		}
		all = slices.Concat(all.Between(0, surge.At, 0), during, all.Between(end, math.Inf(1), 0))
	}
	return all
}

func (s *series) requests(o *Options) stream.Stream {
	arrivals := randomArrivals
	if s.exact {
		arrivals = exactArrivals
	}
	requests := withContent(func(emit func(Request) error) error {
		if o.Bursts != (bursts.Spectrum{}) {
			emit = s.inBursts(o, emit)
		}
		return arrivals(s.segments, newSource(o.Seed, arrivalStream), o.Burstiness, emit)
	}, o)
	requests = withLabels(requests, o, nil)
	if s.cachedShare > 0 {
		return withCachedShare(requests, s, o.Seed)
	}
	return requests
}

// preferOwnReuse drops the options that a series' cached tokens come before.
func (t *Trace) preferOwnReuse() {
	o := &t.options
	t.hasBlocks = true
	if o.PrefixTokens > 0 {
		o.PrefixTokens = 0
		t.warnUnused("The series has its own cached tokens", "prefix_tokens")
	}
	if o.Sessions.Turns > 0 {
		o.Sessions = Sessions{}
		t.warnUnused("The series has its own cached tokens", "sessions")
	}
}

// inBursts moves each request within its row, on its way to emit.
func (s *series) inBursts(o *Options, emit func(Request) error) func(Request) error {
	var warp bursts.Warp
	spectrum, random := bursts.Spectrum(o.Bursts), newRand(o.Seed, burstStream)
	row, drawn := 0, -1
	return func(r Request) error {
		for r.At > s.segments[row].End {
			row++
		}
		g := &s.segments[row]
		seconds := g.End - g.Start
		if row != drawn {
			warp.Draw(&spectrum, seconds, g.Requests, random)
			drawn = row
		}
		r.At = min(g.End, g.Start+seconds*warp.At(max(0, r.At-g.Start)/seconds))
		return emit(r)
	}
}

// interarrivals draws gamma-distributed times with a mean of 1, and with burstiness as their coefficient of variation.
func interarrivals(random *rand.PCG, burstiness float64) func() float64 {
	if burstiness == 1 {
		return rand.New(random).ExpFloat64
	}
	shape := 1 / (burstiness * burstiness)
	return distuv.Gamma{Alpha: shape, Beta: shape, Src: random}.Rand
}

// randomArrivals counts time in expected requests, so that a wait carries over a change of rate.
func randomArrivals(segments stream.Segments, random *rand.PCG, burstiness float64, emit func(Request) error) error {
	wait := interarrivals(random, burstiness)
	position := wait()
	for _, g := range segments {
		for ; position < g.Requests; position += wait() {
			if err := emit(requestIn(&g, position/g.Requests)); err != nil {
				return err
			}
		}
		position -= g.Requests
	}
	return nil
}

// exactArrivals draws each segment's waits twice: first for their sum, which lets them fill it exactly.
func exactArrivals(segments stream.Segments, random *rand.PCG, burstiness float64, emit func(Request) error) error {
	wait := interarrivals(random, burstiness)
	owed := 0.0
	for _, g := range segments {
		count := math.Floor(owed + g.Requests + 0.5)
		owed += g.Requests - count
		before := *random
		sum := math.SmallestNonzeroFloat64
		for range int(count) + 1 {
			sum += wait()
		}
		*random = before
		position := wait()
		for range int(count) {
			if err := emit(requestIn(&g, position/sum)); err != nil {
				return err
			}
			position += wait()
		}
	}
	return nil
}

// requestIn makes a request some share of the way through a segment.
func requestIn(g *stream.Segment, share float64) Request {
	at := g.Start + share*(g.End-g.Start)
	if at > g.End { // as min, which is slow on floats
		at = g.End
	}
	return Request{At: at, Input: int(g.Input + 0.5), Output: int(g.Output + 0.5)}
}

// Level is a series' value over a stretch of time.
type Level struct{ Start, End, Value float64 }

// Levels returns a series' rate over time. A gauge, such as a count of replicas, is read
// with Reading.Series set to "rate". It returns nothing for a log.
func (t *Trace) Levels() (levels []Level) {
	if t.series == nil {
		return nil
	}
	for _, g := range t.series.segments {
		levels = append(levels, Level{Start: g.Start, End: g.End, Value: g.Rate()})
	}
	return levels
}
