package plan

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/quota"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/workers"
)

// This file chooses which autoscalers to tune again under a quota, and how many replicas to allow each.

// scaler is a workload's best autoscaler, which could be tuned again to hold fewer GPUs.
type scaler struct {
	workload int
	row      *results.Row
	pools    []poolSize // one, unless its engine is split
}

// poolSize is the replicas of one pool: the least that any strategy needs at its peak, and what this one takes.
type poolSize struct {
	gpu          string
	replicaGPUs  int
	fewest, peak int
}

// retuning is a way to tune a scaler again.
type retuning struct {
	scaler
	most     []int // the replicas of each pool; nil to tune it for the fewest GPU-hours instead
	tailored bool
}

// scalers finds those on a GPU with a quota. One that gives every setting, max included, is held as it is.
func (s *sharing) scalers(ctx context.Context) (all []scaler, err error) {
	limited := func(r *results.Row) bool { return s.limits[strings.ToLower(r.Engine.Profile.GPU)] > 0 }
	free := func(r *results.Row) bool {
		return !r.Static() && r.Strategy.Tunes() || followsMetrics(r) && !r.Strategy.GivenMax
	}
	for i, w := range s.Workloads {
		best := slices.IndexFunc(w.Rows, func(r *results.Row) bool {
			return r.Rank() > 0 && slices.ContainsFunc(r.EachPool(), free)
		})
		if best >= 0 && slices.ContainsFunc(w.Rows[best].EachPool(), limited) {
			all = append(all, scaler{workload: i, row: w.Rows[best]})
		}
	}
	return all, workers.Each(ctx, len(all), func(ctx context.Context, i int) error {
		one := &all[i]
		fewest, err := s.candidates[one.row].FewestReplicas(ctx)
		if err != nil {
			return err
		}
		for p, pool := range one.row.EachPool() {
			size := poolSize{
				gpu: strings.ToLower(pool.Engine.Profile.GPU), replicaGPUs: pool.Engine.Profile.GPUs,
				peak: len(pool.Run.Levels) - 1,
			}
			size.fewest = size.peak
			if free(pool) && limited(pool) {
				size.fewest = min(size.peak, max(fewest[p], pool.Strategy.Min+pool.Settings.Pool.Spare))
			}
			one.pools = append(one.pools, size)
		}
		return nil
	})
}

// followsMetrics is false for a schedule, whose entries would contradict a lower max.
func followsMetrics(r *results.Row) bool { return len(r.Settings.Traits().Metrics) > 0 }

// cappedAt holds each pool to some replicas. It is not ok if that lowers no pool's peak.
func (one scaler) cappedAt(most func(index int, pool poolSize) int) (r retuning, ok bool) {
	r.scaler = one
	for i, pool := range one.pools {
		r.most = append(r.most, max(pool.fewest, min(most(i, pool), pool.peak)))
		ok = ok || r.most[i] < pool.peak
	}
	return r, ok
}

// divide gives each recommended autoscaler the fewest replicas that it needs, and a part of what is then left of the
// quota, in proportion to what it would take beyond them. It does so for each type of GPU on which that is possible,
// and on which a workload suffers.
func (s *sharing) divide(own *quota.Outcome, scalers []scaler) (shares []retuning) {
	peaks, beyond, short := map[string]int{}, map[string]int{}, map[string]bool{}
	for w, o := range own.Choice {
		for _, pool := range o.PoolRuns(o.Alone) {
			peaks[pool.GPU] += pool.Use().Peak()
			short[pool.GPU] = short[pool.GPU] || own.Suffers[w]
		}
	}
	scalers = slices.DeleteFunc(slices.Clone(scalers), func(one scaler) bool { return one.row.Rank() != 1 })
	for _, one := range scalers {
		for _, pool := range one.pools {
			beyond[pool.gpu] += (pool.peak - pool.fewest) * pool.replicaGPUs
		}
	}
	share := func(_ int, pool poolSize) int {
		left := s.limits[pool.gpu] - (peaks[pool.gpu] - beyond[pool.gpu])
		if left < 0 || !short[pool.gpu] || pool.peak == pool.fewest {
			return pool.peak
		}
		return pool.fewest + (pool.peak-pool.fewest)*left/beyond[pool.gpu]
	}
	for _, one := range scalers {
		if r, ok := one.cappedAt(share); ok {
			r.tailored = true
			shares = append(shares, r)
		}
	}
	return shares
}

// leanest holds each autoscaler to the size of a static fleet. It also tunes one for GPU-hours where cheap reserved
// hours may have led it to keep idle replicas, which another workload could use.
func (s *sharing) leanest(scalers []scaler) (all []retuning) {
	discounted := func(e *scenario.Engine) bool { return e.Price.Lowest(false) < e.Price.OnDemand }
	for _, one := range scalers {
		if r, ok := one.cappedAt(one.staticSize); ok {
			all = append(all, r)
		}
		cheap := len(one.row.Workload.Paid) > 0 || slices.ContainsFunc(one.row.Engine.Pools(), discounted)
		if cheap && one.row.Strategy.Tunes() && !s.isLargeCluster() {
			all = append(all, retuning{scaler: one})
		}
	}
	return all
}

// staticSize is the replicas of one pool of a static fleet that reaches the confidence.
func (one scaler) staticSize(index int, pool poolSize) int {
	const forFutures = 1.25 // a round figure, for a scenario with no static strategy
	if r := one.staticRow(); r != nil {
		return r.EachPool()[index].Settings.Min
	}
	if one.row.Workload.Confidence == 0 {
		return pool.fewest
	}
	return int(math.Ceil(forFutures * float64(pool.fewest)))
}

// staticRow returns the tuned static fleet of the same engine, if one could be recommended.
func (one scaler) staticRow() *results.Row {
	for _, r := range one.row.Workload.Rows {
		if r.Engine == one.row.Engine && r.Static() && r.Strategy.Tunes() && r.Rank() > 0 {
			return r
		}
	}
	return nil
}
