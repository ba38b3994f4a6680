package dynamo

import (
	"math"
	"slices"

	"github.com/surgeplan/surgeplan/internal/simcore"
)

// verdict is what the replicas' estimates of one latency say.
type verdict struct {
	lowest float64
	tight  bool // a replica could not take a share of another's load
}

// followEstimates is SLA's fast loop. It adds a replica if a new request would miss a limit on every one, and removes
// one if the rest would stay well within the limits.
func (s *scaler) followEstimates(mean lengths) {
	if !slices.ContainsFunc(s.workers, func(w simcore.Worker) bool { return w != simcore.Worker{} }) {
		s.propose(s.ready-1, "every replica is idle")
		return
	}
	if mean.output == 0 {
		s.propose(s.ready, "too few requests have completed")
		return
	}
	var ttft, itl verdict
	if s.Role != simcore.Decode {
		ttft = s.judgeTTFT(mean)
		s.show("lowest ttft", ttft.lowest)
	}
	if s.Role != simcore.Prefill {
		itl = s.judgeITL(mean)
		s.show("lowest itl", itl.lowest)
	}
	switch {
	case s.Role != simcore.Decode && ttft.lowest > s.TTFT:
		s.propose(s.ready+1, "every replica would miss ttft")
	case s.Role != simcore.Prefill && itl.lowest > s.ITL:
		s.propose(s.ready+1, "every replica would miss itl")
	case ttft.tight || itl.tight:
		s.propose(s.ready, "within the limits, with no replica to spare")
	default:
		s.propose(s.ready-1, "one replica fewer would stay within the limits")
	}
}

// judgeTTFT applies the sensitivity only to the wait in the queue, since no replica shortens a prompt's own time.
func (s *scaler) judgeTTFT(mean lengths) verdict {
	v, crowding := verdict{lowest: math.Inf(1)}, s.crowding()
	for _, w := range s.workers {
		v.lowest = min(v.lowest, s.promptSeconds(w, mean))
		crowded := simcore.Worker{Running: crowding * w.Running, Context: crowding * (w.Context + w.QueuedContext)}
		own := s.promptSeconds(crowded, mean)
		crowded.QueuedPrompt = crowding * w.QueuedPrompt
		v.tight = v.tight || s.promptSeconds(crowded, mean)-own >= s.Sensitivity*(s.TTFT-own)
	}
	return v
}

func (s *scaler) judgeITL(mean lengths) verdict {
	// withOneMore is the time of a token once a replica holds some tokens, and then a new request's.
	withOneMore := func(w simcore.Worker, tokens float64) float64 {
		running := w.Running + (tokens-w.Context)/mean.context()
		return s.tokenSeconds(simcore.Worker{Running: running + 1, Context: tokens + mean.context()}, mean)
	}
	v := verdict{lowest: math.Inf(1)}
	for _, w := range s.workers {
		v.lowest = min(v.lowest, withOneMore(w, w.Context+w.QueuedContext))
		crowded := s.crowding() * s.wanted(w)
		overflows := crowded >= float64(s.Profile.Limits.KVTokens)
		v.tight = v.tight || overflows || withOneMore(w, crowded) >= s.Sensitivity*s.ITL
	}
	return v
}
