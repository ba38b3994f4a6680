package results

import (
	"cmp"
	"slices"
	"time"

	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/internal/units"
)

// Cluster is the workloads as they run together, on one clock and under the quota.
type Cluster struct {
	Start   time.Time
	Dated   bool // or else Start is only an assumed Monday
	Span    float64
	Types   []ClusterGPU // by name
	Tenants []*Tenant    // in the order of the workloads
	// WouldSuffer names the workloads that miss their SLO if each runs what it would alone.
	WouldSuffer []string
}

// ClusterGPU is one type of GPU in a Cluster.
type ClusterGPU struct {
	GPU   string // in lower case
	Quota int    // zero for none
	// Smallest is the lowest quota that was found to hold for every workload. It is zero without a quota, or if no
	// workload runs on the type.
	Smallest int
	Peak     int            // of Held
	Held     stats.GPUSteps // by the nodes, whether or not a replica is on them
	Wanted   stats.GPUSteps // by the replicas of what each workload would run alone, with no quota
}

// Tenant is one workload in a Cluster.
type Tenant struct {
	*Row                    // what it runs
	Own       *Row          // what it would run alone
	Run       *stats.Result // beside the others, on the cluster's clock
	Alone     *stats.Result // the same settings on the same clock, with no quota
	Use       map[string]stats.GPUSteps
	Waited    float64 // GPU-seconds that it asked for, and could not have
	Preempted int     // replicas
	Suffers   bool    // it misses its SLO for want of GPUs
}

// Holds reports that no workload suffers. It is true without a quota.
func (c *Cluster) Holds() bool { return c == nil || len(c.Sufferers()) == 0 }

// Sufferers returns the workloads that miss their SLO for want of GPUs.
func (c *Cluster) Sufferers() []*Tenant { return c.tenants(func(t *Tenant) bool { return t.Suffers }) }

// MissAnyway returns the workloads that miss their SLO, though not for want of GPUs.
func (c *Cluster) MissAnyway() []*Tenant {
	return c.tenants(func(t *Tenant) bool { return !t.Suffers && !t.Meets() })
}

// Retuned returns the workloads that run something other than they would alone.
func (c *Cluster) Retuned() []*Tenant { return c.tenants((*Tenant).Retuned) }

func (c *Cluster) tenants(keep func(*Tenant) bool) []*Tenant {
	return slices.DeleteFunc(slices.Clone(c.Tenants), func(t *Tenant) bool { return !keep(t) })
}

// TenantNames lists workloads' names.
func TenantNames(tenants []*Tenant) (names []string) {
	for _, t := range tenants {
		names = append(names, t.Workload.Name)
	}
	return names
}

// Retuned reports that the workload runs something other than it would alone.
func (t *Tenant) Retuned() bool { return t.Row != t.Own }

// Meets reports whether the workload keeps its SLO beside the others.
func (t *Tenant) Meets() bool { return t.Run.Meets(t.Workload.SLO) }

// Shortage is a time in which a workload missed more requests than it does alone.
type Shortage struct {
	From    float64 `json:"from_seconds"` // on the cluster's clock
	To      float64 `json:"to_seconds"`
	Offered int64   `json:"requests"`
	Missed  int64   `json:"missed"`
}

// Shortages returns them in order. A bin counts if the extra misses alone would break the SLO's attainment in it,
// and bins are joined across short gaps.
func (t *Tenant) Shortages() (all []Shortage) {
	if t.Waited == 0 {
		return nil
	}
	step := t.Run.Timeline.Step
	gap := max(step, min(30*units.Minute, t.Run.Span/20))
	var since Shortage // the bins after the last that counted
	for i, bin := range t.Run.Timeline.Bins {
		since.Offered += bin.Offered
		since.Missed += bin.Missed
		if t.Workload.SLO.Allows(bin.Missed-t.Alone.Timeline.Bins[i].Missed, bin.Offered) {
			continue
		}
		from, to := float64(i)*step, min(t.Run.Span, float64(i+1)*step)
		if len(all) == 0 || from-all[len(all)-1].To > gap {
			all = append(all, Shortage{From: from})
			since = Shortage{Offered: bin.Offered, Missed: bin.Missed}
		}
		last := &all[len(all)-1]
		last.To = to
		last.Offered += since.Offered
		last.Missed += since.Missed
		since = Shortage{}
	}
	return all
}

// WorstShortages returns up to some of them, the one with the most misses first, and how many there are in all.
func (t *Tenant) WorstShortages(most int) (worst []Shortage, count int) {
	all := t.Shortages()
	slices.SortStableFunc(all, func(a, b Shortage) int { return cmp.Compare(b.Missed, a.Missed) })
	return all[:min(most, len(all))], len(all)
}

// At returns the date of a second on the cluster's clock.
func (c *Cluster) At(seconds float64) time.Time { return c.Start.Add(units.ToDuration(seconds)).UTC() }

// Step is the length of the bins in which use is shown.
func (c *Cluster) Step() float64 { return c.Tenants[0].Run.Timeline.Step }

// Means returns the mean of some GPUs in each bin, to a thousandth of a GPU.
func (c *Cluster) Means(gpus stats.GPUSteps) []float64 {
	means := gpus.Means(c.Step(), c.Span)
	for i := range means {
		means[i] = float64(int64(means[i]*1000+1e-6)) / 1000 // downwards, so that parts never pass their whole
	}
	return means
}

// Free returns the GPUs of a type that lie on a held node, and that no replica has.
func (c *Cluster) Free(g ClusterGPU) stats.GPUSteps {
	parts := []stats.GPUSteps{g.Held}
	for _, t := range c.Tenants {
		taken := slices.Clone(t.Use[g.GPU])
		for i := range taken {
			taken[i].GPUs *= -1
		}
		parts = append(parts, taken)
	}
	return stats.SumSteps(parts...)
}
