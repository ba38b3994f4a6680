package finance

import "slices"

// Spend is what some months of one path use under some contracts, or a weighted sum of those.
type Spend struct {
	Needs []Need // by demand
	// These are by market.
	OnDemandHours []float64 // beyond the contracts, without rollouts
	Unused        []float64 // the contracts' dollars that paid for idle GPUs
}

func (m *Model) newSpend() *Spend {
	n := len(m.Markets)
	return &Spend{Needs: m.newNeeds(), OnDemandHours: make([]float64, n), Unused: make([]float64, n)}
}

func (s *Spend) add(other *Spend, weight float64) {
	addNeeds(s.Needs, other.Needs, weight)
	for i := range s.Unused {
		s.OnDemandHours[i] += weight * other.OnDemandHours[i]
		s.Unused[i] += weight * other.Unused[i]
	}
}

// Sum adds up the workloads' needs in one market.
func (s *Spend) Sum(market int) (hours, rolloutHours, spotHours float64) {
	for _, n := range s.Needs {
		hours += n.Hours[market]
		rolloutHours += n.RolloutHours[market]
		spotHours += n.SpotHours[market]
	}
	return hours, rolloutHours, spotHours
}

// Outside adds up the workloads' dollars that no GPU price changes.
func (s *Spend) Outside() (dollars float64) {
	for _, n := range s.Needs {
		dollars += n.Outside
	}
	return dollars
}

// variable is the dollars that are paid only as they are used.
func (m *Model) variable(s *Spend) float64 {
	dollars := s.Outside()
	for i, market := range m.Markets {
		_, rollouts, spot := s.Sum(i)
		dollars += (s.OnDemandHours[i]+rollouts)*market.Price.OnDemand + spot*market.Price.Spot
	}
	return dollars
}

// holdings is the contracts of a plan, by market: those from before it, which are used first, and its purchases.
type holdings [][2]Contracts

func (m *Model) holdingsWith(purchases Contracts) (h holdings) {
	for _, market := range m.Markets {
		h = append(h, [2]Contracts{m.Paid.On(market.GPU), purchases.On(market.GPU)})
	}
	return h
}

// certain is a month's dollars that are paid whatever the traffic.
func (m *Model) certain(month int, h holdings) float64 {
	dollars := m.Fixed().Dollars() / MonthsAYear
	for _, layers := range h {
		for _, layer := range layers {
			_, cost := layer.In(month)
			dollars += cost
		}
	}
	return dollars
}

// Fixed is a year's fixed costs, with each engine counted once.
func (m *Model) Fixed() (sum Cents) {
	for i, d := range m.Demands {
		if !slices.ContainsFunc(m.Demands[:i], func(other Demand) bool { return other.Engine == d.Engine }) {
			sum += d.Fixed
		}
	}
	return sum
}

func (m *Model) spendIn(month int, p path, h holdings) *Spend {
	l, s := m.loadIn(month, p), m.newSpend()
	addNeeds(s.Needs, l.needs, 1.0/MonthsAYear)
	for i, curve := range l.curves {
		// A short trace is seldom repeated a whole number of times, so the hours are the workloads' own.
		left, _, _ := s.Sum(i)
		below := 0.0
		for _, layer := range h[i] {
			gpus, dollars := layer.In(month)
			if gpus == 0 {
				continue
			}
			used := min(left, curve.between(below, below+gpus)*HoursAMonth)
			s.Unused[i] += dollars * max(0, 1-used/(gpus*HoursAMonth))
			left -= used
			below += gpus
		}
		s.OnDemandHours[i] = left
	}
	return s
}

// Outcome is one path over some months.
type Outcome struct {
	Growth float64
	Total  Cents
	*Spend
	monthly []float64 // the dollars of each month
}

func (m *Model) outcome(first, last int, p path, h holdings) Outcome {
	o := Outcome{Growth: p.growth, Spend: m.newSpend()}
	for month := first; month <= last; month++ {
		s := m.spendIn(month, p, h)
		o.add(s, 1)
		o.monthly = append(o.monthly, m.certain(month, h)+m.variable(s))
	}
	o.Total = FromDollars(sumOf(o.monthly))
	return o
}
