package robust

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/surgeplan/surgeplan/internal/evaluate"
	"github.com/surgeplan/surgeplan/internal/futures"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/internal/strategy"
	"github.com/surgeplan/surgeplan/internal/tune"
)

// There are so many futures that about this many miss at the confidence: in tuning, and in an outlook.
// In a quick plan, or where each takes a long replay, there are a third as many.
const (
	tuningMisses, outlookMisses = 4, 6
	fewestFutures, mostFutures  = 20, 500
	// replayedFutures is how many of an outlook's estimates are checked.
	replayedFutures = 3
)

func (j *judge) futureCount(misses float64) int {
	count := misses / (1 - max(j.group.Confidence, 0.8))
	if j.costly && !j.estimates || j.group.Quick && !j.group.Rough {
		count /= 3
	}
	return min(max(int(math.Round(count)), fewestFutures), mostFutures)
}

// Outlook is some settings on futures that they were not tuned on.
type Outlook struct {
	Runs           []*stats.Result
	Held, Replayed int
	// CostFactor turns what an estimated run's GPUs cost into what its replay's would.
	CostFactor float64

	set          int
	hardestFirst []*futures.Future
	replayed     []*futures.Future
	replays      []evaluate.Outcome
}

// MostAsked is the most replicas that the settings asked for in any future, estimated or replayed.
func (o *Outlook) MostAsked() (most int) {
	for _, run := range o.Runs {
		most = max(most, run.MostAsked)
	}
	for _, replay := range o.replays {
		most = max(most, replay.Run.MostAsked)
	}
	return most
}

// Futures returns the future of each of the Runs.
func (o *Outlook) Futures() []*futures.Future { return o.hardestFirst }

func (o *Outlook) reaches(confidence float64) bool {
	return float64(o.Held) >= confidence*float64(len(o.Runs))-1e-9
}

// lookAhead sets the Outlook of settings that were not tuned on futures.
func (c *Candidate) lookAhead(ctx context.Context) error {
	j, err := c.newJudge()
	if err != nil {
		return err
	}
	c.Outlook, err = j.outlook(ctx, c.Settings, 0)
	if err != nil || !j.checks() || math.Abs(j.excess) < closeEnough {
		return err
	}
	if err := j.calibrate(ctx, c.Settings, c.Outlook.replayed, c.Outlook.replays); err != nil {
		return err
	}
	c.Outlook, err = j.outlook(ctx, c.Settings, 0)
	return err
}

// outlook runs settings on a set of futures that no tuning has seen, and that is the same for every candidate.
func (j *judge) outlook(ctx context.Context, s strategy.Settings, set int) (*Outlook, error) {
	all, err := j.draw(ctx, (set+1)*mostFutures, j.futureCount(outlookMisses))
	if err != nil {
		return nil, err
	}
	outcomes, err := j.run(ctx, s, all, tune.Goal{})
	if err != nil {
		return nil, err
	}
	o := &Outlook{CostFactor: 1, set: set}
	order := make([]int, len(all))
	for i := range order {
		order[i] = i
	}
	severity := func(i int) float64 { return outcomes[i].Severity(j.goal) }
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(severity(b), severity(a)) })
	for _, i := range order {
		o.hardestFirst = append(o.hardestFirst, all[i])
		o.Runs = append(o.Runs, outcomes[i].Run)
	}
	ranked := make([]evaluate.Outcome, len(all))
	for place, i := range order {
		ranked[place] = outcomes[i]
	}
	return o, j.count(ctx, s, o, ranked)
}

// count finds how many futures held, given their outcomes with the hardest first.
// It replays the estimates that are nearest to missing, and corrects the others by what those show.
func (j *judge) count(ctx context.Context, s strategy.Settings, o *Outlook, outcomes []evaluate.Outcome) (err error) {
	held := func(aim tune.Goal, outcomes []evaluate.Outcome) (count int) {
		for _, outcome := range outcomes {
			if outcome.Under(aim).Meets {
				count++
			}
		}
		return count
	}
	o.Held = held(j.aim(), outcomes)
	if !j.estimates {
		o.Replayed = len(outcomes)
	}
	if !j.checks() {
		return nil
	}
	from := min(max(len(outcomes)-o.Held-1, 0), len(outcomes)-replayedFutures)
	to := from + replayedFutures
	o.replayed, o.Replayed = o.hardestFirst[from:to], replayedFutures
	if o.replays, err = j.replay(ctx, s, o.replayed, tune.Goal{}); err != nil {
		return err
	}
	// Three replays are noisy. They may show that more futures miss, but only half way that fewer do.
	found := j.meanSeverity(o.replays) - j.meanSeverity(outcomes[from:to])
	j.excess = max(found, (found+j.excess)/2)
	o.Held = held(j.aim(), outcomes[:from]) + held(j.goal, o.replays) + held(j.aim(), outcomes[to:])
	// Nor can they show so small an error, which would put the same fixed fleet a few dollars apart in two rows.
	const leastError = 0.001
	if factor := j.gpuCost(o.replays) / j.gpuCost(outcomes[from:to]); math.Abs(factor-1) >= leastError {
		o.CostFactor = factor
	}
	return nil
}

func (j *judge) gpuCost(outcomes []evaluate.Outcome) float64 {
	cents := 1.0 // so that a ratio of two is always defined
	for _, o := range outcomes {
		cents += float64(o.Cost+o.Spared) - float64(j.Engine.Fixed())
	}
	return cents
}

// Unsafe returns the outlook of the cheapest settings that hold on the history alone, on the same futures as the
// candidate's own. It returns nil for a candidate that was not tuned on futures.
func (c *Candidate) Unsafe(ctx context.Context) (*Outlook, error) {
	if c.tuner == nil {
		return nil, nil
	}
	t, j := *c.tuner, *c.tuner.judge
	t.judge = &j
	j.unchecked = true // the candidate's own replays have corrected it
	if err := t.search(ctx, t.costly && !t.estimates, onNone); err != nil {
		return nil, err
	}
	if t.same(c.tuner.best) {
		return c.Outlook, nil
	}
	o, err := j.outlook(ctx, t.settings(t.best), c.Outlook.set)
	if err != nil {
		return nil, err
	}
	o.CostFactor = c.Outlook.CostFactor
	return o, nil
}
