package bench

import (
	"math"

	"github.com/surgeplan/surgeplan/traces"
)

// sent returns the requests of a load's trace, or nil if it has none.
func (l *Load) sent() []traces.Request {
	if l.Pace.Trace == nil {
		return nil
	}
	return l.Pace.Trace.Requests
}

// timeOf returns when an open loop has sent a number of requests, on average.
func (l *Load) timeOf(count float64) float64 {
	from, seconds, all := l.Pace.RampFrom, l.Pace.RampSeconds, float64(l.Requests)
	rises := from > 0 && from < l.Rate
	switch {
	case rises && l.Pace.RampExponential:
		growth := math.Log(l.Rate/from) / all
		return -math.Expm1(-growth*count) / growth / from
	case rises:
		step := (l.Rate - from) / all
		return math.Log1p(step*count/from) / step
	case count < l.Rate*seconds/2:
		return math.Sqrt(2 * count * seconds / l.Rate)
	}
	return count/l.Rate + seconds/2
}

// joinTime returns when a closed loop's client sends its first request. The first client is number zero.
func (l *Load) joinTime(client int) float64 {
	if client >= l.Concurrency {
		return math.Inf(1)
	}
	return l.Pace.RampSeconds * float64(client) / float64(l.Concurrency)
}

// Timed reports whether some of a load's requests are sent by the clock. How it goes then depends on the step costs.
func (l *Load) Timed() bool { return l.Rate > 0 || l.Pace.RampSeconds > 0 }
