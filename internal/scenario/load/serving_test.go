package load

import (
	"fmt"
	"slices"
	"testing"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/serving"
)

const servingProfile = `gpu = "h100"
gpus = 1
step = { base_ms = 10, per_sequence_ms = 0.1, per_prefill_token_ms = 0.05 }
limits = { max_sequences = 64, max_batch_tokens = 2048, kv_tokens = 100000 }
`

// withServing loads a scenario with more lines in its profile, its workload and its engine. The engine's start at line 9.
func withServing(t *testing.T, profile, workload, engine string) (*Scenario, error) {
	const text = `version = 2
[[workload]]
generate = { duration = "10m", rate = 1 }
input_tokens = 1000
output_tokens = 200
%s
[[engine]]
profile = '%s'
%s
`
	return Text("s.toml", fmt.Appendf(nil, text, workload, testkit.Write(t, "p.toml", servingProfile+profile), engine), nil)
}

func warnsOf(s *Scenario, code diag.Code) bool {
	return slices.ContainsFunc(s.Warnings, func(d diag.Diagnostic) bool { return d.Code == code })
}

func TestServingKeysBecomeFeatures(t *testing.T) {
	s := testkit.Must(withServing(t, "constrained = { per_step_ms = 2, per_sequence_ms = 1 }", "constrained = 0.5",
		`speculation = { tokens = 3, acceptance = 0.7, draft = "1ms" }
offload = { kv_tokens = 4000000, tokens_per_second = 200000 }
constrained = { per_sequence = "0s" }`))
	want := serving.Features{
		Speculation: serving.Speculation{Tokens: 3, Acceptance: 0.7, Draft: 0.001},
		Offload:     serving.Offload{KVTokens: 4e6, Link: serving.Link{TokensPerSecond: 2e5}},
		Constrained: serving.Constrained{PerStep: 0.002},
	}
	if got := s.Engines[0].FeaturesFor(s.Workloads[0]); got != want {
		t.Errorf("got %+v", got)
	}
	s = testkit.Must(withServing(t, "constrained = { per_step_ms = 2 }", "", "speculation = { tokens = 3, mean_length = 2.533 }"))
	got := s.Engines[0].FeaturesFor(s.Workloads[0])
	testkit.Near(t, "acceptance", got.Speculation.Acceptance, 0.7, 1e-6)
	if got.Constrained != (serving.Constrained{}) {
		t.Error("a workload with no constrained requests must keep the fluid model")
	}
}

func TestSpeculationIsNotCountedTwice(t *testing.T) {
	const measured = "provenance.speculation = { tokens = 1, acceptance = 0.5 }"
	for keys, wantMS := range map[string]float64{
		"": 10.1,
		`speculation = { tokens = 3, acceptance = 0.9, draft = "1ms" }`: 10.1,
		"speculation = { acceptance = 0.5 }":                            10.1,
		"speculation = { acceptance = 0 }":                              10.1 * 1.5,
		"speculation = { mean_length = 2 }":                             10.1 * 1.5 / 2,
	} {
		s := testkit.Must(withServing(t, measured, "", keys))
		e := s.Engines[0]
		testkit.Near(t, keys, e.Profile.Step.DecodeMS(1, 0), wantMS, 1e-6)
		if e.Features.Any() || e.Profile.Step.PerPrefillTokenMS != 0.05 || warnsOf(s, diag.SpeculationMeasured) != (len(keys) > 40) {
			t.Errorf("%s: got %+v, with %v", keys, e.Features, s.Warnings)
		}
	}
}

func TestServingKeysThatCannotWorkAreNamed(t *testing.T) {
	for keys, want := range map[string]string{
		"speculation = { tokens = 3 }":                                    "acceptance = 0.7",
		"speculation = { acceptance = 0.7 }":                              "tokens = 3",
		"speculation = { tokens = 3, acceptance = 70 }":                   "from 0 to 1",
		"speculation = { tokens = 3, mean_length = 4.5 }":                 "gives at most 4",
		"speculation = { tokens = 3, acceptance = 0.7, mean_length = 2 }": "remove one",
		"offload = { kv_tokens = 4000000 }":                               "tokens_per_second = 200000",
		"constrained = 0.3":                                               "on the workload",
	} {
		_, err := withServing(t, "", "", keys)
		testkit.BadInput(t, err, "s.toml:9", want)
	}
	for _, c := range []struct {
		profile, workload, engine string
		want                      diag.Code
	}{
		{"", "", "offload = { kv_tokens = 200, tokens_per_second = 1000 }", diag.OffloadSmall},
		{"scheduler.prefix_cache = false", "", "offload = { kv_tokens = 900000, tokens_per_second = 1000 }", diag.UnusedOption},
		{"", "constrained = 0.3", "", diag.ConstrainedFree},
		{"", "", `constrained = { per_step = "1ms" }`, diag.UnusedOption},
	} {
		if s := testkit.Must(withServing(t, c.profile, c.workload, c.engine)); !warnsOf(s, c.want) {
			t.Errorf("%+v: got %v", c, s.Warnings)
		}
	}
}
