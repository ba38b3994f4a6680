package document

import (
	"fmt"

	"github.com/surgeplan/surgeplan/internal/report/phrase"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/units"
)

// classes has a line for each class of a workload's first row.
func (d planWriter) classes(w *results.Workload) {
	if w.Classes == nil {
		return
	}
	best := w.Rows[0]
	d.Text("Each class is held to its own SLO. Under %s:", best.Label())
	t := newTable("nrrrrrrr",
		"Class", "Priority", "Requests", "In SLO", "Worst hour", "Turned away", "p99 TTFT", "p99 TPOT")
	for _, c := range best.Run.Classes {
		n, hour, verdict := c.Run.Requests, "-", "Meets its SLO: "
		if c.Run.HasWorstHour {
			hour = units.Attained(c.Run.WorstHour)
		}
		if !c.Meets() {
			verdict = "MISSES ITS SLO: "
		}
		t.Rows = append(t.Rows, Row{Detail: verdict + phrase.SLO(c.SLO), Cells: []string{
			c.Name, fmt.Sprint(c.Priority), units.Count(n.Offered), units.Attained(n.Attainment()), hour,
			units.Count(n.Rejected), phrase.P99(best, c.Run.TTFT), phrase.P99(best, c.Run.TPOT),
		}})
	}
	d.Table(t)
}
