package finance

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/units"
)

// Cents is an amount of money.
type Cents int64

// MaxCents is the first amount that is too large: 90 trillion dollars, near where a float64 starts to skip cents.
// A thousand of them still add up within a Cents.
const MaxCents Cents = 9e15

// FromDollars rounds to the nearest cent, and stops at MaxCents.
func FromDollars(dollars float64) Cents {
	return Cents(max(-float64(MaxCents), min(math.Round(dollars*100), float64(MaxCents))))
}

// Check refuses amounts that have reached MaxCents, which are no longer right.
func Check(amounts ...Cents) error {
	for _, c := range amounts {
		if c >= MaxCents || c <= -MaxCents {
			return diag.Errorf(diag.OverLimit, "a cost reaches %s, the limit on an amount of money; "+
				"check the prices, which are for one GPU-hour, and the replicas", units.Count(MaxCents.Dollars()))
		}
	}
	return nil
}

// Dollars returns the amount as a plain number.
func (c Cents) Dollars() float64 { return float64(c) / 100 }

// Exact writes the amount to the cent, for files.
func (c Cents) Exact() string { return fmt.Sprintf("%.2f", c.Dollars()) }

// MarshalJSON writes dollars.
func (c Cents) MarshalJSON() ([]byte, error) { return []byte(c.Exact()), Check(c) }

// Whole rounds to a whole dollar. Subtract after this, so that a printed difference matches the printed amounts.
func (c Cents) Whole() Cents { return Cents(math.Round(c.Dollars())) * 100 }

// UnmarshalJSON reads what MarshalJSON wrote. It refuses null, which would pass for zero.
func (c *Cents) UnmarshalJSON(text []byte) error {
	var dollars *float64
	if err := json.Unmarshal(text, &dollars); err != nil || dollars == nil {
		return fmt.Errorf("an amount of money is %.20s, and not a number", text)
	}
	*c = FromDollars(*dollars)
	return nil
}

// Change is the step from one amount to another, such as from the baseline's cost to a recommendation's.
type Change struct{ From, To Cents }

// Exact is the difference to the cent, for files.
func (c Change) Exact() Cents { return c.To - c.From }

// Whole is the difference between the two amounts as they are printed.
func (c Change) Whole() Cents { return c.To.Whole() - c.From.Whole() }

// Percent is Whole as a percentage of the first amount.
func (c Change) Percent() float64 { return 100 * c.Whole().Dollars() / c.From.Dollars() }

// Saving is the same change as a fall in cost.
func (c Change) Saving() Saving {
	return Saving{Exact: -c.Exact(), Whole: -c.Whole(), Share: (-c.Whole()).Dollars() / c.From.Dollars()}
}

// Saving is how much less one amount is than another.
type Saving struct {
	Exact, Whole Cents   // as for a Change
	Share        float64 // of the amount before
}

// Currency is a code such as EUR. Nothing is ever converted, so "dollars" and "cents" here stand for its units.
type Currency string

// USD is the currency of the built-in prices.
const USD Currency = "USD"

// Symbol goes before an amount.
func (u Currency) Symbol() string {
	return cmp.Or(map[Currency]string{USD: "$", "EUR": "€", "GBP": "£"}[u], string(u)+"\u00a0")
}

// Amount writes whole units for reading.
func (u Currency) Amount(c Cents) string {
	if c.Whole() < 0 {
		return "-" + u.Amount(-c)
	}
	if c >= MaxCents {
		return "over " + u.Symbol() + units.Count(MaxCents.Dollars())
	}
	return u.Symbol() + units.Count(c.Dollars())
}

// Exact writes an amount to the cent, which must not be negative.
func (u Currency) Exact(c Cents) string {
	return fmt.Sprintf("%s%s.%02d", u.Symbol(), units.Count(int64(c/100)), c%100)
}

// Change is Amount with its sign.
func (u Currency) Change(c Cents) string {
	if c.Whole() > 0 {
		return "+" + u.Amount(c)
	}
	return u.Amount(c)
}

// Rate writes a price, with three digits or more.
func (u Currency) Rate(price float64) string {
	if price > 0 && price < 0.1 {
		return u.Symbol() + units.Plain(units.Round(price, 3))
	}
	if price < 1 && units.Round(price, 3) != math.Round(price*100)/100 {
		return fmt.Sprintf("%s%.3f", u.Symbol(), price)
	}
	return fmt.Sprintf("%s%.2f", u.Symbol(), price)
}

// Split divides a total in proportion to weights, by the largest remainder method.
// The parts add up exactly: the cents left by rounding down go to the largest remainders.
func Split(total Cents, weights []float64) []Cents {
	if len(weights) == 0 {
		return nil
	}
	sum := sumOf(weights)
	parts := make([]Cents, len(weights))
	remainders := make([]float64, len(weights))
	order := make([]int, len(weights))
	left := total
	for i, w := range weights {
		order[i] = i
		if sum > 0 {
			whole, fraction := math.Modf(float64(total) * (w / sum))
			parts[i] = Cents(whole)
			remainders[i] = fraction
			left -= parts[i]
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(remainders[b], remainders[a]) })
	for _, i := range order[:min(max(left, 0), Cents(len(order)))] {
		parts[i]++
		left--
	}
	parts[order[0]] += left // only beyond a float's precision
	return parts
}

// sumOf adds in order, so that a total is the same on every machine.
func sumOf(values []float64) (sum float64) {
	for _, x := range values {
		sum += x
	}
	return sum
}
