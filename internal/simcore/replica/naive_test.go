package replica

import (
	"cmp"
	"math"
	"slices"

	"github.com/surgeplan/surgeplan/internal/request"
	"github.com/surgeplan/surgeplan/model"
)

// naive is the oracle. It takes one step at a time, recounts its memory from scratch
// whenever it is asked, and keeps its cache as a list of single tokens.
type naive struct {
	*script
	now     float64
	waiting []*job // in the order of service
	active  []*job // in order of admission
	parked  []*job // they hold memory and no slot
	cache   []token
	jobs    []*job // all that have come
	actions agenda
	out     []result

	naiveFeatures
	preemptions int64
}

type job struct {
	id int
	result
	role              role
	emitted, computed int
	decoding          bool
	stepping          bool // it emits a token in the current step
	ended, cancelled  bool

	// While it waits for its KV cache, it pins only its first blocks.
	reserving   bool
	firstBlocks int
	loadedAt    float64
	wasSkipped  bool
	lastChunk   int
}

// token is one of a block's tokens. Key zero is a token that nobody shares.
type token struct {
	key     uint64
	adapter uint16
	index   int
}

// tokens lists the first n tokens of a job.
func (j *job) tokens(n int) (all []token) {
	for _, b := range j.Blocks {
		for i := range b.Tokens {
			all = append(all, token{b.Key, j.Adapter, i})
		}
	}
	for len(all) < n {
		all = append(all, token{})
	}
	return all[:n]
}

func (n *naive) holds(j *job) int {
	switch {
	case n.Scheduler.Admission == model.ReserveFull:
		return j.Input + j.Output
	case j.decoding && !j.stepping:
		return j.Input + j.emitted
	case j.decoding:
		return j.Input + j.emitted + 1 + n.features.Speculation.Tokens
	}
	return j.Input + j.emitted + 1
}

func (n *naive) extra(j *job) int {
	held := float64(n.Limits.StateTokens)
	for range min(j.Input+j.Output, n.Limits.WindowTokens) {
		held += n.Limits.WindowWeight
	}
	return int(held)
}

func (j *job) pins() []request.Block {
	if j.reserving {
		return j.Blocks[:j.firstBlocks]
	}
	return j.Blocks
}

// used returns the memory that requests hold, and would with some more.
func (n *naive) used(more ...*job) (sum int) {
	seen := map[token]bool{}
	for _, j := range slices.Concat(n.active, n.parked, more) {
		sum += n.holds(j) + n.extra(j)
		for _, b := range j.pins() {
			block := token{key: b.Key, adapter: j.Adapter}
			if seen[block] {
				sum -= b.Tokens
			}
			seen[block] = true
		}
	}
	return sum
}

func (n *naive) pinned(t token) bool {
	holds := func(j *job) bool {
		return j.Adapter == t.adapter && slices.ContainsFunc(j.pins(), func(b request.Block) bool { return b.Key == t.key })
	}
	return t.key != 0 && (slices.ContainsFunc(n.active, holds) || slices.ContainsFunc(n.parked, holds))
}

func (n *naive) evict() { n.cache = n.cache[max(0, len(n.cache)+n.used()-n.Limits.KVTokens):] }

func without(jobs []*job, j *job) []*job {
	return slices.DeleteFunc(jobs, func(other *job) bool { return other == j })
}

func (n *naive) release(j *job, computed int) {
	if j.reserving || slices.Contains(n.active, j) {
		n.touchAdapter(j)
	}
	n.active, n.parked = without(n.active, j), without(n.parked, j)
	for _, t := range slices.Backward(j.tokens(computed)) {
		if !n.pinned(t) {
			n.cache = append(n.cache, t)
		}
	}
}

func (n *naive) end(j *job, status Status) {
	j.Status, j.ended = status, true
	if status != Completed {
		j.Emitted = j.emitted
	}
	n.out[j.id] = j.result
}

// runNaive returns what becomes of each call of a script.
func runNaive(s *script) *naive {
	n := &naive{script: s, actions: s.agenda(), out: make([]result, len(s.calls))}
	n.draftStep = s.firstDraftStep
	for n.now < s.killAt {
		n.act(n.now + Epsilon)
		if !n.step() {
			n.now = n.nextChange()
		}
	}
	n.act(s.killAt)
	for _, j := range n.jobs {
		if !j.ended {
			n.end(j, Killed)
		}
	}
	return n
}

// nextChange returns when an idle replica next has something to do.
func (n *naive) nextChange() float64 {
	at := n.actions.next()
	for _, j := range n.waiting {
		if j.emitted == 0 {
			at = min(at, n.deadline(j))
		}
	}
	for _, j := range n.loading {
		at = min(at, j.loadedAt)
	}
	return at
}

func (n *naive) submit(id int) {
	c := n.calls[id]
	j := &job{id: id, role: c.role, result: result{Outcome: Outcome{Request: c.Request}}}
	n.jobs = append(n.jobs, j)
	if n.Scheduler.NoPrefixCache || n.isPushed(j) {
		j.Blocks = nil
	}
	if j.role == prefillHalf {
		j.Output = 1
	}
	total := j.Input + j.Output
	if total+n.extra(j)+n.features.Speculation.Tokens > n.Limits.KVTokens || n.Limits.MaxContext > 0 && total > n.Limits.MaxContext ||
		n.Scheduler.NoChunkedPrefill && j.Input > n.Limits.MaxBatchTokens {
		n.end(j, TooLarge)
		return
	}
	n.waiting = append(n.waiting, j)
	n.sortByPriority(n.waiting)
}

func (n *naive) dropExpired() {
	for _, j := range slices.Concat(n.active, n.waiting) {
		if j.emitted > 0 || n.deadline(j) > n.now+Epsilon {
			continue
		}
		if slices.Contains(n.active, j) {
			n.release(j, j.computed)
		}
		n.waiting = without(n.waiting, j)
		n.end(j, TimedOut)
	}
}

// naiveStep is the work of one step.
type naiveStep struct {
	batch, context            int // of the requests that decode
	received, receivedContext int // of those that compute the last token of a prompt that they were sent
	prefilled, prefillContext int
}

// step reports whether there was one to take.
func (n *naive) step() bool {
	n.dropExpired()
	n.applyStops()
	n.finishLoads()
	n.startPushed()
	var w naiveStep
	preempted := false
	if n.Scheduler.PrefillFirst {
		n.prefill(&w, n.Limits.MaxBatchTokens, true)
	}
	if w == (naiveStep{}) {
		preempted = n.startDecodes()
		for _, j := range n.active {
			if j.decoding {
				w.batch, w.context = w.batch+1, w.context+j.Input+j.emitted
			}
		}
		if !n.Scheduler.PrefillFirst {
			n.prefill(&w, n.Limits.MaxBatchTokens-w.batch*(1+n.features.Speculation.Tokens), !preempted)
		}
	}
	if w == (naiveStep{}) {
		return preempted // if so, it tries again at once
	}
	ms := n.decodeMS(w.batch+w.received, w.context+w.receivedContext)
	if s := n.Step; w.prefilled > 0 {
		ms += s.PerPrefillStepMS + s.PerPrefillTokenMS*float64(w.prefilled) + s.PerPrefillContextMS*float64(w.prefillContext)
	}
	if n.now += n.withFeatures(ms/1000, w.batch); n.now < n.killAt {
		n.emit()
	}
	return true
}

func (n *naive) decodeMS(batch, context int) float64 {
	s := n.Step
	ms := s.BaseMS + s.PerSequenceMS*float64(batch) + s.PerSqrtSequenceMS*math.Sqrt(float64(batch)) + s.PerKVTokenMS*float64(context)
	knot := math.Floor(math.Log2(float64(max(batch, 1))))
	above := float64(max(batch, 1))/math.Exp2(knot) - 1
	return ms + (1-above)*s.BatchCurveMS[int(knot)] + above*s.BatchCurveMS[int(knot)+1]
}

// interrupt takes an active job out, and leaves what it has computed in the cache.
func (n *naive) interrupt(j *job) {
	if j.decoding {
		j.computed = j.Input + j.emitted
	}
	n.release(j, j.computed)
	j.decoding, j.stepping = false, false
}

func (n *naive) startDecodes() (preempted bool) {
	for _, j := range n.active {
		j.stepping = j.decoding
	}
	for n.used() > n.Limits.KVTokens {
		victims := slices.Clone(n.active)
		n.sortByPriority(victims)
		j := victims[len(victims)-1]
		n.interrupt(j)
		n.waiting, preempted = slices.Insert(n.waiting, 0, j), true
		n.sortByPriority(n.waiting)
		n.preemptions++
	}
	n.evict()
	return preempted
}

func (n *naive) prefill(w *naiveStep, budget int, admit bool) {
	for i := 0; w.prefilled+w.received < budget; i++ {
		for i == len(n.active) {
			if !admit || !n.admit(budget-w.prefilled-w.received) {
				return
			}
		}
		j := n.active[i]
		if j.isRemote() {
			w.received, w.receivedContext, j.stepping = w.received+1, w.receivedContext+j.Input, true
			continue
		}
		for !j.decoding && j.computed < j.Input+j.emitted && (w.prefilled+w.received < budget || n.Scheduler.NoChunkedPrefill) {
			w.prefilled, w.prefillContext, j.computed = w.prefilled+1, w.prefillContext+j.computed, j.computed+1
			j.stepping = j.computed == j.Input+j.emitted
		}
	}
}

func (n *naive) hasSlot() bool {
	return len(n.active) < min(n.Limits.MaxSequences, max(1, n.Limits.MaxBatchTokens/(1+n.features.Speculation.Tokens)))
}

func (n *naive) overBudget(tokens, budget int) bool {
	return n.Scheduler.NoChunkedPrefill && tokens > budget && len(n.active) > 0
}

// hit counts the tokens from the start of a prompt that a cache has.
func hit(prompt []token, has func(token) bool) (tokens int) {
	for tokens < len(prompt) && prompt[tokens].key != 0 && has(prompt[tokens]) {
		tokens++
	}
	return tokens
}

// admit reports whether it made a job active or parked one.
func (n *naive) admit(budget int) bool {
	if !n.hasSlot() {
		return false
	}
	if len(n.arrived) > 0 {
		j := n.arrived[0]
		if n.overBudget(j.Input+j.emitted-j.computed, budget) {
			return false
		}
		n.unpark(j)
		return true
	}
	j := n.firstAllowed()
	if j == nil {
		return false
	}
	prompt := j.tokens(j.Input + j.emitted)
	onGPU := hit(prompt, func(t token) bool { return n.pinned(t) || slices.Contains(n.cache, t) })
	onHost := hit(prompt, func(t token) bool { return slices.Contains(n.host, t) })
	cached := min(max(onGPU, onHost), len(prompt)-1)
	if !j.isRemote() && n.overBudget(len(prompt)-cached, budget) || !n.fits(j) {
		return false
	}
	n.loadAdapter(j)
	n.waiting, j.computed = without(n.waiting, j), cached
	if j.isRemote() || cached > onGPU {
		cached = n.reserve(j, onGPU, cached)
	} else {
		n.active = append(n.active, j)
	}
	j.lastChunk = j.Input
	if !j.Admitted {
		j.Admitted, j.AdmittedAt, j.Cached = true, n.now, cached
	}
	n.cache = slices.DeleteFunc(n.cache, n.pinned)
	n.evict()
	return true
}

func (n *naive) fits(j *job) bool {
	free, reserved := n.Limits.KVTokens-n.used(j), 0
	if others := len(n.active) + len(n.parked); n.isPushed(j) {
		return others == 0 || free >= (others+1)*n.features.Transfer.ReserveTokens
	}
	if limit := n.Scheduler.ReserveTokens; n.Scheduler.Admission == model.ReservePart {
		free -= min(j.Output-j.emitted-1, limit)
		for _, other := range n.active {
			left := other.Output - other.emitted
			if other.stepping || !other.decoding {
				left--
			}
			reserved += min(left, limit)
		}
	}
	return float64(free) >= n.Scheduler.ReserveRatio*float64(reserved)
}

// emit ends a step. Those nearest their ends come first, and prompts last.
func (n *naive) emit() {
	var decoding, prompts []*job
	for _, j := range n.active {
		switch {
		case j.stepping && j.decoding:
			decoding = append(decoding, j)
		case j.stepping:
			prompts = append(prompts, j)
		case !j.decoding:
			j.lastChunk = j.Input - j.computed
		}
	}
	slices.SortStableFunc(decoding, func(a, b *job) int { return cmp.Compare(a.Output-a.emitted, b.Output-b.emitted) })
	if len(decoding) > 0 {
		tokens := n.yield(decoding)
		for _, j := range decoding {
			n.give(j, tokens)
		}
	}
	for _, j := range prompts {
		n.endPrompt(j)
	}
}

func (n *naive) endPrompt(j *job) {
	n.store(j)
	if j.emitted == 0 {
		j.First = n.now
	}
	switch {
	case j.emitted == 0 && n.now > n.deadline(j)+Epsilon:
		n.release(j, j.Input+1)
		n.end(j, TimedOut)
	case j.role == prefillHalf:
		n.pin(j)
	default:
		n.give(j, 1)
	}
}

func (n *naive) give(j *job, tokens int) {
	j.emitted = min(j.emitted+tokens, j.Output)
	j.decoding, j.stepping = true, false
	if j.emitted == j.Output {
		delay := (n.Step.PerRequestMS + n.Step.PerRequestTokenMS*float64(j.Input)) / 1000
		j.First, j.Last = j.First+delay, n.now+delay
		n.release(j, j.Input+j.Output)
		n.end(j, Completed)
	}
}
