package document

import (
	"fmt"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/catalog"
	"github.com/surgeplan/surgeplan/internal/report/charts"
	"github.com/surgeplan/surgeplan/internal/report/phrase"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/model"
)

// forArchitect sets the engines side by side.
func (d planWriter) forArchitect() {
	d.Page("For the architect: the engines compared")
	if len(d.Workloads) > 1 {
		d.winners()
	}
	d.eachWorkload("Each engine at its best", d.choices)
	if slices.ContainsFunc(d.Workloads, hasRivals) {
		d.Note("Each engine is set against the first, and the first against the second. " +
			"Too close to call means that the order would flip if each GPU bill moved by its profile's error.")
	}
	d.eachWorkload("Elasticity and breakeven", d.elasticity)
	if !d.Estimated() {
		d.eachWorkload("Latency", d.latency)
	}
	d.profiles()
}

func hasRivals(w *results.Workload) bool { return len(w.Engines) > 1 }

func (d planWriter) elasticity(w *results.Workload) {
	t := newTable("nrrl", "Engine", "Cold start", "Sustained output tokens a second", "Elasticity ratio")
	for _, c := range w.Choices() {
		for _, pool := range c.EachPool() {
			t.addRow(c.Row, "", poolName(c.Engine.Name, pool.Role.String()), units.Duration(pool.ColdStart),
				units.Count(pool.Engine.Capacity.TokenRate), phrase.Row(pool).Elasticity)
		}
	}
	d.Table(t)
	d.Note("The cold start includes any wait for a node. The sustained rate is what a lone replica serves of this " +
		"traffic within the SLO. The elasticity ratio is the cold start over the mean spike. " +
		"Above 0.10, new replicas come too late, so spare ones must be kept running.")
	if !hasRivals(w) {
		d.Text("There is no breakeven, since only one engine was planned.")
		return
	}
	d.Text("The breakeven is how long a replica must live before a faster engine makes up for its slower start. " +
		"Faster here means more tokens for the same money.")
	d.Chart(charts.Breakeven(w))
	d.Points(phrase.Overtakings(w, phrase.BestRows))
}

func (d planWriter) latency(w *results.Workload) {
	d.classes(w)
	for _, c := range charts.Latencies(w) {
		d.Chart(c)
	}
	d.Note("TTFT is the wait for the first token, and TPOT the time for each further one. " +
		"At the 99th percentile, one request in a hundred is slower.")
}

// winners has a row for each engine and a column for each workload.
func (d planWriter) winners() {
	t := newTable(strings.Repeat("n", 1+len(d.Workloads)), "Engine")
	for i, e := range d.Scenario.Engines {
		t.Rows = append(t.Rows, Row{Cells: []string{e.Name}, Colour: charts.EngineColour(i).Hex()})
	}
	for _, w := range d.Workloads {
		t.Header = append(t.Header, w.Name)
		cells := slices.Repeat([]string{"not its engine"}, len(t.Rows))
		for rank, c := range w.Choices() {
			text := w.Currency.Amount(c.Expected()) + ", " + c.Strategy.Name
			if c.Outlook != nil {
				text = "median " + text
			}
			switch {
			case !c.MeetsSLO:
				text = "misses the SLO"
			case c.Doubtful():
				text = "only a " + phrase.Row(c.Row).Chance + " chance"
			case rank == 0:
				text += " (cheapest)"
			case c.TooClose:
				text += " (too close to call)"
			}
			cells[c.Engine.Order] = text
		}
		for i, cell := range cells {
			t.Rows[i].Cells = append(t.Rows[i].Cells, cell)
		}
	}
	d.Table(t)
}

func (d planWriter) choices(w *results.Workload) {
	cost := "Annual cost"
	if w.HasOutlook() {
		cost = "Median annual cost"
	}
	t := newTable("nlnrlrrr", "Engine", "Runs on", "Best strategy", cost, "Elasticity ratio", "Breakeven",
		"p99 TTFT", "p99 TPOT")
	for _, c := range w.Choices() {
		p, cells := c.Engine.Profile, phrase.Row(c.Row)
		hardware := strings.TrimSpace(phrase.Hardware(c.Engine.Engine) + " " + p.Provenance.Precision)
		verdict := phrase.Verdict(c)
		if !c.MeetsSLO {
			verdict = "No strategy meets the SLO: " + c.WhyInWords()
		}
		if w.Classes != nil {
			verdict += " Its latencies are of all classes together; each class's are below."
		}
		t.addRow(c.Row, verdict, cells.Engine, hardware, cells.Strategy, cells.Ranked, cells.Elasticity,
			breakevenOf(c.Engine.Name, c.Breakeven), cells.TTFT, phrase.P99(c.Row, c.Run.TPOT))
	}
	d.Table(t)
}

// breakevenOf is an engine's side of a breakeven. A bare "0 h" would read as if the slower one paid at once.
func breakevenOf(engine string, b *results.Breakeven) string {
	if b == nil || !b.Crosses() {
		return "none"
	}
	text := phrase.Hours(b.Seconds)
	if b.Outcome == model.FromStart && b.Faster == engine {
		text = "always ahead"
	} else if b.Outcome == model.FromStart {
		text = "never"
	}
	if b.Split {
		text += " (ideal pools)"
	}
	return text
}

func (d planWriter) prices() {
	rate := func(price float64) string {
		if price == 0 {
			return "none"
		}
		return d.Scenario.Currency.Rate(price)
	}
	d.Heading("Prices, for a GPU-hour")
	t := newTable("nrrrl", "GPU", "On demand", "Reserved", "Spot", "Source")
	for _, e := range d.Scenario.Pools() {
		gpu := strings.ToUpper(e.Profile.GPU)
		if slices.ContainsFunc(t.Rows, func(r Row) bool { return r.Cells[0] == gpu }) {
			continue
		}
		source := "The scenario"
		if e.BuiltInPrice {
			source = "On demand: " + catalog.PriceSource
		}
		if e.Price.Reserved > 0 {
			source += fmt.Sprintf("; reserved for %s, %s in advance",
				units.Plural(e.Price.TermMonths, "month"), units.Percent(e.Price.Upfront))
		}
		t.Add(gpu, rate(e.Price.OnDemand), rate(e.Price.Reserved), rate(e.Price.Spot), source)
	}
	d.Table(t)
}

func (d planWriter) profiles() {
	d.Heading("Profiles")
	t := newTable("nlllr", "Engine", "Speed", "KV capacity", "Cold start", "Error allowed for")
	for i, e := range d.Scenario.Engines {
		for place, pool := range e.Pools() {
			row := profileRow(poolName(e.Name, e.RoleAt(place).String()), pool.Profile)
			row.Colour = charts.EngineColour(i).Hex()
			t.Rows = append(t.Rows, row)
		}
	}
	d.Table(t)
}

func profileRow(name string, p *model.Profile) Row {
	from := p.Provenance
	detail := fmt.Sprintf("%s. Source: %s.", phrase.Deployment(p), phrase.Source(from))
	if from.Error.Points > 0 && from.Throughput == model.Assumed {
		detail += " Error of such estimates elsewhere, " + phrase.Errors(from.Error) + "."
	} else if from.Error.Points > 0 {
		detail += " Error, " + phrase.Errors(from.Error) + "."
	}
	if from.Jitter > 0 {
		detail += " Its jitter, the p99 gap between streamed chunks over the p50, is " + units.Number(from.Jitter) + "."
	}
	return Row{Detail: detail, Cells: []string{
		name, phrase.Origin(from.Throughput), phrase.Origin(from.KVCapacity), phrase.Origin(from.ColdStart),
		phrase.Percent(results.SpeedError(p)),
	}}
}
