package document

import (
	"fmt"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/report/charts"
	"github.com/surgeplan/surgeplan/internal/report/phrase"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/units"
)

type sweepWriter struct {
	*Document
	*results.Sweep
}

// Sweep says where the winner changes, or what a study found.
func Sweep(s *results.Sweep) *Document {
	d := sweepWriter{Document: newDocument("What if", s.Estimate), Sweep: s}
	switch s.Study {
	case results.SensitivityStudy:
		d.sensitivity()
	case results.AttainmentStudy:
		d.grid()
		d.Note("The floor under the worst hour is left out here, so that attainment alone decides.")
	case results.ColdStartStudy:
		d.grid()
		d.phases()
	default:
		d.grid()
	}
	warnings, pointsWithMore := s.MainWarnings()
	if pointsWithMore > 0 {
		warnings = append(warnings, "The JSON has further warnings for "+units.Plural(pointsWithMore, "point")+".")
	}
	d.List("Warnings", warnings)
	return d.Document
}

func (d sweepWriter) grid() {
	d.changes()
	d.quotas()
	for _, workload := range d.Workloads {
		d.Heading("The cheapest choice for " + workload + " that " + d.aim() + ", tuned anew at each point")
		for _, c := range charts.Sweep(d.Sweep, workload) {
			d.Chart(c)
		}
		d.winners(workload)
	}
}

func (d sweepWriter) changes() {
	var lines []string
	for _, c := range d.WinnerChanges() {
		line := fmt.Sprintf("For %s, between %s %s and %s", c.Workload, c.Key, c.From, c.To)
		if c.At != "" {
			line += " (at " + c.At + ")"
		}
		lines = append(lines, fmt.Sprintf("%s: from %s to %s.", line, c.Before, c.After))
	}
	switch {
	case len(lines) > 0:
		d.Lead("The winner changes in " + units.Plural(len(lines), "place") + ":")
		d.Document.Points(lines)
	case len(d.Workloads) == 1 && d.Sweep.Points[0].Winner(d.Workloads[0]) == nil:
		d.Lead("Nothing " + d.aim() + " at any point; `surgeplan plan` says why.")
	default:
		d.Lead("The winner is the same at every point.")
	}
}

func (d sweepWriter) winners(workload string) {
	t := newTable(strings.Repeat("n", len(d.Axes)) + "nrrnr")
	for _, a := range d.Axes {
		t.Header = append(t.Header, a.Key)
	}
	figures := []string{"In SLO", "Annual cost"}
	if d.HasOutlook() {
		figures = []string{"Chance", "Median a year"}
	}
	t.Header = slices.Concat(t.Header, []string{"Winner"}, figures, []string{"Next", "Costlier by"})
	for _, p := range d.Sweep.Points {
		if p.Values == nil {
			continue
		}
		next := []string{"", ""}
		if r, change := p.RunnerUp(workload); r != nil {
			next = []string{r.Label(), d.Currency.Amount(change.Whole())}
		}
		t.Add(slices.Concat(p.Values, d.winner(p, workload), next)...)
	}
	d.Table(t)
}

// winner has a point's choice, how well that holds the SLO, and its cost.
func (d sweepWriter) winner(p results.Point, workload string) []string {
	r := p.Winner(workload)
	switch {
	case p.Doubtful(workload):
		return []string{"nothing reaches the confidence", "", ""}
	case r == nil:
		return []string{"nothing meets the SLO", "", ""}
	case r.Outlook != nil:
		return []string{r.Label(), phrase.Chance(r.Outlook, p.Confidence), d.Currency.Amount(r.Outlook.Annual.P50)}
	case d.HasOutlook(): // a point with no confidence, among some with one
		return []string{r.Label(), "-", d.Currency.Amount(r.Annual) + " on the trace"}
	}
	return []string{r.Label(), units.Attained(r.Attainment), d.Currency.Amount(r.Annual)}
}

// aim is what a choice must do to win.
func (d sweepWriter) aim() string {
	if d.HasOutlook() {
		return "meets the SLO and reaches the confidence"
	}
	return "meets the SLO"
}

func (d sweepWriter) phases() {
	for _, workload := range d.Workloads {
		ofAnother := func(p results.PhaseSaving) bool { return p.Workload != workload }
		savings := slices.DeleteFunc(d.PhaseSavings(), ofAnother)
		if len(savings) == 0 {
			continue
		}
		d.Heading("What removing one phase of a cold start would save on " + workload)
		d.Chart(charts.Phases(d.Sweep, workload, savings))
		t := newTable("nlrr", "Engine", "Phase", "Takes", "Saving a year")
		for _, p := range savings {
			t.Add(p.Engine, p.Phase, units.Duration(p.Seconds), phrase.IfMet(p.Saving, d.Currency.Amount))
		}
		d.Table(t)
	}
	d.Note("Each saving is against the engine's own best choice today. " +
		"Savings do not add up, and one within about 2% of the cost may be the tuner's noise.")
}

func (d sweepWriter) sensitivity() {
	if d.Base().Budget == nil {
		d.Lead("As the scenario is, a workload has no choice that " + d.aim() + ", so there is no budget to move; " +
			"`surgeplan plan` says why.")
		return
	}
	d.Lead("The budget is " + phrase.AYear(d.Currency, d.Base().Cost()) +
		". Each input below moves on its own, with everything tuned anew.")
	d.Chart(charts.Tornado(d.Sweep))
	t := newTable("lrrn", "Input", "Times", "Change", "New winner")
	for _, swing := range d.Swings() {
		for _, e := range []results.End{swing.Low, swing.High} {
			change := phrase.IfMet(e.Change, d.Currency.Change)
			t.Add(swing.Input, units.Plain(e.Factor), change, strings.Join(e.Winners, "; "))
		}
	}
	d.Table(t)
	d.Note("step_time moves by the largest error of the profiles.")
}
