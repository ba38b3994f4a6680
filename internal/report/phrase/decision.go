package phrase

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/units"
)

// Decision says what to run. Like all of a first page, it is for a reader who is new to the field.
// The budget must have a row.
func Decision(p *results.Plan) string {
	rows := p.Budget.Rows
	const mostNamed = 6
	switch {
	case len(rows) == 1:
		return decisionFor(rows[0], p.KnowsToday())
	case len(rows) > mostNamed:
		return fmt.Sprintf("Run these %d services as the planner's section says.", len(rows))
	}
	var parts []string
	for _, e := range p.Scenario.Engines {
		var names []string
		for _, r := range rows {
			if r.Engine.Name == e.Name {
				names = append(names, r.Workload.Name)
			}
		}
		if names != nil {
			parts = append(parts, List(names)+" on "+e.Name)
		}
	}
	return "Run " + strings.Join(parts, "; ") + "."
}

func decisionFor(r *results.Row, knowsToday bool) string {
	w, base := r.Workload, r.Workload.Baseline
	switch {
	case knowsToday && r.Label() == base.Label() && SettingsWithMax(r) == SettingsWithMax(base):
		return fmt.Sprintf("Keep %s as it runs today, on %s.", w.Name, r.Engine.Name)
	case knowsToday && r.Engine != base.Engine:
		return fmt.Sprintf("Move %s from %s to %s, %s.", w.Name, base.Engine.Name, r.Engine.Name, sizing(r))
	case knowsToday && !r.Static() && !base.Static():
		return fmt.Sprintf("Keep %s on %s, and change how it scales with the traffic.", w.Name, r.Engine.Name)
	}
	return fmt.Sprintf("Run %s on %s, %s.", w.Name, r.Engine.Name, sizing(r))
}

// sizing follows the name of an engine.
func sizing(r *results.Row) string {
	if !r.Static() {
		return "with an autoscaler that follows the traffic"
	}
	return "with " + fixedGPUs(r) + " at all times"
}

// fixedGPUs counts each type of GPU in some fixed fleets.
func fixedGPUs(rows ...*results.Row) string {
	counts := map[string]int{}
	for _, r := range rows {
		for _, pool := range r.EachPool() {
			profile := pool.Engine.Profile
			counts[strings.ToUpper(profile.GPU)] += pool.Settings.Min * profile.GPUs
		}
	}
	var parts []string
	for _, gpu := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, units.Plural(counts[gpu], gpu+" GPU"))
	}
	return List(parts)
}

func gpusOf(r *results.Row, replicas int) string {
	return units.Plural(replicas*r.Engine.Profile.GPUs, strings.ToUpper(r.Engine.Profile.GPU)+" GPU")
}

// NoDecision is the headline of a plan that recommends nothing.
func NoDecision(p *results.Plan) string {
	for _, w := range p.Workloads {
		if r := w.Likeliest(); r != nil {
			return fmt.Sprintf("Nothing can be recommended yet. No choice has the %s chance of meeting the response "+
				"time target that was asked for. The likeliest for %s, on %s, has %s and would cost %s a year.",
				units.Percent(w.Confidence), w.Name, r.Engine.Name, Chance(r.Outlook, w.Confidence),
				w.Currency.Amount(r.Expected()))
		}
	}
	return "Nothing can be recommended yet, since no choice meets the response time target. " +
		"The warnings at the end say why, and what would help."
}

// WhatRuns explains the decision.
func WhatRuns(p *results.Plan) string {
	const terms = "An engine is the software that runs an AI model, and a replica is one running copy of it."
	rows := p.Budget.Rows
	if len(rows) > 1 {
		scaled := len(slices.DeleteFunc(slices.Clone(rows), (*results.Row).Static))
		if scaled == 0 {
			return "Each service runs on an engine, the software that runs its AI model. Together they need " +
				fixedGPUs(rows...) + " at all times, at today's traffic."
		}
		return fmt.Sprintf("Each service runs on an engine, the software that runs its AI model. Of the %d, %s an "+
			"autoscaler, which adds and removes GPUs as the traffic changes.", len(rows), have(scaled, len(rows)))
	}
	r := rows[0]
	text := fmt.Sprintf("%s Each replica of the engine %s takes %s.", terms, r.Engine.Name, gpusOf(r, 1))
	if r.Engine.Split != nil {
		text = fmt.Sprintf("%s The engine %s reads prompts in a prefill pool of replicas, and writes answers in a "+
			"decode pool (GPUs for each replica: %s).", terms, r.Engine.Name, Hardware(r.Engine.Engine))
	}
	scales := Scales(r)
	if rest, whole := strings.CutPrefix(scales, "It "); whole && !r.Static() {
		scales = "The autoscaler " + rest
	} else if whole {
		scales = "The plan " + rest
	}
	return strings.Join(slices.Concat([]string{text, scales}, meanings(r), caveats(r)), " ")
}

// caveats has what else the plan depends on, and the engines that might do as well.
func caveats(r *results.Row) (all []string) {
	if r.Workload.Classes != nil && r.HasFlowControl() {
		all = append(all, "It needs a gateway that holds back less urgent requests while the replicas are busy.")
	}
	var rivals []string
	for _, c := range r.Workload.Choices() {
		if c.TooClose && c.Engine != r.Engine {
			rivals = append(rivals, c.Engine.Name)
		}
	}
	if rivals != nil {
		all = append(all, "The choice over "+List(rivals)+" is too close to call.")
	}
	return all
}

func have(some, all int) string {
	switch some {
	case 1:
		return "one has"
	case all:
		return "each has"
	}
	return fmt.Sprint(some, " have")
}

func meanings(r *results.Row) (all []string) {
	for _, pool := range r.EachPool() {
		for _, s := range pool.Settings.Describe() {
			if s.Meaning != "" && !slices.Contains(all, s.Meaning) {
				all = append(all, s.Meaning)
			}
		}
	}
	return all
}
