// Package gateway takes a pool's requests from their clients to its replicas: it routes, queues, rejects and retries.
package gateway

import (
	"math"
	"math/rand/v2"

	"github.com/surgeplan/surgeplan/internal/request"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/simcore/event"
	"github.com/surgeplan/surgeplan/internal/simcore/pool"
	"github.com/surgeplan/surgeplan/internal/simcore/replica"
)

// maxAbandoned bounds a replica's queue where requests outlive their clients, since nothing else would.
const maxAbandoned = 100_000

// Engines runs the replicas behind a gateway.
type Engines interface {
	// Submit hands an attempt to a replica. The tag must come back in its Outcome.
	Submit(to *Endpoint, r *request.Request, tag any)
}

// Gateway is the way into one pool.
type Gateway struct {
	Router
	// InFlight is the attempts at the gateway or in a replica. Sent and Completed count attempts so far.
	InFlight        int
	Sent, Completed int64
	// CompletedInput and CompletedOutput are the tokens of the completed attempts.
	CompletedInput, CompletedOutput int
	// Prefill is the gateway of the pool that prefills for this one, or nil.
	Prefill *Gateway

	pool    *pool.Pool
	clock   *event.Clock
	config  *simcore.Config
	engines Engines

	held                bands
	maxHeld, maxWaiting int // at the gateway, and at a replica
	backingOff          int // clients that wait to retry
	jitter              *rand.Rand

	requestSeconds, countedAt float64
}

// New returns a pool's gateway, with no replicas yet.
func New(p *pool.Pool, engines Engines) *Gateway {
	c := &p.Config
	g := &Gateway{
		Router: newRouter(c), pool: p, clock: p.Clock, config: c, engines: engines,
		held: newBands(c), maxHeld: p.MaxHeld, maxWaiting: math.MaxInt, jitter: event.RetryJitter.Rand(c.Seed),
	}
	if c.Clients.NoCancel {
		g.maxWaiting = maxAbandoned
	}
	if c.Gateway.Bounded {
		g.maxHeld = min(g.maxHeld, c.Gateway.MaxQueue)
		g.maxWaiting = max(c.Gateway.MaxQueue, 1) // one may wait for the end of a step
	} else if c.Gateway.Overflow && c.Gateway.Flow.Mode != simcore.Hold {
		g.maxHeld = 0
	}
	return g
}

// Held returns the attempts that wait at the gateway.
func (g *Gateway) Held() int { return g.held.count }

// NeedsReplicas reports whether any client waits at the gateway, or to retry.
func (g *Gateway) NeedsReplicas() bool { return g.held.count+g.backingOff > 0 }

// RequestSeconds returns InFlight summed over time.
func (g *Gateway) RequestSeconds() float64 {
	return g.requestSeconds + float64(g.InFlight)*(g.clock.Now-g.countedAt)
}

func (g *Gateway) addInFlight(change int) {
	g.requestSeconds, g.countedAt = g.RequestSeconds(), g.clock.Now
	g.InFlight += change
}

// Arrive moves the clock to a new request, and takes it in.
func (g *Gateway) Arrive(r *request.Request) {
	g.clock.Now = r.At
	ledger, output := g.pool.Requests, int64(max(r.Output, 1))
	ledger.Offer(r.At, 1, output)
	ledger.OfferInClass(r.Class, r.At, output)
	first := plainAttempt
	if len(g.Ready) == 0 {
		first = unreadyAttempt
	} else if g.pool.Growing() {
		first = growingAttempt
	}
	g.send(r, first)
}

// send takes in an attempt, whose At is now.
func (g *Gateway) send(r *request.Request, a *attempt) {
	p := g.pool
	g.addInFlight(1)
	g.Sent++
	p.Result.PeakConcurrency = max(p.Result.PeakConcurrency, g.InFlight)
	if p.WakeOnArrival {
		p.WakeNow()
	}
	var to *Endpoint
	if g.held.count == 0 && g.detector == nil || g.lets(g.held.lineOf(r)) {
		to = g.choose(r, p.ReplicaCap, p.Clock.Now)
	}
	switch {
	case to == nil:
		g.hold(r, a)
	case g.hasRoom(to):
		g.dispatch(to, r, a)
	default:
		g.refuse(r, a)
	}
}

// lets reports whether a new attempt of a line may go straight to a replica.
func (g *Gateway) lets(l *line) bool {
	return (g.held.count == 0 || g.held.passes(l)) && !g.holds(l.band) && !g.sheds(l.band)
}

// hold keeps an attempt at the gateway, unless it is shed or there is no room.
func (g *Gateway) hold(r *request.Request, a *attempt) {
	l := g.held.lineOf(r)
	if g.sheds(l.band) || g.held.count >= g.maxHeld || l.band.count >= l.band.limit {
		g.refuse(r, a)
		return
	}
	g.held.push(l, heldRequest{Request: *r, attempt: a})
	g.clock.Due = min(g.clock.Due, r.At+l.patience)
}

// refuse sends an attempt to the API if there is one, and else rejects it.
func (g *Gateway) refuse(r *request.Request, a *attempt) {
	if !g.config.Gateway.Overflow {
		g.drop(r, a, replica.Rejected)
		return
	}
	g.addInFlight(-1)
	g.pool.Result.Overflow.Add(r.Input, max(r.Output, 1))
	g.pool.Requests.Overflow(r, a.firstSent(r), g.clock.Now)
}

// hasRoom applies the bound on a replica's queue. Under a cap the queue is at the gateway instead.
func (g *Gateway) hasRoom(e *Endpoint) bool {
	return e.Load() < g.maxWaiting || e.Waiting() < g.maxWaiting || g.pool.ReplicaCap < math.MaxInt
}

func (g *Gateway) dispatch(to *Endpoint, r *request.Request, a *attempt) {
	if g.config.Clients.NoCancel {
		a = g.withTimer(r, a)
	}
	g.remember(r, to)
	g.engines.Submit(to, r, a)
}

func (g *Gateway) remember(r *request.Request, to *Endpoint) {
	if g.kind == simcore.CacheAware {
		g.tree.record(r, to)
	}
}

// drop ends an attempt that no replica took.
func (g *Gateway) drop(r *request.Request, a *attempt, status replica.Status) {
	g.addInFlight(-1)
	g.endAttempt(&replica.Outcome{Request: *r, Status: status}, a)
}

// Done must be told of each attempt that ends in a replica.
func (g *Gateway) Done(o *replica.Outcome) {
	g.addInFlight(-1)
	a := o.Tag.(*attempt)
	if o.Status == replica.Completed {
		g.Completed++
		g.CompletedInput += o.Input
		g.CompletedOutput += o.Output
		if a == plainAttempt { // nearly every request
			g.pool.Requests.End(o)
			return
		}
	}
	if g.config.Clients.NoCancel {
		a.answered = true // so that its timer does nothing
	}
	g.endAttempt(o, a)
}

// NextTimeout returns when the first attempt at the gateway expires, or infinity.
func (g *Gateway) NextTimeout() float64 {
	_, at := g.held.nextExpiry()
	return at
}

// Expire drops the held attempts whose clients have given up, or that have outlived the TTL.
func (g *Gateway) Expire() {
	for g.held.count > 0 {
		first, at := g.held.nextExpiry()
		if at > g.clock.Now {
			return
		}
		if r := g.held.pop(first); first.expiry == replica.Rejected {
			g.refuse(&r.Request, r.attempt)
		} else {
			g.drop(&r.Request, r.attempt, first.expiry)
		}
	}
}

// Dispatch sends held attempts on, for as long as a replica can take them.
func (g *Gateway) Dispatch() {
	g.Expire()
	for g.held.count > 0 {
		next := g.held.next()
		if g.holds(next.band) {
			return
		}
		to := g.choose(&next.head().Request, g.pool.ReplicaCap, g.pool.Clock.Now)
		if to == nil {
			return
		}
		r := g.held.pop(next)
		g.dispatch(to, &r.Request, r.attempt)
	}
}
