package plan

import (
	"fmt"
	"testing"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/scenario/load"
)

// One request is served at a time, so each latency follows from the profile: a step takes 10 ms, and a prompt token 0.1.
func TestServingFeaturesReachAPlansRows(t *testing.T) {
	profile := testkit.Write(t, "p.toml", `gpu = "h100"
gpus = 1
step = { base_ms = 10, per_prefill_token_ms = 0.1 }
limits = { max_sequences = 1, max_batch_tokens = 8192, kv_tokens = 2500 }`)
	text := fmt.Appendf(nil, `slo = { ttft = "5m", tpot = "1s" }
strategy = [{ name = "s", kind = "static", replicas = 1 }]
engine = [
  { name = "drafts", profile = '%s', speculation = { tokens = 3, acceptance = 0.7, draft = "1ms" } },
  { name = "offload", profile = '%[1]s', offload = { kv_tokens = 100000, tokens_per_second = 100000 } },
  { name = "grammar", profile = '%[1]s', constrained = { per_step = "4ms" } },
]
[[workload]]
generate = { duration = "5h", rate = 0.1 }
input_tokens = 2000
output_tokens = 400
prefix_tokens = 1900
prefix_count = 10
prefix_skew = 0
constrained = 0.25
`, profile)
	w, _, _ := planned(t, testkit.Must(load.Text("s.toml", text, nil)).Spec)
	rows := map[string]*results.Row{}
	for _, r := range w.Rows {
		rows[r.Engine.Name] = r
	}
	drafts, offload, grammar := rows["drafts"], rows["offload"], rows["grammar"]
	testkit.Near(t, "TPOT with drafts", 1000*drafts.Run.TPOT.Mean, (10+3*0.1+3)/2.533, 0.01)
	testkit.Near(t, "tokens a step", float64(drafts.Speculated().TokensPerStep), 2.533, 0.01)
	testkit.Near(t, "TPOT with a grammar", 1000*grammar.Run.TPOT.Mean, 10+0.25*4, 0.01)
	// The GPU keeps only the last prompt, so nine prefixes in ten are loaded.
	testkit.Near(t, "prefix hits", offload.Shares().PrefixHits, 0.95, 0.01)
	testkit.Near(t, "loaded", float64(offload.Offloaded().Share), 0.9*0.95, 0.04)
	// A request takes 0.19 s of prefill and 399 steps.
	gain := drafts.Engine.Capacity.RequestRate / grammar.Engine.Capacity.RequestRate
	testkit.Near(t, "the sustained rate's gain", gain, (0.19+399*0.011)/(0.19+399*0.00525), 0.05)
}
