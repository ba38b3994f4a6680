package web

import (
	"cmp"
	"net/http"
	"sync/atomic"

	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/web/summary"
)

// result is one run's answer so far.
type result struct {
	// These are set before it is first published.
	draft *draft
	text  []byte // of its scenario; nil for a search that has no winner
	id    string

	estimate, exact atomic.Pointer[stage]
	finished        atomic.Pointer[results.Plan] // nothing changes it any more
	ended           atomic.Bool                  // its run has, finished or not
}

// stage is an estimate or an exact answer.
type stage struct {
	*summary.Summary
	caveats
	name string
}

// publish makes a summary the result's estimate or its exact answer, and returns the result's id.
func (s *Server) publish(res *result, latest *summary.Summary) string {
	name, slot := "exact", &res.exact
	if latest.Estimate {
		name, slot = "estimate", &res.estimate
	}
	slot.Store(&stage{latest, res.draft.caveatsOf(latest), name})
	if res.id == "" { // not before it has something to show
		res.id = s.results.add(res)
	}
	return res.id
}

func (r *result) latest() *stage { return cmp.Or(r.exact.Load(), r.estimate.Load()) }

// stage returns the one of a name, or else one with no charts.
func (r *result) stage(name string) *summary.Summary {
	for _, one := range []*stage{r.estimate.Load(), r.exact.Load()} {
		if one != nil && one.name == name {
			return one.Summary
		}
	}
	return &summary.Summary{}
}

func (s *Server) withResult(next func(http.ResponseWriter, *http.Request, *result)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		res, ok := s.results.get(r.PathValue("id"))
		if !ok {
			http.Error(w, "The server no longer holds this result. Run it again.", http.StatusNotFound)
			return
		}
		next(w, r, res)
	}
}
