package web

import (
	"strings"
	"testing"
)

// brief is small with fewer requests and no further replays.
var brief = "stress = { seeds = 0, growth = [] }" + strings.Replace(small, `"10m"`, `"2m"`, 1)

// Each of these has small's three replicas, at $105,120 a year.
var (
	withClasses = strings.NewReplacer("[slo]\nttft = \"2s\"\n", "", "input_tokens = 500\n", `compare_apart = true
[[workload.mix]]
name = "batch"
slo = { e2e = "1h" }
input_tokens = 500
output_tokens = 50
generate = { duration = "2m", rate = 1 }
[[workload.mix]]
name = "urgent"
priority = 1
slo = { ttft = "2s", attainment = 0.95 }
input_tokens = 500
`).Replace(brief)
	withAdapters = strings.NewReplacer(
		"[[engine]]\n", "adapters = { count = 4 }\ncompare_apart = true\n[[engine]]\nlora = { slots = 4, load = \"1ms\" }\n",
	).Replace(brief)
)

var shortPreset = []string{
	"workload0=preset", "workload0.preset.generate.duration=2m", "workload0.preset.generate.spikes_per_day=0",
}

func TestClassesAreShownAndNeverDroppedUnsaid(t *testing.T) {
	s := newSite(t, withClasses)
	holds(t, s.get("/"), "SLO of the class urgent", `name="workload0.class1.slo.ttft"`)
	holds(t, s.shown(s.planned("workload0.class1.slo.ttft=3s")),
		"for urgent, 95% of requests within 3 s TTFT", "for batch, 99% of requests within 60 min end to end",
		"batch 100.00% in SLO (needs 99%", "urgent 100.00% in SLO (needs 95%", "one pool saves $105,120 (50%)")
	holds(t, s.shown(s.planned()), "within 2 s TTFT")
	s.refused("workload0.class1.slo.ttft", "", "workload0.class1.slo.ttft=soon")

	s.refused("scenario.slo.ttft", "those of the classes", shortPreset...)
	holds(t, s.shown(s.planned(append(shortPreset, "scenario.slo.ttft=2s")...)),
		"Caution: This traffic replaces", "its classes (batch, urgent)")
}

func TestAdaptersAreShownOnAnyTraffic(t *testing.T) {
	s := newSite(t, withAdapters)
	for _, changes := range [][]string{nil, shortPreset} {
		holds(t, s.shown(s.planned(changes...)), "loads stalled the replicas", "one pool saves $315,360 (75%)")
	}
	for _, changes := range [][]string{{"engine0", "profile-llama-70b-fp8-2xh100-vllm=on"}, searching()} {
		text := s.shown(s.planned(changes...))
		holds(t, text, "Caution: Some engines here are taken to hold every LoRA adapter at no cost")
		inThePagesWords(t, text)
	}
}

func TestEachEnginesFeatureIsShown(t *testing.T) {
	s := newSite(t, strings.NewReplacer("[[engine]]\n", `constrained = 0.5
[[engine]]
name = "split"
prefill = { profile = "llama-70b-fp8-2xh200-vllm" }
decode = { profile = "llama-70b-fp8-2xh200-vllm" }
kv_transfer = { tokens_per_second = 150000 }
[[engine]]
speculation = { tokens = 3, acceptance = 1, draft = "0.5ms" }
offload = { kv_tokens = 800000, tokens_per_second = 190000 }
constrained = { per_step = "2ms" }
`, "replicas = 3\n", "").Replace(brief))
	// A replica is two GPUs at $2, and one of each kind is enough.
	id := s.planned("engine1=on", "engine1.cold_start=1m", "engine0.decode.cold_start=1m")
	holds(t, s.get("/results/"+id+"/report.html"), "0% failed; speculation gave")
	holds(t, s.shown(id),
		"Splitting: It does not pay", "costs $35,040 a year (100%) more",
		"prefill 1.0/1 replicas of 2 x H200, $35,040 a year", "decode 1.0/1 replicas of 2 x H200, $35,040 a year",
		"speculation gave", "nothing loaded from offload", "constrained decoding adds 2 ms to a step")
}

func TestAClassesUnreachableLimitIsRefusedBesideTheFieldThatHoldsIt(t *testing.T) {
	s := newSite(t, withClasses)
	s.refused("workload0.class1.slo.ttft", "for the class urgent. Even when idle, vllm needs", "workload0.class1.slo.ttft=1ms")
	s.refused("workload0.class0.slo.e2e", "for the class batch. Even when vllm is idle, 100%", "workload0.class0.slo.e2e=10ms")
	s.refused("scenario.slo.tpot", "for the class batch", "scenario.slo.tpot=1ms") // which neither class overrides
}
