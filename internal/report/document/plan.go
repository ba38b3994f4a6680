package document

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/report/charts"
	"github.com/surgeplan/surgeplan/internal/report/phrase"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/units"
)

// planWriter builds the report that is forwarded.
type planWriter struct {
	*Document
	*results.Plan
}

// Plan has the answer first and the small print last.
func Plan(p *results.Plan) *Document {
	d := planWriter{Document: newDocument("GPU capacity plan", p.Quick), Plan: p}
	if p.BudgetAdds() {
		d.firstPage()
		d.budgetInDetail()
		d.Section("What to run")
	}
	d.answer()
	d.cluster()
	d.eachWorkload("Cost", d.cost)
	if p.Forecast != nil && !p.BudgetAdds() {
		d.commitments()
		d.months()
	}
	d.eachWorkload("Behaviour over time", d.behaviour)
	if !p.Estimated() {
		d.eachWorkload("Latency", d.latency)
	}
	d.eachWorkload("Elasticity and breakeven", d.elasticity)
	d.matrix()
	d.Section("Assumptions, provenance and warnings")
	d.Points(phrase.Assumptions(p))
	d.prices()
	d.profiles()
	d.List("Warnings", phrase.Warnings(p.Scenario.Currency, p.AllWarnings()))
	return d.Document
}

func (d planWriter) answer() {
	for _, w := range d.Workloads {
		lead := phrase.Recommendation(w)
		if w.Recommended() == w.Baseline && w.AgainstToday().Whole() == 0 {
			lead += " That is also the baseline, so there is nothing to save."
		}
		d.Lead(lead + phrase.Optimistic(w) + phrase.CloseCalls(w) + phrase.Margin(d.Plan, w))
		d.Points(slices.Concat(phrase.Labelled(phrase.Splitting(w)), phrase.Labelled(phrase.Outlook(w)),
			phrase.Labelled(phrase.Sharing(w)), basis(w),
			phrase.UnitCost(w), phrase.Stress(w), phrase.Routing(w), phrase.API(w)))
	}
	if !d.BudgetAdds() {
		d.List("Budget", phrase.Budget(d.Plan))
		d.cautions()
	}
}

func (d planWriter) cautions() {
	if d.Quick {
		d.Note("These figures are a quick estimate, and were not tested on other traffic. " +
			"Ask for an exact plan before you commit money.")
	}
	if len(d.Warnings) > 0 {
		d.Note("These figures are simulated. Read the " + units.Plural(len(d.Warnings), "warning") +
			" at the end before spending on them.")
	}
}

// basis gives the SLO, and the two things that every amount is a multiple of.
func basis(w *results.Workload) []string {
	slo := "The SLO is " + phrase.SLOs(w) +
		". Every choice is tuned to its cheapest setting that keeps it, unless its settings were given."
	if w.HasOutlook() {
		slo = "The SLO is " + phrase.SLOs(w) + ". Every choice is tuned to its cheapest setting that keeps it " +
			"with a chance of " + units.Percent(w.Confidence) + ", unless its settings were given."
	}
	best := w.Recommended()
	if best == nil {
		return []string{slo}
	}
	scale := "The year is scaled up from " + units.Duration(w.Trace.Span) + " of traffic."
	for _, own := range best.ByGPU() {
		e, source := own.Engine, ""
		if e.BuiltInPrice {
			source = ", a market median and not your own price"
		}
		scale += fmt.Sprintf(" One %s costs %s an hour on demand%s.",
			strings.ToUpper(e.Profile.GPU), w.Currency.Rate(e.Price.OnDemand), source)
	}
	return []string{slo, scale}
}

func (d planWriter) eachWorkload(section string, write func(*results.Workload)) {
	d.Section(section)
	for _, w := range d.Workloads {
		d.nameWorkload(w)
		write(w)
	}
}

func (d planWriter) nameWorkload(w *results.Workload) {
	if len(d.Workloads) > 1 {
		d.Heading(w.Name)
	}
}

// addRow appends a line in the colour of a plan's row.
func (t *Table) addRow(r *results.Row, detail string, cells ...string) {
	strong := r == r.Workload.Recommended()
	t.Rows = append(t.Rows, Row{Cells: cells, Strong: strong, Colour: charts.RowColour(r).Hex(), Detail: detail})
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
		t.addRow(r, phrase.Notes(r)+phrase.FeatureNotes(r), c.Rank, c.Engine, c.Strategy, c.InSLO, c.Cost, c.OnTrace,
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
	if w.API != nil {
		d.Chart(charts.API(w))
	}
}

func (d planWriter) behaviour(w *results.Workload) {
	best := w.Rows[0]
	d.Text("The traffic has %s. Under %s: %s.",
		phrase.Traffic(w), best.Label(), cmp.Or(phrase.Scaling(best), "the fleet never changes"))
	for _, fact := range phrase.ReadAs(w) {
		d.Note(fact.Label + ": " + fact.Text)
	}
	d.eachPool(best, charts.Timeline)
	d.Note("Demand is in replicas at the rate that a lone one sustains. " +
		"A fleet evens out bursts, so demand can pass the ready replicas without a miss.")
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
		name := fmt.Sprint("Seed ", r.Seed)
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

func (d planWriter) latency(w *results.Workload) {
	d.classes(w)
	for _, c := range charts.Latencies(w) {
		d.Chart(c)
	}
	d.Note("TTFT is the wait for the first token, and TPOT the time for each further one. " +
		"At the 99th percentile, one request in a hundred is slower.")
}

func (d planWriter) elasticity(w *results.Workload) {
	t := newTable("nrrl", "Engine", "Cold start", "A replica's tokens a second", "Elasticity ratio")
	for _, c := range w.Choices() {
		for _, pool := range c.EachPool() {
			t.addRow(c.Row, "", poolName(c.Engine.Name, pool.Role.String()), units.Duration(pool.ColdStart),
				units.Count(pool.Engine.Capacity.TokenRate), phrase.Row(pool).Elasticity)
		}
	}
	d.Table(t)
	d.Note("The elasticity ratio is the cold start over the mean spike. " +
		"Above 0.10, new replicas come too late, so spare ones must be kept running. " +
		"The breakeven is how long a replica must live before a faster engine makes up for its slower start.")
	d.Chart(charts.Breakeven(w))
	d.Points(phrase.Overtakings(w, phrase.BestRows))
}
