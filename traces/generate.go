package traces

import (
	"math"

	"github.com/surgeplan/surgeplan/internal/badinput"
	"github.com/surgeplan/surgeplan/internal/units"
)

// busiestHour is when the daily cycle peaks.
const busiestHour = 14 * units.Hour

// Shape describes traffic that starts at midnight on a Monday.
type Shape struct {
	Duration float64 // seconds
	Rate     float64 // requests a second over a weekday, without spikes
	// Daily is how far the daily cycle swings either way, as a share of Rate.
	Daily float64
	// WeekendDrop is the share of the traffic that Saturday and Sunday lack.
	WeekendDrop float64

	// Spikes start at random times and never overlap. Each multiplies the rate by SpikeFactor.
	SpikesPerDay  float64
	SpikeDuration float64
	SpikeFactor   float64
}

// Generate makes a trace of the given shape. The same seed gives the same requests.
func Generate(shape Shape, o Options) (*Trace, error) {
	o = o.withDefaults()
	if err := o.check(); err != nil {
		return nil, err
	}
	if err := shape.check(); err != nil {
		return nil, err
	}
	s := &series{format: "generated"}
	edges := append(shape.spikeEdges(o.Seed), math.Inf(1))
	passed := 0
	for start := 0.0; start < shape.Duration; {
		for edges[passed] <= start {
			passed++
		}
		end := min(shape.Duration, edges[passed], (math.Floor(start/units.Minute)+1)*units.Minute)
		rate := shape.rate((start + end) / 2)
		if passed%2 == 1 {
			rate *= shape.SpikeFactor
		}
		s.segments = append(s.segments, segment{start, end, rate * (end - start)})
		start = end
	}
	return s.trace("", o)
}

func (s Shape) check() error {
	switch {
	case !(s.Duration > 0 && s.Duration <= units.Longest && s.Rate > 0):
		return badinput.New("generated traffic needs a rate above zero and a duration of up to ten years")
	case !(s.Daily >= 0 && s.Daily <= 1 && s.WeekendDrop >= 0 && s.WeekendDrop <= 1):
		return badinput.New("the daily swing and the weekend drop must be shares from 0 to 1")
	case s.SpikesPerDay == 0:
		return nil
	case !(s.SpikesPerDay > 0 && s.SpikeDuration >= 1 && s.SpikeFactor >= 1):
		return badinput.New("spikes need a duration of a second or more, and a factor of 1 or more")
	case s.spikeCount()*s.SpikeDuration > s.Duration/2:
		return badinput.New("the spikes would fill over half of the time; make them fewer or shorter")
	}
	return nil
}

func (s Shape) spikeCount() float64 {
	if s.SpikesPerDay == 0 {
		return 0
	}
	return max(1, math.Round(s.SpikesPerDay*s.Duration/units.Day))
}

// spikeEdges returns each spike's start and end. Each has an equal slot, and keeps off its edges.
func (s Shape) spikeEdges(seed uint64) (edges []float64) {
	random := newRand(seed, spikeStream)
	slot := s.Duration / s.spikeCount()
	for i := range int(s.spikeCount()) {
		start := math.Round(float64(i)*slot + (0.1+0.8*random.Float64())*(slot-s.SpikeDuration))
		edges = append(edges, start, start+s.SpikeDuration)
	}
	return edges
}

func (s Shape) rate(at float64) float64 {
	rate := s.Rate * (1 + s.Daily*math.Cos(2*math.Pi*(at-busiestHour)/units.Day))
	if math.Mod(at, units.Week) >= 5*units.Day {
		rate *= 1 - s.WeekendDrop
	}
	return rate
}
