package replica

import (
	"cmp"
	"slices"

	"github.com/surgeplan/surgeplan/internal/serving"
)

// naiveFeatures is the oracle's state for the optional features.
type naiveFeatures struct {
	host             []token // the second cache tier, oldest first
	loading, arrived []*job  // each is parked too
	pushed, pins     []*job  // the latter were pinned by the last step
	stops            []action
	linkBusyUntil    float64
	adapters         []uint16 // in slots, least recently used first
	stall            float64
	draftStep        int
	counts           serving.Counts
}

func (n *naive) deadline(j *job) float64 {
	if int(j.Class) < len(n.timeouts) {
		return j.At + n.timeouts[j.Class]
	}
	return j.At + n.timeout
}

func (n *naive) sortByPriority(jobs []*job) {
	if n.features.Priority {
		slices.SortFunc(jobs, func(a, b *job) int { return cmp.Or(cmp.Compare(b.Priority, a.Priority), cmp.Compare(a.id, b.id)) })
	}
}

// withFeatures returns the seconds of a step that would otherwise take the given.
func (n *naive) withFeatures(seconds float64, batch int) float64 {
	f := n.features
	if k := f.Speculation.Tokens; batch > 0 && k > 0 {
		asSequences, asPrompt := n.decodeMS(batch*(k+1), 0)-n.decodeMS(batch, 0), n.Step.PerPrefillTokenMS*float64(batch*k)
		seconds += max(asSequences, asPrompt)/1000 + float64(k)*f.Speculation.Draft
	}
	if len(n.adaptersInUse()) > 0 {
		seconds *= 1 + f.LoRA.Overhead
	}
	perStep := f.Constrained.PerStep
	for _, j := range n.active {
		if j.Constrained && j.decoding && j.stepping {
			seconds, perStep = seconds+perStep+f.Constrained.PerSequence, 0
		}
	}
	seconds, n.stall = seconds+n.stall, 0
	return seconds
}

// yield returns the tokens that a decode step offers each of its jobs.
func (n *naive) yield(jobs []*job) int {
	if n.features.Speculation.Tokens == 0 {
		return 1
	}
	before, step := yieldsOf(n.features.Speculation).tokens, n.draftStep%period
	tokens := before[step+1] - before[step]
	n.draftStep++
	for _, j := range jobs {
		n.counts.Drafts++
		n.counts.DraftTokens += int64(min(tokens, j.Output-j.emitted))
	}
	return tokens
}

func (n *naive) adaptersInUse() (ids []uint16) {
	if n.features.LoRA.Slots == 0 {
		return nil
	}
	for _, j := range slices.Concat(n.active, n.parked) {
		if j.Adapter != 0 && (j.reserving || slices.Contains(n.active, j)) && !slices.Contains(ids, j.Adapter) {
			ids = append(ids, j.Adapter)
		}
	}
	return ids
}

// firstAllowed returns the first waiting job that needs no more adapter slots than there are.
func (n *naive) firstAllowed() *job {
	inUse, slots := n.adaptersInUse(), n.features.LoRA.Slots
	for _, j := range n.waiting {
		if slots == 0 || j.Adapter == 0 || len(inUse) < slots || slices.Contains(inUse, j.Adapter) {
			return j
		}
		if !j.wasSkipped {
			n.counts.AdapterSkips++
		}
		j.wasSkipped = true
	}
	return nil
}

func (n *naive) loadAdapter(j *job) {
	lora := n.features.LoRA
	if lora.Slots == 0 || j.Adapter == 0 || slices.Contains(n.adapters, j.Adapter) {
		return
	}
	if len(n.adapters) == lora.Slots {
		oldest := slices.IndexFunc(n.adapters, func(id uint16) bool { return !slices.Contains(n.adaptersInUse(), id) })
		n.adapters = slices.Delete(n.adapters, oldest, oldest+1)
	}
	n.adapters = append(n.adapters, j.Adapter)
	n.stall += lora.Load
	n.counts.AdapterLoads++
}

func (n *naive) touchAdapter(j *job) {
	if i := slices.Index(n.adapters, j.Adapter); i >= 0 {
		n.adapters = append(slices.Delete(n.adapters, i, i+1), j.Adapter)
	}
}

// store copies a prompt to the second tier.
func (n *naive) store(j *job) {
	if n.features.Offload.KVTokens == 0 {
		return
	}
	prompt := j.tokens(j.Input)
	n.host = slices.DeleteFunc(n.host, func(t token) bool { return t.key != 0 && slices.Contains(prompt, t) })
	slices.Reverse(prompt)
	n.host = append(n.host, prompt...)
	n.host = n.host[max(0, len(n.host)-n.features.Offload.KVTokens):]
}

func (j *job) isRemote() bool { return j.role == decodeHalf && j.emitted == 0 }

func (n *naive) isPushed(j *job) bool {
	return j.isRemote() && n.features.Transfer.Protocol == serving.Push
}

func (j *job) pinnedTokens() (tokens int) {
	for _, b := range j.pins() {
		tokens += b.Tokens
	}
	return tokens
}

// reserve parks a job until its KV cache comes, and returns the tokens that count as its hit.
func (n *naive) reserve(j *job, onGPU, cached int) int {
	j.reserving, j.firstBlocks = true, len(j.Blocks)
	for j.pinnedTokens() > onGPU {
		j.firstBlocks--
	}
	n.parked = append(n.parked, j)
	if j.isRemote() {
		j.moved = j.Input - j.pinnedTokens()
		n.actions.add(action{at: n.now + n.calls[j.id].answerAfter, id: j.id, kind: receiveAction})
		return min(j.pinnedTokens(), j.Input-1)
	}
	link, tokens := n.features.Offload.Link, cached-j.pinnedTokens()
	j.loadedAt = max(n.linkBusyUntil, n.now) + link.Base + float64(tokens)/link.TokensPerSecond
	n.linkBusyUntil, n.loading = j.loadedAt, append(n.loading, j)
	n.counts.OffloadLoads++
	n.counts.OffloadTokens += int64(tokens)
	return cached
}

func (n *naive) finishLoads() {
	for len(n.loading) > 0 && n.loading[0].loadedAt <= n.now+Epsilon {
		n.loading, n.arrived = n.loading[1:], append(n.arrived, n.loading[0])
	}
}

func (n *naive) unpark(j *job) {
	n.arrived, n.pushed, n.parked = without(n.arrived, j), without(n.pushed, j), without(n.parked, j)
	n.active, j.reserving = append(n.active, j), false
	n.cache = slices.DeleteFunc(n.cache, n.pinned)
}

func (n *naive) startPushed() {
	for len(n.pushed) > 0 && n.hasSlot() {
		j := n.pushed[0]
		n.unpark(j)
		n.endPrompt(j)
	}
}

func (n *naive) pin(j *job) {
	n.touchAdapter(j)
	n.active, n.parked = without(n.active, j), append(n.parked, j)
	n.pins = append(n.pins, j)
}

// act does what the script has due by a time.
func (n *naive) act(until float64) {
	for n.actions.next() < until {
		a := n.actions.pop()
		if a.kind == cancelAction {
			n.jobs[a.id].cancelled = true
		}
		n.do(a)
	}
	// A cancelled job is not announced, and its cancellation may have come during its last step.
	for _, j := range n.pins {
		if !j.cancelled {
			j.moved = j.lastChunk
			n.actions.add(action{at: j.First + n.calls[j.id].answerAfter, id: j.id, kind: releaseAction})
		}
	}
	n.pins = nil
}

func (n *naive) do(a action) {
	if a.kind == submitAction {
		n.submit(a.id)
		return
	}
	switch j := n.jobs[a.id]; {
	case j.ended:
	case a.kind != receiveAction:
		n.stops = append(n.stops, a)
	case n.isPushed(j):
		n.pushed = append(n.pushed, j)
	default:
		j.computed, n.arrived = j.Input-1, append(n.arrived, j)
	}
}

func (n *naive) applyStops() {
	for _, a := range n.stops {
		j := n.jobs[a.id]
		switch {
		case j.ended:
			continue
		case slices.Contains(n.active, j):
			n.interrupt(j)
		case j.reserving:
			n.release(j, j.pinnedTokens())
		case slices.Contains(n.parked, j):
			n.release(j, j.Input+1)
		}
		n.waiting, n.loading = without(n.waiting, j), without(n.loading, j)
		n.arrived, n.pushed = without(n.arrived, j), without(n.pushed, j)
		n.end(j, map[actionKind]Status{releaseAction: HandedOver, cancelAction: Cancelled}[a.kind])
	}
	n.stops = nil
}
