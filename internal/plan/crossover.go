package plan

import (
	"context"
	"math"

	"github.com/surgeplan/surgeplan/internal/results"
)

// The search for a crossover moves the traffic by crossoverStep at a time, within these counts of requests
// (though at least once upward), and then halves the gap crossoverRounds times.
const (
	crossoverStep   = 4
	crossoverRounds = 4
	fewestRequests  = 50
	mostRequests    = 1e6
)

// findCrossover looks for the traffic above which hosting a workload adds less to the budget than buying its tokens.
func (p *Plan) findCrossover(ctx context.Context, w *results.Workload, hosted hostedCost, o Options) error {
	volumeAt := func(traffic float64) (results.Volume, error) {
		r, err := p.retune(ctx, w.Recommended(), traffic, o)
		if err != nil {
			return results.Volume{}, err
		}
		cost, err := hosted(r)
		return results.Volume{Traffic: traffic, Hosted: cost, API: w.APICost(traffic), MeetsSLO: r.MeetsSLO}, err
	}
	requests := float64(w.Requests())
	return searchCrossover(w.API, min(1, fewestRequests/requests), max(crossoverStep, mostRequests/requests), volumeAt)
}

// searchCrossover walks from today's traffic until the cheaper side changes, and then closes in.
func searchCrossover(c *results.APIComparison, least, most float64, at func(float64) (results.Volume, error)) error {
	var below, above *results.Volume // where the API wins, and where hosting does
	try := func(traffic float64) error {
		v, err := at(traffic)
		c.Points = append(c.Points, v)
		if v.HostingWins() {
			above = &v
		} else {
			below = &v
		}
		return err
	}
	for traffic := 1.0; below == nil || above == nil; {
		if traffic < least || traffic > most {
			return nil
		}
		if err := try(traffic); err != nil {
			return err
		}
		switch {
		case below == nil:
			traffic /= crossoverStep
		case above == nil && !below.MeetsSLO:
			return nil // more traffic will not fix that
		default:
			traffic *= crossoverStep
		}
	}
	for range crossoverRounds {
		if err := try(math.Sqrt(below.Traffic * above.Traffic)); err != nil {
			return err
		}
	}
	c.Crossover = results.Crossover(*below, *above)
	return nil
}
