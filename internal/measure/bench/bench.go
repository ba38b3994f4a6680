// Package bench runs a benchmark's load against one simulated replica, as the load
// tool would have. Besides the metrics it counts how often each term of the step cost
// was paid for them, which is what makes fitting fast.
package bench

import (
	"math"
	"slices"

	"github.com/surgeplan/surgeplan/internal/simcore/replica"
	"github.com/surgeplan/surgeplan/model"
	"github.com/surgeplan/surgeplan/traces"
)

// Result is what a load tool would report. It is all zero if a request is too large for the replica.
type Result struct {
	model.Metrics
	// Each of these, times the profile's terms, gives a metric in milliseconds. In a closed
	// loop every event is at a step boundary, so they hold for any other terms too.
	TTFT, TPOT Terms
	PerToken   Terms // the inverse of throughput; closed loops only

	Batch    float64 // the mean that a decoding request finds itself in
	KVTokens int     // the most held at once
	Hits     float64 // the share of input tokens found in the cache
}

// Predict replays a point's load, with the profile's load tool for what the point does not say.
func Predict(p *model.Profile, point model.Point) *Result {
	tool := DefaultTool
	if p.Provenance.LoadTool != nil {
		tool = *p.Provenance.LoadTool
	}
	relaxed := *p
	// A tool keeps its lengths within the context, and a draw from their spread may not.
	if point.Input+point.Output <= float64(p.Limits.MaxContext) {
		relaxed.Limits.MaxContext = 0
	}
	return Run(&relaxed, Resolve(point, tool))
}

// Run replays a load. The same arguments always give the same result.
func Run(p *model.Profile, l Load) *Result {
	maxInput, maxTotal := p.LargestRequest()
	random := newRandom()
	requests := l.requests(random)
	for _, r := range requests {
		if r.Input > maxInput || r.Input+r.Output > maxTotal {
			return &Result{}
		}
	}
	m := &meter{until: math.Inf(1), clients: float64(min(l.Concurrency, l.Requests))}
	for ; len(requests) > 0; requests = requests[l.Requests:] {
		m.replica = replica.New(p, math.Inf(1), m.done)
		m.replica.Observer = m
		m.now = 0
		if l.Rate > 0 {
			l.schedule(requests[:l.Requests], random)
			m.openLoop(requests[:l.Requests], &l)
		} else {
			m.closedLoop(requests[:l.Requests], &l)
		}
	}
	return m.result(TermsOf(p.Step), &l)
}

func (m *meter) closedLoop(requests []traces.Request, l *Load) {
	r := m.replica
	// sent[i] holds the requests that will reach the replica after i more step boundaries.
	sent := make([][]traces.Request, l.MissedSteps+1)
	if l.steady {
		m.from = math.Inf(1)
		for i := range requests[:l.Concurrency] {
			// The probe shortens its first requests likewise, so that clients fall out of step.
			requests[i].Output = 1 + requests[i].Output*i/l.Concurrency
		}
	}
	send := func(count, missedSteps int) {
		// In a steady state the first and the last two rounds are not measured.
		if l.steady && len(requests) <= l.Requests-2*l.Concurrency && math.IsInf(m.from, 1) {
			m.from = m.now
		} else if l.steady && len(requests) <= 2*l.Concurrency && math.IsInf(m.until, 1) && m.now > m.from {
			m.until = m.now
		}
		count = min(count, len(requests))
		for i := range requests[:count] {
			requests[i].At = m.now
			m.arrive(&requests[i])
		}
		sent[missedSteps] = append(sent[missedSteps], requests[:count]...)
		requests = requests[count:]
	}
	deliver := func() (more bool) {
		for i := range sent[0] {
			r.Submit(&sent[0][i], m.now)
		}
		emptied := sent[0][:0]
		copy(sent, sent[1:])
		sent[len(sent)-1] = emptied
		return slices.ContainsFunc(sent, func(later []traces.Request) bool { return len(later) > 0 })
	}
	// The first request wakes the replica, and the others come too late for its first step.
	send(1, 0)
	joined := 1
	for {
		before := joined
		for l.joinTime(joined) <= m.now+replica.Epsilon {
			joined++
		}
		if joined > before {
			send(joined-before, min(l.MissedSteps, 1))
		}
		more := deliver()
		for more && r.Load() == 0 {
			more = deliver() // an idle replica has no steps to miss
		}
		if r.Load() == 0 {
			return
		}
		r.Plan()
		if more {
			r.CutRun(m.now)
		}
		r.CutRun(l.joinTime(joined))
		open := r.Load()
		m.now = r.Next()
		r.Finish()
		send(open-r.Load(), l.MissedSteps)
	}
}

func (m *meter) openLoop(requests []traces.Request, l *Load) {
	r := m.replica
	lap := float64(len(requests)) / l.Rate // the seconds that one pass over the requests takes
	if l.steady {
		m.from, m.until = lap/2, lap*3/2
	}
	// In a steady state the load goes on, lap after lap, until the measured requests have ended.
	for i := 0; i < len(requests) || l.steady && i < 4*len(requests) && (m.now < m.until || m.open > 0); i++ {
		request := requests[i%len(requests)]
		request.At += lap * float64(i/len(requests))
		m.runUntil(request.At - replica.Epsilon)
		m.passTime(request.At)
		for edge, at := range [2]float64{m.from, m.until} {
			if l.steady && request.At <= at {
				m.emitted[edge] = r.Emitted(request.At)
			}
		}
		m.arrive(&request)
		r.Submit(&request, request.At)
	}
	m.runUntil(math.Inf(1))
	m.seconds += m.now
}

func (m *meter) runUntil(at float64) {
	for r := m.replica; r.Next() < at; r.Advance() {
		m.passTime(r.Next())
	}
}

// Replay sends requests at their own times, and returns how each ended, in order of ending.
func Replay(p *model.Profile, requests []traces.Request) (outcomes []replica.Outcome) {
	r := replica.New(p, math.Inf(1), func(o *replica.Outcome) { outcomes = append(outcomes, *o) })
	for i := range requests {
		r.Arrive(&requests[i])
	}
	r.Drain()
	return outcomes
}
