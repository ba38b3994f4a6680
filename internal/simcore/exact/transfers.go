package exact

import "slices"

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
