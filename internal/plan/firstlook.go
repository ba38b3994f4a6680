package plan

import (
	"context"
	"slices"

	"github.com/surgeplan/surgeplan/internal/scenario"
)

// FirstLook is the soonest answer to a scenario, to show while Run works out the real one. It is a quick plan with no
// futures. Where there is something to tune, it also narrows the search, takes the fluid model's word, and leaves out
// the references, the remedies and the quota. A first look that is not Quick is the whole plan at a confidence of zero.
func FirstLook(ctx context.Context, s *scenario.Spec, o Options) (*Plan, error) {
	o.Quick, o.unasked = true, !o.Quick
	changes := []scenario.Change{scenario.WithConfidence(0)}
	isTuned := func(s *scenario.Strategy) bool { return s.Tunes() && !s.Traits().Reference }
	if slices.ContainsFunc(s.Strategies, isTuned) {
		o.Advise, o.glance = false, true
		narrow := scenario.ChangeStrategies(func(s *scenario.Strategy) { s.Settings = s.Narrowed() })
		changes = append(changes, scenario.WithoutReferences(), narrow, withoutQuota)
	}
	return runVaried(ctx, s, o, changes...)
}

func withoutQuota(s *scenario.Spec) error {
	s.Quota = nil
	return nil
}
