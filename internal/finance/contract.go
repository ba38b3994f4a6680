package finance

import "slices"

// HoursAMonth is a twelfth of a year.
const HoursAMonth = hoursAYear / MonthsAYear

// ContractKind says how GPUs come to be paid for whether they are used or not.
type ContractKind string

// The kinds of contract.
const (
	Owned   ContractKind = "owned"
	Signed  ContractKind = "signed"
	Planned ContractKind = "planned" // a purchase that the plan recommends
)

// Forever is the months of owned hardware that has no end.
const Forever = 1 << 20

// Contract is some GPUs that are paid for in every hour of some months. Months count from 1.
type Contract struct {
	Kind               ContractKind
	GPU                string
	GPUs               float64 // whole, except in a workload's share
	FirstMonth, Months int
	Price              float64 // for a GPU-hour
	Upfront            float64 // the share that is paid at the start, which for a signed one is in the past
}

// LastMonth may lie beyond a forecast.
func (c Contract) LastMonth() int { return c.FirstMonth + c.Months - 1 }

// MonthsWithin counts its months from one to another, with both.
func (c Contract) MonthsWithin(first, last int) int {
	return max(0, min(last, c.LastMonth())-max(first, c.FirstMonth)+1)
}

// Monthly is its amortised dollars in each of its months.
func (c Contract) Monthly() float64 { return c.GPUs * c.Price * HoursAMonth }

// Value is what all of its months cost.
func (c Contract) Value() Cents { return FromDollars(c.Monthly() * float64(c.Months)) }

// AtSigning is the part of its value that is paid in advance.
func (c Contract) AtSigning() Cents { return FromDollars(c.Monthly() * float64(c.Months) * c.Upfront) }

// OwedAfter is the cash that is still to be paid after a month. Owned hardware is owed to nobody.
func (c Contract) OwedAfter(month int) Cents {
	if c.Kind == Owned {
		return 0
	}
	return FromDollars(c.Monthly() * (1 - c.Upfront) * float64(c.MonthsWithin(month+1, Forever)))
}

// ahead is how far a month's cash runs ahead of its amortised cost.
func (c Contract) ahead(month int) float64 {
	prepaid := c.Upfront * c.Monthly()
	dollars := -prepaid * float64(c.MonthsWithin(month, month))
	if c.Kind == Planned && month == c.FirstMonth {
		dollars += prepaid * float64(c.Months)
	}
	return dollars
}

// Contracts is any number of them.
type Contracts []Contract

// On keeps those for one type of GPU.
func (all Contracts) On(gpu string) Contracts {
	return slices.DeleteFunc(slices.Clone(all), func(c Contract) bool { return c.GPU != gpu })
}

// In returns the GPUs that are paid for in a month, and their dollars.
func (all Contracts) In(month int) (gpus, dollars float64) {
	for _, c := range all {
		if c.MonthsWithin(month, month) > 0 {
			gpus += c.GPUs
			dollars += c.Monthly()
		}
	}
	return gpus, dollars
}

// FirstYear is what they cost in the next twelve months.
func (all Contracts) FirstYear() Cents {
	dollars := 0.0
	for _, c := range all {
		dollars += c.Monthly() * float64(c.MonthsWithin(1, MonthsAYear))
	}
	return FromDollars(dollars)
}

// OwedAfter is the cash that is still to be paid after a month.
func (all Contracts) OwedAfter(month int) (owed Cents) {
	for _, c := range all {
		owed += c.OwedAfter(month)
	}
	return owed
}

// Share returns a share of each type's GPUs.
func (all Contracts) Share(of func(gpu string) float64) (part Contracts) {
	for _, c := range all {
		if c.GPUs *= of(c.GPU); c.GPUs > 0 {
			part = append(part, c)
		}
	}
	return part
}

// Covering returns a price under which the contracts' GPUs of one type cost nothing extra.
func (all Contracts) Covering(gpu string, p Price) Price {
	own := all.On(gpu)
	for i := range p.Paid {
		p.Paid[i], _ = own.In(i + 1)
	}
	return p
}

// Offer is a commitment that could be signed.
type Offer struct {
	GPU     string
	Months  int
	Price   float64 // for a GPU-hour, with any payment in advance
	Upfront float64
}

// WithPaidTimes returns the terms with a multiple of the GPUs that are already paid for.
func (t Terms) WithPaidTimes(factor float64) Terms {
	for i := range t.Paid {
		t.Paid[i] *= factor
	}
	if t.Prefill != nil {
		t.Prefill = new(t.Prefill.WithPaidTimes(factor))
	}
	return t
}
