package review

import (
	"math"
	"slices"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/units"
)

// split fills in the costs and the variances. Each variance is the difference of two amounts in whole cents,
// and the last takes what remains, so they add up.
func (r *reviewer) split(runs replays) (err error) {
	planned, current := r.tariffs()
	over := func(dollarsASecond float64) finance.Cents { return finance.FromDollars(dollarsASecond * r.Span) }
	cost := func(t tariff, u *usage) finance.Cents { return over(t.cost(u)) }
	r.Planned = r.plannedCost(cost(planned, runs.asPlanned))
	v := &r.Variance
	v.Volume = cost(planned, runs.atVolume) - cost(planned, runs.asPlanned)
	v.Shape = cost(planned, runs.asItCame) - cost(planned, runs.atVolume)

	// A replay of the plan differs from the stored amount by the plan's own rounding and interpolation, which is no
	// variance, unless the traffic or the deployment is no longer the plan's.
	gap := cost(planned, runs.asPlanned) - r.Planned
	switch {
	case slices.ContainsFunc(r.workloads, func(w *workload) bool { return w.lost }):
		v.Shape += gap
		gap = 0
	case r.drifted(runs.asPlanned):
		gap = 0
	}
	used := runs.asItCame
	r.Source = results.FromReplay
	if r.request.Observed != nil {
		r.Source = results.FromObserved
		if used, err = r.observe(used); err != nil {
			return err
		}
	}
	r.warnOfGap(gap)
	if r.request.Observed != nil { // hours that really ran cost what they cost
		gap = 0
	}
	r.describe(runs, used)
	v.Price = cost(current, used) - cost(planned, used)
	r.Actual = cost(current, used) - gap
	if r.request.Bills != nil {
		if err := r.applyBill(used, planned, current); err != nil {
			return err
		}
	}
	v.Unexplained = r.Difference() - v.Volume - v.Shape - v.Price
	r.setRange()
	return nil
}

// warnOfGap explains a replay of the plan that is far from the stored amount, though nothing has changed.
func (r *reviewer) warnOfGap(gap finance.Cents) {
	const least = 0.01
	if math.Abs(r.Share(gap)) < least {
		return
	}
	effect := "The difference counts as unexplained."
	if r.request.Observed == nil && r.request.Bills == nil {
		effect = "The actual cost is therefore an estimate: the planned one, plus the changes between replays."
	}
	r.Warnings.Warnf(diag.ActualAssumed, "On the planned traffic of month %d, a replay costs %s where the plan "+
		"has %s. A plan interpolates between a few months and assumes that a quota is raised in time; "+
		"a replay does neither. %s",
		r.Month, r.Currency.Exact(r.Planned+gap), r.Currency.Exact(r.Planned), effect)
}

// plannedCost is the month's share of the stored amount. That was rounded to the cent, so a replay that agrees with it
// so far is the more exact.
func (r *reviewer) plannedCost(replayed finance.Cents) finance.Cents {
	months := r.Span / monthSeconds
	stored := finance.FromDollars(r.month.dollars * months)
	if math.Abs(float64(stored-replayed)) <= 1+months {
		return replayed
	}
	return stored
}

// drifted reports whether the plan's settings no longer give its GPU-hours on its own traffic, and warns of that.
func (r *reviewer) drifted(u *usage) (drifted bool) {
	for i, w := range r.workloads {
		stored, run := w.row.GPUHours.Billed, u.alone[i]
		if r.month.traffic != 1 || w.row.retuned || w.row.Parts["rollouts"] > 0 || !w.asPlanned.Traffic.Fills(u.clock) {
			continue // the plan stored no such run
		}
		hours := 0.0
		for _, pool := range w.asPlanned.PoolRuns(run) {
			hours += pool.Seconds.Billed * float64(pool.ReplicaGPUs) / units.Hour
		}
		if math.Abs(hours-stored) > 1e-6*stored {
			drifted = true
			r.Warnings.Warnf(diag.PlanChanged, "On its planned traffic, %s now takes %s GPU-hours, where the plan "+
				"has %s. Its profile, its fleet or surgeplan has changed, and the difference counts as unexplained.",
				w.Name, units.Plain(units.Round(hours, 5)), units.Plain(units.Round(stored, 5)))
		}
	}
	return drifted
}

// setRange scales the plan's range to the span. It takes in the planned cost, which is for the traces themselves, and
// may lie outside the range of their futures.
func (r *reviewer) setRange() {
	o := r.month.outlook
	if o == nil {
		return
	}
	scaled := func(c finance.Cents) finance.Cents {
		return finance.FromDollars(c.Dollars() / r.month.outlookOf * r.Span / monthSeconds)
	}
	r.Range = &results.CostRange{
		P10: min(scaled(o.P10), r.Planned), P50: scaled(o.P50), P90: max(scaled(o.P90), r.Planned),
	}
}

// describe lists the workloads and the GPU-hours. used is the replay of the actual traffic, or what was observed.
func (r *reviewer) describe(runs replays, used *usage) {
	for i, w := range r.workloads {
		run := runs.asItCame.runs[i]
		r.Workloads = append(r.Workloads, results.ReviewedWorkload{
			Name: w.Name, Engine: w.row.Engine, Strategy: w.row.Strategy, Volume: w.volume,
			PlannedRequests: math.Round(float64(w.Requests) * r.month.traffic * r.Span / w.Span),
			Requests:        run.Requests.Offered,
			Attainment:      run.Requests.Attainment(), MeetsSLO: run.Meets(w.actual.SLO),
		})
	}
	unknown := results.Figure(math.NaN())
	for _, gpu := range sortedKeys(used.gpus) {
		hours := func(u *usage) float64 { return r.hours(u.gpus[gpu].mean()) }
		g := results.ReviewedGPU{
			GPU: gpu, Planned: hours(runs.asPlanned), Replayed: hours(runs.asItCame), Observed: unknown,
			Billed: unknown,
		}
		if used != runs.asItCame {
			g.Observed = results.Figure(hours(used))
		}
		r.GPUs = append(r.GPUs, g)
	}
}

// hours is the GPU-hours of some mean GPUs, without the rounding of many small sums.
func (r *reviewer) hours(meanGPUs float64) float64 {
	return units.Round(meanGPUs*r.Span/units.Hour, 10)
}
