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

// Drain runs the replica until it is idle. It then keeps no clock, so the next request may come at any time.
func (r *Replica) Drain() {
	for r.load > 0 && !math.IsInf(r.next, 1) {
		r.Advance()
	}
	if r.host != nil {
		r.host.busyUntil = 0
	}
}
