package document

import (
	"fmt"

	"github.com/surgeplan/surgeplan/internal/report/charts"
	"github.com/surgeplan/surgeplan/internal/report/phrase"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/units"
)

// eachPool draws a chart of a row, or of each of its pools.
func (d planWriter) eachPool(r *results.Row, chart func(*results.Row) charts.Chart) {
	for _, pool := range r.EachPool() {
		d.Chart(chart(pool))
	}
}

// poolName names an engine, or the pool of it that has a role.
func poolName(engine, role string) string {
	if role == "" {
		return engine
	}
	return engine + ", " + role
}

// pools has a line for each pool of each split row.
func (d planWriter) pools(w *results.Workload) {
	facts := phrase.Splitting(w)
	if facts == nil {
		return
	}
	d.Subheading("Prefill and decode pools")
	d.Text("%s", phrase.Labelled(facts)[0])
	t := newTable("nnllrrrr", "Engine", "Strategy", "Pool", "A replica", "Mean/peak replicas", "Utilization",
		"Cold start", "Annual cost"+phrase.OnTheTrace(w))
	for _, r := range w.Rows {
		for _, pool := range r.Pools() {
			utilization := "n/a"
			if share, known := pool.Utilization(); known {
				utilization = units.Share(share)
			}
			t.addRow(r, "", r.Engine.Name, r.Strategy.Name, pool.Role.String(), phrase.Hardware(pool.Engine.Engine),
				fmt.Sprintf("%.1f/%d", pool.MeanReady(), pool.Run.MaxReady), utilization,
				units.Duration(pool.ColdStart), w.Currency.Amount(pool.Bill.Annual))
		}
	}
	d.Table(t)
	d.Note("A split engine reads prompts in its prefill pool, moves their KV cache, and writes the outputs in its " +
		"decode pool. Pools on one type of GPU share a commitment, so their bill is divided by GPU-hours. " +
		"Utilization is against what a lone replica sustains, so a pool that evens out bursts can pass 100%.")
}
