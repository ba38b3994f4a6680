package plan

import (
	"math"
	"sync"
)

// meter estimates the share of a plan that is done. How many replays a search
// takes is not known ahead, so each task nears its expected number without passing it.
type meter struct {
	report      func(done float64)
	mutex       sync.Mutex
	done, total float64
}

// task is one candidate's part of a meter, in whole replays.
type task struct {
	meter                     *meter
	expected, replayed, shown float64
}

func (m *meter) task(expected float64) *task {
	m.total += expected
	return &task{meter: m, expected: expected}
}

func (t *task) advance(replays float64) {
	t.replayed += replays
	t.show(t.expected * math.Tanh(t.replayed/t.expected))
}

func (t *task) finish() { t.show(t.expected) }

func (t *task) show(done float64) {
	m := t.meter
	if m.report == nil {
		return
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.done, t.shown = m.done+done-t.shown, done
	m.report(m.done / m.total)
}
