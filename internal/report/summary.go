package report

import (
	"slices"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/report/charts"
	"github.com/surgeplan/surgeplan/internal/report/phrase"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/plots"
)

// Summary is a plan for the what-if page, in the terminal's words and the report's charts.
// It shares nothing with the plan, which may go on to be extended.
type Summary struct {
	Estimate         bool
	Currency         finance.Currency
	Workloads        []SummaryWorkload
	Budget, Warnings []string
	Assumptions      []string
	Cluster          []string
}

// SummaryWorkload is one workload's part of a Summary.
type SummaryWorkload struct {
	Name, Lead, Traffic, SLO string
	NoChoice                 string // why nothing is recommended, if so
	HasOutlook               bool
	Outlook                  []phrase.Fact
	Rows                     []SummaryRow
	Points                   []string
	Charts                   []SummaryChart // the first is of cost
}

// SummaryRow is a row of the ranking.
type SummaryRow struct {
	phrase.Cells
	Label, Notes, Colour  string
	Annual                results.Cost
	Recommended, MeetsSLO bool
}

// SummaryChart is a chart that is drawn only when it is asked for.
type SummaryChart struct {
	Kind, Title string
	Draw        func() (plots.Images, error)
}

// Best returns the recommended row, or nil.
func (w SummaryWorkload) Best() *SummaryRow {
	if !w.Rows[0].Recommended {
		return nil
	}
	return &w.Rows[0]
}

// Summarize sums a plan up.
func Summarize(p *results.Plan) *Summary {
	s := &Summary{Estimate: p.Quick, Currency: p.Scenario.Currency, Budget: phrase.Budget(p)}
	// The page labels an estimate itself, and has no flag to leave out.
	warnings := slices.DeleteFunc(p.AllWarnings(), func(w results.Warning) bool { return w.Code == diag.Estimate })
	s.Warnings = phrase.Warnings(s.Currency, warnings)
	s.Assumptions = phrase.Defaults(p)
	s.Cluster = phrase.Cluster(p.Cluster)
	for _, w := range p.Workloads {
		s.Workloads = append(s.Workloads, summarizeWorkload(p, w))
	}
	return s
}

// mostPoints keeps the list below a ranking to a screen.
const mostPoints = 2 * phrase.BestRows

func summarizeWorkload(p *results.Plan, w *results.Workload) SummaryWorkload {
	s := SummaryWorkload{
		Name: w.Name, SLO: phrase.SLOs(w), Traffic: phrase.Traffic(w),
		Lead: phrase.Recommendation(w) + phrase.Optimistic(w) + phrase.CloseCalls(w) + phrase.Margin(p, w) +
			phrase.Foresight(w),
		Points:   slices.Concat(phrase.Stress(w), phrase.UnitCost(w), phrase.Routing(w), phrase.API(w)),
		Charts:   summaryCharts(w, p.Quick),
		NoChoice: phrase.Sentence(phrase.NoChoice(w)), HasOutlook: w.HasOutlook(),
		Outlook: slices.Concat(phrase.Splitting(w), phrase.Outlook(w), phrase.Sharing(w)),
	}
	s.Points = append(s.Points, phrase.Overtakings(w, mostPoints-len(s.Points))...)
	for _, r := range w.Rows {
		s.Rows = append(s.Rows, SummaryRow{
			Cells: phrase.Row(r), Label: r.Label(), Notes: phrase.NotesWithPools(r), Colour: charts.RowColour(r).Hex(),
			Annual: r.Cost(), Recommended: r == w.Recommended(), MeetsSLO: r.MeetsSLO,
		})
	}
	return s
}

func summaryCharts(w *results.Workload, estimate bool) (all []SummaryChart) {
	add := func(c charts.Chart) {
		if estimate { // a chart may be saved on its own
			c.Title = "Quick estimate. " + c.Title
		}
		all = append(all, SummaryChart{Kind: c.Name[0], Title: c.Title, Draw: c.Plot.Draw})
	}
	best := w.Rows[0]
	if w.HasOutlook() {
		add(charts.Outlook(w))
	}
	add(charts.Cost(w))
	if len(best.Run.Timeline.Bins) > 0 {
		for _, pool := range best.EachPool() {
			add(charts.Timeline(pool))
		}
	}
	add(charts.Breakeven(w))
	if !estimate {
		for _, pool := range best.EachPool() {
			add(charts.Zoom(pool))
		}
		for _, c := range charts.Latencies(w) {
			add(c)
		}
	}
	return all
}
