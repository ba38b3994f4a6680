package labels

import (
	"testing"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/request"
)

func TestAdaptersFollowZipfsLaw(t *testing.T) {
	const draws = 200_000
	rule := Rule{Adapters: Adapters{Count: 3, Skew: 1}, Constrained: 0.25}
	want := []float64{6.0 / 11, 3.0 / 11, 2.0 / 11} // as 1, 1/2 and 1/3
	for _, step := range []uint64{0, 1} {           // requests that stand alone, and then conversations
		label, shares, constrained := rule.Labeller(1), make([]float64, 3), 0.0
		for i := range uint64(draws) {
			var r request.Request
			label(&r, step*(i+1))
			shares[r.Adapter-1] += 1.0 / draws
			if r.Constrained {
				constrained += 1.0 / draws
			}
		}
		for k := range want {
			testkit.Near(t, "drawn share", shares[k], want[k], 0.02)
			testkit.Near(t, "stated share", rule.Adapters.Shares()[k], want[k], 1e-12)
		}
		testkit.Near(t, "constrained share", constrained, 0.25, 0.02)
	}
}
