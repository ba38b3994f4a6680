package text

import (
	"fmt"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/report/phrase"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/units"
)

const (
	briefLines = 40
	// mostHeadlines is the most workloads that each get a headline. More share one table,
	// as do fewer whose headlines do not all fit.
	mostHeadlines = 5
)

// extent is how much of each part a brief shows. Those of a workload's parts count for each workload,
// and the assumptions count in lines.
type extent struct {
	workloads, facts, router, inputs, readAs, rows, breakevens, elasticity int
	cluster, budget, warnings, assumptions                                 int
}

// brief is a plan on one screen.
type brief struct {
	*results.Plan
	budget   []string
	cluster  []string
	warnings []results.Warning
	note     string // on what version 2 would change
	inTable  bool   // the workloads get a line each, and no headline
	show     extent
}

// Brief is the answer for a person in a hurry, in at most 40 lines.
func Brief(p *results.Plan) string {
	b := fitBrief(p, len(p.Workloads) > mostHeadlines)
	if !b.inTable && b.show.workloads < len(p.Workloads) {
		b = fitBrief(p, true)
	}
	return b.String()
}

// fitBrief takes the parts in order of their importance, each for as long as the whole still fits.
func fitBrief(p *results.Plan, inTable bool) *brief {
	b := &brief{Plan: p, budget: phrase.Budget(p), inTable: inTable, show: extent{workloads: 1}}
	b.cluster = phrase.Cluster(p.Cluster)
	for _, w := range p.MainWarnings() {
		if w.Code == diag.OldVersion {
			b.note = w.Message
		} else {
			b.warnings = append(b.warnings, w)
		}
	}
	const mostFacts, fewestRows, mostRows, mostBreakevens = 5, 4, phrase.BestRows, 3
	show := &b.show
	b.grow(&show.cluster, min(1, len(b.cluster)))
	b.grow(&show.budget, min(1, len(b.budget)))
	b.grow(&show.warnings, min(2, len(b.warnings)))
	if len(p.Workloads) > 1 { // whose reader came for the budget
		b.grow(&show.budget, len(phrase.Decisions(p)))
	}
	b.grow(&show.workloads, len(p.Workloads))
	b.grow(&show.cluster, len(b.cluster))
	b.grow(&show.facts, mostFacts)
	b.grow(&show.readAs, 1)
	b.grow(&show.assumptions, 2)
	b.grow(&show.rows, fewestRows)
	b.grow(&show.breakevens, 1)
	b.grow(&show.elasticity, 1)
	b.grow(&show.budget, len(b.budget))
	b.grow(&show.router, 1)
	b.grow(&show.warnings, min(3, len(b.warnings)))
	b.grow(&show.inputs, 1)
	b.grow(&show.warnings, len(b.warnings))
	b.grow(&show.rows, mostRows)
	b.grow(&show.breakevens, mostBreakevens)
	b.grow(&show.assumptions, 5)
	return b
}

// grow raises a count towards most, while the brief fits.
func (b *brief) grow(count *int, most int) {
	for *count < most {
		*count++
		if strings.Count(b.String(), "\n") > briefLines {
			*count--
			return
		}
	}
}

func (b *brief) String() string {
	var out page
	if b.inTable {
		b.overview(&out)
	} else {
		for _, w := range b.Workloads[:b.show.workloads] {
			out.separate()
			b.workload(&out, w)
		}
	}
	out.clippedPoints(clusterHeading, b.cluster[:b.show.cluster])
	out.clippedPoints("Budget", b.budget[:b.show.budget])
	var warnings []string
	for _, w := range b.warnings[:b.show.warnings] {
		text := phrase.Warning(b.Scenario.Currency, w)
		if w.Alike > 0 {
			text += fmt.Sprintf(" (And %s more of this kind.)", units.Count(w.Alike))
		}
		warnings = append(warnings, text)
	}
	out.clippedPoints(warningsHeading, warnings)
	out.blank()
	if b.note != "" {
		out.clipped("", b.note, 3)
	}
	if b.show.assumptions > 0 && len(b.Scenario.Assumptions) > 0 {
		out.clipped("", b.assumed(), b.show.assumptions)
	}
	out.clipped("", b.whatAllAdds(), 2)
	return out.String()
}

func (b *brief) workload(out *page, w *results.Workload) {
	out.clipped("", headline(b.Plan, w), 5)
	facts := phrase.Outlook(w)
	if len(b.Workloads) > 1 {
		facts = phrase.OutlookInBrief(w)
	}
	facts = append(phrase.Splitting(w), facts[:min(b.show.facts, len(facts))]...)
	facts = append(facts, phrase.Sharing(w)...)
	facts = append(facts, raiseMax(w)...)
	if b.show.router > 0 {
		facts = append(facts, phrase.RoutingFacts(w)...)
	}
	if b.show.inputs > 0 {
		facts = append(facts, inputs(w)...)
	}
	if b.show.readAs > 0 {
		facts = append(facts, phrase.ReadAs(w)...)
	}
	out.labelled(facts)
	if b.show.rows > 0 {
		out.blank()
		b.ranking(out, w)
	}
	var points []string
	for _, breakeven := range decisiveFirst(w)[:min(b.show.breakevens, len(w.Breakevens))] {
		points = append(points, "Breakeven hours after a scale-up: "+phrase.BreakevenOn(w, breakeven))
	}
	if b.show.elasticity > 0 && (len(w.Spikes) > 0 || len(b.Workloads) == 1) {
		points = append(points, phrase.Elasticity(w))
	}
	if len(points) > 0 && len(b.Workloads) == 1 {
		out.blank()
	}
	for _, point := range points {
		out.clipped("", point, 3)
	}
}

// raiseMax says how to get an answer from a plan whose fleets are all too small.
// It prefers an autoscaler, since only that has a manifest to change.
func raiseMax(w *results.Workload) []phrase.Fact {
	held := w.NeedsHigherMax()
	if held == nil {
		return nil
	}
	r := held[max(0, slices.IndexFunc(held, func(r *results.Row) bool { return !r.Static() }))]
	const roomToGrow = 4
	return []phrase.Fact{{Label: "Next", Text: fmt.Sprintf(
		"Allow more replicas: raise max in the scenario's tuned strategies, or add --set strategy.%s.max=%d.",
		r.Strategy.Name, roomToGrow*r.Settings.Max)}}
}

// shownRows is the best rows, and the baseline.
func (b *brief) shownRows(w *results.Workload) (rows []*results.Row) {
	if b.show.rows == 0 || b.inTable {
		return nil
	}
	for i, r := range w.Rows {
		if i < b.show.rows && !r.Reference() || r == w.Baseline {
			rows = append(rows, r)
		}
	}
	return rows
}

func (b *brief) ranking(out *page, w *results.Workload) {
	for _, line := range rankingLines(w, b.shownRows(w), true) {
		out.line(line)
	}
	if len(b.Workloads) == 1 {
		out.paragraph("%s", legend(w))
	}
}

// overview has a line for each workload.
func (b *brief) overview(out *page) {
	align, header := "nnr", []string{"Workload", "Run", "Annual cost"}
	if b.HasOutlook() {
		align, header = "nnrrrl", []string{"Workload", "Run", "Median a year", "P10 to P90", "Chance", "Last week"}
	}
	if b.Quick {
		out.line("Estimate:")
	}
	table := [][]string{header}
	for _, w := range b.Workloads[:b.show.workloads] {
		cells := []string{w.Name, phrase.NoChoice(w), "", "", "", ""}
		if best := w.Recommended(); best != nil {
			c := phrase.Row(best)
			cells = []string{w.Name, best.Label(), w.Currency.Amount(best.Expected()), c.Range, c.Chance, lastWeek(w)}
		}
		table = append(table, cells[:len(header)])
	}
	out.table(align, table)
}

func lastWeek(w *results.Workload) string {
	switch {
	case w.Holdout == nil:
		return "-"
	case w.Holdout.MeetsSLO:
		return "met"
	}
	return "MISSED"
}

// assumed opens with the prices and the SLO, on which every amount rests.
func (b *brief) assumed() string {
	var first, rest []string
	for _, a := range b.Scenario.Assumptions {
		setting := a.Key + "=" + a.Value
		if strings.HasPrefix(a.Key, "price.") || strings.HasPrefix(a.Key, "slo.") {
			first = append(first, setting)
		} else {
			rest = append(rest, setting)
		}
	}
	return "Assumed: " + strings.Join(append(first, rest...), "; ") + "."
}

func (b *brief) whatAllAdds() string {
	var rows, breakevens int
	for i, w := range b.Workloads {
		rows += len(w.Rows)
		breakevens += len(w.Breakevens)
		if i < b.show.workloads && !b.inTable {
			rows -= len(b.shownRows(w))
			breakevens -= min(b.show.breakevens, len(w.Breakevens))
		}
	}
	warnings := len(b.Warnings) - b.show.warnings
	if b.note != "" {
		warnings--
	}
	var parts []string
	add := func(count int, noun string) {
		if count > 0 {
			parts = append(parts, units.Plural(count, "more "+noun))
		}
	}
	add(len(b.Workloads)-b.show.workloads, "workload")
	add(warnings, "warning")
	add(len(b.budget)-b.show.budget, "budget line")
	add(len(b.cluster)-b.show.cluster, "cluster line")
	add(rows, "row")
	add(breakevens, "breakeven")
	parts = append(parts, "each row's details", "unit costs")
	return "--all adds " + strings.Join(parts, ", ") + " and the assumptions in full."
}
