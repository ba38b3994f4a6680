package document

import (
	"slices"
	"strings"
	"time"

	"github.com/surgeplan/surgeplan/internal/report/charts"
	"github.com/surgeplan/surgeplan/internal/report/phrase"
	"github.com/surgeplan/surgeplan/internal/units"
)

// mainPremises is how many assumptions the first page has.
const mainPremises = 3

// firstPage can be forwarded alone, so it names no key and explains each term that it uses.
func (d planWriter) firstPage(made time.Time) {
	promise := phrase.Fact{Label: "Response time target", Text: phrase.Promise(d.Plan)}
	if d.Forecast == nil {
		d.Lead(phrase.NoDecision(d.Plan))
		d.Facts(append(phrase.Shortfall(d.Plan), promise)...)
		d.Note(phrase.Inputs(d.Plan, made))
		return
	}
	d.Lead(phrase.Decision(d.Plan) + " " + phrase.Headline(d.Plan))
	d.Facts(
		phrase.Fact{Label: "Saving", Text: phrase.Saving(d.Plan)},
		phrase.Fact{Label: "Main risk", Text: phrase.MainRisk(d.Plan)},
		phrase.Fact{Label: "What to sign", Text: phrase.ToSign(d.Plan)},
		phrase.Fact{Label: "Quota of GPUs", Text: phrase.QuotaOutlook(d.Plan)},
		phrase.Fact{Label: "What it pays for", Text: d.paysFor()},
		promise,
		phrase.Fact{Label: "What runs", Text: phrase.WhatRuns(d.Plan)},
	)
	d.Chart(charts.Fan(d.Plan))
	t := newTable("llr", "The three assumptions that matter most", "If instead", "It adds")
	for _, premise := range d.Premises()[:mainPremises] {
		assumed, otherwise, effect := phrase.Premise(d.Plan, premise)
		t.Add(assumed, otherwise, effect)
	}
	d.Table(t)
	d.Note(phrase.Inputs(d.Plan, made) + d.warningCount())
}

// paysFor names the parts of the budget that the purchases do not explain, and what it leaves out.
func (d planWriter) paysFor() string {
	money := d.Scenario.Currency.Amount
	lines := []string{"GPUs, the processors that run AI models."}
	var parts []string
	if paid := d.Forecast.Paid.FirstYear(); paid > 0 {
		parts = append(parts, money(paid)+" for GPUs that are already signed for or owned")
	}
	if fixed := d.Forecast.Fixed(); fixed > 0 {
		parts = append(parts, money(fixed)+" of fixed costs")
	}
	if parts != nil {
		lines = append(lines, "It includes "+strings.Join(parts, ", and ")+".")
	}
	if d.Forecast.Fixed() == 0 {
		lines = append(lines, "It leaves out storage, network, licences, labour and tax.")
	}
	return strings.Join(slices.Concat(lines, phrase.Cash(d.Plan), phrase.CheaperMove(d.Plan)), " ")
}

// warningCount opens with a space, or is empty.
func (d planWriter) warningCount() string {
	if len(d.Warnings) == 0 {
		return ""
	}
	return " The full report's last section has " + units.Plural(len(d.Warnings), "warning") + "."
}
