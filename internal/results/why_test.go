package results

import "testing"

func TestTheReasonForAMissCanBeToldWithoutKeys(t *testing.T) {
	for why, want := range map[string]string{
		"It is held to max = 4.":   "It is held by the maximum of replicas at 4.",
		"with max = min = 6":       "with the maximum of replicas and the minimum of replicas at 6",
		"with decode.target = 8":   "with the autoscaler's target (decode pool) at 8",
		"with slo.e2e = 90s, or x": "with the deadline at 90s, or x",
	} {
		if got := (&Row{Why: why}).WhyInWords(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
