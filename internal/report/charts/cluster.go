package charts

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/report/phrase"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/plots"
)

// Cluster stacks the workloads' GPUs of one type against the quota, with the highest priority at the bottom.
func Cluster(c *results.Cluster, g results.ClusterGPU) Chart {
	name := strings.ToUpper(g.GPU)
	s := &plots.Stack{
		Step: c.Step(), Span: c.Span, Origin: "the start", YLabel: name + " GPUs",
		Limit: float64(g.Quota), LimitName: "quota", MarkName: "an SLO is missed for want of GPUs",
	}
	s.Title = name + " GPUs in use, against the quota of " + units.Count(g.Quota)
	if g.Quota == 0 {
		s.Title = name + " GPUs in use, with no quota"
	}
	s.Subtitle = fmt.Sprintf("The mean of each %s. The peak is %s, and the replicas would take %s without a quota.",
		units.Duration(s.Step), units.Count(g.Peak), units.Count(g.Wanted.Peak()))
	if c.Dated {
		s.Origin = phrase.Moment(c, 0)
	}
	byPriority := slices.SortedStableFunc(slices.Values(c.Tenants), func(a, b *results.Tenant) int {
		return cmp.Compare(b.Workload.Priority, a.Workload.Priority)
	})
	for _, t := range byPriority {
		if use, on := t.Use[g.GPU]; on {
			colour := plots.Colour(1 + slices.Index(c.Tenants, t))
			s.Layers = append(s.Layers, plots.StackLayer{Name: t.Workload.Name, Values: c.Means(use), Colour: colour})
			s.Marks = append(s.Marks, marks(t)...)
		}
	}
	if free := c.Free(g); free.Peak() > 0 {
		s.Layers = append(s.Layers,
			plots.StackLayer{Name: "free on a held node", Values: c.Means(free), Colour: plots.Neutral})
	}
	if g.Quota > 0 && g.Wanted.Peak() > g.Quota {
		s.Line = plots.StackLayer{Name: "without a quota", Values: c.Means(g.Wanted)}
	}
	return Chart{Heading: &s.Heading, Plot: s, Data: s.Data, Name: []string{"cluster", g.GPU}}
}

func marks(t *results.Tenant) (all [][2]float64) {
	if !t.Suffers {
		return nil
	}
	for _, s := range t.Shortages() {
		all = append(all, [2]float64{s.From, s.To})
	}
	return all
}
