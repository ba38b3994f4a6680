package exact

import (
	"strings"

	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/sim/autoscale"
)

// poolsOf returns the settings of a deployment's pools.
func poolsOf(c simcore.Config) []simcore.Config {
	pools := c.Pools()
	if c.Split != nil {
		pools[0].KeepChanges, pools[1].KeepChanges = true, true // from which the two are added up
	}
	return pools
}

// side is the pool.Backend of either pool of a split deployment.
type side struct{ *backend }

// Dispatch implements pool.Backend.
func (s side) Dispatch() {
	s.relay.dispatch()
	s.relay.decode.Dispatch()
}

// NeedsReplicas implements pool.Backend. A client that waits for either pool will need both.
func (s side) NeedsReplicas() bool { return s.relay.holding > 0 || s.relay.decode.NeedsReplicas() }

// Read implements pool.Backend. Each pool shows only the requests that are at it.
func (s side) Read(source autoscale.Source) float64 {
	value, r := s.backend.Read(source), s.relay
	isSum, isPrefill := source.Of == autoscale.Sum, s.backend == r.prefill
	switch {
	case !isPrefill && source.Signal == autoscale.RequestSeconds:
		return value - r.expectedSeconds()
	case !isPrefill && source.Signal == autoscale.Concurrency && isSum:
		return value - float64(len(r.expected))
	case !isPrefill:
		return value
	case source.Signal == autoscale.TokenRate:
		return float64(s.gateway.CompletedOutput)
	case source.Signal == autoscale.Concurrency && isSum && source.NoGateway:
		return value - float64(r.holding)
	case source.Signal == autoscale.Queue && source.SeesGateway():
		return value + float64(r.holding)
	}
	return value
}

// open gives the backend its pool's first replicas.
func (b *backend) open() {
	if b.relay == nil {
		b.pool.Open(b)
	} else {
		b.pool.Open(side{b})
	}
}

// progress returns the run so far of the deployment whose clients the backend has.
func (b *backend) progress() simcore.Progress {
	p := b.pool.Progress()
	if b.relay != nil {
		p.PrefillSeconds = b.relay.prefill.pool.Time.BilledBy(p.Now)
	}
	return p
}

// result closes that deployment's pools.
func (b *backend) result() *stats.Result {
	r := b.relay
	if r == nil {
		return b.close()
	}
	prefill, decode := r.prefill.pool.Config.Profile, b.pool.Config.Profile
	split := stats.Split{
		Pools: [2]*stats.Result{r.prefill.close(), b.close()}, Handoffs: r.counts,
		TwoGPUTypes: !strings.EqualFold(prefill.GPU, decode.GPU),
	}
	return stats.Join(split, float64(prefill.GPUs)/float64(decode.GPUs))
}
