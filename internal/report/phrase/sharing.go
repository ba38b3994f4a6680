package phrase

import (
	"fmt"
	"strings"

	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/units"
)

// SLOs is SLO for a workload, which may have one for each class.
func SLOs(w *results.Workload) string {
	if w.Classes == nil {
		return SLO(w.SLO)
	}
	var all []string
	for _, c := range w.Classes {
		all = append(all, "for "+c.Name+", "+SLO(c.SLO))
	}
	return strings.Join(all, "; ")
}

// Sharing says how the classes and adapters of a workload fare in its first row, and what sharing a pool is worth.
func Sharing(w *results.Workload) []Fact {
	best := w.Rows[0]
	return known(
		Fact{Label: "Classes", Text: classes(best)},
		Fact{Label: "Adapters", Text: adapters(best)},
		Fact{Label: "Sharing", Text: apart(w)},
	)
}

func classes(r *results.Row) string {
	var all []string
	for _, c := range r.Run.Classes {
		n := c.Run.Requests
		var own clauses
		own.add(!c.Meets(), "MISSED")
		own.add(true, "needs %s", units.Percent(c.SLO.Attainment))
		own.add(c.Run.TTFT.Count > 0, "p99 TTFT %s", units.Duration(c.Run.TTFT.P99))
		own.add(n.Rejected > 0, "%s turned away", units.Count(n.Rejected))
		all = append(all, fmt.Sprintf("%s %s in SLO (%s)",
			c.Name, units.Attained(n.Attainment()), strings.Join(own, ", ")))
	}
	if all == nil {
		return ""
	}
	return strings.Join(all, "; ") + "."
}

// byClass writes each class's attainment, and its worst hour if it misses its SLO.
func byClass(outcomes []results.ClassOutcome) string {
	var all []string
	for _, c := range outcomes {
		text := c.Name + " " + units.Attained(c.Attainment)
		if !c.MeetsSLO && c.WorstHour.Known() {
			text += " with a worst hour of " + units.Attained(float64(c.WorstHour))
		}
		all = append(all, text)
	}
	return strings.Join(all, ", ")
}

func adapters(r *results.Row) string {
	use := r.Adapters()
	if use == nil {
		return ""
	}
	return fmt.Sprintf("%s stalled the replicas for %s of their time, "+
		"and %s of requests had to wait for a slot.",
		units.Plural(use.Loads, "load"), units.Share(float64(use.StallShare)), units.Share(float64(use.SkippedShare)))
}

func apart(w *results.Workload) string {
	const mostNamed = 4
	a, u := w.Apart, w.Currency
	if a == nil {
		return ""
	}
	var parts []string
	for _, d := range a.Deployments {
		switch {
		case d.Annual == nil && !d.Interpolated:
			return fmt.Sprintf("On a deployment of its own, no strategy could be recommended for %s.", d.Name)
		case d.Annual != nil && len(a.Deployments) <= mostNamed:
			parts = append(parts, d.Name+" "+u.Amount(*d.Annual))
		}
	}
	detail := units.Plural(len(a.Deployments), "deployment")
	if parts != nil {
		detail = strings.Join(parts, ", ")
	}
	text := fmt.Sprintf("A deployment for each %s would cost %s a year (%s)", a.By, u.Amount(*a.Annual), detail)
	switch saving := a.Annual.Whole() - w.Recommended().Expected().Whole(); {
	case saving > 0:
		return fmt.Sprintf("%s, so one pool saves %s (%s).",
			text, u.Amount(saving), units.Share(saving.Dollars()/a.Annual.Dollars()))
	case saving < 0:
		return fmt.Sprintf("%s, which is %s less, so one pool does not pay.", text, u.Amount(-saving))
	}
	return text + ", so one pool saves nothing."
}
