package robust

import (
	"context"
	"maps"
	"slices"

	"github.com/surgeplan/surgeplan/internal/evaluate"
	"github.com/surgeplan/surgeplan/internal/strategy"
	"github.com/surgeplan/surgeplan/internal/tune"
)

// flatPoint is a point with a min and the highest targets, at which an autoscaler never scales.
func flatPoint(space tune.Space, from tune.Point, replicas float64) tune.Point {
	point := maps.Clone(from)
	point[replicasKey] = replicas
	for _, target := range space.Targets {
		point[target.Name] = slices.Max(target.Values)
	}
	return point
}

// orStatic is for a quick search, which a poor screen can leave at more than the static fleet's cost.
// It tries the settings that never scale, and replays them if the static fleet had to be replayed.
func (c *Candidate) orStatic(ctx context.Context, best choice, space tune.Space, static sizing) (choice, error) {
	if c.given.Min != strategy.Unset || !best.Meets || best.Cost <= static.CostIfMet() {
		return best, nil
	}
	point := flatPoint(space, best.point, float64(static.replicas))
	still := choice{settings: c.given.At(point), point: point}
	k, goal := c.likelyAnswer(still.settings), c.aim(static.goal)
	if static.replayed {
		k.Evaluator, goal = evaluate.Exact{}, static.goal
	}
	var err error
	still.Outcome, err = c.try(ctx, k, goal, best.Cost)
	if still.CostIfMet() >= best.Cost {
		return best, err
	}
	c.Evaluator = k.Evaluator
	return still, err
}

// tryFlat moves an autoscaler to settings that never scale, if those hold for less. The search only walks downhill,
// and one that has lowered its target to hold on more futures can end far above a higher min with no scaling.
func (t *tuner) tryFlat(ctx context.Context, holds test) error {
	if t.given.IsSplit() || t.given.Traits().Static || len(t.space.Targets) == 0 {
		return nil
	}
	priced, _ := t.priced(t.settings(t.best))
	best, err := priced.Try(ctx, t.hopeless(), tune.NoBound)
	if err != nil || !best.Finished {
		return err
	}
	for _, replicas := range t.space.Dimensions[0].Fine {
		if int(replicas) < t.static.replicas {
			continue // so few miss on the trace itself
		}
		flat := flatPoint(t.space, t.best, replicas)
		trial, err := t.try(ctx, t.settings(flat), best.Cost-1, holds)
		if trial.Meets {
			t.best = flat
		}
		if err != nil || !trial.Misses {
			return err
		}
	}
	return nil
}
