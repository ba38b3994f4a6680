package quota

import (
	"context"
	"maps"
	"slices"

	"github.com/surgeplan/surgeplan/internal/simcore/stats"
)

// Smallest returns the lowest limits that it finds to hold for every workload, with zero for a type that none needs.
// fit is what Fit or Run gave under the limits. If that holds, the result is for its choice. Otherwise it is for the
// choice that needs the fewest GPUs added.
func (c *Cluster) Smallest(ctx context.Context, fit *Outcome, limits Limits) (Limits, error) {
	if fit.Holds() {
		return c.lower(ctx, fit.Choice, fit.peaks(limits), nil)
	}
	choices, ok := c.everyChoice()
	if !ok {
		choices = []Choice{c.First()}
	}
	choices = slices.DeleteFunc(choices, func(choice Choice) bool {
		return slices.ContainsFunc(choice, func(o *Option) bool { return o.Tailored })
	})
	leanest := c.leanest(limits)
	unlimited, err := c.Run(ctx, leanest, nil)
	if err != nil {
		return nil, err
	}
	best, err := c.lower(ctx, leanest, unlimited.peaks(limits), limits)
	for _, choice := range choices {
		if err == nil && !slices.Equal(choice, leanest) {
			best, err = c.improve(ctx, choice, best, limits)
		}
	}
	if err != nil {
		return nil, err
	}
	return c.scan(ctx, choices, best, limits)
}

// scan tries the limits between the given ones and the best so far, the lowest first, for as long as that is
// affordable. Bisection can pass one by: a GPU more may let a large replica in, which crowds out several small ones.
func (c *Cluster) scan(ctx context.Context, choices []Choice, best, given Limits) (Limits, error) {
	trials := 2 * c.affordable() // most stop early
	for _, gpu := range given.types() {
		for gpus := given[gpu] + 1; gpus < best[gpu]; gpus++ {
			lower := atLeast(best, given)
			lower[gpu] = gpus
			for _, choice := range choices {
				if trials--; trials < 0 {
					return best, nil
				}
				ok, err := c.holds(ctx, choice, lower)
				if err != nil {
					return nil, err
				}
				if ok {
					best[gpu] = gpus
					break
				}
			}
		}
	}
	return best, nil
}

// atLeast raises some limits to others.
func atLeast(limits, floor Limits) Limits {
	raised := Limits{}
	for gpu := range floor {
		raised[gpu] = max(limits[gpu], floor[gpu])
	}
	return raised
}

// peaks returns the most GPUs that were held of each type that has a limit.
func (o *Outcome) peaks(limits Limits) Limits {
	peaks := Limits{}
	for gpu := range limits {
		peaks[gpu] = o.Sharing[gpu].Held.Peak()
	}
	return peaks
}

// improve returns lower limits than the best so far, if a choice holds with fewer GPUs added to the given ones.
func (c *Cluster) improve(ctx context.Context, choice Choice, best, given Limits) (Limits, error) {
	for _, gpu := range given.types() {
		if best[gpu] <= given[gpu] {
			continue
		}
		lower := atLeast(best, given)
		lower[gpu]--
		ok, err := c.holds(ctx, choice, lower)
		if err != nil {
			return nil, err
		}
		if !ok {
			continue
		}
		found, err := c.Run(ctx, choice, lower)
		if err != nil {
			return nil, err
		}
		return c.lower(ctx, choice, found.peaks(given), given)
	}
	return best, nil
}

// lower bisects each type's limit in turn, from limits under which a choice holds.
// It starts from any given limits, which are usually near the answer.
func (c *Cluster) lower(ctx context.Context, choice Choice, holding, given Limits) (Limits, error) {
	found := maps.Clone(holding)
	for _, gpu := range found.types() {
		if found[gpu] == 0 {
			continue
		}
		step := nodeStep(choice, gpu)
		holds := func(steps int) (bool, error) {
			trial := maps.Clone(found)
			trial[gpu] = steps * step
			return c.holds(ctx, choice, trial)
		}
		failing, enough := 0, found[gpu]/step
		if guess := given[gpu] / step; guess > 0 && guess < enough {
			ok, err := holds(guess)
			if err != nil {
				return nil, err
			}
			if ok {
				enough = guess
			} else {
				failing = guess
			}
		}
		steps, err := bisect(failing, enough, holds)
		if err != nil {
			return nil, err
		}
		found[gpu] = steps * step
	}
	return found, nil
}

// nodeStep is the largest number of GPUs that every node of a type is a multiple of. Limits between its multiples
// change nothing.
func nodeStep(choice Choice, gpu string) (step int) {
	for _, o := range choice {
		for _, pool := range o.PoolRuns(o.Alone) {
			if pool.GPU == gpu {
				step = stats.CommonNode(step, pool.Nodes.GPUs)
			}
		}
	}
	return step
}
