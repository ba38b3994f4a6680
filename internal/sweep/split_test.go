package sweep

import (
	"testing"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/scenario/load"
)

func TestAColdStartReachesEveryPool(t *testing.T) {
	base := testkit.Must(load.Text("s.toml", []byte(`
workload = [{ generate = { duration = "1m", rate = 1 }, input_tokens = 10, output_tokens = 10 }]
[[engine]]
profile = "llama-70b-fp8-h200-vllm"
cold_start = "10s"
[[engine]]
prefill = { profile = "llama-70b-fp8-h200-vllm", cold_start = "10s" }
decode = { profile = "llama-70b-fp8-h200-vllm", cold_start = { weights = "10s" } }
`), nil))
	for value, want := range map[string]float64{"5m": 300, "3x": 30} {
		var v variation
		if err := v.set("cold_start", value); err != nil {
			t.Fatal(err)
		}
		pools := testkit.Must(v.apply(base)).Pools()
		for _, pool := range pools[:2] {
			testkit.Near(t, value, pool.Profile.ColdStart.Total(), want, 0)
		}
		if start := pools[2].Profile.ColdStart; start.Total() != want && start.Weights != want {
			t.Errorf("%s gives the decode pool %+v", value, start)
		}
	}
}
