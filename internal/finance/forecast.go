package finance

import "slices"

// Forecast is a model's months under its purchase plan.
type Forecast struct {
	*Model
	Purchases Contracts
	Years     []Statement // over all futures and the range of growth, to the horizon. The first is the budget.
}

// Forecast chooses the purchases over all futures, and costs them.
func (m *Model) Forecast() *Forecast {
	for level := range m.Levels {
		m.loadAt(level, onTrace) // so that reports, which may run at the same time, only read
	}
	paths := m.paths(m.Growth)
	purchases := m.purchases(paths)
	return &Forecast{Model: m, Purchases: purchases, Years: m.years(m.Horizon(), paths, purchases)}
}

// Budget is the next twelve months.
func (f *Forecast) Budget() *Statement { return &f.Years[0] }

// Contracts is what is already paid for, and then the purchases.
func (f *Forecast) Contracts() Contracts { return slices.Concat(f.Paid, f.Purchases) }

// OnTraces is the years up to a month, if the traces recur as they were given and grow at the middle rate.
func (f *Forecast) OnTraces(months int) []Statement {
	return f.years(months, []path{{future: onTrace, growth: f.Growth.Middle}}, f.Purchases)
}

// Prepays reports whether any month's cash differs from its cost by more than a cent of rounding.
func (f *Forecast) Prepays() bool {
	differs := func(m Month) bool { return max(m.Cash-m.Amortised, m.Amortised-m.Cash) > 1 }
	return slices.ContainsFunc(f.Months(), differs)
}

// Months is those of all the years.
func (f *Forecast) Months() (all []Month) {
	for _, year := range f.Years {
		all = append(all, year.Months...)
	}
	return all
}

// LevelsIn returns the indexes of the levels that a month lies between, at the middle growth.
func (f *Forecast) LevelsIn(month int) (from, to int) {
	from, to, _ = f.bracket(f.trafficIn(month, f.Growth.Middle))
	return from, to
}

// Risk is how the purchases fare up to the horizon, if growth turns out to be some rate. Amounts are means of futures.
type Risk struct {
	Growth float64 `json:"monthly_growth"`
	Saving Cents   `json:"saving"` // against signing nothing new
	Loss   Cents   `json:"loss"`   // against the best purchases for this growth, had it been known
	Unused Cents   `json:"unused"` // of all contracts, old and new
}

// RiskAt holds the purchases, and changes the growth.
func (f *Forecast) RiskAt(growth float64) Risk {
	paths := f.paths(Growth{Low: growth, Middle: growth, High: growth})
	mean := func(purchases Contracts) (total, unused Cents) {
		var totals, idle float64
		h := f.holdingsWith(purchases)
		for _, p := range paths {
			o := f.outcome(1, f.Horizon(), p, h)
			totals += sumOf(o.monthly)
			idle += sumOf(o.Unused)
		}
		return FromDollars(totals / float64(len(paths))), FromDollars(idle / float64(len(paths)))
	}
	planned, unused := mean(f.Purchases)
	without, _ := mean(nil)
	best, _ := mean(f.purchases(paths))
	return Risk{Growth: growth, Saving: without - planned, Loss: max(0, planned-best), Unused: unused}
}
