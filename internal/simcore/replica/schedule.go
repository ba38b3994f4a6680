package replica

import (
	"math"

	"github.com/surgeplan/surgeplan/model"
)

// Plan chooses the work that starts at the time of the last Finish: one step with prefill, or a run of decode steps.
func (r *Replica) Plan() {
	switch now := r.next; {
	case r.line != nil:
		r.planWithLine(now)
	case r.partial == nil && r.waiting.head == nil && r.preempted == nil && r.hasRoom():
		r.planDecodes(now)
	default:
		r.planStep(now)
	}
}

// hasRoom reports whether every running request can have the memory for its next step.
func (r *Replica) hasRoom() bool { return r.used+len(r.running)*r.stride <= r.capacity }

func (r *Replica) planStep(now float64) (preempted bool) {
	run, work := &r.run, &r.run.prefill
	if r.rules.PrefillFirst {
		r.prefill(r.budget, true)
	}
	if work.empty() {
		if r.grows() {
			for ; !r.hasRoom(); preempted = true {
				r.preempt()
			}
			r.used += len(r.running) * r.stride
		}
		r.run.batch, r.run.context = len(r.running), r.context
		if !r.rules.PrefillFirst {
			r.prefill(r.budget-r.run.batch*r.stride, !preempted)
		}
	}
	switch {
	case !work.empty():
		run.steps, run.start = 1, now
		run.first = r.cost.withPrefill(r.cost.decode(run.batch+work.received, run.context+work.receivedContext), work)
		if r.addsCost {
			r.addCost(run)
		}
		r.next = run.start + run.first
	case r.run.batch > 0:
		r.startRun(now, preempted)
	default:
		r.next = math.Inf(1)
	}
	return preempted
}

// planDecodes is Plan in its commonest case, with no prompt to prefill and no need to preempt.
func (r *Replica) planDecodes(now float64) {
	batch := len(r.running)
	r.run.batch, r.run.context = batch, r.context
	if batch == 0 {
		r.next = math.Inf(1)
		return
	}
	if r.grows() {
		r.used += batch * r.stride
	}
	r.startRun(now, false)
}

// startRun decodes until something could change: a request ends, memory runs out or a client leaves.
// A request that cannot be admitted now cannot be sooner than that, since memory only fills.
func (r *Replica) startRun(now float64, preempted bool) {
	steps := r.running[0].finish - r.decodes
	if room := r.capacity - r.used; r.grows() && (steps-1)*r.run.batch > room {
		steps = 1 + room/r.run.batch
	}
	if preempted {
		steps = 1 // admission was barred for this step alone
	}
	run := &r.run
	run.steps, run.start = steps, now
	run.first = r.cost.decode(run.batch, run.context)
	run.rise = r.cost.perKV * float64(run.batch)
	if r.addsCost {
		r.addCost(run)
	}
	if r.drafts == nil {
		r.next = run.end(steps)
	} else {
		run.steps = r.drafts.stepsFor(steps) // they were counted at one token each
		r.next = r.drafts.end(run, run.steps)
	}
	if r.waiting.head != nil {
		r.CutRun(r.waiting.head.deadline)
	}
}

// prefill spends a step's token budget on prompts, first come first served.
func (r *Replica) prefill(budget int, admit bool) {
	work := &r.run.prefill
	for budget > 0 {
		s := r.partial
		switch {
		case s != nil:
			s.earlier = s.computed
		case !admit:
		case r.waiting.head != nil || r.preempted != nil:
			s = r.admit(budget)
		case r.line != nil && (r.line.queued.count+r.line.skipped.count > 0 || r.arrived.head != nil):
			s = r.admitFromLine(budget)
		}
		if s == nil {
			break
		}
		chunk := s.prompt() - s.computed
		if !r.rules.NoChunkedPrefill {
			chunk = min(chunk, budget)
		}
		if s.awaitsPrompt() {
			work.received++
			work.receivedContext += s.Input
		} else {
			work.add(s.computed, chunk)
		}
		budget -= chunk
		s.computed += chunk
		r.partial = s
		if s.computed == s.prompt() {
			r.partial = nil
			r.prefilled = append(r.prefilled, s)
		}
	}
}

// admit takes in the first request that waits, if there is a slot, memory and budget for it.
func (r *Replica) admit(budget int) *sequence {
	s := r.preempted
	if s == nil {
		s = r.waiting.head
	}
	if r.active() >= r.slots {
		return nil
	}
	cached, shared := 0, 0
	if s.shared > 0 {
		cached, shared = r.match(s)
		cached = min(cached, s.prompt()-1) // the last token is always computed, to give the next
	}
	held := r.held(s, s.prompt()+1)
	if r.overBudget(s.prompt()-cached, budget) || !r.fits(s, r.capacity-r.used-held+shared) {
		return nil
	}
	if s == r.preempted {
		r.preempted = s.next
	} else {
		r.waiting.pop()
	}
	r.used += held - s.shared
	if len(s.Blocks) > 0 {
		r.used += r.cache.Pin(s.Walk())
	}
	r.start(s, cached)
	r.countAdmission(s, cached)
	return s
}

// active is the slots in use while prompts are being admitted.
func (r *Replica) active() int { return len(r.running) + len(r.prefilled) }

// match returns the tokens of a prompt that are cached, and how many of those other requests hold.
func (r *Replica) match(s *sequence) (cached, shared int) {
	r.cache.Trim(r.capacity - r.used)
	return r.cache.Match(s.Walk())
}

// overBudget reports a prompt that must be prefilled whole, and is too long for what is left of this step.
// A recomputed request may have outgrown a whole step's budget; it then runs alone.
func (r *Replica) overBudget(tokens, budget int) bool {
	return r.rules.NoChunkedPrefill && tokens > budget && r.active() > 0
}

// start gives a slot to a request that has its memory, and some of its prompt computed.
func (r *Replica) start(s *sequence, computed int) {
	r.admissions++
	s.computed, s.earlier, s.order = computed, 0, r.admissions
}

func (r *Replica) countAdmission(s *sequence, cached int) {
	if !s.Admitted {
		s.Admitted, s.AdmittedAt, s.Cached = true, r.next, cached
		r.admitted += int64(s.Input)
	}
}

func (r *Replica) grows() bool { return r.rules.Admission != model.ReserveFull }

// held is the memory that a sequence of the given length takes.
func (r *Replica) held(s *sequence, length int) int {
	if r.grows() {
		return length + s.extra
	}
	return s.Input + s.Output + s.extra
}

// fits applies the engine's admission rule to a request that would leave some tokens free.
func (r *Replica) fits(s *sequence, free int) bool {
	return free >= 0 && (r.rules.Admission != model.ReservePart || r.leavesReserve(s, free))
}

// leavesReserve reports whether some free tokens cover a part of the outputs to come, with a new request's.
func (r *Replica) leavesReserve(s *sequence, free int) bool {
	limit, ratio := r.rules.ReserveTokens, r.rules.ReserveRatio
	left := float64(free - min(s.Output-s.emitted-1, limit))
	if left < 0 || left >= ratio*float64(limit*(len(r.running)+len(r.prefilled))) {
		return left >= 0
	}
	// Each is counted by the tokens it has left after this step.
	inStep, reserved := min(r.run.batch, 1), 0
	for _, other := range r.running {
		reserved += min(other.finish-r.decodes-inStep, limit)
	}
	for _, other := range r.prefilled {
		reserved += min(other.Output-other.emitted-1, limit)
	}
	return left >= ratio*float64(reserved)
}

// preempt frees the memory of one request, which goes back to wait.
func (r *Replica) preempt() {
	r.preemptions++
	switch s := r.stopVictim(); {
	case r.line != nil:
		r.rejoin(s)
	case s.emitted == 0:
		r.waiting.pushFront(s) // its client may still time out
	default:
		s.next, r.preempted = r.preempted, s
	}
}

// stopVictim takes out the request admitted last, or under priorities the one that would be served last.
func (r *Replica) stopVictim() *sequence {
	index := r.running.latest()
	spared := r.partial == nil || r.partial.order < r.running[index].order
	if r.features.Priority {
		index = r.running.lowest()
		spared = r.partial == nil || r.partial.turn.before(r.running[index].sequence.turn)
	}
	if spared {
		return r.stopRunning(index)
	}
	return r.stopPartial()
}

// release frees a sequence of the given length, of which computed tokens stay in the cache.
func (r *Replica) release(s *sequence, length, computed int) {
	if s.holdsAdapter {
		r.adapters.drop(s)
	}
	if r.cache.Unused() {
		r.used -= r.held(s, length)
		return
	}
	r.cache.Trim(r.capacity - r.used) // eviction is lazy, and memory is fullest just before a release
	r.used -= r.held(s, length) - s.shared + r.cache.Release(s.Walk(), computed)
}
