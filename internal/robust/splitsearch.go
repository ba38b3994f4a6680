package robust

import (
	"context"
	"maps"
	"math"
	"slices"

	"github.com/surgeplan/surgeplan/internal/strategy"
	"github.com/surgeplan/surgeplan/internal/tune"
)

// This file tunes the autoscalers of a split engine. Their settings together are too many to scan, so the pools are
// tuned in turn: the cheaper one first, beside an ample fixed pool and with only its share of the allowed misses, and
// then the costlier one beside that answer, with all the misses that are left.

// leastMissShare is the least of the allowed misses that the first pool gets.
const leastMissShare = 0.25

// poolSpaces is what each pool's settings may be.
type poolSpaces struct {
	given  strategy.Settings
	static tune.Pair
	envs   [2]strategy.Env
	spaces [2]tune.Space
	costs  [2]float64 // of the static pools, for an hour
	alone  float64    // the attainment of requests on idle replicas
}

// poolSpaces sets the ranges by the static pools, for peaks that are some times those of the trace.
func (c *Candidate) poolSpaces(static sizing, growth float64) *poolSpaces {
	p := &poolSpaces{given: c.given, static: static.pair, alone: c.Engine.Capacity.Alone.Attainment()}
	for i, pool := range c.given.Pools() {
		own, replicas := c.Pool(i), int(math.Ceil(growth*float64(static.pair[i])))
		if pool.Traits().Static && !c.given.Traits().Static {
			replicas *= 2 // it may have to make up for the other pool's misses
		}
		env := own.Env
		env.StaticReplicas = min(pool.Max, replicas+1)
		env.PeakConcurrency = growth * float64(max(1, static.Run.Split.Pools[i].PeakConcurrency))
		env.Replayed = true
		p.envs[i], p.spaces[i] = env, pool.Space(env)
		p.costs[i] = float64(static.pair[i]) * own.Engine.HourlyPrice()
	}
	return p
}

func (p *poolSpaces) safest() tune.Point {
	return strategy.SplitPoint([2]tune.Point{p.spaces[0].SafestPoint(), p.spaces[1].SafestPoint()})
}

// still is the point at which neither pool scales, and each has its static size.
func (p *poolSpaces) still() tune.Point {
	var points [2]tune.Point
	for i, space := range p.spaces {
		points[i] = space.SafestPoint()
		points[i][replicasKey] = float64(p.static[i])
		for _, target := range space.Targets {
			points[i][target.Name] = slices.Max(target.Values)
		}
	}
	return strategy.SplitPoint(points)
}

// turn is the search of one pool's space, while the other pool's settings are held.
type turn struct {
	index int
	given strategy.Settings
	space tune.Space
	goal  tune.Goal
}

func (t turn) settings(at tune.Point) strategy.Settings {
	return t.given.WithPool(t.index, t.given.Pools()[t.index].At(at))
}

// takeTurn returns a turn's best point, and whether that meets its goal.
type takeTurn func(turn) (_ tune.Point, meets bool, _ error)

// first is the pool that is settled first: one that has nothing to tune, or else the cheaper.
func (p *poolSpaces) first() int {
	if pools := p.given.Pools(); p.costs[1] < p.costs[0] && pools[0].Tunes() || !pools[1].Tunes() {
		return 1
	}
	return 0
}

// lastTurn offers the first pool whatever misses the other's answer has left. It is false if that has nothing to tune.
func (p *poolSpaces) lastTurn(answer tune.Point, goal tune.Goal) (turn, bool) {
	pools, index := p.given.Pools(), p.first()
	other := pools[1-index].At(strategy.PoolPoint(answer, 1-index))
	t := turn{index: index, given: p.given.WithPool(1-index, other), space: p.spaces[index], goal: goal}
	return t, pools[index].Tunes()
}

// inTurn returns the point of both pools' settings.
func (p *poolSpaces) inTurn(goal tune.Goal, take takeTurn) (_ tune.Point, err error) {
	pools, first := p.given.Pools(), p.first()
	last := 1 - first
	var points [2]tune.Point
	if pools[first].Tunes() {
		if points[first], err = p.firstTurn(first, goal, take); err != nil {
			return nil, err
		}
	}
	given := p.given.WithPool(first, pools[first].At(points[first]))
	points[last], _, err = take(turn{index: last, given: given, space: p.spaces[last], goal: goal})
	return strategy.SplitPoint(points), err
}

func (p *poolSpaces) firstTurn(index int, goal tune.Goal, take takeTurn) (tune.Point, error) {
	other := 1 - index
	env, most := p.envs[other], p.given.Pools()[other].Max
	ample := min(most, env.StaticReplicas+env.StaticReplicas/2)
	if gpus, limited := p.given.MostGPUs(); limited {
		// At the limit, what this pool gains the other loses, so that every setting would seem to cost the same.
		own := p.envs[index]
		room := (gpus - own.StaticReplicas*own.Profile.GPUs) / env.Profile.GPUs
		ample = min(ample, max(room, p.static[other]))
	}
	t := turn{index: index, given: p.given.Pinned(other, ample, env), space: p.spaces[index]}
	t.goal = p.share(goal, max(leastMissShare, p.costs[index]/(p.costs[0]+p.costs[1])))
	point, meets, err := take(t)
	if meets || err != nil {
		return point, err
	}
	// An ample pool may take the GPUs that this one needs, or its max may leave this one too few misses.
	t.given, t.goal = p.given.Pinned(other, p.static[other], env), goal
	point, _, err = take(t)
	return point, err
}

// share returns a goal with a part of the misses, beyond those that no fleet can avoid.
func (p *poolSpaces) share(goal tune.Goal, part float64) tune.Goal {
	unavoidable := 1 - p.alone
	goal.Attainment += (1 - part) * max(0, 1-goal.Attainment-unavoidable)
	if goal.WorstHour > 0 {
		goal.WorstHour += (1 - part) * max(0, 1-goal.WorstHour-unavoidable)
	}
	return goal
}

// searchPools is search for the autoscalers of a split engine.
func (c *Candidate) searchPools(ctx context.Context, static sizing) (best choice, err error) {
	pools := c.poolSpaces(static, 1)
	point, err := pools.inTurn(static.goal, func(t turn) (tune.Point, bool, error) { return c.takeTurn(ctx, t) })
	if err != nil {
		return best, err
	}
	// Neither turn need come upon the static pair, and autoscalers should never do worse than that.
	points := []tune.Point{point, pools.still()}
	if again, ok := pools.lastTurn(point, static.goal); ok && !c.group.Quick && *c.work < maxWork {
		var both [2]tune.Point
		both[1-again.index] = strategy.PoolPoint(point, 1-again.index)
		if both[again.index], _, err = c.takeTurn(ctx, again); err != nil {
			return best, err
		}
		points = append(points, strategy.SplitPoint(both))
	}
	for i, at := range points {
		own := choice{settings: c.given.At(at)}
		if own.Outcome, err = c.try(ctx, c.likelyAnswer(own.settings), static.goal, best.CostIfMet()); err != nil {
			return best, err
		}
		if i == 0 || own.CostIfMet() < best.CostIfMet() {
			best = own
		}
	}
	return best, nil
}

func (c *Candidate) takeTurn(ctx context.Context, t turn) (tune.Point, bool, error) {
	const turns = 3
	work, relaxed := *c.work+maxWork/turns, false
	best, err := tune.Minimize(tune.Problem{
		Space: t.space,
		Goal:  t.goal,
		Try: func(at tune.Point, goal tune.Goal, bound tune.Cost) (tune.Trial, error) {
			o, err := c.try(ctx, c.with(t.settings(at)), goal, bound)
			return o.Trial, err
		},
		Relax: func(safest tune.Point) (tune.Goal, error) {
			relaxed = true
			return c.with(t.settings(safest)).Relax(ctx, t.goal)
		},
		CanAfford:   func() bool { return *c.work < work },
		Quick:       c.group.Quick,
		CostMayRise: c.given.Fleet.Gateway.Overflow,
	})
	return best.Point, !relaxed, err
}

// searchPools is search for a split engine.
func (t *tuner) searchPools(ctx context.Context, coarse bool, holds test) error {
	if t.given.Traits().Static {
		return t.searchPair(ctx, holds)
	}
	goal, from := t.goal, maps.Clone(t.best)
	defer func() { t.goal = goal }()
	best, err := t.pools.inTurn(goal, func(own turn) (tune.Point, bool, error) {
		t.goal = own.goal // which the test reads
		return t.minimize(ctx, own.space, strategy.PoolPoint(from, own.index), coarse, own.settings, holds)
	})
	if err != nil {
		return err
	}
	// Neither turn need come upon the static pair, and autoscalers should never do worse than that.
	t.goal, t.best = goal, best
	found, err := t.try(ctx, t.given.At(best), tune.NoBound, holds)
	if err != nil {
		return err
	}
	still, err := t.try(ctx, t.given.At(t.pools.still()), found.CostIfMet(), holds)
	if still.CostIfMet() < found.CostIfMet() {
		t.best = t.pools.still()
	}
	return err
}

// capOpenings holds the opening fleet to the static one. Of two pools, it holds each that needs it.
func (c *Candidate) capOpenings(static sizing) {
	c.MaxInitial = static.replicas
	for i, pool := range c.given.Pools() {
		if opensTooLarge(pool, c.Engine.Capacity.Pools[i]) {
			c.MaxInitials[i] = static.pair[i]
		}
	}
}
