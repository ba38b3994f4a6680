package results

import (
	"cmp"
	"slices"

	"github.com/surgeplan/surgeplan/internal/finance"
)

// ChooseTogether gives every row that could be recommended its Extra, and returns each workload's best such row,
// or nil for one that has none. GPUs that are already paid for are free only while the other workloads leave them idle.
// So the workloads choose in turn, each against the others' choices, until none would change.
func (p *Plan) ChooseTogether() []*Row {
	const mostRounds = 5
	chosen := make([]*Row, len(p.Workloads))
	for i, w := range p.Workloads {
		chosen[i] = w.cheapest(compareCosts)
	}
	for turn, settled := 0, 0; settled < len(chosen) && turn < mostRounds*len(chosen); turn++ {
		i := turn % len(chosen)
		before := chosen[i]
		chosen[i] = nil
		others := slices.DeleteFunc(slices.Clone(chosen), func(r *Row) bool { return r == nil })
		without := p.meanCost(others)
		for _, r := range p.Workloads[i].Rows {
			if r.eligible() {
				r.Extra = new((p.meanCost(append(others, r)) - without).Whole())
			}
		}
		chosen[i] = p.Workloads[i].cheapest(compareRows)
		if settled++; chosen[i] != before {
			settled = 1
		}
	}
	return chosen
}

// SetExtras is ChooseTogether for a workload that has all that is paid for to itself.
func (w *Workload) SetExtras() {
	for _, r := range w.Rows {
		if r.eligible() {
			r.Extra = new(r.Expected() - r.Bill.Parts[finance.AlreadyPaid])
		}
	}
}

func (w *Workload) cheapest(compare func(a, b *Row) int) (best *Row) {
	for _, r := range w.Rows {
		if r.eligible() && (best == nil || compare(r, best) < 0) {
			best = r
		}
	}
	return best
}

// meanCost is a year of some rows at today's traffic. A difference of means, unlike one of medians,
// hardly hangs on how the workloads' futures were paired.
func (p *Plan) meanCost(rows []*Row) finance.Cents {
	if len(rows) == 0 {
		return p.Scenario.Paid.FirstYear()
	}
	return todayOf(p.Scenario, rows).Mean()
}

// compareExtra is zero unless both rows have an Extra. Of two that add the same, it prefers the one that takes
// less of what is paid for.
func compareExtra(a, b *Row) int {
	if a.Extra == nil || b.Extra == nil {
		return 0
	}
	return cmp.Or(cmp.Compare(*a.Extra, *b.Extra),
		cmp.Compare(a.Bill.Commitment.PaidValue, b.Bill.Commitment.PaidValue))
}
