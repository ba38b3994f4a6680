package quota

import (
	"cmp"
	"context"
	"slices"

	"github.com/surgeplan/surgeplan/internal/finance"
)

// Fit returns the cheapest choice that it finds to hold under the limits. If none does, it returns the one that hurts
// the higher priorities least. It tries every choice if that is affordable.
func (c *Cluster) Fit(ctx context.Context, limits Limits) (*Outcome, error) {
	if all, ok := c.everyChoice(); ok {
		return c.firstThatHolds(ctx, all, limits)
	}
	path := c.path(limits)
	found, err := c.firstThatHolds(ctx, []Choice{path[0], path[len(path)-1], c.leanest(limits)}, limits)
	if err != nil || !found.Holds() {
		return found, err
	}
	choice := found.Choice
	if slices.Equal(choice, path[len(path)-1]) {
		if choice, err = c.earliest(ctx, path, limits); err != nil {
			return nil, err
		}
	}
	if choice, err = c.undoChanges(ctx, choice, limits); err != nil {
		return nil, err
	}
	return c.Run(ctx, choice, limits)
}

// everyChoice lists them, the cheapest first, if there are few enough to replay.
func (c *Cluster) everyChoice() ([]Choice, bool) {
	all := []Choice{nil}
	for _, own := range c.options {
		if len(all)*len(own) > max(1, c.affordable()) {
			return nil, false
		}
		var longer []Choice
		for _, choice := range all {
			for _, o := range own {
				longer = append(longer, append(slices.Clone(choice), o))
			}
		}
		all = longer
	}
	slices.SortStableFunc(all[1:], compareCosts) // the first stays first, though retuning may chance on a cheaper one
	return all, true
}

func compareCosts(a, b Choice) int {
	total := func(choice Choice) (doubtful int, cost finance.Cents) {
		for _, o := range choice {
			cost += o.Cost
			if o.Doubtful {
				doubtful++
			}
		}
		return doubtful, cost
	}
	doubtfulA, costA := total(a)
	doubtfulB, costB := total(b)
	return cmp.Or(cmp.Compare(doubtfulA, doubtfulB), cmp.Compare(costA, costB))
}

// firstThatHolds tries choices in order. If none holds, it returns the least harmful.
func (c *Cluster) firstThatHolds(ctx context.Context, choices []Choice, limits Limits) (best *Outcome, err error) {
	for _, choice := range choices {
		o, err := c.Run(ctx, choice, limits)
		if err != nil || o.Holds() {
			return o, err
		}
		if best == nil || o.hurtsLessThan(best) {
			best = o
		}
	}
	return best, nil
}

// hurtsLessThan compares the priorities of those who suffer, from the highest down. Where those are the same, a change
// is worth making only if it saves a clear part of the misses.
func (o *Outcome) hurtsLessThan(other *Outcome) bool {
	const clearlyFewer = 0.8
	priorities, missed := o.harm()
	otherPriorities, otherMissed := other.harm()
	return cmp.Or(slices.Compare(priorities, otherPriorities), cmp.Compare(missed, clearlyFewer*otherMissed)) < 0
}

// harm returns the priorities of those who suffer, the highest first, and the sum of the shares that they miss.
func (o *Outcome) harm() (priorities []int, missed float64) {
	for w, suffers := range o.Suffers {
		if suffers {
			priorities = append(priorities, o.Choice[w].Traffic.Priority)
			missed += 1 - o.Runs[w].Requests.Attainment()
		}
	}
	slices.Sort(priorities)
	slices.Reverse(priorities)
	return priorities, missed
}

// earliest bisects a path whose first choice fails, and whose last one holds.
func (c *Cluster) earliest(ctx context.Context, path []Choice, limits Limits) (Choice, error) {
	step, err := bisect(0, len(path)-1, func(step int) (bool, error) { return c.holds(ctx, path[step], limits) })
	return path[step], err
}

// bisect returns a number that holds while the one before it does not, given one that fails and a higher that holds.
func bisect(failing, holding int, holds func(int) (bool, error)) (int, error) {
	for failing+1 < holding {
		middle := (failing + holding) / 2
		ok, err := holds(middle)
		switch {
		case err != nil:
			return holding, err
		case ok:
			holding = middle
		default:
			failing = middle
		}
	}
	return holding, nil
}

// undoChanges gives workloads their own choice back where the rest still hold, for as long as that is affordable.
func (c *Cluster) undoChanges(ctx context.Context, choice Choice, limits Limits) (Choice, error) {
	trials := c.affordable()
	for w, own := range c.First() {
		undone := choice.with(w, own)
		if trials == 0 || compareCosts(undone, choice) >= 0 {
			continue
		}
		trials--
		ok, err := c.holds(ctx, undone, limits)
		if err != nil {
			return nil, err
		}
		if ok {
			choice = undone
		}
	}
	return choice, nil
}

func (c Choice) with(workload int, o *Option) Choice {
	changed := slices.Clone(c)
	changed[workload] = o
	return changed
}
