package robust

import (
	"context"
	"maps"
	"slices"

	"github.com/surgeplan/surgeplan/internal/tune"
)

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
	flat := maps.Clone(t.best)
	for _, target := range t.space.Targets {
		flat[target.Name] = slices.Max(target.Values)
	}
	for _, replicas := range t.space.Dimensions[0].Fine {
		if int(replicas) < t.static.replicas {
			continue // so few miss on the trace itself
		}
		flat[replicasKey] = replicas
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
