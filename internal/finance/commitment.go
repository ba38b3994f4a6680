package finance

import (
	"math"
	"slices"

	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/internal/units"
)

// tolerance is the relative difference below which two costs are equal, so that rounding decides no commitment.
const tolerance = 1e-9

// Curve is a load-duration curve of the GPUs that a commitment could cover.
// It runs from the peak down, and its shares add up to one.
type Curve []Level

// Level is some GPUs, and the share of the time in which just so many are billed.
type Level struct{ GPUs, Share float64 }

// CurveOf returns a run's curve.
func CurveOf(run *stats.Result) (c Curve) {
	for nodes, seconds := range slices.Backward(run.Nodes.OnDemand) {
		if seconds > 0 {
			c = append(c, Level{GPUs: float64(nodes * run.Nodes.GPUs), Share: seconds / run.Span})
		}
	}
	return c
}

// Hours returns the hour of the year at which each level begins, and then that at which the last ends.
func (c Curve) Hours() []float64 {
	hours := []float64{0}
	for i, l := range c {
		hours = append(hours, hours[i]+l.Share*units.Year/units.Hour)
	}
	return hours
}

// Toward moves each point of the curve a share of the way to another's.
func (c Curve) Toward(other Curve, share float64) (between Curve) {
	a, b := slices.Clone(c), slices.Clone(other)
	for len(a) > 0 && len(b) > 0 {
		step := min(a[0].Share, b[0].Share)
		between = append(between, Level{GPUs: a[0].GPUs + share*(b[0].GPUs-a[0].GPUs), Share: step})
		a[0].Share -= step
		b[0].Share -= step
		if a[0].Share == 0 {
			a = a[1:]
		}
		if b[0].Share == 0 {
			b = b[1:]
		}
	}
	return between
}

// Above is the mean of the GPUs in use beyond some number.
func (c Curve) Above(gpus float64) float64 { return c.between(gpus, math.Inf(1)) }

// between is the mean of the GPUs in use above one number and up to another.
func (c Curve) between(low, high float64) (gpus float64) {
	for _, l := range c {
		gpus += max(0, min(l.GPUs, high)-low) * l.Share
	}
	return gpus
}

// Best returns the cheapest number of GPUs to reserve, in whole nodes. Of two that cost the same, it is the smaller.
// This is the newsvendor rule: reserving a GPU pays once the share of the time that needs it passes the ratio
// of the reserved price to the on-demand one.
func (c Curve) Best(p Price, nodeGPUs int) int {
	needed := 0.0
	for _, l := range c {
		needed += l.Share
		if p.Reserved > 0 && needed*p.OnDemand > p.Reserved*(1+tolerance) {
			fewer := int(l.GPUs) / nodeGPUs * nodeGPUs
			more := fewer + nodeGPUs
			if c.Commit(more, p).Cost(p) < c.Commit(fewer, p).Cost(p)*(1-tolerance) {
				return more
			}
			return fewer
		}
	}
	return 0
}

// Commitment is a year with some GPUs reserved.
type Commitment struct {
	// GPUs is reserved in every month, except for those that are already paid for. Held is the mean of those.
	GPUs                         int
	Held                         float64
	PaidHours                    float64 // GPU-hours in use that were already paid for
	PaidValue                    float64 // and what they would cost on demand
	ReservedHours, OnDemandHours float64 // the others in use, within it and beyond it
	Purchase, Used, Unused       Cents   // the first is the sum of the others
}

// Commit reserves some GPUs against the curve.
func (c Curve) Commit(gpus int, p Price) Commitment {
	m := Commitment{GPUs: gpus}
	for first, end := 0, 0; first < MonthsAYear; first = end {
		paid := p.Paid[first]
		for end < MonthsAYear && p.Paid[end] == paid {
			end++
		}
		share, cover := float64(end-first)/MonthsAYear, max(float64(gpus), paid)
		m.Held += share * min(float64(gpus), paid)
		for _, l := range c {
			m.PaidHours += min(l.GPUs, paid) * l.Share * share * hoursAYear
			m.ReservedHours += max(0, min(l.GPUs, cover)-paid) * l.Share * share * hoursAYear
			m.OnDemandHours += max(0, l.GPUs-cover) * l.Share * share * hoursAYear
		}
	}
	m.PaidValue = m.PaidHours * p.OnDemand
	m.Purchase = AllYear(m.NewGPUs(), p.Reserved)
	m.Unused = FromDollars(m.unusedHours() * p.Reserved)
	m.Used = m.Purchase - m.Unused
	return m
}

func (m Commitment) unusedHours() float64 { return max(0, m.BoughtHours()-m.ReservedHours) }

// BoughtHours is the GPU-hours that are paid for, used or not.
func (m Commitment) BoughtHours() float64 { return m.NewGPUs() * hoursAYear }

// NewGPUs is the mean of the GPUs that are reserved beyond those already paid for.
func (m Commitment) NewGPUs() float64 {
	const rounding = 1e-9
	if gpus := float64(m.GPUs) - m.Held; gpus > rounding {
		return gpus
	}
	return 0
}

// Hours is all the GPU-hours in use that a commitment could cover.
func (m Commitment) Hours() float64 { return m.PaidHours + m.ReservedHours + m.OnDemandHours }

// OnDemandCost is the dollars for the hours beyond the commitment.
func (m Commitment) OnDemandCost(p Price) float64 { return m.OnDemandHours * p.OnDemand }

// Cost is the purchase and the hours beyond it.
func (m Commitment) Cost(p Price) float64 { return m.BoughtHours()*p.Reserved + m.OnDemandCost(p) }

// Coverage is the share of the hours in use that any commitment covers. It is NaN if there are none.
func (m Commitment) Coverage() float64 { return (m.PaidHours + m.ReservedHours) / m.Hours() }

// Utilization is the share of the commitment that is used. It is NaN if there is none.
func (m Commitment) Utilization() float64 { return min(1, m.ReservedHours/m.BoughtHours()) }

// SavingsRate is how much less the year costs than the same hours on demand, as a share.
func (m Commitment) SavingsRate(p Price) float64 {
	return 1 - m.Cost(p)/((m.ReservedHours+m.OnDemandHours)*p.OnDemand)
}

// Threshold is the hours a year above which a GPU is cheaper reserved. It is NaN without a reserved price.
func (p Price) Threshold() float64 {
	if p.Reserved == 0 {
		return math.NaN()
	}
	return hoursAYear * p.Reserved / p.OnDemand
}
