package robust

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/surgeplan/surgeplan/internal/evaluate"
	"github.com/surgeplan/surgeplan/internal/futures"
	"github.com/surgeplan/surgeplan/internal/strategy"
	"github.com/surgeplan/surgeplan/internal/tune"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/internal/workers"
)

// hardHours is the part of a future around its worst hour.
type hardHours struct {
	*futures.Future
	share float64 // of the future's requests
}

// aim lets the hours have all the misses that their future may.
func (h hardHours) aim(whole tune.Goal) tune.Goal {
	whole.KeepUp = false
	return whole.Allowing(1/max(h.share, 1e-9), 1)
}

// keepHours takes the worst hours of the hardest futures that must hold, given the runs of some.
func (t *tuner) keepHours(ran []*futures.Future, outcomes []evaluate.Outcome) {
	t.hours = nil
	if t.history.Dated || t.history.Classes != nil || t.history.Latest().Span < units.Day {
		return // a part would have its events at other times, lose the work that had queued, or save nothing
	}
	for _, f := range t.pool[t.spare:min(len(ran), t.spare+hoursKept)] {
		if run := outcomes[slices.Index(ran, f)].Run; run != nil && run.HasWorstHour {
			part, share := f.Around(run.WorstHourStart)
			t.hours = append(t.hours, hardHours{Future: part, share: share})
		}
	}
}

// test reports whether settings hold on some futures. If quick, it runs only what takes next to no time.
type test func(ctx context.Context, s strategy.Settings, quick bool) (bool, error)

func onNone(context.Context, strategy.Settings, bool) (bool, error) { return true, nil }

// onKept is the test of the kept futures and hours, all of which must hold.
func (t *tuner) onKept(ctx context.Context, s strategy.Settings, quick bool) (bool, error) {
	if quick {
		for _, hours := range t.hours {
			if o, err := t.on(s, hours.Future).Try(ctx, hours.aim(t.aim()), tune.NoBound); !o.Meets {
				return false, err
			}
		}
		return true, nil
	}
	for _, f := range t.kept {
		if o, err := t.on(s, f).Try(ctx, t.aim(), tune.NoBound); !o.Meets {
			return false, err
		}
	}
	return true, nil
}

// onPool returns the test of the whole pool, of which some may miss. Its verdict is the same in any order of runs.
func (t *tuner) onPool(spare int) test {
	return func(ctx context.Context, s strategy.Settings, quick bool) (bool, error) {
		if quick {
			return true, nil
		}
		misses, err := t.missesOf(ctx, s, spare)
		return misses <= spare, err
	}
}

// missesOf counts the futures of the pool that settings miss. It may stop once that is more than enough.
func (t *tuner) missesOf(ctx context.Context, s strategy.Settings, enough int) (int, error) {
	var misses atomic.Int64
	err := workers.Each(ctx, len(t.pool), func(ctx context.Context, i int) error {
		if int(misses.Load()) > enough {
			return nil
		}
		o, err := t.on(s, t.pool[i]).Try(ctx, t.aim(), tune.NoBound)
		if !o.Meets {
			misses.Add(1)
		}
		return err
	})
	return int(misses.Load()), err
}

// try is the objective: the cost of the latest period, if the settings hold on the history and pass a test.
func (t *tuner) try(ctx context.Context, s strategy.Settings, bound tune.Cost, holds test) (tune.Trial, error) {
	if ok, err := holds(ctx, s, true); !ok {
		return tune.Trial{Misses: true}, err
	}
	historyAim := t.goal.Stricter(max(t.excess, t.historyExcess))
	priced, isHistory := t.priced(s)
	aim := t.hopeless()
	if isHistory {
		aim = historyAim
	}
	o, err := priced.Try(ctx, aim, bound)
	if !o.Meets {
		return o.Trial, err
	}
	if o.Cost > bound {
		return tune.Trial{Cost: o.Cost}, nil // it is not worth finding out whether it holds
	}
	if ok, err := holds(ctx, s, false); !ok || err != nil {
		return tune.Trial{Misses: true}, err
	}
	if !isHistory && !t.skipsHistory {
		if o, err := t.onHistory(s).Try(ctx, historyAim, tune.NoBound); !o.Meets {
			return tune.Trial{Misses: true}, err
		}
	}
	return tune.Trial{Meets: true, Finished: true, Cost: o.Cost, Churn: o.Run.Starts}, nil
}

// priced returns the case whose cost stands for that of the futures, and whether it is all of the history.
func (t *tuner) priced(s strategy.Settings) (_ evaluate.Case, isHistory bool) {
	const fewestSampled = 5 * units.Day
	latest := t.history.Latest()
	switch dated := t.history.Dated || t.given.Traits().Dated; {
	case t.estimates && !dated && latest.Span >= fewestSampled:
		return t.on(s, latest).OnSomeDays(), false
	case latest.Span < t.history.Span:
		return t.on(s, latest), false
	}
	return t.onHistory(s), true
}
