package predict

import (
	"testing"

	"github.com/surgeplan/surgeplan/model"
)

// An H100 does 989 trillion operations a second at 16 bits, and a token takes two for each of some 7 billion weights.
// That is about 0.014 ms.
func TestAProfileThatBeatsItsDataSheetIsFound(t *testing.T) {
	for _, c := range []struct {
		name string
		ms   float64
		want bool
	}{{"meta-llama/Llama-3.1-8B", 0.01, true}, {"meta-llama/Llama-3.1-8B", 0.02, false}, {"our-own", 0, false}} {
		p := &model.Profile{
			Model: c.name, GPU: "h100", GPUs: 1, Step: model.Step{BaseMS: 5, PerPrefillTokenMS: c.ms},
			Limits: model.Limits{MaxBatchTokens: 8192}, Provenance: model.Provenance{Precision: "bf16"},
		}
		if got := PrefillBeatsDataSheet(p); got != c.want {
			t.Errorf("%s at %v ms: got %v", c.name, c.ms, got)
		}
	}
}
