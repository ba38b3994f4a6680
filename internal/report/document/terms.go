package document

import (
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/report/phrase"
	"github.com/surgeplan/surgeplan/internal/results"
)

// terms explains the words of the sections after the first page.
func terms(p *results.Plan) []phrase.Fact {
	all := []phrase.Fact{
		{Label: "Workload", Text: "One service's stream of requests."},
		{Label: "Trace", Text: "A workload's traffic, replayed as it was given. " +
			"A seed numbers one random draw of its details."},
		{Label: "Spike", Text: "A stretch in which a workload has far more requests than is usual at that time."},
		{Label: "Engine", Text: "The software that runs a model. Its profile holds its speed and its limits, such " +
			"as the KV capacity: the tokens that fit in the GPUs' memory."},
		{Label: "Replica", Text: "One running copy of an engine. Its cold start is the time from asking for it " +
			"until it serves, and it drains by finishing its requests before it stops. A node is a machine with GPUs."},
		{Label: "Strategy", Text: "A way to set the number of replicas. " + strategies(p)},
		{Label: "SLO", Text: "The service level objective: limits on the response time, and the share of requests " +
			"that must keep them. In SLO, or attainment, is the share that did."},
		{Label: "TTFT, TPOT", Text: "The time to the first token of an answer, and the time for each further " +
			"output token. Only one request in a hundred is slower than the p99."},
		{Label: "Headroom", Text: "Ready replicas that are held spare. Stranded GPUs are on a node that is paid for, " +
			"and hold no replica. Perfect foresight is a reference that knows all the traffic in advance."},
		{Label: "Provenance", Text: "A profile's number is probed on a live engine, imported from a benchmark, " +
			"quoted from a publication, or assumed."},
		{Label: "Baseline", Text: "The choice that savings are measured against."},
		{Label: "Reversal", Text: "A scale-up that follows a scale-down, or the reverse. " +
			"The overshoot is the most replicas at once, less those that the busiest minute needs."},
	}
	if !p.HasOutlook() {
		return all
	}
	return slices.Insert(all, 2, phrase.Fact{Label: "Future", Text: "One plausible next period of a workload's " +
		"traffic. A tenth of the futures cost less than P10, half less than the median or P50, " +
		"and a tenth more than P90."})
}

func strategies(p *results.Plan) string {
	var all []string
	for _, s := range p.Scenario.Strategies {
		how := ", with its settings as given"
		if s.Tunes() {
			how = ", tuned"
		}
		all = append(all, "“"+s.Name+"” is "+s.Hint()+how)
	}
	return "Here " + strings.Join(all, "; ") + "."
}
