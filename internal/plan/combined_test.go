package plan

import (
	"fmt"
	"strings"
	"testing"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/serving"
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

func TestAdviceRaisesTwoShortPoolsByNoMoreThanTuningWould(t *testing.T) {
	testkit.Long(t)
	busy := "workload.w.generate.rate=6"
	tuned := planSplit(t, "h100", "", busy).Workloads[0].Rows[0]
	remedies := planSplit(t, "h100", "", busy, "strategy.s.replicas=1").Workloads[0].Rows[0].Remedies
	last := remedies[len(remedies)-1]
	pools := tuned.Settings.Pools()
	want := fmt.Sprintf("prefill.replicas = %d and decode.replicas = %d", pools[0].Min, pools[1].Min)
	if !last.MeetsSLO || last.Change != want {
		t.Errorf("the advice is %q, not %q", last.Change, want)
	}
}

func TestAQuickPlanSaysThatItCouldNotEstimate(t *testing.T) {
	s := queueScenario(t, `generate = { duration = "1m", rate = 3 }`, "strategy.*.replicas=5")
	s.Engines[0].Features.Offload = serving.Offload{KVTokens: 1e6}
	if said := warningsWith(testkit.Must(Run(t.Context(), s, Options{Quick: true})), diag.ExactReplays); len(said) != 1 {
		t.Errorf("it says %q", said)
	}
}
