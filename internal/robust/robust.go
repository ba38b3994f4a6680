// Package robust tunes a candidate, and tests whether its settings hold on traffic that they were not tuned on.
package robust

import (
	"context"

	"github.com/surgeplan/surgeplan/internal/evaluate"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/internal/strategy"
	"github.com/surgeplan/surgeplan/internal/tune"
)

// maxWork is the plain requests that a candidate may have replayed, and still search past a local best.
// It takes some seconds, so a small trace is searched almost in full.
const maxWork = 15e6

// Group is the candidates of one engine on one traffic. They share their searches for a static fleet.
type Group struct {
	Engine  *evaluate.Engine
	Traffic *evaluate.Traffic
	// Confidence is the share of futures in which settings must hold. At zero they are tuned on the trace itself.
	Confidence float64
	Rough      bool // no replay is to check the estimates of futures
	Quick      bool // estimate where that is faster than replaying
	Glance     bool // with Quick: no replay is to check an estimate that can be trusted
	Explain    bool // the last run of each candidate reports its decisions
	Progress   *Progress

	sizings map[sizingKey]*sharedSizing
}

// Candidate is a strategy on its way to settings that meet the SLO.
type Candidate struct {
	// Case holds the given settings, and after Tune the chosen ones.
	evaluate.Case
	Result  *stats.Result // a full run of the chosen settings
	Outlook *Outlook      // nil without a confidence, and for settings that do not contend
	// Heavier, if set, is the same candidate already tuned on more traffic. Its settings are taken over.
	Heavier *Candidate

	group     *Group
	given     strategy.Settings
	surrogate evaluate.Evaluator // screens the settings; nil where that would not pay
	sizing    *sharedSizing
	lighter   *Candidate // whose traffic the settings must hold too; usually nil
	tuner     *tuner     // nil unless it was tuned on futures
	task      *task
	work      *float64 // so far, in plain requests
}

// Add returns a candidate. All of a Progress's must be added, by one goroutine, before any is tuned.
func (g *Group) Add(s strategy.Settings) *Candidate {
	s = g.Engine.Settings(s, g.Traffic)
	replays := 1.0 // for a static fleet, whose search is the shared sizing
	if !s.Traits().Static || g.Confidence > 0 {
		replays = ExpectedReplays(s, g.Traffic.Workload, g.Engine.Engine, g.Confidence)
	}
	c := g.newCandidate(s, replays)
	if s.Tunes() || !s.Traits().Static {
		c.sizing = g.sizingFor(s)
	}
	return c
}

func (g *Group) newCandidate(s strategy.Settings, replays float64) *Candidate {
	c := &Candidate{Case: evaluate.NewCase(g.Engine, g.Traffic, s), group: g, given: s}
	switch {
	case g.Glance && c.CanEstimate() && c.FluidCanJudge():
		c.Evaluator, c.surrogate = c.Evaluators(true)
	case g.Quick:
		c.Evaluator, c.surrogate = c.QuickEvaluators()
	case s.Tunes():
		c.Evaluator, c.surrogate = c.Evaluators(false)
	}
	c.track(g.Progress.add(replays), 0)
	return c
}

// track counts the candidate's runs towards a task, and adds their work to some that is done.
func (c *Candidate) track(t *task, work float64) {
	c.task, c.work = t, &work
	c.Progress = func(more, share float64) {
		work += more
		t.advance(share)
	}
}

// ExpectedReplays is about how long Tune takes.
func (c *Candidate) ExpectedReplays() float64 { return c.task.expected }

// Tune chooses the unset settings, and runs them in full. With Group.Explain it passes that run's decisions to explain.
func (c *Candidate) Tune(ctx context.Context, explain func(simcore.Event)) error {
	defer c.task.finish()
	err := c.tuneOnce(ctx, explain)
	if err == nil && c.Result.Check.Doubt != stats.NoDoubt && c.distrustEstimates() {
		return c.tuneOnce(ctx, explain)
	}
	return err
}

// distrustEstimates turns to exact replays alone, and reports whether it did: only if they are affordable.
func (c *Candidate) distrustEstimates() bool {
	if !c.Estimated() || !c.with(c.given).Replayable() {
		return false
	}
	c.Evaluator, c.surrogate, c.Settings = evaluate.Exact{}, nil, c.given
	c.Outlook = nil
	return true
}

func (c *Candidate) tuneOnce(ctx context.Context, explain func(simcore.Event)) error {
	choose := c.search
	looksAhead := c.group.Confidence > 0 && !c.given.Traits().Reference
	if c.Heavier != nil {
		choose = c.withMargin
	} else if looksAhead && c.given.Tunes() {
		choose = c.withConfidence
	}
	best, err := choose(ctx)
	if err != nil {
		return err
	}
	if err := c.adopt(ctx, best, explain); err != nil || !looksAhead || c.Outlook != nil {
		return err
	}
	if !c.Result.Meets(c.Traffic.SLO) {
		return nil
	}
	return c.lookAhead(ctx)
}

// adopt takes the chosen settings, and their full run.
func (c *Candidate) adopt(ctx context.Context, best choice, explain func(simcore.Event)) (err error) {
	c.Settings = best.settings
	if best.Full { // the search has made this very run
		c.Result = best.Run
		return nil
	}
	last := c.Case
	last.Full = true
	if c.group.Explain {
		last.Explain = explain
	}
	c.Result, err = last.Run(ctx)
	return err
}

// choice is tuned settings, with their trial if that was kept.
type choice struct {
	settings strategy.Settings
	point    tune.Point // of a search; else nil
	evaluate.Outcome
}

// holds reports a trial that was kept and met the SLO itself, and not only a relaxed goal.
func (c choice) holds(slo stats.SLO) bool { return c.Run != nil && c.Run.Meets(slo) }

func (c *Candidate) with(s strategy.Settings) evaluate.Case {
	other := c.Case
	other.Settings = s
	return other
}

// try runs a case until it is sure to lose. One that meets the goal must meet it on any lighter traffic too.
func (c *Candidate) try(
	ctx context.Context, k evaluate.Case, goal tune.Goal, bound tune.Cost,
) (evaluate.Outcome, error) {
	o, err := k.Try(ctx, goal, bound)
	if err != nil || !o.Meets || c.lighter == nil {
		return o, err
	}
	lighter, err := c.lighter.with(k.Settings).Try(ctx, goal, tune.NoBound)
	o.Meets, o.Misses = lighter.Meets, lighter.Misses
	o.Missed = max(o.Missed, lighter.Missed)
	o.HourMissed = max(o.HourMissed, lighter.HourMissed)
	return o, err
}

// likelyAnswer is a case that is run in full, to save running it again. With Explain it must be run again anyway.
func (c *Candidate) likelyAnswer(s strategy.Settings) evaluate.Case {
	k := c.with(s)
	k.Full = !c.group.Explain
	return k
}

// confirm tries a likely answer. It goes on past the goal, since by how much it misses says where to look next.
func (c *Candidate) confirm(ctx context.Context, s strategy.Settings, goal tune.Goal) (evaluate.Outcome, error) {
	const overrun = 4 // times the allowed misses
	o, err := c.try(ctx, c.likelyAnswer(s), goal.Allowing(overrun, overrun), tune.NoBound)
	o.Trial = o.Under(goal)
	return o, err
}

// aim is the goal that a search is held to. An estimate keeps its error in hand, so that its settings hold when they
// are replayed. Requests that miss even alone are no part of that error.
func (c *Candidate) aim(goal tune.Goal) tune.Goal {
	if !c.Estimated() {
		return goal
	}
	aim := goal.Allowing(1, 1-stats.CheckError)
	aim.Attainment += stats.CheckError * max(0, c.Engine.Capacity.Alone.Attainment()-goal.Attainment)
	return aim
}

// screening returns the candidate as its surrogate sees it. Estimates count for nothing in its work or progress.
func (c *Candidate) screening() *Candidate {
	estimated := &Candidate{Case: c.Case, group: c.group, given: c.given}
	estimated.Evaluator = c.surrogate
	estimated.Progress = nil
	return estimated
}
