package document

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/report/charts"
	"github.com/surgeplan/surgeplan/internal/report/phrase"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/units"
)

// cluster shows the workloads together under the quota, if there is one.
func (d planWriter) cluster() {
	c := d.Cluster
	if c == nil {
		return
	}
	d.Heading("The workloads together, under the quota")
	lines := phrase.ClusterNaming(c, phrase.Scales)
	d.Lead(lines[0])
	d.Points(lines[1:])
	for _, g := range c.Types {
		if g.Peak > 0 {
			d.Chart(charts.Cluster(c, g))
		}
	}
	d.Table(Tenants(c))
	d.Note("All the workloads were replayed on one clock and one pool of nodes. A replica waits when the quota has " +
		"no room for it, and is preempted when a higher priority needs its GPUs. The smallest quota is for the " +
		"traffic as it was given, with no room for growth or for a busier week.")
	d.Table(shortages(c))
}

// Tenants has a line for each workload of a cluster.
func Tenants(c *results.Cluster) Table {
	t := newTable("nrnrrrrl", "Workload", "Priority", "Runs", "In SLO", "Alone", "GPU-hours waited", "Preempted", "SLO")
	for _, one := range c.Tenants {
		verdict := "met"
		if !one.Meets() {
			verdict = "MISSED"
		}
		t.Rows = append(t.Rows, Row{Strong: one.Suffers, Cells: []string{
			one.Workload.Name, fmt.Sprint(one.Workload.Priority), one.Label(),
			units.Attained(one.Run.Requests.Attainment()), units.Attained(one.Alone.Requests.Attainment()),
			units.Number(one.Waited / units.Hour), units.Count(one.Preempted), verdict,
		}})
	}
	return t
}

func shortages(c *results.Cluster) Table {
	const mostShown = 7 // one for each day of a week
	t := newTable("nlrrr", "Short of GPUs", "From", "For", "Requests", "Missed the SLO")
	for _, one := range c.Sufferers() {
		worst, count := one.WorstShortages(mostShown)
		for _, s := range worst {
			t.Add(one.Workload.Name, phrase.Moment(c, s.From), units.Duration(s.To-s.From),
				units.Count(s.Offered), units.Count(s.Missed))
		}
		if count > len(worst) {
			t.Rows[len(t.Rows)-1].Detail = "results.json has " + units.Plural(count-len(worst), "more time") + "."
		}
	}
	return t
}

// quotas says at which points of a sweep the workloads fit together, since its winners are those of each alone.
func (d sweepWriter) quotas() {
	t := newTable("nlnnlr", "Point", "Quota", "Misses the SLO", "Retuned", "Smallest quota", "Budget")
	for _, p := range d.Sweep.Points {
		if p.Quota == nil {
			continue
		}
		verdict, budget := "holds", "-"
		if !p.Quota.Holds {
			verdict = "TOO SMALL"
		}
		if p.Budget != nil {
			budget = d.Currency.Amount(p.Cost().Expected())
		}
		var smallest []string
		for _, gpu := range slices.Sorted(maps.Keys(p.Quota.Smallest)) {
			smallest = append(smallest, units.Count(p.Quota.Smallest[gpu])+" x "+strings.ToUpper(gpu))
		}
		t.Add(d.Name(p), verdict, strings.Join(p.Quota.Suffer, ", "), strings.Join(p.Quota.Retuned, ", "),
			strings.Join(smallest, ", "), budget)
	}
	if t.Rows != nil {
		d.Heading("The workloads together, under the quota")
		d.Table(t)
	}
}
