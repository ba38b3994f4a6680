package cluster

import (
	"slices"

	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/simcore/internal/list"
	"github.com/surgeplan/surgeplan/model"
)

// Placement is one replica's GPUs on a node.
type Placement struct {
	tenant  *Tenant
	node    *node
	replica Replica
	leaving bool
}

// ColdStart returns what a full cold start comes to on this node: without the phases that are cached,
// and with only as much of the node phase as is left. The first replica's node phase boots the node.
func (p *Placement) ColdStart(full model.ColdStart) model.ColdStart {
	now := p.tenant.cluster.clock.Now
	phases := p.cachedPhases().Skip(full)
	if p.node.upAt == unbooted {
		p.node.upAt = now + phases.Node
	}
	phases.Node = max(0, p.node.upAt-now)
	return phases
}

func (p *Placement) cachedPhases() (cached simcore.Phases) {
	t := p.tenant
	if t.storeWarm {
		cached |= t.starts.SharedStore
	}
	if slices.Contains(p.node.warmFor, t) {
		cached |= t.starts.NodeCache
		if p.node.standby {
			cached |= t.standbySkips
		}
	}
	return cached
}

// FillCaches notes that the replica is ready, so that its node and the shared store hold its version.
func (p *Placement) FillCaches() {
	p.tenant.storeWarm = true
	if !slices.Contains(p.node.warmFor, p.tenant) {
		p.node.warmFor = append(p.node.warmFor, p.tenant)
	}
}

// Neighbours returns the GPUs of the node's other starting or ready replicas.
func (p *Placement) Neighbours() int { return p.node.activeGPUs - p.tenant.replicaGPUs }

// Room returns how many more such replicas the node could take once its draining ones are gone.
func (p *Placement) Room() int { return (p.node.gpus - p.node.activeGPUs) / p.tenant.replicaGPUs }

// Deactivate notes that the replica is on its way out. It holds its GPUs until Vacate.
func (p *Placement) Deactivate() {
	p.leaving = true
	p.node.activeGPUs -= p.tenant.replicaGPUs
}

// Vacate frees the replica's GPUs.
func (p *Placement) Vacate() {
	t, n, c := p.tenant, p.node, p.tenant.cluster
	c.bookStranded(n)
	if !n.closed && !t.fits(n) {
		c.schedulable = append(list.Remove(c.schedulable, n), n)
	}
	n.placements = list.Remove(n.placements, p)
	n.usedGPUs -= t.replicaGPUs
	c.billGuest(p, -1)
	c.updateOwner(n)
	// Both are events, in this order, so that a replica that needs the room gets it before the node goes.
	c.retryPending()
	if len(n.placements) == 0 {
		c.releaseWhenIdle(n)
	}
}
