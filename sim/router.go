package sim

import (
	"github.com/surgeplan/surgeplan/internal/replica"
	"github.com/surgeplan/surgeplan/traces"
)

// router is what the fleet needs to place requests. It never sees output lengths.
type router struct {
	loads tournament // of ready members
	turn  int
	held  []traces.Request // arrived while no replica was ready
}

func (f *fleet) route(request *traces.Request, now float64) {
	var m *member
	switch {
	case len(f.ready) == 0:
		f.expireHeld(now)
		f.held = append(f.held, *request)
		return
	case f.config.Router == RoundRobin:
		if f.turn >= len(f.ready) {
			f.turn = 0
		}
		m = f.ready[f.turn]
		f.turn++
	default:
		m = f.members[f.loads.winner()]
	}
	load := m.Load()
	m.Submit(request, now)
	f.changed(m, load, now)
}

func (f *fleet) expireHeld(now float64) {
	for len(f.held) > 0 && f.held[0].At+f.config.Timeout <= now {
		f.tally.end(&replica.Outcome{Request: f.held[0], Fate: replica.TimedOut})
		f.held = f.held[1:]
	}
}

func (f *fleet) releaseHeld(now float64) {
	if f.expireHeld(now); len(f.ready) == 0 {
		return
	}
	for i := range f.held {
		f.route(&f.held[i], now)
	}
	f.held = nil
}
