package fluid

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/simcore/exact"
	"github.com/surgeplan/surgeplan/internal/simcore/replica"
	"github.com/surgeplan/surgeplan/sim/autoscale"
)

// How a ramp is run. All are tuned.
const (
	quickStages = 20   // from no load to the saturated rate; as many again may follow beyond it
	quickWeight = 0.01 // of their requests in the miss probabilities, against 1 for the slow stages'
	slowStages  = 32
	// The slow stages' rates follow a parabola, between these shares of the rate at which half the requests miss.
	slowPeak, slowDepth = 0.98, 0.8
	// A stage has a queue at so many times its running requests, plus so many, once it nears the saturated rate.
	queueRatio, queueMargin, nearSaturation = 1.3, 2, 0.9

	saturationSample = 2000 // requests
	gaugeEvery       = 8    // requests, between looks at a replica's gauges
	maxRate          = 1e6  // stands in for that of a replica that turns every request away at once
)

// ramp measures a curve on an exact pool, under a load that changes in stages.
type ramp struct {
	model   *Model
	config  simcore.Config
	testbed *exact.Testbed
	gap     func() float64
	stages  []stage

	// These are by request.
	arrivals []float64
	missed   []bool
	firsts   []observation

	paces []observation // of the requests whose first token was in time
	pace  float64       // the seconds that a mean output would take at the recent speed

	promptSeconds, prompts float64
	input, cached          int64
}

// stage is one replica's mean state under one rate.
type stage struct {
	knot
	output        float64 // of the pool, in mean requests
	decodeSeconds float64 // of the pool: those not spent on prompts
}

// measureCurve first runs quickly from no load to past saturation, which shows where requests begin to miss.
// It spends five sixths of its effort below that point, slowly up and down again, since a rising load
// makes a request miss at a load that it would bear.
func (m *Model) measureCurve(c simcore.Config) *curve {
	r := &ramp{model: m, config: c, gap: m.gaps(c.Seed)}
	r.testbed = exact.NewTestbed(c, r)
	r.runQuickStages()
	top := r.curve().halfMissRate()
	from, first := r.testbed.Now(), len(r.arrivals)
	for i := range slowStages {
		offPeak := math.Abs(2*(float64(i)+0.25)/slowStages - 1)
		r.runStage(top*(slowPeak-slowDepth*offPeak*offPeak), m.effort*5/6/slowStages, 1)
	}
	r.testbed.Drain()
	return r.calibrated(r.curve(), from, first)
}

// runQuickStages raises the rate until two stages have had a queue.
func (r *ramp) runQuickStages() {
	m, limited := r.model, *r.config.Profile
	limited.Limits.MaxSequences = min(limited.Limits.MaxSequences, cmp.Or(r.config.Gateway.ReplicaCap, math.MaxInt))
	sample := m.sample[:min(len(m.sample), saturationSample)]
	saturated := min(exact.SaturatedRate(&limited, r.config.Features, sample), maxRate)
	queued := 0
	for i := 1; i <= 2*quickStages && queued < 2; i++ {
		share := float64(i) / quickStages
		// A stage that does not replace the requests in flight would only show the one before.
		requests := max(m.effort/6/quickStages, min(r.testbed.InFlight(), m.effort/30))
		s := r.runStage(saturated*max(share, share*share), requests, quickWeight)
		if s.load > queueRatio*s.running+queueMargin && share > nearSaturation {
			queued++
		}
	}
	r.testbed.Drain()
}

// halfMissRate returns the lowest rate at which over half of the requests that could be in time miss.
func (c *curve) halfMissRate() float64 {
	half := (1 + c.firstMiss.at(0) + c.paceMiss.at(0)) / 2
	for _, k := range c.knots[1:] {
		if c.firstMiss.at(k.load)+c.paceMiss.at(k.running/k.rate) > half {
			return k.rate
		}
	}
	return c.saturated().rate
}

// runStage sends requests at a rate for each replica.
func (r *ramp) runStage(rate float64, requests int, weight float32) (s stage) {
	t, replicas := r.testbed, r.config.Initial
	size := float64(replicas)
	from, promptSeconds := t.Now(), r.promptSeconds
	tokens, requestSeconds := t.Read(autoscale.TokenRate), t.Read(autoscale.RequestSeconds)
	looks := 0.0
	for i := range requests {
		next := r.model.request(len(r.arrivals))
		next.At = math.Nextafter(t.Now()+r.gap()/rate/size, math.Inf(1)) // unique, so that Ended can find it
		t.RunUntil(next.At)
		// It counts as missed unless it is seen to end in time.
		r.arrivals = append(r.arrivals, next.At)
		r.missed = append(r.missed, true)
		r.firsts = append(r.firsts, observation{x: float32(float64(t.InFlight()) / size), weight: weight, missed: true})
		if i%gaugeEvery == 0 {
			engine := t.Engine(i / gaugeEvery % replicas)
			s.running += float64(engine.Load() - engine.Waiting())
			s.kv += engine.MemoryShare(next.At)
			looks++
		}
		t.Arrive(&next)
	}
	replicaSeconds := (t.Now() - from) * size
	s.load = (t.Read(autoscale.RequestSeconds) - requestSeconds) / replicaSeconds
	s.running = min(s.running/looks, s.load)
	s.kv /= looks
	s.output = (t.Read(autoscale.TokenRate) - tokens) / r.model.lengths.output
	s.decodeSeconds = max(0, replicaSeconds-(r.promptSeconds-promptSeconds))
	s.rate = s.output / replicaSeconds
	r.stages = append(r.stages, s)
	return s
}

// Ended implements exact.Probe.
func (r *ramp) Ended(o *replica.Outcome) {
	if o.Admitted {
		r.input += int64(o.Input)
		r.cached += int64(o.Cached)
	}
	slo := &r.config.SLO
	if o.Status != replica.Completed || slo.LateTTFT(o) || slo.LateEndToEnd(o.Last-o.At) {
		return
	}
	i := sort.SearchFloat64s(r.arrivals, o.At)
	r.firsts[i].missed = false
	r.missed[i] = slo.LateTPOT(o)
	r.paces = append(r.paces, observation{x: float32(r.pace), weight: r.firsts[i].weight, missed: r.missed[i]})
}

// FirstToken implements exact.Probe.
func (r *ramp) FirstToken(*replica.Outcome) { r.prompts++ }

// Worked implements exact.Probe. The pace is a moving average, in which a batch counts by its share of the requests.
func (r *ramp) Worked(w *replica.Work) {
	share := float64(w.Batch) / float64(max(1, r.testbed.InFlight()))
	r.pace = (r.pace + paceDecay*share*w.Seconds) / (1 + paceDecay*share*float64(w.Steps)/r.model.lengths.output)
	r.promptSeconds += r.config.Profile.Step.PrefillMS(w.Prefill, w.PrefillContext) / 1000
}

// curve fits what has been measured so far.
func (r *ramp) curve() *curve {
	c := &curve{
		knots:         r.knots(),
		firstMiss:     fitMissProbability(r.firsts),
		paceMiss:      fitMissProbability(r.paces),
		promptSeconds: r.promptSeconds / max(1, r.prompts),
		hitRatio:      float64(r.cached) / float64(max(1, r.input)),
	}
	full, slo := c.saturated(), r.config.SLO
	longestWait := min(slo.TTFT, r.config.Timeout, cmp.Or(slo.EndToEnd, math.Inf(1))-full.running/full.rate)
	c.maxTimelyLoad = full.running + full.rate*longestWait
	return c
}

// knots pools the stages until both load and rate rise, and ends where the rate stops rising.
func (r *ramp) knots() []knot {
	const minLoadRatio = 1.1 // tuned: knots that lie closer would give slopes that are mostly noise
	stages := slices.SortedFunc(slices.Values(r.stages), func(a, b stage) int { return cmp.Compare(a.load, b.load) })
	rates, weights := make([]float64, len(stages)), make([]float64, len(stages))
	for i, s := range stages {
		rates[i] = r.smoothedRate(s)
		weights[i] = s.output + 1
	}
	isotonicRegression(rates, weights)
	knots := []knot{{}}
	for from, to := 0, 0; from < len(rates); from = to {
		for to < len(rates) && rates[to] == rates[from] {
			to++
		}
		k, previous := stages[(from+to-1)/2].knot, knots[len(knots)-1]
		k.rate = rates[from]
		minLoad := minLoadRatio * previous.load
		if to == len(rates) { // saturation begins at the first of these, and fills the batch by the last
			k.load = stages[from].load
			k.running, k.kv = stages[to-1].running, stages[to-1].kv
			minLoad = previous.load
		}
		if k.rate > previous.rate && k.load > minLoad {
			knots = append(knots, k)
		}
	}
	if len(knots) == 1 {
		return append(knots, knot{load: 1, rate: maxRate, running: 1})
	}
	return knots
}

// smoothedRate charges a stage the prompts that go with its output, and not those
// that it happened to get, which takes out most of the noise.
func (r *ramp) smoothedRate(s stage) float64 {
	const anyQueueRatio = 1.05 // tuned
	if s.load > anyQueueRatio*s.running+1 {
		return s.rate // behind a queue prompts keep pace with outputs, and preemptions add to them
	}
	return s.output / (s.decodeSeconds + s.output*r.promptSeconds/max(1, r.prompts) + tinier)
}
