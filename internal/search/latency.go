package search

import (
	"context"
	"slices"

	"github.com/surgeplan/surgeplan/internal/evaluate"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/units"
)

// mostReplayed is the requests above which a sketch's latencies come from one day.
const mostReplayed = 2_000_000

// measureLatencies replays the settings of the candidates whose plans are estimates, which have no latencies.
// On large traffic it replays one day, and then for every candidate, so that all compare.
func (s *Search) measureLatencies(ctx context.Context, tuned []*candidate) (err error) {
	var unknown []*candidate
	for _, c := range tuned {
		c.TTFT, c.TPOT = c.Row().Run.TTFT, c.Row().Run.TPOT
		if c.Row().Estimated {
			unknown = append(unknown, c)
		}
	}
	traffic := s.traffic
	if len(unknown) > 0 && traffic.Totals.Requests > mostReplayed && traffic.Trace.Span > 2*units.Day {
		s.BusiestDay, unknown = true, tuned
		if traffic, err = s.busiestDay(ctx); err != nil {
			return err
		}
	}
	replay := func(ctx context.Context, c *candidate, _ func(float64)) error {
		row := c.Row()
		// A fleet opens at the size that its own first minutes need.
		settings := row.Settings.OpeningAs(row.Strategy.Settings)
		k := evaluate.NewCase(&evaluate.Engine{Engine: c.engine, Capacity: row.Engine.Capacity}, traffic, settings)
		k.Full = true
		run, err := k.Run(ctx)
		if err == nil {
			c.TTFT, c.TPOT = run.TTFT, run.TPOT
		}
		return err
	}
	return s.each(ctx, "Replaying "+units.Plural(len(unknown), "shape")+" for their latencies", unknown, replay)
}

// busiestDay returns the day with the most requests.
func (s *Search) busiestDay(ctx context.Context) (*evaluate.Traffic, error) {
	var from, most float64
	for i, day := range slices.Collect(slices.Chunk(s.traffic.Minutes, units.Day/units.Minute)) {
		var requests float64
		for _, minute := range day {
			requests += minute.Requests
		}
		if requests > most {
			from, most = float64(i)*units.Day, requests
		}
	}
	spec, err := s.spec.With(scenario.During(from, min(from+units.Day, s.traffic.Trace.Span)))
	if err != nil {
		return nil, err
	}
	return evaluate.ReadTraffic(ctx, spec.Workloads[0], spec.Seed, false)
}
