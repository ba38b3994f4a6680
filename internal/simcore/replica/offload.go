package replica

import (
	"github.com/surgeplan/surgeplan/internal/serving"
	"github.com/surgeplan/surgeplan/internal/simcore/replica/internal/prefix"
)

// hostTier is the second tier of the prefix cache. It has a copy of each recent prompt, whether or not the GPU does.
type hostTier struct {
	serving.Offload
	cache     prefix.Cache
	loading   queue   // loads run one at a time, in order, while the batch goes on
	busyUntil float64 // the end of the last of them
}

// store copies a prompt that has been prefilled. Outputs are not stored.
func (h *hostTier) store(s *sequence) {
	h.cache.Pin(s.Walk())
	h.cache.Release(s.Walk(), s.Input)
	h.cache.Trim(h.KVTokens)
}

// startLoad starts to bring a reserved request's prompt to the GPU, up to some tokens.
func (r *Replica) startLoad(s *sequence, upTo int) {
	h, tokens := r.host, upTo-s.reservedTokens
	h.busyUntil = max(h.busyUntil, r.next) + h.Seconds(tokens)
	s.stage, s.computed, s.loadedAt = loading, upTo, h.busyUntil
	h.loading.push(s)
	r.counts.OffloadLoads++
	r.counts.OffloadTokens += int64(tokens)
}

// finishLoads lets the requests whose loads have ended wait for a slot.
func (r *Replica) finishLoads(now float64) {
	for q := &r.host.loading; q.head != nil && q.head.loadedAt <= now+Epsilon; {
		s := q.pop()
		s.stage = arrived
		r.arrived.push(s)
	}
}
