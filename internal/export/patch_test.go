package export

import (
	"strings"
	"testing"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/plan"
)

const hpaOfOne = `apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: chat}
spec:
  scaleTargetRef: {kind: Deployment, name: chat}
  maxReplicas: 1
  metrics:
    - type: Pods
      pods:
        metric: {name: "vllm:num_requests_running"}
        target: {type: AverageValue, averageValue: "4"}
`

// One replica runs 8 requests of 3.5 s at a time, so it cannot keep up with a peak of 4.5 a second.
func TestTunedValuesThatMissTheSLOAreNotPatchedIn(t *testing.T) {
	export := func(strategy string, diff bool) (string, error) {
		s := testkit.Must(loaded(t, version2, `manifest = "m.yaml", `+strategy, hpaOfOne).Set("workload.chat.scale=3"))
		text, _, err := Best(t.Context(), s, Request{Diff: diff}, plan.Options{Jobs: 1})
		return string(text), err
	}
	_, err := export(`tune = ["target"]`, true)
	testkit.BadInput(t, err, "left as it is", "held to max = 1")
	if text := testkit.Must(export(`tune = ["target"]`, false)); !strings.Contains(text, "MISSES") {
		t.Errorf("the manifest does not say that it misses the SLO:\n%s", text)
	}
	if text := testkit.Must(export(`target = 7`, false)); !strings.Contains(text, `averageValue: "7"`) {
		t.Errorf("a value that was given is not in:\n%s", text)
	}
}

func TestADiffSaysWhatItDidNotCompare(t *testing.T) {
	// The text closes the first strategy, and opens a second.
	const two = `manifest = "m.yaml", max = 2, min = 2 }, { name = "fresh", kind = "hpa"`
	s := loaded(t, version2, two, hpaOfOne)
	export := func(strategy string) (string, error) {
		r := Request{Diff: true}
		r.Strategy = strategy
		text, _, err := Best(t.Context(), s, r, plan.Options{Jobs: 1})
		return string(text), err
	}
	const note = "the plan may save more with fresh"
	if text := testkit.Must(export("")); !strings.Contains(text, note) {
		t.Errorf("%q is not in:\n%s", note, text)
	}
	if text := testkit.Must(export("mine")); strings.Contains(text, note) {
		t.Errorf("a strategy was chosen, and yet:\n%s", text)
	}
	_, err := export("fresh")
	testkit.BadInput(t, err, "leave --diff out")
}

func TestAnEmptyDiffIsNotCalledAChange(t *testing.T) {
	s := testkit.Must(loaded(t, version2, `manifest = "m.yaml"`, hpaOfOne).Set("workload.chat.scale=3"))
	text, _, err := Best(t.Context(), s, Request{Diff: true}, plan.Options{Jobs: 1})
	const want = "There is no change for chat on vllm. Today's settings miss the SLO."
	if err != nil || !strings.HasPrefix(string(text), want) {
		t.Errorf("got %v and:\n%s", err, text)
	}
}
