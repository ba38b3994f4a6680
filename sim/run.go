package sim

import (
	"cmp"
	"errors"
	"math"

	"github.com/surgeplan/surgeplan/internal/replica"
	"github.com/surgeplan/surgeplan/sim/internal/autoscale"
	"github.com/surgeplan/surgeplan/traces"
)

// Run replays a trace through a fleet. Requests still in flight at the end of the
// span run to their end, unbilled.
func Run(c Config, trace *traces.Trace) (*Result, error) {
	if err := c.check(); err != nil {
		return nil, err
	}
	if input, output := trace.HasLengths(); !input || !output || !(trace.Span > 0) {
		return nil, errors.New("sim: the trace needs input and output lengths, and a span above zero")
	}
	scaler, err := c.Strategy.scaler()
	if err != nil {
		return nil, err
	}
	c.Timeout = cmp.Or(c.Timeout, DefaultTimeout)
	f := newFleet(c, scaler, trace.Span)
	err = trace.Each(func(batch []traces.Request) error {
		for i := range batch {
			f.runUntil(batch[i].At)
			f.tally.offer(&batch[i])
			f.route(&batch[i], batch[i].At)
		}
		if c.Watch == nil {
			return nil
		}
		return c.Watch(f.progress(batch[len(batch)-1].At))
	})
	if err != nil {
		return nil, err
	}
	return f.finish(), nil
}

// runUntil handles everything that comes before an arrival. A step boundary at
// the same instant comes after it, so that the arrival joins that step.
func (f *fleet) runUntil(now float64) {
	for {
		next := math.Inf(1)
		if key := f.events.least(); key != absent {
			next = math.Float64frombits(key)
		}
		switch {
		case f.control <= now && f.control <= next:
			f.runControl()
		case next < now-replica.Slack:
			m := f.members[f.events.winner()]
			load := m.Load()
			m.Advance()
			f.changed(m, load, next)
		default:
			return
		}
	}
}

// runControl brings in the replicas that have started, and then lets the autoscaler act.
func (f *fleet) runControl() {
	now := f.control
	for len(f.starting) > 0 && f.starting[0].readyAt <= now {
		f.makeReady(f.starting[0], now)
		f.starting = f.starting[1:]
	}
	f.releaseHeld(now)
	if f.wake <= now {
		replicas, wake := f.scaler.Decide(autoscale.Signals{
			Now: now, Replicas: f.size(), Concurrency: f.tally.outstanding(),
		})
		f.resize(replicas, now)
		if f.wake = wake; wake >= f.ledger.span {
			f.wake = math.Inf(1)
		}
	}
	if f.control = f.wake; len(f.starting) > 0 {
		f.control = min(f.wake, f.starting[0].readyAt)
	}
}

func (f *fleet) progress(now float64) Progress {
	return Progress{
		Now: now, Offered: f.tally.Offered, Missed: f.tally.Missed,
		WorstHour: f.tally.worstHour, BilledSeconds: f.ledger.billedBy(now),
	}
}

func (f *fleet) finish() *Result {
	span := f.ledger.span
	f.runUntil(span + 2*replica.Slack)
	result := &Result{Span: span, Starts: f.starts}
	for _, m := range f.members {
		result.OutputTokens += m.Emitted(span)
	}
	f.runUntil(math.MaxFloat64)
	for _, m := range f.members {
		result.Preemptions += m.Preemptions()
		if m.state != gone {
			f.retire(m, span)
		}
	}
	result.OutputTokens += f.pastTokens
	result.Preemptions += f.pastPreemptions
	result.ScaledUpLife = f.scaledUpSeconds / float64(max(1, f.starts))
	result.Outside = f.usage.shares()
	f.ledger.report(result)
	f.tally.report(result)
	return result
}
