package gateway

import (
	"math"

	"github.com/surgeplan/surgeplan/internal/request"
	"github.com/surgeplan/surgeplan/internal/simcore/replica"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
)

// attempt is one try at a request.
type attempt struct {
	retries int
	firstAt float64 // when the first attempt was sent; not set in that one
	// At that time a replica was on its way, or none was ready.
	growing, unready bool

	answered, abandoned bool // under NoCancel: by the replica, and by the client
}

// First attempts share these values, which never change, and so cost no allocation.
var (
	plainAttempt   = &attempt{}
	growingAttempt = &attempt{growing: true}
	unreadyAttempt = &attempt{unready: true}
)

func (a *attempt) firstSent(r *request.Request) float64 {
	if a.retries == 0 {
		return r.At
	}
	return a.firstAt
}

// ReplicaTimeout returns how long a replica keeps a request that has no first token.
func (g *Gateway) ReplicaTimeout() float64 {
	if g.config.Clients.NoCancel {
		return math.Inf(1)
	}
	return g.config.Timeout
}

// ReplicaTimeouts is the same for each class, or nil if that one holds for all.
func (g *Gateway) ReplicaTimeouts() []float64 {
	if g.config.Clients.NoCancel {
		return nil
	}
	return stats.Timeouts(g.config.Classes)
}

// Timeout returns how long a request's client waits for a first token.
func (g *Gateway) Timeout(r *request.Request) float64 { return g.held.lineOf(r).timeout }

func (g *Gateway) ttftLimit(r *request.Request) float64 {
	if g.config.Classes != nil {
		return g.config.Classes[r.Class].SLO.TTFT
	}
	return g.config.SLO.TTFT
}

// withTimer returns a copy of an attempt that times out by itself, for a replica that will not notice its client leave.
func (g *Gateway) withTimer(r *request.Request, shared *attempt) *attempt {
	own, sent := *shared, *r
	g.clock.At(r.At+g.Timeout(r)+2*replica.Epsilon, func() {
		if !own.answered {
			g.endAttempt(&replica.Outcome{Request: sent, Status: replica.TimedOut}, &own)
			own.abandoned = true
		}
	})
	return &own
}

// FirstToken must be told of each attempt's first token under NoCancel.
func (g *Gateway) FirstToken(o *replica.Outcome) {
	if g.config.Clients.NoCancel {
		o.Tag.(*attempt).answered = true
	}
}

// endAttempt sees an attempt's end from its client's side, and retries or books the request.
func (g *Gateway) endAttempt(o *replica.Outcome, a *attempt) {
	g.bookWaste(o, a)
	if a.abandoned {
		return
	}
	ledger := g.pool.Requests
	if o.Status == replica.Killed {
		ledger.KilledAttempts++
	}
	if o.Status != replica.Completed && o.Status != replica.TooLarge && a.retries < g.config.Clients.Retries {
		g.retry(o, a)
		return
	}
	o.At = a.firstSent(&o.Request)
	late := o.Status == replica.TimedOut || o.Status == replica.Completed && o.First-o.At > g.ttftLimit(&o.Request)
	if a.unready && o.Status != replica.Rejected || a.growing && late {
		ledger.ColdWaits++
	}
	ledger.End(o)
}

// bookWaste counts the tokens that no client received. Like GPU-hours, they cover only the span.
func (g *Gateway) bookWaste(o *replica.Outcome, a *attempt) {
	if g.clock.Now > g.clock.Span {
		return
	}
	if a.abandoned && o.Status == replica.Completed {
		g.pool.Result.Wasted.Add(o.Input-o.Cached, o.Output)
	} else {
		g.pool.Result.Wasted.Add(o.Prefilled, o.Emitted)
	}
}

func (g *Gateway) retry(o *replica.Outcome, a *attempt) {
	r := o.Request
	next := &attempt{retries: a.retries + 1, firstAt: a.firstSent(&r), growing: a.growing, unready: a.unready}
	failedAt := g.clock.Now
	if o.Status == replica.TimedOut {
		failedAt = r.At + g.Timeout(&r) // a replica only notices at the end of its step
	}
	g.backingOff++
	g.clock.At(failedAt+g.backoff(a.retries), func() {
		g.backingOff--
		g.pool.Requests.Retries++
		r.At = g.clock.Now
		g.send(&r, next)
	})
}

// backoff draws an exponential backoff with jitter.
func (g *Gateway) backoff(retries int) float64 {
	const maxDoublings = 20 // a second has then become 12 days
	c := &g.config.Clients
	wait := math.Ldexp(c.Backoff, min(retries, maxDoublings))
	if c.MaxBackoff > 0 {
		wait = min(wait, c.MaxBackoff)
	}
	return wait * (1 - c.Jitter*g.jitter.Float64())
}
