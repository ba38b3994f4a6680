package finance

// MoreIf is what the first year would cost more, on average, if every month needed a share more GPUs.
// The purchases are held. Beyond the levels that were simulated, needs are in proportion to the traffic.
func (f *Forecast) MoreIf(share float64) Cents {
	paths := f.paths(f.Growth)
	before := f.meanYear(paths)
	for i := range paths {
		paths[i].more = share
	}
	return FromDollars(f.meanYear(paths) - before)
}

// MoreAtGrowth is what the first year would cost more, on average, at some growth than at the middle one.
func (f *Forecast) MoreAtGrowth(growth float64) Cents {
	at := func(g float64) float64 { return f.meanYear(f.paths(Growth{Low: g, Middle: g, High: g})) }
	return FromDollars(at(growth) - at(f.Growth.Middle))
}

func (f *Forecast) meanYear(paths []path) (dollars float64) {
	h := f.holdingsWith(f.Purchases)
	for _, p := range paths {
		dollars += sumOf(f.outcome(1, MonthsAYear, p, h).monthly)
	}
	return dollars / float64(len(paths))
}

// AtOpenPrices is the part of the budget that pays for GPUs whose price is not signed yet.
func (f *Forecast) AtOpenPrices() (sum Cents) {
	for _, l := range f.Lines() {
		if l.Kind == OnDemandLine || l.Kind == SpotLine || l.Kind == LineKind(Planned) {
			sum += l.Amount
		}
	}
	return sum
}

// SoFar is the range of the cost from the statement's first month to the end of each. The last is its own Range.
func (s *Statement) SoFar() (all []Range) {
	for i := range s.Months {
		all = append(all, s.rangeOf(func(o Outcome) Cents { return FromDollars(sumOf(o.monthly[:i+1])) }))
	}
	return all
}
