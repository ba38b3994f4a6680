package autoscale

import "testing"

// The first two are llm-d's token-aware triggers: 1.5 s of a replica that prefills 15,928 tokens a second, and 0.8 of
// a KV cache. The third has the figures of its weighted rate.
func TestWorkedCasesOfLLMDsTriggers(t *testing.T) {
	for name, c := range map[string]struct {
		target, value float64
		want          int
	}{
		"prefill":       {1.5 * 15_928, 60_000, 3},
		"decode":        {0.8, 3.4, 5},
		"weighted rate": {14_619, 4 * (8192 + OutputWeight*128), 3},
	} {
		m := Metric{Type: AverageValue, Target: c.target}
		if got, _ := m.propose(sample{value: c.value}, Replicas{Asked: 1, Ready: 1}, tenPercent); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}
