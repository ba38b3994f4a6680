package summary

import "testing"

func TestARemedyNamesThePagesFieldsAndNoKey(t *testing.T) {
	const want = "“First token within” at 3s and the minimum of replicas (decode pool) at 5"
	if got := inWords("slo.ttft = 3s and decode.min = 5"); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
