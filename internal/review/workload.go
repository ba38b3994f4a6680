package review

import (
	"context"
	"math"
	"slices"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/evaluate"
	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/plan"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/scenario/fleet"
	"github.com/surgeplan/surgeplan/internal/strategy"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/internal/workers"
)

// workload is one that the plan budgeted for.
type workload struct {
	storedWorkload
	row             storedRow
	engine          *scenario.Engine
	planned, actual *scenario.Workload
	given           bool // or else its actual traffic is taken to be the planned

	// The plan's settings on the traffic of the month as planned, on that at the actual volume, and on what came.
	asPlanned, atVolume, asItCame evaluate.Case
	volume                        float64 // as a multiple of the planned
	// lost is set if the scenario no longer has the traffic of the plan. asPlanned is then the actual traffic at the
	// planned volume.
	lost bool
}

// readActual matches the plan's workloads with the scenario's, and reads their actual traffic.
func (r *reviewer) readActual(context.Context) error {
	s := r.scenario
	actual, given, notes, err := s.WithActual(r.request.Actual)
	if err != nil {
		return err
	}
	r.Warnings = append(r.Warnings, notes...)
	unlike := func(kind, name string, names []string) error {
		return diag.At(r.request.Plan, 0).Errorf(diag.PlansUnlike, "has the %s %q, and the scenario does not; "+
			"give the scenario that it was made from, or %s", kind, name, diag.Suggest(name, names))
	}
	for _, stored := range r.stored.Workloads {
		if stored.Recommended == nil {
			continue
		}
		w := &workload{storedWorkload: stored}
		if w.row, err = r.stored.running(stored); err != nil {
			return err
		}
		i := slices.Index(scenario.Names(s.Workloads), w.Name)
		if len(s.Workloads) == 1 && len(r.stored.Workloads) == 1 {
			i = 0 // its name may be that of its file
		}
		if i < 0 {
			return unlike("workload", w.Name, scenario.Names(s.Workloads))
		}
		engine := slices.Index(scenario.Names(s.Engines), w.row.Engine)
		if engine < 0 {
			return unlike("engine", w.row.Engine, scenario.Names(s.Engines))
		}
		w.engine, w.planned, w.actual, w.given = s.Engines[engine], s.Workloads[i], actual[i], given[i]
		r.workloads = append(r.workloads, w)
	}
	for _, own := range s.Workloads {
		if !slices.ContainsFunc(r.workloads, func(w *workload) bool { return w.planned == own }) {
			r.Warnings.Warnf(diag.PlanChanged, "The plan has no budget for %s, so it is left out. "+
				"Any of its GPUs on the bill count as unexplained.", own.Name)
		}
	}
	if !slices.ContainsFunc(r.workloads, func(w *workload) bool { return w.given }) {
		return diag.At(r.request.Plan, 0).Errorf(diag.PlansUnlike, "recommends nothing for the traffic that is given, "+
			"so it has no cost to review; plan again, with a choice that meets the SLO")
	}
	r.setClock()
	return nil
}

func (r *reviewer) prepare(ctx context.Context) error {
	err := workers.Each(ctx, len(r.workloads), func(ctx context.Context, i int) error {
		return r.prepareOne(ctx, r.workloads[i])
	})
	for _, w := range r.workloads {
		if w.lost {
			r.Warnings.Warnf(diag.PlanChanged, "The scenario's traffic for %s is not what the plan was made from, so "+
				"its volume is judged by the count of requests alone, and other lengths count as shape.", w.Name)
		}
		for _, d := range w.actual.Trace.Diagnostics() {
			if w.given && d.Code != diag.UnusedOption {
				d.Message = w.Name + ": " + d.Message
				r.Warnings.AddOnce(d)
			}
		}
	}
	return err
}

func (r *reviewer) prepareOne(ctx context.Context, w *workload) error {
	traced, err := r.read(ctx, w.planned, 1)
	if err != nil {
		return err
	}
	w.lost = traced.Totals.Requests != w.Requests || units.Round(traced.Trace.Span/w.Span, 9) != 1
	if r.stored.Estimate { // which may have counted only a share of the requests
		w.lost = math.Abs(float64(traced.Totals.Requests)/float64(w.Requests)-1) > 0.01
	}
	engine, err := evaluate.Measure(w.engine, traced, r.scenario.Fleet)
	if err != nil {
		return err
	}
	settings, err := r.settingsOf(ctx, w, traced)
	if err != nil {
		return err
	}
	settings.Fleet = new(*engine.Fleet(settings.Fleet, traced))
	settings.Fleet.Rollouts = fleet.RolloutSchedule{} // the plan spreads their cost evenly
	on := func(t *scenario.Workload, scale float64) (evaluate.Case, error) {
		traffic, err := traced, error(nil)
		if t != w.planned || scale != 1 {
			traffic, err = r.read(ctx, t, scale)
		}
		if err != nil {
			return evaluate.Case{}, err
		}
		return evaluate.NewCase(engine, traffic, settings), nil
	}
	return w.setCases(on, r.month.traffic)
}

// setCases takes a function that puts the settings on a multiple of some traffic, and the month's planned multiple.
func (w *workload) setCases(on func(*scenario.Workload, float64) (evaluate.Case, error), growth float64) (err error) {
	if !w.given {
		w.asPlanned, err = on(w.planned, growth)
		w.atVolume, w.asItCame, w.volume = w.asPlanned, w.asPlanned, 1
		return err
	}
	if w.asItCame, err = on(w.actual, 1); err != nil {
		return err
	}
	came := w.asItCame.Traffic
	if w.lost {
		w.volume = float64(came.Totals.Requests) / came.Trace.Span / (growth * float64(w.Requests) / w.Span)
		w.atVolume = w.asItCame
		w.asPlanned, err = on(w.actual, 1/w.volume)
		return err
	}
	traced, err := on(w.planned, 1)
	if err != nil {
		return err
	}
	scale := units.Round(traced.Volume(came), 9)
	w.volume = scale / growth
	if w.asPlanned, err = on(w.planned, growth); err != nil {
		return err
	}
	w.atVolume, err = on(w.planned, scale)
	return err
}

// read draws a multiple of a workload, and reads it through.
func (r *reviewer) read(ctx context.Context, w *scenario.Workload, scale float64) (*evaluate.Traffic, error) {
	s := &scenario.Spec{Seed: r.scenario.Seed, Workloads: []*scenario.Workload{w}}
	if scale != 1 {
		var err error
		if s, err = s.With(scenario.ScaleTraffic(scale)); err != nil {
			return nil, err
		}
	}
	return evaluate.ReadTraffic(ctx, s.Workloads[0], s.Seed, false)
}

// settingsOf returns what the plan has a workload run in the month. For a month with other traffic than the traces',
// the plan tuned its choice again and did not store the result, so that is done here too.
func (r *reviewer) settingsOf(ctx context.Context, w *workload, traced *evaluate.Traffic) (strategy.Settings, error) {
	s := r.scenario
	own := slices.Index(scenario.Names(s.Strategies), w.row.Strategy)
	opening := strategy.New(strategy.Static, s.Fleet) // it opens with what its first minutes need
	if own >= 0 {
		opening = s.Strategies[own].Settings
	}
	if own >= 0 && r.month.traffic != 1 && opening.Tunes() {
		scale := r.month.traffic
		if w.lost {
			scale *= float64(w.Requests) / w.Span / (float64(traced.Totals.Requests) / traced.Trace.Span)
		}
		choice := scenario.Choice{Workload: w.planned.Name, Engine: w.row.Engine, Strategy: w.row.Strategy}
		row, err := plan.RunRow(ctx, s.Spec, plan.Options{},
			scenario.Only(choice), scenario.ScaleTraffic(scale), r.withShareOfPaid(w))
		if err != nil {
			return strategy.Settings{}, err
		}
		return row.Settings.OpeningAs(opening), nil
	}
	held, err := s.StrategyFrom(w.row.Strategy, w.row.Settings)
	var settings strategy.Settings
	if err == nil {
		settings = held.Settings
	}
	if err == nil && w.engine.Split != nil {
		settings = settings.ForSplit()
	}
	if err != nil || settings.Tunes() {
		return strategy.Settings{}, diag.At(r.request.Plan, 0).Errorf(diag.BadFile, "the settings of %s cannot be "+
			"replayed (%v); give the results.json that `surgeplan plan` wrote, whole", w.Name, orIncomplete(err))
	}
	return settings.OpeningAs(opening), nil
}

// withShareOfPaid keeps the share of what is already paid for that the plan gave a workload.
func (r *reviewer) withShareOfPaid(w *workload) scenario.Change {
	const part = "already_paid"
	var total finance.Cents
	for _, other := range r.workloads {
		total += other.row.Parts[part]
	}
	return func(s *scenario.Spec) error {
		s.Paid = s.Paid.Share(func(string) float64 { return float64(w.row.Parts[part]) / float64(max(1, total)) })
		return nil
	}
}

func orIncomplete(err error) any {
	if err == nil {
		return "some are missing"
	}
	return err
}
