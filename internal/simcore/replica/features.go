package replica

import (
	"github.com/surgeplan/surgeplan/internal/serving"
	"github.com/surgeplan/surgeplan/model"
)

// optional is the state of a replica's optional features. Each part is nil or empty while its feature is off.
type optional struct {
	line     *line // takes the place of the plain queue, where requests do not simply start in order of arrival
	drafts   *drafts
	host     *hostTier
	adapters *adapters
	addsCost bool // some feature makes steps longer
	parking

	features serving.Features
	counts   serving.Counts
}

// NewWith is New for an engine with optional features, which must pass their Check.
func NewWith(p *model.Profile, f serving.Features, timeout float64, done func(*Outcome)) *Replica {
	r := New(p, timeout, done)
	r.features = f
	if k := f.Speculation.Tokens; k > 0 {
		r.drafts = &drafts{yields: yieldsOf(f.Speculation)}
		r.run.drafts = r.drafts
		r.stride = k + 1
		r.slots = min(r.slots, max(r.budget/r.stride, 1))
		tighter := *p // the longest request must leave room for its drafts
		tighter.Limits.KVTokens -= k
		r.maxInput, r.maxTotal = tighter.LargestRequest()
	}
	if f.Offload.KVTokens > 0 && !p.Scheduler.NoPrefixCache {
		r.host = &hostTier{Offload: f.Offload}
	}
	if f.LoRA.Slots > 0 {
		r.adapters = &adapters{slots: f.LoRA.Slots}
	}
	if f.Priority || f.Transfer.Protocol != serving.NotSplit || r.host != nil || r.adapters != nil {
		r.line = newLine(r.adapters)
	}
	r.addsCost = r.drafts != nil || r.adapters != nil || f.Constrained != serving.Constrained{}
	return r
}

// SetTimeouts gives each class of request its own timeout, by Request.Class. Call it before the first request.
// A class beyond the list keeps the replica's timeout.
func (r *Replica) SetTimeouts(seconds []float64) {
	if len(seconds) == 0 {
		return
	}
	if r.line == nil {
		r.line = newLine(nil)
	}
	r.line.timeouts = seconds
}

// Counts returns what the features have done, up to the last Advance.
func (r *Replica) Counts() serving.Counts { return r.counts }

// addCost lengthens the steps that were just planned by what the features cost.
func (r *Replica) addCost(run *decodeRun) {
	f := &r.features
	if r.drafts != nil && run.batch > 0 {
		run.first += r.cost.speculation(run.batch, f.Speculation)
	}
	if a := r.adapters; a != nil {
		run.start += float64(a.pendingLoads) * f.LoRA.Load
		a.pendingLoads = 0
		if a.active > 0 {
			run.first *= 1 + f.LoRA.Overhead
			run.rise *= 1 + f.LoRA.Overhead
		}
	}
	if r.constrained > 0 && run.batch > 0 {
		run.first += f.Constrained.PerStep + f.Constrained.PerSequence*float64(r.constrained)
	}
}
