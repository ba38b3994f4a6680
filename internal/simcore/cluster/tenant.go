package cluster

import (
	"slices"

	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/simcore/internal/list"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
)

// Pool is what a cluster needs of a tenant's pool.
type Pool interface {
	// Reconcile replaces lost replicas, and tries again to place pending ones.
	Reconcile()
	// Explain records something that happened to the pool.
	Explain(reason string)
}

// Replica is what a cluster needs of a replica on one of its nodes.
type Replica interface {
	// Stop has the replica leave within some seconds.
	Stop(notice float64)
	// MarkStale has the replica replaced, and leave once its replacement is ready.
	MarkStale()
}

// Tenant is one pool's part of a cluster.
type Tenant struct {
	cluster *Cluster
	pool    Pool
	ledger  *stats.TimeLedger
	use     *stats.NodeUse

	replicaGPUs, nodeGPUs int
	quotaPerNode          int // the machines that one of its nodes stands for

	starts       simcore.Starts
	standbySkips simcore.Phases
	standby      []*node // those not in use
	storeWarm    bool    // the shared store has the current version

	// These matter under a quota of GPUs.
	id, priority int
	waitingSince float64 // for its pending replicas
	promised     bool    // replicas are leaving to make room for some of those
}

// Join adds a pool to the cluster. Its nodes are billed to the ledger, and their losses counted in use.
func (c *Cluster) Join(pool Pool, config *simcore.Config, ledger *stats.TimeLedger, use *stats.NodeUse) *Tenant {
	t := &Tenant{
		cluster: c, pool: pool, ledger: ledger, use: use, replicaGPUs: config.Profile.GPUs,
		starts: config.Cluster.Starts, standbySkips: config.WarmPool.Skips, storeWarm: true,
	}
	t.quotaPerNode, t.nodeGPUs = c.spec.ForReplica(t.replicaGPUs)
	for range config.WarmPool.Standby {
		t.addStandby([]*Tenant{t})
	}
	c.tenants = append(c.tenants, t)
	if share := config.Cluster.Share; share != nil && c.quota != nil {
		t.id, t.priority = share.Tenant, share.Priority
		c.quota.tenants = append(c.quota.tenants, t)
	}
	return t
}

func (t *Tenant) addStandby(warmFor []*Tenant) {
	t.ledger.AddStandby(1, t.cluster.clock.Now)
	t.standby = append(t.standby, &node{owner: t, gpus: t.nodeGPUs, standby: true, warmFor: warmFor})
}

func (t *Tenant) rentStandby() *node {
	t.ledger.AddStandby(-1, t.cluster.clock.Now)
	n := t.standby[len(t.standby)-1]
	t.standby = t.standby[:len(t.standby)-1]
	t.cluster.rent(n)
	return n
}

// Place finds room for a replica: on a rented node, a standby node or a new one. It returns nil if there is none.
func (t *Tenant) Place(r Replica) *Placement {
	n := t.findNode()
	if n == nil {
		t.cluster.quota.refuse(t)
	}
	return t.occupy(n, r)
}

func (t *Tenant) findNode() *node {
	c := t.cluster
	if c.quota.keptForAnother(t) {
		return nil
	}
	n := t.bestRented()
	if n == nil && len(t.standby) > 0 && c.quota.admits(t.nodeGPUs) {
		n = t.rentStandby()
	}
	if n == nil && !c.stockedOut() {
		n = c.rentNew(t)
	}
	return n
}

// PlaceInitial is Place for a replica that the run opens with. Its node is already up, so no stock-out stops it.
func (t *Tenant) PlaceInitial(r Replica) *Placement {
	n := t.bestRented()
	if n == nil {
		n = t.cluster.rentNew(t)
	}
	if n != nil {
		n.upAt = 0
	}
	return t.occupy(n, r)
}

// bestRented returns the fullest node with room, or under Spread the emptiest, and the first among equals.
func (t *Tenant) bestRented() (best *node) {
	spread := t.cluster.spec.Spread
	for _, n := range t.cluster.schedulable {
		if !t.fits(n) {
			continue
		}
		if best == nil || spread && n.activeGPUs < best.activeGPUs || !spread && n.activeGPUs > best.activeGPUs {
			best = n
		}
	}
	return best
}

func (t *Tenant) fits(n *node) bool { return t.mayUse(n) && n.usedGPUs+t.replicaGPUs <= n.gpus }

// mayUse keeps a tenant to nodes of the size that it rents itself, and off other tenants' standby nodes.
func (t *Tenant) mayUse(n *node) bool { return n.gpus == t.nodeGPUs && (!n.standby || n.owner == t) }

func (t *Tenant) occupy(n *node, r Replica) *Placement {
	if n == nil {
		return nil
	}
	c, p := t.cluster, &Placement{tenant: t, node: n, replica: r}
	c.bookStranded(n)
	n.placements = append(n.placements, p)
	n.usedGPUs += t.replicaGPUs
	n.activeGPUs += t.replicaGPUs
	if n.usedGPUs == n.gpus {
		c.schedulable = list.Remove(c.schedulable, n)
	}
	c.billGuest(p, 1)
	c.updateOwner(n)
	return p
}

// ClearCaches voids what nodes and the shared store hold of the pool's version.
func (t *Tenant) ClearCaches() {
	t.storeWarm = false
	for _, n := range slices.Concat(t.cluster.rented, t.standby) {
		n.warmFor = list.Remove(n.warmFor, t)
	}
}

// BookStranded brings the free GPUs in the tenant's ledger up to now.
func (t *Tenant) BookStranded() { t.cluster.bookAllStranded() }
