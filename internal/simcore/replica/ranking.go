package replica

// rank is a place in an order: the highest level first, and within a level the lowest value.
type rank struct {
	level int32
	value float64
}

func (a rank) before(b rank) bool {
	return a.level > b.level || a.level == b.level && a.value < b.value
}

// ranking is sequences in order, from which any can be removed. They mostly come in order within each of a few classes,
// so it keeps them in a few sorted runs. Under overload that is several times faster than a heap; see BenchmarkServing.
type ranking struct {
	runs  []sortedRun // the last is not empty, but any other may be
	count int
	kind  rankingKind
}

// rankingKind picks one of a sequence's places. It may be in one ranking of each kind at once.
type rankingKind uint8

const (
	inGroup rankingKind = iota // among the queued, the skipped or the parked
	inAdapter
	inDeadlines
	rankingKinds
)

// place is a run, and an index that counts the entries which that run has dropped. The index may wrap around.
type place struct{ run, index uint32 }

type sortedRun struct {
	entries []ranked
	head    int    // the first entry that is still there
	dropped uint32 // entries that were once before entries[0]
}

type ranked struct {
	rank
	sequence *sequence // nil once it is removed
}

func (run *sortedRun) last() rank { return run.entries[len(run.entries)-1].rank }

func (h *ranking) add(s *sequence, at rank) {
	i := h.runFor(at)
	run := &h.runs[i]
	s.places[h.kind] = place{run: uint32(i), index: run.dropped + uint32(len(run.entries))}
	run.entries = append(run.entries, ranked{rank: at, sequence: s})
	h.count++
}

// runFor returns the run that ends closest before a rank, which keeps them few, or else an empty one.
func (h *ranking) runFor(at rank) int {
	best, empty := -1, len(h.runs)
	for i := range h.runs {
		switch run := &h.runs[i]; {
		case len(run.entries) == 0:
			empty = min(empty, i)
		case !at.before(run.last()) && (best < 0 || h.runs[best].last().before(run.last())):
			best = i
		}
	}
	if best >= 0 {
		return best
	}
	if empty == cap(h.runs) {
		h.runs = append(h.runs, sortedRun{})
	}
	h.runs = h.runs[:max(len(h.runs), empty+1)] // one that was cut off keeps its memory
	return empty
}

func (h *ranking) remove(s *sequence) {
	at := s.places[h.kind]
	run := &h.runs[at.run]
	run.entries[at.index-run.dropped].sequence = nil
	h.count--
	for run.head < len(run.entries) && run.entries[run.head].sequence == nil {
		run.head++
	}
	if 2*run.head < len(run.entries) {
		return
	}
	run.entries = run.entries[:copy(run.entries, run.entries[run.head:])]
	run.dropped += uint32(run.head)
	run.head = 0
	for len(h.runs) > 0 && len(h.runs[len(h.runs)-1].entries) == 0 {
		h.runs = h.runs[:len(h.runs)-1]
	}
}

// first returns nil if there is none. The entry holds until the ranking changes.
func (h *ranking) first() (first *ranked) {
	for i := range h.runs {
		if run := &h.runs[i]; len(run.entries) > 0 && (first == nil || run.entries[run.head].before(first.rank)) {
			first = &run.entries[run.head]
		}
	}
	return first
}

// each yields the sequences in no useful order, and reports whether it reached their end.
func (h *ranking) each(yield func(*sequence) bool) bool {
	for _, run := range h.runs {
		for _, e := range run.entries[run.head:] {
			if e.sequence != nil && !yield(e.sequence) {
				return false
			}
		}
	}
	return true
}
