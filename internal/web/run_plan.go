package web

import (
	"context"

	"github.com/surgeplan/surgeplan/internal/plan"
	"github.com/surgeplan/surgeplan/internal/scenario/load"
	"github.com/surgeplan/surgeplan/internal/web/summary"
)

// plan publishes a quick estimate, then the exact result, and then that with its further replays.
func (s *Server) plan(ctx context.Context, document load.Document, res *result, emit func(event)) error {
	asked, err := document.Load()
	if err != nil {
		return err
	}
	res.text = document.Text
	emit(event{Status: "Estimating", Notes: res.draft.readings(asked)})
	options := plan.Options{Jobs: s.options.Jobs, Advise: true, Progress: byPercent(emit)}
	p, err := plan.FirstLook(ctx, asked.Spec, options)
	if err != nil {
		return err
	}
	if res.draft.checkReach(p.Plan); res.draft.errors != nil {
		return nil
	}
	publish := func(status string) {
		next := summary.OfPlan(p.Plan)
		if !p.Quick { // nobody should apply an estimate's settings
			next.AddPatches(asked, p.Plan)
		}
		emit(event{Result: s.publish(res, next), Status: status})
	}
	if p.Quick {
		publish("Quick estimate shown. Replaying every request")
	}
	options.Progress = byPercent(emit)
	if p.Quick || asked.Confidence > 0 {
		if p, err = plan.Run(ctx, asked.Spec, options); err != nil {
			return err
		}
	}
	publish("Exact result shown. Testing it on other traffic")
	if err := p.Extend(ctx, options); err != nil {
		return err
	}
	res.finished.Store(p.Plan)
	publish("")
	return nil
}
