package summary

import (
	"slices"
	"strconv"
	"strings"

	"github.com/surgeplan/surgeplan/internal/report/charts"
	"github.com/surgeplan/surgeplan/internal/report/phrase"
	"github.com/surgeplan/surgeplan/internal/results"
)

// Workload is one workload's comparison.
type Workload struct {
	Name, Traffic, SLO string
	Card               Card
	Today              *Card
	Patch              *Patch // nil without a manifest
	Charge             string // its part of the budget; empty until that is known
	Baseline           string // what to call it

	Remarks    string
	Settings   []phrase.Fact // of the first row, unless it is a fixed fleet
	Facts      []phrase.Fact
	HasOutlook bool
	Rows       []Row
	Points     []string
	Breakevens []string

	Timelines      []*Timeline
	CostCharts     []*Chart // one or more
	BreakevenChart *Chart
	LatencyCharts  []*Chart // none for an estimate
}

// Row is a row of the ranking.
type Row struct {
	phrase.Cells
	Label, Notes, Colour  string
	Settings              string
	Why                   string // it misses the SLO
	Annual                results.Cost
	Recommended, MeetsSLO bool
}

const (
	marginField  = "“Margin”"
	burstsAdvice = "An hour of request log would settle it: upload one under “How to read the file”."
)

func (s *Summary) workload(p *results.Plan, index int, w *results.Workload) *Workload {
	out := &Workload{
		Name: w.Name, SLO: phrase.SLOs(w), Traffic: phrase.Traffic(w), HasOutlook: w.HasOutlook(),
		Remarks: phrase.Optimistic(w) + phrase.CloseCalls(w) + phrase.Margin(p, w) + phrase.Foresight(w),
		Facts:   facts(w),
		Points: slices.Concat(
			phrase.StressNaming(w, marginField), phrase.UnitCost(w), phrase.Routing(w), phrase.API(w)),
	}
	if !w.Rows[0].Static() {
		out.Settings = phrase.Settings(w.Rows[0])
	}
	out.Baseline = "baseline"
	baseline := w.Baseline.Label()
	if w.Uncommitted != nil {
		baseline += " without new commitments"
	}
	if p.Scenario.Baseline.Strategy != "" {
		out.Today, baseline = todayCard(w), "today"
		if w.Uncommitted == nil { // else the ranking has it with commitments that it lacks today
			out.Baseline = "today"
		}
	}
	out.Card = recommendation(w, baseline)
	for _, r := range w.Rows {
		out.Rows = append(out.Rows, rankingRow(r, out.Baseline))
	}
	for _, b := range w.Breakevens {
		out.Breakevens = append(out.Breakevens, phrase.BreakevenOn(w, b))
	}
	s.addCharts(out, strconv.Itoa(index), w)
	return out
}

// facts is what else there is to say of a workload's first row.
func facts(w *results.Workload) (all []phrase.Fact) {
	if s := w.Splitting(); s != nil && s.Outcome == results.NotCompared {
		all = []phrase.Fact{{Label: "Splitting", Text: "To see whether it pays, tick an engine that is not split."}}
	} else {
		all = phrase.Splitting(w)
	}
	all = slices.Concat(all, phrase.Sharing(w), phrase.Checks(w, burstsAdvice))
	if happened := phrase.Scaling(w.Rows[0]); happened != "" {
		all = append(all, phrase.Fact{Label: "On your traffic", Text: happened + "."})
	}
	return all
}

func rankingRow(r *results.Row, baseline string) Row {
	w := r.Workload
	row := Row{
		Cells: phrase.Row(r), Label: r.Label(), Colour: charts.RowColour(r).Hex(),
		Settings: phrase.Scales(r), Notes: withoutSettings(phrase.NotesWithPools(r), r),
		Why: whyItMisses(r), Annual: r.Cost(), Recommended: r == w.Recommended(), MeetsSLO: r.MeetsSLO,
	}
	row.Notes += phrase.FeatureNotes(r)
	switch {
	case r == w.Baseline:
		row.AgainstBaseline = baseline
	case !r.MeetsSLO: // what does not do the job saves nothing
		row.AgainstBaseline = "-"
	}
	return row
}

// withoutSettings drops the short form of a row's settings from its notes, since the page spells them out.
func withoutSettings(notes string, r *results.Row) string {
	return strings.Replace(notes, r.Settings.Summary()+"; ", "", 1)
}

func (s *Summary) addCharts(out *Workload, group string, w *results.Workload) {
	if w.HasOutlook() {
		out.CostCharts = append(out.CostCharts, s.chart(group, charts.Outlook(w)))
	}
	out.CostCharts = append(out.CostCharts, s.chart(group, charts.Cost(w)))
	out.BreakevenChart = s.chart(group, charts.Breakeven(w))
	best := w.Rows[0]
	if !s.Estimate {
		for _, c := range charts.Latencies(w) {
			out.LatencyCharts = append(out.LatencyCharts, s.chart(group, c))
		}
	}
	for _, pool := range best.EachPool() {
		if len(pool.Run.Changes) > 0 {
			out.Timelines = append(out.Timelines, s.timeline(group, fleetTimeline(pool)))
		}
	}
	// The page draws these two itself, from a Timeline. They are kept for their addresses.
	if whole := best.EachPool()[0]; len(whole.Run.Timeline.Bins) > 0 {
		s.chart(group, charts.Timeline(whole))
		s.chart(group, charts.Zoom(whole))
	}
}
