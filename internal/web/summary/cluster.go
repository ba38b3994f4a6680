package summary

import (
	"fmt"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/report/charts"
	"github.com/surgeplan/surgeplan/internal/report/phrase"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/internal/units"
)

// Cluster is the workloads as they run together under a quota.
type Cluster struct {
	Holds     bool
	Verdict   string
	Ahead     []string // when the quota runs out; the budget fills it in
	Points    []string
	Timelines []*Timeline // one for each type of GPU
}

// cluster also gives each workload the card of what it runs beside the others, so it needs them summed up first.
func (s *Summary) cluster(c *results.Cluster) *Cluster {
	if c == nil {
		return nil
	}
	lines := phrase.Cluster(c)
	out := &Cluster{Holds: c.Holds(), Verdict: lines[0], Points: lines[1:]}
	for _, g := range c.Types {
		out.Timelines = append(out.Timelines, s.timeline("cluster", gpuTimeline(c, g, len(out.Timelines))))
	}
	for _, t := range c.Tenants {
		card := &s.named(t.Workload.Name).Card
		if t.Retuned() {
			*card = rowCard("Retuned to fit the quota", t.Row)
		}
		if t.Suffers {
			card.Holds = false
			card.Verdict = "Misses the SLO for want of GPUs: " +
				units.Attained(t.Run.Requests.Attainment()) + " of requests are in time"
		}
	}
	return out
}

func gpuTimeline(c *results.Cluster, g results.ClusterGPU, index int) *Timeline {
	name := strings.ToUpper(g.GPU)
	t := &Timeline{
		Key: fmt.Sprint(index), Title: name + " GPUs in use", Unit: "GPUs", MarkName: "shortage",
		Subtitle: fmt.Sprintf("The peak is %s. Without a quota, the replicas would take %s.",
			units.Count(g.Peak), units.Count(g.Wanted.Peak())),
		clock: clock{span: c.Span},
	}
	if c.Dated {
		t.clock.start = c.Start
	}
	t.markShortages(c, g)
	t.series = func(from, to, step float64) (all []Series) {
		add := func(name string, style Style, colour string, gpus stats.GPUSteps) {
			all = append(all, Series{name, style, colour, meansBetween(gpus, from, to, step)})
		}
		for i, tenant := range c.Tenants {
			if use, on := tenant.Use[g.GPU]; on {
				add(tenant.Workload.Name, Area, charts.EngineColour(i).Hex(), use)
			}
		}
		if free := c.Free(g); free.Peak() > 0 {
			add("free on a held node", Area, grey, free)
		}
		if g.Quota > 0 && g.Wanted.Peak() > g.Quota {
			add("without a quota", Line, ink, g.Wanted)
		}
		if g.Quota > 0 {
			add("quota", Limit, ink, stats.GPUSteps{{GPUs: g.Quota}})
		}
		return all
	}
	return t
}

// markShortages shades the times in which a workload on a type of GPU misses its SLO for want of GPUs.
func (t *Timeline) markShortages(c *results.Cluster, g results.ClusterGPU) {
	var mostMissed int64
	for _, tenant := range c.Sufferers() {
		if _, on := tenant.Use[g.GPU]; !on {
			continue
		}
		for _, shortage := range tenant.Shortages() {
			if shortage.Missed > mostMissed {
				mostMissed, t.Worst = shortage.Missed, len(t.Marks)
			}
			t.Marks = append(t.Marks, [2]float64{shortage.From, shortage.To})
		}
	}
}

func meansBetween(gpus stats.GPUSteps, from, to, step float64) []float64 {
	shifted := slices.Clone(gpus)
	for i := range shifted {
		shifted[i].At = min(max(0, shifted[i].At-from), to-from)
	}
	return shifted.Means(step, to-from)
}
