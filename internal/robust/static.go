package robust

import (
	"context"
	"math"
	"sync"

	"github.com/surgeplan/surgeplan/internal/evaluate"
	"github.com/surgeplan/surgeplan/internal/scenario/fleet"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/internal/strategy"
	"github.com/surgeplan/surgeplan/internal/tune"
)

// sizing is the smallest static fleet that meets a goal: the SLO, or a relaxed one if no fleet meets that.
type sizing struct {
	replicas         int
	pair             tune.Pair // in its place, for a split engine
	goal             tune.Goal
	replayed         bool // since the estimate of it could not be trusted
	evaluate.Outcome      // which meets the goal, unless nothing was found
}

// sizingKey is what a sizing depends on, besides its engine and traffic.
type sizingKey struct {
	fleet *fleet.Fleet
	pools [2]poolKey // the second only for a split engine
}

type poolKey struct {
	replicas, initial, max int
	warm                   simcore.WarmPool
}

func sizingKeyOf(s strategy.Settings) sizingKey {
	if pools := s.Pools(); pools != nil {
		return sizingKey{fleet: s.Fleet, pools: [2]poolKey{poolKeyOf(pools[0]), poolKeyOf(pools[1])}}
	}
	return sizingKey{fleet: s.Fleet, pools: [2]poolKey{poolKeyOf(s)}}
}

func poolKeyOf(s strategy.Settings) poolKey {
	if s.Traits().Static {
		return poolKey{replicas: s.Min, initial: s.Initial, max: s.Max, warm: s.Pool}
	}
	return poolKey{replicas: strategy.Unset, initial: strategy.Unset, max: s.Max}
}

func (k sizingKey) settings() strategy.Settings {
	static := func(p poolKey) strategy.Settings {
		s := strategy.New(strategy.Static, k.fleet)
		s.Min, s.Initial, s.Max, s.Pool = p.replicas, p.initial, p.max, p.warm
		return s
	}
	if k.pools[1] == (poolKey{}) {
		return static(k.pools[0])
	}
	return strategy.Split(static(k.pools[0]), static(k.pools[1]))
}

func sized(static strategy.Settings, replicas int) strategy.Settings {
	static.Min = replicas
	return static
}

// sharedSizing is made once, by whichever candidate needs it first.
type sharedSizing struct {
	candidate *Candidate
	once      sync.Once
	found     sizing
	err       error
}

func (g *Group) sizingFor(s strategy.Settings) *sharedSizing {
	if g.sizings == nil {
		g.sizings = map[sizingKey]*sharedSizing{}
	}
	key := sizingKeyOf(s)
	if g.sizings[key] == nil {
		replays := float64(staticReplays)
		if s.IsSplit() {
			replays = pairReplays
		}
		if !s.Traits().Static && replaysOnTrace(s, g.Traffic.Workload, g.Engine.Engine) < searchReplays {
			replays = 0.01 // it is then seldom needed
		}
		g.sizings[key] = &sharedSizing{candidate: g.newCandidate(key.settings(), replays)}
	}
	return g.sizings[key]
}

// staticFleet returns the sizing. A screened autoscaler needs it only for the range of its min, so an estimate will do.
// A quick plan has no second search to make up for a wrong one.
func (c *Candidate) staticFleet(ctx context.Context) (sizing, error) {
	if c.surrogate != nil && !c.given.Traits().Static && !c.group.Quick {
		found, err := c.screening().fewestReplicas(ctx, sizingKeyOf(c.given).settings(), c.Traffic.Goal())
		if err != nil || found.Meets {
			found.replicas = min(found.replicas+1, c.given.Max)
			return found, err
		}
	}
	return c.sharedFleet(ctx)
}

// sharedFleet returns the sizing that a static row would show.
func (c *Candidate) sharedFleet(ctx context.Context) (sizing, error) {
	shared := c.sizing
	shared.once.Do(func() {
		defer shared.candidate.task.finish()
		own := shared.candidate
		shared.found, shared.err = own.size(ctx)
		if run := shared.found.Run; run != nil && run.Check.Doubt != stats.NoDoubt && own.distrustEstimates() {
			shared.found, shared.err = own.size(ctx)
			shared.found.replayed = true
		}
	})
	return shared.found, shared.err
}

// size searches for the candidate's own static fleet.
func (c *Candidate) size(ctx context.Context) (sizing, error) {
	s := c.given
	if s.IsSplit() {
		return c.sizePair(ctx)
	}
	found, err := c.fewestReplicas(ctx, s, c.aim(c.Traffic.Goal()))
	switch {
	case err != nil:
		return found, err
	case found.Meets && s.Fleet.Gateway.Overflow:
		return c.cheapestReplicas(ctx, found)
	case found.Meets:
		found.goal = c.Traffic.Goal()
		return found, nil
	}
	relaxed, err := c.with(sized(s, s.Max)).Relax(ctx, c.Traffic.Goal())
	if err != nil {
		return found, err
	}
	return c.fewestReplicas(ctx, s, relaxed)
}

// sizer tries static fleets against a goal, each size once.
type sizer struct {
	try    func(replicas int) (evaluate.Outcome, error)
	goal   tune.Goal
	trials map[int]evaluate.Outcome
	err    error // once it is set, nothing more is tried
	last   int   // the size that last met the goal
}

func newSizer(ctx context.Context, k evaluate.Case, goal tune.Goal) *sizer {
	try := func(replicas int) (evaluate.Outcome, error) {
		k.Settings = sized(k.Settings, replicas)
		return k.Try(ctx, goal, tune.NoBound)
	}
	return &sizer{try: try, goal: goal, trials: map[int]evaluate.Outcome{}}
}

func (s *sizer) meets(replicas int) bool {
	if _, tried := s.trials[replicas]; !tried && s.err == nil {
		s.trials[replicas], s.err = s.try(replicas)
	}
	if s.trials[replicas].Meets {
		s.last = replicas
	}
	return s.trials[replicas].Meets
}

func (s *sizer) result(replicas int) (sizing, error) {
	return sizing{replicas: replicas, goal: s.goal, Outcome: s.trials[replicas]}, s.err
}

// cheapestReplicas is for a fleet with an overflow, where the smallest may send too much to a costlier API.
func (c *Candidate) cheapestReplicas(ctx context.Context, fewest sizing) (sizing, error) {
	s := newSizer(ctx, c.Case, fewest.goal)
	return s.result(tune.Descend(fewest.replicas, fewest.replicas, c.given.Max, func(replicas int) tune.Cost {
		s.meets(replicas)
		return s.trials[replicas].CostIfMet()
	}))
}

// fewestReplicas starts from the surrogate's answer, if there is one.
func (c *Candidate) fewestReplicas(ctx context.Context, static strategy.Settings, goal tune.Goal) (sizing, error) {
	if c.surrogate == nil {
		return c.climb(ctx, static, goal)
	}
	guess, err := c.screening().climb(ctx, static, goal)
	if err != nil {
		return guess, err
	}
	if !guess.Meets {
		return c.climb(ctx, static, goal)
	}
	s := newSizer(ctx, c.likelyAnswer(static), goal)
	tune.FeasibilityBoundary(static.Max, guess.replicas-1, func(index int) bool { return s.meets(index + 1) })
	return s.result(s.last)
}

// climb grows the fleet by half at a time from the mean demand, since one that misses is cheap to rule out.
// Then it bisects.
func (c *Candidate) climb(ctx context.Context, static strategy.Settings, goal tune.Goal) (sizing, error) {
	s := newSizer(ctx, c.with(static), goal)
	tooFew, next := 0, 1
	if capacity := c.Engine.Capacity; capacity.RequestRate > 0 {
		meanRate := float64(c.Traffic.Totals.Requests) / c.Traffic.Trace.Span
		next = int(min(math.Ceil(meanRate/max(capacity.RequestRate, capacity.SaturatedRate/2)), float64(static.Max)))
	}
	for !s.meets(next) {
		if next == static.Max {
			return s.result(0)
		}
		tooFew = next
		next = min(next+(next+1)/2, static.Max)
	}
	for tooFew+1 < s.last {
		if middle := (tooFew + s.last) / 2; !s.meets(middle) {
			tooFew = middle
		}
	}
	// Attainment can dip as replicas are added, so a miss does not rule out all below it.
	for replicas := s.last - 2; replicas >= max(1, s.last-3); replicas-- {
		s.meets(replicas)
	}
	return s.result(s.last)
}
