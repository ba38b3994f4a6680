package workbook

import (
	"fmt"

	"github.com/surgeplan/surgeplan/internal/results"
)

// bridge has every step, since one that is nothing now may not be at other prices. todayCell has that sheet's total.
func (b *book) bridge(todayCell string) *sheet {
	s := newSheet("Bridge", col("From the workloads' own costs to the budget", 50),
		col(b.in("Change"), 18), col(b.in("Total"), 18))
	var own, traces, fixed []string
	for _, w := range b.Workloads {
		if r := w.Recommended(); r != nil {
			own = append(own, fmt.Sprint("Costs!", rankedBy(w), b.costRows[r]))
			traces = append(traces, fmt.Sprint("Costs!", traceColumn, b.costRows[r]))
		}
	}
	for _, r := range b.Budget.Rows {
		fixed = append(fixed, b.fixedCost(r.Engine.Name).formula)
	}
	for i, step := range b.FullBridge() {
		level := fmt.Sprintf("SUM(B$1:B%d)", s.next()-1)
		f := map[string]string{
			results.StepToTraces: sum(traces) + "-" + level,
			// It is what the next two steps leave unexplained.
			results.StepPooling:   fmt.Sprintf("%s-%s-B%d-B%d", todayCell, level, s.next()+1, s.next()+2),
			results.StepFixed:     b.fixedOnce() + "-" + sum(fixed),
			results.StepGrowth:    onTracesCell + "-" + level,
			results.StepFutures:   headlineCell + "-" + level,
			results.StepInAdvance: cashCell + "-" + level,
		}[step.Key]
		switch {
		case step.Total:
			s.add(heading(step.Label), cell{}, dollars("ROUND("+level+",2)", step.Amount))
		case step.Key == results.StepWorkload:
			s.add(text(step.Label), dollars(own[i], step.Amount))
		case f == "":
			s.add(text(step.Label), planned(step.Amount))
		default:
			s.add(text(step.Label), dollars("ROUND("+f+",2)", step.Amount))
		}
	}
	return s
}
