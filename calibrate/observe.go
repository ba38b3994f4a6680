package calibrate

import (
	"math"
	"sync"

	"github.com/surgeplan/surgeplan/internal/measure/bench"
	"github.com/surgeplan/surgeplan/model"
)

// unlimited is a limit that nothing reaches.
const unlimited = 1 << 40

// shape is everything about a fit that is chosen and not solved for.
type shape struct {
	model.Limits
	model.Scheduler
	model.LoadTool
}

func (s shape) profile(terms *bench.Terms) *model.Profile {
	return &model.Profile{GPUs: 1, Step: terms.Step(), Limits: s.Limits, Scheduler: s.Scheduler}
}

// replayCache remembers the runs that have been made. Most changes of shape touch few points.
type replayCache struct{ known sync.Map }

type replayKey struct {
	load  bench.Load
	shape shape
	terms bench.Terms
}

type replayed struct {
	*bench.Result
	gains [metricCount]float64 // see observation
}

// keyFor leaves out whatever cannot change the run.
func keyFor(p model.Point, s shape, terms *bench.Terms) replayKey {
	load := bench.Resolve(p, s.LoadTool)
	s.LoadTool = model.LoadTool{}
	if p.Prefix == 0 {
		s.NoPrefixCache = false
	}
	if load.Timed() {
		return replayKey{load: load, shape: s, terms: *terms}
	}
	input, output := load.Largest()
	if p.Concurrency*(input+output) <= s.KVTokens && p.Prefix == 0 {
		s.KVTokens = unlimited
		s.Scheduler = s.Admitting(model.Grow)
	}
	if p.Concurrency <= s.MaxSequences {
		s.MaxSequences = unlimited
	}
	if p.Concurrency*(input+output) <= s.MaxBatchTokens {
		s.MaxBatchTokens = unlimited
		s.NoChunkedPrefill = false
	}
	return replayKey{load: load, shape: s, terms: bench.Terms{bench.Base: 1}}
}

func (r *replayCache) run(key replayKey) replayed {
	if known, ok := r.known.Load(key); ok {
		return known.(replayed)
	}
	found := replayed{Result: bench.Run(key.shape.profile(&key.terms), key.load), gains: [metricCount]float64{1, 1, 1}}
	if key.load.Timed() && found.TTFTMS > 0 {
		// A gain is an elasticity, by finite differences. It is capped, since it grows without bound near saturation.
		const slowdown, maxGain = 1.03, 30
		gain := func(before, after float64) float64 {
			return min(max(math.Log(after/before)/math.Log(slowdown), 1), maxGain)
		}
		terms := key.terms
		terms.Scale(slowdown)
		slower := bench.Run(key.shape.profile(&terms), key.load)
		found.gains[ttft] = gain(found.TTFTMS, slower.TTFTMS)
		found.gains[tpot] = gain(max(found.TPOTMS, 1e-9), max(slower.TPOTMS, 1e-9))
	}
	r.known.Store(key, found)
	return found
}

// observe replays the points under a shape, and returns nil if one of them does not fit the replica.
func (r *replayCache) observe(points []model.Point, s shape, terms *bench.Terms) (all []observation) {
	for _, p := range points {
		run := r.run(keyFor(p, s, terms))
		if run.TTFTMS == 0 {
			return nil
		}
		measured := [metricCount]float64{ttft: p.TTFTMS, tpot: p.TPOTMS}
		// An open loop's throughput is only its rate.
		if p.Concurrency > 0 && p.TokensPerSecond > 0 {
			measured[perToken] = 1000 / p.TokensPerSecond
		}
		for metric, counts := range [metricCount]*bench.Terms{&run.TTFT, &run.TPOT, &run.PerToken} {
			if measured[metric] > 0 && counts[bench.Base] > 0 {
				gain := run.gains[metric]
				here := math.Log(max(terms.Dot(counts), 1e-9))
				offset := (1-gain)*here - math.Log(measured[metric])
				all = append(all, observation{metric: metric, counts: counts, offset: offset, gain: gain})
			}
		}
	}
	return all
}
