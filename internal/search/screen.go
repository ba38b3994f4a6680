package search

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/evaluate"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/model"
)

// These are round figures, chosen by judgement.
const (
	// Batch limits are tuned for the shapes that cost up to this many times the cheapest.
	worthLimits = 2
	// notableGain is what another layout or limit must add to the sustained rate, to replace the engine's own.
	notableGain = 1.02
	// The sample is large enough for this many of its requests to miss the SLO.
	sampledMisses, leastSampled = 100, 2000
)

// batchTokens are the token budgets to try, for each data-parallel group.
var batchTokens = []int{2048, 4096, 8192, 16384}

// screen picks each candidate's layout and batch limits, and rejects those that no fleet could make meet the SLO.
// It judges by a sample of the requests on one replica, in a time that does not grow with the traffic.
func (s *Search) screen(ctx context.Context, all []*candidate) ([]*candidate, error) {
	if err := s.each(ctx, "Screening "+units.Plural(len(all), "shape"), all, s.pickLayout); err != nil {
		return nil, err
	}
	var kept []*candidate
	least := math.Inf(1)
	for _, c := range all {
		if c.reason != "" {
			s.reject(c.Shape, c.reason, c.why)
			continue
		}
		kept = append(kept, c)
		least = min(least, s.screened(c, 1))
	}
	near := slices.DeleteFunc(slices.Clone(kept), func(c *candidate) bool {
		return c.fixed || s.screened(c, 1) > worthLimits*least
	})
	if err := s.each(ctx, "Trying batch limits on "+units.Plural(len(near), "shape"), near, s.pickLimits); err != nil {
		return nil, err
	}
	return kept, nil
}

// sampleOf returns traffic that serves only to measure replicas.
func sampleOf(t *evaluate.Traffic) *evaluate.Traffic {
	size := min(sampledMisses/(1-t.SLO.Attainment), float64(t.Totals.Requests))
	sample := t.Sample[:min(max(int(size), leastSampled), len(t.Sample))]
	return &evaluate.Traffic{Workload: t.Workload, Seed: t.Seed, Sample: sample, Minutes: t.Minutes}
}

// sustained measures a replica whose steps take some times as long as its profile says.
func (s *Search) sustained(e *scenario.Engine, slowness float64) (stats.Capacity, error) {
	slowed := e.Edited(func(pool *scenario.Engine) {
		pool.Profile = new(*pool.Profile)
		pool.Profile.Step = pool.Profile.Step.Slowed(slowness)
	})
	measured, err := evaluate.Measure(slowed, s.sampled, s.spec.Fleet)
	return measured.Capacity, err
}

// plannedSlowness is the speed that a plan must allow for, since an engine is slower in some of its futures.
func (s *Search) plannedSlowness(p *model.Profile) float64 {
	if s.spec.Confidence == 0 {
		return 1
	}
	return math.Exp(results.StatedSpeedError(p))
}

// pickLayout takes the layout that sustains most, or says why none will do.
func (s *Search) pickLayout(_ context.Context, c *candidate, _ func(float64)) error {
	c.engine = c.engineOf(c.build)
	for _, b := range c.builds {
		if err := s.try(c, b); err != nil {
			return err
		}
	}
	if c.capacity.RequestRate > 0 {
		return nil
	}
	// It has no rate at the slow end of its error. As estimated it may still meet the SLO, and is then a last resort.
	for _, b := range c.builds {
		engine := c.engineOf(b)
		capacity, err := s.sustained(engine, 1)
		if err != nil {
			return err
		}
		reason, why := s.obstacle(b.profile, capacity)
		if reason == "" {
			c.build, c.engine, c.reason = b, engine, ""
			return nil
		}
		if c.reason != results.TooSlow { // a layout that holds the requests came closer
			c.reason, c.why = reason, why
		}
	}
	return nil
}

// pickLimits tries each token budget, and then limits on the running requests that are just above what is usual.
func (s *Search) pickLimits(_ context.Context, c *candidate, _ func(float64)) error {
	tryLimits := func(sequences, tokens int) error {
		own := c.profile.Limits
		if sequences > tokens || sequences == own.MaxSequences && tokens == own.MaxBatchTokens {
			return nil
		}
		b, err := s.estimate(c.Shape, c.layout, model.Limits{MaxSequences: sequences, MaxBatchTokens: tokens})
		if cannotStart(err) { // a larger batch takes memory from the cache
			return nil
		}
		if err != nil {
			return err
		}
		return s.try(c, b)
	}
	groups := c.layout.DataParallel
	for _, tokens := range batchTokens {
		if err := tryLimits(c.profile.Limits.MaxSequences, groups*tokens); err != nil {
			return err
		}
	}
	const fewest = 8
	sequences := groups * fewest
	for float64(sequences) < c.capacity.Concurrency {
		sequences *= 2
	}
	tokens := c.profile.Limits.MaxBatchTokens
	return cmp.Or(tryLimits(sequences, tokens), tryLimits(2*sequences, tokens))
}

// try makes a build the candidate's own if it sustains notably more.
func (s *Search) try(c *candidate, b build) error {
	engine := c.engineOf(b)
	capacity, err := s.sustained(engine, s.plannedSlowness(b.profile))
	if err != nil {
		return err
	}
	reason, _ := s.obstacle(b.profile, capacity)
	if reason == "" && capacity.RequestRate > notableGain*c.capacity.RequestRate {
		c.build, c.engine, c.capacity = b, engine, capacity
	}
	return nil
}

// engineOf returns the candidate's engine with another build. The scenario may have changed its cold start.
func (c *candidate) engineOf(b build) *scenario.Engine {
	e := *c.engine
	e.Profile = new(*b.profile)
	if c.restarted {
		e.Profile.ColdStart = c.engine.Profile.ColdStart
		e.Profile.Provenance.ColdStart = c.engine.Profile.Provenance.ColdStart
	}
	return &e
}

// obstacle says why no number of replicas would meet the SLO. Misses that chance in the sample explains are none.
func (s *Search) obstacle(p *model.Profile, c stats.Capacity) (results.Reason, string) {
	slo, alone := s.traffic.SLO, c.Alone
	allowed := (1 - slo.Attainment) * float64(alone.Offered)
	allowed += 2 * math.Sqrt(allowed)
	share := func(count int64) string { return units.Share(float64(count) / float64(alone.Offered)) }
	if float64(alone.TooLarge) > allowed {
		_, longest := p.LargestRequest()
		return results.TooShort, fmt.Sprintf(
			"%s of the requests are longer than the context of %s tokens that it can hold",
			share(alone.TooLarge), units.Count(longest))
	}
	if float64(alone.Missed) <= allowed {
		return "", ""
	}
	var needs []string
	if c.AloneTTFT > slo.TTFT {
		needs = append(needs, "a TTFT of "+units.Duration(c.AloneTTFT))
	}
	if c.AloneTPOT > slo.TPOT {
		needs = append(needs, "a TPOT of "+units.Duration(c.AloneTPOT))
	}
	why := share(alone.Missed) + " of the requests miss the SLO's latency even on an idle replica"
	if len(needs) > 0 {
		why += "; it needs " + strings.Join(needs, " and ")
	}
	return results.TooSlow, why
}
