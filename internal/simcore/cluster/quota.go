package cluster

import (
	"cmp"
	"math"
	"slices"

	"github.com/surgeplan/surgeplan/internal/simcore/event"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
)

// quota limits the GPUs that the nodes of one type hold, over all their clusters. A nil one is no limit.
type quota struct {
	stats.Sharing
	clock       *event.Clock
	limit, held int
	clusters    []*Cluster
	tenants     []*Tenant
	arbitrating bool // an arbitration is scheduled
}

func newQuota(clock *event.Clock, limit int) *quota {
	return &quota{clock: clock, limit: cmp.Or(limit, math.MaxInt), Sharing: stats.Sharing{Preempted: map[int]int{}}}
}

// admits reports whether a further node fits. Empty nodes, which only wait for their idle timeout, are given back if
// that makes it fit.
func (q *quota) admits(gpus int) bool {
	if q == nil || gpus <= q.limit-q.held {
		return true
	}
	var empty []*node
	needed := q.held
	for n := range q.nodes {
		if len(n.placements) == 0 {
			empty = append(empty, n)
			needed -= n.gpus
		}
	}
	if gpus > q.limit-needed {
		return false
	}
	for _, n := range empty {
		if gpus > q.limit-q.held {
			n.owner.cluster.release(n)
		}
	}
	return true
}

// nodes yields those that are rented, each cluster's oldest first.
func (q *quota) nodes(yield func(*node) bool) {
	for _, c := range q.clusters {
		for _, n := range c.rented {
			if !yield(n) {
				return
			}
		}
	}
}

// hold counts a node that is rented, or with negative GPUs given back.
func (q *quota) hold(gpus int) {
	if q == nil {
		return
	}
	q.held += gpus
	if !q.clock.InSpan() {
		return
	}
	if last := len(q.Held) - 1; last >= 0 && q.Held[last].At == q.clock.Now {
		q.Held = q.Held[:last]
	}
	q.Held = append(q.Held, stats.GPUStep{At: q.clock.Now, GPUs: q.held})
}

// waiting returns the tenants with pending replicas: the highest priority first, and then the longest wait.
func (q *quota) waiting() (all []*Tenant) {
	for _, t := range q.tenants {
		if t.ledger.Pending() > 0 {
			all = append(all, t)
		}
	}
	slices.SortStableFunc(all, func(a, b *Tenant) int {
		return cmp.Or(cmp.Compare(b.priority, a.priority), cmp.Compare(a.waitingSince, b.waitingSince))
	})
	return all
}

// retryPending lets the tenants that wait try again, in turn.
func (q *quota) retryPending() {
	for _, t := range q.waiting() {
		q.clock.At(q.clock.Now, t.pool.Reconcile)
	}
}

// keptForAnother reports whether room is being made for a higher priority, which a tenant must not take meanwhile.
func (q *quota) keptForAnother(t *Tenant) bool {
	return q != nil && slices.ContainsFunc(q.tenants, func(other *Tenant) bool {
		return other.promised && other.priority > t.priority && other.ledger.Pending() > 0
	})
}

// refuse notes that a tenant found no room. Once its pool has counted what is pending, room is made if it can be.
func (q *quota) refuse(t *Tenant) {
	if q == nil {
		return
	}
	if t.ledger.Pending() == 0 {
		t.waitingSince = q.clock.Now
	}
	if !q.arbitrating {
		q.arbitrating = true
		q.clock.At(q.clock.Now, q.arbitrate)
	}
}
