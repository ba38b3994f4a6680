package web

import (
	"context"
	"errors"
	"net/url"
	"runtime"
	"testing"

	"github.com/surgeplan/surgeplan/internal/catalog"
	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/scenario/load"
)

// BenchmarkFirstAnswer times a change to the example, from the form to its quick estimate. It logs the costs,
// since a faster estimate is no gain if it is wrong.
func BenchmarkFirstAnswer(b *testing.B) {
	base := testkit.Must(load.Text("example", catalog.Example, nil))
	s := testkit.Must(New(base, Options{Jobs: runtime.GOMAXPROCS(0), MaxRequests: 1e7}))
	b.Cleanup(func() { _ = s.Close() })
	values := url.Values{"engine0.cold_start": {"30s"}}
	for _, o := range append(s.form.allEngines(), s.form.Strategies...) {
		if o.Selected {
			values.Set(o.Name, "on")
		}
	}
	for b.Loop() {
		ctx, cancel := context.WithCancel(b.Context())
		err := s.answer(ctx, testkit.Must(s.draft(values)), func(e event) {
			if e.Result != "" {
				res, _ := s.results.get(e.Result)
				for _, r := range res.latest().Workloads[0].Rows {
					b.Log(r.Label, r.Cost)
				}
				cancel()
			}
		})
		if cancel(); !errors.Is(err, context.Canceled) {
			b.Fatal(err)
		}
	}
}
