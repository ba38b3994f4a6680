package plan

import (
	"context"

	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/robust"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/internal/strategy"
)

// compareService names a recommendation's router, and estimates its cost behind a plain Kubernetes Service.
// Both sides of that comparison are sketched on the trace itself, and their ratio is taken to hold for the futures.
func (p *Plan) compareService(ctx context.Context, w *results.Workload, _ Options) error {
	if p.Scenario.Confidence == 0 && p.Scenario.Version < 2 {
		return nil
	}
	row := w.Recommended()
	if row.Engine.Split != nil {
		return nil // it needs a router that knows both pools, which a Service is not
	}
	c := p.candidates[row]
	own := c.Settings.Reopen(row.Strategy.Settings)
	plain := behindService(own)
	w.Routing = &results.Routing{Router: simcore.RouterNames[own.Fleet.Router], OwnProxy: own.OwnProxy()}
	if own.Fleet.Gateway.Flow.Mode != simcore.NoFlowControl {
		return nil // it needs a router that knows priorities, which a Service does not
	}
	if own.OwnProxy() || own.Fleet.Router == simcore.Random && own.Fleet.Gateway == plain.Fleet.Gateway {
		return nil
	}
	before, ownCost, err := sketch(ctx, c, own)
	if err != nil || !before.Result.Meets(w.SLO) || before.Result.Check.Doubt != stats.NoDoubt {
		return err
	}
	after, plainCost, err := sketch(ctx, c, plain)
	if err == nil && after.Settings.Min == 0 { // a Service holds no request while a replica starts
		plain.Min = 1
		after, plainCost, err = sketch(ctx, c, plain)
	}
	if err != nil || after.Result.Check.Doubt != stats.NoDoubt {
		return err
	}
	service := row.Behind(ownCost, plainCost)
	service.MeetsSLO = after.Result.Meets(w.SLO)
	service.NeedsGateway = row.Settings.NeedsGateway(c.Engine.Profile) || after.Result.MinReady == 0
	w.Routing.Service = service
	return nil
}

// behindService is as kube-proxy works in its default mode: a replica at random, and no queue, cap or overflow.
func behindService(s strategy.Settings) strategy.Settings {
	s.Fleet = new(*s.Fleet)
	s.Fleet.Router = simcore.Random
	s.Fleet.Gateway = simcore.Gateway{Cache: s.Fleet.Gateway.Cache}
	return s
}

func sketch(ctx context.Context, c *robust.Candidate, s strategy.Settings) (*robust.Candidate, finance.Cents, error) {
	other, err := c.Sketch(ctx, s)
	if err != nil {
		return nil, 0, err
	}
	bill, _, err := other.Bill(ctx, other.Result, 0)
	return other, bill.Annual, err
}
