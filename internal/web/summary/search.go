package summary

import (
	"fmt"

	"github.com/surgeplan/surgeplan/internal/report/charts"
	"github.com/surgeplan/surgeplan/internal/report/phrase"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/internal/units"
)

// Search is the ways to deploy a model.
type Search struct {
	Traffic, SLO string // empty if no deployment was tuned
	Deployments  []Deployment
	BusiestDay   bool // the latencies are of that day alone
	HasChances   bool // some were judged on futures
	RuledOut     []string

	// These are of the winner, and empty without one.
	Facts       []phrase.Fact
	Pools       []Pool
	LaunchNotes []string
	Frontier    *Chart
	Timelines   []*Timeline
}

// Pool is the winner's replicas: all of them, or those of one role if it is split.
type Pool struct {
	Name, Role string
	Launch     string // empty if its engine's flags are not known
	Profile    []byte
}

func poolsOf(d *results.Deployment) (pools []Pool) {
	if !d.Split {
		return []Pool{{Name: d.Name, Launch: d.Launch.String(), Profile: d.Profile().TOML()}}
	}
	for _, p := range d.Pools {
		pools = append(pools, Pool{p.Name, p.Role, p.Launch.String(), p.Profile.TOML()})
	}
	return pools
}

// Deployment is a row of a search's ranking.
type Deployment struct {
	Rank, Label, Cost, Chance string
	TTFT, TPOT, Speed, Notes  string
	Settings                  string
	Wins, Eligible            bool
}

// OfSearch sums a search up.
func OfSearch(found *results.Search) *Summary {
	s := &Summary{
		Assumptions: found.Assumptions, Search: &Search{BusiestDay: found.BusiestDay},
		Charts: map[string]*Chart{}, Timelines: map[string]*Timeline{},
	}
	s.Headline = Card{
		Title: "No recommendation", Choice: "No deployment meets the SLO surely enough",
		Verdict: "The reasons are below. Try other GPUs, a lower precision or a looser SLO",
	}
	for _, d := range found.Warnings {
		s.Warnings = append(s.Warnings, results.Warning{Diagnostic: d})
	}
	for i, d := range found.Deployments {
		w := d.Row().Workload
		s.Currency, s.Search.Traffic, s.Search.SLO = w.Currency, phrase.Traffic(w), phrase.SLO(w.SLO)
		s.Search.Deployments = append(s.Search.Deployments, deployment(i+1, d))
		s.Search.HasChances = s.Search.HasChances || d.Row().Outlook != nil
	}
	for _, r := range found.Rejected {
		s.Search.RuledOut = append(s.Search.RuledOut, r.Label()+": "+r.Why)
	}
	if found.Winner() != nil {
		s.addWinner(found)
	}
	return s
}

func (s *Summary) addWinner(found *results.Search) {
	d := found.Winner()
	s.Headline = rowCard("The cheapest deployment", d.Row())
	s.Headline.Choice = d.Label()
	s.Headline.Settings = "It scales with " + d.Row().Strategy.Name + ". " + s.Headline.Settings
	if d.Row().Static() {
		s.Headline.Settings = phrase.Scales(d.Row())
	}
	s.Search.Facts = []phrase.Fact{{
		Label: "Speed",
		Text: fmt.Sprintf("It is estimated from the model's size and not measured, so it may be off by %s. "+
			"Measure the deployment before you commit money.", units.Share(d.SpeedError())),
	}}
	if precise := found.AtFullPrecision(); precise != nil && precise != d {
		s.Search.Facts = append(s.Search.Facts, phrase.Fact{Label: "Precision", Text: fmt.Sprintf(
			"At the model's own precision, %s costs %s a year more.",
			precise.Label(), s.Currency.Amount(found.OverWinner(precise)))})
	}
	if verdict := phrase.SearchSplitting(found); verdict != "" {
		s.Search.Facts = append(s.Search.Facts, phrase.Fact{Label: "Separate prefill and decode pools", Text: verdict})
	}
	s.Search.Pools, s.Search.LaunchNotes = poolsOf(d), d.LaunchNotes
	s.Search.Frontier = s.chart("search", charts.Frontier(found))
	for _, pool := range d.Row().EachPool() {
		s.Search.Timelines = append(s.Search.Timelines, s.timeline("search", fleetTimeline(pool)))
	}
}

func deployment(rank int, d *results.Deployment) Deployment {
	r := d.Row()
	out := Deployment{
		Rank: "-", Label: d.Label(), Cost: r.Workload.Currency.Amount(d.Annual), Chance: phrase.Row(r).Chance,
		TTFT: p95(d.TTFT), TPOT: p95(d.TPOT), Speed: "±" + units.Share(d.SpeedError()),
		Notes: r.Strategy.Name + "; " + withoutSettings(phrase.Notes(r), r), Settings: phrase.Scales(r),
		Wins: rank == 1 && d.Eligible(), Eligible: d.Eligible(),
	}
	if d.Eligible() {
		out.Rank = fmt.Sprint(rank)
	}
	if d.Sketched() {
		out.Cost = "≈ " + r.Workload.Currency.Amount(d.Rounded())
	}
	if d.Lower() {
		out.Notes = "LOWER PRECISION; " + out.Notes
	}
	return out
}

func p95(l stats.Latency) string {
	if l.Count == 0 {
		return "unknown"
	}
	return units.Duration(l.P95)
}
