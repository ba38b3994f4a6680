package predict

import (
	"cmp"
	"strings"

	"github.com/surgeplan/surgeplan/model"
)

// PrefillBeatsDataSheet reports a profile whose full steps read prompts faster than its GPUs' peak arithmetic allows.
// A benchmark gives one if its prompts were cached, or too short to show their cost. It is false for an unknown model,
// precision or GPU.
func PrefillBeatsDataSheet(p *model.Profile) bool {
	a, knownModel := FindModel(p.Model)
	gpu, knownGPU := FindGPU(p.GPU)
	precision := strings.ToLower(cmp.Or(p.Provenance.Precision, PrecisionIn(p.Model)))
	if !knownModel || !knownGPU || precision == "" || !KnownPrecision(precision) {
		return false
	}
	tokens := float64(p.Limits.MaxBatchTokens)
	perToken := p.Step.PerPrefillTokenMS + (p.Step.BaseMS+p.Step.PerPrefillStepMS)/tokens
	return perToken < Deploy(a, precision, p.Engine, gpu, p.GPUs).LeastPrefillMS()
}
