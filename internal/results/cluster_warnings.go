package results

import (
	"fmt"
	"math"
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/units"
)

// SetCluster takes the workloads' run together, and warns of what it shows.
func (p *Plan) SetCluster(c *Cluster) {
	p.Cluster = c
	p.Rebudget()
	// warn puts a share of some workloads' costs in doubt. format takes their names.
	warn := func(code diag.Code, share float64, tenants []*Tenant, format string, args ...any) {
		var dollars float64
		for _, t := range tenants {
			dollars += share * t.Expected().Dollars()
		}
		if len(tenants) > 0 {
			args = append([]any{strings.Join(TenantNames(tenants), ", ")}, args...)
			p.WarnOfAmount(diag.Warningf(code, format, args...), Stake{Annual: finance.FromDollars(dollars)})
		}
	}
	warn(diag.QuotaTooSmall, everything, c.Sufferers(),
		"The quota is too small for %s to meet the SLO, and the budget pays only for the GPUs that fit. %s", c.raise())
	warn(diag.QuotaRetuned, large, c.Retuned(),
		"To fit the quota, run the cluster's settings for %s, and not those that rank first alone. "+
			"The budget rests on the cluster's.")
	waits := func(t *Tenant) bool { return t.Waited > 0 && !t.Suffers && t.Outlook != nil }
	warn(diag.QuotaBinds, large, c.tenants(waits),
		"The quota already keeps GPUs from %s at times. The chance of meeting the SLO is stated for a workload that "+
			"gets every GPU that it asks for, so under the quota it is lower.")
	warn(diag.TracesRepeated, notable, c.tenants(c.repeatsOddly),
		"The traffic of %s is not whole days, and was repeated to fill the %s of the longest trace, so its peaks may "+
			"meet the others' at the wrong times. Give every workload the same period.", units.Duration(c.Span))
	seamed := func(t *Tenant) bool { return t.MeetsSLO && !t.Suffers && !t.Meets() }
	warn(diag.TracesRepeated, grave, c.tenants(seamed),
		"Beside the other workloads, the SLO is missed for %s, but not for want of GPUs. Lining a trace up and "+
			"repeating it joins its end to its start, and sharing nodes changes cold starts. Give every workload "+
			"the same period.")
}

func (c *Cluster) repeatsOddly(t *Tenant) bool {
	span := t.Workload.Trace.Span
	days := span / units.Day
	return span < (1-weekTolerance)*c.Span && math.Abs(days-max(1, math.Round(days))) > weekTolerance
}

// raise says which quotas to raise, and to what.
func (c *Cluster) raise() fmt.Stringer {
	var keys, quotas []string
	for _, g := range c.Types {
		if g.Smallest > g.Quota {
			keys = append(keys, fmt.Sprintf("cluster.%s.gpus = %d", g.GPU, g.Smallest))
			quotas = append(quotas, fmt.Sprintf("%d x %s", g.Smallest, strings.ToUpper(g.GPU)))
		}
	}
	if keys == nil {
		return diag.Either("Raise it, or change the priorities.", "Raise it.")
	}
	return diag.Either("It holds for all with "+strings.Join(keys, " and ")+".",
		"It holds for all with a quota of "+strings.Join(quotas, " and ")+".")
}
