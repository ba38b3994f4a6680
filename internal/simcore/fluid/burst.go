package fluid

import (
	"math"

	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/simcore/replica"
)

const (
	burstRequests    = 512 // as far as a burst is followed
	burstReplays     = 8   // that are averaged
	ratesPerDoubling = 3
)

// burstKey is what a startup burst depends on.
type burstKey struct {
	replicaKey
	rateIndex int
}

// startupBurst returns how many of the first 0, 1, 2... requests at an empty replica get their first token late,
// when they come at more than its saturated rate. A router does that to a new replica, until it has its share.
func (m *Model) startupBurst(c *simcore.Config, rate float64) []float64 {
	// The rate is rounded down, since a step's count already holds some of the arrivals' randomness.
	index := int(math.Floor(ratesPerDoubling * math.Log2(rate)))
	return m.bursts.get(burstKey{replicaKey: replicaKeyOf(c), rateIndex: index}, func() []float64 {
		return m.measureBurst(c, math.Exp2(float64(index)/ratesPerDoubling))
	})
}

func (m *Model) measureBurst(c *simcore.Config, rate float64) []float64 {
	late, gap := make([]float64, burstRequests+1), m.gaps(c.Seed)
	for round := range burstReplays {
		engine := replica.NewWith(c.Profile, c.Features, math.Inf(1), func(o *replica.Outcome) {
			if o.First-o.At > c.SLO.TTFT {
				late[o.Session] += 1.0 / burstReplays
			}
		})
		now := 0.0
		for i := range burstRequests {
			now += gap() / rate
			r := m.request(round*burstRequests + i)
			r.At = now
			r.Session = uint64(i + 1) // its place in the burst
			engine.Arrive(&r)
		}
		engine.Drain()
	}
	for i := range burstRequests {
		late[i+1] += late[i]
	}
	return late
}
