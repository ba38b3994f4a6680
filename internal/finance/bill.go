// Package finance does the arithmetic of money: a run's bill for a year, commitments, a budget and its forecast.
package finance

import (
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/internal/units"
)

const hoursAYear = units.Year / units.Hour

// Price is dollars for a GPU-hour.
type Price struct {
	OnDemand float64
	Reserved float64 // paid for every hour of the year; zero when nothing can be committed
	Spot     float64
	// A commitment runs for TermMonths, and the share Upfront of it is paid at its start.
	Upfront    float64
	TermMonths int
	// Paid is the GPUs that are already paid for in each of the next twelve months. Using them costs nothing extra.
	Paid [MonthsAYear]float64
}

// Lowest is the least that a GPU-hour can cost.
func (p Price) Lowest(withSpot bool) float64 {
	if p.Paid[0] > 0 {
		return 0
	}
	least := p.OnDemand
	if p.Reserved > 0 {
		least = min(least, p.Reserved)
	}
	if withSpot {
		least = min(least, p.Spot)
	}
	return least
}

// Terms is everything that prices a run.
type Terms struct {
	Price
	GPUs    int     // of a replica
	Standby float64 // for a GPU-hour
	// Input and Output are the overflow API's, for a million tokens.
	Input, Output float64
	// Rollouts is what a year's rollouts cost. Replayed is the part that scaling the run to a year already counts.
	Rollouts, Replayed float64
	Fixed              Cents // a year, whatever the traffic
	// Prefill is the terms of a split deployment's prefill pool. The rest are then its decode pool's.
	Prefill *Terms
}

// The parts of a bill.
const (
	Used = iota
	Headroom
	Starting
	Draining
	UnusedCommitment
	Stranded
	Standby
	Overflow
	Rollouts
	Fixed
	AlreadyPaid // the workload's share of signed commitments and owned hardware
)

// PartNames says what each of a Bill's Parts paid for.
var PartNames = []string{
	"used", "headroom", "starting", "draining", "unused commitment",
	"stranded", "standby", "overflow", "rollouts", "fixed", "already paid",
}

// Bill is a run's cost, scaled to a year.
type Bill struct {
	Annual     Cents
	Parts      []Cents // they add up to Annual
	Commitment Commitment
	// The year's GPU-hours that no commitment can cover.
	// Those of rollouts are priced on demand, and are net of what the trace held.
	SpotHours, RolloutHours float64
	Outside                 float64 // standby nodes and the overflow, which no GPU price changes
	// ByGPU is the bills of the prefill and the decode pool, if they are on two types of GPU. The rest is their sum.
	ByGPU []Bill
}

// Annual bills a run with the cheapest commitment. utilization is the share of ready time that counts as used.
func Annual(run *stats.Result, t Terms, utilization float64) Bill {
	if t.Prefill != nil {
		return annualOfPools(run, t, utilization)
	}
	curve := CurveOf(run)
	c := curve.Commit(curve.Best(t.Price, run.Nodes.GPUs), t.Price)
	s := run.Seconds
	yearlyGPUHours := float64(t.GPUs) * hoursAYear / run.Span // for each replica-second of the run
	spotHours := yearlyGPUHours * s.Spot
	inUse := c.OnDemandHours*t.OnDemand + c.ReservedHours*t.Reserved + spotHours*t.Spot
	perSecond := 0.0
	if s.Billed > 0 {
		perSecond = inUse / s.Billed
	}
	used := min(utilization, 1)
	parts := []float64{
		Used:             perSecond * s.Ready() * used,
		Headroom:         perSecond * s.Ready() * (1 - used),
		Starting:         perSecond * s.Starting,
		Draining:         perSecond * s.Draining,
		UnusedCommitment: c.unusedHours() * t.Reserved,
		Stranded:         perSecond * s.Stranded,
		Standby:          yearlyGPUHours * s.Standby * t.Standby,
		Overflow:         TokenCost(run.Overflow.Input, run.Overflow.Output, t.Input, t.Output, run.Span),
		Rollouts:         t.Rollouts,
		Fixed:            0, // already in cents, so it is not split with the rest
		AlreadyPaid:      0,
	}
	rollouts := t.Rollouts
	// The rollouts that the run held were billed as these parts, and must not be paid twice.
	for _, part := range []int{Starting, Stranded, Draining, Headroom} {
		taken := min(t.Replayed, parts[part])
		parts[part] -= taken
		rollouts -= taken
		t.Replayed -= taken
	}
	running := FromDollars(inUse + parts[UnusedCommitment] + parts[Standby] + parts[Overflow] + rollouts)
	b := Bill{
		Annual: running + t.Fixed, Parts: Split(running, parts), Commitment: c,
		SpotHours: spotHours, RolloutHours: rollouts / t.OnDemand, Outside: parts[Standby] + parts[Overflow],
	}
	b.Parts[Fixed] = t.Fixed
	b.Commitment.Unused = b.Parts[UnusedCommitment]
	b.Commitment.Used = c.Purchase - b.Commitment.Unused
	return b
}

// AnnualOn is what the year of a bill would cost if its run were another, with the commitment already bought.
// Rollouts and fixed costs stay as they were billed.
func (b Bill) AnnualOn(other, own *stats.Result, t Terms) Cents {
	if b.ByGPU != nil {
		return b.annualOnTwoTypes(other, own, t)
	}
	t = t.ofTrace()
	ideal := Annual(other, t, 0)
	regret := CurveOf(other).Commit(b.Commitment.GPUs, t.Price).Cost(t.Price) - ideal.Commitment.Cost(t.Price)
	return b.Annual + ideal.Annual - Annual(own, t, 0).Annual + FromDollars(regret)
}

// ByPrice is a bill's dollars by the price that sets them, besides the commitment and the fixed costs.
type ByPrice struct {
	OnDemand    float64 // rollouts included
	Spot        float64
	Uncommitted float64 // rollouts, spot, standby and overflow: all that a pooled commitment leaves alone
}

// ByPrice takes the price that the bill was made with.
func (b Bill) ByPrice(p Price) ByPrice {
	return ByPrice{
		OnDemand:    (b.Commitment.OnDemandHours + b.RolloutHours) * p.OnDemand,
		Spot:        b.SpotHours * p.Spot,
		Uncommitted: b.RolloutHours*p.OnDemand + b.SpotHours*p.Spot + b.Outside,
	}
}

// TokenCost is a year's dollars for the tokens of some seconds, at prices for a million.
func TokenCost(input, output int64, inputPrice, outputPrice, seconds float64) float64 {
	return (float64(input)*inputPrice + float64(output)*outputPrice) / 1e6 * units.Year / seconds
}

// AllYear is what some GPUs cost if they are never released.
func AllYear(gpus, hourlyPrice float64) Cents { return FromDollars(gpus * hourlyPrice * hoursAYear) }

// Certain is the part that is paid whatever the traffic.
func (b Bill) Certain() Cents { return b.Parts[Fixed] + b.Parts[AlreadyPaid] }

// MarkPaid names some of the fixed part as what was already paid for.
func (b Bill) MarkPaid(amount Cents) {
	b.Parts[Fixed] -= amount
	b.Parts[AlreadyPaid] += amount
}
