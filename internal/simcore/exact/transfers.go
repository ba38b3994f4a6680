package exact

import (
	"slices"

	"github.com/surgeplan/surgeplan/internal/serving"
)

// transfers is the KV caches on their way, the next to arrive first. Every split request has one, and as events of the
// clock they would take about a fifth of a replay's time.
type transfers []transfer

type transfer struct {
	at  float64
	by  *relay
	job *job
}

// add looks from the back, where a transfer that has just begun nearly always belongs.
func (all *transfers) add(t transfer) {
	i := len(*all)
	for i > 0 && (*all)[i-1].at > t.at {
		i--
	}
	if i == len(*all) {
		*all = append(*all, t)
		return
	}
	*all = slices.Insert(*all, i, t)
}

// dueBy reports whether the next transfer ends by an arrival, a step and an event.
func (all transfers) dueBy(arrival, step, event float64) bool {
	return len(all) > 0 && all[0].at <= step && all[0].at <= arrival && all[0].at <= event
}

// endNext moves the clock to the end of the next transfer, and hands over its KV cache.
func (all *transfers) endNext() {
	t := (*all)[0]
	*all = (*all)[:copy(*all, (*all)[1:])]
	t.by.clock.Now = t.at
	t.by.receive(t.job)
}

// transfer moves some tokens. They could begin to move at a time that may be past, except the last, which can only now.
func (r *relay) transfer(j *job, from float64, tokens, last int) {
	now, slot := r.clock.Now, j.prefill.Life.Slot
	wire := serving.Link{TokensPerSecond: r.handoff.TokensPerSecond}
	for len(r.linkFree) <= slot {
		r.linkFree = append(r.linkFree, 0)
	}
	sent := max(max(from, r.linkFree[slot])+wire.Seconds(tokens), now+wire.Seconds(last))
	if r.handoff.Shared {
		r.linkFree[slot] = sent
	}
	r.counts.Transfers++
	r.counts.Tokens += int64(tokens)
	r.counts.Seconds += sent + r.handoff.Base - now
	r.moving.add(transfer{at: sent + r.handoff.Base, by: r, job: j})
}

func (r *relay) receive(j *job) {
	if j.over {
		return
	}
	j.received = true
	now, from, to := r.clock.Now, j.prefill.Endpoint, j.decode.Endpoint
	to.Receive(j.decode.ticket, now)
	r.decode.retime(to)
	from.Release(j.prefill.ticket, now)
	if from.Next() > now {
		r.prefill.retime(from)
		return
	}
	load := from.Load()
	from.Advance() // at once, which saves an event
	r.prefill.update(from, load)
}
