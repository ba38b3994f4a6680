package phrase

import (
	"fmt"
	"strings"

	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/units"
)

// Cluster says whether the workloads fit their quota, and then who suffers or was retuned. It is empty without one.
func Cluster(c *results.Cluster) []string { return ClusterNaming(c, SettingsWithMax) }

// ClusterNaming is Cluster with another way to word a row's settings.
func ClusterNaming(c *results.Cluster, settings func(*results.Row) string) (lines []string) {
	if c == nil {
		return nil
	}
	lines = append(lines, clusterVerdict(c))
	for _, t := range c.Sufferers() {
		lines = append(lines, suffering(c, t))
	}
	for _, t := range c.Retuned() {
		lines = append(lines, retuned(t, settings))
	}
	return lines
}

func clusterVerdict(c *results.Cluster) string {
	quota := eachLimitedGPU(c, func(g results.ClusterGPU) int { return g.Quota })
	smallest := eachLimitedGPU(c, func(g results.ClusterGPU) int { return g.Smallest })
	if !c.Holds() {
		return fmt.Sprintf("The quota of %s is TOO SMALL: the SLO is missed for %s. "+
			"The smallest quota that holds for all is %s.",
			quota, strings.Join(results.TenantNames(c.Sufferers()), ", "), smallest)
	}
	verdict := "The quota of " + quota + " holds for every workload"
	if c.WouldSuffer != nil {
		verdict += ", but only after retuning: otherwise the SLO is missed for " + strings.Join(c.WouldSuffer, ", ")
	}
	if missing := c.MissAnyway(); len(missing) > 0 {
		verdict += ". The SLO is still missed for " + strings.Join(results.TenantNames(missing), ", ") +
			", for other reasons"
	}
	peak := eachLimitedGPU(c, func(g results.ClusterGPU) int { return g.Peak })
	return fmt.Sprintf("%s. The peak is %s, and the smallest quota for these settings is %s.", verdict, peak, smallest)
}

func eachLimitedGPU(c *results.Cluster, count func(results.ClusterGPU) int) string {
	var parts []string
	for _, g := range c.Types {
		if g.Quota > 0 {
			parts = append(parts, units.Count(count(g))+" x "+strings.ToUpper(g.GPU))
		}
	}
	return strings.Join(parts, " and ")
}

func suffering(c *results.Cluster, t *results.Tenant) string {
	const mostNamed = 2
	text := fmt.Sprintf("%s (priority %d) has %s of requests in the SLO, against %s alone",
		t.Workload.Name, t.Workload.Priority,
		units.Attained(t.Run.Requests.Attainment()), units.Attained(t.Alone.Requests.Attainment()))
	if !t.Workload.SLO.AllowsHour(t.Run.WorstHour) {
		text += ", and " + units.Attained(t.Run.WorstHour) + " in its worst hour"
	}
	worst, count := t.WorstShortages(mostNamed)
	var times []string
	for _, s := range worst {
		times = append(times, Period(c, s))
	}
	switch {
	case count > len(worst):
		text += fmt.Sprintf(". It is short of GPUs %d times, and worst %s", count, strings.Join(times, " and "))
	case count > 0:
		text += ". It is short of GPUs " + strings.Join(times, " and ")
	}
	return text + "."
}

func retuned(t *results.Tenant, settings func(*results.Row) string) string {
	money := t.Workload.Currency
	text := fmt.Sprintf("Run %s on %s (%s), in place of %s (%s). Alone, that changes its year by %s",
		t.Workload.Name, t.Label(), settings(t.Row), t.Own.Label(), settings(t.Own),
		money.Change(t.Expected().Whole()-t.Own.Expected().Whole()))
	if !t.Confident() {
		text += ", and leaves only a " + Row(t.Row).Chance + " chance of meeting the SLO"
	}
	return text + "."
}

// SettingsWithMax sums up a row's settings, with the max that a quota may have lowered.
func SettingsWithMax(r *results.Row) string {
	if pools := r.Pools(); pools != nil {
		return "prefill: " + SettingsWithMax(pools[0]) + "; decode: " + SettingsWithMax(pools[1])
	}
	if r.Static() || !r.Settings.GivenMax {
		return r.Settings.Summary()
	}
	return fmt.Sprintf("%s, max %d", r.Settings.Summary(), r.Settings.Max)
}

// Period reads as in "it is short of GPUs ...".
func Period(c *results.Cluster, s results.Shortage) string {
	if s.From == 0 && s.To == c.Span {
		return "throughout"
	}
	return "for " + units.Duration(s.To-s.From) + " from " + Moment(c, s.From)
}

// Moment writes a second on a cluster's clock: as a date if the traffic has one, and else by the day.
func Moment(c *results.Cluster, seconds float64) string {
	clock := "15:04"
	if c.Step() < units.Minute {
		clock = "15:04:05"
	}
	if c.Dated {
		return c.At(seconds).Format("Mon 2 Jan 2006 " + clock + " UTC")
	}
	return fmt.Sprintf("%s on day %d", c.At(seconds).Format(clock), int(seconds/units.Day)+1)
}
