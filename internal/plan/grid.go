package plan

import (
	"math"
	"slices"

	"github.com/surgeplan/surgeplan/internal/scenario"
)

// The scale-down windows that are searched, in seconds. Kubernetes' default comes first among the coarse, and so wins ties.
var (
	coarseWindows = []float64{300, 1800, 60}
	fineWindows   = []float64{0, 30, 60, 120, 180, 300, 450, 600, 900, 1200, 1800, 2700, 3600}
)

// grid is the values that an HPA's knobs may take, each rising. A given knob has one.
type grid struct {
	targets, windows []float64
	lowMin, highMin  int
}

// newGrid spans from one replica to the static fleet, and up to a target so high that it never scales.
func newGrid(given scenario.Settings, static sizing) grid {
	g := grid{targets: []float64{given.Target}, windows: []float64{given.Window}, lowMin: given.Min, highMin: given.Min}
	if given.Target == scenario.Open {
		g.targets = targetLadder(float64(static.run.PeakConcurrency))
	}
	if given.Window == scenario.Open {
		g.windows = fineWindows
	}
	if given.Min == scenario.Open {
		g.lowMin, g.highMin = 1, static.replicas
	}
	return g
}

// targetLadder has four rungs to each doubling from 2 up: 2, 2.5, 3, 3.5, 4, 5, 6, 7, 8, 10...
func targetLadder(top float64) []float64 {
	rungs := []float64{0.1, 0.25, 0.5, 0.75, 1, 1.5, 2}
	for last := 2.0; last < top; rungs = append(rungs, last) {
		last += math.Exp2(math.Floor(math.Log2(last)) - 2)
	}
	return rungs
}

func (g grid) coarseWindows() []float64 {
	if len(g.windows) == 1 {
		return g.windows
	}
	return coarseWindows
}

// mins returns up to count minimums, evenly spread, both ends included.
func (g grid) mins(count int) (mins []int) {
	for i := range count {
		mins = append(mins, g.lowMin+((g.highMin-g.lowMin)*i+(count-1)/2)/(count-1))
	}
	return slices.Compact(mins)
}

// rung returns the index of the first target from the given one up, or of the last.
func (g grid) rung(target float64) int {
	i, _ := slices.BinarySearch(g.targets, target)
	return min(i, len(g.targets)-1)
}

// between returns up to seven whole targets, evenly spread between a rung and the next.
func (g grid) between(rung int) (targets []float64) {
	if rung < 0 || rung+1 >= len(g.targets) {
		return nil
	}
	low, high := g.targets[rung], g.targets[rung+1]
	step := max(1, (high-low)/8)
	for target := low + step; target < high; target += step {
		targets = append(targets, target)
	}
	return targets
}
