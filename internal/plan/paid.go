package plan

import (
	"context"
	"strings"

	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/robust"
	"github.com/surgeplan/surgeplan/internal/scenario"
)

// allot divides what is already paid for among some workloads, by their need of each type of GPU.
// A type that none needs is divided equally. So it is in exactly one row's bill for each workload, and counts once.
func (p *Plan) allot(among []*results.Workload, need func(w *results.Workload, gpu string) float64) {
	for _, w := range p.Workloads {
		w.Paid = nil
	}
	for _, w := range among {
		w.Paid = p.Scenario.Paid.Share(func(gpu string) float64 {
			total := 0.0
			for _, other := range among {
				total += need(other, gpu)
			}
			if total == 0 {
				return 1 / float64(len(among))
			}
			return need(w, gpu) / total
		})
	}
	for _, w := range p.Workloads {
		for _, r := range w.Rows {
			p.candidates[r].Engine.Reprice(r.Engine.Holding(w.Paid))
		}
	}
}

// likelyNeed is the mean GPUs of a type that a workload would keep busy on its best engine there, before any tuning.
func likelyNeed(w *results.Workload, gpu string) (least float64) {
	for _, e := range w.Engines {
		gpus := 0.0
		for i, pool := range e.Pools() {
			capacity := e.Capacity
			if e.Split != nil {
				capacity = e.Capacity.Pools[i]
			}
			if strings.EqualFold(pool.Profile.GPU, gpu) && capacity.RequestRate > 0 {
				gpus += float64(pool.Profile.GPUs) * float64(w.Requests()) / w.Trace.Span / capacity.RequestRate
			}
		}
		if least == 0 || gpus > 0 && gpus < least {
			least = gpus
		}
	}
	return least
}

// chooseTogether ranks the tuned rows by what they add to the whole budget. It then divides what is already paid for
// as the winners use it, and bills every row again.
func (p *Plan) chooseTogether(ctx context.Context, rows []*results.Row, jobs int, heavier *Plan) error {
	if len(p.Scenario.Paid) == 0 {
		return nil
	}
	if len(p.Workloads) == 1 {
		p.Workloads[0].SetExtras()
		return nil
	}
	var served []*results.Workload
	winners := map[*results.Workload]*results.Row{}
	for _, r := range p.ChooseTogether() {
		if r != nil {
			served = append(served, r.Workload)
			winners[r.Workload] = r
		}
	}
	p.allot(served, func(w *results.Workload, gpu string) float64 { return winners[w].HoursOn(gpu) })
	return inParallel(ctx, jobs, len(rows), func(ctx context.Context, i int) error {
		return p.assess(ctx, rows[i], heavier)
	})
}

// futureCost is a row's year if its run were one of a future's, whose GPUs are corrected by a factor.
func futureCost(row *results.Row, c *robust.Candidate, f results.Future) finance.Cents {
	// More GPUs against what is paid for are as the same GPUs against less.
	terms := c.Terms()
	scaled := terms.WithPaidTimes(1 / f.Factor)
	shift := finance.Annual(row.Run, scaled, 0).Annual - finance.Annual(row.Run, terms, 0).Annual
	gpus := row.Bill.AnnualOn(f.Run, row.Run, scaled) + shift - c.Engine.Fixed()
	return c.Engine.Fixed() + finance.FromDollars(gpus.Dollars()*f.Factor)
}

// priceBaselines bills each baseline with only the commitments that the team has.
func (p *Plan) priceBaselines(ctx context.Context) error {
	for _, w := range p.Workloads {
		if w.Baseline.Bill.Commitment.Purchase == 0 {
			continue
		}
		row, c := *w.Baseline, p.candidates[w.Baseline]
		reserved := c.Engine.Engine
		c.Engine.Reprice(reserved.WithoutReservedPrice())
		err := price(ctx, &row, c)
		c.Engine.Reprice(reserved)
		if err != nil {
			return err
		}
		w.Uncommitted = new(row.Cost())
	}
	return nil
}

// only keeps a row's workload, engine and strategy, and the workload's share of what is already paid for.
func only(r *results.Row) scenario.Change {
	keep := scenario.Only(scenario.Choice{Workload: r.Workload.Name, Engine: r.Engine.Name, Strategy: r.Strategy.Name})
	return func(s *scenario.Spec) error {
		s.Paid = r.Workload.Paid
		return keep(s)
	}
}
