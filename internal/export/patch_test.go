package export

import (
	"strings"
	"testing"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/plan"
)

// One replica runs 8 requests of 3.5 s at a time, so it cannot keep up with a peak of 4.5 a second.
func TestTunedValuesThatMissTheSLOAreNotPatchedIn(t *testing.T) {
	const hpa = `apiVersion: autoscaling/v2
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
	export := func(strategy string, diff bool) (string, error) {
		s := testkit.Must(loaded(t, version2, `manifest = "m.yaml", `+strategy, hpa).Set("workload.chat.scale=3"))
		text, _, err := Best(t.Context(), s, Request{Diff: diff}, plan.Options{Jobs: 1})
		return string(text), err
	}
	for _, diff := range []bool{false, true} {
		_, err := export(`tune = ["target"]`, diff)
		testkit.BadInput(t, err, "left as it is", "held to max = 1")
	}
	if text := testkit.Must(export(`target = 7`, false)); !strings.Contains(text, `averageValue: "7"`) {
		t.Errorf("a value that was given is not in:\n%s", text)
	}
}
