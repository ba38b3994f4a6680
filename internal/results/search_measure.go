package results

import (
	"cmp"
	"slices"

	"github.com/surgeplan/surgeplan/internal/finance"
)

// mostToMeasure is as many probes as people will run before they decide.
const mostToMeasure = 3

// Prospect is about what a shape would cost a year if it were measured at either end of its speed's error.
// Its Deployment has no plan if it was not tuned.
type Prospect struct {
	*Deployment
	Low, High finance.Cents
	// MayMiss is set if at the slow end no fleet would meet the SLO. High is then only the cost as planned.
	MayMiss bool
}

// Measurement is an estimated shape that could be the best.
type Measurement struct {
	Prospect
	// AtStake is the most that it could save a year over the first deployment, with both at the ends of their errors.
	// For that one itself, it is how far its own cost could move.
	AtStake finance.Cents
}

// MeasureNext returns the first deployment if it is an estimate, and the estimates that could undercut it by most.
// It takes one of those that differ only in their KV precision, since a probe of one says much of the other.
// Their amounts are rounded, as rough figures should be.
func (s *Search) MeasureNext() (next []Measurement) {
	if len(s.Prospects) == 0 {
		return nil
	}
	first := s.Prospects[0]
	measure := func(p Prospect) Measurement {
		p.Low, p.High = roughly(p.Low), roughly(p.High)
		return Measurement{Prospect: p, AtStake: max(0, roughly(first.High)-p.Low)}
	}
	if first.Measured == "" {
		next = append(next, measure(first))
	}
	rivals := slices.Clone(s.Prospects[1:])
	slices.SortStableFunc(rivals, func(a, b Prospect) int {
		return cmp.Or(cmp.Compare(a.Low, b.Low), SurerFirst(a.Deployment, b.Deployment), cmp.Compare(a.High, b.High))
	})
	replicaOf := func(p Prospect) Shape {
		return Shape{Engine: p.Engine, GPU: p.GPU, GPUs: p.GPUs, Precision: p.Precision, Split: p.Split}
	}
	covered := map[Shape]bool{replicaOf(first): true}
	for _, p := range rivals {
		if m := measure(p); m.AtStake > 0 && len(next) < mostToMeasure && !covered[replicaOf(p)] {
			next = append(next, m)
			covered[replicaOf(p)] = true
		}
	}
	return next
}
