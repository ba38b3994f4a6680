package simcore_test

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/simcore/exact"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/sim/autoscale"
)

// underQuota gives each pool its priority.
func underQuota(gpus int, priorities []int, pools ...exact.Pool) []exact.Pool {
	for i := range pools {
		quota := map[string]int{"h100": gpus, "": gpus}
		pools[i].Config.Cluster.Share = &simcore.Share{Quota: quota, Tenant: i, Priority: priorities[i]}
	}
	return pools
}

func TestPreemptionOnWorkedExamples(t *testing.T) {
	own, eight := simcore.Nodes{}, simcore.Nodes{GPUs: 8}
	busy := lasting(50, 100) // until 150 s
	for name, c := range map[string]struct {
		pools     []exact.Pool
		pending   []float64 // replica-seconds
		preempted []int
	}{
		// The victim drains until 150 s, and has its GPUs back at 600 s.
		"a higher priority waits out the drain": {
			underQuota(2, []int{0, 1}, scheduled(2, steps(0, 1), own, busy), scheduled(2, steps(0, 0, 100, 1, 600, 0), own)),
			[]float64{500, 50}, []int{1, 0},
		},
		"an equal priority never preempts": {
			underQuota(2, []int{1, 1}, scheduled(2, steps(0, 1), own), scheduled(2, steps(0, 0, 100, 1, 600, 0), own)),
			[]float64{0, 500}, []int{0, 0},
		},
		"small nodes give way to a large one": {
			underQuota(5, []int{0, 1}, scheduled(1, steps(0, 4), own), scheduled(4, steps(0, 0, 100, 1), own)),
			[]float64{3 * 900, 0}, []int{3, 0},
		},
		"nobody is stopped for a replica that would still not fit, and it blocks nobody": {
			underQuota(4, []int{2, 0, 1},
				scheduled(1, steps(0, 1), own), scheduled(1, steps(0, 1, 500, 3), own), scheduled(4, steps(0, 0, 100, 1), own)),
			[]float64{0, 0, 900}, []int{0, 0, 0},
		},
		"the lowest priority goes first": {
			underQuota(8, []int{0, 1, 2},
				scheduled(2, steps(0, 2), eight), scheduled(2, steps(0, 2), eight), scheduled(2, steps(0, 0, 100, 1), eight)),
			[]float64{900, 0, 0}, []int{1, 0, 0},
		},
		// Both nodes hold 6 GPUs of the highest priority. The 4 that are left over lie on two nodes.
		"a replica needs its room on one node": {
			underQuota(16, []int{2, 0, 1},
				scheduled(6, steps(0, 2), eight), scheduled(2, steps(0, 2), eight), scheduled(4, steps(0, 0, 100, 1), eight)),
			[]float64{0, 0, 900}, []int{0, 0, 0},
		},
		// Alone, the 2 free GPUs and the first to drain would go back to the victim.
		"room is kept while the last victim drains": {
			underQuota(8, []int{0, 1}, scheduled(2, steps(0, 3), eight, busy), scheduled(8, steps(0, 0, 100, 1), eight)),
			[]float64{3 * 900, 50}, []int{3, 0},
		},
		"an empty node is given back early": {
			underQuota(4, []int{0, 0},
				scheduled(2, steps(0, 2, 50, 0), simcore.Nodes{IdleTimeout: 600}), scheduled(4, steps(0, 0, 100, 1), own)),
			[]float64{0, 0}, []int{0, 0},
		},
		"the longest wait ends first": {
			underQuota(2, []int{0, 0, 0},
				scheduled(2, steps(0, 1, 500, 0), own), scheduled(2, steps(0, 0, 200, 1), own), scheduled(2, steps(0, 0, 100, 1), own)),
			[]float64{0, 800, 400}, []int{0, 0, 0},
		},
	} {
		r := together(c.pools...)
		for i, got := range r.Pools {
			testkit.Near(t, name, got.Seconds.Pending, c.pending[i], 1e-6)
			if got := r.Sharing["h100"].Preempted[i]; got != c.preempted[i] {
				t.Errorf("%s: pool %d lost %d replicas, want %d", name, i, got, c.preempted[i])
			}
		}
	}
}

// With replicas of one size that leave at once, each pool must always hold what the higher priorities leave it.
func TestAQuotaIsHandedOutInOrderOfPriority(t *testing.T) {
	checkPools(t, func(t *rapid.T) {
		quota := rapid.IntRange(1, 12).Draw(t, "replicas")
		nodes := simcore.Nodes{GPUs: rapid.SampledFrom([]int{0, 2}).Draw(t, "node")}
		priorities := rapid.Permutation([]int{0, 1, 2}).Draw(t, "priorities")
		var pools []exact.Pool
		var wanted [][]int // by pool, in each 200 s
		for range priorities {
			sizes := rapid.SliceOfN(rapid.IntRange(0, 6), 5, 5).Draw(t, "sizes")
			var schedule autoscale.Schedule
			for i, size := range sizes {
				schedule = schedule.Then(float64(200*i), size)
			}
			pools, wanted = append(pools, scheduled(2, schedule, nodes)), append(wanted, sizes)
		}
		r := together(underQuota(2*quota, priorities, pools...)...)
		for step := range 5 {
			left := quota
			for priority := 2; priority >= 0; priority-- {
				i := slices.Index(priorities, priority)
				want := min(left, wanted[i][step])
				left -= want
				if got := liveAt(r.Pools[i], float64(200*step+1)); got != want {
					t.Fatalf("at %d s pool %d has %d replicas, want %d", 200*step, i, got, want)
				}
			}
		}
	})
}

func TestAQuotaOfGPUsHoldsUnderFailuresAndTheLedgersBalance(t *testing.T) {
	preempted := 0
	checkPools(t, func(t *rapid.T) {
		pools, span := drawPools(t)
		quota := rapid.IntRange(1, 32).Draw(t, "gpus")
		priorities := rapid.SliceOfN(rapid.IntRange(0, 2), len(pools), len(pools)).Draw(t, "priorities")
		results := testkit.Must(exact.RunPools(underQuota(quota, priorities, pools...), span))
		var billed float64
		for i, r := range results.Pools {
			checkPool(t, pools[i], r)
			billed += r.Seconds.Billed * float64(pools[i].Config.Profile.GPUs)
			preempted += results.Sharing[""].Preempted[i]
			checkHeld(t, r, pools, results)
		}
		if peak, nodes := results.Sharing[""].Held.Peak(), results.Clusters[""].GPUSeconds; peak > quota || math.Abs(billed-nodes) > 1e-4 {
			t.Fatalf("a peak of %d GPUs under %d; the pools are billed %v, and the nodes %v", peak, quota, billed, nodes)
		}
	})
	if preempted < 20 {
		t.Errorf("the cases are too easy: %d replicas were preempted", preempted)
	}
}

// checkHeld counts the replicas' GPUs from the pools' own histories, at each time that one of them changed.
func checkHeld(t *rapid.T, of *stats.Result, pools []exact.Pool, results *exact.Results) {
	for _, change := range of.Changes {
		used, held := 0, 0
		for i, p := range pools {
			used += liveAt(results.Pools[i], change.At) * p.Config.Profile.GPUs
		}
		for _, step := range results.Sharing[""].Held {
			if step.At <= change.At {
				held = step.GPUs
			}
		}
		if used > held {
			t.Fatalf("at %v s replicas hold %d GPUs, and their nodes %d", change.At, used, held)
		}
	}
}
