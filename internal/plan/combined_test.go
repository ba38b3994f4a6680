package plan

import (
	"strings"
	"testing"
)

func TestASplitRowSaysWhichClassMisses(t *testing.T) {
	const traffic = `input_tokens = 2000, output_tokens = 200, generate = { duration = "1m", rate = 4 }`
	row := planSplit(t, "h100", "", "strategy.s.replicas=1", `workload=[{ name = "w", mix = [`+
		`{ name = "high", priority = 1, slo = { ttft = "1h", tpot = "1s" }, `+traffic+` }, { name = "low", `+traffic+` }] }]`,
	).Workloads[0].Rows[0]
	if row.MeetsSLO || !strings.Contains(row.Why, "class low") || !strings.Contains(row.Why, "prefill pool") {
		t.Errorf("the row misses because %q", row.Why)
	}
}

func TestNoMoreThanAllRequestsAreSkippedInTwoPools(t *testing.T) {
	row := planSplit(t, "h100", "", "strategy.s.replicas=1", "workload.w.generate.duration=5m",
		"workload.w.generate.rate=2", "workload.w.adapters={ count = 1000, skew = 0 }",
		`engine.split.lora={ slots = 1, load = "1ms" }`,
	).Workloads[0].Rows[0]
	if use := row.Adapters(); use.Skipped <= row.Run.Requests.Offered || use.SkippedShare > 1 {
		t.Errorf("%+v of %d requests", use, row.Run.Requests.Offered)
	}
}
