package finance

import (
	"cmp"
	"slices"
)

// HasOffers reports whether any commitment could be signed.
func (m *Model) HasOffers() bool {
	return slices.ContainsFunc(m.Markets, func(market Market) bool { return len(market.Offers) > 0 })
}

// purchases returns the commitments that make the mean cost of some paths least, in the order of their months.
func (m *Model) purchases(paths []path) (all Contracts) {
	if !m.HasOffers() {
		return nil
	}
	curves := m.meanCurves(paths)
	for i, market := range m.Markets {
		held := m.Paid.On(market.GPU)
		// A forecast of under a year sizes its own purchases, and the rest of the year only adds to them.
		first := cheapestCover(market, curves[i][:m.Span], held, m.signable(market, 1))
		rest := cheapestCover(market, curves[i], slices.Concat(held, first), m.signable(market, m.Span+1))
		all = slices.Concat(all, first, rest)
	}
	slices.SortStableFunc(all, func(a, b Contract) int { return cmp.Compare(a.FirstMonth, b.FirstMonth) })
	return all
}

// meanCurves returns, for each market and month, the curve of all the paths together.
func (m *Model) meanCurves(paths []path) [][]Curve {
	curves := make([][]Curve, len(m.Markets))
	for month := 1; month <= m.Horizon(); month++ {
		sums := make([]blend, len(m.Markets))
		for i := range sums {
			sums[i] = blend{}
		}
		for _, p := range paths {
			for i, curve := range m.loadIn(month, p).curves {
				for _, l := range curve {
					sums[i].add(l)
				}
			}
		}
		for i, sum := range sums {
			curves[i] = append(curves[i], sum.curve(float64(len(paths))))
		}
	}
	return curves
}

// signable lists one node's worth of each offer in each month in which it may be signed, from a month on.
// Those months are the first, one in Every, and any that follows the end of a commitment.
func (m *Model) signable(market Market, from int) (all Contracts) {
	open := map[int]bool{1: true}
	for _, c := range m.Paid.On(market.GPU) {
		open[c.LastMonth()+1] = true
	}
	for month := 1; month <= m.Horizon(); month++ {
		if !open[month] && (m.Every == 0 || (month-1)%m.Every != 0) {
			continue
		}
		for _, o := range market.Offers {
			if !m.Judges(market, o, month) {
				continue
			}
			open[month+o.Months] = true
			if month >= from {
				all = append(all, Contract{
					Kind: Planned, GPU: market.GPU, GPUs: float64(market.NodeGPUs),
					FirstMonth: month, Months: o.Months, Price: o.Price, Upfront: o.Upfront,
				})
			}
		}
	}
	return all
}

// Judges reports whether the horizon is long enough to judge an offer that is signed in a month. Only the months
// within the horizon are costed, so the longest term would win on its price alone. One that ends a year or more
// beyond it is therefore left out, unless there is no shorter one.
func (m *Model) Judges(market Market, o Offer, month int) bool {
	shorter := func(other Offer) bool { return other.Months < o.Months }
	return month+o.Months <= m.Horizon()+MonthsAYear || !slices.ContainsFunc(market.Offers, shorter)
}
