package autoscale

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/surgeplan/surgeplan/internal/testkit"
)

func TestMain(m *testing.M) { testkit.RunSeeded(m, 300) }

func TestProposals(t *testing.T) {
	for _, c := range []struct {
		metric, target float64
		current, want  int
	}{
		{8.6, 2.15, 3, 4}, {20.166, 5, 4, 4}, // from Kubernetes' replica_calculator_test.go
		{110, 10, 10, 10}, {111, 10, 10, 12}, {90, 10, 10, 10}, {89, 10, 10, 9}, {0, 10, 3, 0},
	} {
		if got := propose(c.metric, c.target, c.current); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

// sizes drives an HPA with one metric a tick, and returns its decisions.
func sizes(h HPA, initial int, metrics []int) (all []int) {
	replicas, now := h.Decide(Signals{Replicas: initial})
	for _, metric := range metrics {
		replicas, now = h.Decide(Signals{Now: now, Replicas: replicas, Concurrency: metric})
		all = append(all, replicas)
	}
	return all
}

func TestBehavior(t *testing.T) {
	h := HPA{Target: 1, Min: 1, Max: 30, DownWindow: 45}
	for name, c := range map[string]struct {
		initial       int
		metrics, want []int
	}{
		"adds four or doubles, up to max":  {1, []int{100, 100, 100, 100}, []int{5, 10, 20, 30}},
		"the opening count is remembered":  {10, []int{3, 3, 3}, []int{10, 10, 3}},
		"falls to the window's highest":    {10, []int{3, 8, 3, 3, 3, 0, 0, 0}, []int{10, 10, 8, 8, 3, 3, 3, 1}},
		"an old proposal never scales up":  {1, []int{100, 1, 1, 1}, []int{5, 5, 5, 1}},
		"a count above max is brought in":  {50, []int{50}, []int{30}},
		"within tolerance nothing changes": {20, []int{22, 18, 18, 18, 18}, []int{20, 20, 20, 20, 20}},
	} {
		if got := sizes(h, c.initial, c.metrics); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}

func TestEqualsLawWithFullHistory(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h := HPA{Target: float64(rapid.IntRange(1, 20).Draw(t, "target")), Min: rapid.IntRange(1, 3).Draw(t, "min"), Max: 40}
		h.DownWindow = float64(rapid.IntRange(0, 200).Draw(t, "window"))
		metrics := rapid.SliceOfN(rapid.IntRange(0, 300), 1, 60).Draw(t, "metrics")
		current, history := 5, []int{5}
		for tick, got := range sizes(h, current, metrics) {
			wanted := int(math.Ceil(float64(metrics[tick]) / h.Target))
			if over := 10 * (metrics[tick] - int(h.Target)*current); max(over, -over) <= int(h.Target)*current {
				wanted = current
			}
			highest := wanted
			for at, old := range history {
				if float64(15*(tick+1-at)) < h.DownWindow {
					highest = max(highest, old)
				}
			}
			history = append(history, wanted)
			if wanted > current {
				current = min(wanted, max(current+4, current*2), h.Max)
			} else {
				current = max(min(current, highest), h.Min)
			}
			if got != current {
				t.Fatalf("tick %d: got %d replicas, want %d", tick, got, current)
			}
		}
	})
}
