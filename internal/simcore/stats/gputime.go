package stats

import "math"

// State is what a replica is doing. All but Gone are billed.
type State uint8

// The states.
const (
	Gone State = iota
	Starting
	Idle
	Serving
	Draining
	states
)

// Ready reports whether a replica in this state takes requests.
func (s State) Ready() bool { return s == Idle || s == Serving }

// Account is one replica's place in a TimeLedger, which alone changes it. It starts as Gone.
type Account struct {
	State State
	since float64
}

// TimeLedger accounts for a pool's GPU time within the span in two ways that must agree:
// by what each replica and each free GPU was doing, and by the nodes that were billed.
type TimeLedger struct {
	KeepChanges bool // even without a timeline

	span        float64
	replicaGPUs float64
	nodeSize    float64 // in replicas

	// The pool as it has been since a time.
	since                   float64
	live, ready, pending    int // replicas
	onDemand, spot, standby int // nodes
	borrowed, borrowedSpot  int // GPUs on other pools' nodes, less those lent to them

	inState            [states]float64
	total              ReplicaSeconds
	levels, nodeLevels []float64
	minReady, maxReady int
	lastReady          int
	timeline           *Timeline // nil in a brief run
	changes            []Change
}

// NewTimeLedger returns an empty ledger. It keeps the pool's history only if it is given a timeline.
func NewTimeLedger(span float64, replicaGPUs, nodeGPUs int, timeline *Timeline) *TimeLedger {
	return &TimeLedger{
		span:        span,
		replicaGPUs: float64(replicaGPUs),
		nodeSize:    float64(nodeGPUs) / float64(replicaGPUs),
		timeline:    timeline,
		minReady:    math.MaxInt,
	}
}

// Live returns the replicas that are starting, ready or draining.
func (l *TimeLedger) Live() int { return l.live }

// Pending returns the replicas that no node can be had for.
func (l *TimeLedger) Pending() int { return l.pending }

// LastReady returns the replicas that were last ready within the span.
func (l *TimeLedger) LastReady() int { return l.lastReady }

// Move puts a replica into a state.
func (l *TimeLedger) Move(a *Account, to State, now float64) {
	from := a.State
	now = min(now, l.span)
	l.inState[from] += now - a.since
	a.State, a.since = to, now
	if from.Ready() && to.Ready() {
		return
	}
	l.accrue(now)
	l.count(from, -1)
	l.count(to, 1)
}

func (l *TimeLedger) count(s State, change int) {
	if s != Gone {
		l.live += change
	}
	if s.Ready() {
		l.ready += change
	}
}

// SetPending changes the replicas that no node can be had for.
func (l *TimeLedger) SetPending(replicas int, now float64) {
	l.accrue(now)
	l.pending = replicas
}

// AddStandby changes the standby nodes that are not in use.
func (l *TimeLedger) AddStandby(nodes int, now float64) {
	l.accrue(now)
	l.standby += nodes
}

// AddNodes changes the nodes that the pool is billed for.
func (l *TimeLedger) AddNodes(nodes int, spot bool, now float64) {
	l.accrue(now)
	if spot {
		l.spot += nodes
	} else {
		l.onDemand += nodes
	}
}

// Borrow changes the GPUs that the pool is billed for on another's node. The other pool books the opposite.
func (l *TimeLedger) Borrow(gpus int, spot bool, now float64) {
	l.accrue(now)
	l.borrowed += gpus
	if spot {
		l.borrowedSpot += gpus
	}
}

// Strand books the free part of a billed node, of which some GPUs were in use for some seconds.
func (l *TimeLedger) Strand(usedGPUs int, seconds float64) {
	l.total.Stranded += (l.nodeSize - float64(usedGPUs)/l.replicaGPUs) * seconds
}

// inReplicas converts nodes and further GPUs to replicas' worth of GPUs.
func (l *TimeLedger) inReplicas(nodes, gpus int) float64 {
	return float64(nodes)*l.nodeSize + float64(gpus)/l.replicaGPUs
}

func (l *TimeLedger) billedNow() float64 { return l.inReplicas(l.onDemand+l.spot, l.borrowed) }

// BilledBy returns the replica-seconds billed up to a time that is not before the last change.
func (l *TimeLedger) BilledBy(now float64) float64 {
	return l.total.Billed + l.billedNow()*(now-l.since)
}

// accrue books the pool's present size up to now.
func (l *TimeLedger) accrue(now float64) {
	now = min(now, l.span)
	if now <= l.since {
		return
	}
	seconds := now - l.since
	l.levels = addAt(l.levels, l.live, seconds)
	l.nodeLevels = addAt(l.nodeLevels, l.onDemand, seconds)
	l.total.Billed = l.BilledBy(now)
	l.total.Spot += l.inReplicas(l.spot, l.borrowedSpot) * seconds
	l.total.Standby += l.inReplicas(l.standby, 0) * seconds
	l.total.Pending += float64(l.pending) * seconds
	l.minReady, l.maxReady = min(l.minReady, l.ready), max(l.maxReady, l.ready)
	l.lastReady = l.ready
	if l.timeline != nil {
		l.timeline.AddFleet(l.since, now, l.span, l.ready, l.billedNow())
	}
	if l.timeline != nil || l.KeepChanges {
		l.recordChange()
	}
	l.since = now
}

func addAt(levels []float64, level int, seconds float64) []float64 {
	for len(levels) <= level {
		levels = append(levels, 0)
	}
	levels[level] += seconds
	return levels
}

func (l *TimeLedger) recordChange() {
	if n := len(l.changes); n > 0 {
		if last := l.changes[n-1]; last.Ready == l.ready && last.Live == l.live && last.OnDemand == l.onDemand {
			return
		}
	}
	l.changes = append(l.changes, Change{At: l.since, Ready: l.ready, Live: l.live, OnDemand: l.onDemand})
}

// ReplaceTotals passes every sum up to now through a function, always in the same order.
// The levels come last, since their number grows.
func (l *TimeLedger) ReplaceTotals(now float64, replace func(float64) float64) {
	l.accrue(now)
	t := &l.total
	for _, sum := range []*float64{&t.Stranded, &t.Billed, &t.Spot, &t.Standby, &t.Pending} {
		*sum = replace(*sum)
	}
	for i, sum := range l.inState {
		l.inState[i] = replace(sum)
	}
	for i := range max(len(l.levels), len(l.nodeLevels)) {
		for _, levels := range [][]float64{l.levels, l.nodeLevels} {
			if i < len(levels) {
				levels[i] = replace(levels[i])
			} else {
				replace(0) // keeps the place for when this level is reached
			}
		}
	}
}

// SaveExtremes returns a function that forgets any new lowest or highest size from here on.
func (l *TimeLedger) SaveExtremes() (restore func()) {
	saved := *l
	return func() {
		l.minReady, l.maxReady = saved.minReady, saved.maxReady
		l.levels, l.nodeLevels = l.levels[:len(saved.levels)], l.nodeLevels[:len(saved.nodeLevels)]
	}
}

// Report fills in the ledger's part of a result. Every replica must be gone, and every node's free GPUs booked.
func (l *TimeLedger) Report(r *Result) {
	l.accrue(l.span)
	r.Seconds = l.total
	r.Seconds.Serving, r.Seconds.Idle = l.inState[Serving], l.inState[Idle]
	r.Seconds.Starting, r.Seconds.Draining = l.inState[Starting], l.inState[Draining]
	r.Levels, r.Nodes.OnDemand = l.levels, l.nodeLevels
	r.MinReady, r.MaxReady = l.minReady, l.maxReady
	r.Changes = l.changes
}
