package cluster

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/simcore/event"
)

// market is the supply of spot nodes.
type market struct {
	simcore.Spot
	available   int
	outageUntil float64
	// These count the nodes that are neither closed nor from standby.
	spotNodes, onDemandNodes int
	lifetimes, shocks        *rand.Rand
}

func (m *market) count(n *node, change int) {
	if n.spot {
		m.spotNodes += change
	} else {
		m.onDemandNodes += change
	}
}

// wantsSpot reports whether the share allows one more spot node, in a cluster that grows by the given nodes.
func (m *market) wantsSpot(growth int) bool {
	return float64(m.spotNodes+1) <= m.Share*float64(m.spotNodes+m.onDemandNodes+growth)+1e-9
}

func (c *Cluster) openMarket(spot simcore.Spot, seed uint64) {
	c.market = market{
		Spot: spot, available: math.MaxInt,
		lifetimes: event.SpotLifetimes.Rand(seed), shocks: event.SpotShocks.Rand(seed),
	}
	if spot.Share == 0 {
		return
	}
	if spot.Available != nil {
		c.market.available = spot.Available[0].Replicas
		c.scheduleSupply(1)
	}
	if spot.MeanLife > 0 && spot.Correlation > 0 {
		c.scheduleShock()
	}
}

func (c *Cluster) hasSpot() bool {
	return c.market.spotNodes < c.market.available && c.clock.Now >= c.market.outageUntil
}

// chooseMarket makes a new node spot or on demand, and reports whether it can be had.
func (c *Cluster) chooseMarket(n *node) bool {
	m := &c.market
	if m.wantsSpot(1) {
		n.spot = c.hasSpot()
		n.onDemandFallback = !n.spot
	}
	if n.onDemandFallback && m.NoFallback {
		return false
	}
	m.count(n, 1)
	if n.spot && m.MeanLife > 0 && m.Correlation < 1 {
		c.scheduleReclaim(n)
	}
	return true
}

// scheduleReclaim draws a node's own end. Its rate and that of the shocks add up to one over the mean life.
func (c *Cluster) scheduleReclaim(n *node) {
	m := &c.market
	c.clock.WithinSpan(c.clock.Now+m.lifetimes.ExpFloat64()*m.MeanLife/(1-m.Correlation), func() {
		if !n.closed {
			c.beginOutage()
			c.reclaim(n)
			c.reconcileAll()
		}
	})
}

// scheduleShock draws the next time that every spot node is reclaimed at once.
func (c *Cluster) scheduleShock() {
	m := &c.market
	c.clock.WithinSpan(c.clock.Now+m.shocks.ExpFloat64()*m.MeanLife/m.Correlation, func() {
		c.beginOutage()
		c.reclaimDownTo(0)
		c.reconcileAll()
		c.scheduleShock()
	})
}

// scheduleSupply follows the availability schedule from one of its steps on.
func (c *Cluster) scheduleSupply(step int) {
	m := &c.market
	if step == len(m.Available) {
		return
	}
	c.clock.WithinSpan(m.Available[step].At, func() {
		m.available = m.Available[step].Replicas
		c.reclaimDownTo(m.available)
		c.returnToSpot()
		c.scheduleSupply(step + 1)
	})
}

func (c *Cluster) beginOutage() {
	if m := &c.market; m.Outage > 0 {
		m.outageUntil = c.clock.Now + m.Outage
		c.clock.WithinSpan(m.outageUntil, c.returnToSpot)
	}
}

func (c *Cluster) reclaimDownTo(nodes int) {
	for _, n := range slices.Backward(slices.Clone(c.rented)) {
		if n.spot && !n.closed && c.market.spotNodes > nodes {
			c.reclaim(n)
		}
	}
}

func (c *Cluster) reclaim(n *node) {
	for _, t := range n.tenants() {
		t.pool.Explain("a spot node is reclaimed")
		t.use.Reclaimed++
	}
	c.evict(n, c.market.Notice)
}

// returnToSpot replaces as many fallback nodes as there is spot for, and tries again to place what is pending.
func (c *Cluster) returnToSpot() {
	m := &c.market
	room := m.available - m.spotNodes
	for _, t := range c.tenants {
		room -= t.ledger.Pending()
	}
	for _, n := range slices.Backward(slices.Clone(c.rented)) {
		if room <= 0 || c.clock.Now < m.outageUntil || c.stockedOut() || !m.wantsSpot(0) {
			break
		}
		if n.onDemandFallback && !n.closed && n.activeGPUs > 0 {
			c.replaceFallback(n)
			room = min(room-1, m.available-m.spotNodes)
		}
	}
	c.reconcileAll()
}

func (c *Cluster) replaceFallback(n *node) {
	for _, t := range n.tenants() {
		t.pool.Explain("spot is back")
	}
	c.close(n)
	for _, p := range slices.Clone(n.placements) {
		p.replica.MarkStale()
	}
	c.reconcileAll()
}
