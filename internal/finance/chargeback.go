package finance

// LineKind is a way of paying.
type LineKind string

// The kinds of line, besides those of contracts.
const (
	OnDemandLine LineKind = "on demand"
	SpotLine     LineKind = "spot"
	OutsideLine  LineKind = "standby and API"
	FixedLine    LineKind = "fixed costs"
)

// Line is one way in which the budget is spent.
type Line struct {
	Kind   LineKind `json:"kind"`
	GPU    string   `json:"gpu,omitempty"`
	Amount Cents    `json:"amount"`
}

// Lines divides the budget by how it is paid. It leaves out those that come to nothing.
func (f *Forecast) Lines() (lines []Line) {
	var dollars []float64
	add := func(kind LineKind, gpu string, amount float64) {
		if amount >= negligible {
			lines = append(lines, Line{Kind: kind, GPU: gpu})
			dollars = append(dollars, amount)
		}
	}
	year := f.Budget()
	for _, kind := range []ContractKind{Owned, Signed, Planned} {
		for _, market := range f.Markets {
			add(LineKind(kind), market.GPU, f.committed(market.GPU, func(c Contract) bool { return c.Kind == kind }))
		}
	}
	for i, market := range f.Markets {
		_, rollouts, spot := year.Typical.Sum(i)
		add(OnDemandLine, market.GPU, year.Stretch*(year.Typical.OnDemandHours[i]+rollouts)*market.Price.OnDemand)
		add(SpotLine, market.GPU, year.Stretch*spot*market.Price.Spot)
	}
	add(OutsideLine, "", year.Stretch*year.Typical.Outside())
	add(FixedLine, "", f.Fixed().Dollars())
	for i, amount := range Round(year.Amortised, dollars) {
		lines[i].Amount = amount
	}
	return lines
}

// committed is the first year's dollars of some of a GPU type's contracts.
func (f *Forecast) committed(gpu string, counts func(Contract) bool) (dollars float64) {
	for _, c := range f.Contracts().On(gpu) {
		if counts(c) {
			dollars += c.Monthly() * float64(c.MonthsWithin(1, MonthsAYear))
		}
	}
	return dollars
}

// Committed is the first year's dollars of all of a GPU type's contracts.
func (f *Forecast) Committed(gpu string) float64 {
	return f.committed(gpu, func(Contract) bool { return true })
}

// Charge is one workload's part of the budget.
type Charge struct {
	Workload string `json:"workload"`
	GPUs     Cents  `json:"gpus"`         // the GPU-hours that it holds, at their type's mean price
	Other    Cents  `json:"other"`        // its own spot GPUs, rollouts, standby nodes and API
	Fixed    Cents  `json:"fixed_costs"`  // its share of its engine's
	Waste    Cents  `json:"shared_waste"` // its share of the GPUs that are paid for and that nobody holds
	Total    Cents  `json:"total"`
}

// Chargeback divides the budget among the workloads, to the cent.
// A type's waste is shared by its GPU-hours, and equally if nobody uses the type.
// An engine's fixed costs are shared equally by its workloads.
func (f *Forecast) Chargeback() []Charge {
	const gpus, other, fixed, waste, columns = 0, 1, 2, 3, 4
	year := f.Budget()
	spend := year.Typical
	dollars := make([]float64, columns*len(f.Demands))
	for w, d := range f.Demands {
		own, need := dollars[w*columns:], spend.Needs[w]
		own[other] = year.Stretch * need.Outside
		own[fixed] = d.Fixed.Dollars() / float64(f.Sharers(d.Engine))
		for i, market := range f.Markets {
			share, price := f.ShareOf(w, i), market.Price
			used := f.Committed(market.GPU) - spend.Unused[i] + year.Stretch*spend.OnDemandHours[i]*price.OnDemand
			own[gpus] += share * used
			own[waste] += share * spend.Unused[i]
			own[other] += year.Stretch * (need.RolloutHours[i]*price.OnDemand + need.SpotHours[i]*price.Spot)
		}
	}
	cents := Round(year.Amortised, dollars)
	charges := make([]Charge, len(f.Demands))
	for w, d := range f.Demands {
		own := cents[w*columns:]
		charges[w] = Charge{
			Workload: d.Workload, GPUs: own[gpus], Other: own[other], Fixed: own[fixed], Waste: own[waste],
			Total: own[gpus] + own[other] + own[fixed] + own[waste],
		}
	}
	return charges
}

// ShareOf is a demand's share of a market's GPU-hours in the budget.
func (f *Forecast) ShareOf(demand, market int) float64 {
	spend := f.Budget().Typical
	if hours, _, _ := spend.Sum(market); hours > 0 {
		return spend.Needs[demand].Hours[market] / hours
	}
	return 1 / float64(len(f.Demands))
}

// Sharers counts the workloads that run on an engine.
func (f *Forecast) Sharers(engine string) (count int) {
	for _, d := range f.Demands {
		if d.Engine == engine {
			count++
		}
	}
	return count
}

// Waste is the part of the budget that pays for GPUs that nobody holds.
func (f *Forecast) Waste() (sum Cents) {
	for _, c := range f.Chargeback() {
		sum += c.Waste
	}
	return sum
}
