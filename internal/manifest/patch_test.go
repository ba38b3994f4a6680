package manifest

import (
	"strings"
	"testing"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/strategy"
)

const keptKEDA = byteOrderMark + `# Owned by search; caf` + "\xe9" + `
kind: ScaledObject
metadata: {name: chat, namespace: llm}
spec:
  scaleTargetRef: {name: chat}
  maxReplicaCount:   12   # quota
  fallback: {failureThreshold: 3, replicas: 6}

  triggers:
    - type: prometheus
      authenticationRef: {name: reader}
      metadata:
        serverAddress: http://mine
        query: 'sum(vllm:kv_cache_usage_perc{model_name="m"}) * 100'
        threshold: '30' # percent
---
kind: Secret
`

func patch(t *testing.T, text, keys string) (Patch, error) {
	t.Helper()
	m, keyed := testkit.Must(read(text)), testkit.Must(read(text))
	if strings.Contains(keys, "metrics =") {
		keyed.Unset(MetricKeys...)
	}
	return m.Patch(exportOf(t, keys, keyed))
}

func TestAPatchChangesOnlyWhatDiffers(t *testing.T) {
	const cronStart = "  - type: cron"
	_, rest, _ := strings.Cut(fullKEDA, cronStart)
	const waiting = `(sum(vllm:num_requests_waiting{namespace="llm",model_name="m"}) or vector(0))`
	for _, c := range []struct {
		text, keys string
		edits      []string // what was there, and what takes its place
	}{
		{keptKEDA, "target = 0.058", []string{"'30'", "'5.8'"}},
		{keptKEDA, "max = 9\nmin = 2", []string{"  12 ", "  9 ", "# percent\n", "# percent\n  minReplicaCount: 2\n"}},
		{keptKEDA, "scale_down_window = '5m'", []string{"# percent\n", `# percent
  advanced:
    horizontalPodAutoscalerConfig:
      behavior:
        scaleDown:
          stabilizationWindowSeconds: 300
`}},
		{keptKEDA, "metric = 'queue'\ntarget = 2", []string{
			`sum(vllm:kv_cache_usage_perc{model_name="m"}) * 100`, waiting, "'30'", "'2'",
		}},
		{smallHPA, "target = 0.45", []string{"600m", "450m"}},
		{smallHPA, "metric = 'running'\ntarget = 9", []string{
			`metric: {name: "vllm:kv_cache_usage_perc"}`, "metric:\n        name: vllm:num_requests_running",
			"target: {type: AverageValue, averageValue: 600m}", "target:\n        type: AverageValue\n        averageValue: \"9\"",
		}},
		{fullHPA, "scale_down_window = '1m'\nscale_down.select = 'max'", []string{": 120, selectPolicy: Min", ": 60, selectPolicy: Max"}},
		{fullKEDA, "cooldown = '1m'\nidle_at_zero = false", []string{": 900", ": 60", "  idleReplicaCount: 0\n", ""}},
		{fullKEDA, "cron = []", []string{cronStart + rest, ""}},
		{vllmPods, "fleet.grace = '2m'", []string{"Seconds: 90", "Seconds: 120"}},
		// Knative rejects an activation scale below the minimum.
		{fullKnative, "min = 4\ntarget = 2.5", []string{
			`minScale: "1"`, `minScale: "4"`, `target: "6"`, `target: "2.5"`, `activation-scale: "2"`, `activation-scale: "4"`,
		}},
		// The cluster's default is for every service.
		{smallKnative + knativeCluster + `{min-scale: "1"}`, "min = 2", []string{
			"annotations:\n", "annotations:\n        autoscaling.knative.dev/min-scale: \"2\"\n",
		}},
		{kserveKnative, "target = 20\nmin = 0\nscale_down_window = '1m'", []string{
			": 12", ": 20", "500\n", "500\n    annotations:\n      autoscaling.knative.dev/scale-down-delay: 60s\n    minReplicas: 0\n",
		}},
		{kserveKEDA, "target = 0.75", []string{`"2"`, `"0.75"`}},
		{llmService, "target = 4000\nmin = 2", []string{`"1.5"}`, "\"0.5\"}\n    minReplicas: 2"}},
		{nimService, "target = 0.125", []string{"300m", "125m"}},
		{aibrixAPA, "target = 9\nup_tolerance = 0.2", []string{
			"7.5", "9", "\"3\"\n", "\"3\"\n    autoscaling.aibrix.ai/scale-up-tolerance: \"0.2\"\n",
		}},
		{rayLLM, "target = 32\nscale_down_window = '1m'", []string{": 20\n", ": 32\n                  downscale_delay_s: 60\n"}},
		{stackValues, "min = 3", []string{"minReplicaCount: 1", "minReplicaCount: 3"}},
		{stackValues, "per_pod = false", []string{"Count: 1\n", `Count: 1
        triggers:
          - type: prometheus
            metadata:
              serverAddress: http://prometheus-operated.monitoring.svc:9090
              query: "(sum(vllm:num_requests_waiting{model_name=\"org/m\"}) or vector(0))"
              threshold: "5"
`}},
	} {
		want := strings.NewReplacer(c.edits...).Replace(c.text)
		for _, newline := range []string{"\n", "\r\n"} {
			text, want := strings.ReplaceAll(c.text, "\n", newline), strings.ReplaceAll(want, "\n", newline)
			if got, err := patch(t, text, c.keys); string(got.Text) != want || err != nil {
				t.Errorf("with %s: %v\n%s\nwant\n%s", c.keys, err, got.Text, want)
				break
			}
		}
		if same, err := patch(t, c.text, ""); string(same.Text) != c.text || err != nil {
			t.Errorf("with no change: %v\n%s", err, same.Text)
		}
	}
}

func TestAPatchedManifestReadsBackAsItsSettings(t *testing.T) {
	for text, changes := range map[string][]string{
		keptKEDA: {
			"metrics = [{ metric = 'queue', target = 3 }, { metric = 'ttft', target = 1, percentile = 90 }]",
			"metric = 'token-rate'\ntarget = 900\naverage_over = '30s'\nscrape_interval = '15s'\nactivation = 5",
			dailyFloor + slowScaleUp + "scale_down_window = '1m'",
		},
		fullHPA:    {"metrics = [{ metric = 'running', target = 3 }]", "min = 50\nmax = 60"},
		kserveKEDA: {"metric = 'kv'\ntarget = 0.5\nscale_down_window = '1m'\nmin = 6\nmax = 9"},
		aibrixAPA:  {"metric = 'kv'\ntarget = 0.5\nalgorithm = 'kpa'"},
	} {
		for _, keys := range changes {
			patched, err := patch(t, text, keys)
			if err != nil {
				t.Errorf("with %s: %v", keys, err)
				continue
			}
			keyed := testkit.Must(read(text))
			if strings.Contains(keys, "metrics =") {
				keyed.Unset(MetricKeys...)
			}
			want, got := exportOf(t, keys, keyed), exportOf(t, "", testkit.Must(read(string(patched.Text))))
			if want.Summary() != got.Summary() || want.Max != got.Max {
				t.Errorf("%s\n got %s\nwant %s", patched.Text, got.Summary(), want.Summary())
			}
		}
	}
}

func TestWhatAFileCannotHoldIsRefusedOrNoted(t *testing.T) {
	for _, c := range []struct{ text, keys, want string }{
		{keptKEDA, "cooldown = '1.5s'", "whole seconds"},
		{kserveKEDA, "polling_interval = '5s'", "has no field for polling_interval"},
		{strings.Replace(aibrixAPA, "APA", "HPA", 1), "target = 2.5", "cannot hold a target of 2.5"},
		{strings.Replace(smallHPA, "maxReplicas: 8", "maxReplicas: &m 8\n  minReplicas: *m", 1),
			"max = 9", "through the anchor &m"},
	} {
		_, err := patch(t, c.text, c.keys)
		testkit.BadInput(t, err, c.want)
	}
	noted := testkit.Must(patch(t, keptKEDA, "warm_pool.spare = 1"))
	if string(noted.Text) != keptKEDA || !strings.Contains(strings.Join(noted.Notes.Messages(), " "), "warm_pool.spare = 1") {
		t.Errorf("got %q", noted.Notes.Messages())
	}
}

func TestAFirstBehaviorBlockIsNotedSinceItChangesTheScaleUpToo(t *testing.T) {
	for keys, want := range map[string]bool{"scale_down_window = '5m'": true, "min = 2": false} {
		notes := strings.Join(testkit.Must(patch(t, keptKEDA, keys)).Notes.Messages(), " ")
		if strings.Contains(notes, "behavior block") != want {
			t.Errorf("with %s: got %q", keys, notes)
		}
	}
}

func TestTheSearchKeepsToWhatAFieldCanHold(t *testing.T) {
	m := testkit.Must(read(kserveKnative))
	e := exportOf(t, "target = 2.5", m)
	e.Limits = m.Limits
	if resolved, _ := e.Resolve(strategy.Env{}); resolved.Traits().Metrics[0].Target != 2 {
		t.Errorf("scaleTarget is a whole number, and got %s", resolved.Summary())
	}
	if !testkit.Must(read(llmService)).Limits.KeepsOne || !testkit.Must(read(fullKEDA)).Limits.KeepsOne {
		t.Error("neither KServe's minReplicas nor a minimum over an idle count can be zero")
	}
}
