package robust

import (
	"context"

	"github.com/surgeplan/surgeplan/internal/evaluate"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/internal/strategy"
	"github.com/surgeplan/surgeplan/internal/tune"
)

// search returns the cheapest settings that meet the SLO, or that come closest to it.
func (c *Candidate) search(ctx context.Context) (choice, error) {
	given, isStatic := c.given, c.given.Traits().Static
	capOpening := c.capsOpening()
	if !given.Tunes() && !capOpening {
		return choice{settings: given}, nil
	}
	static, err := c.staticFleet(ctx)
	if err != nil {
		return choice{}, err
	}
	if static.replayed {
		c.distrustEstimates()
	}
	if capOpening {
		c.capOpenings(static)
	}
	switch {
	case !given.Tunes():
		return choice{settings: given}, nil
	case given.IsSplit() && isStatic:
		return choice{settings: sizedPair(given, static.pair), Outcome: static.Outcome}, nil
	case given.IsSplit():
		return c.searchPools(ctx, static)
	case isStatic:
		return choice{settings: sized(given, static.replicas), Outcome: static.Outcome}, nil
	}
	p := c.problem(ctx, static)
	best, err := c.minimize(p)
	if err == nil && c.group.Quick {
		return c.orStatic(ctx, best, p.Space, static)
	}
	if err != nil || c.surrogate == nil || best.holds(c.Traffic.SLO) && c.FluidCanJudge() {
		return best, err
	}
	return c.searchAgain(ctx, best, static)
}

func (c *Candidate) minimize(p tune.Problem) (choice, error) {
	best, err := tune.Minimize(p)
	outcome, _ := best.Detail.(evaluate.Outcome)
	return choice{settings: c.given.At(best.Point), point: best.Point, Outcome: outcome}, err
}

// searchAgain follows a screen that may have misled. It takes the range of min from replays, and does without the
// screen if it can afford to.
func (c *Candidate) searchAgain(ctx context.Context, screened choice, estimated sizing) (choice, error) {
	const notable = 0.02 // of the cost; searches that start differently end about this far apart
	static, err := c.sharedFleet(ctx)
	if err != nil {
		return choice{}, err
	}
	p := c.problem(ctx, static)
	if !c.FluidCanJudge() && c.Replayable() {
		p.Surrogate = nil
	} else if static.replicas <= estimated.replicas {
		return screened, nil
	}
	other, err := c.minimize(p)
	if err != nil {
		return choice{}, err
	}
	goal := c.Traffic.Goal()
	first, err := c.try(ctx, c.with(screened.settings), goal, tune.NoBound)
	if err != nil {
		return choice{}, err
	}
	second, err := c.try(ctx, c.with(other.settings), goal, tune.NoBound)
	if second.Meets && float64(second.Cost) < (1-notable)*float64(first.CostIfMet()) {
		return other, err
	}
	return screened, err
}

// capsOpening reports whether the opening fleet is held to the static fleet that serves the whole trace.
// A very low sustained rate is set by rare collisions, of which traffic smoother than Poisson has fewer.
func (c *Candidate) capsOpening() bool {
	if pools := c.given.Pools(); pools != nil {
		capacities := c.Engine.Capacity.Pools
		return opensTooLarge(pools[0], capacities[0]) || opensTooLarge(pools[1], capacities[1])
	}
	return opensTooLarge(c.given, c.Engine.Capacity)
}

func opensTooLarge(s strategy.Settings, capacity stats.Capacity) bool {
	opensByRate := s.Initial == strategy.Unset && !s.Traits().Static
	return opensByRate && capacity.RequestRate < capacity.SaturatedRate/5
}

// problem is the search for an autoscaler's settings, within the bounds that the static fleet sets.
func (c *Candidate) problem(ctx context.Context, static sizing) tune.Problem {
	env := c.Env
	env.StaticReplicas = static.replicas
	env.PeakConcurrency = float64(static.Run.PeakConcurrency)
	env.Replayed = c.surrogate == nil && !c.Estimated()
	if !env.Replayed {
		env.AlwaysNeeded = c.AlwaysNeeded()
	}
	p := tune.Problem{
		Space: c.given.Space(env),
		Goal:  c.aim(static.goal),
		Try:   c.objective(ctx),
		Relax: func(safest tune.Point) (tune.Goal, error) {
			return c.with(c.given.At(safest)).Relax(ctx, static.goal)
		},
		CanAfford:   func() bool { return *c.work < maxWork },
		Quick:       c.group.Quick,
		CostMayRise: c.given.Fleet.Gateway.Overflow, // what a lean fleet cannot take goes to the API
	}
	if c.surrogate != nil {
		p.Surrogate = &tune.Surrogate{
			Estimate: c.screening().objective(ctx),
			Confirm: func(at tune.Point, goal tune.Goal) (tune.Trial, error) {
				o, err := c.confirm(ctx, c.given.At(at), goal)
				o.Detail = o
				return o.Trial, err
			},
			EstimatesPerTrial: c.EstimatesPerReplay(),
		}
	}
	return p
}

func (c *Candidate) objective(ctx context.Context) tune.Objective {
	return func(at tune.Point, goal tune.Goal, bound tune.Cost) (tune.Trial, error) {
		o, err := c.try(ctx, c.with(c.given.At(at)), goal, bound)
		return o.Trial, err
	}
}
