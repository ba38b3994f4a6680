package exact

import (
	"github.com/surgeplan/surgeplan/internal/simcore/gateway"
	"github.com/surgeplan/surgeplan/internal/simcore/replica"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/sim/autoscale"
)

// This file has what a backend does only as one pool of a split deployment.

// promptDone keeps the prefill pool's own figures. To it a prompt is a whole request.
func (b *backend) promptDone(o *replica.Outcome) {
	b.latencies.add(autoscale.TTFT, o.First-o.At)
	b.latencies.add(autoscale.EndToEnd, o.First-o.At)
	if b.pool.Config.SLO.EndToEnd > 0 {
		b.pool.Requests.LastAdmitted = max(b.pool.Requests.LastAdmitted, o.AdmittedAt)
	}
}

// retime is update for an engine whose load is as it was, and whose next change often is too.
func (b *backend) retime(e *gateway.Endpoint) {
	if key := timeKey(e.Next()); key != b.steps.Key(e.Life.Slot) {
		b.steps.Set(e.Life.Slot, key)
	}
	b.gateway.Changed(e)
}

// setLoad is update for a ready engine that has only been picked for one more request.
func (b *backend) setLoad(e *gateway.Endpoint, loadBefore int) {
	if loadBefore == 0 {
		e.Life.SetState(stats.Serving)
	}
	b.gateway.SetLoad(e.Life.Slot, loadBefore+1)
}

// updateLater is update from inside another engine's step, where a replica must not retire: that can start others.
func (b *backend) updateLater(e *gateway.Endpoint, loadBefore int) {
	if e.Load() == loadBefore {
		b.retime(e)
		return
	}
	if e.Load() > 0 || e.Life.State != stats.Draining {
		b.update(e, loadBefore)
		return
	}
	b.pool.Clock.At(b.pool.Clock.Now, func() {
		if e.Life.State == stats.Draining {
			b.update(e, loadBefore)
		}
	})
}
