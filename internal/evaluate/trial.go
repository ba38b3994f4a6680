package evaluate

import (
	"context"
	"errors"

	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/internal/tune"
	"github.com/surgeplan/surgeplan/internal/units"
)

// The reasons to stop a trial early.
var (
	errMisses    = errors.New("it can no longer meet the goal")
	errCostBound = errors.New("it can no longer be the cheapest")
)

// paidDiscount is how many times cheaper a trial takes a GPU to be if it is already paid for. If it were free, all the
// settings that fit would tie, and the winner could hold GPUs that another workload needs.
const paidDiscount = 100

// Outcome is a trial, whose cost is in cents a year. One that was stopped has no run.
type Outcome struct {
	tune.Trial
	Run  *stats.Result
	Full bool // the run has its latencies and timeline
	// Spared is what the cost would rise by if no GPU were already paid for and none were reserved in its place.
	Spared tune.Cost
}

// Goal is the traffic's SLO as a search sees it.
func (t *Traffic) Goal() tune.Goal {
	slo := t.jointSLO()
	return tune.Goal{Attainment: slo.Attainment, WorstHour: slo.WorstHour, KeepUp: slo.EndToEnd > 0}
}

func (t *Traffic) sloOf(goal tune.Goal) stats.SLO {
	slo := t.jointSLO()
	slo.Attainment, slo.WorstHour = goal.Attainment, goal.WorstHour
	if !goal.KeepUp {
		slo.EndToEnd = 0
	}
	return slo
}

// Try runs the case until it is sure to miss the goal, or to cost more than the bound.
func (c Case) Try(ctx context.Context, goal tune.Goal, bound tune.Cost) (Outcome, error) {
	if c.Settings.Fleet.Rollouts.First >= 0 {
		bound = tune.NoBound // the trace may hold more than its share of rollouts, which the bill takes off again
	}
	const rounding = 0.01
	slo, requests, fixed := c.Traffic.sloOf(goal), c.Traffic.Totals.Requests, c.Engine.Fixed()
	leastCost, allowance := c.leastCost(), (finance.Cents(bound)-fixed).Dollars()+rounding
	var last simcore.Progress
	run, err := c.simulate(ctx, func(p simcore.Progress) error {
		p = c.Traffic.jointProgress(p)
		last = p
		switch {
		case !slo.Allows(p.Missed, requests) || !slo.AllowsHour(p.WorstHour):
			return errMisses
		case leastCost(p) > allowance:
			return errCostBound
		}
		return nil
	})
	if errors.Is(err, errMisses) || errors.Is(err, errCostBound) {
		return Outcome{Trial: tune.Trial{
			Misses:     errors.Is(err, errMisses),
			Cost:       tune.Cost(fixed + finance.FromDollars(leastCost(last))),
			Missed:     float64(last.Missed) / float64(requests),
			HourMissed: 1 - last.WorstHour,
		}}, nil
	}
	if err != nil {
		return Outcome{}, err
	}
	terms, _, err := c.annualTerms(run)
	bill := finance.Annual(run, terms, 0)
	spared := finance.FromDollars(bill.Commitment.PaidValue)
	tieBreak := spared / paidDiscount
	judged := c.Traffic.jointResult(run)
	return Outcome{Run: run, Full: c.Full, Spared: tune.Cost(spared - tieBreak), Trial: tune.Trial{
		Meets:      judged.Meets(slo),
		Misses:     !judged.Meets(slo),
		Finished:   true,
		Cost:       tune.Cost(bill.Annual + tieBreak),
		Missed:     1 - judged.Requests.Attainment(),
		HourMissed: 1 - judged.WorstHour,
		Behind:     !run.KeepsUp(),
	}}, err
}

// leastCost returns a lower bound on a year's GPU dollars, from part of a run:
// what it has used and what its floor still must, all at the lowest price.
func (c Case) leastCost() func(simcore.Progress) float64 {
	if c.Settings.IsSplit() {
		return c.leastCostOfPools()
	}
	f, span, floor := c.Settings.Fleet, c.Traffic.Trace.Span, 0.0
	price := c.Engine.Price.Lowest(f.Cluster.Spot.Share > 0)
	perSecond := float64(c.Engine.Profile.GPUs) * price / units.Hour * units.Year / span
	if f.Assured() {
		floor = float64(c.Settings.Floor())
	}
	return func(p simcore.Progress) float64 { return perSecond * (p.BilledSeconds + floor*(span-p.Now)) }
}

// Relax runs the case as the best that can be done, and returns a goal with the same allowance below that.
func (c Case) Relax(ctx context.Context, goal tune.Goal) (tune.Goal, error) {
	best, err := c.Run(ctx)
	if err != nil {
		return goal, err
	}
	best = c.Traffic.jointResult(best)
	slo := c.Traffic.sloOf(goal)
	if !slo.Allows(best.Requests.Missed, best.Requests.Offered) {
		goal.Attainment *= best.Requests.Attainment()
	}
	if !slo.AllowsHour(best.WorstHour) {
		goal.WorstHour *= best.WorstHour
	}
	goal.KeepUp = goal.KeepUp && best.KeepsUp()
	return goal, nil
}
