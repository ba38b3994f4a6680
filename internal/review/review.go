// Package review sets a stored plan against what happened, and splits the difference in cost by its causes.
//
// It leads from the planned cost to the actual one by changing one thing at a time, under the plan's own settings:
// the volume of the traffic, its shape, and the prices. What then remains is unexplained.
package review

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/evaluate"
	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/review/bill"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/scenario/load"
	"github.com/surgeplan/surgeplan/internal/strategy/calendar"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/internal/workers"
	"github.com/surgeplan/surgeplan/traces"
)

// Request is a plan, and what happened.
type Request struct {
	Plan   string // a results.json, or its folder
	Month  int    // of the plan, from 1; zero to have it worked out
	Actual load.Actual
	// Observed has a FILE or a WORKLOAD=FILE for each series of replicas.
	Observed []string
	Reading  traces.Reading // of those

	Bills       []string
	Bill        bill.Options // but for the currency and the GPUs
	GPUsPerUnit float64      // of the bill's hours, where it does not say; zero to guess
	Jobs        int
}

const monthSeconds = units.Year / finance.MonthsAYear

// reviewer is a review in the making.
type reviewer struct {
	*results.Review
	request   Request
	scenario  *load.Scenario
	stored    *stored
	month     plannedMonth
	workloads []*workload
	clock     calendar.Run // of the actual traffic
}

// Run reviews a plan. s is the scenario that it was made from, with today's prices.
func Run(ctx context.Context, s *load.Scenario, request Request) (*results.Review, error) {
	ctx = workers.With(ctx, request.Jobs)
	r := &reviewer{Review: &results.Review{Currency: s.Currency}, request: request, scenario: s}
	for _, step := range []func(context.Context) error{r.readPlan, r.readActual, r.chooseMonth, r.prepare} {
		if err := step(ctx); err != nil {
			return nil, err
		}
	}
	replays, err := r.replay(ctx)
	if err != nil {
		return nil, err
	}
	if err := r.split(replays); err != nil {
		return nil, err
	}
	return r.Review, finance.Check(r.Planned, r.Actual)
}

func (r *reviewer) readPlan(context.Context) (err error) {
	if r.stored, err = readStored(r.request.Plan); err != nil {
		return err
	}
	if r.stored.Currency != r.Currency {
		return diag.At(r.request.Plan, 0).Errorf(diag.PlansUnlike, "is in %.8q and the scenario is in %s; "+
			"give the scenario that it was made from", r.stored.Currency, r.Currency)
	}
	if r.stored.Estimate {
		r.Warnings.Warnf(diag.Estimate, "The plan was made with --quick, so its error counts as unexplained.")
	}
	if seed := r.stored.Seed; seed != nil && *seed != r.scenario.Seed {
		r.scenario, err = r.scenario.Set(fmt.Sprint("seed=", *seed))
	}
	return err
}

func (r *reviewer) chooseMonth(context.Context) (err error) {
	r.Month = cmp.Or(r.request.Month, r.monthByDate(), 1)
	if r.stored.varies() && r.request.Month+r.monthByDate() == 0 {
		r.Warnings.Warnf(diag.ActualAssumed, "The plan's months differ, and this is set against the first. "+
			"Choose another with --month.")
	}
	if r.stored.varies() && r.Span > 1.5*monthSeconds {
		r.Warnings.Warnf(diag.ActualAssumed, "All %s are set against month %d of the plan, whose months differ. "+
			"Review one month at a time.", units.Duration(r.Span), r.Month)
	}
	r.month, err = r.stored.month(r.Month)
	return err
}

// monthByDate is the plan's month in the middle of the traffic, or zero if their dates give none.
func (r *reviewer) monthByDate() (month int) {
	if r.Start == nil || r.scenario.Start.IsZero() {
		return 0
	}
	for middle := r.clock.At(r.Span / 2); !middle.Before(r.scenario.MonthStart(month + 1)); {
		month++
	}
	return month
}

// setClock takes the period from the workloads whose actual traffic was given.
func (r *reviewer) setClock() {
	var given []*workload
	for _, w := range r.workloads {
		if w.given {
			given = append(given, w)
		}
	}
	r.clock = evaluate.SharedClock(each(given, func(w *workload) *scenario.Workload { return w.actual }))
	r.Span = r.clock.Span
	const leeway = 0.02
	for _, w := range given {
		if w.actual.Start.Equal(r.clock.Start) {
			r.Start = new(r.clock.Start.UTC())
		}
		apart := math.Abs(w.actual.Run().Start.Sub(r.clock.Start).Seconds())
		if max(apart, r.Span-w.actual.Trace.Span) > leeway*r.Span {
			r.Warnings.Warnf(diag.TracesRepeated, "The actual traffic of %s is not of the same period as the longest, "+
				"so it is lined up by the time of the week, and repeated to fill that.", w.Name)
		}
	}
}

func each[T, U any](all []T, of func(T) U) (mapped []U) {
	for _, one := range all {
		mapped = append(mapped, of(one))
	}
	return mapped
}
