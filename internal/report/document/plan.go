package document

import (
	"time"

	"github.com/surgeplan/surgeplan/internal/report/charts"
	"github.com/surgeplan/surgeplan/internal/report/phrase"
	"github.com/surgeplan/surgeplan/internal/results"
)

// planWriter builds the report that is forwarded.
type planWriter struct {
	*Document
	*results.Plan
}

// Plan has a page for whoever decides, then a section for each kind of reader, and the small print last.
func Plan(p *results.Plan, made time.Time) *Document {
	d := planWriter{Document: newDocument("GPU capacity plan", p.Quick), Plan: p}
	d.firstPage(made)
	if p.Forecast != nil {
		d.forFinance()
	}
	d.forPlanner()
	d.forArchitect()
	d.smallPrint()
	return d.Document
}

func (d planWriter) smallPrint() {
	d.Page("Warnings, assumptions and terms")
	var warnings []string
	for _, w := range d.AllWarnings() {
		w.Message = phrase.Sentences(w.MessageWithoutFlags)
		warnings = append(warnings, phrase.Warning(d.Scenario.Currency, w))
	}
	d.List("Warnings", warnings)
	var defaults []phrase.Fact
	for _, a := range d.Scenario.Assumptions {
		defaults = append(defaults, phrase.Assumed(a))
	}
	d.List("Assumptions", append(phrase.Labelled(defaults), phrase.Conventions(d.Plan)...))
	d.prices()
	d.Heading("Terms")
	d.Facts(terms(d.Plan)...)
}

// eachWorkload writes a part of a section for each, under its name if there are several.
func (d planWriter) eachWorkload(title string, write func(*results.Workload)) {
	for _, w := range d.Workloads {
		if len(d.Workloads) > 1 {
			d.Heading(title + ": " + w.Name)
		} else {
			d.Heading(title)
		}
		write(w)
	}
}

// addRow appends a line in the colour of a plan's row.
func (t *Table) addRow(r *results.Row, detail string, cells ...string) {
	strong := r == r.Workload.Recommended()
	t.Rows = append(t.Rows, Row{Cells: cells, Strong: strong, Colour: charts.RowColour(r).Hex(), Detail: detail})
}
