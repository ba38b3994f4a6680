package strategy

import (
	"slices"

	"github.com/surgeplan/surgeplan/internal/tune"
)

// tunables is the settings of a kind that can be tuned, by the part that each plays in a search. Any may be left out.
type tunables struct {
	// targets are settings for which higher is cheaper, and likelier to miss the SLO.
	targets []tunable[tune.Target]
	// window is a delay for which longer is safer.
	window tunable[tune.Dimension]
	others []tunable[tune.Dimension]
}

// tunable is a setting with the values to search, which may depend on the engine and the traffic.
type tunable[Values any] struct {
	slot
	values func(Env) Values
}

type slot struct {
	name  string
	unset bool
	set   func(float64)
}

// tuned ties a setting to its values. The name is its key in a tune.Point, and must be its own within the kind.
func tuned[T ~int | ~float64, Values any](name string, x *T, values func(Env) Values) tunable[Values] {
	set := func(value float64) { *x = T(value) }
	return tunable[Values]{slot: slot{name: name, unset: *x == Unset, set: set}, values: values}
}

// unsetSlots points into s and its Policy.
func (s *Settings) unsetSlots() []slot {
	own := s.Policy.tunables()
	slots := []slot{tuned("min", &s.Min, s.minimums).slot, own.window.slot}
	for _, t := range own.targets {
		slots = append(slots, t.slot)
	}
	for _, t := range own.others {
		slots = append(slots, t.slot)
	}
	return slices.DeleteFunc(slots, func(s slot) bool { return !s.unset })
}

// Tunes reports whether anything is left to the tuner.
func (s Settings) Tunes() bool { return len(s.unsetSlots()) > 0 }

// At returns the settings with the unset ones taken from a point of their Space.
func (s Settings) At(p tune.Point) Settings {
	s.Policy = s.Policy.clone()
	for _, slot := range s.unsetSlots() {
		slot.set(p[slot.name])
	}
	return s
}

// Space returns the values that an autoscaler's unset settings may take.
// Its dimensions are min, the window and the others. Where one of the three is not tuned a fixed dimension stands in,
// and a step along that makes the search look at the targets of the very cell that it is in.
func (s Settings) Space(env Env) tune.Space {
	own, minimums := s.Policy.tunables(), s.minimums(env)
	window := tune.Fixed("", 0)
	if own.window.unset {
		window = named(own.window, env)
	}
	window.Rugged = true
	var others []tune.Dimension
	for _, t := range own.others {
		if t.unset {
			others = append(others, named(t, env))
		}
	}
	if others == nil {
		others = append(others, tune.Fixed("", 0))
	}
	lowest, highest := minimums.Fine[0], slices.Max(minimums.Fine)
	space := tune.Space{
		Dimensions: append([]tune.Dimension{minimums, window}, others...),
		Safest:     tune.Point{"min": highest, window.Name: slices.Max(window.Fine)},
		Opening:    tune.Point{"min": highest}, // which at the highest target is the static fleet
	}
	// The static fleet may be an estimate and too large, and an autoscaler should never do worse than the true one.
	for smaller := max(highest-2, lowest, 1); smaller < highest; smaller++ {
		space.Extras = append(space.Extras, tune.Point{"min": smaller})
	}
	for _, t := range own.targets {
		if t.unset {
			target := t.values(env)
			target.Name = t.name
			space.Targets = append(space.Targets, target)
		}
	}
	return space
}

func named(t tunable[tune.Dimension], env Env) tune.Dimension {
	d := t.values(env)
	d.Name = t.name
	return d
}

// minimums runs from one replica, or none if the strategy can wake, up to the static fleet.
func (s Settings) minimums(env Env) tune.Dimension {
	if s.Min != Unset {
		return tune.Fixed("min", float64(s.Min))
	}
	low, high, inert := 1, env.StaticReplicas, min(env.AlwaysNeeded, env.StaticReplicas)
	if most := s.Traits().MostGPUs; most > 0 {
		high = min(high, max(1, most/max(env.Profile.GPUs, 1)))
		inert = min(inert, high)
	}
	if s.Traits().WakesAtZero && inert == 0 && !s.Limits.KeepsOne {
		low = 0
	}
	first := max(inert, 1) // of those that keep a replica and differ in effect
	spread := func(count int) (values []float64) {
		for i := range count {
			values = append(values, float64(first+((high-first)*i+(count-1)/2)/(count-1)))
		}
		if low == 0 {
			values = append(values, 0) // last, so that it loses ties
		}
		return slices.Compact(values)
	}
	d := tune.Dimension{
		Name: "min", Coarse: spread(5), Wide: spread(32), Ordered: true,
		Stride: (high - first) / 8, Inert: max(0, inert-low),
	}
	for replicas := low; replicas <= high; replicas++ {
		d.Fine = append(d.Fine, float64(replicas))
	}
	return d
}

// ordered is a dimension whose values do not depend on the traffic.
func ordered(fine []float64, coarse ...float64) func(Env) tune.Dimension {
	return func(Env) tune.Dimension { return tune.Dimension{Fine: fine, Coarse: coarse, Ordered: true} }
}

// loads is a target for the load on each replica, as a share of its sustained rate.
// It ends where one replica takes the busiest minute.
func loads(env Env) tune.Target {
	return tune.Target{Values: tune.GeometricGrid(1.0/16, slices.Max(env.Demand)), Start: 0.75}
}
