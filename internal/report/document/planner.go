package document

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/surgeplan/surgeplan/internal/report/charts"
	"github.com/surgeplan/surgeplan/internal/report/phrase"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/units"
)

// forPlanner is what to set, what else was tried, and how the fleet behaves.
func (d planWriter) forPlanner() {
	d.Page("For the planner: the settings, and how they behave")
	d.Note("The SLO is the response time target. The last section explains the other terms.")
	d.eachWorkload("What to run", d.answer)
	d.cluster()
	d.eachWorkload("Every choice, by cost", d.cost)
	d.eachWorkload("Behaviour over time", d.behaviour)
}

func (d planWriter) answer(w *results.Workload) {
	lead := phrase.RecommendationNaming(w, (*results.Row).Label)
	if w.Recommended() == w.Baseline && w.AgainstToday().Whole() == 0 {
		lead += " That is also the baseline, so there is nothing to save."
	}
	d.Lead(lead + phrase.Optimistic(w) + phrase.CloseCalls(w) + phrase.Margin(d.Plan, w))
	if best := cmp.Or(w.Recommended(), w.Likeliest()); best != nil {
		d.Table(settings(best))
	}
	d.Facts(slices.Concat(
		[]phrase.Fact{{Label: "SLO", Text: slo(w)}}, phrase.Splitting(w),
		phrase.OutlookAdvising(w, "An hour of request log would settle it."), phrase.Sharing(w),
	)...)
	d.Points(slices.Concat(phrase.UnitCost(w), phrase.StressNaming(w, "A margin"), phrase.Routing(w)))
}

// settings has a row's, beside those of a baseline that runs as it was given.
func settings(r *results.Row) Table {
	t, columns := newTable("ll", "Setting", r.Label()), []*results.Row{r}
	if base := r.Workload.Baseline; base != r && !base.Strategy.Tunes() {
		t, columns = newTable("lll", "Setting", r.Label(), "The baseline, "+base.Label()), append(columns, base)
	}
	for column, one := range columns {
		kind := phrase.Fact{Label: "Scaling", Text: phrase.Sentence(one.Settings.Hint()) + "."}
		for _, fact := range slices.Concat([]phrase.Fact{kind}, phrase.Settings(one)) {
			free := func(row Row) bool { return row.Cells[0] == fact.Label && row.Cells[1+column] == "" }
			if !slices.ContainsFunc(t.Rows, free) {
				t.Add(append([]string{fact.Label}, make([]string, len(columns))...)...)
			}
			t.Rows[slices.IndexFunc(t.Rows, free)].Cells[1+column] = fact.Text
		}
	}
	return t
}

func slo(w *results.Workload) string {
	text := phrase.Sentence(phrase.SLOs(w)) + ". Every choice is tuned to its cheapest setting that keeps it"
	if w.HasOutlook() {
		text += " with a chance of " + units.Percent(w.Confidence)
	}
	return text + ", unless its settings were given."
}

// outlook has the ranking by the futures. A row that was not tried on them is only in the table of the trace.
func (d planWriter) outlook(w *results.Workload) {
	d.Chart(charts.Outlook(w))
	t := newTable("rnnrrrr", "Rank", "Engine", "Strategy", "Chance of meeting the SLO", "Median annual cost",
		"P10 to P90", "Median against the baseline")
	for _, r := range w.Rows {
		if c := phrase.Row(r); r.Outlook != nil {
			t.addRow(r, "", c.Rank, c.Engine, c.Strategy, c.Chance, c.Median, c.Range, c.AgainstBaseline)
		}
	}
	d.Table(t)
	d.Note("A future is one plausible next period of traffic, which the tuning did not use. Half of them cost less " +
		"than the median, a tenth less than P10 and a tenth more than P90. Choices are ranked by the median.")
	d.Text("Any figure below that is not called a median is for the trace: your traffic, replayed as it was given.")
}

func (d planWriter) cost(w *results.Workload) {
	if w.HasOutlook() {
		d.outlook(w)
	}
	price := func(f results.Figure) string { return phrase.Price(w.Currency, f) }
	d.Chart(charts.Cost(w))
	d.Note("Used is ready GPUs doing work, and headroom is ready GPUs held spare. " +
		"Starting and draining GPUs are billed but take no new requests." + phrase.Foresight(w))
	t := newTable("rnnrrrrr", "Rank", "Engine", "Strategy", "In SLO", "Annual cost"+phrase.OnTheTrace(w),
		"Against the baseline", "A thousand requests", "A million tokens")
	for _, r := range w.Rows {
		c, unit := phrase.Row(r), r.UnitCosts()
		t.addRow(r, phrase.NotesInWords(r), c.Rank, c.Engine, c.Strategy, c.InSLO, c.Cost, c.OnTrace,
			price(unit.ThousandRequests), price(unit.MillionTokens))
	}
	d.Table(t)
	if best := w.Recommended(); best != nil {
		note := "Unit costs count only what was served within the SLO."
		if unit := best.UnitCosts(); unit.MillionInput.Known() {
			note += fmt.Sprintf(" Shared out by GPU time, the recommendation costs %s for a million input tokens "+
				"and %s for a million output tokens.", price(unit.MillionInput), price(unit.MillionOutput))
		}
		d.Note(note)
	}
	d.pools(w)
}

func (d planWriter) behaviour(w *results.Workload) {
	best := w.Rows[0]
	d.Text("The traffic has %s. Under %s: %s.",
		phrase.Traffic(w), best.Label(), cmp.Or(phrase.Scaling(best), "the fleet never changes"))
	for _, fact := range phrase.ReadAs(w) {
		d.Note(fact.Label + ": " + fact.Text)
	}
	d.eachPool(best, charts.Timeline)
	slack := "A fleet evens out bursts"
	if w.Classes != nil {
		slack += ", and a class with long limits can wait"
	}
	d.Note("Demand is in replicas at the rate that a lone one sustains. " + slack +
		", so demand can pass the ready replicas without a miss.")
	d.eachPool(best, charts.Zoom)
	if w.Baseline != best {
		d.Text("The baseline, for comparison:")
		d.eachPool(w.Baseline, charts.Timeline)
	}
	if w.Stress != nil {
		d.stress(w)
	}
}

func (d planWriter) stress(w *results.Workload) {
	d.Text("To test the settings, they were replayed unchanged on other draws of the trace and on heavier ones.")
	t := newTable("lrrlr", "Traffic", "In SLO", "Worst hour", "SLO", "Annual cost")
	for _, r := range slices.Concat(w.Stress.Seeds, w.Stress.Heavier) {
		name := fmt.Sprint("Drawn with seed ", r.Seed)
		if r.Growth > 0 {
			name = units.Percent(r.Growth) + " more"
		}
		verdict := "missed"
		if r.MeetsSLO {
			verdict = "met"
		}
		t.Add(name, units.Attained(r.Attainment), units.Attained(r.WorstHour), verdict, w.Currency.Amount(r.Annual))
	}
	d.Table(t)
}
