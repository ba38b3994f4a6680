package web

import (
	"context"
	"fmt"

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
		Jobs: s.options.Jobs, Contenders: search.DefaultContenders, Stage: stage,
	})
	if err != nil {
		return err
	}
	if winner := found.Winner(); winner != nil {
		text, err := found.Scenario(".")
		if err != nil {
			return err
		}
		res.profile = file{winner.Name + ".toml", tomlType, winner.Profile().TOML()}
		res.text = fmt.Appendf(nil, "%s# Save the profile as %s.\n%s", res.draft.heading(), search.ProfilePath(winner.Name), text)
	}
	emit(event{Result: s.publish(res, summary.OfSearch(found.Search))})
	return nil
}
