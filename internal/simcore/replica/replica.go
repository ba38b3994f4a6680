// Package replica simulates one inference engine, exactly to the step. Steps that
// only decode are summed in closed form, so a request costs a few events whatever its length.
package replica

import (
	"math"

	"github.com/surgeplan/surgeplan/internal/request"
	"github.com/surgeplan/surgeplan/internal/simcore/replica/internal/prefix"
	"github.com/surgeplan/surgeplan/model"
)

// Epsilon is how close two times must be to count as one, so that rounding decides nothing.
const Epsilon = 1e-9

// Status is how a request ended.
type Status uint8

// The ends that a request can meet.
const (
	Completed Status = iota
	TooLarge         // it could never fit the replica
	TimedOut         // the client gave up before the first token
	Killed           // its replica was stopped
	Rejected         // a queue was full

	// These two end one half of a split request, and say nothing of the request as a whole.

	HandedOver // its prompt was prefilled, and has been released
	Cancelled
)

// Outcome is a request that has ended. Its lengths are at least 1.
type Outcome struct {
	request.Request
	Status      Status
	First, Last float64 // the times of its first and last tokens
	Admitted    bool
	AdmittedAt  float64
	Cached      int // prompt tokens found in the cache at its first admission
	// Prefilled and Emitted are the tokens that were computed for one that did not complete.
	Prefilled, Emitted int
	Tag                any // the caller's own
}

// sequence is a request inside the replica.
type sequence struct {
	Outcome
	emitted  int     // output tokens, as of its latest admission or prefill
	computed int     // tokens of its prompt done, while it prefills
	earlier  int     // those of them that were done before its latest step
	shared   int     // tokens in its blocks
	extra    int     // KV tokens that it holds in states and windows, all from its admission
	order    int     // rises with each admission
	deadline float64 // for its first token
	next     *sequence

	standing // only on a replica that has a line
}

// reset makes a spare sequence a new request's. On the hot path this is faster than clearing it whole.
func (s *sequence) reset(r *request.Request) {
	s.Request = *r
	s.Input, s.Output = max(r.Input, 1), max(r.Output, 1)
	s.First, s.Last, s.Admitted, s.AdmittedAt = 0, 0, false, 0
	s.Cached, s.Prefilled, s.Emitted = 0, 0, 0
	s.emitted, s.computed, s.shared = 0, 0, 0
}

// prompt is what must be prefilled: after a preemption, that includes the output so far.
func (s *sequence) prompt() int { return s.Input + s.emitted }

// Work is some steps of one batch.
type Work struct {
	Seconds        float64
	Steps, Batch   int
	Context        int // K at the first step
	Prefill        int
	PrefillContext float64 // summed over those tokens: the tokens before each in its prompt
}

// Observer watches a replica from inside.
// It is told of work before the tokens that the work gives, and must keep neither.
type Observer interface {
	Worked(*Work)
	FirstToken(*Outcome)
}

// Replica is driven from outside: call Advance whenever the time reaches Next.
type Replica struct {
	Observer Observer // optional
	Handover Handover // needed for split requests

	cost               stepCost
	rules              model.Scheduler
	slots, budget      int
	stride             int // the tokens of budget and memory that a running request takes in a step
	capacity           int
	limits             model.Limits
	maxInput, maxTotal int
	timeout            float64
	done               func(*Outcome)

	waiting   queue
	preempted *sequence   // a stack, served before waiting
	partial   *sequence   // admitted, with some of its prompt left for later steps
	prefilled []*sequence // their prompts end in the current step
	running   finishHeap
	cache     prefix.Cache
	spare     *sequence

	load        int
	used        int // KV tokens held or reserved
	context     int // K: prompt and output tokens of the running
	decodes     int // the tokens that a request would have gained from all the decode steps so far
	constrained int // of the running
	admissions  int
	admitted    int64 // prompt tokens
	emitted     int64
	preemptions int64

	run  decodeRun
	next float64
	work Work // for the Observer

	optional
}

// New returns an idle replica that reports each request's end to done, which must
// neither keep the Outcome nor call the replica. timeout may be infinite.
func New(p *model.Profile, timeout float64, done func(*Outcome)) *Replica {
	r := &Replica{
		cost: newStepCost(&p.Step), rules: p.Scheduler, timeout: timeout, done: done, next: math.Inf(1),
		slots: min(p.Limits.MaxSequences, p.Limits.MaxBatchTokens), budget: p.Limits.MaxBatchTokens, stride: 1,
		capacity: p.Limits.KVTokens, limits: p.Limits,
	}
	r.maxInput, r.maxTotal = p.LargestRequest()
	return r
}

// Next returns when the replica's state next changes; infinity if it is idle.
func (r *Replica) Next() float64 { return r.next }

// Load returns the requests running, waiting or pinned.
func (r *Replica) Load() int { return r.load }

// Waiting returns the requests that are not in the batch.
func (r *Replica) Waiting() int {
	waiting := r.load - len(r.running) - len(r.prefilled) - r.pinned
	if r.partial != nil {
		waiting--
	}
	return waiting
}

// PromptTokens returns the uncached prompt tokens of the requests that have no first token yet. A router cannot see
// chunks, so a prompt counts whole until then. It walks the queue, so that a run which never asks pays nothing.
func (r *Replica) PromptTokens() (tokens int) {
	if r.partial != nil {
		tokens += r.uncached(r.partial)
	}
	for _, s := range r.prefilled {
		tokens += r.uncached(s)
	}
	for s := r.waiting.head; s != nil; s = s.next {
		tokens += r.uncached(s)
	}
	for s := range r.outsideBatch {
		tokens += r.uncached(s)
	}
	return tokens
}

// uncached is what PromptTokens counts of one request.
func (r *Replica) uncached(s *sequence) int {
	switch {
	case s.emitted > 0 || s.role == decodeHalf || s.stage == pinned:
		return 0
	case s.Admitted || s.shared == 0:
		return s.Input - s.Cached
	}
	return max(s.Input-r.Cached(&s.Request), 1)
}

// Cached returns the tokens of a prompt that are in the GPU's prefix cache.
func (r *Replica) Cached(request *request.Request) int {
	r.cache.Trim(r.capacity - r.used)
	cached, _ := r.cache.Match(request.Walk())
	return cached
}

// MemoryShare returns the share of KV memory that requests hold at a time that is not past Next.
func (r *Replica) MemoryShare(now float64) float64 {
	used := r.used
	if r.grows() {
		used += int(r.Emitted(now) - r.emitted)
	}
	return float64(used) / float64(r.capacity)
}

// Held returns the KV tokens held or reserved once the current work is done.
func (r *Replica) Held() int {
	if r.grows() {
		return r.used + r.gained(max(r.run.steps-1, 0))*r.run.batch
	}
	return r.used
}

// Preemptions counts the times that a request lost its memory.
func (r *Replica) Preemptions() int64 { return r.preemptions }

// Admitted returns the prompt tokens of the requests that have been admitted, each counted once.
func (r *Replica) Admitted() int64 { return r.admitted }

// Emitted returns the output tokens produced by a time that is not past Next.
func (r *Replica) Emitted(now float64) int64 {
	if r.run.steps < 2 {
		return r.emitted
	}
	return r.emitted + int64(r.run.batch*r.gained(r.run.stepsBefore(now)))
}

// Submit hands over a request at a time that is not past Next.
func (r *Replica) Submit(request *request.Request, now float64) { r.submit(request, nil, whole, now) }

// SubmitTagged is Submit with a value that comes back in the Outcome.
func (r *Replica) SubmitTagged(request *request.Request, tag any, now float64) {
	r.submit(request, tag, whole, now)
}

func (r *Replica) submit(request *request.Request, tag any, part role, now float64) Ticket {
	if r.spare == nil {
		r.addSpares()
	}
	s := r.spare
	r.spare = s.next
	s.reset(request)
	s.Tag, s.deadline = tag, s.At+r.timeout
	if r.line != nil {
		r.assign(s, part)
	}
	r.load++
	if s.Input > r.maxInput || s.Input+s.Output > r.maxTotal {
		r.end(s, TooLarge)
		return Ticket{}
	}
	s.extra = r.limits.ExtraTokens(s.Input + s.Output)
	if r.rules.NoPrefixCache {
		s.Blocks = nil
	}
	for _, b := range s.Blocks {
		s.shared += b.Tokens
	}
	if r.line != nil {
		return r.join(s, now)
	}
	first := r.waiting.head == nil
	r.waiting.push(s)
	switch {
	case math.IsInf(r.next, 1):
		r.next = now // not planned yet, so that others of the same instant join the step
	case first:
		r.CutRun(now)
	}
	return Ticket{}
}

// addSpares allocates several sequences at once, which saves the garbage collector work under a long queue.
func (r *Replica) addSpares() {
	const most = 256
	spares := make([]sequence, min(1+r.load/2, most))
	for i := range spares {
		spares[i].next, r.spare = r.spare, &spares[i]
	}
}

// CutRun ends the current run of decode steps at the first boundary from a time on.
func (r *Replica) CutRun(at float64) {
	if r.run.steps > 1 && at < r.next {
		r.run.steps, r.next = r.run.stepsUntil(at)
	}
}

// gained returns the tokens that each running request gains in the first steps of the current run.
func (r *Replica) gained(steps int) int {
	if r.drafts == nil {
		return steps
	}
	return r.drafts.gained(steps)
}

// Advance completes the steps that end at Next, and starts the following ones.
func (r *Replica) Advance() {
	r.Finish()
	r.Plan()
}

// Arrive runs the replica up to a request's own time, and submits it.
func (r *Replica) Arrive(request *request.Request) {
	for r.next < request.At-Epsilon {
		r.Advance()
	}
	r.Submit(request, request.At)
}

// Drain runs the replica until it is idle.
func (r *Replica) Drain() {
	for r.load > 0 && !math.IsInf(r.next, 1) {
		r.Advance()
	}
}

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
	r.run = decodeRun{}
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
