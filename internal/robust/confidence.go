package robust

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/surgeplan/surgeplan/internal/futures"
	"github.com/surgeplan/surgeplan/internal/strategy"
	"github.com/surgeplan/surgeplan/internal/tune"
	"github.com/surgeplan/surgeplan/internal/units"
)

const (
	// hardestKept is how many futures a refining search must hold in full.
	hardestKept = 2
	// hoursKept is how many futures lend their worst hours, which a trial runs first since they soon rule out most.
	hoursKept = 4
	// maxCorrections is how often an answer that misses on the trace itself is made safer.
	maxCorrections = 5
	// maxOutlooks is how often settings are tested on new futures, and made safer if they fall short.
	maxOutlooks = 3
	// longHistory is the span beyond which a run of the history takes far longer than those of the hardest futures.
	longHistory = 9 * units.Week
)

// tuner finds the cheapest settings that hold the SLO on the history, and on all but a few of some futures.
// Most futures are easy, so it searches on the hardest alone, and only its last steps run them all.
type tuner struct {
	*judge
	pool  []*futures.Future // hardest first
	spare int               // how many of them may miss
	kept  []*futures.Future // the hardest of the rest
	hours []hardHours       // and the worst hours of a few more

	historyExcess float64 // as judge.excess, for the trace as it was given
	skipsHistory  bool    // a long one is left for the last steps of the search

	static sizing
	space  tune.Space
	pools  *poolSpaces // in its place, for a split engine
	best   tune.Point
}

// withConfidence tunes for the group's confidence, and sets the Outlook.
// Where no fleet meets the SLO even on the trace, it tunes as if there were no confidence.
func (c *Candidate) withConfidence(ctx context.Context) (choice, error) {
	static, err := c.staticFleet(ctx)
	if err != nil {
		return choice{}, err
	}
	if !static.Meets || static.goal != c.Traffic.Goal() {
		return c.search(ctx)
	}
	if c.capsOpening() {
		c.capOpenings(static)
	}
	t, err := c.newTuner(ctx, static)
	if err != nil {
		return choice{}, err
	}
	c.tuner = t
	var chosen choice
	for attempt := range maxOutlooks {
		before := t.best
		if chosen, err = t.choose(ctx); err != nil {
			return chosen, err
		}
		if c.Outlook != nil && t.same(before) {
			break // nothing safer was found
		}
		if c.Outlook, err = t.outlook(ctx, chosen.settings, attempt); err != nil {
			return chosen, err
		}
		if c.Outlook.reaches(c.group.Confidence) || attempt+1 == maxOutlooks {
			break
		}
		if err := t.learnFrom(ctx, c.Outlook); err != nil {
			return chosen, err
		}
	}
	return chosen, nil
}

func (c *Candidate) newTuner(ctx context.Context, static sizing) (*tuner, error) {
	j, err := c.newJudge()
	if err != nil {
		return nil, err
	}
	t := &tuner{judge: j, static: static}
	if t.pool, err = j.draw(ctx, 0, j.futureCount(tuningMisses)); err != nil {
		return nil, err
	}
	t.spare = spareOf(len(t.pool), c.group.Confidence)

	// Until there are settings to rank them by, the futures with the highest peaks are taken for the hardest.
	peaks := make([]float64, len(t.pool))
	for i, f := range t.pool {
		peaks[i] = f.Peak * c.Engine.Slowness(f)
	}
	t.rank(peaks)
	const room = 1.25 // for bursts, chance and a slower engine
	growth := room * max(1, t.pool[t.spare].Peak/j.history.Whole().Peak)
	if c.given.IsSplit() {
		t.pools = c.poolSpaces(static, growth)
	} else {
		t.space = c.given.Space(t.env(growth))
	}
	return t, nil
}

// spareOf is how many of some futures may miss: a standard deviation fewer than the confidence allows,
// so that the settings are likely to reach it on other futures too.
func spareOf(count int, confidence float64) int {
	misses := float64(count) * (1 - confidence)
	return max(0, int(misses-math.Sqrt(misses*confidence)))
}

// env widens the ranges of the settings to futures whose peaks are some times the history's.
func (t *tuner) env(growth float64) strategy.Env {
	env := t.Env
	env.StaticReplicas = min(t.given.Max, 1+int(math.Ceil(growth*float64(t.static.replicas))))
	env.PeakConcurrency = growth * float64(t.static.Run.PeakConcurrency)
	env.AlwaysNeeded = t.AlwaysNeeded()
	env.Replayed = !t.canGuess && !t.estimates
	return env
}

// rank sorts the pool by how hard each is, and keeps the hardest that must hold.
func (t *tuner) rank(hardness []float64) {
	of := map[*futures.Future]float64{}
	for i, own := range hardness {
		of[t.pool[i]] = own
	}
	slices.SortStableFunc(t.pool, func(a, b *futures.Future) int { return cmp.Compare(of[b], of[a]) })
	t.kept = slices.Clone(t.pool[t.spare:][:hardestKept])
}

// choose searches, and runs the answer on the trace. An answer that misses there only in a replay is made safer.
func (t *tuner) choose(ctx context.Context) (choice, error) {
	const step = 0.1 // of severity, beyond the difference that was found
	for attempt := 1; ; attempt++ {
		if err := t.settle(ctx); err != nil {
			return choice{}, err
		}
		s := t.settings(t.best)
		replay, err := t.likelyAnswer(s).Try(ctx, tune.Goal{}, tune.NoBound)
		replay.Trial = replay.Under(t.goal)
		if err != nil || replay.Meets || !t.estimates || attempt == maxCorrections {
			return choice{settings: s, Outcome: replay}, err
		}
		estimate, err := t.onHistory(s).Try(ctx, t.hopeless(), tune.NoBound)
		if err != nil {
			return choice{}, err
		}
		t.historyExcess = replay.Severity(t.goal) - estimate.Severity(t.goal) + step*float64(attempt)
		if t.historyExcess > 2*mostExcess && t.checks() {
			t.estimates, t.excess, t.historyExcess = false, 0, 0
		}
	}
}

// settle finds the kind of setting, the first time, and then moves it to the edge of what holds on the pool.
func (t *tuner) settle(ctx context.Context) error {
	if t.best == nil {
		t.skipsHistory = t.history.Span > longHistory
		if err := t.guess(ctx); err != nil {
			return err
		}
		if err := t.refine(ctx); err != nil {
			return err
		}
		t.skipsHistory = false
	}
	spare, err := t.attainableSpare(ctx)
	if err != nil {
		return err
	}
	replay, _ := t.FutureWork(t.history.Latest())
	affordsFullSearch := replay < leastEstimated/2
	if err := t.search(ctx, !affordsFullSearch, t.onPool(spare)); err != nil {
		return err
	}
	return t.tryFlat(ctx, t.onPool(spare))
}

// refine searches in full, on the hardest futures alone. A static fleet has nothing to refine.
func (t *tuner) refine(ctx context.Context) error {
	if t.given.Traits().Static || t.costly && !t.estimates {
		return nil
	}
	if err := t.dropHopeless(ctx); err != nil {
		return err
	}
	return t.search(ctx, false, t.onKept)
}

// guess makes a coarse search, by estimates wherever there can be any. Its answer serves to rank the futures.
func (t *tuner) guess(ctx context.Context) error {
	estimates := t.estimates
	t.estimates = estimates || t.canGuess
	if err := t.dropHopeless(ctx); err != nil {
		return err
	}
	if err := t.search(ctx, true, t.onKept); err != nil {
		return err
	}
	err := t.rankByRuns(ctx)
	t.estimates = estimates
	if err != nil || !t.checks() {
		return err
	}
	s, telling := t.settings(t.best), t.pool[t.spare:][:hardestKept]
	replays, err := t.replay(ctx, s, telling, t.hopeless())
	if err != nil {
		return err
	}
	return t.calibrate(ctx, s, telling, replays)
}

// rankByRuns ranks the pool under the best settings.
func (t *tuner) rankByRuns(ctx context.Context) error {
	ran := slices.Clone(t.pool)
	outcomes, err := t.run(ctx, t.settings(t.best), ran, t.hopeless())
	if err != nil {
		return err
	}
	severities := make([]float64, len(ran))
	for i, o := range outcomes {
		severities[i] = o.Severity(t.goal)
	}
	t.rank(severities)
	t.keepHours(ran, outcomes)
	return nil
}

// learnFrom takes in the futures of an outlook that fell short, and the replays among them.
func (t *tuner) learnFrom(ctx context.Context, o *Outlook) error {
	// Those that missed come first, so that a trial that is no safer soon ends.
	t.pool = slices.Concat(o.hardestFirst[:len(o.Runs)-o.Held], t.pool, o.hardestFirst[len(o.Runs)-o.Held:])
	t.spare = min(spareOf(len(t.pool), t.group.Confidence), len(o.Runs)-o.Held-1)
	if !t.checks() {
		return nil
	}
	return t.calibrate(ctx, t.settings(t.best), o.replayed, o.replays)
}
