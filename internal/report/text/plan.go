package text

import (
	"cmp"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/report/phrase"
	"github.com/surgeplan/surgeplan/internal/results"
)

const warningsHeading = "Warnings, by the money at stake"

// Plan is all of a plan: for each workload the recommendation, the ranking and the breakevens, and then the budget,
// the warnings and the assumptions. [Brief] is its first screen.
func Plan(p *results.Plan) string {
	var out page
	for _, w := range p.Workloads {
		out.separate()
		out.paragraph("%s", headline(p, w)+phrase.Foresight(w))
		findings := slices.Concat(phrase.Splitting(w), phrase.Outlook(w), phrase.Sharing(w))
		out.labelled(slices.Concat(findings, inputs(w), phrase.ReadAs(w)))
		out.blank()
		out.ranking(w)
		out.breakevens(w)
		out.blank()
		out.paragraph("%s", phrase.Elasticity(w))
		out.points("Engines", verdicts(w))
		out.points("The recommendation", slices.Concat(
			phrase.UnitCost(w), phrase.Stress(w), phrase.API(w), phrase.Routing(w)))
	}
	out.cluster(p.Cluster)
	out.budget(p)
	out.points(warningsHeading, phrase.Warnings(p.Scenario.Currency, p.AllWarnings()))
	out.points("Assumptions", phrase.Assumptions(p))
	return out.String()
}

func headline(p *results.Plan, w *results.Workload) string {
	return phrase.Recommendation(w) + phrase.CloseCalls(w) + phrase.Margin(p, w)
}

func inputs(w *results.Workload) []phrase.Fact {
	return []phrase.Fact{
		{Label: "Traffic", Text: phrase.Traffic(w) + "."},
		{Label: "SLO", Text: phrase.Sentence(phrase.SLOs(w)) + "."},
	}
}

func (p *page) labelled(all []phrase.Fact) {
	widest := 0
	for _, f := range all {
		widest = max(widest, len(f.Label))
	}
	for _, f := range all {
		p.hanging(f.Label+": "+strings.Repeat(" ", widest-len(f.Label)), f.Text)
	}
}

// rankingLines has a header, and a line for each row. markMisses is for a table that has no notes below its rows.
func rankingLines(w *results.Workload, rows []*results.Row, markMisses bool) []string {
	align := "lnnrrrlrr"
	header := []string{"In SLO", "p99 TTFT", "Mean/peak", "Elasticity", "Annual cost", "vs base"}
	if w.HasOutlook() {
		align = "lnnrrrrr"
		header = []string{"Chance", "Median cost", "vs base", "In SLO", "Trace cost"}
	}
	table := [][]string{append([]string{"#", "Engine", "Strategy"}, header...)}
	for _, r := range rows {
		c := phrase.Row(r)
		if markMisses && !r.MeetsSLO {
			c.InSLO = "MISSED " + c.InSLO
		}
		cells := []string{c.InSLO, c.TTFT, c.Replicas, c.Elasticity, c.Cost, c.AgainstBaseline}
		if w.HasOutlook() {
			cells = []string{c.Chance, c.Median, c.AgainstBaseline, c.InSLO, c.Cost}
		}
		table = append(table, append([]string{c.Rank, c.Engine, c.Strategy}, cells...))
	}
	return layOut(align, table)
}

func legend(w *results.Workload) string {
	if w.HasOutlook() {
		return "Chance, median and vs base: simulated futures. In SLO and trace cost: your traffic as given."
	}
	return "Mean/peak is ready replicas. In SLO is the share of requests that were fast enough."
}

func (p *page) ranking(w *results.Workload) {
	lines := rankingLines(w, w.Rows, false)
	p.line(lines[0])
	for i, r := range w.Rows {
		p.rankedRow(r, lines[i+1])
	}
	p.paragraph("%s", legend(w))
}

func (p *page) rankedRow(r *results.Row, line string) {
	const indent = "     "
	p.line(line)
	notes := phrase.Notes(r)
	if !strings.Contains(line, r.Engine.Name) || !strings.Contains(line, r.Strategy.Name) {
		notes = r.Label() + ": " + notes // a name was shortened to fit
	}
	p.hanging(indent, notes)
	if r.Workload.HasOutlook() { // whose table has no room for these
		p.hanging(indent, phrase.Figures(r))
	}
	if pools := phrase.Pools(r); pools != "" {
		p.hanging(indent, pools)
	}
	if scaling := phrase.Scaling(r); scaling != "" && !r.Reference() {
		p.hanging(indent, scaling)
	}
}

// decisiveFirst puts first the breakevens that cross, which are the ones to decide on.
// Their outcome's name sorts first.
func decisiveFirst(w *results.Workload) []results.Breakeven {
	byOutcome := func(a, b results.Breakeven) int { return cmp.Compare(a.Outcome, b.Outcome) }
	return slices.SortedStableFunc(slices.Values(w.Breakevens), byOutcome)
}

func (p *page) breakevens(w *results.Workload) {
	var lines []string
	for _, b := range decisiveFirst(w) {
		lines = append(lines, phrase.BreakevenOn(w, b))
	}
	p.points("Breakeven hours after a scale-up, in tokens for equal money", lines)
}

// verdicts has a sentence for each engine that the recommendation beats.
func verdicts(w *results.Workload) (lines []string) {
	for i, c := range w.Choices() {
		if i > 0 && c.Rival != nil {
			lines = append(lines, c.Label()+": "+phrase.Verdict(c))
		}
	}
	return lines
}
