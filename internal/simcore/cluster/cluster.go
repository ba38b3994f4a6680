// Package cluster is the nodes of one type of GPU: renting them on demand or as spot, placing replicas on them,
// losing them, and billing them. Any number of pools share its nodes and its quota, each as a Tenant.
package cluster

import (
	"math"
	"slices"

	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/simcore/event"
	"github.com/surgeplan/surgeplan/internal/simcore/internal/list"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
)

// Cluster is the nodes of one run.
type Cluster struct {
	clock   *event.Clock
	spec    simcore.Nodes
	tenants []*Tenant
	quota   *quota // of GPUs, which other clusters may share; nil for none

	rented      []*node // oldest first
	schedulable []*node // those that are not closed and have a free GPU
	quotaUsed   int
	market      market
	use         stats.ClusterUse
}

// node is a machine, or the several that one replica spans.
type node struct {
	// owner is billed for the node, less what other tenants' replicas hold. It is the tenant with the oldest replica.
	owner      *Tenant
	placements []*Placement // oldest first
	gpus       int
	usedGPUs   int
	activeGPUs int // of those, the ones not held by draining replicas

	spot, standby    bool
	onDemandFallback bool // for a spot node that could not be had
	closed           bool // it takes no more replicas
	released         bool
	warmFor          []*Tenant // whose current version it has run

	rentedAt, upAt, emptyAt float64
	strandedUntil           float64 // up to which its free GPUs are booked
}

// unbooted is upAt until a node's first replica draws its cold start.
const unbooted = -1

// New returns an empty cluster, with its stock-outs, failures and spot losses scheduled.
func New(clock *event.Clock, settings *simcore.Cluster, seed uint64) *Cluster {
	c := &Cluster{clock: clock, spec: settings.Nodes}
	for _, out := range c.spec.StockOuts {
		clock.WithinSpan(out.To, c.returnToSpot)
	}
	for _, failure := range settings.Failures {
		clock.WithinSpan(failure.At, func() { c.fail(failure.Nodes) })
	}
	c.openMarket(settings.Spot, seed)
	return c
}

// Close books the nodes that are still rented, once the run is over, and returns what the cluster used.
func (c *Cluster) Close() stats.ClusterUse {
	c.bookAllStranded()
	for _, n := range c.rented {
		c.bookLife(n, c.clock.Span)
	}
	return c.use
}

func (c *Cluster) stockedOut() bool {
	now := c.clock.Now
	return slices.ContainsFunc(c.spec.StockOuts, func(s simcore.Stretch) bool { return s.From <= now && now < s.To })
}

// allowsNode reports whether the cluster's own limit on nodes leaves room for one of a tenant's.
func (c *Cluster) allowsNode(t *Tenant) bool {
	return c.spec.Quota == 0 || c.quotaUsed+t.quotaPerNode <= c.spec.Quota
}

// rentNew returns nil if the quota or the market does not allow another node.
func (c *Cluster) rentNew(t *Tenant) *node {
	if !c.allowsNode(t) || !c.quota.admits(t.nodeGPUs) {
		return nil
	}
	n := &node{owner: t, gpus: t.nodeGPUs, upAt: unbooted}
	if !c.chooseMarket(n) {
		return nil
	}
	c.quotaUsed += t.quotaPerNode
	c.use.PeakNodes = max(c.use.PeakNodes, c.quotaUsed)
	c.rent(n)
	return n
}

func (c *Cluster) rent(n *node) {
	n.rentedAt = c.clock.Now
	n.strandedUntil = min(c.clock.Now, c.clock.Span)
	c.rented = append(c.rented, n)
	c.schedulable = append(c.schedulable, n)
	c.quota.hold(n.gpus)
	c.bill(n, 1)
}

// close lets a node's replicas be its last.
func (c *Cluster) close(n *node) {
	if n.closed {
		return
	}
	n.closed = true
	c.schedulable = list.Remove(c.schedulable, n)
	if !n.standby {
		c.market.count(n, -1)
	}
}

// releaseWhenIdle gives a node that has just emptied back, unless a replica takes it first.
func (c *Cluster) releaseWhenIdle(n *node) {
	timeout := c.spec.IdleTimeout
	if n.closed {
		timeout = 0
	}
	n.emptyAt = c.clock.Now
	c.clock.At(n.emptyAt+timeout, func() {
		if len(n.placements) == 0 && n.emptyAt+timeout <= c.clock.Now {
			c.release(n)
		}
	})
}

// release gives an empty node back. Its bill may run on.
func (c *Cluster) release(n *node) {
	if n.released {
		return
	}
	c.close(n)
	n.released = true
	c.rented = list.Remove(c.rented, n)
	c.quota.hold(-n.gpus)
	life := c.clock.Now - n.rentedAt
	if n.standby {
		n.owner.addStandby(n.warmFor)
	} else {
		c.quotaUsed -= n.owner.quotaPerNode
		life = c.billedLife(life)
	}
	c.bookLife(n, n.rentedAt+life)
	c.clock.At(n.rentedAt+life, func() { c.bill(n, -1) })
	c.retryPending()
}

func (c *Cluster) billedLife(life float64) float64 {
	life = max(life, c.spec.MinimumCharge)
	if c.spec.Increment > 0 {
		return math.Ceil(life/c.spec.Increment-1e-9) * c.spec.Increment
	}
	return life
}

// retryPending lets the pools that wait for a node try again. Without a quota of GPUs, they do in the order that
// they joined.
func (c *Cluster) retryPending() {
	if c.quota != nil {
		c.quota.retryPending()
		return
	}
	for _, t := range c.tenants {
		if t.ledger.Pending() > 0 {
			c.clock.At(c.clock.Now, t.pool.Reconcile)
		}
	}
}

func (c *Cluster) reconcileAll() {
	for _, t := range c.tenants {
		t.pool.Reconcile()
	}
}

// evict empties a node within the given seconds.
func (c *Cluster) evict(n *node, notice float64) {
	c.close(n)
	for _, p := range slices.Clone(n.placements) {
		p.replica.Stop(notice)
	}
	if len(n.placements) == 0 {
		c.release(n)
	}
}

// fail loses the oldest nodes without notice.
func (c *Cluster) fail(count int) {
	count = min(max(count, 0), len(c.rented))
	for _, n := range slices.Clone(c.rented[:count]) {
		for _, t := range n.tenants() {
			t.pool.Explain("a node fails")
			t.use.Failed++
		}
		n.warmFor = nil
		c.evict(n, 0)
	}
	c.reconcileAll()
}

// tenants returns the owner, and any other tenant with a replica on the node.
func (n *node) tenants() []*Tenant {
	all := []*Tenant{n.owner}
	for _, p := range n.placements {
		if !slices.Contains(all, p.tenant) {
			all = append(all, p.tenant)
		}
	}
	return all
}
