package plan

import (
	"testing"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/serving"
)

func warningsWith(p *Plan, code diag.Code) (found []string) {
	for _, d := range p.Warnings {
		if d.Code == code {
			found = append(found, d.Message)
		}
	}
	return found
}

// Without the feature, futures of this size are estimated.
func TestAFeatureThatTheFluidLacksIsReplayedAndSaidOnce(t *testing.T) {
	s := queueScenario(t, `generate = { duration = "3h", rate = 3 }`, "confidence=0.8", "strategy.*.replicas=5")
	s.Engines[0].Features.Offload = serving.Offload{KVTokens: 1e6}
	p := testkit.Must(Run(t.Context(), s, Options{Jobs: 2}))
	o, said := p.Workloads[0].Rows[0].Outlook, warningsWith(p, diag.ExactReplays)
	if o.Replayed != o.Futures || len(said) != 1 {
		t.Errorf("%d of %d futures were replayed, and it says %q", o.Replayed, o.Futures, said)
	}
}
