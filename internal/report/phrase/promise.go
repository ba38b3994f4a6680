package phrase

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/internal/units"
)

// Promise is the SLO in everyday words, and the chance of keeping it.
func Promise(p *results.Plan) string {
	var slos []stats.SLO
	for _, w := range p.Workloads {
		slos = append(slos, w.SLO)
		for _, c := range w.Classes {
			slos = append(slos, c.SLO)
		}
	}
	text := "Each service or class of requests has its own limits on how long an answer may take."
	if len(slices.Compact(slos)) == 1 {
		text = plainSLO(slos[0])
	} else if classes := p.Workloads[0].Classes; len(p.Workloads) == 1 && len(classes) == 2 { // more would not fit
		text = fmt.Sprintf("For %s, %s For %s, %s",
			classes[0].Name, plainSLO(classes[0].SLO), classes[1].Name, plainSLO(classes[1].SLO))
	}
	if strings.Contains(text, "token") || p.Forecast != nil && strings.Contains(WhatRuns(p), "token") {
		text += " A token is a word or part of one."
	}
	return text + chances(p.Budget.Rows)
}

func plainSLO(slo stats.SLO) string {
	var limits clauses
	limits.add(!math.IsInf(slo.TTFT, 1), "start to get their answer within %s", units.Duration(slo.TTFT))
	limits.add(!math.IsInf(slo.TPOT, 1), "wait no more than %s for each further token, on average",
		units.Duration(slo.TPOT))
	limits.add(slo.EndToEnd > 0, "have the whole answer within %s", units.Duration(slo.EndToEnd))
	text := fmt.Sprintf("%s of requests must %s.", units.Percent(slo.Attainment), strings.Join(limits, ", and "))
	if slo.WorstHour > 0 {
		text += " In the worst hour, " + units.Percent(slo.WorstHour) + " must."
	}
	return text
}

// chances opens with a space, or is empty.
func chances(rows []*results.Row) string {
	least := leastLikely(rows)
	switch {
	case len(rows) == 0:
		return ""
	case least == nil:
		return " The chance of keeping this is not known, since no other traffic was tried."
	case len(rows) == 1:
		return fmt.Sprintf(" The chance that the plan keeps this %s is %s.", Next(least.Outlook), plainChance(least))
	}
	return fmt.Sprintf(" The chance of keeping this %s is lowest for %s, at %s.",
		Next(least.Outlook), least.Workload.Name, plainChance(least))
}

// leastLikely is nil if no row has an outlook.
func leastLikely(rows []*results.Row) (least *results.Row) {
	for _, r := range rows {
		if r.Outlook != nil && (least == nil || r.Outlook.Hold < least.Outlook.Hold) {
			least = r
		}
	}
	return least
}

func plainChance(r *results.Row) string {
	return strings.Replace(Chance(r.Outlook, r.Workload.Confidence), ">", "over ", 1)
}
