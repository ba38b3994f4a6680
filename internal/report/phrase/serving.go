package phrase

import (
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/units"
)

// FeatureNotes follows a row's Notes with what happened in its run, if its engine has any serving feature.
func FeatureNotes(r *results.Row) string {
	if happened := Scaling(r); happened != "" && r.Engine.Features.Any() {
		return "; " + happened
	}
	return ""
}

// addServing tells what a row's speculation, offload and constrained decoding did.
func (c *clauses) addServing(r *results.Row) {
	if s := r.Speculated(); s != nil {
		c.add(s.InProfile, "speculation in the profile, at %.2f tokens a step", s.TokensPerStep)
		c.add(!s.InProfile && s.TokensPerStep.Known(), "speculation gave %.2f tokens a step", s.TokensPerStep)
	}
	if o := r.Offloaded(); o != nil {
		c.add(o.Loads > 0, "%s of the input loaded from offload", units.Share(float64(o.Share)))
		c.add(o.Loads == 0, "nothing loaded from offload")
	}
	if o := r.Constrained(); o != nil {
		c.add(o.PerStepMS > 0, "constrained decoding adds %s ms to a step", units.Number(o.PerStepMS))
		c.add(o.PerSequenceMS > 0, "each constrained request adds %s ms to a step", units.Number(o.PerSequenceMS))
	}
}
