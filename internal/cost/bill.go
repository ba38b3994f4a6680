// Package cost turns a run's ledger and a price into a year's bill.
package cost

import (
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/sim"
)

const hoursAYear = units.Year / units.Hour

// Price is dollars for a GPU-hour.
type Price struct {
	OnDemand float64
	Reserved float64 // paid for every hour of the year; zero when nothing can be committed
}

// Lowest is the least that a GPU-hour can cost.
func (p Price) Lowest() float64 {
	if p.Reserved > 0 {
		return min(p.Reserved, p.OnDemand)
	}
	return p.OnDemand
}

// PartNames says what each of a Bill's Parts paid for.
var PartNames = []string{"used", "headroom", "starting", "draining", "unused commitment"}

// Bill is a run's cost, scaled to a year.
type Bill struct {
	Annual        Cents
	Parts         []Cents // they add up to Annual
	CommittedGPUs int
}

// Annual bills a run whose replicas have the given GPUs each, with the cheapest
// commitment. utilization is the share of ready time that counts as used.
func Annual(run *sim.Result, gpus int, price Price, utilization float64) Bill {
	// Going down from the peak, above is the share of the span that needs the n-th replica.
	// Reserving it pays once that share passes the ratio of the prices.
	var above, onDemand, reservedUsed float64
	committed := 0
	for n := len(run.Levels) - 1; n >= 1; n-- {
		above += run.Levels[n] / run.Span
		if price.Reserved > 0 && above*price.OnDemand > price.Reserved*(1+1e-9) {
			committed, reservedUsed = committed+1, reservedUsed+min(above, 1)
		} else {
			onDemand += above
		}
	}
	year := float64(gpus) * hoursAYear
	inUse := year * (onDemand*price.OnDemand + reservedUsed*price.Reserved)
	unused := year * (float64(committed) - reservedUsed) * price.Reserved

	s, used := run.Seconds, min(utilization, 1)
	perSecond := inUse / s.Billed
	bill := Bill{Annual: FromDollars(inUse + unused), CommittedGPUs: committed * gpus}
	bill.Parts = split(bill.Annual, []float64{
		perSecond * s.Ready() * used, perSecond * s.Ready() * (1 - used), perSecond * s.Starting, perSecond * s.Draining, unused,
	})
	return bill
}

// AllYear is what some GPUs cost if they are never released.
func AllYear(gpus, hourlyPrice float64) Cents { return FromDollars(gpus * hourlyPrice * hoursAYear) }
