package robust

import (
	"context"

	"github.com/surgeplan/surgeplan/internal/tune"
)

// withMargin takes over the settings that were tuned on heavier traffic. The fleet still opens at its own size.
func (c *Candidate) withMargin(ctx context.Context) (choice, error) {
	heavier, goal := c.Heavier, c.Traffic.Goal()
	c.Env = heavier.Env
	c.MaxInitial, c.MaxInitials = heavier.MaxInitial, heavier.MaxInitials
	taken := choice{settings: heavier.Settings}
	if !heavier.Result.Meets(heavier.Traffic.SLO) || !c.given.Tunes() || c.given.Traits().Static {
		return taken, nil
	}
	today, err := c.confirm(ctx, taken.settings, goal)
	if err != nil || today.Meets {
		taken.Outcome = today
		return taken, err
	}
	// A larger fleet evens out bursts better, so what holds the margin need not hold today's traffic. Tune for both.
	both := *heavier
	both.lighter = c
	both.track(new(Progress).add(1), *heavier.work)
	best, err := both.search(ctx)
	if err != nil {
		return taken, err
	}
	o, err := both.try(ctx, both.with(best.settings), goal, tune.NoBound)
	if !o.Meets {
		return taken, err
	}
	return choice{settings: best.settings}, err
}
