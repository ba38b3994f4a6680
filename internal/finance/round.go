package finance

import (
	"cmp"
	"slices"
)

// negligible is the dollars below which a part of a budget is only the rounding of its bills.
const negligible = 0.5

// Round takes parts whose dollars add up to a total but for rounding, and makes their cents add up exactly.
// A cent is moved where rounding erred most, so a part that is a whole number of cents is the last to change.
func Round(total Cents, dollars []float64) []Cents {
	parts := make([]Cents, len(dollars))
	var order []int
	for i, amount := range dollars {
		if amount >= negligible {
			parts[i] = FromDollars(amount)
			total -= parts[i]
			order = append(order, i)
		}
	}
	if order == nil {
		return parts // there is nothing to pay
	}
	cent := Cents(cmp.Compare(total, 0))
	owed := func(i int) float64 { return float64(cent) * (dollars[i] - parts[i].Dollars()) }
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(owed(b), owed(a)) })
	for _, i := range order {
		if total != 0 && owed(i) > 1e-6 {
			parts[i] += cent
			total -= cent
		}
	}
	parts[order[0]] += total
	return parts
}

// WholeParts rounds some amounts to whole units that add up to their rounded sum, for printing.
func WholeParts(amounts []Cents) []Cents {
	var sum Cents
	weights := make([]float64, len(amounts))
	for i, amount := range amounts {
		sum += amount
		weights[i] = float64(amount)
	}
	parts := Split(sum.Whole()/100, weights)
	for i := range parts {
		parts[i] *= 100
	}
	return parts
}
