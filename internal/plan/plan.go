// Package plan tunes every engine and strategy to its cheapest setting that meets
// the SLO, and ranks them. Its results do not depend on the number of jobs.
package plan

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/surgeplan/surgeplan/internal/evaluate"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/robust"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/scenario/fleet"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/internal/workers"
)

// Plan is a plan's results, with what it takes to extend them.
type Plan struct {
	*results.Plan
	candidates map[*results.Row]*robust.Candidate
	advises    bool
	// lineups is what runs at each level of the forecast, today's first. It is nil unless workloads share nodes.
	lineups []lineup
}

// Options says how to run a plan.
type Options struct {
	Jobs    int
	Explain bool // keep each row's decisions; not with Quick
	Quick   bool // estimate where that is faster than replaying
	Advise  bool // try remedies on the rows that miss the SLO; for a plan that shows why they do
	// Progress, if set, is told the estimated share done, by one goroutine at a time.
	Progress func(done float64)
	// Traffic, if set, is a workload that has been read already, for several plans to share.
	Traffic *evaluate.Traffic

	rough    bool            // no replay is to check the estimates of futures
	unasked  bool            // Quick is not the user's choice
	glance   bool            // as in robust.Group
	capacity *stats.Capacity // of the one engine, if it need not be measured again
}

// Run plans a scenario.
func Run(ctx context.Context, s *scenario.Spec, o Options) (*Plan, error) {
	heavier, err := withMargin(ctx, s, o)
	if err != nil {
		return nil, err
	}
	if heavier != nil {
		o.Progress = nil // the tuning is done
	}
	groups, err := measure(ctx, s, o)
	if err != nil {
		return nil, err
	}
	p := &Plan{Plan: &results.Plan{Scenario: s}, candidates: map[*results.Row]*robust.Candidate{}}
	p.advises, p.AskedQuick = o.Advise, o.Quick && !o.unasked
	var rows []*results.Row
	for _, w := range s.Workloads {
		count := len(s.EnginesFor(w))
		rows = append(rows, p.addWorkload(groups[:count]).Rows...)
		groups = groups[count:]
	}
	p.allot(p.Workloads, likelyNeed)
	slices.SortStableFunc(rows, p.longestFirst)
	err = inParallel(ctx, o.Jobs, len(rows), func(ctx context.Context, i int) error {
		return p.fill(ctx, rows[i], heavier)
	})
	if err != nil {
		return nil, err
	}
	if err := p.chooseTogether(ctx, rows, o.Jobs, heavier); err != nil {
		return nil, err
	}
	p.Finish()
	if err := p.priceBaselines(ctx); err != nil {
		return nil, err
	}
	if err := p.share(ctx, o); err != nil {
		return nil, err
	}
	return p, p.checkAmounts()
}

// runVaried plans a variation of a scenario.
func runVaried(ctx context.Context, s *scenario.Spec, o Options, changes ...scenario.Change) (*Plan, error) {
	varied, err := s.With(changes...)
	if err != nil {
		return nil, err
	}
	return Run(ctx, varied, o)
}

// RunRow plans a variation of a scenario that has one row, and returns that row.
func RunRow(ctx context.Context, s *scenario.Spec, o Options, changes ...scenario.Change) (*results.Row, error) {
	p, err := runVaried(ctx, s, o, changes...)
	if err != nil {
		return nil, err
	}
	return p.Workloads[0].Rows[0], nil
}

// withMargin plans the heavier traffic that a margin asks for, or returns nil.
func withMargin(ctx context.Context, s *scenario.Spec, o Options) (*Plan, error) {
	if s.Margin == 0 {
		return nil, nil
	}
	o.Explain = false
	return runVaried(ctx, s, o,
		scenario.ScaleTraffic(1+s.Margin), scenario.WithoutMargin(), scenario.WithoutReferences(), withoutQuota)
}

// measure reads each workload, and measures each of its engines on it. It returns a group for each pair, by workload.
func measure(ctx context.Context, s *scenario.Spec, o Options) ([]*robust.Group, error) {
	if evaluate.IsOneReplay(s) && s.Margin == 0 && s.Confidence == 0 && !o.Quick && !o.Explain && o.capacity == nil {
		t, e, err := evaluate.ReadInReplay(ctx, s, o.Progress)
		return []*robust.Group{{Engine: e, Traffic: t, Progress: &robust.Progress{}}}, err
	}
	traffic := make([]*evaluate.Traffic, len(s.Workloads))
	err := inParallel(ctx, o.Jobs, len(traffic), func(ctx context.Context, i int) (err error) {
		if o.Traffic != nil && o.Traffic.Workload == s.Workloads[i] {
			traffic[i] = o.Traffic
			return nil
		}
		traffic[i], err = evaluate.ReadTraffic(ctx, s.Workloads[i], s.Seed, o.Quick)
		return err
	})
	if err != nil {
		return nil, err
	}
	progress := &robust.Progress{Report: o.Progress}
	type pair struct {
		traffic *evaluate.Traffic
		engine  *scenario.Engine
	}
	var pairs []pair
	for i, w := range s.Workloads {
		for _, e := range s.EnginesFor(w) {
			pairs = append(pairs, pair{traffic[i], e})
		}
	}
	groups := make([]*robust.Group, len(pairs))
	err = inParallel(ctx, o.Jobs, len(groups), func(_ context.Context, i int) error {
		t := pairs[i].traffic
		e, err := o.measured(pairs[i].engine, t, s.Fleet)
		for _, pool := range pairs[i].engine.Pools() {
			e.SpeedError = max(e.SpeedError, results.StatedSpeedError(pool.Profile))
		}
		groups[i] = &robust.Group{
			Engine: e, Traffic: t, Confidence: s.Confidence,
			Quick: o.Quick, Rough: o.rough, Glance: o.glance, Explain: o.Explain, Progress: progress,
		}
		return err
	})
	return groups, err
}

func (o Options) measured(e *scenario.Engine, t *evaluate.Traffic, f *fleet.Fleet) (*evaluate.Engine, error) {
	if o.capacity != nil {
		return &evaluate.Engine{Engine: e, Capacity: *o.capacity}, nil
	}
	return evaluate.Measure(e, t, f)
}

// addWorkload adds an empty row and its candidate for each strategy in each of a workload's groups.
func (p *Plan) addWorkload(groups []*robust.Group) *results.Workload {
	s, t := p.Scenario, groups[0].Traffic
	w := &results.Workload{
		Workload: t.Workload, Currency: s.Currency, Confidence: s.Confidence,
		Totals: t.Totals, Sample: t.Sample, Minutes: t.Minutes, InSpikes: t.InSpikes,
	}
	p.Workloads = append(p.Workloads, w)
	for _, g := range groups {
		e := &results.Engine{Engine: g.Engine.Engine, Capacity: g.Engine.Capacity}
		e.Order = slices.Index(s.Engines, e.Engine)
		e.ColdStart = g.Engine.ColdStart(s.Fleet, t)
		w.Engines = append(w.Engines, e)
		for _, given := range s.Strategies {
			if e.Split != nil {
				given = &scenario.Strategy{Name: given.Name, Settings: given.ForSplit()}
			}
			c := g.Add(given.Settings)
			row := &results.Row{Workload: w, Engine: e, Strategy: given, ColdStart: c.Env.ColdStart}
			p.candidates[row] = c
			w.Rows = append(w.Rows, row)
			w.Quick = w.Quick || g.Quick && given.Tunes()
		}
	}
	return w
}

// longestFirst keeps the cores busy to the end. It also sets different engines
// side by side, since the rows of one engine wait for the same fluid curves.
func (p *Plan) longestFirst(a, b *results.Row) int {
	x, y := a.Strategy.Traits(), b.Strategy.Traits()
	return cmp.Or(
		cmp.Compare(p.candidates[b].ExpectedReplays(), p.candidates[a].ExpectedReplays()),
		cmp.Compare(x.StepSeconds, y.StepSeconds),
		cmp.Compare(len(y.Metrics), len(x.Metrics)),
		cmp.Compare(a.Strategy.Name, b.Strategy.Name),
	)
}

// fill tunes a row's candidate, and judges and prices the result. heavier is the plan with the margin, or nil.
func (p *Plan) fill(ctx context.Context, row *results.Row, heavier *Plan) error {
	c := p.candidates[row]
	if heavierRow := p.heavierRow(row, heavier); heavierRow != nil {
		c.Heavier = heavier.candidates[heavierRow]
	}
	if err := c.Tune(ctx, row.Keep); err != nil {
		return err
	}
	row.Settings, _ = c.Resolve()
	row.Run = c.Result
	row.Estimated = c.Estimated()
	return p.assess(ctx, row, heavier)
}

// heavierRow returns a row's counterpart in the plan with the margin, or nil.
func (p *Plan) heavierRow(row *results.Row, heavier *Plan) *results.Row {
	if heavier == nil || row.Reference() {
		return nil
	}
	return heavier.Workloads[slices.Index(p.Workloads, row.Workload)].Row(row.Engine.Name, row.Strategy.Name)
}

// assess judges and prices a tuned row.
func (p *Plan) assess(ctx context.Context, row *results.Row, heavier *Plan) (err error) {
	c := p.candidates[row]
	if p.advises {
		if row.Remedies, err = tryRemedies(ctx, row, c.Case); err != nil {
			return err
		}
	}
	row.Judge(p.Scenario.Margin, p.heavierRow(row, heavier))
	return price(ctx, row, c)
}

// price bills a row's run and its futures.
func price(ctx context.Context, row *results.Row, c *robust.Candidate) (err error) {
	utilization, known := row.Utilization()
	if !known {
		// With no sustained rate to measure against, any time spent serving counts as used.
		utilization = row.Run.Seconds.Serving / max(row.Run.Seconds.Ready(), math.SmallestNonzeroFloat64)
	}
	row.Bill, row.Rollouts, err = c.Bill(ctx, row.Run, utilization)
	if err != nil {
		return err
	}
	row.Terms = c.Terms()
	row.Bill.MarkPaid(row.Workload.Paid.FirstYear())
	if c.Outlook != nil {
		row.Futures = futuresOf(row, c, c.Outlook)
		row.Outlook = outlookOf(c.Outlook, row.Futures)
	}
	return nil
}

// inParallel calls do for 0 to count-1, in order, on some jobs at a time. The first error stops it.
func inParallel(ctx context.Context, jobs, count int, do func(ctx context.Context, i int) error) error {
	return workers.Each(workers.With(ctx, jobs), count, do)
}
