package phrase

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/units"
)

// MainRisk is the first of these that applies. The plan must have a forecast.
func MainRisk(p *results.Plan) string {
	return cmp.Or(
		quotaRisk(p), estimateRisk(p), lastWeekRisk(p), warnedRisk(p), commitmentRisk(p), growthRisk(p), trafficRisk(p),
	)
}

// QuotaOutlook says when growth uses up a quota, unless MainRisk does, and what the budget then assumes.
func QuotaOutlook(p *results.Plan) string {
	lines := QuotaIsRaised(p)
	if risk := growthRisk(p); risk != "" && risk != MainRisk(p) && p.Cluster.Holds() {
		lines = slices.Insert(lines, 0, risk)
	}
	return strings.Join(lines, " ")
}

func quotaRisk(p *results.Plan) string {
	if p.Cluster.Holds() {
		return ""
	}
	return "The quota, the limit on GPUs, is too small today, so " +
		List(results.TenantNames(p.Cluster.Sufferers())) + " will be slower than promised."
}

func estimateRisk(p *results.Plan) string {
	if !p.Quick {
		return ""
	}
	return "These figures are a quick estimate. Ask for an exact plan before you commit money."
}

func lastWeekRisk(p *results.Plan) string {
	for _, r := range p.Budget.Rows {
		if h := r.Workload.Holdout; h != nil && !h.MeetsSLO {
			return "The traffic of " + r.Workload.Name + " is hard to foresee. As a test, a plan was made in the " +
				"same way without its last week, and that plan missed the response time target in that week."
		}
	}
	return ""
}

const (
	misread    = "The traffic file may have been misread, and every amount here follows from it."
	unworkable = "The autoscaler's settings may not work on a real cluster as they do here."
	untested   = "A part of the plan was not tested by the traffic given, so it may cost more than is shown."
)

// plainRisks words the warnings that can be a plan's main risk.
var plainRisks = map[diag.Code]string{
	diag.MayBeTotals: misread, diag.StrayRows: misread, diag.DoubtfulUnit: misread, diag.ClockAssumed: misread,
	diag.MayCountTwice: misread, diag.MissingPages: misread,

	diag.UnreachableTarget: unworkable, diag.TargetNotReached: unworkable, diag.SignalNotExposed: unworkable,
	diag.CannotWake: unworkable, diag.StartExceedsDeadline: unworkable, diag.RolloutStuck: unworkable,

	diag.AdaptersFree: untested, diag.ConstrainedFree: untested, diag.RiskNotReplayed: untested,

	diag.FreshSeedMissesSLO: "The plan has no room to spare. When the same requests came at slightly other times, " +
		"it missed the response time target.",
	diag.DefaultSLO:         "The response time target is only a default, and another would change the cost.",
	diag.ProfileInaccurate:  "The engine's speed is poorly known, so the plan may need far more GPUs.",
	diag.PrefillTooFast:     "The engine is taken to read prompts faster than its GPUs could, so it may need far more.",
	diag.GPUUnused:          "A commitment or an offer is for a type of GPU that nothing here runs on.",
	diag.PriceAboveOnDemand: "A commitment's price is above that of renting by the hour, so it may be mistyped.",
	diag.ForecastMissesSLO:  "As traffic grows, the plan misses the response time target in later months.",
	diag.ReuseAssumed:       "The plan counts on prompts that repeat, and the traffic file shows that only in part.",
	diag.PartOfNodeBilled:   "These GPUs are rented in whole machines, and the plan pays only for those that it uses.",
	diag.TrafficTooCoarse: "The traffic was recorded too coarsely to show short surges. " +
		"If it has them, it needs more GPUs than this.",
	diag.FittedToTrace: "The schedule was fitted to past traffic, and does worse on days that differ from it.",
	diag.TrafficTrend:  "The last week's traffic was unlike the average that the budget rests on.",
	diag.EnginesUnlike: "The engines that were compared run different models, or at different precisions, " +
		"so the cheapest may give worse answers.",
	diag.OutsideMeasuredRange: "The engine's speed was measured on other loads or other sizes of request than yours, " +
		"so it may be further off than is allowed for.",
	diag.OverflowAssumed: "Some requests go to an outside provider, which is taken to answer as fast and as well.",
}

func warnedRisk(p *results.Plan) string {
	bursts, atStake := burstsRisk(p)
	for _, w := range p.GraveWarnings() {
		// A file that was misread makes the amount for bursts wrong too.
		if bursts != "" && plainRisks[w.Code] != misread && (atStake > w.Annual || w.Code == diag.TrafficTooCoarse) {
			return bursts
		}
		if w.Code == diag.TrafficPartWeeks {
			return "A whole year is scaled up from " + spans(p) + " of traffic. Other hours or days may be far " +
				"busier or quieter, so plan on whole weeks before you commit money."
		}
		if risk := plainRisks[w.Code]; risk != "" {
			return risk + " The full report's warnings say more."
		}
	}
	return bursts
}

// burstsRisk is empty unless the bursts that a series hides could take the cost beyond its range.
func burstsRisk(p *results.Plan) (risk string, atStake finance.Cents) {
	const (
		hidden = "The traffic was recorded too coarsely to show bursts of a few seconds. " +
			"The worst on public record would "
		settle = " Plan again with an hour's log of single requests before you commit money."
	)
	all, year := p.Premises(), p.Forecast.Budget().Range
	i := slices.IndexFunc(all, func(one results.Premise) bool { return one.Kind == results.BurstsPremise })
	switch {
	case i < 0:
	case all[i].Breaks:
		return hidden + "make the plan miss the response time target." + settle, max(all[i].Amount, year.P50)
	case all[i].Amount > max(year.P90-year.P50, p.NotableAmount()):
		return hidden + "add " + roughly(p, all[i].Amount) + " a year." + settle, all[i].Amount
	}
	return "", 0
}

func commitmentRisk(p *results.Plan) string {
	for _, r := range p.Forecast.Risks {
		if r.Saving < 0 {
			return fmt.Sprintf("If %s, the new commitments lose %s over %d months against renting by the hour.",
				IfGrowthIs(r.Growth), p.Scenario.Currency.Amount(-r.Saving), p.Forecast.Horizon())
		}
	}
	return ""
}

func growthRisk(p *results.Plan) string {
	f := p.Forecast
	var first *results.QuotaOutlook
	for _, q := range f.Quotas {
		month := q.At(f.Growth.Middle).RunsOut
		if month.Known() && (first == nil || month < first.At(f.Growth.Middle).RunsOut) {
			first = &q
		}
	}
	if first == nil {
		return ""
	}
	return fmt.Sprintf("Growth uses up the quota of %s GPUs, the most that you may hold, in %s.",
		strings.ToUpper(first.GPU), Month(p, int(first.At(f.Growth.Middle).RunsOut)))
}

// trafficRisk always applies.
func trafficRisk(p *results.Plan) string {
	const risk = "A launch or a surge that the past traffic does not show would slow the answers, or raise the cost."
	tested := slices.DeleteFunc(slices.Clone(p.Budget.Rows), func(r *results.Row) bool {
		return r.Workload.Stress == nil || len(r.Workload.Stress.Heavier) == 0
	})
	if len(tested) == 0 {
		return risk
	}
	room := func(r *results.Row) float64 {
		growth, _ := r.Workload.Stress.Holds()
		return growth
	}
	w := slices.MinFunc(tested, func(a, b *results.Row) int { return cmp.Compare(room(a), room(b)) }).Workload
	holds, failed := w.Stress.Holds()
	if failed == nil {
		return fmt.Sprintf("%s In a test, the plan still met the target with %s more traffic.",
			risk, units.Percent(holds))
	}
	if failed.Growth == 0 {
		return risk + " In a test, " + w.Name + " had no room for more traffic."
	}
	return fmt.Sprintf("%s In a test, %s missed the target with %s more traffic.",
		risk, w.Name, units.Percent(failed.Growth))
}
