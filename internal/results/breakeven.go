package results

import (
	"cmp"
	"slices"

	"github.com/surgeplan/surgeplan/model"
)

// RateError is how far each rate is moved to give a breakeven's range. It is a round figure for a good measurement.
const RateError = 0.03

// Breakeven compares two engines after a scale-up.
type Breakeven struct {
	Faster, Slower string
	model.Breakeven
	Soonest, Latest float64 // with each rate off by RateError
	Tokens          float64 // that each has delivered when they draw level
	RateGap         float64 // the faster's tokens a second, less the slower's
	// Life is the mean seconds that a scaled-up replica lasted, in the best row of either engine that scaled.
	// It is zero if none did.
	Life float64
	// Split says that an engine has two pools. Its rate is for their ideal ratio, which whole replicas may not allow.
	Split bool
}

// Crosses reports whether the faster engine is ever ahead.
func (b Breakeven) Crosses() bool { return b.Outcome == model.After || b.Outcome == model.FromStart }

// LifeTooShort reports that a scaled-up replica is gone before the earliest breakeven.
func (b Breakeven) LifeTooShort() bool { return b.Life < b.Soonest }

// LifeLongEnough reports that a scaled-up replica outlasts the latest breakeven.
func (b Breakeven) LifeLongEnough() bool { return b.Life > b.Latest }

func (b Breakeven) involves(e *Engine) bool { return e.Name == b.Faster || e.Name == b.Slower }

// breakevens compares each pair of the named ramps. Of two equal rates, the later starter counts as the faster,
// and never catches up.
func breakevens(names []string, ramps []model.Ramp) (all []Breakeven) {
	for i, a := range ramps {
		for j := i + 1; j < len(ramps); j++ {
			fast, slow := i, j
			if cmp.Or(cmp.Compare(a.Rate, ramps[j].Rate), cmp.Compare(a.ColdStart, ramps[j].ColdStart)) < 0 {
				fast, slow = j, i
			}
			b := Breakeven{Faster: names[fast], Slower: names[slow], Breakeven: model.CatchUp(ramps[fast], ramps[slow])}
			b.Soonest, b.Latest = model.CatchUpRange(ramps[fast], ramps[slow], RateError)
			b.Tokens = ramps[fast].Delivered(b.Seconds)
			b.RateGap = ramps[fast].Rate - ramps[slow].Rate
			all = append(all, b)
		}
	}
	return all
}

func (w *Workload) findBreakevens() {
	var names []string
	var ramps []model.Ramp
	for _, e := range w.Engines {
		names = append(names, e.Name)
		ramps = append(ramps, e.Ramp())
	}
	w.Breakevens = breakevens(names, ramps)
	for i, b := range w.Breakevens {
		split := func(e *Engine) bool { return e.Split != nil && b.involves(e) }
		w.Breakevens[i].Split = slices.ContainsFunc(w.Engines, split)
		scaled := func(r *Row) bool { return r.Run.Starts > 0 && !r.Static() && !r.Reference() && b.involves(r.Engine) }
		if r := w.first(scaled); r != nil {
			w.Breakevens[i].Life = r.Run.ScaledUpLife
		}
	}
}

// Overtakings returns the first few breakevens in which an engine starts behind and then passes another.
func (w *Workload) Overtakings(most int) (found []Breakeven) {
	for _, b := range w.Breakevens {
		if b.Outcome == model.After && len(found) < most {
			found = append(found, b)
		}
	}
	return found
}

// breakevenOf returns nil for an engine and itself.
func (w *Workload) breakevenOf(a, b *Engine) *Breakeven {
	for i, one := range w.Breakevens {
		if a != b && one.involves(a) && one.involves(b) {
			return &w.Breakevens[i]
		}
	}
	return nil
}
