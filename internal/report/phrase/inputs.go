package phrase

import (
	"fmt"
	"time"

	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/units"
)

const dayLayout = "2 January 2006"

// Inputs says when a plan was made, and from what.
func Inputs(p *results.Plan, made time.Time) string {
	const mostNamed = 5
	in := p.Scenario.Inputs
	names := in.Names
	if len(names) > mostNamed+1 {
		names = append(names[:mostNamed:mostNamed], units.Plural(len(names)-mostNamed, "more file"))
	}
	text := "Simulated by surgeplan on " + made.Format(dayLayout)
	if names != nil {
		text += ", from " + List(names)
	}
	if in.Overrides > 0 {
		text += ", with " + units.Plural(in.Overrides, "setting") + " changed for this run"
	}
	var requests int64
	for _, w := range p.Workloads {
		requests += w.Requests()
	}
	return fmt.Sprintf("%s. The traffic is %s%s. It compared %s and %s of scaling. Amounts are in %s.",
		text, units.Plural(requests, "request"), trafficDates(p), units.Plural(len(p.Scenario.Engines), "engine"),
		units.Plural(runnable(p), "way"), p.Scenario.Currency)
}

// trafficDates opens with a comma, or is empty if no traffic was recorded with dates.
func trafficDates(p *results.Plan) string {
	var first, last time.Time
	for _, w := range p.Workloads {
		if w.Generated || w.Trace.Start.IsZero() {
			continue
		}
		end := w.Run().At(max(0, w.Trace.Span-1)) // a day's last row ends at the next midnight
		if first.IsZero() || w.Start.Before(first) {
			first = w.Start
		}
		if end.After(last) {
			last = end
		}
	}
	if first.IsZero() {
		return ""
	}
	return ", dated " + Range(first.Format(dayLayout), last.Format(dayLayout))
}

func runnable(p *results.Plan) (count int) {
	for _, s := range p.Scenario.Strategies {
		if !s.Traits().Reference {
			count++
		}
	}
	return count
}
