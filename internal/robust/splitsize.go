package robust

import (
	"context"
	"math"

	"github.com/surgeplan/surgeplan/internal/evaluate"
	"github.com/surgeplan/surgeplan/internal/strategy"
	"github.com/surgeplan/surgeplan/internal/tune"
)

// This file sizes the two static pools of a split engine. Either can make up for a little of the other, since they
// share the TTFT limit and the allowed misses, so they are searched as a pair.

// sizedPair returns static split settings with some replicas in each pool.
func sizedPair(static strategy.Settings, pair tune.Pair) strategy.Settings {
	for i, pool := range static.Pools() {
		static = static.WithPool(i, sized(pool, pair[i]))
	}
	return static
}

// pairBounds returns the sizes that the pools of static split settings may have.
func pairBounds(static strategy.Settings) (least, most tune.Pair) {
	for i, pool := range static.Pools() {
		least[i], most[i] = 1, pool.Max
		if pool.Min != strategy.Unset {
			least[i], most[i] = pool.Min, pool.Min
		}
	}
	return least, most
}

// sizePair is size for a split engine.
func (c *Candidate) sizePair(ctx context.Context) (sizing, error) {
	found, err := c.cheapestPair(ctx, c.Traffic.Goal())
	if err != nil || found.Meets {
		return found, err
	}
	_, most := pairBounds(c.given)
	relaxed, err := c.with(sizedPair(c.given, most)).Relax(ctx, c.Traffic.Goal())
	if err != nil {
		return found, err
	}
	return c.cheapestPair(ctx, relaxed)
}

func (c *Candidate) cheapestPair(ctx context.Context, goal tune.Goal) (sizing, error) {
	outcomes := map[tune.Pair]evaluate.Outcome{}
	p := tune.PairProblem{Try: func(pair tune.Pair, bound tune.Cost) (_ tune.Trial, err error) {
		outcomes[pair], err = c.with(sizedPair(c.given, pair)).Try(ctx, goal, bound)
		return outcomes[pair].Trial, err
	}}
	p.Least, p.Most = pairBounds(c.given)
	meanRate := float64(c.Traffic.Totals.Requests) / c.Traffic.Trace.Span
	for i, pool := range c.Engine.Pools() {
		if rate := max(pool.Capacity.RequestRate, pool.Capacity.SaturatedRate/2); rate > 0 {
			p.Start[i] = int(min(math.Ceil(meanRate/rate), float64(p.Most[i])))
		}
	}
	best, _, err := tune.CheapestPair(p)
	return sizing{pair: best, goal: goal, Outcome: outcomes[best]}, err
}

// searchPair is searchStatic for a split engine.
func (t *tuner) searchPair(ctx context.Context, holds test) error {
	p := tune.PairProblem{Start: t.static.pair, Near: t.best != nil}
	p.Try = func(pair tune.Pair, bound tune.Cost) (tune.Trial, error) {
		return t.try(ctx, sizedPair(t.given, pair), bound, holds)
	}
	p.Least, _ = pairBounds(t.given)
	p.Most = t.mostPair()
	for i := range p.Start {
		p.Start[i] = max(p.Start[i], int(strategy.PoolPoint(t.best, i)[replicasKey]))
	}
	best, _, err := tune.CheapestPair(p)
	t.best = strategy.SplitPoint([2]tune.Point{{replicasKey: float64(best[0])}, {replicasKey: float64(best[1])}})
	return err
}

// mostPair is far more replicas than the futures' peaks call for.
func (t *tuner) mostPair() tune.Pair {
	_, most := pairBounds(t.given)
	for i, env := range t.pools.envs {
		if t.given.Pools()[i].Min == strategy.Unset {
			most[i] = min(most[i], 4*env.StaticReplicas)
		}
	}
	return most
}
