package evaluate

import (
	"github.com/surgeplan/surgeplan/internal/scenario/fleet"
	"github.com/surgeplan/surgeplan/internal/simcore/exact"
)

// Fleet returns a fleet with what it leaves to the engine and the traffic filled in.
// The same fleet always gives the same pointer, so that its strategies go on sharing their work.
func (e *Engine) Fleet(f *fleet.Fleet, t *Traffic) *fleet.Fleet {
	longestRequest := func() float64 {
		wait := min(t.SLO.TTFT, t.ClientTimeout(f))
		for _, class := range t.ClassesOn(f) {
			wait = max(wait, min(class.SLO.TTFT, class.Timeout))
		}
		return wait + exact.LongestDecode(e.Profile, e.FeaturesFor(t.Workload), t.Sample)
	}
	own, _ := e.fleets.get(f, func() (*fleet.Fleet, error) { return f.For(e.Provisioning, longestRequest), nil })
	return own
}
