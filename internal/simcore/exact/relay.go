package exact

import (
	"github.com/surgeplan/surgeplan/internal/request"
	"github.com/surgeplan/surgeplan/internal/serving"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/simcore/event"
	"github.com/surgeplan/surgeplan/internal/simcore/gateway"
	"github.com/surgeplan/surgeplan/internal/simcore/replica"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
)

// relay takes each attempt through both pools of a split deployment. The decode pool's gateway picks its decode
// replica, and then the order is the protocol's:
//
//	Pull  prefill, reserve memory on the decode replica, transfer, decode
//	Push  reserve memory on the decode replica, prefill, transfer, decode
//
// Each replica holds the prompt's memory while it waits for the other, so a full pool backs up into the other one.
type relay struct {
	prefill, decode *backend
	clock           *event.Clock
	handoff         simcore.Handoff
	counts          stats.Handoffs

	held    []*job // those that wait for a prefill replica, oldest first; some may have ended
	holding int    // how many of them have not

	expected                    []*job // those whose decode replica has been picked, and does not have them yet
	expectedSoFar, expectedFrom float64
	moving                      *transfers // the simulation's
	spare                       []*job     // for reuse
	linkFree                    []float64  // when each prefill replica's link is next free, by slot
}

// link joins the backends of a prefill and a decode pool.
func link(prefill, decode *backend, handoff simcore.Handoff) {
	r := &relay{prefill: prefill, decode: decode, clock: decode.pool.Clock, handoff: handoff}
	prefill.relay, decode.relay = r, r
	prefill.pool.Peer, decode.pool.Peer = decode.pool, prefill.pool
	decode.gateway.Prefill = prefill.gateway
}

// take begins an attempt that the gateway has a decode replica for. It reports false if that is to serve all of it.
func (r *relay) take(to *gateway.Endpoint, asked *request.Request, attempt any) bool {
	if r.staysLocal(to, asked) {
		r.counts.Local++
		return false
	}
	if r.prefill.gateway.Full(r.holding) {
		r.decode.gateway.Refuse(asked, attempt)
		return true
	}
	r.counts.Split++
	j := r.newJob()
	j.Request, j.attempt, j.decode.Endpoint = *asked, attempt, to
	load := r.decode.routed(to, asked)
	if r.handoff.Protocol == serving.Push {
		j.decode.ticket = to.SubmitDecode(asked, j, r.clock.Now)
		r.decode.update(to, load)
		return true
	}
	r.expect(j)
	r.decode.setLoad(to, load)
	r.beginPrompt(j)
	return true
}

// staysLocal applies the rule for short prompts. A router that has one also does without a prefill pool that is empty.
func (r *relay) staysLocal(to *gateway.Endpoint, asked *request.Request) bool {
	if !r.handoff.Conditional() {
		return false
	}
	prompt := max(asked.Input, 1)
	if !r.handoff.Splits(prompt-to.Cached(asked), prompt) {
		return true
	}
	if g := r.prefill.gateway; len(g.Ready) == 0 {
		g.Enter() // so that a rate of requests can wake it
		g.Leave(prompt, false)
		return true
	}
	return false
}

// beginPrompt sends a job to a prefill replica, or holds it until one can take it.
func (r *relay) beginPrompt(j *job) {
	r.prefill.gateway.Enter()
	j.prompting = true
	if r.holding == 0 && r.submitPrompt(j) {
		return
	}
	j.isHeld, j.hasTimer = true, true
	r.holding++
	r.held = append(r.held, j)
	r.clock.At(j.At+r.decode.gateway.Timeout(&j.Request), func() {
		if j.isHeld {
			r.fail(j, replica.TimedOut)
		}
	})
}

func (r *relay) submitPrompt(j *job) bool {
	to := r.prefill.gateway.Pick(&j.Request)
	if to == nil {
		return false
	}
	load := r.prefill.routed(to, &j.Request)
	j.prefill.Endpoint = to
	j.prefill.ticket = to.SubmitPrefill(&j.Request, j, r.clock.Now)
	r.prefill.update(to, load)
	return true
}

// dispatch sends held jobs on, for as long as a prefill replica can take them.
func (r *relay) dispatch() {
	for len(r.held) > 0 {
		if j := r.held[0]; j.isHeld {
			if !r.submitPrompt(j) {
				return
			}
			r.unhold(j)
		}
		r.held = r.held[1:]
	}
}

func (r *relay) unhold(j *job) {
	if j.isHeld {
		j.isHeld = false
		r.holding--
	}
}

// endPrompt takes a job out of what the prefill pool's autoscaler sees.
func (r *relay) endPrompt(j *job, completed bool) {
	r.unhold(j)
	if j.prompting {
		j.prompting = false
		r.prefill.gateway.Leave(j.Input, completed)
	}
}

// Prefilled implements replica.Handover.
func (r *relay) Prefilled(_ replica.Ticket, o *replica.Outcome, lastChunk int) {
	j, now := o.Tag.(*job), r.clock.Now
	if j.over {
		return
	}
	j.prefilledAt = now
	j.prompt = promptWork{admitted: true, admittedAt: o.AdmittedAt, cached: o.Cached, computed: o.Input - o.Cached}
	r.endPrompt(j, true)
	r.prefill.promptDone(o)
	if r.handoff.Protocol == serving.Push {
		r.counts.Blocked += o.AdmittedAt - j.reservedAt
		r.transfer(j, o.AdmittedAt, o.Input, lastChunk)
		return
	}
	to := j.decode.Endpoint
	r.unexpect(j)
	load := to.Load() + 1
	j.decode.ticket = to.SubmitDecode(&j.Request, j, now)
	r.decode.updateLater(to, load)
}

// Reserved implements replica.Handover.
func (r *relay) Reserved(_ replica.Ticket, o *replica.Outcome, missing int) {
	j, now := o.Tag.(*job), r.clock.Now
	if j.over {
		return
	}
	j.reservedAt = now
	if r.handoff.Protocol == serving.Push {
		r.beginPrompt(j)
		return
	}
	r.counts.Blocked += now - j.prefilledAt
	r.transfer(j, now, missing, missing)
}

// expect counts a job against its decode replica while its prompt is elsewhere, for routing and for draining.
func (r *relay) expect(j *job) {
	r.expectedSoFar, r.expectedFrom = r.expectedSeconds(), r.clock.Now
	j.decode.Expected++
	j.expectedIndex = len(r.expected)
	r.expected = append(r.expected, j)
}

func (r *relay) unexpect(j *job) {
	r.expectedSoFar, r.expectedFrom = r.expectedSeconds(), r.clock.Now
	j.decode.Expected--
	last := r.expected[len(r.expected)-1]
	r.expected[j.expectedIndex], last.expectedIndex = last, j.expectedIndex
	r.expected = r.expected[:len(r.expected)-1]
	j.expectedIndex = -1
}

// expectedSeconds returns the count of expected jobs, summed over time.
func (r *relay) expectedSeconds() float64 {
	return r.expectedSoFar + float64(len(r.expected))*(r.clock.Now-r.expectedFrom)
}
