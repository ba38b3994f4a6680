package dynamo

import (
	"math"
	"sort"

	"github.com/surgeplan/surgeplan/internal/simcore"
)

// interval is the traffic between two forecasts.
type interval struct {
	rate float64 // requests a second
	lengths
	ttft, tpot float64 // means
}

// forecast sizes each pool for the next interval.
func (l *loop) forecast(now float64) {
	seen, known := l.closeInterval(now)
	if !known {
		return
	}
	l.requests.add(seen.rate * l.Interval)
	if seen.output > 0 { // with no completion, the lengths are taken to stay
		l.input.add(seen.input)
		l.output.add(seen.output)
	}
	rate := l.requests.next() / l.Interval
	mean := lengths{input: max(1, l.input.next()), output: max(1, l.output.next())}
	for _, p := range l.pools {
		if l.output.points == 0 && rate > 0 {
			p.decision.Reason = "no request has completed yet"
			continue
		}
		each := p.replicaRate(mean, seen)
		p.floor = int(math.Ceil(min(rate/each, simcore.MaxReplicas) - 1e-9))
		p.propose(p.floor, "sized for the forecast")
		p.show("forecast rate", rate)
		p.show("forecast input", mean.input)
		p.show("forecast output", mean.output)
		p.show("rate of a replica", each)
	}
}

func (l *loop) closeInterval(now float64) (seen interval, known bool) {
	t, before, seconds := l.totals(), l.counted, now-l.opened
	l.counted, l.opened = t, now
	if !(seconds > 0) {
		return seen, false
	}
	seen.rate = (t.Started - before.Started) / seconds
	if count := t.Completed - before.Completed; count > 0 {
		seen.lengths = lengths{input: (t.Input - before.Input) / count, output: (t.Output - before.Output) / count}
		seen.ttft = (t.BeforeFirst - before.BeforeFirst) / count
		seen.tpot = (t.AfterFirst - before.AfterFirst) / max(count*(seen.output-1), 1)
	}
	return seen, true
}

// replicaRate is the requests a second that the Planner counts on from one replica.
func (s *scaler) replicaRate(mean lengths, seen interval) float64 {
	corrects := s.Corrects && s.Role != simcore.Whole && seen.ttft > 0
	if s.Role == simcore.Prefill {
		seconds := s.promptSeconds(simcore.Worker{}, mean)
		if corrects { // never upwards, so a queue adds no replica
			seconds *= min(1, seen.ttft/s.promptSeconds(simcore.Worker{}, seen.lengths))
		}
		return 1 / seconds
	}
	limit := s.ITL
	if corrects && seen.tpot > 0 {
		batch := seen.rate * (seen.ttft + seen.tpot*(seen.output-1)) / float64(max(s.ready, 1))
		limit *= s.tokenSeconds(s.steady(max(batch, 1), seen.lengths), seen.lengths) / seen.tpot
	}
	w := s.steady(s.largestBatch(mean, limit), mean)
	return w.Running / (mean.output * s.tokenSeconds(w, mean))
}

// steady is a replica that keeps a batch of mean requests running.
func (s *scaler) steady(batch float64, mean lengths) simcore.Worker {
	w := simcore.Worker{Running: batch, Context: batch * mean.context()}
	if s.Role == simcore.Whole {
		w.QueuedPrompt = s.prefillPerStep(batch, mean)
	}
	return w
}

// largestBatch is the most requests that fit a replica within the limits, and at least one.
func (s *scaler) largestBatch(mean lengths, itl float64) float64 {
	limits := s.Profile.Limits
	most := min(float64(limits.KVTokens)/mean.context(), float64(limits.MaxSequences))
	if s.Role == simcore.Whole {
		// Beyond this, the steps have no room for the prompts that replace the requests that end.
		most = min(most, float64(limits.MaxBatchTokens)*mean.output/(mean.input+mean.output))
	}
	return float64(max(1, sort.Search(int(most), func(i int) bool {
		w := s.steady(float64(i+1), mean)
		return s.tokenSeconds(w, mean) > itl || s.Role == simcore.Whole && s.promptSeconds(w, mean) > s.TTFT
	})))
}

// The real Planner learns the times below by a regression on its engines' steps. Here they are the profile's.

// tokenSeconds is the time between two tokens, with the prompts that an unsplit replica prefills beside them.
func (s *scaler) tokenSeconds(w simcore.Worker, mean lengths) float64 {
	drafts := s.fleet.Speculation()
	ms := s.Profile.Step.DecodeMS(int(math.Ceil(w.Running))*(1+drafts.Tokens), int(w.Context))
	ms = (ms + 1000*drafts.Draft*float64(drafts.Tokens)) / drafts.MeanLength()
	if s.Role == simcore.Whole {
		prompts := s.prefillPerStep(w.Running, mean) / mean.input
		ms += prompts * s.Profile.PromptMS(int(s.uncached(mean.input)))
	}
	return ms / 1000
}

func (s *scaler) prefillPerStep(batch float64, mean lengths) float64 {
	return min(batch*mean.input/mean.output, float64(s.Profile.Limits.MaxBatchTokens))
}

// uncached is the part of some prompt tokens that the Planner expects to be computed.
func (s *scaler) uncached(tokens float64) float64 {
	const mostHits = 0.95
	return tokens * (1 - min(s.fleet.RoutedHits(), mostHits))
}

// promptSeconds is the time to prefill a replica's queue and then one more prompt, in chunks, beside its batch.
func (s *scaler) promptSeconds(w simcore.Worker, mean lengths) float64 {
	step, tokens := &s.Profile.Step, s.uncached(w.QueuedPrompt+mean.input)
	chunks := math.Ceil(tokens / float64(s.Profile.Limits.MaxBatchTokens))
	each := step.DecodeMS(int(math.Ceil(w.Running)), int(w.Context)) + step.PerPrefillStepMS
	return (chunks*each + step.PrefillMS(int(tokens), tokens*(mean.input-1)/2)) / 1000
}
