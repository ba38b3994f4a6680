package search

import (
	"context"
	"slices"

	"github.com/surgeplan/surgeplan/internal/evaluate"
	"github.com/surgeplan/surgeplan/internal/plan"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/units"
)

// The fluid model cannot estimate a pair, so tuning its autoscalers takes longer than all the rest of a search.
// Unless it is asked to, a search therefore sizes only fixed pools.

// Large traffic is judged on its busiest stretch, which has about peakRequests and at least peakMinutes.
const peakRequests, peakMinutes = 100_000, 10

func isStatic(s *scenario.Strategy) bool { return s.Traits().Static }

// planFixed plans a pair as fixed pools. If it loses to an autoscaler, it is compared with that shape's fixed fleet.
func (s *Search) planFixed(ctx context.Context, pair, best *candidate) error {
	size := func(ctx context.Context, c *candidate, progress func(float64)) (err error) {
		o := plan.Options{Quick: s.options.Quick, Progress: progress}
		c.Plan, err = s.plan(ctx, c, o, scenario.KeepStrategies(isStatic))
		return err
	}
	err := s.each(ctx, "Sizing the pools of "+pair.Name, []*candidate{pair}, size)
	if err != nil || best == nil || best.Row().Static() || pair.cost() < best.cost() {
		return err
	}
	fixed := best.Plan.Workloads[0].Row(best.Name, pair.Row().Strategy.Name)
	s.SplitTrial.Fixed = &results.FixedTrial{Shape: pair.Shape, Splitting: results.CompareSplit(pair.Row(), fixed)}
	return nil
}

// compareAtPeak sizes a fixed fleet of the pair, and one of the best unsplit shape, for the busiest stretch.
func (s *Search) compareAtPeak(ctx context.Context, pair, best *candidate) error {
	s.stage("Comparing " + pair.Name + " with " + best.Name + " on the busiest traffic")
	from, to := s.busiestStretch()
	spec, err := s.spec.With(scenario.During(from, to), scenario.KeepStrategies(isStatic))
	if err != nil {
		return err
	}
	spec.Engines, spec.Confidence = []*scenario.Engine{best.engine, pair.engine}, 0
	traffic, err := evaluate.ReadTraffic(ctx, spec.Workloads[0], spec.Seed, false)
	if err != nil {
		return err
	}
	p, err := plan.Run(ctx, spec, plan.Options{Jobs: s.options.Jobs, Traffic: traffic})
	if err != nil {
		return err
	}
	s.SplitTrial.Fixed = &results.FixedTrial{
		Shape: pair.Shape, Seconds: to - from, Splitting: p.Workloads[0].Splitting(),
	}
	return nil
}

// busiestStretch returns the whole minutes around the busiest that hold about peakRequests.
func (s *Search) busiestStretch() (from, to float64) {
	var requests []float64
	for _, minute := range s.traffic.Minutes {
		requests = append(requests, minute.Requests)
	}
	first := slices.Index(requests, slices.Max(requests))
	last, sum := first, requests[first]
	for (sum < peakRequests || last-first+1 < peakMinutes) && last-first+1 < len(requests) {
		if first > 0 && (last == len(requests)-1 || requests[first-1] > requests[last+1]) {
			first--
			sum += requests[first]
		} else {
			last++
			sum += requests[last]
		}
	}
	return float64(first) * units.Minute, min(float64(last+1)*units.Minute, s.traffic.Trace.Span)
}
