package cost

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/surgeplan/surgeplan/internal/units"
)

// Cents is an amount of money.
type Cents int64

// FromDollars rounds to the nearest cent.
func FromDollars(dollars float64) Cents { return Cents(math.Round(dollars * 100)) }

// Dollars returns the amount as a plain number.
func (c Cents) Dollars() float64 { return float64(c) / 100 }

// Exact writes the amount to the cent, for files.
func (c Cents) Exact() string { return fmt.Sprintf("%.2f", c.Dollars()) }

// MarshalJSON writes dollars.
func (c Cents) MarshalJSON() ([]byte, error) { return []byte(c.Exact()), nil }

// Whole rounds to a whole dollar. Subtract after this, so that a printed difference matches the printed amounts.
func (c Cents) Whole() Cents { return Cents(math.Round(c.Dollars())) * 100 }

// String writes whole dollars for reading.
func (c Cents) String() string {
	if c.Whole() < 0 {
		return "-" + (-c).String()
	}
	return "$" + units.Count(c.Dollars())
}

// split divides a total in proportion to weights. The parts add up exactly: the cents
// left by rounding down go to the largest remainders.
func split(total Cents, weights []float64) []Cents {
	sum := 0.0
	for _, w := range weights {
		sum += w
	}
	parts, remainders, order := make([]Cents, len(weights)), make([]float64, len(weights)), make([]int, len(weights))
	left := total
	for i, w := range weights {
		if order[i] = i; sum > 0 {
			whole, fraction := math.Modf(float64(total) * (w / sum))
			parts[i], remainders[i], left = Cents(whole), fraction, left-Cents(whole)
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
