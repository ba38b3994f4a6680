package calibrate

import (
	"context"
	"math"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/surgeplan/surgeplan/internal/measure/bench"
	"github.com/surgeplan/surgeplan/model"
)

// assumptions is what is known of a replica before its points are looked at.
type assumptions struct {
	defaults      shape        // the engine's own rules; its KV capacity is the estimate from memory, or unlimited
	given         model.Limits // those that are not zero are held
	chunkingGiven bool
	roofline      bench.Terms
}

// fit is a shape with its best terms.
type fit struct {
	shape
	terms bench.Terms
	loss  float64
}

// search fits one list of points by coordinate descent. It changes one aspect of the shape at a time,
// and solves for the terms after each change.
type search struct {
	assumptions
	*replayCache
	points []model.Point
	prior  prior
	open   bool // some point's requests are sent by the clock, as in an open loop
	best   fit
}

// When the search stops. Gains are in log likelihood. All were chosen by trial.
const (
	maxPasses     = 4    // over every aspect of the shape
	minPassGain   = 0.5  // for another pass
	minReplayGain = 0.2  // that a solution must promise, for open loops to be replayed under it
	minGain       = 0.01 // for any other change to count
)

func fitPoints(ctx context.Context, points []model.Point, a assumptions, r *replayCache) (fit, error) {
	s := &search{assumptions: a, replayCache: r, points: points}
	s.open = slices.ContainsFunc(points, func(p model.Point) bool { return p.Rate > 0 || !p.Pace.Steady() })
	s.prior, s.best.terms = priorFor(points, a.roofline)
	s.best = s.solveShape(s.firstShape(), 8)
	for range maxPasses {
		before := s.best.loss
		for _, options := range []func() []shape{s.capacities, s.loadTools, s.budgets, s.rules, s.sequenceLimits} {
			if err := ctx.Err(); err != nil {
				return fit{}, err
			}
			s.tryAll(options())
		}
		for _, step := range []float64{1.08, 1.04, 1.02, 1.01} {
			s.tryAll(s.nearbyCapacities(step))
		}
		if before-s.best.loss < minPassGain {
			break
		}
	}
	return s.best, nil
}

// tryAll moves to the best of some shapes, if it is better than the best so far.
func (s *search) tryAll(shapes []shape) {
	fits := make([]fit, len(shapes))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, one := range shapes {
		group.Go(func() error {
			fits[i] = s.best
			if one != s.best.shape {
				fits[i] = s.solveShape(one, 1)
			}
			return nil
		})
	}
	_ = group.Wait() // none returns an error
	before := s.best.shape
	for _, f := range fits {
		if f.loss < s.best.loss-minGain {
			s.best = f
		}
	}
	if s.open && s.best.shape != before {
		s.best = s.solveShape(s.best.shape, 3)
	}
}

// solveShape solves for a shape's terms. Open loops are replayed after each round, since their models are only local.
func (s *search) solveShape(shape shape, rounds int) fit {
	f := fit{shape: shape, terms: s.best.terms, loss: math.Inf(1)}
	all := s.observe(s.points, shape, &f.terms)
	if all == nil {
		return f
	}
	if !s.open {
		f.terms, f.loss = s.prior.solve(all, f.terms)
		f.loss += s.penalty(shape)
		return f
	}
	f.loss, _ = s.prior.score(all, &f.terms)
	for ; rounds > 0 && all != nil; rounds-- {
		all = s.improve(&f, all, rounds)
	}
	f.loss += s.penalty(shape)
	return f
}

// improve solves under some observations, and backtracks until a replay confirms a gain.
// It returns that replay's observations, or nil if there was no gain.
func (s *search) improve(f *fit, all []observation, roundsLeft int) []observation {
	next, predicted := s.prior.solve(all, f.terms)
	canWin := roundsLeft > 1 || predicted+s.penalty(f.shape) < s.best.loss
	if !(predicted < f.loss-minReplayGain && canWin) {
		return nil
	}
	for range min(roundsLeft, 3) {
		replayed := s.observe(s.points, f.shape, &next)
		if loss, _ := s.prior.score(replayed, &next); loss < f.loss {
			f.terms, f.loss = next, loss
			return replayed
		}
		next = halfway(&f.terms, &next)
	}
	return nil
}
