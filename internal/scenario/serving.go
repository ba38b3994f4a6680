package scenario

import (
	"slices"

	"github.com/surgeplan/surgeplan/model"
)

// HasConstrained reports whether any request's output must follow a grammar.
func (w *Workload) HasConstrained() bool {
	return slices.ContainsFunc(w.Traffic.Parts, func(p Part) bool { return p.Options.Labels.Constrained > 0 })
}

// BoundingProfile returns a profile that, without speculation, runs as many requests as the engine can and gives tokens
// at least as fast. It is for judging what a signal could ever reach, and not for replays.
func (e *Engine) BoundingProfile() *model.Profile {
	s := e.Features.Speculation
	if s.Tokens == 0 {
		return e.Profile
	}
	p := new(*e.Profile)
	p.Step = p.Step.Slowed(1 / s.MeanLength())
	p.Limits.MaxSequences = min(p.Limits.MaxSequences, max(p.Limits.MaxBatchTokens/(s.Tokens+1), 1))
	return p
}
