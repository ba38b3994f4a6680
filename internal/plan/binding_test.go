package plan

import (
	"slices"
	"strings"
	"testing"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/scenario/load"
)

const twoModels = `version = 2
confidence = 0
[[workload]]
name = "hard"
generate = { duration = "5m", rate = 0.2 }
input_tokens = 500
output_tokens = 50
[[workload]]
name = "easy"
generate = { duration = "5m", rate = 0.2 }
input_tokens = 500
output_tokens = 50
[[engine]]
name = "small"
profile = "llama-8b-fp8-h200-sglang"
[[engine]]
name = "large"
profile = "llama-70b-fp8-2xh200-vllm"
[[strategy]]
kind = "static"
replicas = 1
`

var bound = []string{"workload.hard.engines=large", `workload.easy.engines=["small"]`}

func loadTwoModels(overrides ...string) (*load.Scenario, error) {
	return load.Text("s.toml", []byte(twoModels), overrides)
}

func TestAWorkloadIsPlannedOnlyOnItsEngines(t *testing.T) {
	s := testkit.Must(loadTwoModels(append(bound, "baseline.engine=small")...))
	p := testkit.Must(Run(t.Context(), s.Spec, Options{}))
	for i, want := range []string{"large", "small"} {
		w := p.Workloads[i]
		if len(w.Rows) != 1 || w.Rows[0].Engine.Name != want || w.Baseline != w.Rows[0] || len(w.Breakevens) > 0 {
			t.Errorf("%s has %d rows, led by %s", w.Name, len(w.Rows), w.Rows[0].Label())
		}
	}
	if slices.ContainsFunc(p.Warnings, func(d diag.Diagnostic) bool { return d.Code == diag.EnginesUnlike }) {
		t.Errorf("engines that do not compete are compared: %v", p.Warnings)
	}

	byEngine := testkit.Must(s.With(scenario.Only(scenario.Choice{Engine: "small"})))
	byWorkload := testkit.Must(s.With(scenario.Only(scenario.Choice{Workload: "easy"})))
	for _, one := range []*scenario.Spec{byEngine, byWorkload} {
		if got := append(scenario.Names(one.Workloads), scenario.Names(one.Engines)...); !slices.Equal(got, []string{"easy", "small"}) {
			t.Errorf("a choice leaves %v", got)
		}
	}
	if _, err := s.With(scenario.Only(scenario.Choice{Workload: "hard", Engine: "small"})); err == nil {
		t.Error("a workload was put on an engine that it does not list")
	}
}

func TestVersion2AsksWhichModelAndVersion1Warns(t *testing.T) {
	for overrides, want := range map[string]string{
		"seed=1":                  `s.toml:3: workload.engines: the engines serve different models`,
		bound[0]:                  `"easy"; below its [[workload]], add engines = ["small"] for `,
		"workload.*.engines=larg": `did you mean "large"?`,
		"workload.*.engines=[]":   "names no engine",
		"cluster.gpus=8":          "[cluster.h100]",
	} {
		if _, err := loadTwoModels(overrides); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("with %s: got %v, want %q", overrides, err, want)
		}
	}
	p := testkit.Must(Run(t.Context(), testkit.Must(loadTwoModels("version=1")).Spec, Options{}))
	if len(p.Workloads[0].Rows) != 2 || !strings.Contains(strings.Join(p.Warnings.Messages(), ""), `engines = ["small"]`) {
		t.Errorf("version 1 has %d rows, and warns of %v", len(p.Workloads[0].Rows), p.Warnings)
	}
}

func TestProfilesThatAreNamedForOneTraceAreCompared(t *testing.T) {
	s := testkit.Must(load.Starter{
		Workload: load.Keys{"generate.duration": "5m", "generate.rate": 1, "preset": "chat"}, SLO: scenario.DefaultSLO,
		Profiles: []string{"llama-8b-fp8-h200-sglang", "llama-70b-fp8-2xh200-vllm"},
	}.Load(nil))
	if got := len(s.EnginesFor(s.Workloads[0])); got != 2 {
		t.Errorf("%d engines compete", got)
	}
}
