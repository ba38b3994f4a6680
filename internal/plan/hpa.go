package plan

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/surgeplan/surgeplan/internal/cost"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/sim"
)

// A search goes on past its refinement while it has replayed fewer requests than spareWork,
// and made fewer trials than spareTrials. So a small trace is searched almost in full.
const (
	spareWork   = 15e6
	spareTrials = 3000
)

// cell is an HPA's knobs other than its target.
type cell struct {
	min    int
	window float64
}

// hpaSearch looks for the cheapest settings that meet a goal. Within a cell a higher
// target is usually cheaper and likelier to miss, so it follows that edge from cell to cell.
type hpaSearch struct {
	*candidate
	grid
	replayTrial func(scenario.Settings, cost.Cents) (trial, error)
	err         error

	missed map[scenario.Settings]bool // by each one tried
	edges  map[cell]int               // the highest rung that did not miss
	best   scenario.Settings
	annual cost.Cents // noBound until something meets the goal
}

func tuneHPA(ctx context.Context, c *candidate, static sizing) (scenario.Settings, error) {
	g := newGrid(c.row.Strategy.Settings, static)
	s := searchHPA(ctx, c, g, static.goal)
	if s.err != nil || s.annual != noBound {
		return s.best, s.err
	}
	// Nothing meets the goal, so find the cheapest that comes close to the most generous.
	generous := s.settings(cell{g.highMin, slices.Max(g.windows)}, g.targets[0])
	best, err := c.replay(ctx, generous, true, nil)
	if err != nil {
		return generous, err
	}
	if s = searchHPA(ctx, c, g, relaxed(static.goal, best)); s.annual == noBound {
		return generous, s.err
	}
	return s.best, s.err
}

func searchHPA(ctx context.Context, c *candidate, g grid, goal sim.SLO) *hpaSearch {
	s := &hpaSearch{
		candidate: c, grid: g, annual: noBound, missed: map[scenario.Settings]bool{}, edges: map[cell]int{},
		replayTrial: func(settings scenario.Settings, bound cost.Cents) (trial, error) {
			return c.try(ctx, settings, goal, bound)
		},
	}
	s.scanCoarse()
	s.refine()
	s.spendSpare()
	s.refine()
	return s
}

func (s *hpaSearch) settings(c cell, target float64) scenario.Settings {
	settings := s.row.Strategy.Settings
	settings.Min, settings.Window, settings.Target = c.min, c.window, target
	return settings
}

// misses tries one setting, keeps it if it is the best so far, and reports whether it was seen to miss the goal.
func (s *hpaSearch) misses(c cell, target float64) bool {
	settings := s.settings(c, target)
	if missed, tried := s.missed[settings]; tried || s.err != nil {
		return missed
	}
	var t trial
	if t, s.err = s.replayTrial(settings, s.annual); t.run != nil && !t.misses && t.annual < s.annual {
		s.best, s.annual = settings, t.annual
	}
	s.missed[settings] = t.misses
	return t.misses
}

// findEdge gallops from a rung to one that does the opposite, and bisects between them.
func (s *hpaSearch) findEdge(c cell, rung int) int {
	if edge, done := s.edges[c]; done {
		return edge
	}
	low, high := -1, len(s.targets)
	for step := 1; low+1 < high; step *= 2 {
		if low >= 0 && high < len(s.targets) {
			rung = (low + high) / 2
		}
		if s.misses(c, s.targets[rung]) {
			high, rung = rung, max(rung-step, 0)
		} else {
			low, rung = rung, min(rung+step, len(s.targets)-1)
		}
	}
	s.edges[c] = max(low, 0)
	return s.edges[c]
}

func (s *hpaSearch) scanCoarse() {
	windows := s.coarseWindows()
	// The static fleet in disguise, which gives every later trial a cost to beat.
	s.misses(cell{s.highMin, windows[0]}, slices.Max(s.targets))
	start := s.rung(s.row.Engine.Capacity.Concurrency / 2)
	for _, window := range windows {
		rung := start
		for i, least := range s.mins(5) {
			if rung = s.findEdge(cell{least, window}, rung); i == 0 {
				start = rung
			}
		}
	}
}

// refine moves to a neighbouring cell, or a target between rungs, for as long as that is cheaper.
func (s *hpaSearch) refine() {
	for stride := max(1, (s.highMin-s.lowMin)/8); s.annual != noBound; {
		before, at, rung := s.annual, cell{s.best.Min, s.best.Window}, s.rung(s.best.Target)
		w := slices.Index(s.windows, at.window)
		for _, next := range []cell{
			{max(at.min-stride, s.lowMin), at.window}, {min(at.min+stride, s.highMin), at.window},
			{at.min, s.windows[max(w-1, 0)]}, {at.min, s.windows[min(w+1, len(s.windows)-1)]},
		} {
			s.findEdge(next, rung)
		}
		if s.annual < before {
			continue
		}
		if stride > 1 {
			stride /= 2
			continue
		}
		finer := s.between(s.findEdge(at, rung))
		_, _ = slices.BinarySearchFunc(finer, true, func(target float64, _ bool) int {
			if s.misses(at, target) {
				return 1
			}
			return -1
		})
		return
	}
}

// spendSpare guards against an edge that is ragged or a best that is only local. It
// finds the edge in every cell, nearest the best first, and then tries the targets around each edge.
func (s *hpaSearch) spendSpare() {
	var cells []cell
	for _, least := range s.mins(32) {
		for _, window := range s.windows {
			cells = append(cells, cell{least, window})
		}
	}
	visit := func(try func(cell)) {
		slices.SortStableFunc(cells, func(a, b cell) int { return cmp.Compare(s.distance(a), s.distance(b)) })
		for _, c := range cells {
			if s.work < spareWork && len(s.missed) < spareTrials {
				try(c)
			}
		}
	}
	visit(func(c cell) { s.findEdge(c, s.rung(s.best.Target)) })
	for _, offset := range []int{2, -1, 3, -2, 4, -3, 5, 6} {
		visit(func(c cell) {
			if rung := s.edges[c] + offset; rung >= 0 && rung < len(s.targets) {
				s.misses(c, s.targets[rung])
			}
		})
	}
	for _, offset := range []int{0, 1, -1} {
		visit(func(c cell) {
			for _, target := range s.between(s.edges[c] + offset) {
				s.misses(c, target)
			}
		})
	}
}

// distance is how far a cell is from the best, as shares of the two ranges.
func (s *hpaSearch) distance(c cell) float64 {
	mins := float64(c.min-s.best.Min) / float64(s.highMin-s.lowMin+1)
	windows := float64(slices.Index(s.windows, c.window)-slices.Index(s.windows, s.best.Window)) / float64(len(s.windows))
	return math.Abs(mins) + math.Abs(windows)
}
