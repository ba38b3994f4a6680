package finance

import (
	"slices"

	"github.com/surgeplan/surgeplan/internal/simcore/stats"
)

// Deployment is what one workload runs on, and its bill if it were bought alone.
type Deployment struct {
	Engine string
	Bill   Bill
	Alone  []BilledFleet
	// Together is the same fleets as they run beside the other workloads under a quota. It is nil without one.
	Together []BilledFleet
}

// BilledFleet is a fleet with its own part of a bill.
type BilledFleet struct {
	Fleet
	Price Price
	Bill  Bill
}

// Budget is the year of some deployments together, at today's traffic.
type Budget struct {
	Pools []GPUPool

	// Annual = Separate - Pooling - SharedFixed + Quota.
	Annual      Cents
	Separate    Cents // the sum of the bills
	Pooling     Cents // saved by sharing each GPU type's commitments
	SharedFixed Cents // saved by paying an engine's fixed costs once
	Quota       Cents // the change from running on the same nodes, under a quota

	Fixed    Cents   // within Annual
	Rounding float64 // the dollars by which Annual, a sum of rounded parts, is above the exact cost
}

// GPUPool is the GPUs of one type, over all deployments.
type GPUPool struct {
	GPU        string
	Price      Price
	Curve      Curve
	Commitment Commitment
	NodeGPUs   int // a commitment is a multiple of this
}

// BudgetOf pools the deployments' GPUs by type, in the order in which the types first appear.
// paid is all that is already paid for, of which each bill has a share.
func BudgetOf(deployments []Deployment, paid Contracts) (b Budget) {
	var alone, together []BilledFleet
	counted := map[string]bool{} // the engines whose fixed costs are
	for _, d := range deployments {
		b.Separate += d.Bill.Annual
		b.Pooling += d.Bill.Parts[AlreadyPaid]
		if counted[d.Engine] {
			b.SharedFixed += d.Bill.Parts[Fixed]
		} else {
			b.Fixed += d.Bill.Parts[Fixed]
		}
		counted[d.Engine] = true
		alone = append(alone, d.Alone...)
		together = append(together, d.Running()...)
	}
	b.Pooling -= paid.FirstYear()
	var saved Cents
	b.Pools, saved = poolsOf(alone, paid)
	b.Pooling += saved
	if slices.ContainsFunc(deployments, func(d Deployment) bool { return d.Together != nil }) {
		before := runningCost(alone, b.Pools)
		b.Pools, _ = poolsOf(together, paid)
		b.Quota = FromDollars(runningCost(together, b.Pools) - before)
	}
	b.Annual = b.Separate - b.Pooling - b.SharedFixed + b.Quota
	b.Rounding = (b.Annual - b.Fixed - paid.FirstYear()).Dollars() - runningCost(together, b.Pools)
	return b
}

// Running is the fleets that the budget rests on.
func (d Deployment) Running() []BilledFleet {
	if d.Together != nil {
		return d.Together
	}
	return d.Alone
}

func runningCost(fleets []BilledFleet, pools []GPUPool) (dollars float64) {
	for _, f := range fleets {
		dollars += f.Bill.ByPrice(f.Price).Uncommitted
	}
	for _, p := range pools {
		dollars += p.Commitment.Cost(p.Price)
	}
	return dollars
}

// poolsOf finds one commitment for each type of GPU, and what that saves over the fleets' own.
func poolsOf(fleets []BilledFleet, paid Contracts) (pools []GPUPool, saved Cents) {
	for _, first := range fleets {
		if slices.ContainsFunc(pools, func(p GPUPool) bool { return p.GPU == first.GPU }) {
			continue
		}
		p := GPUPool{GPU: first.GPU, Price: paid.Covering(first.GPU, first.Price)}
		var members []Fleet
		var hours, separate float64
		for _, f := range fleets {
			if f.GPU == p.GPU {
				own := f.Bill.Commitment
				members = append(members, f.Fleet)
				p.NodeGPUs = stats.CommonNode(p.NodeGPUs, f.Run.Nodes.GPUs)
				hours = hours + own.PaidHours + own.ReservedHours + own.OnDemandHours
				separate += own.Cost(p.Price)
			}
		}
		p.Curve = jointCurve(members)
		p.Commitment = p.Curve.Commit(p.Curve.Best(p.Price, p.NodeGPUs), p.Price)
		if c := &p.Commitment; len(members) > 1 {
			// A short trace is seldom repeated a whole number of times, so the hours are taken from the bills.
			c.OnDemandHours = max(0, hours-c.ReservedHours-c.PaidHours)
		} else if len(paid) == 0 {
			*c = first.Bill.Commitment // whose unused part is rounded with the rest of its bill
		}
		pools = append(pools, p)
		saved += FromDollars(separate - p.Commitment.Cost(p.Price))
	}
	return pools, saved
}
