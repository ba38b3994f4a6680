package replica

// queue is first in, first out, linked through its sequences.
type queue struct{ head, tail *sequence }

func (q *queue) push(s *sequence) {
	s.next = nil
	if q.head == nil {
		q.head = s
	} else {
		q.tail.next = s
	}
	q.tail = s
}

func (q *queue) pushFront(s *sequence) {
	if q.head == nil {
		q.tail = s
	}
	s.next, q.head = q.head, s
}

func (q *queue) pop() *sequence {
	s := q.head
	q.head = s.next
	return s
}

// runner is a decoding sequence with the decode step that gives its last token.
type runner struct {
	finish, order int
	sequence      *sequence
}

// compare is below zero if a comes before b. It takes no branch, which in a heap would be unpredictable.
func (a *runner) compare(b *runner) int { return 2*(a.finish-b.finish) + (a.order-b.order)>>63 }

// finishHeap has the next to finish first. container/heap would allocate for each
// push; BenchmarkHeap compares the two.
type finishHeap []runner

func (h *finishHeap) push(r runner) {
	*h = append(*h, r)
	h.siftUp(len(*h)-1, r)
}

func (h *finishHeap) siftUp(i int, r runner) {
	all := *h
	for i > 0 {
		parent := (i - 1) >> 1
		if r.compare(&all[parent]) >= 0 {
			break
		}
		all[i], i = all[parent], parent
	}
	all[i] = r
}

func (h *finishHeap) remove(i int) *sequence {
	all := *h
	removed, last := all[i].sequence, all[len(all)-1]
	all = all[:len(all)-1]
	*h = all
	if i == len(all) {
		return removed
	}
	// The hole sinks to a leaf, which is where the last entry most likely belongs.
	for child := 2*i + 1; child < len(all); i, child = child, 2*child+1 {
		right := min(child+1, len(all)-1)
		child -= all[right].compare(&all[child]) >> 63 // the right child if it is first, without a branch
		all[i] = all[child]
	}
	h.siftUp(i, last)
	return removed
}

// latest returns the index of the one admitted last.
func (h *finishHeap) latest() (index int) {
	all := *h
	for i := range all {
		if all[i].order > all[index].order {
			index = i
		}
	}
	return index
}

// lowest returns the index of the one that comes last by priority and arrival.
func (h *finishHeap) lowest() (index int) {
	all := *h
	for i := range all {
		if all[index].sequence.turn.before(all[i].sequence.turn) {
			index = i
		}
	}
	return index
}

// remove takes out a sequence that is in the queue.
func (q *queue) remove(s *sequence) {
	if q.head == s {
		q.pop()
		return
	}
	before := q.head
	for before.next != s {
		before = before.next
	}
	before.next = s.next
	if q.tail == s {
		q.tail = before
	}
}
