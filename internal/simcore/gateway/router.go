package gateway

import (
	"cmp"
	"math/rand/v2"

	"github.com/surgeplan/surgeplan/internal/request"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/simcore/event"
	"github.com/surgeplan/surgeplan/internal/simcore/internal/list"
	"github.com/surgeplan/surgeplan/internal/simcore/pool"
	"github.com/surgeplan/surgeplan/internal/simcore/replica"
)

// Endpoint is a replica that has been ready: its engine, and its life in the pool.
type Endpoint struct {
	*replica.Replica
	Life *pool.Replica
	// Expected is the requests that it has been picked for, and whose prompts are still on another pool.
	Expected int

	removed    bool // from the ready
	saturation bounds
	gauges     // kept only for a router that scores
}

// Router chooses a replica for each request. It never sees output lengths.
type Router struct {
	Ready []*Endpoint // oldest first
	// Slots is by the pool's slot. One that is gone stays until it is replaced, and one that was never ready is nil.
	Slots []*Endpoint

	kind  simcore.Router
	loads event.Tournament // of the ready; not kept under RoundRobin
	turn  int
	rng   *rand.Rand
	rule  simcore.CacheRule
	tree  prefixTree

	scores       bool      // its kind is one of those that score every replica
	watches      bool      // that, or it has a detector
	adapterSlots int       // of each replica
	detector     *detector // nil without flow control
}

func newRouter(c *simcore.Config) Router {
	scores := c.Router == simcore.QueueAndKV || c.Router == simcore.LoRAAffinity
	return Router{
		kind:  c.Router,
		loads: event.NewTournament(),
		rng:   event.Routing.Rand(c.Seed),
		rule:  cmp.Or(c.Gateway.Cache, simcore.DefaultCacheRule()),

		scores:       scores,
		watches:      scores || c.Gateway.Flow.Mode != simcore.NoFlowControl,
		adapterSlots: c.Features.LoRA.Slots,
		detector:     newDetector(c.Gateway.Flow),
	}
}

// Add starts routing to an empty replica.
func (t *Router) Add(e *Endpoint) {
	slot := e.Life.Slot
	for len(t.Slots) <= slot {
		t.Slots = append(t.Slots, nil)
	}
	t.Slots[slot] = e
	t.Ready = append(t.Ready, e)
	t.loads = t.loads.Grow(slot)
	t.loads.Set(slot, 0)
}

// Remove stops routing to a replica.
func (t *Router) Remove(e *Endpoint) {
	t.Ready = list.Remove(t.Ready, e)
	t.loads.Set(e.Life.Slot, event.Absent)
	e.removed = true
	if t.detector != nil {
		t.detector.set(e, bounds{})
	}
}

// SetLoad must be told whenever a ready replica's load changes.
func (t *Router) SetLoad(slot, load int) {
	if t.kind != simcore.RoundRobin {
		t.loads.Set(slot, uint64(load))
	}
}

// choose returns a replica with fewer requests than the limit, or nil.
func (t *Router) choose(r *request.Request, limit int, now float64) *Endpoint {
	if len(t.Ready) == 0 {
		return nil
	}
	if t.kind == simcore.RoundRobin {
		return t.nextInTurn(limit)
	}
	least := t.Slots[t.loads.Winner()]
	if least.Load() >= limit {
		return nil
	}
	chosen := least
	switch t.kind {
	case simcore.Random:
		chosen = t.Ready[t.rng.IntN(len(t.Ready))]
	case simcore.PowerOfTwo:
		chosen = t.betterOfTwo()
	case simcore.QueueAndKV:
		chosen = t.byScores(0, now)
	case simcore.LoRAAffinity:
		chosen = t.byScores(r.Adapter, now)
	case simcore.Affinity:
		if session := sessionOf(r); session != 0 {
			chosen = t.bySession(session)
		}
	case simcore.CacheAware:
		if len(r.Blocks) > 0 {
			chosen = t.byCache(r, least.Load())
		}
	}
	if chosen.Load() >= limit {
		return least
	}
	return chosen
}

func (t *Router) nextInTurn(limit int) *Endpoint {
	for range t.Ready {
		if t.turn >= len(t.Ready) {
			t.turn = 0
		}
		e := t.Ready[t.turn]
		t.turn++
		if e.Load() < limit {
			return e
		}
	}
	return nil
}

func (t *Router) betterOfTwo() *Endpoint {
	n := len(t.Ready)
	i := t.rng.IntN(n)
	j := (i + 1 + t.rng.IntN(max(n-1, 1))) % n
	if t.Ready[j].Load() < t.Ready[i].Load() {
		return t.Ready[j]
	}
	return t.Ready[i]
}

// sessionOf falls back on the prompt's second block, since the first is often a system prompt that all share.
func sessionOf(r *request.Request) uint64 {
	if r.Session != 0 || len(r.Blocks) == 0 {
		return r.Session
	}
	return r.Blocks[min(1, len(r.Blocks)-1)].Key
}

// bySession is rendezvous hashing, so that a change of the pool moves only its share of the sessions.
func (t *Router) bySession(session uint64) (chosen *Endpoint) {
	highest := uint64(0)
	for _, e := range t.Ready {
		id := uint64(e.Life.Number)<<32 | uint64(e.Life.Slot)
		if weight := event.Hash(session, id); weight >= highest {
			chosen, highest = e, weight
		}
	}
	return chosen
}

// byCache is SGLang's rule: follow the prompt's prefix, unless too little of it matches or the pool is out of balance.
func (t *Router) byCache(r *request.Request, fewest int) *Endpoint {
	var least *Endpoint
	most, ties := 0, 0
	for _, e := range t.Ready {
		most = max(most, e.Load())
		if e.Load() != fewest {
			continue
		}
		// Ties are broken at random, or every new prefix of a quiet hour would settle on one replica.
		ties++
		if t.rng.IntN(ties) == 0 {
			least = e
		}
	}
	if most-fewest > t.rule.BalanceCount && float64(most) > float64(fewest)*t.rule.BalanceRatio {
		return least
	}
	if e, tokens := t.tree.match(r); e != nil && float64(tokens) > t.rule.Threshold*float64(r.Input) {
		return e
	}
	return least
}
