package replica

import "github.com/surgeplan/surgeplan/internal/request"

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
