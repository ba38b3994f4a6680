package robust

import (
	"context"
	"math"

	"github.com/surgeplan/surgeplan/internal/evaluate"
	"github.com/surgeplan/surgeplan/internal/futures"
	"github.com/surgeplan/surgeplan/internal/strategy"
	"github.com/surgeplan/surgeplan/internal/tune"
	"github.com/surgeplan/surgeplan/internal/workers"
)

// Futures are estimated if a replay of one is this many plain requests' work, and this many times an estimate's.
// From costlyReplay on, fewer are replayed where they cannot be estimated.
const (
	leastEstimated, leastSpeedup = 30e3, 2
	costlyReplay                 = 150e3
)

// The fluid model is corrected by slowing its engine within these bounds, and then by a difference in severity.
// If that is more than mostExcess, it is not trusted.
const (
	leastSlowdown, mostSlowdown = 0.9, 1.25
	mostExcess                  = 0.8
	// closeEnough is a difference in severity that chance explains.
	closeEnough = 0.15
)

// judge runs a candidate's settings on futures: exactly, or as estimates that some replays have corrected.
type judge struct {
	*Candidate
	history *futures.History
	goal    tune.Goal

	estimates bool    // or else every future is replayed
	canGuess  bool    // an estimate is at least a quick way to find where to look
	unchecked bool    // no replay is to check an estimate
	costly    bool    // replays take long
	slowdown  float64 // of the engine in an estimate
	excess    float64 // the severity that a replay has beyond its estimate
}

func (c *Candidate) newJudge() (*judge, error) {
	history, err := c.Traffic.History(c.given.Fleet)
	if err != nil {
		return nil, err
	}
	replay, estimate := c.FutureWork(history.Latest())
	j := &judge{Candidate: c, history: history, goal: c.Traffic.Goal(), slowdown: 1, costly: replay > costlyReplay}
	j.unchecked = c.Estimated() || c.group.Rough
	j.canGuess = c.with(c.given).CanGuess() && worthEstimating(replay, estimate)
	j.estimates = c.Estimated() || j.canGuess && c.with(c.given).FluidCanJudge()
	return j, nil
}

func worthEstimating(replay, estimate float64) bool {
	return replay >= max(leastEstimated, leastSpeedup*estimate)
}

// checks reports whether estimates are checked against replays, which those of a quick plan are not.
func (j *judge) checks() bool { return j.estimates && !j.unchecked }

func (j *judge) on(s strategy.Settings, f *futures.Future) evaluate.Case {
	if !j.estimates {
		return j.replayOn(s, f)
	}
	_, steps := j.FutureWork(f)
	return j.tracked(j.with(s).EstimatedOn(f, j.slowdown), stepWork*steps)
}

func (j *judge) replayOn(s strategy.Settings, f *futures.Future) evaluate.Case {
	work, _ := j.FutureWork(f)
	return j.tracked(j.with(s).OnFuture(f), work)
}

// tracked counts a run of some work towards the candidate's progress.
func (j *judge) tracked(k evaluate.Case, work float64) evaluate.Case {
	whole, _ := j.FutureWork(j.history.Whole())
	k.Progress = func(_, share float64) { j.task.advance(share * work / whole) }
	return k
}

// onHistory is the trace as it was given.
func (j *judge) onHistory(s strategy.Settings) evaluate.Case {
	if j.estimates {
		return j.on(s, j.history.Whole())
	}
	work, _ := j.FutureWork(j.history.Whole())
	return j.tracked(j.with(s), work)
}

// aim is the goal that a run must meet for its replay to meet the SLO.
func (j *judge) aim() tune.Goal { return j.goal.Stricter(j.excess) }

// draw returns some futures from a number on.
func (j *judge) draw(ctx context.Context, first, count int) ([]*futures.Future, error) {
	all := make([]*futures.Future, count)
	return all, workers.Each(ctx, count, func(_ context.Context, i int) (err error) {
		all[i], err = j.history.Draw(first + i)
		return err
	})
}

// runAll runs a case on each of some futures, until it misses a goal.
func (j *judge) runAll(
	ctx context.Context, all []*futures.Future, until tune.Goal, caseOn func(*futures.Future) evaluate.Case,
) ([]evaluate.Outcome, error) {
	outcomes := make([]evaluate.Outcome, len(all))
	return outcomes, workers.Each(ctx, len(all), func(ctx context.Context, i int) (err error) {
		outcomes[i], err = caseOn(all[i]).Try(ctx, until, tune.NoBound)
		return err
	})
}

// run is runAll in the judge's own way.
func (j *judge) run(
	ctx context.Context, s strategy.Settings, all []*futures.Future, until tune.Goal,
) ([]evaluate.Outcome, error) {
	return j.runAll(ctx, all, until, func(f *futures.Future) evaluate.Case { return j.on(s, f) })
}

// replay is runAll by replays.
func (j *judge) replay(
	ctx context.Context, s strategy.Settings, all []*futures.Future, until tune.Goal,
) ([]evaluate.Outcome, error) {
	return j.runAll(ctx, all, until, func(f *futures.Future) evaluate.Case { return j.replayOn(s, f) })
}

// hopeless is a goal that only a run of the greatest severity misses.
func (j *judge) hopeless() tune.Goal { return j.goal.Stricter(-tune.MaxSeverity) }

func (j *judge) meanSeverity(outcomes []evaluate.Outcome) (mean float64) {
	for _, o := range outcomes {
		mean += o.Severity(j.goal) / float64(len(outcomes))
	}
	return mean
}

// calibrate corrects the estimates so that on some futures they miss as much as the replays of those did.
// If that cannot be done, it gives up estimating.
func (j *judge) calibrate(
	ctx context.Context, s strategy.Settings, all []*futures.Future, replays []evaluate.Outcome,
) error {
	const halvings = 4
	wanted, low, high := j.meanSeverity(replays), leastSlowdown, mostSlowdown
	for halved := 0; ; halved++ {
		estimates, err := j.run(ctx, s, all, j.hopeless())
		if err != nil {
			return err
		}
		j.excess = wanted - j.meanSeverity(estimates)
		if math.Abs(j.excess) < closeEnough || halved == halvings {
			break
		}
		if j.excess > 0 {
			low = j.slowdown
		} else {
			high = j.slowdown
		}
		j.slowdown = (low + high) / 2
	}
	if math.Abs(j.excess) > mostExcess {
		j.estimates, j.excess = false, 0
	}
	return nil
}
