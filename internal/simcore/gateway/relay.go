package gateway

import (
	"math"

	"github.com/surgeplan/surgeplan/internal/request"
)

// A prefill pool has no clients of its own: its gateway only picks replicas, and counts for the autoscaler.
// This file has what a split deployment needs for that, and of its decode pool's gateway.

// Load returns the requests on a replica, and those that it has been picked for and has yet to get.
func (e *Endpoint) Load() int { return e.Replica.Load() + e.Expected }

// Enter counts a prompt that another pool's gateway has passed on.
func (g *Gateway) Enter() {
	p := g.pool
	g.addInFlight(1)
	g.Sent++
	p.Result.PeakConcurrency = max(p.Result.PeakConcurrency, g.InFlight)
	if p.WakeOnArrival {
		p.WakeNow()
	}
}

// Leave counts the end of such a prompt. A prefill replica answers it with one token.
func (g *Gateway) Leave(input int, completed bool) {
	g.addInFlight(-1)
	if completed {
		g.Completed++
		g.CompletedInput += input
		g.CompletedOutput++
	}
}

// Pick returns the replica for a prompt, or nil if none can take one now.
func (g *Gateway) Pick(r *request.Request) *Endpoint {
	to := g.choose(r, g.pool.ReplicaCap, g.clock.Now)
	if to != nil {
		g.remember(r, to)
	}
	return to
}

// Full reports whether the bounds on the queues leave no room for a prompt, while some wait for a replica.
func (g *Gateway) Full(held int) bool {
	if g.maxHeld == math.MaxInt && g.maxWaiting == math.MaxInt {
		return false
	}
	capped := true
	for _, e := range g.Ready {
		if e.Load() < g.pool.ReplicaCap {
			if g.hasRoom(e) {
				return false
			}
			capped = false
		}
	}
	return !capped || held >= g.maxHeld
}

// Refuse turns away an attempt that was handed to the Engines, as if no replica had had room for it.
func (g *Gateway) Refuse(r *request.Request, tag any) {
	a := tag.(*attempt)
	if g.config.Clients.NoCancel {
		a.answered = true // so that its timer does nothing
	}
	g.refuse(r, a)
}
