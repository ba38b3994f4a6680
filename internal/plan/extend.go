package plan

import (
	"context"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/workers"
)

// addition takes further runs of one workload's recommendation.
type addition func(context.Context, *results.Workload, Options) error

// Extend adds what takes further runs of the recommendations: the price of their safety, the held-out week, the
// weight of unknown bursts, the stress test, the forecast and the API's cost.
func (p *Plan) Extend(ctx context.Context, o Options) error {
	// What is added to an estimate is estimated, and what is added to an exact plan is exact.
	o = Options{Jobs: o.Jobs, Quick: p.Quick}
	ctx = workers.With(ctx, o.Jobs)
	additions := []addition{
		p.priceSafety, p.holdOut, p.weighBursts, p.stress, p.compareService, p.compareApart,
	}
	if p.isLargeCluster() { // they are all of one workload alone, which is not how it runs
		additions = []addition{p.compareApart} // which does nothing unless it is asked for
		if p.Scenario.Stress.Asked {
			additions = append(additions, p.stress)
		}
		p.WarnOfAmount(diag.Warningf(diag.ChecksLeftOut, "To save time on a cluster of this many workloads, "+
			"the further checks of each one alone were left out, such as fresh seeds and the held-out week. "+
			"Plan without the quota for them."),
			results.Stake{})
	}
	for _, w := range p.Workloads {
		if w.Recommended() == nil {
			continue
		}
		for _, add := range additions {
			if err := add(ctx, w, o); err != nil {
				return err
			}
		}
	}
	if err := p.forecast(ctx, o); err != nil {
		return err
	}
	if err := p.compareAPIs(ctx, o); err != nil {
		return err
	}
	return p.checkAmounts()
}

// stress replays a recommendation, with its settings and its commitment held, on fresh seeds and heavier traffic.
func (p *Plan) stress(ctx context.Context, w *results.Workload, o Options) error {
	row, asked := w.Recommended(), p.Scenario.Stress
	replays := make([]results.Replay, asked.Seeds+len(asked.Growth))
	if p.Quick || !asked.Asked && !row.Strategy.Tunes() || len(replays) == 0 {
		return nil
	}
	c := p.candidates[row]
	err := inParallel(ctx, o.Jobs, len(replays), func(ctx context.Context, i int) error {
		i = len(replays) - 1 - i // the heaviest first, so that the cores finish together
		reseed, growth := uint64(i+1), 0.0
		if i >= asked.Seeds {
			reseed, growth = 0, asked.Growth[i-asked.Seeds]
		}
		h, err := c.Holdout(ctx, p.Scenario, reseed, growth)
		if err != nil {
			return err
		}
		replays[i] = results.Replay{
			Seed: h.Seed, Growth: growth, SameArrivals: h.SameArrivals,
			Attainment: h.Run.Requests.Attainment(), WorstHour: h.Run.WorstHour, MeetsSLO: h.Run.Meets(w.SLO),
			Classes: results.ClassOutcomes(h.Run),
			Annual:  row.Bill.AnnualOn(h.Run, row.Run, c.Terms()),
		}
		return nil
	})
	if err != nil {
		return err
	}
	p.SetStress(w, &results.Stress{
		Seeds:        replays[:asked.Seeds:asked.Seeds],
		Heavier:      replays[asked.Seeds:],
		SameArrivals: asked.Seeds > 0 && replays[0].SameArrivals,
	})
	return nil
}
