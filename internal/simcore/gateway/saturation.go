package gateway

import (
	"math"

	"github.com/surgeplan/surgeplan/internal/simcore"
)

// scoreUnit is a saturation of 1 in whole numbers, whose sums never drift.
const scoreUnit = 1 << 20

// bounds is the least and the most that a saturation can be until the next change, in scoreUnits.
type bounds struct{ low, high int64 }

// detector finds whether a pool is saturated. Between a replica's changes its memory only fills, so the sum of the
// replicas' bounds nearly always gives the answer without a look at each.
type detector struct {
	queueDepth, kvShare float64
	sum                 bounds // over the ready
}

// newDetector returns nil for a gateway without flow control.
func newDetector(f simcore.FlowControl) *detector {
	if f.Mode == simcore.NoFlowControl {
		return nil
	}
	return &detector{queueDepth: float64(f.QueueDepth), kvShare: f.KVShare}
}

func (d *detector) score(e *Endpoint, at float64) float64 {
	return max(float64(e.Waiting())/d.queueDepth, e.MemoryShare(at)/d.kvShare)
}

func (d *detector) update(e *Endpoint, now float64) {
	low := d.score(e, now)
	high := low
	if next := e.Next(); next > now && !math.IsInf(next, 1) {
		high = d.score(e, next)
	}
	// A unit either way leaves a saturation that is just at a ceiling to the exact sum.
	d.set(e, bounds{low: int64(low*scoreUnit) - 1, high: int64(high*scoreUnit) + 2})
}

func (d *detector) set(e *Endpoint, b bounds) {
	d.sum.low += b.low - e.saturation.low
	d.sum.high += b.high - e.saturation.high
	e.saturation = b
}

// reaches reports whether the pool's saturation is at a ceiling of 1 or less, or above it.
func (d *detector) reaches(ceiling float64, ready []*Endpoint, now float64) bool {
	limit := ceiling * float64(len(ready))
	switch {
	case float64(d.sum.low) >= limit*scoreUnit: // as with no replica
		return true
	case float64(d.sum.high) < limit*scoreUnit:
		return false
	}
	const rounding = 1e-12
	sum := 0.0
	for _, e := range ready {
		sum += d.score(e, now)
	}
	return sum >= limit*(1-rounding)
}

// Changed must be told whenever a replica has taken a request or ended a step.
func (g *Gateway) Changed(e *Endpoint) {
	if g.watches {
		g.refresh(e) // apart, so that other gateways pay for no call
	}
}

func (g *Gateway) refresh(e *Endpoint) {
	if g.scores {
		e.gauges = gauges{waiting: e.Waiting(), leastMemory: e.MemoryShare(g.clock.Now)}
	}
	if g.detector != nil && !e.removed {
		g.detector.update(e, g.clock.Now)
	}
}

// MayDispatch reports whether a step that has ended may let held attempts go on. freed is whether it ended any.
func (g *Gateway) MayDispatch(freed bool) bool {
	return g.held.count > 0 && (freed || g.detector != nil)
}

// holds reports whether flow control keeps a band's attempts at the gateway now.
func (g *Gateway) holds(b *band) bool {
	return g.config.Gateway.Flow.Mode == simcore.Hold && g.saturated(b.ceiling)
}

// sheds reports whether a band's attempts are rejected now.
func (g *Gateway) sheds(b *band) bool {
	return g.config.Gateway.Flow.Mode == simcore.Shed && b.priority < 0 && g.saturated(1)
}

// saturated reports whether the pool is at a ceiling, or the replicas that prefill for it are.
func (g *Gateway) saturated(ceiling float64) bool {
	return g.detector.reaches(ceiling, g.Ready, g.clock.Now) ||
		g.Prefill != nil && len(g.Prefill.Ready) > 0 && g.Prefill.saturated(ceiling)
}
