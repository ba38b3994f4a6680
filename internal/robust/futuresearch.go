package robust

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/surgeplan/surgeplan/internal/futures"
	"github.com/surgeplan/surgeplan/internal/strategy"
	"github.com/surgeplan/surgeplan/internal/tune"
	"github.com/surgeplan/surgeplan/internal/workers"
)

// A static fleet's point has only this.
const replicasKey = "min"

func (t *tuner) settings(p tune.Point) strategy.Settings { return t.given.At(p) }

func (t *tuner) same(p tune.Point) bool { return maps.Equal(p, t.best) }

// search moves the best point to the cheapest that passes a test. If coarse, it does not refine it.
func (t *tuner) search(ctx context.Context, coarse bool, holds test) (err error) {
	switch {
	case t.given.IsSplit():
		return t.searchPools(ctx, coarse, holds)
	case t.given.Traits().Static:
		return t.searchStatic(ctx, holds)
	}
	t.best, _, err = t.minimize(ctx, t.space, t.best, coarse, t.settings, holds)
	return err
}

// minimize searches a space from a point, which may be nil, and reports whether any point held.
func (t *tuner) minimize(
	ctx context.Context, space tune.Space, from tune.Point, coarse bool,
	settings func(tune.Point) strategy.Settings, holds test,
) (tune.Point, bool, error) {
	var held atomic.Bool
	best, err := tune.Minimize(tune.Problem{
		Space: space,
		Goal:  t.goal,
		Try: func(at tune.Point, _ tune.Goal, bound tune.Cost) (tune.Trial, error) {
			trial, err := t.try(ctx, settings(at), bound, holds)
			held.CompareAndSwap(false, trial.Meets)
			return trial, err
		},
		CostMayRise: t.given.Fleet.Gateway.Overflow,
		Parallel: &tune.Parallel{
			From: from, Coarse: coarse,
			Each: func(count int, do func(int) error) error {
				return workers.Each(ctx, count, func(_ context.Context, i int) error { return do(i) })
			},
		},
	})
	return best.Point, held.Load(), err
}

// dropHopeless stops asking for the futures that even the safest settings miss, as under too low a max.
func (t *tuner) dropHopeless(ctx context.Context) (err error) {
	hopeless := func(f *futures.Future, aim tune.Goal) bool {
		o, tryErr := t.on(t.safest(), f).Try(ctx, aim, tune.NoBound)
		err = cmp.Or(err, tryErr)
		return !o.Meets
	}
	t.kept = slices.DeleteFunc(t.kept, func(f *futures.Future) bool { return hopeless(f, t.aim()) })
	t.hours = slices.DeleteFunc(t.hours, func(h hardHours) bool { return hopeless(h.Future, h.aim(t.aim())) })
	return err
}

// attainableSpare is how many futures may miss: the spare ones, or as many as even the safest settings miss.
func (t *tuner) attainableSpare(ctx context.Context) (int, error) {
	// If the hardest that must hold does, so will the rest.
	if o, err := t.on(t.safest(), t.pool[t.spare]).Try(ctx, t.aim(), tune.NoBound); o.Meets || err != nil {
		return t.spare, err
	}
	misses, err := t.missesOf(ctx, t.safest(), len(t.pool))
	return max(misses, t.spare), err
}

func (t *tuner) safest() strategy.Settings {
	switch static := t.given.Traits().Static; {
	case t.given.IsSplit() && static:
		return sizedPair(t.given, t.mostPair())
	case t.given.IsSplit():
		return t.settings(t.pools.safest())
	case static:
		return sized(t.given, t.mostStatic())
	}
	return t.settings(t.space.SafestPoint())
}

// mostStatic is far more replicas than the futures' peaks call for.
func (t *tuner) mostStatic() int {
	return min(t.given.Max, 4*int(slices.Max(t.space.Dimensions[0].Fine)))
}

func (t *tuner) searchStatic(ctx context.Context, holds test) (err error) {
	trials := map[int]tune.Trial{}
	trial := func(replicas int) tune.Trial {
		if _, tried := trials[replicas]; !tried && err == nil {
			trials[replicas], err = t.try(ctx, sized(t.given, replicas), tune.NoBound, holds)
		}
		return trials[replicas]
	}
	most, start := t.mostStatic(), max(t.static.replicas, int(t.best[replicasKey]))
	tooFew := 1 + tune.FeasibilityBoundary(most, min(start, most)-1, func(i int) bool { return trial(i + 1).Meets })
	replicas := min(tooFew+1, most)
	if t.given.Fleet.Gateway.Overflow { // the smallest fleet may send too much to a costlier API
		replicas = tune.Descend(replicas, replicas, most, func(n int) tune.Cost { return trial(n).CostIfMet() })
	}
	t.best = tune.Point{replicasKey: float64(replicas)}
	return err
}
