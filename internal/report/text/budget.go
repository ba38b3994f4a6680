package text

import (
	"github.com/surgeplan/surgeplan/internal/report/document"
	"github.com/surgeplan/surgeplan/internal/report/phrase"
	"github.com/surgeplan/surgeplan/internal/results"
)

// budget writes what to budget and to sign, the bridge to that, and the chargeback.
func (p *page) budget(plan *results.Plan) {
	p.points("Budget", phrase.Budget(plan))
	if !plan.BudgetAdds() {
		return
	}
	p.tableOf(document.Bridge(plan))
	if len(plan.Budget.Rows) > 1 {
		p.tableOf(document.Chargeback(plan))
	}
}

func (p *page) tableOf(t document.Table) {
	rows := [][]string{t.Header}
	for _, r := range t.Rows {
		rows = append(rows, r.Cells)
	}
	p.blank()
	p.table(t.Align, rows)
}
