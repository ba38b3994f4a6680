package summary

import (
	"fmt"
	"strings"

	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/units"
)

// asFields names the keys of a remedy that have a field on the page.
var asFields = strings.NewReplacer(
	"slo.ttft = ", "“First token within” at ", "slo.tpot = ", "“Each token within” at ",
	"slo.e2e = ", "“Whole reply within” at ", "slo.attainment = ", "“Requests in time” at ",
	"slo.worst_hour = ", "“In the worst hour” at ",
)

func inWords(change string) string { return results.InWords(asFields.Replace(change)) }

// whyItMisses says what went wrong in a row's run, and what would mend it. It is empty if the row meets the SLO.
func whyItMisses(r *results.Row) string {
	if r.MeetsSLO {
		return ""
	}
	slo, alone := r.Workload.SLO, r.Engine.Capacity.Alone
	if r.Run.Meets(slo) {
		return "It holds today's traffic, but not the margin."
	}
	sentences := []string{causes(r)}
	if !slo.Allows(alone.Missed, alone.Offered) {
		sentences = append(sentences, "Too many miss even on an idle replica, so more replicas cannot help.")
	} else if r.HeldToMax() {
		sentences = append(sentences, "It is held to "+units.Plural(r.Settings.Max, "replica")+".")
	}
	for _, remedy := range r.Remedies {
		if remedy.MeetsSLO {
			sentences = append(sentences, fmt.Sprintf("It meets the SLO with %s, for %s a year.",
				inWords(remedy.Change), r.Workload.Currency.Amount(remedy.Outcome.Annual)))
		}
	}
	return strings.TrimSpace(strings.Join(sentences, " "))
}

func causes(r *results.Row) string {
	n := r.Run.Requests
	var parts []string
	add := func(count int64, cause string) {
		if count > 0 {
			parts = append(parts, units.Share(float64(count)/float64(n.Offered))+" "+cause)
		}
	}
	add(n.LateTTFT, "wait too long for their first token")
	add(n.LateTPOT, "get their tokens too slowly")
	add(n.LateEndToEnd, "end too late")
	add(n.TimedOut, "are given up")
	add(n.TooLarge, "are too large")
	add(n.Killed, "are lost when a replica stops")
	add(n.Rejected, "are turned away")
	if parts == nil {
		return ""
	}
	return "Of the requests, " + strings.Join(parts, ", ") + "."
}
