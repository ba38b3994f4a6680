package replica

import "github.com/surgeplan/surgeplan/internal/request"

// parking is the requests that hold memory and no slot, while their KV cache is on its way in or out.
type parking struct {
	parked  ranking // all of them
	pinned  int     // those on their way out
	arrived queue   // have what they waited for, and need a step to give a token
	pushed  queue   // came with their first token
	stops   []stop  // for the next step boundary
}

// reserve parks a request with memory for its whole prompt. It pins only the whole blocks among the cached tokens,
// so that no other request takes for cached what has yet to arrive.
func (r *Replica) reserve(s *sequence, cached int) {
	s.reservedBlocks, s.reservedTokens = 0, 0
	for _, b := range s.Blocks {
		if s.reservedTokens+b.Tokens > cached {
			break
		}
		s.reservedBlocks++
		s.reservedTokens += b.Tokens
	}
	r.used += r.held(s, s.prompt()+1) - s.reservedTokens + r.cache.Pin(s.reservedWalk())
	r.parked.add(s, rank{})
}

func (s *sequence) reservedWalk() request.Walk {
	w := s.Walk()
	w.Rest = w.Rest[:s.reservedBlocks]
	return w
}

// unpark gives a slot to a request whose KV cache has arrived. Others may now share all of its blocks.
func (r *Replica) unpark(s *sequence) {
	r.cache.Trim(r.capacity - r.used) // it may turn out to share more than it reserved, which frees memory
	r.used += r.cache.Pin(s.Walk()) - (s.shared - s.reservedTokens)
	r.cache.Release(s.reservedWalk(), s.reservedTokens)
	r.parked.remove(s)
	s.stage = inBatch
	r.start(s, s.computed)
}

// unreserve gives back what reserve took.
func (r *Replica) unreserve(s *sequence) {
	if s.holdsAdapter {
		r.adapters.drop(s)
	}
	r.cache.Trim(r.capacity - r.used)
	r.used -= r.held(s, s.prompt()+1) - s.reservedTokens + r.cache.Release(s.reservedWalk(), s.reservedTokens)
	r.parked.remove(s)
}
