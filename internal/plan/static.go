package plan

import (
	"context"
	"math"
	"sync"

	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/sim"
)

// sizing is the smallest static fleet that meets a goal: the SLO, or a relaxed one if no fleet meets that.
type sizing struct {
	replicas int
	goal     sim.SLO
	run      *sim.Result
}

// sizingKey is what a sizing depends on, besides its workload and engine.
type sizingKey struct{ initial, max int }

// sharedSizing returns the search for a static fleet, which is made once for all the strategies that start from it.
func sharedSizing(ctx context.Context, c candidate, m *meter) func() (sizing, error) {
	given, known := c.row.Strategy, c.row.Engine.sizings
	key := sizingKey{scenario.Open, given.Max}
	if given.Kind == scenario.Static {
		key.initial = given.Initial
	}
	if known[key] == nil {
		replays := 3.0
		if !given.Tunes() {
			replays = 0.01 // it is then seldom needed
		}
		c.task = m.task(replays)
		known[key] = sync.OnceValues(func() (sizing, error) {
			defer c.task.finish()
			return c.sizeStatic(ctx, scenario.Settings{Kind: scenario.Static, Initial: key.initial, Max: key.max})
		})
	}
	return known[key]
}

func (c *candidate) sizeStatic(ctx context.Context, s scenario.Settings) (sizing, error) {
	found, err := c.fewestReplicas(ctx, s, c.workload.SLO)
	if err != nil || found.run != nil {
		return found, err
	}
	s.Replicas = s.Max
	best, err := c.replay(ctx, s, true, nil)
	if err != nil {
		return found, err
	}
	return c.fewestReplicas(ctx, s, relaxed(c.workload.SLO, best))
}

// fewestReplicas climbs from the mean demand, since a fleet that misses is cheap to rule out, and then bisects.
func (c *candidate) fewestReplicas(ctx context.Context, s scenario.Settings, goal sim.SLO) (found sizing, err error) {
	missed := map[int]bool{}
	meets := func(replicas int) bool {
		if err != nil || missed[replicas] {
			return false
		}
		var t trial
		s.Replicas = replicas
		if t, err = c.try(ctx, s, goal, noBound); err != nil || t.misses {
			missed[replicas] = true
			return false
		}
		found = sizing{replicas, goal, t.run}
		return true
	}
	low, next := 0, 1
	if rate := c.row.Engine.Capacity.RequestRate; rate > 0 {
		rate = max(rate, c.row.Engine.Capacity.SaturatedRate/2)
		next = int(min(math.Ceil(float64(c.workload.totals.Requests)/c.workload.Trace.Span/rate), float64(s.Max)))
	}
	for ; !meets(next); low, next = next, min(next+(next+1)/2, s.Max) {
		if next == s.Max {
			return found, err
		}
	}
	for low+1 < found.replicas {
		if middle := (low + found.replicas) / 2; !meets(middle) {
			low = middle
		}
	}
	// Attainment can dip as replicas are added, so a miss does not rule out all below it.
	for n := found.replicas - 2; n >= max(1, found.replicas-3); n-- {
		meets(n)
	}
	return found, err
}
