package text

import (
	"fmt"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/report/phrase"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/internal/units"
)

// Search is the winner, the ranking, and what to launch and measure. Unless all is set, long lists are cut short.
func Search(s *results.Search, all bool) string {
	var out page
	out.paragraph("%s", searchHeadline(s))
	if len(s.Deployments) > 0 {
		out.labelled(searchFacts(s))
		out.blank()
		out.deployments(s)
	}
	const mostWarnings = 4
	out.points("Ruled out", rejections(s, all))
	out.warnings(firstOf(s.Warnings.Messages(), mostWarnings, all))
	out.searchAssumptions(s, all)
	if winner := s.Winner(); winner != nil {
		out.launch(winner)
	}
	if len(s.Prospects) > 0 {
		out.measureNext(s)
	}
	return out.String()
}

func firstOf(points []string, most int, all bool) []string {
	if all || len(points) <= most {
		return points
	}
	return append(points[:most:most], fmt.Sprintf("And %d more, which --all lists.", len(points)-most))
}

func searchHeadline(s *results.Search) string {
	d := s.Winner()
	switch {
	case len(s.Deployments) == 0:
		return "No shape can serve this traffic within the SLO, for the reasons below."
	case d == nil:
		return "No shape that was tuned meets the SLO surely enough, so nothing is recommended."
	}
	r := d.Row()
	text := fmt.Sprintf("For %s, run %s, under %s (%s): it costs %s a year.",
		r.Workload.Name, d.Label(), r.Strategy.Name, r.Settings.Summary(), r.Workload.Currency.Amount(d.Annual))
	if r.Workload.Quick {
		return "Estimate: " + text
	}
	return text
}

func searchFacts(s *results.Search) (facts []phrase.Fact) {
	add := func(label, format string, args ...any) {
		facts = append(facts, phrase.Fact{Label: label, Text: fmt.Sprintf(format, args...)})
	}
	w := s.Deployments[0].Row().Workload
	if d := s.Winner(); d != nil {
		if o := d.Row().Outlook; o != nil {
			add("Futures", "%s at the median, with a chance of %s that it meets the SLO.",
				w.Currency.Amount(o.Annual.P50), phrase.Chance(o, w.Confidence))
		}
		if d.Measured == "" {
			add("Speed", "Estimated, not measured; it may be off by %s.", units.Share(d.SpeedError()))
		} else {
			add("Speed", "Measured, in the profile %s.", d.Measured)
		}
		add("Quality", "%s", quality(s))
	}
	if verdict := phrase.SearchSplitting(s); verdict != "" {
		add("Splitting", "%s", verdict)
	}
	add("Traffic", "%s.", phrase.Traffic(w))
	add("SLO", "%s.", phrase.SLOs(w))
	return append(facts, phrase.ReadAs(w)...)
}

func quality(s *results.Search) string {
	const lower = "LOWER PRECISION than the checkpoint's. "
	switch precise := s.AtFullPrecision(); {
	case precise == s.Winner():
		return "The precision is no lower than the checkpoint's."
	case precise == nil:
		return lower + "No shape that was tuned meets the SLO without that."
	default:
		more := precise.Row().Workload.Currency.Amount(s.OverWinner(precise))
		return fmt.Sprintf("%sWithout that, %s costs %s a year more.", lower, precise.Label(), more)
	}
}

func (p *page) deployments(s *results.Search) {
	table := [][]string{{"#", "Engine", "GPUs", "Weights", "KV", "Strategy", "Speed", "TTFT", "TPOT", "Annual cost"}}
	var misses []string
	for i, d := range s.Deployments {
		r := d.Row()
		rank, cost, speed := fmt.Sprint(i+1), r.Workload.Currency.Amount(d.Annual), "estimated "
		if !d.Eligible() {
			rank = "-"
			misses = append(misses, d.Label()+": "+shortfall(r))
		}
		if d.Sketched() {
			cost = "~" + r.Workload.Currency.Amount(d.Rounded())
		}
		if d.Measured != "" {
			speed = "measured "
		}
		table = append(table, []string{
			rank, d.Engine, d.Hardware() + layoutMark(d),
			starred(d.Precision, d.LowerWeights), starred(units.Plain(d.KVBits), d.LowerCache),
			r.Strategy.Name, speed + "±" + units.Share(d.SpeedError()), p95(d.TTFT), p95(d.TPOT), cost,
		})
	}
	p.table("rnlnlnlrrr", table)
	p.paragraph("%s", deploymentsLegend(s))
	p.points("Not recommended", misses)
}

func layoutMark(d *results.Deployment) string {
	switch {
	case d.DataParallel > 1:
		return " DP"
	case d.ExpertParallel > 1:
		return " EP"
	}
	return ""
}

func shortfall(r *results.Row) string {
	if !r.MeetsSLO {
		return "it misses the SLO. " + r.Why
	}
	return fmt.Sprintf("its chance of meeting the SLO is only %s, where the aim is %s.",
		phrase.Chance(r.Outlook, r.Workload.Confidence), units.Percent(r.Workload.Confidence))
}

func starred(text string, marked bool) string {
	if marked {
		return text + "*"
	}
	return text
}

func p95(l stats.Latency) string {
	if l.Count == 0 {
		return "unknown"
	}
	return units.Duration(l.P95)
}

func deploymentsLegend(s *results.Search) string {
	text := "GPUs are those of one replica, and KV is in bits. TTFT and TPOT are 95th percentiles"
	if s.BusiestDay {
		text += " on the busiest day"
	}
	text += "."
	if slices.ContainsFunc(s.Deployments, func(d *results.Deployment) bool { return layoutMark(d) != "" }) {
		text += " EP is expert parallelism, and DP is that with data-parallel attention."
	}
	if slices.ContainsFunc(s.Deployments, func(d *results.Deployment) bool { return d.Split }) {
		text += " + joins the replicas of a prefill and a decode pool."
	}
	if slices.ContainsFunc(s.Deployments, (*results.Deployment).Lower) {
		text += " * marks a lower precision than the checkpoint's."
	}
	if slices.ContainsFunc(s.Deployments, (*results.Deployment).Sketched) {
		text += " ~ marks a cost from a quick plan."
	}
	return text
}

func (p *page) searchAssumptions(s *results.Search, all bool) {
	var short, whole []string
	for _, a := range s.Assumptions {
		short = append(short, a.Key+"="+a.Value)
		whole = append(whole, fmt.Sprintf("%s = %s: %s", a.Key, a.Value, a.Why))
	}
	if all {
		p.points("Assumed", whole)
	} else if len(short) > 0 {
		p.blank()
		p.paragraph("Assumed: %s.", strings.Join(short, "; "))
	}
	if len(s.Untried) > 0 {
		p.blank()
		p.paragraph("A lower precision may cost less, and may change the answers. To allow it, add %s.",
			strings.Join(s.Untried, " or "))
	}
}
