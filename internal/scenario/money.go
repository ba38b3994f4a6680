package scenario

import (
	"slices"
	"strings"
	"time"

	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/scenario/fleet"
)

// Buying is what the team holds, what it could sign, and when.
type Buying struct {
	Paid        finance.Contracts // signed commitments and owned hardware
	Offers      []finance.Offer   // besides each price's reserved one
	CommitEvery int               // months; zero for once a term
	Start       time.Time         // the first day of month 1; the zero time if the months have no dates
}

// MonthStart is the first day of a month. The months must have dates.
func (b Buying) MonthStart(month int) time.Time { return b.Start.AddDate(0, month-1, 0) }

// OffersFor lists the commitments that could be signed for a type of GPU at some price.
func (b Buying) OffersFor(gpu string, p finance.Price) (all []finance.Offer) {
	for _, o := range b.Offers {
		if o.GPU == gpu {
			all = append(all, o)
		}
	}
	reserved := finance.Offer{GPU: gpu, Months: p.TermMonths, Price: p.Reserved, Upfront: p.Upfront}
	if p.Reserved > 0 && !slices.Contains(all, reserved) {
		all = append(all, reserved)
	}
	return all
}

// APIPrice is what a hosted API charges for a million tokens.
type APIPrice struct {
	fleet.TokenPrice
	CachedInput float64 // the same as Input if there is no discount
	// CachedShare is the share of input tokens that get the discount. If negative, it is measured.
	CachedShare float64
}

// APIFor returns the API that a workload is compared with, or nil.
func (s *Spec) APIFor(w *Workload) *APIPrice {
	if own := s.WorkloadAPIs[w.Name]; own != nil {
		return own
	}
	return s.API
}

// Prices returns those of the engines' GPUs, by lower-case type.
func (s *Spec) Prices() map[string]finance.Price {
	prices := map[string]finance.Price{}
	for _, e := range s.Engines {
		for _, pool := range e.Pools() {
			prices[strings.ToLower(pool.Profile.GPU)] = pool.Price
		}
	}
	return prices
}

// Holding returns a copy of the engine for a workload that has some GPUs paid for. They cost nothing to use,
// and what was paid for them is one more fixed cost.
func (e *Engine) Holding(paid finance.Contracts) *Engine {
	e = e.Edited(func(pool *Engine) { pool.Price = paid.Covering(strings.ToLower(pool.Profile.GPU), pool.Price) })
	e.FixedCosts = append(slices.Clip(e.FixedCosts), FixedCost{Name: "already paid", Annual: paid.FirstYear()})
	return e
}

// WithoutReservedPrice returns a copy of the engine for which nothing new can be committed.
func (e *Engine) WithoutReservedPrice() *Engine {
	return e.Edited(func(pool *Engine) { pool.Price.Reserved = 0 })
}
