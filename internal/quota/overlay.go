package quota

import (
	"maps"
	"math"
	"slices"
)

// overlayBins holds a week in bins of a minute.
const overlayBins = 10_080

// overlay adds up the GPUs of one type that a choice's options hold when each runs alone. It takes no replay,
// and says which choices are worth one.
func (c *Cluster) overlay(choice Choice, gpu string) []float64 {
	bin := c.Clock.Span / overlayBins
	sum := make([]float64, overlayBins+1) // rounding may add a bin
	for _, o := range choice {
		if o.means == nil {
			o.means = map[string][]float64{}
			for gpu, steps := range o.Use(o.Alone) {
				o.means[gpu] = steps.Means(bin, c.Clock.Span)
			}
		}
		for i, gpus := range o.means[gpu] {
			sum[i] += gpus
		}
	}
	return sum
}

// rounding is the GPUs by which two overlays may differ and still be the same.
const rounding = 1e-6

// excess is how far an overlay lies above the limits. It is squared, since a deep shortage hurts more than a long one.
func (c *Cluster) excess(choice Choice, limits Limits) (sum float64) {
	for _, gpu := range limits.types() {
		for _, gpus := range c.overlay(choice, gpu) {
			if over := gpus - float64(limits[gpu]); over > rounding {
				sum += over * over
			}
		}
	}
	return sum
}

func (l Limits) types() []string { return slices.Sorted(maps.Keys(l)) }

// neighbours yields each choice that differs from one in one workload, and that workload.
func (c *Cluster) neighbours(choice Choice) func(func(int, Choice) bool) {
	return func(yield func(int, Choice) bool) {
		for w, own := range c.options {
			for _, o := range own {
				if o != choice[w] && !yield(w, choice.with(w, o)) {
					return
				}
			}
		}
	}
}

// path leads from the workloads' own choices to one with the least excess. Each step changes one workload, and is the
// one that removes the most excess for its cost.
func (c *Cluster) path(limits Limits) []Choice {
	const doubtPenalty = 1e12 // cents, so that a doubtful option is the last resort
	path := []Choice{c.First()}
	for {
		last := path[len(path)-1]
		excess := c.excess(last, limits)
		var best Choice
		lowest := math.Inf(1)
		for w, next := range c.neighbours(last) {
			cost := max(1, float64(next[w].Cost-last[w].Cost))
			if next[w].Doubtful && !last[w].Doubtful {
				cost += doubtPenalty
			}
			if removed := excess - c.excess(next, limits); removed > rounding && cost/removed < lowest {
				best, lowest = next, cost/removed
			}
		}
		if best == nil {
			return path
		}
		path = append(path, best)
	}
}

// leanest changes one workload at a time for as long as that lowers the overlay's peaks.
// It depends on which types have a limit, and not on how high that is.
func (c *Cluster) leanest(limits Limits) Choice {
	peaks := func(choice Choice) (sum float64) {
		for _, gpu := range limits.types() {
			sum += slices.Max(c.overlay(choice, gpu))
		}
		return sum
	}
	best := c.First()
	for improved := true; improved; {
		improved = false
		lowest := peaks(best)
		for w, next := range c.neighbours(best) {
			if peak := peaks(next); !next[w].Tailored && peak < lowest-rounding {
				best, lowest, improved = next, peak, true
			}
		}
	}
	return best
}
