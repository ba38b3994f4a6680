package dynamo

import (
	"math"

	"github.com/surgeplan/surgeplan/internal/simcore"
)

// loop is a running Planner. It decides for all its pools at once.
type loop struct {
	*Planner           // the last pool's, for the settings that the pools share
	pools    []*scaler // prefill first

	nextLoad, nextForecast float64

	opened                  float64        // when the present interval did; NaN after a jump in time
	counted                 simcore.Totals // then
	requests, input, output forecaster

	recent  lengths        // of the latest requests; zero until some have completed
	sampled simcore.Totals // when that was last taken
}

// lengths is the mean tokens of a request.
type lengths struct{ input, output float64 }

// context is what a request holds, on average while it decodes.
func (l lengths) context() float64 { return l.input + l.output/2 }

func newLoop(pools []*scaler) *loop {
	p := &pools[len(pools)-1].Planner
	l := &loop{Planner: p, pools: pools, requests: p.start(), input: p.start(), output: p.start()}
	if !p.Forecasts {
		l.nextForecast = math.Inf(1)
	}
	if !p.Reacts {
		l.nextLoad = math.Inf(1)
	}
	return l
}

func (l *loop) next() float64 { return min(l.nextLoad, l.nextForecast) }

// due reports whether a timer has run out, and sets it again.
func due(next *float64, now, period float64) bool {
	const rounding = 1e-6 // which keeps a time that was rounded down from falling due twice
	if now < *next {
		return false
	}
	*next = (math.Floor(now/period+rounding) + 1) * period
	return true
}

func (l *loop) tick(now float64) {
	starting := false
	for _, p := range l.pools {
		n := p.fleet.Replicas()
		p.hold()
		p.ready, p.decided = min(n.Ready, n.Asked), true
		starting = starting || n.Ready < n.Asked
	}
	forecasts, reacts := due(&l.nextForecast, now, l.Interval), due(&l.nextLoad, now, l.LoadInterval)
	if forecasts {
		l.forecast(now)
	}
	for _, p := range l.pools {
		switch {
		case now == 0:
			p.decision.Reason = "the run opens"
		case reacts && !starting:
			l.react(p)
		case l.Reacts && !starting:
			p.hold() // a forecast only moves the floor
		}
	}
	if starting && now > 0 {
		// Dynamo's connector drops every change to a deployment that is not ready.
		for _, p := range l.pools {
			p.decision.Replicas, p.decision.Reason = p.fleet.Replicas().Asked, "waiting for a replica to start"
		}
		return
	}
	l.bound()
}

// react looks at what one pool's replicas hold now.
func (l *loop) react(p *scaler) {
	p.workers = p.fleet.Workers(p.workers[:0])
	switch {
	case p.ready == 0:
		p.propose(0, "no replica reports")
	case p.Target == SLA:
		l.sampleLengths()
		p.followEstimates(l.recent)
	default:
		p.followThresholds()
	}
	p.change(max(p.decision.Replicas, p.floor), "held up by the forecast")
}

func (l *loop) totals() simcore.Totals { return l.pools[0].fleet.Totals() }

// sampleLengths keeps a mean over about as many samples as Dynamo's regression does.
func (l *loop) sampleLengths() {
	const fewest, most = 5, 64
	t := l.totals()
	if count := t.Completed - l.sampled.Completed; count >= most || count >= fewest && l.recent.output == 0 {
		l.recent = lengths{input: (t.Input - l.sampled.Input) / count, output: (t.Output - l.sampled.Output) / count}
		l.sampled = t
	}
}

// bound holds the pools within their own bounds, and then within the budget.
func (l *loop) bound() {
	var sizes [2]Size
	for i, p := range l.pools {
		p.bound()
		sizes[i] = Size{Replicas: p.decision.Replicas, Least: p.Min, GPUs: p.Profile.GPUs}
	}
	if len(l.pools) == 1 {
		sizes[0].Replicas = l.fitOne(sizes[0])
	} else {
		sizes[0].Replicas, sizes[1].Replicas = l.FitPair(sizes[0], sizes[1])
	}
	for i, p := range l.pools {
		p.change(min(sizes[i].Replicas, p.Max), "held to the GPU budget")
	}
}
