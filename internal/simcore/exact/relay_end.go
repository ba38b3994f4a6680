package exact

import (
	"slices"

	"github.com/surgeplan/surgeplan/internal/simcore/gateway"
	"github.com/surgeplan/surgeplan/internal/simcore/replica"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
)

// This file has the ends of a split attempt. When one half fails, the other is cancelled, and the client is told once.
// An engine reports an end from inside its step, so whatever follows from a failure is put off to an event.

// promptEnded is told of each job that leaves a prefill replica.
func (r *relay) promptEnded(o *replica.Outcome) {
	j := o.Tag.(*job)
	if r.holding > 0 || r.decode.gateway.MayDispatch(false) {
		r.clock.At(r.clock.Now, side{r.prefill}.Dispatch)
	}
	if j.received {
		r.finishHalf(j)
	}
	if j.received || j.over {
		return
	}
	if j.prompting {
		j.prompt = promptWork{admitted: o.Admitted, admittedAt: o.AdmittedAt, cached: o.Cached, computed: o.Prefilled}
	}
	r.fail(j, o.Status)
}

// fail ends a job for something that it met on the prefill side.
func (r *relay) fail(j *job, status replica.Status) {
	j.over, j.failure = true, status
	r.endPrompt(j, false)
	r.clock.At(r.clock.Now, func() {
		if j.expectedIndex < 0 {
			r.decode.cancel(j.decode)
			return
		}
		load := j.decode.Load()
		r.endExpected(j)
		r.decode.update(j.decode.Endpoint, load)
		r.decode.Dispatch()
	})
}

// endExpected ends a job that its decode replica never got.
func (r *relay) endExpected(j *job) {
	r.unexpect(j)
	o := &replica.Outcome{Request: j.Request, Status: replica.Cancelled, Tag: j}
	r.decode.done(j.decode.Life, o)
}

// killExpected ends the jobs whose decode replica is killed while their prompts are elsewhere.
func (r *relay) killExpected(e *gateway.Endpoint) {
	for _, j := range slices.Clone(r.expected) {
		if j.decode.Endpoint != e {
			continue
		}
		if !j.over {
			j.failure = replica.Killed
		}
		r.endExpected(j)
	}
}

// settle turns what a decode replica reports of a job into the end of the client's attempt.
func (r *relay) settle(o *replica.Outcome) {
	j, isSplit := o.Tag.(*job)
	if !isSplit {
		return
	}
	if !j.received && !j.over {
		r.endPrompt(j, false)
		r.clock.At(r.clock.Now, func() { r.prefill.cancel(j.prefill) })
	}
	if j.over || o.Status == replica.Cancelled {
		o.Status = j.failure
	}
	j.over = true
	o.Tag = j.attempt
	o.Admitted, o.Cached, o.Prefilled = j.prompt.admitted, j.prompt.cached, j.prompt.computed
	// It waited for a batch on the prefill replica, and under Pull for memory on the decode replica as well.
	o.AdmittedAt = j.prompt.admittedAt + max(0, j.reservedAt-j.prefilledAt)
	if j.received {
		r.finishHalf(j)
	}
}

// cancel withdraws half of a job, if it is still on its replica.
func (b *backend) cancel(h half) {
	if h.Endpoint == nil || h.Life.State == stats.Gone {
		return
	}
	h.Cancel(h.ticket, b.pool.Clock.Now)
	b.update(h.Endpoint, h.Load())
}

// asClient returns an outcome with the tag that the gateway gave its attempt.
func asClient(o *replica.Outcome) *replica.Outcome {
	j, isSplit := o.Tag.(*job)
	if !isSplit {
		return o
	}
	own := *o
	own.Tag = j.attempt
	return &own
}
