package replica

import "math"

// standing is where a sequence stands on a replica that has a line.
type standing struct {
	serial int  // counts submissions, from 1
	turn   rank // in line
	places [rankingKinds]place

	reservedBlocks, reservedTokens int // the start of its prompt that it pins while it is parked
	loadedAt                       float64

	role         role
	stage        stage
	holdsAdapter bool
	wasSkipped   bool
	cancelled    bool
}

// stage is where a sequence is. From reserved on it is parked: it holds memory and no slot.
type stage uint8

const (
	inBatch  stage = iota
	queued         // in line
	skipped        // in line, and passed over for want of an adapter slot
	reserved       // for a prompt that another replica will send
	loading        // from the second cache tier
	arrived        // sent or loaded, so that it wants only a slot
	pinned         // prefilled, until another replica has read it
)

// line is the requests that wait for memory. Any may leave it, and those whose adapters have no slot keep their places.
// No operation looks at every request, since an overloaded replica has thousands.
type line struct {
	queued, skipped ranking
	deadlines       ranking // of those with no first token
	adapters        *adapters
	timeouts        []float64 // by class
	serials         int
	// asleep is set while the replica has no step to take, so that Next is only when a load ends or a client leaves.
	asleep bool
}

func newLine(a *adapters) *line { return &line{deadlines: ranking{kind: inDeadlines}, adapters: a} }

func (l *line) add(s *sequence) {
	s.stage = queued
	l.queued.add(s, s.turn)
	if s.emitted == 0 {
		l.deadlines.add(s, rank{value: s.deadline})
	}
	if l.adapters != nil && s.Adapter != 0 {
		l.adapters.wait(s, 1)
	}
}

func (l *line) remove(s *sequence) {
	if s.stage == queued {
		l.queued.remove(s)
	} else {
		l.skipped.remove(s)
		l.adapters.unskip(s)
	}
	s.stage = inBatch
	if s.emitted == 0 {
		l.deadlines.remove(s)
	}
	if l.adapters != nil && s.Adapter != 0 {
		l.adapters.wait(s, -1)
	}
}

// firstSkipped returns the first of the skipped requests whose adapter is allowed now, or nil.
func (l *line) firstSkipped() (first *ranked) {
	if l.skipped.count == 0 || !l.adapters.full() {
		return l.skipped.first()
	}
	if l.adapters.released == 0 {
		return nil
	}
	for _, a := range l.adapters.loaded { // which are all in use
		if e := a.skipped.first(); e != nil && (first == nil || e.before(first.rank)) {
			first = e
		}
	}
	return first
}

// firstInLine returns the request whose turn it is, or nil. It skips those before it.
func (r *Replica) firstInLine() *sequence {
	l := r.line
	var earlier *sequence
	if e := l.firstSkipped(); e != nil {
		earlier = e.sequence
	}
	for e := l.queued.first(); e != nil && (earlier == nil || e.before(earlier.turn)); e = l.queued.first() {
		s := e.sequence
		if l.adapters == nil || l.adapters.allow(s) {
			return s
		}
		l.queued.remove(s)
		l.skipped.add(s, s.turn)
		l.adapters.of(s).skipped.add(s, s.turn)
		if !s.wasSkipped {
			r.counts.AdapterSkips++
		}
		s.stage, s.wasSkipped = skipped, true
	}
	return earlier
}

// join puts a new request in line.
func (r *Replica) join(s *sequence, now float64) Ticket {
	l := r.line
	l.serials++
	s.serial, s.turn.value = l.serials, float64(l.serials)
	if r.features.Priority {
		s.turn.level = s.Priority
	}
	if int(s.Class) < len(l.timeouts) {
		s.deadline = s.At + l.timeouts[s.Class]
	}
	l.add(s)
	if r.run.steps == 0 || l.queued.first().sequence == s {
		r.wake(now)
	} else {
		r.CutRun(max(s.deadline, now)) // what holds up the first holds it up too
	}
	return Ticket{sequence: s, serial: s.serial}
}

// rejoin puts a preempted request back: at the front, or under priorities in the place that it had.
func (r *Replica) rejoin(s *sequence) {
	if !r.features.Priority {
		s.turn.value = -float64(r.preemptions)
	}
	r.line.add(s)
}

// wake has the replica plan again at its first step boundary from now on.
func (r *Replica) wake(now float64) {
	if r.line.asleep || math.IsInf(r.next, 1) {
		r.next, r.line.asleep = min(r.next, now), false
		return
	}
	r.CutRun(now)
}

// planWithLine is Plan for a replica that has a line.
func (r *Replica) planWithLine(now float64) {
	l := r.line
	for e := l.deadlines.first(); e != nil && e.value <= now+Epsilon; e = l.deadlines.first() {
		s := e.sequence
		l.remove(s)
		r.abandon(s, TimedOut)
	}
	r.applyStops()
	if r.host != nil {
		r.finishLoads(now)
	}
	if r.pushed.head != nil {
		r.startPushed(now)
	}
	if l.queued.count+l.skipped.count == 0 && r.arrived.head == nil && r.partial == nil && r.hasRoom() {
		r.planDecodes(now)
	} else if preempted := r.planStep(now); preempted && r.run.steps == 0 {
		// Parked requests left no room for the batch, so there is no step for admission to sit out.
		r.next = now
		r.planWithLine(now)
		return
	}

	change := math.Inf(1)
	if e := l.deadlines.first(); e != nil {
		change = e.value
	}
	if r.host != nil && r.host.loading.head != nil {
		change = min(change, r.host.loading.head.loadedAt)
	}
	l.asleep = r.run.steps == 0
	if l.asleep {
		r.next = max(change, now)
	} else {
		r.CutRun(change)
	}
}

// admitFromLine is admit for a replica that has a line. On its way it parks those whose prompts must first be moved.
func (r *Replica) admitFromLine(budget int) *sequence {
	if r.active() >= r.slots {
		return nil
	}
	// These go first: they cannot be preempted, so a request that waited for their memory would wait for ever.
	if s := r.arrived.head; s != nil {
		if r.overBudget(s.prompt()-s.computed, budget) {
			return nil
		}
		r.unpark(r.arrived.pop())
		return s
	}
	for s := r.firstInLine(); s != nil; s = r.firstInLine() {
		onGPU, shared := 0, 0
		if s.shared > 0 {
			onGPU, shared = r.match(s)
		}
		cached := onGPU
		if r.host != nil && onGPU < s.shared && !s.awaitsPrompt() {
			onHost, _ := r.host.cache.Match(s.Walk())
			cached = max(cached, onHost)
		}
		cached = min(cached, s.prompt()-1)
		if !r.mayEnter(s, s.prompt()-cached, shared, budget) {
			return nil
		}
		r.line.remove(s)
		if r.adapters != nil && s.Adapter != 0 && r.adapters.take(s) {
			r.counts.AdapterLoads++
		}
		switch {
		case s.awaitsPrompt():
			r.reserve(s, onGPU)
			r.awaitPrompt(s)
		case cached > onGPU:
			r.reserve(s, onGPU)
			r.countAdmission(s, cached)
			r.startLoad(s, cached)
		default:
			r.used += r.held(s, s.prompt()+1) - s.shared + r.cache.Pin(s.Walk())
			r.start(s, cached)
			r.countAdmission(s, cached)
			return s
		}
	}
	return nil
}

// mayEnter reports whether there is budget for a request's uncached tokens, and memory for all but those it shares.
func (r *Replica) mayEnter(s *sequence, uncached, shared, budget int) bool {
	free := r.capacity - r.used - r.held(s, s.prompt()+1) + shared
	switch {
	case !s.awaitsPrompt():
		return !r.overBudget(uncached, budget) && r.fits(s, free)
	case r.pushes():
		others := r.active() + r.parked.count
		return others == 0 || free >= r.features.Transfer.ReserveTokens*(others+1)
	}
	return r.fits(s, free)
}

// outsideBatch yields the requests that are in line or parked.
func (r *Replica) outsideBatch(yield func(*sequence) bool) {
	if r.line != nil && r.parked.each(yield) && r.line.skipped.each(yield) {
		r.line.queued.each(yield)
	}
}
