package phrase

import (
	"fmt"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/units"
)

// Recommendation is a workload's headline.
func Recommendation(w *results.Workload) string {
	return RecommendationNaming(w, func(r *results.Row) string { return r.Label() + " (" + r.Settings.Summary() + ")" })
}

// RecommendationNaming is Recommendation with another way to name a row.
func RecommendationNaming(w *results.Workload, name func(*results.Row) string) string {
	best := w.Recommended()
	if best == nil {
		return noRecommendation(w, name)
	}
	claim := "it meets the SLO for"
	if best.Outlook != nil {
		claim = "it costs" // the SLO is a matter of chance, which follows
	}
	text := fmt.Sprintf("For %s, run %s: %s %s%s",
		w.Name, name(best), claim, AYear(w.Currency, best.Cost()),
		saving(best)+sharing(best))
	if w.Quick {
		return "Estimate: " + text
	}
	return text
}

func noRecommendation(w *results.Workload, name func(*results.Row) string) string {
	r := w.Likeliest()
	if r == nil {
		return "Nothing meets the SLO for " + w.Name +
			", so nothing is recommended; the warnings say why, and what was tried."
	}
	text := fmt.Sprintf("For %s, ", w.Name)
	if w.Quick {
		text = "Estimate: " + text
	}
	chance, aim := Chance(r.Outlook, w.Confidence), units.Percent(w.Confidence)
	median := AYear(w.Currency, r.Cost())
	if !w.TunesAny() {
		return text + fmt.Sprintf("%s, as given, meets the SLO on the trace and costs %s. Its chance of "+
			"meeting it again is %s, short of the %s that a recommendation needs.",
			name(r), median, chance, aim)
	}
	return text + fmt.Sprintf("the SLO can be met on the trace, but no choice reaches a chance of %s of meeting it "+
		"again, so nothing is recommended. The likeliest, at %s, is %s, for %s.",
		aim, chance, name(r), median)
}

// saving ends a headline by setting the recommendation against the baseline.
func saving(best *results.Row) string {
	w := best.Workload
	base, money := w.Baseline, w.Currency.Amount
	switch {
	case best == base:
		return "." + committing(w)
	case !base.MeetsSLO && best.Outlook != nil:
		return fmt.Sprintf(". The baseline, %s, misses the SLO on the trace, where it costs %s against %s.",
			base.Label(), money(w.BaselineToday().Trace), money(best.Bill.Annual))
	case !base.MeetsSLO:
		return fmt.Sprintf(", which the baseline, %s, does not for %s.", base.Label(), money(w.BaselineToday().Trace))
	}
	baseline := "the baseline, " + base.Label()
	if base.Doubtful() {
		baseline += ", whose chance of meeting the SLO is only " + Chance(base.Outlook, w.Confidence)
	}
	gap := w.AgainstToday()
	saved, lead := gap.Saving(), ", "
	if best.Outlook != nil && !gap.Median {
		lead = "; on the trace it costs "
	}
	switch {
	case saved.Whole == 0:
		return fmt.Sprintf("%sthe same as %s.", lead, baseline)
	case saved.Whole < 0:
		return fmt.Sprintf("%s%s (%s) more than %s.", lead, money(-saved.Whole), units.Share(-saved.Share), baseline)
	}
	return fmt.Sprintf("%s%s (%s) less than %s.%s",
		lead, money(saved.Whole), units.Share(saved.Share), baseline, committing(w))
}

// sharing explains a recommendation that is not the cheapest on its own. It opens with a space, or is empty.
func sharing(best *results.Row) string {
	cheaper := func(r *results.Row) bool { return r.Extra != nil && r.Expected().Whole() < best.Expected().Whole() }
	if !slices.ContainsFunc(best.Workload.Rows, cheaper) {
		return ""
	}
	return " Another choice costs less on its own, but this one adds least to the whole budget."
}

// committing says how much of a saving needs no change to the fleet. It opens with a space, or is empty.
func committing(w *results.Workload) string {
	saved := w.BaselineToday().To(w.Baseline.Cost()).Saving().Whole
	if saved <= 0 {
		return ""
	}
	return " New commitments alone would save the baseline " + w.Currency.Amount(saved) + "."
}

// The next four follow a headline. Each opens with a space, and is empty if it does not apply.

// Optimistic keeps a headline from promising what the fresh seeds did not bear out.
// With an outlook it promises only a chance.
func Optimistic(w *results.Workload) string {
	if missed := MissedSeeds(w); missed != "" && !w.HasOutlook() {
		return " That cost is optimistic: on " + missed + ", these settings missed the SLO."
	}
	return ""
}

// CloseCalls names the engines that may be as cheap as the recommendation.
func CloseCalls(w *results.Workload) string {
	var names []string
	for i, c := range w.Choices() {
		if i > 0 && c.TooClose {
			names = append(names, c.Engine.Name)
		}
	}
	if names == nil {
		return ""
	}
	return " Against " + strings.Join(names, ", ") + " it is too close to call: the gap is within the profiles' error."
}

// Margin says how much more traffic the recommendation was tuned for.
func Margin(p *results.Plan, w *results.Workload) string {
	if p.Scenario.Margin == 0 || w.Recommended() == nil {
		return ""
	}
	return " Its settings were chosen to hold " + units.Percent(p.Scenario.Margin) + " more traffic."
}

// Foresight says how much is left to gain.
func Foresight(w *results.Workload) string {
	saving, ok := w.ForesightSaving()
	switch {
	case !ok:
		return ""
	case saving.Whole <= 0:
		return " Perfect foresight found nothing cheaper" + OnTheTrace(w) + "."
	}
	return fmt.Sprintf(" Perfect foresight would save %s (%s) more%s.",
		w.Currency.Amount(saving.Whole), units.Share(saving.Share), OnTheTrace(w))
}

// MissedSeeds counts the fresh seeds on which the recommendation missed the SLO, or is empty.
func MissedSeeds(w *results.Workload) string {
	s := w.Stress
	if s == nil || s.Missed() == 0 {
		return ""
	}
	return fmt.Sprintf("%d of %s of the same traffic", s.Missed(), units.Plural(len(s.Seeds), "other random draw"))
}

// Elasticity sets each engine's cold start against the spikes, the best engine first.
func Elasticity(w *results.Workload) string {
	switch {
	case len(w.Spikes) == 0 && w.Classes != nil:
		return "There is no elasticity ratio, since the classes that cannot wait have no spikes."
	case len(w.Spikes) == 0:
		return "There is no elasticity ratio, since the traffic has no spikes."
	case w.CanWait():
		return "There is no elasticity ratio, since the SLO lets requests wait for an hour or more."
	}
	var engines []string
	for _, c := range w.Choices() {
		engines = append(engines, c.Engine.Name+" "+Row(c.Row).Elasticity)
	}
	return "Elasticity, the cold start over the mean spike: " + strings.Join(engines, "; ") + "."
}

// Verdict says why an engine stands where it does.
func Verdict(c results.Choice) string {
	if c.TooClose {
		return "Too close to call. " + c.Reason
	}
	return c.Reason
}

// UnitCost prices the recommendation's requests and tokens.
func UnitCost(w *results.Workload) []string {
	best := w.Recommended()
	if best == nil {
		return nil
	}
	u := best.UnitCosts()
	return []string{fmt.Sprintf(
		"It costs %s for a thousand requests served within the SLO, or %s for a million of their tokens%s.",
		w.Currency.Rate(float64(u.ThousandRequests)), w.Currency.Rate(float64(u.MillionTokens)), OnTheTrace(w))}
}

// Stress says how the recommendation fares on traffic that it was not tuned on.
func Stress(w *results.Workload) []string { return StressNaming(w, "--margin") }

// StressNaming is Stress for a reader who knows the margin by another name.
func StressNaming(w *results.Workload, margin string) (lines []string) {
	if w.Stress == nil {
		return nil
	}
	if len(w.Stress.Seeds) > 0 {
		lines = append(lines, freshSeeds(w.Stress, w.Currency))
	}
	if text := roomToGrow(w, margin); text != "" {
		lines = append(lines, text)
	}
	return lines
}

func freshSeeds(s *results.Stress, u finance.Currency) string {
	low, high := s.SeedRange()
	text := fmt.Sprintf("With the same settings it meets the SLO on %d of %s, attaining %s for %s a year.",
		s.Met(), units.Plural(len(s.Seeds), "fresh seed"),
		Range(units.Attained(low.Attainment), units.Attained(high.Attainment)),
		Range(u.Amount(low.Annual), u.Amount(high.Annual)))
	if s.SameArrivals {
		text += " That says little, since no seed changes when these requests arrive; " +
			"replay the settings on another period too."
	}
	return text
}

func roomToGrow(w *results.Workload, margin string) string {
	holds, failed := w.Stress.Holds()
	switch {
	case failed == nil && holds == 0:
		return ""
	case failed == nil:
		heaviest := w.Stress.Heavier[len(w.Stress.Heavier)-1]
		return fmt.Sprintf("It holds %s more traffic, the most that was tried, for %s a year.",
			units.Percent(holds), w.Currency.Amount(heaviest.Annual))
	case failed.Growth == 0:
		return "So it has no room for more traffic. " + margin + " tunes for more."
	}
	how := fmt.Sprintf("attains %s (worst hour %s)",
		units.Attained(failed.Attainment), units.Attained(failed.WorstHour))
	if len(failed.Classes) > 0 {
		how = "attains " + byClass(failed.Classes)
	}
	if failed.FellBehind(w.SLO) {
		how = "falls behind"
	}
	failure := fmt.Sprintf("at %s more it %s", units.Percent(failed.Growth), how)
	if holds == 0 {
		return "It has no room for more traffic: " + failure + ". " + margin + " tunes for more."
	}
	return fmt.Sprintf("It holds %s more traffic; %s.", units.Percent(holds), failure)
}

// Assumptions lists what every amount of a plan rests on.
func Assumptions(p *results.Plan) []string { return append(Defaults(p), Conventions(p)...) }

// Conventions is the Assumptions that no key changes.
func Conventions(p *results.Plan) (lines []string) {
	s := p.Scenario
	for _, w := range p.Workloads {
		lines = append(lines, fmt.Sprintf(
			"%s: %s of traffic (%s) stand for the whole year, so its cost is multiplied by %s. The baseline is %s.",
			w.Name, units.Duration(w.Trace.Span), w.Trace.Format, units.Number(w.TracesAYear()), w.Baseline.Label()))
	}
	lines = append(lines,
		fmt.Sprintf("Amounts are in %s. A year is 8,760 hours and a month 730. The seed is %d.", s.Currency, s.Seed),
		"GPUs are billed from when a replica starts until it has drained. "+
			"Where a reserved price is given, choices are ranked with the best commitment for each. "+
			"The recommendation's saving is against the baseline with only the commitments already signed.")
	for _, e := range s.Engines {
		var costs []string
		for _, c := range e.FixedCosts {
			costs = append(costs, c.Name+" "+s.Currency.Amount(c.Annual))
		}
		if costs != nil {
			lines = append(lines, "Fixed yearly costs of "+e.Name+": "+strings.Join(costs, ", ")+".")
		}
	}
	lines = append(lines, apiAssumptions(p)...)
	return append(lines,
		"Left out, unless given as fixed costs: storage, network, CPU nodes, licences, labour and tax.")
}
