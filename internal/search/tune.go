package search

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/plan"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/units"
)

// These are round figures, chosen by judgement.
const (
	// DefaultContenders is the most shapes that are tuned because they could win.
	DefaultContenders = 6
	// wave is how many shapes are tuned before their costs prune the rest. It must not depend on the jobs.
	wave = 2
	// Traffic of more requests than mostPlanned is sketched first, and only its finalists are planned in full.
	mostPlanned, finalists = 200_000, 2
	// On large traffic a full plan takes as long as five sketches, so more than mostSketched leave time for only one.
	mostSketched = 7
	// sketchSlack is how far above the cheapest sketch a shape or a strategy may be, and still be planned in full.
	sketchSlack = 1.1
)

// tune plans the candidates that could win, and a few to compare them with.
func (s *Search) tune(ctx context.Context, all []*candidate) (tuned, untuned []*candidate, err error) {
	if s.options.Exhaustive {
		return all, nil, s.each(ctx, "Tuning "+units.Plural(len(all), "shape"), all, s.planInFull)
	}
	r := rounds{Search: s, waiting: slices.Clone(all), left: cmp.Or(s.options.Contenders, DefaultContenders)}
	s.likeliestFirst(r.waiting, nil)
	if err := r.tuneContenders(ctx); err != nil {
		return nil, nil, err
	}
	if err := r.run(ctx, comparisons(r.waiting, r.tuned), "for comparison: "); err != nil {
		return nil, nil, err
	}
	// One of those may have taken the lead, with another headroom.
	if err := r.tuneContenders(ctx); err != nil {
		return nil, nil, err
	}
	r.warnIfCutShort()
	if r.sketches {
		err = s.planFinalists(ctx, r.tuned)
	}
	return r.tuned, r.waiting, err
}

// rounds is the tuning so far.
type rounds struct {
	*Search
	tuned   []*candidate
	waiting []*candidate // likeliest first
	left    int          // how many more contenders may be tuned
}

func (r *rounds) run(ctx context.Context, next []*candidate, purpose string) error {
	do, doing := r.planInFull, "Tuning "
	if r.sketches {
		do, doing = r.sketch, "Sketching "
	}
	var names []string
	for _, c := range next {
		names = append(names, c.Name)
	}
	if err := r.each(ctx, doing+purpose+strings.Join(names, ", "), next, do); err != nil {
		return err
	}
	r.tuned = append(r.tuned, next...)
	r.waiting = slices.DeleteFunc(r.waiting, func(c *candidate) bool { return slices.Contains(next, c) })
	r.likeliestFirst(r.waiting, leader(r.tuned))
	return nil
}

func (r *rounds) tuneContenders(ctx context.Context) error {
	for {
		next := r.contenders(r.waiting, leader(r.tuned))
		next = next[:min(len(next), wave, r.left)]
		if len(next) == 0 {
			return nil
		}
		r.left -= len(next)
		if err := r.run(ctx, next, "contenders: "); err != nil {
			return err
		}
	}
}

func (r *rounds) warnIfCutShort() {
	if missed := len(r.contenders(r.waiting, leader(r.tuned))); missed > 0 {
		r.Warnings.Warnf(diag.SearchCutShort, "The limit on contenders left %s untuned that had an outside chance of "+
			"winning. %s", units.Plural(missed, "shape"),
			diag.Either("Raise --contenders to try more.", "Search fewer GPUs or engines at a time to try more."))
	}
}

// cost is what a tuned candidate's best strategy costs a year. It is infinite if that cannot be recommended.
func (c *candidate) cost() float64 {
	if !c.Eligible() {
		return math.Inf(1)
	}
	return c.Row().Bill.Annual.Dollars()
}

func byCost(a, b *candidate) int { return cmp.Compare(a.cost(), b.cost()) }

// plan plans a candidate alone, as its scenario would be.
func (s *Search) plan(
	ctx context.Context, c *candidate, o plan.Options, changes ...scenario.Change,
) (*results.Plan, error) {
	spec, err := s.spec.With(changes...)
	if err != nil {
		return nil, err
	}
	spec.Engines = []*scenario.Engine{c.engine}
	o.Jobs, o.Traffic = s.options.Jobs, s.traffic
	p, err := plan.Run(ctx, spec, o)
	if err != nil {
		return nil, err
	}
	return p.Plan, nil
}

func (s *Search) sketch(ctx context.Context, c *candidate, progress func(float64)) (err error) {
	c.Sketch, err = s.plan(ctx, c, plan.Options{Quick: true, Progress: progress})
	c.Plan = c.Sketch
	return err
}

// planInFull leaves out the strategies that a sketch has shown to cost far more, unless the others then disappoint.
func (s *Search) planInFull(ctx context.Context, c *candidate, progress func(float64)) (err error) {
	o := plan.Options{Quick: s.options.Quick, Progress: progress}
	if c.Sketch != nil && c.Eligible() {
		sketch := c.Sketch.Workloads[0]
		costOf := func(one *scenario.Strategy) float64 { return sketch.Row(c.Name, one.Name).Expected().Dollars() }
		near := func(one *scenario.Strategy) bool {
			return costOf(one) <= sketchSlack*c.Sketch.BestRow().Expected().Dollars()
		}
		if c.Plan, err = s.plan(ctx, c, o, scenario.KeepStrategies(near)); err != nil {
			return err
		}
		couldWin := func(one *scenario.Strategy) bool {
			return !near(one) && (!c.Eligible() || costOf(one) < c.Row().Expected().Dollars())
		}
		if !slices.ContainsFunc(s.spec.Strategies, couldWin) {
			return nil
		}
	}
	c.Plan, err = s.plan(ctx, c, o)
	return err
}

// planFinalists plans the cheapest sketches in full, until one can be recommended or none is left that could be.
func (s *Search) planFinalists(ctx context.Context, sketched []*candidate) error {
	waiting := slices.Clone(sketched)
	slices.SortStableFunc(waiting, byCost)
	most := finalists
	if s.traffic.Totals.Requests > mostReplayed && len(sketched) > mostSketched {
		most = 1
	}
	for len(waiting) > 0 {
		count := 1
		for count < min(most, len(waiting)) && waiting[count].cost() < sketchSlack*waiting[0].cost() {
			count++
		}
		next := waiting[:count]
		if err := s.each(ctx, "Planning "+units.Plural(count, "finalist")+" in full", next, s.planInFull); err != nil {
			return err
		}
		waiting = waiting[count:]
		if slices.MinFunc(next, byCost).Eligible() || len(waiting) > 0 && !waiting[0].Eligible() {
			break
		}
	}
	return nil
}
