package summary

import "testing"

func TestARemedyIsSaidWithoutItsKeys(t *testing.T) {
	for change, want := range map[string]string{
		"max = initial = replicas = 9":              "a fleet of 9",
		"target = 4 and min = 2":                    "a target of 4 and a minimum of 2",
		"fleet.grace = fleet.shutdown_timeout = 2m": "a grace period and a shutdown timeout of 2m",
		"slo.ttft = 3s and max = min = 5":           "“First token within” at 3s and a minimum and a maximum of 5",
	} {
		if got := asWords.Replace(change); got != want {
			t.Errorf("%q is said as %q, want %q", change, got, want)
		}
	}
}
