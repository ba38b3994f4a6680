package plan

import (
	"context"
	"math"
	"slices"
	"sort"

	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/strategy"
)

// compareAPIs sets the whole budget against sending each workload, or only its peaks, to an API.
func (p *Plan) compareAPIs(ctx context.Context, o Options) error {
	var compared []*results.Workload
	for _, w := range p.Workloads {
		price := p.Scenario.APIFor(w.Workload)
		if price == nil || w.Recommended() == nil {
			continue
		}
		if err := p.compareAPI(ctx, w, price, o); err != nil {
			return err
		}
		compared = append(compared, w)
	}
	if len(compared) < 2 {
		return nil
	}
	rest, err := p.packWithout(ctx, compared...)
	if err == nil {
		p.CompareAllWithAPI(compared, rest)
	}
	return err
}

func (p *Plan) compareAPI(ctx context.Context, w *results.Workload, price *scenario.APIPrice, o Options) error {
	cached, err := cachedShare(w, price)
	if err != nil {
		return err
	}
	rest, err := p.packWithout(ctx, w)
	if err != nil {
		return err
	}
	p.CompareAPI(w, *price, cached, rest)
	hosted, err := p.hostedCostOf(ctx, w)
	if err != nil {
		return err
	}
	if err := p.findCrossover(ctx, w, hosted, o); err != nil {
		return err
	}
	return p.sendPeaks(ctx, w, hosted, o)
}

// cachedShare is the share that was given, or else the most that any cache could hold.
func cachedShare(w *results.Workload, price *scenario.APIPrice) (float64, error) {
	if price.CachedShare >= 0 || price.CachedInput == price.Input {
		return max(0, price.CachedShare), nil
	}
	share, _, err := w.Trace.IdealHitRatio()
	return share, err
}

// peakFleet is a fixed fleet that sends a request to the API when every replica has its most.
type peakFleet struct{ replicas, mostEach int }

// sendPeaks looks for the cheapest such fleet. The fuller its replicas, the less it sends away, so it takes the
// highest of a few limits that meets the SLO. They are multiples of what a replica holds at its sustained rate.
func (p *Plan) sendPeaks(ctx context.Context, w *results.Workload, hosted hostedCost, o Options) error {
	best := w.Recommended()
	if p.Quick || best.Engine.Split != nil { // an overflow cannot be estimated, and two pools have no one size
		return nil
	}
	for _, fullness := range []float64{1.3, 1, 0.7} {
		mostEach := max(1, int(fullness*best.Engine.Capacity.Concurrency))
		row, fleet, err := p.cheapestPeakFleet(ctx, best, mostEach, hosted, o)
		if err != nil {
			return err
		}
		if row.MeetsSLO {
			return p.growPeakFleet(ctx, best, row, fleet, o)
		}
	}
	return nil
}

// cheapestPeakFleet bisects the replicas, since each one more saves less at the API than the one before.
// It gives up at a fleet that misses the SLO.
func (p *Plan) cheapestPeakFleet(
	ctx context.Context, best *results.Row, mostEach int, hosted hostedCost, o Options,
) (_ replayable, _ peakFleet, err error) {
	rows := map[int]replayable{}
	costs := map[int]finance.Cents{}
	stoppedAt := 0
	cost := func(replicas int) finance.Cents {
		if rows[replicas].Row == nil && stoppedAt == 0 {
			rows[replicas], err = p.planPeakFleet(ctx, best, peakFleet{replicas, mostEach}, 1, o)
			if err == nil {
				costs[replicas], err = hosted(rows[replicas])
			}
			if err != nil || !rows[replicas].MeetsSLO {
				stoppedAt = replicas
			}
		}
		if stoppedAt > 0 {
			return 0
		}
		return costs[replicas]
	}
	replicas := 1 + sort.Search(best.Run.MaxReady-1, func(i int) bool { return cost(i+2) >= cost(i+1) })
	if cost(replicas); stoppedAt > 0 {
		replicas = stoppedAt
	}
	return rows[replicas], peakFleet{replicas, mostEach}, err
}

// growPeakFleet replays today's fleet at each level of the forecast, with its replicas in proportion to the traffic.
func (p *Plan) growPeakFleet(ctx context.Context, best *results.Row, today replayable, f peakFleet, o Options) error {
	if today.Run.Requests.Overflowed == 0 {
		return nil
	}
	levels := p.Forecast.Levels
	rows := append([]replayable{today}, make([]replayable, len(levels)-1)...)
	err := inParallel(ctx, o.Jobs, len(levels)-1, func(ctx context.Context, i int) (err error) {
		traffic := levels[i+1].Traffic
		grown := peakFleet{max(1, int(math.Round(traffic*float64(f.replicas)))), f.mostEach}
		rows[i+1], err = p.planPeakFleet(ctx, best, grown, traffic, o)
		return err
	})
	if err != nil || slices.ContainsFunc(rows, func(r replayable) bool { return !r.MeetsSLO }) {
		return err
	}
	packed, fit, err := p.packWith(ctx, rows)
	if err == nil && fit {
		p.SetPeaks(best.Workload, rowsOf(rows), packed, f.replicas, f.mostEach)
	}
	return err
}

func (p *Plan) planPeakFleet(
	ctx context.Context, best *results.Row, f peakFleet, traffic float64, o Options,
) (replayable, error) {
	fixed := scenario.ChangeStrategies(func(s *scenario.Strategy) {
		fleet := new(*s.Fleet)
		fleet.Gateway = simcore.Gateway{Cache: fleet.Gateway.Cache, ReplicaCap: f.mostEach, Overflow: true}
		fleet.API = best.Workload.API.Price.TokenPrice
		s.Settings = strategy.New("static", fleet)
		s.Min = f.replicas
	})
	o.capacity = &best.Engine.Capacity // it moves neither the run nor the cost of a fixed fleet
	changes := []scenario.Change{only(best), fixed, scenario.WithoutMargin(), scenario.WithConfidence(0)}
	if traffic != 1 {
		changes = append(changes, scenario.ScaleTraffic(traffic))
	}
	return p.planReplayable(ctx, o, changes...)
}
