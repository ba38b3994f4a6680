package pool

import (
	"cmp"
	"math"

	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/sim/autoscale"
)

// autoscaler is a running strategy, and when it wants to be called.
type autoscaler struct {
	Scaler        autoscale.Scaler
	Wake          float64
	WakeOnArrival bool // the backend must call WakeNow at the next request

	wakeOnReady   bool
	lastDirection int // of the last change: 1, -1, or 0 before any
}

// WakeNow brings the next decision forward to now.
func (p *Pool) WakeNow() {
	p.Wake, p.Clock.Due = p.Clock.Now, p.Clock.Now
	p.WakeOnArrival = false
}

// Postpone puts the next decision off until a time, even if a replica becomes ready first.
func (p *Pool) Postpone(until float64) {
	p.Wake = max(p.Wake, until)
	p.wakeOnReady = false
}

// Autoscale lets the strategy act, if it is time to.
func (p *Pool) Autoscale() {
	now := p.Clock.Now
	if p.Wake > now {
		return
	}
	if now > p.Clock.Span && !p.backend.NeedsReplicas() {
		p.Postpone(math.Inf(1))
		p.WakeOnArrival = false
		return
	}
	d := p.Scaler.Decide(now, p)
	p.Wake, p.WakeOnArrival, p.wakeOnReady = d.Wake, d.OnArrival, d.OnReady
	p.Result.MostAsked = max(p.Result.MostAsked, d.Replicas)
	desired := min(d.Replicas+p.Config.WarmPool.Spare, simcore.MaxReplicas)
	if p.Clock.InSpan() {
		p.record(d, desired)
	} else if desired < p.desired || !p.backend.NeedsReplicas() {
		desired = p.desired // after the span the pool only grows, and only for clients that wait
	}
	replicaCap := min(orNoLimit(d.Cap), orNoLimit(p.Config.Gateway.ReplicaCap))
	if desired != p.desired || replicaCap != p.ReplicaCap {
		p.desired, p.ReplicaCap = desired, replicaCap
		p.Reconcile()
	}
}

// record explains and counts a decision, before it is applied.
func (p *Pool) record(d *autoscale.Decision, desired int) {
	if d.Reason != "" && p.Config.Explain != nil {
		e := p.event(d.Reason)
		e.Proposed, e.To = d.Proposed+p.Config.WarmPool.Spare, desired
		e.Inputs = d.Inputs
		p.Config.Explain(e)
	}
	direction := cmp.Compare(desired, p.desired)
	if direction == 0 {
		return
	}
	p.Result.Rescales++
	if direction > 0 {
		p.Result.ScaleUps++
	}
	if direction == -p.lastDirection {
		p.Result.Reversals++
	}
	p.lastDirection = direction
}

// Explain records something that happened to the pool.
func (p *Pool) Explain(reason string) {
	if p.Config.Explain != nil && p.Clock.InSpan() {
		p.Config.Explain(p.event(reason))
	}
}

func (p *Pool) event(reason string) simcore.Event {
	return simcore.Event{
		At: p.Clock.Now, Role: p.Config.Role, Reason: reason,
		From: p.desired, Proposed: p.desired, To: p.desired,
		Ready: len(p.ready), Starting: len(p.starting), Pending: p.Time.Pending(),
	}
}

// Replicas implements autoscale.Fleet.
func (p *Pool) Replicas() autoscale.Replicas {
	spare := p.Config.WarmPool.Spare
	n := autoscale.Replicas{Asked: p.desired - spare, Ready: len(p.ready), Pending: p.Time.Pending()}
	if spare > 0 {
		// The strategy takes the load of all as that of its own, so that the spares stay extra.
		n.Ready = max(n.Ready-spare, min(n.Ready, n.Asked, 1))
	}
	for _, r := range p.starting {
		if r.runningAt > p.Clock.Now {
			n.Pending++
		}
	}
	return n
}

// Read implements autoscale.Fleet.
func (p *Pool) Read(s autoscale.Source) float64 { return p.backend.Read(s) }

// Histogram implements autoscale.Histograms, for a backend that does.
func (p *Pool) Histogram(s autoscale.Signal) autoscale.Histogram {
	if reports, ok := p.backend.(autoscale.Histograms); ok {
		return reports.Histogram(s)
	}
	return nil
}
