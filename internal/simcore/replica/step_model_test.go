package replica

import (
	"math"
	"testing"

	"github.com/surgeplan/surgeplan/model"
)

// stepCost converts a profile to seconds once, for speed. It must agree with the model's formula, term by term.
func TestStepCostIsTheModelsFormula(t *testing.T) {
	for i := range new(model.Step).Terms() {
		p := model.Profile{Limits: model.Limits{MaxBatchTokens: 64}}
		p.Step.BatchCurveMS = model.BatchCurve{2: 1, 3: 5}
		term := p.Step.Terms()[i]
		*term.MS = 3
		var prompt prefill
		prompt.add(0, 40)
		cost := newStepCost(&p.Step)
		got := 1000 * cost.withPrefill(cost.decode(6, 500), &prompt)
		if want := p.Step.DecodeMS(6, 500) + p.PromptMS(40); math.Abs(got-want) > 1e-9 {
			t.Errorf("%s: a step takes %v ms, want %v", term.Name, got, want)
		}
	}
}
