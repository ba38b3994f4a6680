package replica

// Batch returns the requests that decode and their prompt and output tokens, at a time that is not past Next.
func (r *Replica) Batch(now float64) (running, context int) {
	return len(r.running), r.context + int(r.Emitted(now)-r.emitted)
}

// Queued returns the tokens of the requests outside the batch: the prompts that are still to be prefilled, and the
// contexts of those that need only room. It walks the queue, so that a run which never asks pays nothing.
func (r *Replica) Queued() (prompts, contexts int) {
	for s := r.waiting.head; s != nil; s = s.next {
		prompts += s.Input
	}
	for s := r.preempted; s != nil; s = s.next {
		contexts += s.prompt()
	}
	for s := range r.outsideBatch {
		switch {
		case s.stage == pinned:
		case s.role == decodeHalf || s.emitted > 0:
			contexts += s.prompt()
		default:
			prompts += s.Input
		}
	}
	return prompts, contexts
}
