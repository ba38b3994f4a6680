package results

import (
	"cmp"
	"slices"

	"github.com/surgeplan/surgeplan/internal/finance"
)

// PremiseKind is something that a budget takes to be so.
type PremiseKind int

// The kinds. docs/results.md gives the rule for each amount.
const (
	TrafficPremise PremiseKind = iota
	PricePremise
	SpeedPremise
	GrowthPremise
	BurstsPremise
	RouterPremise
	ColdStartPremise
)

// How far off a premise is supposed to be, where nothing measures that. These are round figures.
const (
	trafficDoubt      = 0.2
	builtInPriceDoubt = 0.2
	ownPriceDoubt     = 0.1
)

// Premise is an assumption of the budget, and what the budget would rise by if it were wrong.
type Premise struct {
	Kind   PremiseKind
	Share  float64 // by which it is supposed to be off, if that is a share
	Amount finance.Cents
	// Breaks is set if the SLO could then not be met, which matters more than any amount.
	Breaks bool
}

// Premises lists the assumptions of a plan with a forecast, those that matter most first. There are three or more.
func (p *Plan) Premises() []Premise {
	f := p.Forecast
	priceDoubt := ownPriceDoubt
	if len(p.BuiltInPrices()) > 0 {
		priceDoubt = builtInPriceDoubt
	}
	speedDoubt := p.meanSpeedError()
	all := []Premise{
		p.trafficPremise(),
		{Kind: PricePremise, Share: priceDoubt, Amount: finance.FromDollars(priceDoubt * f.AtOpenPrices().Dollars())},
		{Kind: SpeedPremise, Share: speedDoubt, Amount: f.MoreIf(speedDoubt)},
	}
	if !f.Growth.Certain() {
		all = append(all, Premise{Kind: GrowthPremise, Share: f.Growth.High, Amount: f.MoreAtGrowth(f.Growth.High)})
	}
	all = append(all, p.rowPremises()...)
	slices.SortStableFunc(all, func(a, b Premise) int {
		return cmp.Or(falseFirst(!a.Breaks, !b.Breaks), cmp.Compare(b.Amount, a.Amount))
	})
	return all
}

// trafficPremise takes a replay of heavier traffic where that is the whole budget's, and otherwise the forecast's rule.
func (p *Plan) trafficPremise() Premise {
	best := p.Budget.Rows[0]
	alone := len(p.Workloads) == 1 && p.Cluster == nil && p.Forecast.Growth == finance.Growth{}
	if s := best.Workload.Stress; s != nil && alone {
		near := func(r Replay) bool { return r.Growth >= trafficDoubt && r.Growth <= 1.5*trafficDoubt && r.MeetsSLO }
		if i := slices.IndexFunc(s.Heavier, near); i >= 0 {
			r := s.Heavier[i]
			return Premise{Kind: TrafficPremise, Share: r.Growth, Amount: max(0, r.Annual-best.Bill.Annual)}
		}
	}
	return Premise{Kind: TrafficPremise, Share: trafficDoubt, Amount: p.Forecast.MoreIf(trafficDoubt)}
}

// rowPremises adds up what the further runs of each recommendation found, at today's traffic.
func (p *Plan) rowPremises() []Premise {
	bursts, router, start := Premise{Kind: BurstsPremise}, Premise{Kind: RouterPremise}, Premise{Kind: ColdStartPremise}
	for _, r := range p.Budget.Rows {
		w := r.Workload
		if b := w.Bursts; b != nil {
			bursts.add(b.Bursty.Annual-w.Recommended().Expected(), b.Bursty.MeetsSLO)
		}
		if w.Routing != nil && w.Routing.Service != nil {
			router.add(w.Routing.Service.Annual-w.Recommended().Expected(), w.Routing.Service.MeetsSLO)
		}
		start.add(r.Bill.Parts[finance.Starting], true)
	}
	harmless := func(p Premise) bool { return p.Amount <= 0 && !p.Breaks }
	return slices.DeleteFunc([]Premise{bursts, router, start}, harmless)
}

func (p *Premise) add(amount finance.Cents, meetsSLO bool) {
	p.Amount += max(amount, 0)
	p.Breaks = p.Breaks || !meetsSLO
}

// meanSpeedError weighs each profile's error by the cost of the rows that run it.
func (p *Plan) meanSpeedError() float64 {
	var sum, weights float64
	for _, r := range p.Budget.Rows {
		weight := max(r.Expected().Dollars(), 1)
		sum += weight * r.Engine.SpeedError()
		weights += weight
	}
	return sum / weights
}

// BuiltInPrices lists the types of GPU in the budget for which the scenario gave no price.
func (p *Plan) BuiltInPrices() (gpus []string) {
	for _, r := range p.Budget.Rows {
		for _, pool := range r.Engine.Pools() {
			if gpu := pool.Profile.GPU; pool.BuiltInPrice && !slices.Contains(gpus, gpu) {
				gpus = append(gpus, gpu)
			}
		}
	}
	return gpus
}

// NotableAmount is the least that counts as a risk to the year's cost.
func (p *Plan) NotableAmount() finance.Cents {
	return finance.FromDollars(notable * p.Budget.Cost().Expected().Dollars())
}

// GraveWarnings lists the warnings about a recommendation that put a tenth or more of the year's cost in doubt,
// the gravest first.
func (p *Plan) GraveWarnings() []Warning {
	least := p.NotableAmount()
	return slices.DeleteFunc(p.AllWarnings(), func(w Warning) bool { return !w.OnFirstRow || w.Annual < least })
}
