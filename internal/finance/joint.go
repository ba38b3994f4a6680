package finance

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/internal/units"
)

// Fleet is the GPUs of one type that a workload held in one run.
type Fleet struct {
	GPU   string
	Run   *stats.Result
	Start time.Time // of the run
	Scale float64   // multiplies the GPUs that the run held, to correct an estimate
	// The year's GPU-hours: those that a commitment could cover, and as in a Bill those that it cannot.
	Hours, SpotHours, RolloutHours float64
}

// times multiplies the GPUs of every level.
func (c Curve) times(factor float64) Curve {
	scaled := make(Curve, len(c))
	for i, l := range c {
		scaled[i] = Level{GPUs: l.GPUs * factor, Share: l.Share}
	}
	return scaled
}

// Busiest is the mean of the GPUs over the share of the time in which they are most.
func (c Curve) Busiest(share float64) (gpus float64) {
	left := share
	for _, l := range c {
		gpus += l.GPUs * min(l.Share, left) / share
		left = max(0, left-l.Share)
	}
	return gpus
}

// jointCurve adds fleets up moment by moment, over the longest run.
// Shorter runs repeat, lined up by their time of the week.
func jointCurve(fleets []Fleet) Curve {
	switch len(fleets) {
	case 0:
		return Curve{{Share: 1}}
	case 1:
		return CurveOf(fleets[0].Run).times(fleets[0].Scale)
	}
	longest := slices.MaxFunc(fleets, func(a, b Fleet) int { return cmp.Compare(a.Run.Span, b.Run.Span) })
	horizon := longest.Run.Span
	cursors := make([]cursor, len(fleets))
	for i, f := range fleets {
		offset := math.Mod(f.Start.Sub(longest.Start).Seconds(), units.Week)
		start := math.Mod(offset, f.Run.Span) - f.Run.Span
		cursors[i] = cursor{Fleet: f, start: start, until: start}
	}
	sum := blend{}
	for now := 0.0; now < horizon; {
		gpus, until := 0.0, horizon
		for i := range cursors {
			cursors[i].moveTo(now)
			gpus += cursors[i].gpus
			until = min(until, cursors[i].until)
		}
		sum.add(Level{GPUs: gpus, Share: until - now})
		now = until
	}
	return sum.curve(horizon)
}

// cursor walks through the changes of a run that repeats.
type cursor struct {
	Fleet
	start       float64 // of this repeat
	next        int     // among the changes
	gpus, until float64
}

func (c *cursor) moveTo(now float64) {
	changes := c.Run.Changes
	for c.until <= now {
		c.gpus = float64(changes[c.next].OnDemand*c.Run.Nodes.GPUs) * c.Scale
		if c.next++; c.next == len(changes) {
			c.next = 0
			c.start += c.Run.Span
		}
		c.until = c.start + changes[c.next].At
		if len(changes) == 1 {
			c.until = math.Inf(1) // the fleet never changes
		}
	}
}

// blend gathers levels into a curve. Those that need the same number of whole GPUs become their mean,
// which changes no cost under a commitment of whole GPUs.
type blend map[int]*blended

type blended struct{ weight, shortfall float64 } // the second is weighted, and below the whole number

func (b blend) add(l Level) {
	whole := math.Ceil(l.GPUs)
	sum := b[int(whole)]
	if sum == nil {
		sum = &blended{}
		b[int(whole)] = sum
	}
	sum.weight += l.Share
	sum.shortfall += l.Share * (whole - l.GPUs)
}

// curve takes the sum of the shares that were added.
func (b blend) curve(total float64) (c Curve) {
	for _, whole := range slices.Backward(slices.Sorted(maps.Keys(b))) {
		if sum := b[whole]; sum.weight > 0 {
			c = append(c, Level{GPUs: float64(whole) - sum.shortfall/sum.weight, Share: sum.weight / total})
		}
	}
	return c
}
