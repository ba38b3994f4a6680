package results

import (
	"cmp"
	"slices"

	"github.com/surgeplan/surgeplan/internal/scenario"
)

// rank sorts the rows, and picks the baseline: the best row that the scenario names for it and that meets the SLO,
// which is a static fleet unless a strategy is named. So it reaches the confidence if any such row does.
// If none meets the SLO, it is the first such row as given. An engine that cannot serve the workload names no row.
func (w *Workload) rank(baseline scenario.Baseline) {
	if !w.ServedBy(baseline.Engine) {
		baseline.Engine = ""
	}
	named := func(r *Row) bool {
		return !r.Reference() && matches(baseline.Engine, r.Engine.Name) && matches(baseline.Strategy, r.Strategy.Name)
	}
	fallback := cmp.Or(w.first(named), w.Rows[0])
	slices.SortStableFunc(w.Rows, compareRows)
	cheapest := w.first(func(r *Row) bool { return named(r) && r.MeetsSLO && (r.Static() || baseline.Strategy != "") })
	w.Baseline = cmp.Or(cheapest, fallback)
	if baseline.Strategy != "" && w.notWorthChanging() {
		others := slices.DeleteFunc(slices.Clone(w.Rows), func(r *Row) bool { return r == w.Baseline })
		w.Rows = slices.Insert(others, 0, w.Baseline)
	}
}

// notWorthChanging reports that the baseline's given settings hold, and that other scaling of its engine saves next to
// nothing, which is no reason to replace an autoscaler that works.
func (w *Workload) notWorthChanging() bool {
	const leastSaving = 0.001
	today, best := w.Baseline, w.Rows[0]
	if today.Strategy.Tunes() || !today.eligible() || today.Engine != best.Engine || compareExtra(today, best) != 0 {
		return false
	}
	return float64(today.Expected()-best.Expected()) < leastSaving*float64(today.Expected())
}

// matches reports whether a name is the one wanted. Wanting none matches any.
func matches(wanted, name string) bool { return wanted == "" || wanted == name }

// compareRows puts first the rows that meet the SLO and reach the confidence, cheapest first. Then come those that
// only meet it, likeliest first, the rest by attainment, and references.
func compareRows(a, b *Row) int {
	byCost := compareCosts(a, b)
	switch {
	case a.Reference() != b.Reference():
		return falseFirst(a.Reference(), b.Reference())
	case !a.MeetsSLO && !b.MeetsSLO:
		return cmp.Or(cmp.Compare(a.Run.Requests.Missed, b.Run.Requests.Missed), byCost)
	case a.Doubtful() && b.Doubtful():
		return cmp.Or(cmp.Compare(b.Outlook.Hold, a.Outlook.Hold), byCost)
	}
	return cmp.Or(
		falseFirst(!a.MeetsSLO, !b.MeetsSLO),
		falseFirst(!a.Confident(), !b.Confident()),
		compareExtra(a, b),
		byCost,
	)
}

// compareCosts takes two costs that print alike as equal. The engine that starts sooner then wins, since it recovers
// faster from a failure and costs less to scale later.
func compareCosts(a, b *Row) int {
	return cmp.Or(
		cmp.Compare(a.Expected().Whole(), b.Expected().Whole()),
		cmp.Compare(a.ColdStart, b.ColdStart),
		falseFirst(a.EffectivelyStatic(), b.EffectivelyStatic()),
		cmp.Compare(a.Expected(), b.Expected()),
	)
}

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}
