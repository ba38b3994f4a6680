package results

import (
	"math"
	"strings"
	"testing"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/model"
	"github.com/surgeplan/surgeplan/traces"
)

func TestUnlikeModelsAndPrecisionsAreWarnedOf(t *testing.T) {
	for pair, want := range map[[2]string]string{
		{"Qwen/Qwen3-32B-FP8", "qwen3-32b-fp8"}:      "",
		{"Qwen/Qwen3-32B-FP8", "Qwen/Qwen3-32B-AWQ"}: "different precisions",
		{"Qwen/Qwen3-32B", "Qwen/Qwen3-30B-A3B"}:     "different models",
	} {
		got := warningsOfEngines([]*scenario.Engine{{Profile: &model.Profile{Model: pair[0]}}, {Profile: &model.Profile{Model: pair[1]}}})
		if len(got) != min(len(want), 1) || !strings.Contains(strings.Join(got.Messages(), ""), want) {
			t.Errorf("%v: got %v", pair, got)
		}
	}
}

func TestAProfileThatMissesItsOwnMeasurementsIsWarnedOf(t *testing.T) {
	for mean, want := range map[float64]int{0.05: 0, 0.86: 1} {
		p := &model.Profile{}
		p.Provenance.Error.TPOT = model.Error{Count: 9, Mean: mean}
		if got := warningsOfEngines([]*scenario.Engine{{Name: "e", Profile: p}}); len(got) != want || want > 0 && !strings.Contains(got[0].Message, "86% (e)") {
			t.Errorf("an error of %v gives %v", mean, got)
		}
	}
}

func TestAnEstimatesErrorHoldsEightInTenFutures(t *testing.T) {
	p := &model.Profile{Provenance: model.Provenance{Throughput: model.Assumed}}
	testkit.Near(t, "with no stated error", SpeedError(p), 0.25, 0)
	p.Provenance.Error.TPOT = model.Error{Count: 100, Mean: 0.2, P80: 0.3}
	testkit.Near(t, "in a close call", SpeedError(p), 0.3, 0)
	testkit.Near(t, "futures within a factor of 1.3", math.Erf(math.Log(1.3)/StatedSpeedError(p)/math.Sqrt2), 0.8, 0.001)
	if warning := excessiveError(p); warning != "" {
		t.Errorf("an estimate is said to be %s off its own measurements", warning)
	}
}

func warningsOfEngines(engines []*scenario.Engine) diag.List {
	return profileWarnings(&scenario.Spec{Workloads: []*scenario.Workload{{}}, Engines: engines})
}

func TestEnginesOutsideOneMeasuredRangeShareASentence(t *testing.T) {
	w := &Workload{Sample: []traces.Request{{Input: 5000, Output: 100}}}
	for _, name := range []string{"vllm", "trtllm"} {
		p := &model.Profile{}
		p.Provenance.Range.Input = [2]float64{100, 1000}
		e := &Engine{Engine: &scenario.Engine{Name: name, Profile: p}}
		w.Engines, w.Rows = append(w.Engines, e), append(w.Rows, &Row{Engine: e, Run: new(stats.Result)})
	}
	const want = "Outside the measured range of vllm, trtllm, where the stated error does not hold: " +
		"100% of the prompts are well above 1,000 tokens."
	if got := w.byEngine(w.rangeWarnings); len(got) != 1 || got[0].Message != want {
		t.Errorf("got %v", got)
	}
}
