package replica

import (
	"math"

	"github.com/surgeplan/surgeplan/internal/simcore/replica/internal/prefix"
)

// Finish is the first half of Advance. A request submitted before Plan joins the next step.
func (r *Replica) Finish() {
	now := r.next
	if run := &r.run; r.Observer != nil && run.steps > 0 {
		w := &r.work
		w.Seconds = now - run.start
		w.Steps, w.Batch, w.Context = run.steps, run.batch, run.context
		w.Prefill, w.PrefillContext = run.prefill.tokens, run.prefill.context
		r.Observer.Worked(w)
	}
	if r.run.batch > 0 {
		r.finishDecodes(now)
	}
	if len(r.prefilled) > 0 {
		r.finishPrefills(now)
	}
	if first := r.waiting.head; r.partial != nil || first != nil && first.deadline <= now+Epsilon {
		r.dropExpired(now)
	}
	r.run.steps, r.run.batch, r.run.context, r.run.prefill = 0, 0, 0, prefill{}
}

func (r *Replica) finishDecodes(now float64) {
	each := r.run.steps
	if r.drafts != nil {
		each = r.finishDrafts()
	}
	tokens := each * r.run.batch
	r.decodes += each
	r.context += tokens
	r.emitted += int64(tokens)
	if r.grows() {
		r.used += tokens - r.run.batch*r.stride // the first step's were taken when it was planned
	}
	for len(r.running) > 0 && r.running[0].finish <= r.decodes {
		if surplus := r.decodes - r.running[0].finish; surplus > 0 {
			r.discardDrafts(surplus)
		}
		s := r.running.remove(0)
		r.context -= s.Input + s.Output
		if s.Constrained {
			r.constrained--
		}
		r.complete(s, now)
	}
}

// stopRunning takes a request out of the batch between two steps, before its last token.
func (r *Replica) stopRunning(index int) *sequence {
	left := r.running[index].finish - r.decodes
	s := r.running.remove(index)
	s.emitted = s.Output - left
	r.context -= s.prompt()
	if s.Constrained {
		r.constrained--
	}
	r.release(s, s.prompt(), s.prompt())
	return s
}

// stopPartial takes out the request whose prompt is partly done.
func (r *Replica) stopPartial() *sequence {
	s := r.partial
	r.partial = nil
	r.release(s, s.prompt()+1, s.computed)
	return s
}

func (r *Replica) finishPrefills(now float64) {
	for _, s := range r.prefilled {
		if r.host != nil {
			r.host.store(s)
		}
		if s.emitted == 0 {
			s.First = now
			if now > s.deadline+Epsilon {
				r.release(s, s.Input+1, s.Input+1)
				r.abandon(s, TimedOut)
				continue
			}
			if s.role == prefillHalf {
				r.pin(s)
				continue
			}
			if r.Observer != nil {
				r.Observer.FirstToken(&s.Outcome)
			}
		}
		r.emitted++
		s.emitted++
		if s.emitted == s.Output {
			r.complete(s, now)
			continue
		}
		r.context += s.prompt()
		if s.Constrained {
			r.constrained++
		}
		r.running.push(runner{finish: r.decodes + s.Output - s.emitted, order: s.order, sequence: s})
	}
	r.prefilled = r.prefilled[:0]
}

// dropExpired fails the requests whose clients have left without a first token.
func (r *Replica) dropExpired(now float64) {
	if s := r.partial; s != nil && s.emitted == 0 && s.deadline <= now+Epsilon {
		r.abandon(r.stopPartial(), TimedOut)
	}
	for r.waiting.head != nil && r.waiting.head.deadline <= now+Epsilon {
		r.abandon(r.waiting.pop(), TimedOut)
	}
}

func (r *Replica) complete(s *sequence, now float64) {
	delay := r.cost.perRequest + r.cost.perRequestToken*float64(s.Input)
	s.First, s.Last = s.First+delay, now+delay
	r.release(s, s.Input+s.Output, s.Input+s.Output)
	s.serial = 0 // which voids its ticket
	r.end(s, Completed)
}

// Kill ends every request at a time that is not past Next. The replica takes no more.
func (r *Replica) Kill(now float64) {
	if r.run.steps > 1 {
		r.run.steps = r.run.stepsBefore(now)
		each := r.run.steps
		if r.drafts != nil {
			each = r.finishDrafts()
		}
		r.decodes += each
		r.emitted += int64(each * r.run.batch)
	}
	for _, running := range r.running {
		s := running.sequence
		s.emitted = s.Output - (running.finish - r.decodes)
		r.abandon(s, Killed)
	}
	for _, s := range r.prefilled {
		r.abandon(s, Killed)
	}
	if r.partial != nil {
		r.abandon(r.partial, Killed)
	}
	for _, q := range []*queue{{head: r.preempted}, &r.waiting} {
		for q.head != nil {
			r.abandon(q.pop(), Killed)
		}
	}
	for s := range r.outsideBatch {
		r.abandon(s, Killed)
	}
	r.running, r.prefilled, r.partial, r.preempted = nil, nil, nil, nil
	r.optional = optional{counts: r.counts}
	r.used, r.context, r.constrained = 0, 0, 0
	r.cache = prefix.Cache{}
	r.run = decodeRun{}
	r.next = math.Inf(1)
}

func (r *Replica) abandon(s *sequence, status Status) {
	if s.role != decodeHalf {
		s.Prefilled = max(0, min(s.computed, s.Input)-s.Cached)
	}
	s.Emitted, s.serial = s.emitted, 0
	r.end(s, status)
}

func (r *Replica) end(s *sequence, status Status) {
	r.load--
	s.Status = status
	r.done(&s.Outcome)
	s.next, r.spare = r.spare, s
}
