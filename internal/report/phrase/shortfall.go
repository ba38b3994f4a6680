package phrase

import (
	"fmt"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/units"
)

// withoutJargon words the reason for a miss for the reader of a first page.
var withoutJargon = strings.NewReplacer(
	"the TTFT limit", "the limit for the first token", "the TPOT limit", "the limit for each further token",
	"a TTFT of", "a wait for the first token of", "a TPOT of", "a wait for each further token of",
	"the SLO", "the target", "the trace", "the traffic",
)

// Shortfall is what a first page can still say when nothing meets the SLO: what today costs, and what would help.
// It describes the first workload that falls short.
func Shortfall(p *results.Plan) (facts []Fact) {
	i := slices.IndexFunc(p.Workloads, func(w *results.Workload) bool { return !w.Rows[0].MeetsSLO })
	if i < 0 {
		return nil
	}
	w := p.Workloads[i]
	if today := w.Baseline; p.Scenario.Baseline.Strategy != "" && !today.Strategy.Tunes() {
		facts = append(facts, Fact{Label: "Today", Text: fmt.Sprintf(
			"What runs today for %s costs %s a year, and answers %s of requests in time.",
			w.Name, w.Currency.Amount(w.BaselineToday().Trace), units.Attained(today.Run.Requests.Attainment()))})
	}
	closest := w.Rows[0]
	return append(facts, Fact{Label: "Why", Text: fmt.Sprintf(
		"The closest choice for %s, on %s, misses the target: %s A replica is one running copy of the AI model.",
		w.Name, closest.Engine.Name, withoutJargon.Replace(closest.WhyInWords()))})
}
