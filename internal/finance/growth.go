package finance

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

// Growth is the change in traffic from one month to the next. It has one chance in ten of being below Low,
// an even chance of being below Middle, and one in ten of being above High.
type Growth struct{ Low, Middle, High float64 }

// Certain reports a growth that was given without a range.
func (g Growth) Certain() bool { return g.Low == g.High }

// Cases lists the growths to test a purchase plan on, rising. Without a range, no growth stands for the low end.
func (g Growth) Cases() []float64 {
	if g.Certain() {
		g.Low = min(0, g.Middle)
	}
	return slices.Compact([]float64{g.Low, g.Middle, g.High})
}

// quantile takes each side of the middle to be half of a normal distribution, without its last hundredth.
func (g Growth) quantile(share float64) float64 {
	const edge, steepestFall = 0.01, -0.5
	z := distuv.UnitNormal.Quantile(min(max(share, edge), 1-edge)) / distuv.UnitNormal.Quantile(0.9)
	if z < 0 {
		return max(steepestFall, g.Middle+z*(g.Middle-g.Low))
	}
	return g.Middle + z*(g.High-g.Middle)
}

// TrafficIn is a month's multiple of today's traffic, which is that of month 1.
func TrafficIn(month int, growth float64) float64 { return math.Pow(1+growth, float64(month-1)) }
