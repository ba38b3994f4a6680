package finance

import (
	"cmp"
	"slices"
)

// MonthsAYear is the months of a year, which are all equally long here.
const MonthsAYear = 12

// Range is the amounts that a tenth, a half and nine tenths of some futures stay under.
type Range struct {
	P10 Cents `json:"p10"`
	P50 Cents `json:"p50"`
	P90 Cents `json:"p90"`
}

// RangeOf summarises the costs of some futures, of which there must be one.
func RangeOf(costs []Cents) Range {
	sorted := slices.Sorted(slices.Values(costs))
	at := func(percent int) Cents { return sorted[NearestRank(percent, len(sorted))-1] }
	return Range{P10: at(10), P50: at(50), P90: at(90)}
}

// NearestRank is the place of a percentile among some sorted values, from 1.
func NearestRank(percent, count int) int { return (percent*count + 99) / 100 }

// Period is what some months cost. Amortised spreads a payment in advance over its term, and Cash does not.
type Period struct {
	Amortised Cents `json:"amortised"`
	Cash      Cents `json:"cash"`
}

// Month is a twelfth of a year.
type Month struct {
	Number  int
	Traffic float64 // at the middle growth, as a multiple of today's
	Period
	Range Range // of this month alone

	Certain       float64 // the dollars that are paid whatever the traffic
	VariableShare float64 // of its year's other dollars
}

// Statement is up to twelve months of a plan over some paths. Its amortised cost is their median.
//
// No one path is a fair guide to how that divides, since in each some workloads are high and others low. So all that
// is paid whatever the traffic is taken as it is, and the rest is divided as in the middle fifth of the paths.
type Statement struct {
	FirstMonth, LastMonth int
	Period
	Range    Range
	Months   []Month   // they add up to the Period
	Outcomes []Outcome // the cheapest first
	Typical  *Spend    // the mean of the middle fifth
	// Stretch is the factor on the typical spend's variable costs that brings it to the median. It is near 1.
	Stretch float64
}

func (m *Model) statement(first, last int, paths []path, purchases Contracts) Statement {
	s, h := Statement{FirstMonth: first, LastMonth: last, Typical: m.newSpend()}, m.holdingsWith(purchases)
	for _, p := range paths {
		s.Outcomes = append(s.Outcomes, m.outcome(first, last, p, h))
	}
	slices.SortStableFunc(s.Outcomes, func(a, b Outcome) int { return cmp.Compare(a.Total, b.Total) })
	s.Range = s.rangeOf(func(o Outcome) Cents { return o.Total })
	s.Amortised = s.Range.P50

	middle := s.Outcomes[NearestRank(40, len(paths))-1 : NearestRank(60, len(paths))]
	typical, certain := make([]float64, last-first+1), make([]float64, last-first+1)
	for _, o := range middle {
		s.Typical.add(o.Spend, 1/float64(len(middle)))
		for i, dollars := range o.monthly {
			typical[i] += dollars / float64(len(middle))
		}
	}
	for i := range certain {
		certain[i] = m.certain(first+i, h)
	}
	s.Stretch = 1
	if variable := m.variable(s.Typical); variable >= 1 && len(middle) > 1 {
		s.Stretch = (s.Amortised.Dollars() - sumOf(certain)) / variable
	}
	for i := range typical {
		typical[i] += (s.Stretch - 1) * (typical[i] - certain[i])
	}
	m.addMonths(&s, typical, slices.Concat(m.Paid, purchases))
	for i := range s.Months {
		s.Months[i].Certain = certain[i]
		if variable := sumOf(typical) - sumOf(certain); variable >= negligible {
			s.Months[i].VariableShare = (typical[i] - certain[i]) / variable
		}
	}
	return s
}

func (s *Statement) rangeOf(cost func(Outcome) Cents) Range {
	costs := make([]Cents, len(s.Outcomes))
	for i, o := range s.Outcomes {
		costs[i] = cost(o)
	}
	return RangeOf(costs)
}

// addMonths rounds the months so that they add up to their year.
func (m *Model) addMonths(s *Statement, amortised []float64, contracts Contracts) {
	ahead, cash := make([]float64, len(amortised)), make([]float64, len(amortised))
	for i := range cash {
		for _, c := range contracts {
			ahead[i] += c.ahead(s.FirstMonth + i)
		}
		cash[i] = max(0, amortised[i]+ahead[i])
	}
	s.Cash = s.Amortised + FromDollars(sumOf(ahead))
	booked, paid := Split(s.Amortised, amortised), Split(s.Cash, cash)
	for i := range cash {
		s.Months = append(s.Months, Month{
			Number: s.FirstMonth + i, Traffic: m.trafficIn(s.FirstMonth+i, m.Growth.Middle),
			Period: Period{Amortised: booked[i], Cash: paid[i]},
			Range:  s.rangeOf(func(o Outcome) Cents { return FromDollars(o.monthly[i]) }),
		})
	}
}

// years has a statement for each year up to a month. The last may be short.
func (m *Model) years(months int, paths []path, purchases Contracts) (all []Statement) {
	for first := 1; first <= months; first += MonthsAYear {
		all = append(all, m.statement(first, min(first+MonthsAYear-1, months), paths, purchases))
	}
	return all
}

// Varies reports whether there is more than one path, and so a range.
func (s *Statement) Varies() bool { return len(s.Outcomes) > 1 }

// Mean is that of the paths' costs.
func (s *Statement) Mean() Cents {
	dollars := 0.0
	for _, o := range s.Outcomes {
		dollars += sumOf(o.monthly)
	}
	return FromDollars(dollars / float64(len(s.Outcomes)))
}
