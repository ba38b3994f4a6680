package document

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/report/charts"
	"github.com/surgeplan/surgeplan/internal/report/phrase"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/units"
)

// Review sets a plan against what happened.
func Review(r *results.Review) *Document {
	d := newDocument("Plan against actual", false)
	d.Lead(phrase.ReviewLead(r))
	if reasons := r.Reasons(); reasons != nil {
		d.List("Plan again", reasons)
	} else {
		d.Text("There is no need to plan again.")
	}

	d.Heading("Where the difference comes from")
	d.Chart(charts.Review(r))
	t := newTable("lrl", "Step", "Amount", "What it is")
	for _, s := range phrase.ReviewSteps(r) {
		t.Rows = append(t.Rows, Row{Cells: []string{s.Name, s.Text, s.Meaning}, Strong: s.Total})
	}
	d.Table(t)
	if r.NotBilled > 0 {
		d.Note("The actual cost adds " + r.Currency.Exact(r.NotBilled) +
			" to the bill, for the scenario's fixed costs, owned GPUs and overflow.")
	}
	d.reviewedWorkloads(r)
	d.reviewedGPUs(r)
	var left []string
	for _, why := range slices.Sorted(maps.Keys(r.LeftOut)) {
		left = append(left, phrase.ToTheCent(r.Currency, r.LeftOut[why])+" for "+why)
	}
	d.List("Left out of the bill", left)
	d.List("Warnings", r.Warnings.Messages())
	return d
}

func (d *Document) reviewedWorkloads(r *results.Review) {
	d.Heading("Traffic, and the SLO in a replay of it")
	t := newTable("nnrrrrl", "Workload", "Runs", "Planned requests", "Actual", "Volume", "In SLO", "SLO")
	for _, w := range r.Workloads {
		verdict := "met"
		if !w.MeetsSLO {
			verdict = "MISSED"
		}
		t.Add(w.Name, w.Engine+" with "+w.Strategy, units.Count(w.PlannedRequests), units.Count(w.Requests),
			fmt.Sprintf("%.2fx", w.Volume), units.Attained(w.Attainment), verdict)
	}
	d.Table(t)
}

func (d *Document) reviewedGPUs(r *results.Review) {
	d.Heading("GPU-hours")
	known := func(f results.Figure) string {
		if !f.Known() {
			return "-"
		}
		return units.Number(float64(f))
	}
	t := newTable("lrrrr", "GPU", "Planned", "Replay of the actual traffic", "Observed", "Billed")
	for _, g := range r.GPUs {
		t.Add(strings.ToUpper(g.GPU), units.Number(g.Planned), units.Number(g.Replayed), known(g.Observed),
			known(g.Billed))
	}
	d.Table(t)
}
