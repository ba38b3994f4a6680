package results

import (
	"cmp"
	"slices"

	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/scenario"
)

// APIComparison sets hosting a workload against buying the same tokens.
type APIComparison struct {
	Price       scenario.APIPrice
	CachedShare float64       // of the input tokens, which get the price of cached input
	Annual      finance.Cents // of today's tokens, at the API's prices
	All         Move
	Peaks       *PeakMove // nil if it was not tried, or if no fleet that sends any request away meets the SLO

	// Crossover is the multiple of today's traffic above which hosting is cheaper, or zero if Points show none.
	Crossover float64
	Points    []Volume // in the order tried
}

// Move is the whole budget if some traffic went to an API, with the purchases planned again.
type Move struct {
	Budget finance.Cents `json:"budget"`
	Change finance.Cents `json:"change"` // from the headline
}

// Whole is the change between the two budgets as they are printed.
func (m Move) Whole() finance.Cents {
	return finance.Change{From: m.Budget - m.Change, To: m.Budget}.Whole()
}

// NamedMove is one among all that were tried.
type NamedMove struct {
	Move
	Workload  string // empty for all that have an API
	PeaksOnly bool
}

// Moves lists every way of using an API that was tried, the cheapest first.
func (p *Plan) Moves() (all []NamedMove) {
	for _, w := range p.Workloads {
		if w.API == nil {
			continue
		}
		all = append(all, NamedMove{Move: w.API.All, Workload: w.Name})
		if w.API.Peaks != nil {
			all = append(all, NamedMove{Move: w.API.Peaks.Move, Workload: w.Name, PeaksOnly: true})
		}
	}
	if len(all) > 0 && p.Forecast.AllToAPI != nil {
		all = append(all, NamedMove{Move: *p.Forecast.AllToAPI})
	}
	slices.SortStableFunc(all, func(a, b NamedMove) int { return cmp.Compare(a.Change, b.Change) })
	return all
}

// PeakMove is a fixed fleet that sends what it has no room for to the API.
type PeakMove struct {
	Move
	Replicas      int     `json:"replicas"`
	MaxPerReplica int     `json:"max_per_replica"`
	Overflowed    float64 `json:"share_of_requests"`
}

// Volume is a multiple of today's traffic, with the recommendation tuned anew.
type Volume struct {
	Traffic  float64       `json:"traffic"`
	Hosted   finance.Cents `json:"hosted_annual_cost"` // what it adds to the other workloads' year
	API      finance.Cents `json:"api_annual_cost"`
	MeetsSLO bool          `json:"meets_slo"`
}

// HostingWins reports whether hosting meets the SLO for less.
func (v Volume) HostingWins() bool { return v.MeetsSLO && v.Hosted < v.API }

// APICost is a year of a multiple of the workload's tokens at its API's prices. The workload must have the comparison.
func (w *Workload) APICost(traffic float64) finance.Cents {
	return finance.FromDollars(w.apiDollars() * traffic)
}

func (w *Workload) apiDollars() float64 {
	price := w.API.Price
	input := price.Input + w.API.CachedShare*(price.CachedInput-price.Input)
	return finance.TokenCost(w.Totals.Input, w.Totals.Output, input, price.Output, w.Trace.Span)
}

func demandOf(m *finance.Model, w *Workload) finance.Demand {
	return m.Demands[slices.IndexFunc(m.Demands, func(d finance.Demand) bool { return d.Workload == w.Name })]
}

func budgetWith(m *finance.Model, replaced ...finance.Demand) finance.Cents {
	return m.With(replaced...).Forecast().Budget().Amortised
}

// repacked is the forecast's model with other replays on the shared nodes, one for each level, or with nil its own.
// A workload that they leave out stays in it, so that the whole futures are drawn as they are for the headline.
func (p *Plan) repacked(packed []Packed) *finance.Model {
	if packed == nil {
		return p.Forecast.Model
	}
	var levels []Level
	for i, l := range p.Forecast.Levels {
		levels = append(levels, newLevel(p.Scenario, l.Traffic, packed[i].onto(l.Rows)))
	}
	return modelOf(p.Scenario, levels)
}

// moveOf sends some workloads to their APIs.
func (p *Plan) moveOf(rest []Packed, workloads ...*Workload) Move {
	model := p.repacked(rest)
	var bought []finance.Demand
	for _, w := range workloads {
		bought = append(bought, demandOf(p.Forecast.Model, w).Bought(w.apiDollars()))
	}
	budget := budgetWith(model, bought...)
	return Move{Budget: budget, Change: budget - p.Headline()}
}

// CompareAPI prices a workload's tokens, and the budget if it moved. The plan must have its forecast.
// rest is the other workloads at each of its levels, replayed without this one. It is nil if they share no nodes.
func (p *Plan) CompareAPI(w *Workload, price scenario.APIPrice, cachedShare float64, rest []Packed) {
	w.API = &APIComparison{Price: price, CachedShare: cachedShare}
	w.API.Annual, w.API.All = w.APICost(1), p.moveOf(rest, w)
}

// CompareAllWithAPI moves the workloads that have a comparison at once, which can pay where no single move does.
func (p *Plan) CompareAllWithAPI(compared []*Workload, rest []Packed) {
	p.Forecast.AllToAPI = new(p.moveOf(rest, compared...))
}

// SetPeaks takes a workload's fixed fleet with an overflow, for each level of the forecast, and its replays beside the
// other workloads if they share nodes.
// Those were run on the traces only, so the recommendation that they are set against is taken on its traces too.
func (p *Plan) SetPeaks(w *Workload, rows []*Row, packed []Packed, replicas, maxPerReplica int) {
	f := p.Forecast
	hosted := demandOf(f.Model, w).OnTraces()
	peaks := hosted
	peaks.Levels = make([]finance.Uses, len(rows))
	own := slices.IndexFunc(f.Levels[0].Rows, func(r *Row) bool { return r.Workload.Name == w.Name })
	for i, l := range f.Levels {
		row, guide := rows[i], l.guide(own, f.Levels[0])
		if packed != nil {
			row = row.beside(packed[i][w.Name])
			guide = row
		}
		peaks.Levels[slices.Index(f.Model.Levels, l.Traffic)] = row.uses(l.Traffic, guide)
	}
	change := budgetWith(p.repacked(packed), peaks) - budgetWith(f.Model, hosted)
	w.API.Peaks = &PeakMove{
		Move:     Move{Budget: p.Headline() + change, Change: change},
		Replicas: replicas, MaxPerReplica: maxPerReplica, Overflowed: rows[0].Shares().Overflowed,
	}
}

// Crossover interpolates the traffic at which the costs are equal, between a volume where the API wins and one
// where hosting does.
func Crossover(below, above Volume) float64 {
	loss := float64(max(0, below.Hosted-below.API))
	gain := float64(above.API - above.Hosted)
	return below.Traffic + (above.Traffic-below.Traffic)*loss/(loss+gain)
}

// TokensAMonthAt is the tokens of a multiple of today's traffic.
func (w *Workload) TokensAMonthAt(traffic float64) float64 { return traffic * w.TokensAMonth() }
