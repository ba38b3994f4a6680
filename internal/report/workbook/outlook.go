package workbook

import (
	"fmt"
	"slices"

	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/results"
)

const whatIsExpected = "The chance, the median, P10 and P90 are over simulated futures, and choices are ranked by " +
	"the median. At a new price these costs move in proportion to the cost on the trace, apart from fixed costs. " +
	"All other amounts are for the trace: your traffic, replayed as it was given."

// The columns of Costs that hold the cost on the trace, and an outlook.
const (
	traceColumn, fixedColumn = "F", "P"

	chanceColumn, medianColumn, lowColumn, highColumn = "S", "T", "U", "V"
)

func rankedBy(w *results.Workload) string {
	if w.HasOutlook() {
		return medianColumn
	}
	return traceColumn
}

func (b *book) outlookColumns() []column {
	return []column{
		col("Chance of meeting the SLO", 12), col(b.in("Median annual cost"), 16),
		col(b.in("P10"), 16), col(b.in("P90"), 16),
	}
}

// outlookCells is empty for a row that has no outlook.
func (b *book) outlookCells(r *results.Row) []cell {
	if r.Outlook == nil {
		return nil
	}
	fixed := r.Bill.Certain()
	scaled := func(cost finance.Cents) cell {
		if r.Bill.Annual == fixed {
			return number(cost.Dollars(), money) // there is nothing to scale by
		}
		f := fmt.Sprintf("ROUND((%[1]s%[3]d-%[2]s%[3]d)*%[4]s/%[5]s+%[2]s%[3]d,2)",
			traceColumn, fixedColumn, b.costRows[r], (cost - fixed).Exact(), (r.Bill.Annual - fixed).Exact())
		return dollars(f, cost)
	}
	annual := r.Outlook.Annual
	return []cell{number(r.Outlook.Hold, share), scaled(annual.P50), scaled(annual.P10), scaled(annual.P90)}
}

// summaryOutlook has a recommendation's outlook, and then what it saves at the median.
// ofRankOne looks a column of Costs up for the first choice.
func (b *book) summaryOutlook(best *results.Row, ofRankOne func(column string) string) []cell {
	o := best.Outlook
	if o == nil {
		return nil
	}
	cells := []cell{
		formula(ofRankOne(chanceColumn), o.Hold, share), dollars(ofRankOne(medianColumn), o.Annual.P50),
		dollars(ofRankOne(lowColumn), o.Annual.P10), dollars(ofRankOne(highColumn), o.Annual.P90),
	}
	if gap := best.Workload.AgainstToday(); gap.Median {
		cells = append(cells, dollars(b.baselineMedian(best.Workload)+"-"+ofRankOne(medianColumn), gap.Saving().Exact))
	}
	return cells
}

// baselineMedian is the formula for the baseline's median with only the commitments that the team has.
// It moves with that one's cost on the trace, which is in the row of Summary.
func (b *book) baselineMedian(w *results.Workload) string {
	today, fixed := w.BaselineToday(), w.Baseline.Bill.Certain()
	if today.Trace == fixed {
		return today.Expected().Exact()
	}
	return fmt.Sprintf("ROUND((E%d-Costs!%s%d)*%s/%s+Costs!%[2]s%[3]d,2)", 2+slices.Index(b.Workloads, w),
		fixedColumn, b.costRows[w.Baseline], (today.Expected() - fixed).Exact(), (today.Trace - fixed).Exact())
}
