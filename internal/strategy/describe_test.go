package strategy

import (
	"slices"
	"strings"
	"testing"

	"github.com/surgeplan/surgeplan/internal/input/tomlfile"
)

func described(keys string) []string {
	return each(settings(keys+`, min = 1, scale_down_window = "450s"`).Describe(), func(s Setting) string { return s.Does })
}

func TestATargetIsDescribedWithItsMetricAndUnit(t *testing.T) {
	for keys, want := range map[string]string{
		`kind = "hpa", target = 1`: "aims for 1 request running or waiting on each replica",
		`kind = "hpa", metric = "weighted-rate", target = 5050, average_over = "30s"`: "aims for 5,050 weighted " +
			"tokens a second on each replica, measured over 30 s",
		`kind = "hpa", metric = "request-rate", target = 0.2795`:                 "aims for 0.2795 requests a second on each replica, measured over 60 s",
		`kind = "hpa", metric = "queue", target = 8, type = "value"`:             "aims for 8 requests waiting on all replicas together",
		`kind = "hpa", metric = "kv", target = 0.6, type = "value", of = "max"`:  "aims for 60% of the KV cache in use on the busiest replica",
		`kind = "hpa", metric = "kv", target = 0.6, type = "value", of = "mean"`: "aims for 60% of the KV cache in use on each replica",
		`kind = "hpa", metric = "ttft", target = 0.5`:                            "aims for 500 ms to the first token in 95% of requests, measured over 60 s",
		`kind = "knative", target = 10`:                                          "aims for 70% of 10 requests running or waiting on each replica, measured over 60 s",
		`kind = "ray", target = 10`:                                              "aims for 10 requests running or waiting on each replica, measured over 30 s",
	} {
		rest := []string{"keeps at least 1 replica", "waits 7.5 min before it removes a replica"}
		if got := described(keys); got[0] != want || !slices.Equal(got[1:], rest) {
			t.Errorf("%s: got %q, want %q", keys, got, want)
		}
	}
}

func TestNoSettingIsDescribedAsDoingWhatItsLawDoesNot(t *testing.T) {
	for keys, want := range map[string]string{
		`kind = "aibrix", target = 8`: "aims for 8 requests running or waiting on each replica, measured over 3 min",
		`kind = "aibrix", target = 8, algorithm = "kpa"`: "runs one replica for every 8 requests running or waiting " +
			"on the average replica, measured over 3 min",
		`kind = "hpa", target = 8, scale_down.select = "disabled"`:        "never removes a replica",
		`kind = "hpa", target = 8, scale_up.select = "disabled"`:          "never adds a replica",
		`kind = "keda", target = 8, idle_at_zero = true, cooldown = "5m"`: "keeps at least 1 replica while there is traffic",
	} {
		if got := described(keys); !slices.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", keys, got, want)
		}
	}
}

func TestEverySignalHasAUnit(t *testing.T) {
	for _, name := range SignalNames {
		target := described(`kind = "hpa", target = 0.5, metric = ` + tomlfile.Quote(name))[0]
		if strings.Contains(target, "0.5 s") || strings.Contains(target, "-") {
			t.Errorf("%s is described as %q", name, target)
		}
	}
}
