package web

import (
	"context"

	"github.com/surgeplan/surgeplan/internal/scenario/load"
	"github.com/surgeplan/surgeplan/internal/search"
	"github.com/surgeplan/surgeplan/internal/web/summary"
)

// search publishes the ways to deploy a model.
func (s *Server) search(ctx context.Context, document load.Document, res *result, emit func(event)) error {
	traffic, err := document.Traffic() // which holds it to the page's limits
	if err != nil {
		return err
	}
	emit(event{Notes: res.draft.readings(traffic)})
	stage := func(doing string) func(float64) {
		emit(event{Status: doing})
		return byPercent(emit)
	}
	found, err := search.Run(ctx, *res.draft.question, search.Options{
		Jobs: s.options.Jobs, Contenders: search.DefaultContenders, Split: &res.draft.splits, Stage: stage,
	})
	if err != nil {
		return err
	}
	answer := summary.OfSearch(found.Search)
	if found.Winner() != nil {
		text, err := found.Scenario(".")
		if err != nil {
			return err
		}
		heading := res.draft.heading()
		for _, pool := range answer.Search.Pools {
			heading += "# Save the profile as " + search.ProfilePath(pool.Name) + ".\n"
		}
		res.text = append([]byte(heading), text...)
	}
	emit(event{Result: s.publish(res, answer)})
	return nil
}
