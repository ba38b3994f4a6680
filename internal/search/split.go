package search

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/scenario/load"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/units"
)

// A pair is a candidate that prefills on one shape and decodes on another. The two share an engine and their
// precisions, since one reads the other's cache.

// These are round figures, chosen by judgement.
const (
	// mostFamilies is how many choices of engine and precision are tried split: those of the best shapes.
	mostFamilies = 2
	// mostPairs is how many pairs may be tuned in full. The first is, and a later one if it could win.
	mostPairs = 2
)

// family is what the two pools of a pair must share.
type family struct {
	engine, precision string
	kvBits            float64
	amd               bool
}

func (c *candidate) family() family {
	return family{c.Engine, c.Precision, c.KVBits, strings.HasPrefix(c.GPU, "mi")}
}

// canFeed reports whether a decode replica of another shape can read this one's cache.
func (c *candidate) canFeed(decode *candidate) bool {
	// SGLang cannot divide the cache of sliding windows among another number of GPUs.
	needsEqual := c.Engine == "sglang" && c.profile.Limits.WindowTokens > 0
	return c.family() == decode.family() && (!needsEqual || c.GPUs == decode.GPUs)
}

// worker is a shape in one layout, with the requests a second that a replica of it sustains in each role.
type worker struct {
	*candidate
	rates [2]float64
}

// trySplit plans the likeliest pairs, and returns them. tuned is the unsplit shapes that were.
func (s *Search) trySplit(ctx context.Context, screened, tuned []*candidate) ([]*candidate, error) {
	switch {
	case s.options.Split != nil && !*s.options.Split:
		return nil, nil
	case s.question.Starter.Manifest != "":
		s.SplitTrial = &results.SplitTrial{Untried: "the manifest is for one pool"}
		return nil, nil
	}
	best := leader(tuned)
	pairs, err := s.pairs(ctx, screened, tuned)
	if err != nil {
		return nil, err
	}
	s.SplitTrial = &results.SplitTrial{}
	if len(pairs) == 0 {
		s.SplitTrial.Untried = "no pair of shapes meets the SLO even when it is idle"
		return nil, nil
	}
	if s.options.Exhaustive || s.options.Split != nil || !slices.ContainsFunc(s.spec.Strategies, isStatic) {
		if !s.options.Exhaustive {
			pairs = append(pairs[:1], s.contenders(pairs[1:], best)...)
		}
		return pairs, s.each(ctx, "Tuning "+units.Plural(len(pairs), "split deployment"), pairs, s.planInFull)
	}
	if s.traffic.Totals.Requests > mostPlanned {
		return nil, s.compareAtPeak(ctx, pairs[0], slices.MinFunc(tuned, byCost))
	}
	return pairs[:1], s.planFixed(ctx, pairs[0], best)
}

// pairs returns the likeliest pairs of each family, best first.
func (s *Search) pairs(ctx context.Context, screened, tuned []*candidate) (pairs []*candidate, err error) {
	workers, err := s.screenWorkers(ctx, screened, tuned)
	if err != nil {
		return nil, err
	}
	headroom := 1.0
	if best := leader(tuned); best != nil {
		_, headroom = s.headroomOf(best)
	}
	type choice struct {
		prefill, decode worker
		cost            float64
	}
	var choices []choice
	for _, p := range workers {
		for _, d := range workers {
			if p.canFeed(d.candidate) && p.rates[0] > 0 && d.rates[1] > 0 {
				cost := s.likelyCost(p.engine, p.rates[0], headroom) + s.likelyCost(d.engine, d.rates[1], headroom)
				choices = append(choices, choice{p, d, units.Round(cost, 6)})
			}
		}
	}
	slices.SortStableFunc(choices, func(a, b choice) int {
		return cmp.Or(cmp.Compare(a.cost, b.cost), results.SurerFirst(&a.decode.Deployment, &b.decode.Deployment),
			cmp.Compare(b.prefill.rates[0]*b.decode.rates[1], a.prefill.rates[0]*a.decode.rates[1]))
	})
	// Each was measured beside another partner, so a pair may yet be too slow.
	for _, c := range choices[:min(len(choices), 4*mostPairs)] {
		pair := s.pair(c.prefill.candidate, c.decode.candidate)
		isAlike := func(other *candidate) bool { return other.Name == pair.Name }
		if len(pairs) == mostPairs || slices.ContainsFunc(pairs, isAlike) {
			continue
		}
		if pair.capacity, err = s.sustained(pair.engine, s.plannedSlowness(pair.profile)); err != nil {
			return nil, err
		}
		if reason, _ := s.obstacle(pair.profile, pair.capacity); reason == "" {
			pairs = append(pairs, pair)
		}
	}
	return pairs, nil
}

// screenWorkers measures the shapes of the best families in both roles. That includes those that are too slow to do
// both, since a prefill replica's TPOT does not matter, nor a decode replica's time for a prompt.
func (s *Search) screenWorkers(ctx context.Context, screened, tuned []*candidate) ([]worker, error) {
	leads := slices.Clone(tuned)
	slices.SortStableFunc(leads, byCost)
	partners := map[family]*candidate{}
	for _, c := range leads {
		if partners[c.family()] == nil && len(partners) < mostFamilies && slices.Contains(Engines, c.Engine) {
			partners[c.family()] = c
		}
	}
	var all []*candidate
	for _, c := range screened {
		partner := partners[c.family()]
		if partner == nil || c.reason == results.TooShort || c != partner && s.oneReplica(c.engine) > partner.cost() {
			continue
		}
		for _, b := range c.builds {
			if b.layout == c.layout {
				b = c.build // with its batch limits
			}
			own := new(*c)
			own.build, own.engine = b, c.engineOf(b)
			all = append(all, own)
		}
	}
	workers := make([]worker, len(all))
	measure := func(_ context.Context, c *candidate, _ func(float64)) (err error) {
		w := &workers[slices.Index(all, c)]
		w.candidate = c
		if w.rates, err = s.poolRates(c, c); err != nil || w.rates[0] > 0 && w.rates[1] > 0 {
			return err
		}
		asPrefill, prefillErr := s.poolRates(c, partners[c.family()])
		asDecode, decodeErr := s.poolRates(partners[c.family()], c)
		w.rates = [2]float64{asPrefill[0], asDecode[1]}
		return cmp.Or(prefillErr, decodeErr)
	}
	return workers, s.each(ctx, "Screening "+units.Plural(len(all), "shape")+" for a split", all, measure)
}

func (s *Search) poolRates(prefill, decode *candidate) (rates [2]float64, err error) {
	c, err := s.sustained(s.pair(prefill, decode).engine, s.plannedSlowness(decode.profile))
	if reason, _ := s.obstacle(decode.profile, c); err != nil || reason != "" {
		return rates, err
	}
	return [2]float64{c.Pools[0].RequestRate, c.Pools[1].RequestRate}, nil
}

func (s *Search) pair(prefill, decode *candidate) *candidate {
	c := &candidate{build: decode.build, pools: []*candidate{prefill, decode}}
	c.Shape = decode.Shape
	c.Split, c.PrefillGPU, c.PrefillGPUs = true, prefill.GPU, prefill.GPUs
	c.Name = nameOf(c.Shape)
	if prefill.Measured != "" {
		c.Measured = decode.Measured
	}
	transfer := load.TransferWith(prefill.profile, decode.profile, s.question.Transfer)
	c.engine = scenario.SplitEngine(c.Name, prefill.engine, decode.engine, simcore.Handoff{Transfer: transfer})
	return c
}
