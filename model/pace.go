package model

import (
	"errors"

	"github.com/surgeplan/surgeplan/internal/request"
)

// Pace is how a point's load changed during its run. The zero value is a steady load.
type Pace struct {
	// RampSeconds is how long the clients or the rate took to rise, evenly, from nothing to the point's own.
	RampSeconds float64
	// RampFrom is the rate of the first request, if the rate rose with each request and reached the point's own at the
	// last. It rose by equal steps, or by equal ratios if RampExponential.
	RampFrom        float64
	RampExponential bool
	// Trace is set if the requests followed a trace. The point's rate and lengths are then their means.
	Trace *Trace
}

// Trace is the requests of one run, in order, from time zero. A profile's file records that a point had one,
// but not its requests. Without them the point is replayed as a steady load.
type Trace struct{ Requests []request.Request }

// Steady reports whether the load was the same throughout.
func (p Pace) Steady() bool { return p == Pace{} }

// MaxPacedRequests is the longest run that is not steady. Each of its requests is replayed, many times in a fit.
const MaxPacedRequests = 50_000

func (p *Point) checkPace() error {
	switch pace := p.Pace; {
	case pace.Steady():
		return nil
	case p.Requests < 1 || p.Requests > MaxPacedRequests:
		return errors.New("a ramp or a trace needs its number of requests, from 1 to 50,000")
	case !(pace.RampSeconds >= 0 && pace.RampSeconds <= 1e7):
		return errors.New("a ramp must last from zero to ten million seconds")
	case pace.RampFrom != 0 && !(pace.RampFrom >= 1e-6 && pace.RampFrom <= p.Rate):
		return errors.New("a ramp must start at a rate above zero, and no higher than its last")
	case pace.Trace != nil && p.Rate == 0:
		return errors.New("a trace is an open loop, so give its mean rate")
	}
	return nil
}
