package sim

import "math"

// state is what a billed replica is doing.
type state uint8

const (
	gone state = iota
	starting
	idle
	serving
	draining
	states
)

func (s state) ready() bool { return s == idle || s == serving }

// ledger accounts for replica time within the span in two ways that must agree:
// by each replica's states, and by the size of the fleet.
type ledger struct {
	span    float64
	seconds [states]float64

	billed, ready      int
	since              float64
	billedSeconds      float64
	levels             []float64
	minReady, maxReady int
	timeline           *Timeline
}

func newLedger(span float64, timeline *Timeline) *ledger {
	return &ledger{span: span, timeline: timeline, minReady: math.MaxInt}
}

// move puts a member into a state.
func (l *ledger) move(m *member, to state, now float64) {
	from := m.state
	now = min(now, l.span)
	l.seconds[from] += now - m.since
	m.state, m.since = to, now
	if from.ready() && to.ready() {
		return
	}
	l.accrue(now)
	l.ready += one(to.ready()) - one(from.ready())
	l.billed += one(to != gone) - one(from != gone)
}

func one(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// accrue books the fleet's present size up to now.
func (l *ledger) accrue(now float64) {
	if now <= l.since {
		return
	}
	for len(l.levels) <= l.billed {
		l.levels = append(l.levels, 0)
	}
	l.levels[l.billed] += now - l.since
	l.billedSeconds = l.billedBy(now)
	l.minReady, l.maxReady = min(l.minReady, l.ready), max(l.maxReady, l.ready)
	if l.timeline != nil {
		l.timeline.addFleet(l.since, now, l.span, l.ready, l.billed)
	}
	l.since = now
}

func (l *ledger) billedBy(now float64) float64 {
	return l.billedSeconds + float64(l.billed)*(now-l.since)
}

// report needs every member to be gone.
func (l *ledger) report(r *Result) {
	r.Seconds = ReplicaSeconds{
		Billed: l.billedSeconds, Serving: l.seconds[serving], Idle: l.seconds[idle],
		Starting: l.seconds[starting], Draining: l.seconds[draining],
	}
	r.Levels, r.MinReady, r.MaxReady = l.levels, l.minReady, l.maxReady
}
