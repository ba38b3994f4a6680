package dynamo

import "github.com/surgeplan/surgeplan/internal/simcore"

// band is where a pool's signal may be without a change, and whether a value on either edge counts as beyond it.
type band struct {
	down, up             float64
	downAtEdge, upAtEdge bool
}

func (b band) above(x float64) bool { return x > b.up || b.upAtEdge && x == b.up }
func (b band) below(x float64) bool { return x < b.down || b.downAtEdge && x == b.down }

func (p *Planner) band() band {
	_, longest := p.Profile.LargestRequest()
	context := float64(longest)
	switch {
	case p.Target == Load:
		return band{down: p.Down, up: p.Up, downAtEdge: true, upAtEdge: true}
	case p.Role == simcore.Prefill && p.Target == Latency:
		return band{down: 0, up: context / 10, downAtEdge: true, upAtEdge: true}
	case p.Role == simcore.Prefill:
		return band{down: context / 10, up: context, upAtEdge: true}
	case p.Target == Latency:
		return band{down: 0.1, up: 0.4}
	}
	return band{down: 0.6, up: 1}
}

// signal is the queued tokens of a prefill replica, and of any other the share of its KV capacity that is spoken for.
func (p *Planner) signal(w simcore.Worker) float64 {
	if p.Role == simcore.Prefill {
		return w.QueuedPrompt
	}
	return p.wanted(w) / float64(p.Profile.Limits.KVTokens)
}

// wanted is the KV tokens that a replica's requests hold or wait for.
func (p *Planner) wanted(w simcore.Worker) float64 {
	if p.Role == simcore.Decode {
		return w.Context + w.QueuedContext
	}
	return w.Context + w.QueuedContext + w.QueuedPrompt
}

// crowding is the factor by which each replica's load grows if one goes.
func (s *scaler) crowding() float64 { return float64(s.ready) / float64(max(s.ready-1, 1)) }

// followThresholds adds a replica if any is above the band, and removes one if all are below it.
func (s *scaler) followThresholds() {
	highest := 0.0
	for _, w := range s.workers {
		highest = max(highest, s.signal(w))
	}
	if s.Role == simcore.Prefill {
		s.show("most queued tokens", highest)
	} else {
		s.show("highest kv", highest)
	}
	switch b := s.band(); {
	case b.above(highest):
		s.propose(s.ready+1, "a replica is above the upper threshold")
	case !b.below(highest):
		s.propose(s.ready, "between the thresholds")
	case s.ready > s.Min && highest*s.crowding() >= b.up:
		s.propose(s.ready, "one replica fewer would cross the upper threshold")
	default:
		s.propose(s.ready-1, "every replica is below the lower threshold")
	}
}
