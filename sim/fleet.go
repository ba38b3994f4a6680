package sim

import (
	"math"
	"slices"

	"github.com/surgeplan/surgeplan/internal/replica"
	"github.com/surgeplan/surgeplan/sim/internal/autoscale"
)

// member is a replica's place in the fleet.
type member struct {
	*replica.Replica
	slot             int
	state            state
	since            float64
	askedAt, readyAt float64
	scaledUp         bool
}

// fleet is the replicas of one run, from their start to their end.
type fleet struct {
	config Config
	scaler autoscale.Scaler
	tally  *tally
	ledger *ledger
	usage  *usage // nil if it is not wanted

	members         []*member // by slot; one that is gone stays until its slot is reused
	starting, ready []*member // oldest first
	events          tournament
	router

	wake    float64 // the autoscaler's next decision
	control float64 // that, or the next end of a cold start

	starts                      int
	scaledUpSeconds             float64
	pastTokens, pastPreemptions int64 // of members whose slots were reused
}

func newFleet(c Config, scaler autoscale.Scaler, span float64) *fleet {
	var timeline *Timeline
	if !c.Brief {
		timeline = newTimeline(span)
	}
	f := &fleet{
		config: c, scaler: scaler, events: newTournament(), router: router{loads: newTournament()},
		tally: newTally(c.SLO, span, timeline), ledger: newLedger(span, timeline),
	}
	if measured := c.Profile.Provenance.Range; !c.Brief && measured.Batch[1] > 0 {
		f.usage = &usage{measured: measured}
	}
	for range c.Initial {
		f.makeReady(f.add(0), 0)
	}
	return f
}

func (f *fleet) size() int { return len(f.starting) + len(f.ready) }

func (f *fleet) add(now float64) *member {
	m := &member{Replica: replica.New(f.config.Profile, f.config.Timeout, f.tally.end), askedAt: now, slot: len(f.members)}
	if f.usage != nil {
		m.Observer = f.usage
	}
	if f.ledger.billed < len(f.members) {
		m.slot = slices.IndexFunc(f.members, func(m *member) bool { return m.state == gone })
		f.pastTokens += f.members[m.slot].Emitted(now)
		f.pastPreemptions += f.members[m.slot].Preemptions()
		f.members[m.slot] = m
	} else {
		f.members = append(f.members, m)
		f.events, f.loads = f.events.holding(m.slot), f.loads.holding(m.slot)
	}
	f.ledger.move(m, starting, now)
	return m
}

func (f *fleet) makeReady(m *member, now float64) {
	f.ledger.move(m, idle, now)
	f.ready = append(f.ready, m)
	f.loads.set(m.slot, 0)
}

// resize starts or stops replicas. Like a ReplicaSet, it stops those that are not ready first, and then the newest.
func (f *fleet) resize(replicas int, now float64) {
	for f.size() < replicas {
		m := f.add(now)
		m.readyAt, m.scaledUp = now+f.config.Profile.ColdStart.Total(), true
		f.starting, f.starts = append(f.starting, m), f.starts+1
	}
	for f.size() > replicas {
		from := &f.starting
		if len(f.starting) == 0 {
			from = &f.ready
		}
		m := (*from)[len(*from)-1]
		*from = (*from)[:len(*from)-1]
		f.loads.set(m.slot, absent)
		if m.Load() > 0 {
			f.ledger.move(m, draining, now)
		} else {
			f.retire(m, now)
		}
	}
}

func (f *fleet) retire(m *member, now float64) {
	f.ledger.move(m, gone, now)
	if m.scaledUp {
		f.scaledUpSeconds += min(now, f.ledger.span) - m.askedAt
	}
}

// changed brings the fleet up to date with a member that took a request or advanced.
func (f *fleet) changed(m *member, loadBefore int, now float64) {
	// The bits of times that are not negative sort as the times do.
	key, load := math.Float64bits(math.Abs(m.Next())), m.Load()
	if load == 0 {
		key = absent
	}
	f.events.set(m.slot, key)
	switch {
	case load == loadBefore:
		return
	case m.state == draining:
		if load == 0 {
			f.retire(m, now)
		}
		return
	case load == 0:
		f.ledger.move(m, idle, now)
	case loadBefore == 0:
		f.ledger.move(m, serving, now)
	}
	if f.config.Router == LeastOutstanding {
		f.loads.set(m.slot, uint64(load))
	}
}
