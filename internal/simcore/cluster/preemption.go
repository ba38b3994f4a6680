package cluster

import (
	"cmp"
	"math"
	"slices"
)

// arbitrate makes room for pending replicas, as Kubernetes' scheduler does: it stops replicas of a strictly lower
// priority, and only where the pending one will then fit. They drain first, so the room comes later.
func (q *quota) arbitrate() {
	q.arbitrating = false
	ahead := q.lookAhead()
	promised := map[*Tenant]bool{}
	for _, t := range q.waiting() {
		for range t.ledger.Pending() {
			if !ahead.makeRoom(t) {
				break
			}
			promised[t] = ahead.leaving // room that no replica has to leave is no reason to wait
		}
	}
	retry := false
	for _, t := range q.tenants {
		retry = retry || t.promised && !promised[t]
		t.promised = promised[t]
	}
	q.preempt(ahead.victims)
	if retry {
		q.retryPending()
	}
}

func (q *quota) preempt(victims []*Placement) {
	for _, p := range victims {
		p.tenant.pool.Explain("a higher priority preempts a replica")
		if q.clock.InSpan() {
			q.Preempted[p.tenant.id]++
		}
		p.replica.Stop(math.Inf(1))
	}
	for _, p := range victims {
		p.tenant.pool.Reconcile()
	}
}

// outlook is the nodes as they will be once every draining replica has left, and every promise has been kept.
type outlook struct {
	nodes   []*futureNode // newest first
	spare   int           // of the quota, with every empty node given back
	victims []*Placement
	leaving bool // some replica has yet to leave
}

// futureNode is a node in an outlook.
type futureNode struct {
	cluster  *Cluster
	gpus     int
	takes    func(*Tenant) bool
	staying  []*Placement // the lowest priority first, and then the newest
	promised int          // GPUs
}

func (n *futureNode) used() int { return n.promised + gpusOf(n.staying) }

func gpusOf(placements []*Placement) (gpus int) {
	for _, p := range placements {
		gpus += p.tenant.replicaGPUs
	}
	return gpus
}

func (q *quota) lookAhead() *outlook {
	o := &outlook{spare: q.limit}
	for n := range q.nodes {
		o.leaving = o.leaving || n.usedGPUs > n.activeGPUs
		if n.activeGPUs == 0 {
			continue
		}
		future := &futureNode{cluster: n.owner.cluster, gpus: n.gpus}
		future.takes = func(t *Tenant) bool { return !n.closed && t.mayUse(n) }
		for _, p := range slices.Backward(n.placements) {
			if !p.leaving {
				future.staying = append(future.staying, p)
			}
		}
		slices.SortStableFunc(future.staying, func(a, b *Placement) int {
			return cmp.Compare(a.tenant.priority, b.tenant.priority)
		})
		o.nodes = append(o.nodes, future)
		o.spare -= n.gpus
	}
	slices.Reverse(o.nodes)
	return o
}

// compareHarm ranks sets of victims: by their highest priority, and then by their GPUs. Having none is the least.
func compareHarm(a, b []*Placement) int {
	highest := func(victims []*Placement) int {
		priority := math.MinInt
		for _, p := range victims {
			priority = max(priority, p.tenant.priority)
		}
		return priority
	}
	return cmp.Or(cmp.Compare(highest(a), highest(b)), cmp.Compare(gpusOf(a), gpusOf(b)))
}

// makeRoom promises one replica a place with the least harm, and reports whether there is one.
func (o *outlook) makeRoom(t *Tenant) bool {
	best, victims := o.roomOnANode(t)
	emptied, displaced, canRent := o.roomForANode(t)
	if canRent && (best == nil || compareHarm(displaced, victims) < 0) {
		o.nodes = slices.DeleteFunc(o.nodes, func(n *futureNode) bool { return slices.Contains(emptied, n) })
		for _, n := range emptied {
			o.spare += n.gpus
		}
		alike := func(other *Tenant) bool { return other.nodeGPUs == t.nodeGPUs }
		best, victims = &futureNode{cluster: t.cluster, gpus: t.nodeGPUs, takes: alike}, displaced
		o.nodes = append(o.nodes, best)
		o.spare -= best.gpus
	}
	if best == nil {
		return false
	}
	best.staying = slices.DeleteFunc(slices.Clone(best.staying), func(p *Placement) bool {
		return slices.Contains(victims, p)
	})
	best.promised += t.replicaGPUs
	o.victims = append(o.victims, victims...)
	o.leaving = o.leaving || len(victims) > 0
	return true
}

// roomOnANode returns the node that has room for a replica with the least harm, if any has, and who must leave it.
func (o *outlook) roomOnANode(t *Tenant) (best *futureNode, victims []*Placement) {
	for _, n := range o.nodes {
		if n.cluster != t.cluster || !n.takes(t) {
			continue
		}
		lower := slices.DeleteFunc(slices.Clone(n.staying), func(p *Placement) bool { return !t.outranks(p) })
		gpus := func(p *Placement) int { return p.tenant.replicaGPUs }
		own, enough := fewest(lower, gpus, n.used()+t.replicaGPUs-n.gpus)
		if enough && (best == nil || compareHarm(own, victims) < 0) {
			best, victims = n, own
		}
	}
	return best, victims
}

// roomForANode returns the nodes to empty so that the quota allows a new one, and the replicas on them.
func (o *outlook) roomForANode(t *Tenant) (emptied []*futureNode, victims []*Placement, ok bool) {
	if !t.canRent() {
		return nil, nil, false
	}
	var lower []*futureNode
	for _, n := range o.nodes {
		if n.promised == 0 && t.outranks(n.staying[len(n.staying)-1]) {
			lower = append(lower, n)
		}
	}
	slices.SortStableFunc(lower, func(a, b *futureNode) int { return compareHarm(a.staying, b.staying) })
	emptied, ok = fewest(lower, func(n *futureNode) int { return n.gpus }, t.nodeGPUs-o.spare)
	for _, n := range emptied {
		victims = append(victims, n.staying...)
	}
	return emptied, victims, ok
}

// fewest takes candidates in order until they have the GPUs needed, and then spares any that it can do without.
func fewest[T any](candidates []T, gpus func(T) int, needed int) (taken []T, enough bool) {
	for _, c := range candidates {
		if needed > 0 {
			taken = append(taken, c)
			needed -= gpus(c)
		}
	}
	if needed > 0 {
		return nil, false
	}
	for i := len(taken) - 1; i >= 0; i-- {
		if needed+gpus(taken[i]) <= 0 {
			needed += gpus(taken[i])
			taken = slices.Delete(taken, i, i+1)
		}
	}
	return taken, true
}

func (t *Tenant) outranks(p *Placement) bool { return t.priority > p.tenant.priority }

// canRent reports whether only the quota of GPUs could keep the tenant from a new node.
func (t *Tenant) canRent() bool {
	c, m := t.cluster, &t.cluster.market
	waitsForSpot := m.NoFallback && m.wantsSpot(1) && !c.hasSpot()
	return len(t.standby) > 0 || !c.stockedOut() && c.allowsNode(t) && !waitsForSpot
}
