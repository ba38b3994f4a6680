package plan

import (
	"testing"

	"github.com/surgeplan/surgeplan/internal/catalog"
	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/scenario/load"
)

// BenchmarkFirstLook logs the rows of the page's first estimate, and then those of the same search with replays.
func BenchmarkFirstLook(b *testing.B) {
	s := testkit.Must(load.Text("example", catalog.Example, []string{"engine.vllm.cold_start=30s"})).Spec
	for b.Loop() {
		first := testkit.Must(FirstLook(b.Context(), s, Options{Jobs: 2}))
		replayed := testkit.Must(Run(b.Context(), first.Scenario, Options{Jobs: 2, Quick: true}))
		for i, r := range first.Workloads[0].Rows {
			other := replayed.Workloads[0].Rows[i]
			b.Logf("%d. estimated: %s, %.0f; replayed: %s, %.0f",
				i+1, r.Label(), r.Bill.Annual.Dollars(), other.Label(), other.Bill.Annual.Dollars())
		}
	}
}
