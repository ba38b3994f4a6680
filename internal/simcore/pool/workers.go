package pool

import (
	"github.com/surgeplan/surgeplan/internal/serving"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/sim/autoscale"
)

// Workers implements simcore.Reporter, which the backend must.
func (p *Pool) Workers(into []simcore.Worker) []simcore.Worker {
	return p.backend.(simcore.Reporter).Workers(into)
}

// Totals implements simcore.Reporter. Clients know only the decode pool of a split engine, so that one counts.
func (p *Pool) Totals() simcore.Totals {
	if p.Config.Role == simcore.Prefill && p.Peer != nil {
		return p.Peer.Totals()
	}
	return p.backend.(simcore.Reporter).Totals()
}

// Other implements simcore.Deployment.
func (p *Pool) Other() (simcore.Deployment, autoscale.Scaler) {
	if p.Peer == nil {
		return nil, nil
	}
	return p.Peer, p.Peer.Scaler
}

// Speculation implements simcore.Deployment.
func (p *Pool) Speculation() serving.Speculation { return p.Config.Features.Speculation }

// RoutedHits implements simcore.Deployment.
func (p *Pool) RoutedHits() float64 {
	if p.Config.Router != simcore.CacheAware {
		return 0
	}
	return p.Requests.HitRatio()
}
