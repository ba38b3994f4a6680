package manifest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/model"
)

const vllmPods = smallKEDA + `  scaleTargetRef: {name: chat}
---
kind: Deployment
metadata: {name: chat}
spec:
  template:
    spec:
      terminationGracePeriodSeconds: 90
      containers:
        - {name: proxy, args: [--max-num-seqs=1]}
        - image: vllm/vllm-openai
          resources: {limits: {nvidia.com/gpu: "2"}}
`

var twoGPUs = model.Profile{
	GPUs: 2, Limits: model.Limits{MaxSequences: 256, MaxBatchTokens: 8192},
	ColdStart: model.ColdStart{Image: 100, Weights: 60},
}

func withEngine(lines ...string) string {
	return vllmPods + "          " + strings.Join(lines, "\n          ") + "\n"
}

func TestThePodsInAFileChangeTheProfileAndSaySo(t *testing.T) {
	const group = smallKEDA + `  scaleTargetRef: {kind: LeaderWorkerSet, name: chat}
---
kind: LeaderWorkerSet
metadata: {name: chat}
spec:
  leaderWorkerTemplate:
    size: 3
    workerTemplate: {spec: {containers: [{resources: {limits: {amd.com/gpu: 8}}}]}}`
	const same = "2 GPUs, 256 8192 0, cache true, start 160, 0 told"
	for text, want := range map[string]string{
		vllmPods: same,
		withEngine("args: [--max-num-seqs, '256', --max-model-len, '-1']"): same,
		withEngine("args: [--max-num-seqs=$(UNSET)]"):                      same,
		strings.Replace(vllmPods, `"2"`, "1", 1):                           same,
		strings.Replace(vllmPods, `"2"`, "4", 1):                           "4 GPUs, 256 8192 0, cache true, start 160, 1 told",
		group:                                                              "24 GPUs, 256 8192 0, cache true, start 160, 1 told",

		withEngine("args: [--max_num_seqs, 8, --max-model-len=32K]"):          "2 GPUs, 8 8192 32768, cache true, start 160, 2 told",
		withEngine("args: [--max-num-seqs=8, -dp, 2]"):                        "2 GPUs, 16 8192 0, cache true, start 160, 1 told",
		withEngine("args: [--max-running-requests=9, --disable-radix-cache]"): "2 GPUs, 9 8192 0, cache false, start 160, 2 told",
		withEngine("readinessProbe: {initialDelaySeconds: 200}"):              "2 GPUs, 256 8192 0, cache true, start 300, 1 told",
		withEngine("env: [{name: N, value: '5'}]", "args:", "- |", `  vllm serve m --max-num-seqs "${N}" \`,
			"    --max-num-batched-tokens 2k", "  # --max-num-seqs 7"): "2 GPUs, 5 2000 0, cache true, start 160, 2 told",

		nimService + "  env: [{name: NIM_MAX_MODEL_LEN, value: '4096'}]": "2 GPUs, 256 8192 4096, cache true, start 160, 1 told",
		strings.Replace(rayLLM, "{model_id: chat}", "{}\n              engine_kwargs: "+
			"{tensor_parallel_size: 4, enable_prefix_caching: false}", 1): "4 GPUs, 256 8192 0, cache false, start 160, 2 told",
	} {
		checkDeployed(t, text, want)
	}
}

func checkDeployed(t *testing.T, text, want string) {
	t.Helper()
	p, told := testkit.Must(read(text)).Deploy(twoGPUs)
	got := fmt.Sprintf("%d GPUs, %d %d %d, cache %v, start %v, %d told", p.GPUs, p.Limits.MaxSequences,
		p.Limits.MaxBatchTokens, p.Limits.MaxContext, !p.Scheduler.NoPrefixCache, p.ColdStart.Total(), len(told))
	if !strings.HasPrefix(got, want) {
		t.Errorf("%s\n got %s\nwant %s", text, got, want)
	}
}

// scaling is an autoscaler with the object of some kind that it scales.
func scaling(kind, spec string) string {
	return fmt.Sprintf("%s  scaleTargetRef: {kind: %s, name: chat}\n---\nkind: %[2]s\nmetadata: {name: chat}\nspec: %s",
		smallKEDA, kind, spec)
}

func inStack(lines ...string) string {
	return strings.Replace(stackValues, "modelURL: org/m", strings.Join(lines, "\n      "), 1)
}

func TestAReplicasGPUsAreThoseOfAllItsPods(t *testing.T) {
	const pod = "{spec: {containers: [{resources: {limits: {nvidia.com/gpu: 4}}}]}}"
	const flagsOnly = "{spec: {containers: [{args: [-tp, 8]}]}}"
	group := func(leader, worker string) string {
		return scaling("LeaderWorkerSet",
			"{leaderWorkerTemplate: {size: 3, leaderTemplate: "+leader+", workerTemplate: "+worker+"}}")
	}
	for text, want := range map[string]string{
		group(pod, pod):             "12 GPUs",
		group(flagsOnly, pod):       "8 GPUs",
		group(flagsOnly, flagsOnly): "8 GPUs",
		scaling("RayClusterFleet", "{template: {spec: {headGroupSpec: {template: "+pod+"}, "+
			"workerGroupSpecs: [{replicas: 2, numOfHosts: 2, template: "+pod+"}]}}}"): "20 GPUs",
		kserveKnative + "    huggingface: {resources: {limits: {nvidia.com/gpu: 4}}}":                                  "4 GPUs",
		inStack("requestGPU: 8", "resources: {}"):                                                                      "8 GPUs",
		inStack("requestGPU: 8", "resources: {limits: {nvidia.com/gpu: 4}}"):                                           "4 GPUs",
		"deployments: [{num_replicas: auto, placement_group_bundles: [{CPU: 1}, {GPU: 1}, {GPU: 2}]}]":                 "3 GPUs",
		strings.Replace(rayLLM, "{model_id: chat}", "{}\n              engine_kwargs: {pipeline_parallel_size: 3}", 1): "3 GPUs",
	} {
		checkDeployed(t, text, want)
	}
}

func TestAnEnginesLimitsAreThoseThatItIsStartedWith(t *testing.T) {
	const settings = "---\nkind: ConfigMap\nmetadata: {name: limits}\ndata: {N: '7'}"
	for text, want := range map[string]string{
		withEngine("args: ['--max-num-seqs ${N:-9}']"):                                                                  "9 8192 0",
		withEngine("args: ['--max-num-seqs ${N:-9}']", "env: [{name: N, value: '5'}]"):                                  "5 8192 0",
		withEngine("args: [--max-num-seqs=$(E_N)]", "envFrom: [{prefix: E_, configMapRef: {name: limits}}]") + settings: "7 8192 0",
		withEngine("args: [--max-num-seqs=$(M)]",
			"env: [{name: M, valueFrom: {configMapKeyRef: {name: limits, key: N}}}]") + settings: "7 8192 0",
		withEngine("args: [--max-batch-prefill-tokens=512]", "env: [{name: MAX_TOTAL_TOKENS, value: '900'}]"): "256 512 900",
		withEngine("args: [--max-running-requests=9, --dp=2]"):                                                "18 8192 0",
		withEngine("args: [--max-running-requests=9, --dp=2, --enable-dp-attention]"):                         "9 8192 0",
		withEngine("args: [--no-enable-prefix-caching, org/m]"):                                               "256 8192 0, cache false",
		withEngine("args: [--no-enable-prefix-caching, --enable-prefix-caching]"):                             "256 8192 0, cache true",

		// The chart passes --no-enable-prefix-caching if it has a vllmConfig that does not ask for the cache.
		inStack("vllmConfig: {}"):                                     "256 8192 0, cache true",
		inStack("vllmConfig: {maxNumSeqs: 4}"):                        "4 8192 0, cache false",
		inStack("vllmConfig: {enablePrefixCaching: true}"):            "256 8192 0, cache true",
		inStack("vllmConfig: {extraArgs: [--enable-prefix-caching]}"): "256 8192 0, cache true",
	} {
		checkDeployed(t, text, "2 GPUs, "+want)
	}
}

func TestWhatIsNotReadOfThePodsIsTold(t *testing.T) {
	for text, want := range map[string]string{
		withEngine("args: [--max-num-seqs=$(UNSET)]"):                     "no value for $(UNSET)",
		withEngine("args: [--config, /etc/vllm.yaml]"):                    "settings in /etc/vllm.yaml",
		strings.Replace(vllmPods, "Ref: {name: chat", "Ref: {name: x", 1): `Deployment "x", which the file does not have`,
		scaling("StormService", "{template: {spec: {roles: []}}}"):        "GPUs of this StormService",
		kserveKnative + "    workerSpec: {tensorParallelSize: 8}":         "GPUs of a predictor",
	} {
		if got := strings.Join(testkit.Must(read(text)).Warnings.Messages(), " "); !strings.Contains(got, want) {
			t.Errorf("%s\n got %q\nwant %q", text, got, want)
		}
	}
}

func TestUnreadSettingsOfMemoryOrSpeedAreNamedUnlessTheyAreTheDefault(t *testing.T) {
	ray := strings.Replace(rayLLM, "{model_id: chat}", "{}\n              engine_kwargs: {enforce_eager: True}", 1)
	for _, c := range []struct{ text, want string }{
		{withEngine("args: [--gpu-memory-utilization, '0.90', --kv-cache-dtype=auto, --no-enforce-eager]"), ""},
		{withEngine("args: [--gpu-memory-utilization=0.92, --enable-chunked-prefill]"), ""},
		{withEngine("args: [--enforce-eager, --gpu-memory-utilization=0.5]"), "--gpu-memory-utilization, --enforce-eager"},
		{withEngine("args: [--mem-fraction-static, '0.7']"), "--mem-fraction-static"},
		{inStack("vllmConfig: {gpuMemoryUtilization: 0.6}"), "gpuMemoryUtilization"},
		{ray, "enforce_eager"},
	} {
		_, got, _ := strings.Cut(strings.Join(testkit.Must(read(c.text)).Warnings.Messages(), " "), "are not read: ")
		if got, _, _ = strings.Cut(got, ". Check"); got != c.want {
			t.Errorf("%s\n got %q\nwant %q", c.text, got, c.want)
		}
	}
}

func TestANewQueryInTheStackSelectsTheNameThatIsServed(t *testing.T) {
	text := inStack("modelURL: org/m", "vllmConfig: {extraArgs: [--served-model-name, first, second]}")
	if got := testkit.Must(patch(t, text, "per_pod = false")); !strings.Contains(string(got.Text), `model_name=\"first\"`) {
		t.Errorf("got %s", got.Text)
	}
}

func TestPodsThatCannotRunTheProfileAreReported(t *testing.T) {
	for text, want := range map[string]string{
		vllmPods:                                 "",
		strings.Replace(vllmPods, `"2"`, "1", 1): "A replica takes 1 GPU,",
		withEngine("livenessProbe: {initialDelaySeconds: 15}"):                       "livenessProbe restarts a pod after 45",
		withEngine("livenessProbe: {}", "startupProbe: {failureThreshold: 7}"):       "",
		withEngine("startupProbe: {failureThreshold: 10, periodSeconds: 5, tcp: 1}"): "startupProbe restarts a pod after 50",
	} {
		got := strings.Join(testkit.Must(read(text)).Conflicts(twoGPUs).Messages(), " ")
		if !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s\n got %q\nwant %q", text, got, want)
		}
	}
}

func TestVLLMServesForItsSleepAndItsShutdownTimeout(t *testing.T) {
	const flag = "args: [--shutdown-timeout, 40]"
	for text, want := range map[string]any{
		vllmPods:         "0s",
		withEngine(flag): "40s",
		withEngine(flag, "lifecycle: {preStop: {sleep: {seconds: 5}}}"):                "45s",
		withEngine("lifecycle: {preStop: {exec: {command: [/bin/sh, -c, sleep 20]}}}"): "20s",
		withEngine("lifecycle: {preStop: {exec: {command: [/drain.sh]}}}"):             nil,
		strings.Replace(vllmPods, "vllm/vllm-openai", "sglang", 1):                     nil,
	} {
		if m := testkit.Must(read(text)); m.Value("fleet.shutdown_timeout") != want || m.Value("fleet.grace") != "90s" {
			t.Errorf("%s\n got %s, want %v", text, keysText(m), want)
		}
	}
}
