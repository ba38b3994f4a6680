package manifest

import (
	"strings"
	"testing"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/simcore"
)

const plannerRequest = `apiVersion: nvidia.com/v1beta1
kind: DynamoGraphDeploymentRequest
metadata: {name: chat}
spec:
  model: acme/chat
  sla: {ttft: 900}
  features:
    planner:
      optimization_target: sla # ours
      min_endpoint: 2
      throughput_adjustment_interval: 60
`

const plannerDeployment = `kind: DynamoGraphDeployment
metadata: {name: chat}
spec:
  services:
    Planner:
      componentType: planner
      extraPodSpec:
        mainContainer:
          args:
            - --config
            - '{"optimization_target": "latency", "max_gpu_budget": 24, "isl": 3000}'
    Prompts:
      componentType: worker
      subComponentType: prefill
      replicas: 3
      resources: {limits: {gpu: "1"}}
    Tokens:
      componentType: worker
      subComponentType: decode
      multinode: {nodeCount: 2}
      resources: {limits: {gpu: "4"}}
      extraPodSpec: {mainContainer: {args: [--max-num-seqs, "64"]}}
`

const mountedPlanner = `kind: ConfigMap
metadata: {name: settings}
data:
  planner_config.json: |
    {"mode": "disagg", "optimization_target": "load", "decode_min_endpoint": 3,
     "prefill_scale_up_queue_tokens": 9000, "prefill_scale_down_queue_tokens": 100,
     "decode_scale_up_kv_rate": 80, "decode_scale_down_kv_rate": 30.5}
---
kind: DynamoGraphDeployment
spec:
  components:
    - type: planner
      podTemplate:
        spec:
          containers: [{name: main, args: [--config, /etc/planner/planner_config.json]}]
          volumes: [{name: v, configMap: {name: settings}}]
`

const roleTriggers = `kind: ScaledObject
metadata: {name: a, labels: {llm-d.ai/role: prefill}}
spec:
  scaleTargetRef: {name: prompts}
  minReplicaCount: 1
  triggers:
    - type: prometheus
      metadata: {query: 'sum(llm_d_epp_inflight_tokens{namespace="llm"}) / 16000', threshold: "1.5"}
---
kind: ScaledObject
metadata: {name: b}
spec:
  scaleTargetRef: {name: chat-decode}
  minReplicaCount: 2
  triggers:
    - type: prometheus
      metadata: {query: 'sum(vllm:kv_cache_usage_perc{namespace="llm"})', threshold: "0.8"}
`

const splitService = `kind: LLMInferenceService
metadata: {name: chat}
spec:
  replicas: 4
  prefill:
    scaling:
      maxReplicas: 6
      keda:
        triggers:
          - {type: prometheus, metadata: {query: 'sum(vllm:num_requests_waiting{namespace="llm"})', threshold: "3"}}
`

func readFor(role simcore.Role, text string) (*Manifest, error) {
	return Parse("m.yaml", []byte(text), Hints{Role: role})
}

func TestEachPoolIsReadFromASplitDeployment(t *testing.T) {
	onlyDecode := strings.Replace(plannerDeployment, `"isl": 3000`, `"mode": "decode"`, 1)
	flags := strings.Replace(plannerDeployment, "- --config\n", "- --itl=20\n            - --adjustment-interval\n", 1)
	flags, _, _ = strings.Cut(flags, "'{")
	flags += "'90'\n"
	for name, c := range map[string]struct{ text, prefill, decode string }{
		"a request hands on its SLA, with its own default for the rest": {
			plannerRequest, `min=2 ttft="0.9s"`, `itl="0.03s" throughput_adjustment_interval="60s"`,
		},
		"a bare config": {`{"optimization_target": "sla", "itl": 20}`, `min=1 ttft="0.5s"`, `itl="0.02s"`},
		"an argument":   {plannerDeployment, `max_gpu_budget=24`, `optimization_target="latency"`},
		"a ConfigMap": {
			mountedPlanner, `min=1 prefill_scale_up_queue_tokens=9000`, `min=3 decode_scale_down_kv_rate=30.5`,
		},
		"one pool is left alone": {onlyDecode, `kind="static" replicas=3`, `kind="dynamo"`},
		"flags from before 1.0": {
			flags, `optimization_target="sla" correction=true`, `itl="0.02s" throughput_adjustment_interval="90s"`,
		},
		"llm-d":  {roleTriggers, `metric="prompt-tokens" target=24000`, `metric="kv" min=2 target=0.8`},
		"KServe": {splitService, `metric="queue" max=6`, `kind="static" replicas=4`},
	} {
		for i, want := range []string{c.prefill, c.decode} {
			m, err := readFor(simcore.Roles[i], c.text)
			if err != nil {
				t.Errorf("%s: %v", name, err)
				continue
			}
			for pair := range strings.FieldsSeq(want) {
				if got := keysText(m); !strings.Contains(" "+got+" ", " "+pair+" ") {
					t.Errorf("%s, %s: %s lacks %s", name, simcore.Roles[i], got, pair)
				}
			}
		}
	}
	prefill := testkit.Must(readFor(simcore.Prefill, plannerDeployment)).Workload
	decode := testkit.Must(readFor(simcore.Decode, plannerDeployment)).Workload
	if prefill.gpus.value != 1 || prefill.sequences.value != 0 || decode.gpus.value != 8 || decode.sequences.value != 64 {
		t.Errorf("the workers are %+v and %+v", prefill, decode)
	}
}

func TestWhatASplitDeploymentCannotMeanIsSaid(t *testing.T) {
	prefillOnly, decodeOnly, _ := strings.Cut(roleTriggers, "---\n")
	const prefillPods = "---\nkind: Deployment\nspec: {template: {metadata: {labels: {llm-d.ai/role: prefill}}}}\n"
	for _, c := range []struct {
		role       simcore.Role
		text, want string
	}{
		{simcore.Whole, plannerRequest, "Its mode is disagg, and is planned as agg"},
		{simcore.Whole, prefillOnly, "It scales prefill pods"},
		{simcore.Whole, decodeOnly + prefillPods, "Its prefill pods are left out"},
		{simcore.Decode, "ttft_ms: 200", "ignores ttft_ms"},
		{simcore.Decode, "min_endpoint: 0", "planned as 1"},
		{simcore.Decode, "mode: agg", "planned as disagg"},
		{simcore.Decode, prefillOnly, "m.yaml:1: the file has no autoscaler for the decode pool"},
		{simcore.Decode, "mode: agg\nmax_gpu_budgt: 9", `m.yaml:2: unknown key "max_gpu_budgt"`},
		{simcore.Decode, "optimization_target: load", "needs decode_scale_up_kv_rate"},
		{simcore.Decode, "optimization_target: sla\nitl: 30ms", "m.yaml:2: itl is \"30ms\"; write its milliseconds"},
		{simcore.Decode, strings.Split(mountedPlanner, "---")[1], "add its ConfigMap"},
	} {
		m, err := readFor(c.role, c.text)
		said := ""
		if err != nil {
			said = err.Error()
		} else {
			said = strings.Join(m.Warnings.Messages(), " ")
		}
		if !strings.Contains(said, c.want) {
			t.Errorf("%s\ngives %q, want %q", c.text, said, c.want)
		}
	}
}
