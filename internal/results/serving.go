package results

import (
	"github.com/surgeplan/surgeplan/internal/serving"
	"github.com/surgeplan/surgeplan/internal/units"
)

// Speculated is what speculative decoding did in a row.
type Speculated struct {
	DraftTokens   int     `json:"draft_tokens"`
	Acceptance    float64 `json:"acceptance"`
	TokensPerStep Figure  `json:"tokens_per_step"` // a little under the mean length, since outputs end within a step
	InProfile     bool    `json:"in_profile"`      // it was measured with the profile, and is not simulated
}

// Speculated returns nil for an engine that does not speculate.
func (r *Row) Speculated() *Speculated {
	if s := r.Engine.Profile.Provenance.Speculation; s.Tokens > 0 {
		return &Speculated{
			DraftTokens: s.Tokens, Acceptance: s.Acceptance, TokensPerStep: Figure(s.MeanLength()), InProfile: true,
		}
	}
	s, n := r.Engine.Features.Speculation, r.Run.Serving
	if s.Tokens == 0 {
		return nil
	}
	perStep := knownIf(ratio(n.DraftTokens, n.Drafts), n.Drafts > 0)
	return &Speculated{DraftTokens: s.Tokens, Acceptance: s.Acceptance, TokensPerStep: perStep}
}

// Offloaded is what the second tier of the prefix cache did in a row.
type Offloaded struct {
	Loads int64 `json:"loads"`
	// Share is the tokens that they loaded, over the input tokens. They count among the prefix hits.
	Share Figure `json:"loaded_share"`
}

// Offloaded returns nil for an engine without such a tier.
func (r *Row) Offloaded() *Offloaded {
	for _, e := range r.Engine.Pools() {
		if e.Features.Offload != (serving.Offload{}) {
			share := Figure(ratio(r.Run.Serving.OffloadTokens, r.Run.InputTokens))
			return &Offloaded{Loads: r.Run.Serving.OffloadLoads, Share: share}
		}
	}
	return nil
}

// Constrained is the overhead that a row's constrained requests were given.
type Constrained struct {
	PerStepMS     float64 `json:"per_step_ms"`
	PerSequenceMS float64 `json:"per_sequence_ms"`
}

// Constrained returns nil if there was none.
func (r *Row) Constrained() *Constrained {
	c := r.Engine.FeaturesFor(r.Workload.Workload).Constrained
	if c == (serving.Constrained{}) {
		return nil
	}
	return &Constrained{PerStepMS: units.Round(1000*c.PerStep, 9), PerSequenceMS: units.Round(1000*c.PerSequence, 9)}
}
