package replica

import (
	"slices"

	"github.com/surgeplan/surgeplan/internal/request"
	"github.com/surgeplan/surgeplan/internal/serving"
)

// Handover is told when one half of a split request waits for the other.
// It is called within Advance, and must neither keep the Outcome nor call that replica.
type Handover interface {
	// Prefilled reports a prompt that was done at o.First. Its slot is free, and its memory is pinned until Release.
	// lastChunk is the tokens that could not be sent before its last step.
	Prefilled(t Ticket, o *Outcome, lastChunk int)
	// Reserved reports memory that was set aside at o.AdmittedAt, and is held without a slot until Receive.
	// missing is the tokens of the prompt that are not in this replica's cache.
	Reserved(t Ticket, o *Outcome, missing int)
}

// Ticket names one half of a split request. The zero Ticket, and one whose half has ended, are ignored.
type Ticket struct {
	sequence *sequence
	serial   int
}

func (t Ticket) valid() bool { return t.sequence != nil && t.sequence.serial == t.serial }

// role is the part of a request that a replica serves.
type role uint8

const (
	whole role = iota
	prefillHalf
	decodeHalf
)

// awaitsPrompt reports a request whose prompt is another replica's to prefill. Once preempted, it is this one's.
func (s *sequence) awaitsPrompt() bool { return s.role == decodeHalf && s.emitted == 0 }

func (r *Replica) pushes() bool { return r.features.Transfer.Protocol == serving.Push }

// SubmitPrefill is SubmitTagged for only the prompt of a request. The replica needs a Transfer among its features.
// It counts no token of the request as its own.
func (r *Replica) SubmitPrefill(request *request.Request, tag any, now float64) Ticket {
	return r.submit(request, tag, prefillHalf, now)
}

// SubmitDecode is SubmitTagged for a request whose prompt another replica prefills.
// The replica needs a Transfer among its features.
func (r *Replica) SubmitDecode(request *request.Request, tag any, now float64) Ticket {
	return r.submit(request, tag, decodeHalf, now)
}

func (r *Replica) assign(s *sequence, part role) {
	s.standing = standing{role: part}
	if part == prefillHalf {
		s.Output = 1
	} else if part == decodeHalf && r.pushes() {
		s.Blocks = nil // whole prompts are sent
	}
}

// Pinned returns the requests that are prefilled and not yet released. No timeout ends them.
func (r *Replica) Pinned() int { return r.pinned }

// Reserved returns the requests that have memory, and wait for their KV cache or for a slot. No timeout ends them.
func (r *Replica) Reserved() int { return r.parked.count - r.pinned }

func (r *Replica) pin(s *sequence) {
	if s.holdsAdapter {
		r.adapters.drop(s)
	}
	s.stage = pinned
	r.parked.add(s, rank{})
	r.pinned++
	if !s.cancelled {
		r.Handover.Prefilled(Ticket{sequence: s, serial: s.serial}, &s.Outcome, s.Input-s.earlier)
	}
}

func (r *Replica) awaitPrompt(s *sequence) {
	s.stage = reserved
	r.countAdmission(s, min(s.reservedTokens, s.Input-1))
	r.Handover.Reserved(Ticket{sequence: s, serial: s.serial}, &s.Outcome, s.Input-s.reservedTokens)
}

// Receive says that a reserved request's KV cache has arrived, at a time that is not past Next.
func (r *Replica) Receive(t Ticket, now float64) {
	s := t.sequence
	if !t.valid() || s.stage != reserved {
		return
	}
	s.stage, s.computed = arrived, s.Input-1
	r.arrivals(s).push(s)
	r.wake(now)
}

// arrivals returns the queue in which a request waits for a slot once its KV cache has arrived.
func (r *Replica) arrivals(s *sequence) *queue {
	if s.awaitsPrompt() && r.pushes() {
		return &r.pushed
	}
	return &r.arrived
}

// startPushed streams the first tokens that came with their prompts, as far as there are slots. It takes no step.
func (r *Replica) startPushed(now float64) {
	slots := r.slots
	if r.partial != nil {
		slots--
	}
	for r.pushed.head != nil && len(r.running) < slots {
		s := r.pushed.pop()
		r.unpark(s)
		r.prefilled = append(r.prefilled, s)
		r.finishPrefills(now)
	}
}

// stop is an order to end one half of a request.
type stop struct {
	Ticket
	status Status
}

// Release ends a pinned request as HandedOver, at the first step boundary from a time that is not past Next.
// Its blocks stay in the prefix cache.
func (r *Replica) Release(t Ticket, now float64) {
	if t.valid() && t.sequence.stage == pinned {
		r.stops = append(r.stops, stop{Ticket: t, status: HandedOver})
		r.wake(now)
	}
}

// Cancel ends a request as Cancelled, at the first step boundary from a time that is not past Next,
// unless it has ended by then.
func (r *Replica) Cancel(t Ticket, now float64) {
	if t.valid() {
		t.sequence.cancelled = true
		r.stops = append(r.stops, stop{Ticket: t, status: Cancelled})
		r.wake(now)
	}
}

func (r *Replica) applyStops() {
	for _, order := range r.stops {
		if order.valid() {
			r.withdraw(order.sequence)
			r.abandon(order.sequence, order.status)
		}
	}
	r.stops = r.stops[:0]
}

// withdraw takes a request from wherever it is between two steps, and frees what it holds.
func (r *Replica) withdraw(s *sequence) {
	switch s.stage {
	case queued, skipped:
		r.line.remove(s)
	case reserved:
		r.unreserve(s)
	case loading:
		r.host.loading.remove(s)
		r.unreserve(s)
	case arrived:
		r.arrivals(s).remove(s)
		r.unreserve(s)
	case pinned:
		r.parked.remove(s)
		r.pinned--
		r.release(s, s.Input+1, s.Input+1)
	case inBatch:
		if s == r.partial {
			r.stopPartial()
		} else {
			r.stopRunning(slices.IndexFunc(r.running, func(other runner) bool { return other.sequence == s }))
		}
	}
}
