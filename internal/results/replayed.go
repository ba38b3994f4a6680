package results

import (
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
)

// replayWarnings says which features left a plan without the estimates that it would have made.
func (p *Plan) replayWarnings() (all diag.List) {
	var features []string
	for _, r := range p.rows() {
		if !r.Strategy.Tunes() && p.Scenario.Confidence == 0 && !p.AskedQuick {
			continue // it takes one replay in any case
		}
		for _, name := range r.Engine.Unmodelled(r.Workload.Workload) {
			if !slices.Contains(features, name) {
				features = append(features, name)
			}
		}
	}
	if features != nil {
		all.Warnf(diag.ExactReplays, "The fluid model cannot represent %s, so every setting and future of those "+
			"rows was judged by an exact replay. That takes longer, and large traffic gets fewer futures.",
			strings.Join(features, " or "))
	}
	return all
}
