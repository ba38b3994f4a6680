package exact

import (
	"slices"

	"github.com/surgeplan/surgeplan/internal/request"
	"github.com/surgeplan/surgeplan/internal/simcore/replica"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
)

// classes returns the goals if they are classes, and else nil.
func (b *bench) classes() []stats.Class {
	if !b.classed {
		return nil
	}
	return b.goals
}

// goalOf returns the index of the goal that a request is held to.
func (b *bench) goalOf(r *request.Request) int { return min(int(r.Class), len(b.goals)-1) }

// classesAlone runs each class's requests one at a time.
func (b *bench) classesAlone() (all []stats.Capacity) {
	for i, class := range b.classes() {
		own := *b
		own.goals, own.classed = []stats.Class{class}, false
		ofOther := func(r request.Request) bool { return int(r.Class) != i }
		own.sample = slices.DeleteFunc(slices.Clone(b.sample), ofOther)
		all = append(all, own.alone())
	}
	return all
}

// aloneByGoal returns how the requests of each goal fare one at a time.
func (b *bench) aloneByGoal(c stats.Capacity) (all []stats.Requests) {
	if !b.classed {
		return []stats.Requests{c.Alone}
	}
	for _, class := range c.Classes {
		all = append(all, class.Alone)
	}
	return all
}

func (b *bench) allowsAlone(c stats.Capacity) bool {
	for i, alone := range b.aloneByGoal(c) {
		if !b.goals[i].SLO.Allows(alone.Missed, alone.Offered) {
			return false
		}
	}
	return true
}

// score counts how the sample fares in one replay. It is a Probe.
type score struct {
	bench           *bench
	offered, missed []int64 // by goal
	lost            bool    // too many of some goal have missed
	tokens          int64   // of the requests that completed
	seconds         float64 // that those spent in a replica
}

func (b *bench) newScore() *score {
	s := &score{bench: b, offered: make([]int64, len(b.goals)), missed: make([]int64, len(b.goals))}
	for i := range b.sample {
		s.offered[b.goalOf(&b.sample[i])]++
	}
	return s
}

func (s *score) meets() bool { return !s.lost }

func (s *score) Worked(*replica.Work)        {}
func (s *score) FirstToken(*replica.Outcome) {}

func (s *score) Ended(o *replica.Outcome) {
	goal := s.bench.goalOf(&o.Request)
	slo, completed := &s.bench.goals[goal].SLO, o.Status == replica.Completed
	if !completed || slo.LateTTFT(o) || slo.LateTPOT(o) || slo.LateEndToEnd(o.Last-o.At) {
		s.missed[goal]++
		s.lost = s.lost || !slo.Allows(s.missed[goal], s.offered[goal])
	}
	if completed {
		s.tokens += int64(o.Output)
		s.seconds = s.seconds + o.Last - o.At
	}
}
