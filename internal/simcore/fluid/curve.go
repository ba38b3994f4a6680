package fluid

import (
	"sort"

	"github.com/surgeplan/surgeplan/internal/simcore"
)

// curve is how a replica of a pool fares, by its load: the requests that it has running or waiting.
type curve struct {
	knots []knot // from no load up; rate rises strictly, to the saturated rate at the last
	// firstMiss is the chance of missing by anything but TPOT, by the load that a request meets.
	firstMiss missProbability
	// paceMiss is the chance that the others miss by TPOT, by the recent pace as they end.
	paceMiss      missProbability
	maxTimelyLoad float64 // beyond it the wait alone breaks the SLO
	promptSeconds float64 // that a mean prompt takes from decoding
	hitRatio      float64
}

// knot is a mean state of a replica. Between two, everything is linear.
type knot struct{ load, rate, running, kv float64 }

func (c *curve) saturated() *knot { return &c.knots[len(c.knots)-1] }

// at returns the state at a load. Beyond the last knot only the queue grows.
func (c *curve) at(load float64) knot {
	i := sort.Search(len(c.knots), func(i int) bool { return c.knots[i].load > load })
	if i == len(c.knots) {
		return *c.saturated()
	}
	low, high := &c.knots[i-1], &c.knots[i]
	part := (load - low.load) / (high.load - low.load)
	return knot{
		load:    load,
		rate:    low.rate + part*(high.rate-low.rate),
		running: low.running + part*(high.running-low.running),
		kv:      low.kv + part*(high.kv-low.kv),
	}
}

// measuredSizes is, by a pool's ready replicas, the size that its curve is measured on. Larger pools use the last.
var measuredSizes = [...]int{1, 1, 2, 4, 4, 4, 4, 8}

// curveKey is what a curve depends on.
type curveKey struct {
	replicaKey
	replicas int
	router   simcore.Router
	gateway  simcore.Gateway
	timeout  float64
}

// curveFor returns the curve for a pool of one of the measuredSizes.
func (m *Model) curveFor(c *simcore.Config, replicas, replicaCap int) *curve {
	if replicaCap >= c.Profile.Limits.MaxSequences {
		replicaCap = 0 // the engine's own limit binds first
	}
	gateway := simcore.Gateway{ReplicaCap: replicaCap, Cache: c.Gateway.Cache}
	key := curveKey{
		replicaKey: replicaKeyOf(c), replicas: replicas, router: c.Router, gateway: gateway, timeout: c.Timeout,
	}
	return m.curves.get(key, func() *curve {
		return m.measureCurve(simcore.Config{
			Profile: c.Profile, Features: c.Features, SLO: c.SLO, Seed: c.Seed,
			Initial: replicas, Router: c.Router, Gateway: gateway, Timeout: c.Timeout,
		})
	})
}
