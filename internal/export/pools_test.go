package export

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/plan"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/scenario/load"
)

// loadedSplit is loaded with its profile in two pools.
func loadedSplit(t *testing.T, strategy, manifest string) *load.Scenario {
	t.Helper()
	folder := filepath.Dir(loaded(t, version2, `kind = "static"`, manifest).Files()[0])
	text := fmt.Sprintf(`%s
		workload = [{ name = "chat", trace = "rate.csv", input_tokens = 100, output_tokens = 200 }]
		engine = [{ name = "vllm", prefill = { profile = "p.toml" }, decode = { profile = "p.toml" } }]
		strategy = [{ name = "mine", %s }]`, version2, strategy)
	path := filepath.Join(folder, "split.toml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return testkit.Must(load.File(path, nil))
}

const plannerInArgs = `kind: DynamoGraphDeployment
spec:
  services:
    Planner: # ours
      componentType: planner
      extraPodSpec: {mainContainer: {args: [--config, '{"max_gpu_budget": 9}']}}
`

const twoScaledObjects = `kind: ScaledObject
spec:
  scaleTargetRef: {name: chat-prefill}
  minReplicaCount: 1
  triggers: [{type: prometheus, metadata: {query: 'sum(llm_d_epp_inflight_tokens) / 10000', threshold: "1.5"}}]
--- # ours
kind: ScaledObject
spec:
  scaleTargetRef: {name: chat-decode}
  minReplicaCount: 1
  triggers: [{type: prometheus, metadata: {query: 'sum(vllm:kv_cache_usage_perc)', threshold: "0.8"}}]
`

func TestTheExportOfTwoPoolsPlansAsItWasPlanned(t *testing.T) {
	const (
		sla      = `optimization_target = "sla", itl = "16ms", prefill = { min = 1 }, decode = { min = 2 }`
		triggers = `kind = "keda", min = 1, scale_down_window = "1m", average_over = "30s", ` +
			`prefill = { metric = "request-rate", target = 1 }, decode = { metric = "kv", target = 0.1 }`
	)
	for name, c := range map[string]struct{ strategy, manifest, holds string }{
		"a Planner":         {`kind = "dynamo", throughput_adjustment_interval = "1m", ` + sla, "", "itl_ms: 16\n"},
		"its thresholds":    {`kind = "dynamo", optimization_target = "load", min = 1`, "", "decode_scale_up_kv_rate"},
		"one pool's":        {`kind = "dynamo", min = 1, prefill = { kind = "static", replicas = 1 }`, "", "mode: decode"},
		"two ScaledObjects": {triggers, "", `job=~"chat(-epp)?"`},
		"a schedule":        {clockwork, "", "name: chat-decode"},
		"a patched Planner": {`manifest = "m.yaml", ` + sla, plannerInArgs, `"min_endpoint": 2`},
		"patched triggers": {
			`manifest = "m.yaml", prefill = { target = 200 }, decode = { target = 0.1 }`, twoScaledObjects, `"0.02"`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			if name != "a patched Planner" {
				testkit.Long(t)
			}
			row := func(s *load.Scenario) *results.Row {
				return testkit.Must(plan.Run(t.Context(), s.Spec, plan.Options{Jobs: 1})).BestRow()
			}
			given, request := loadedSplit(t, c.strategy, c.manifest), Request{}
			if c.manifest == "" {
				request.Name = "chat"
			}
			text, _, err := Best(t.Context(), given, request, plan.Options{Jobs: 1})
			if err != nil || !strings.Contains(string(text), c.holds) {
				t.Fatalf("%v\n%s\nlacks %s", err, text, c.holds)
			}
			if c.manifest != "" && !strings.Contains(string(text), "# ours") {
				t.Errorf("it is not the user's file:\n%s", text)
			}
			got := row(loadedSplit(t, `manifest = "m.yaml"`, string(text)))
			if !strings.Contains(string(text), outcome(got)) && c.manifest == "" {
				t.Errorf("as read back it %s:\n%s", outcome(got), text)
			}
			if want := row(given); c.strategy != clockwork &&
				(got.Bill.Annual != want.Bill.Annual || !reflect.DeepEqual(got.Run.Requests, want.Run.Requests)) {
				t.Errorf("as read back it %s, and it %s:\n%s", outcome(got), outcome(want), text)
			}
		})
	}
}
