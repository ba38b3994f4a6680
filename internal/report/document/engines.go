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

// matrix sets the engines side by side.
func (d planWriter) matrix() {
	d.Section("Engine matrix")
	if len(d.Workloads) > 1 {
		d.winners()
	}
	for _, w := range d.Workloads {
		d.nameWorkload(w)
		d.choices(w)
	}
	d.Note("Each engine is set against the first, and the first against the second. " +
		"Jitter is the p99 gap between streamed chunks over the p50, where a probe measured it. " +
		"Too close to call means that the order would flip if each GPU bill moved by its profile's error.")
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
	t := newTable("nlnrlrrrr", "Engine", "Runs on", "Best strategy", cost, "Elasticity ratio", "Breakeven",
		"p99 TTFT", "p99 TPOT", "Jitter")
	for _, c := range w.Choices() {
		p, cells := c.Engine.Profile, phrase.Row(c.Row)
		hardware := strings.TrimSpace(phrase.Hardware(c.Engine.Engine) + " " + p.Provenance.Precision)
		breakeven := "none"
		if c.Breakeven != nil && c.Breakeven.Crosses() {
			breakeven = phrase.Hours(c.Breakeven.Seconds)
		}
		jitter := "n/a"
		if p.Provenance.Jitter > 0 {
			jitter = units.Number(p.Provenance.Jitter)
		}
		t.addRow(c.Row, phrase.Verdict(c), cells.Engine, hardware, cells.Strategy, cells.Ranked, cells.Elasticity,
			breakeven, cells.TTFT, phrase.P99(c.Row, c.Run.TPOT), jitter)
	}
	d.Table(t)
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
	if from.Error.Points > 0 {
		detail += " Error, " + phrase.Errors(from.Error) + "."
	}
	return Row{Detail: detail, Cells: []string{
		name, phrase.Origin(from.Throughput), phrase.Origin(from.KVCapacity), phrase.Origin(from.ColdStart),
		phrase.Percent(results.SpeedError(p)),
	}}
}
