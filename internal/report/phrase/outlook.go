package phrase

import (
	"fmt"
	"math"
	"slices"

	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/units"
)

// Fact is a sentence or two under a short label.
type Fact struct{ Label, Text string }

// Labelled writes each fact after its label.
func Labelled(facts []Fact) (lines []string) {
	for _, f := range facts {
		lines = append(lines, f.Label+": "+f.Text)
	}
	return lines
}

// Chance writes an outlook's chance of meeting the SLO. It rounds down, so that a near miss never reads as the
// confidence, and keeps the decimals that show when a confidence such as 99.5% is reached.
func Chance(o *results.Outlook, confidence float64) string {
	const rounding = 1e-9
	if o.Hold == 1 { // so few futures cannot show that it is certain
		return ">" + units.Percent(math.Floor(100-100/float64(o.Futures)+rounding)/100)
	}
	whole := math.Floor(100*o.Hold+rounding) / 100
	if whole < confidence-rounding && o.Hold >= confidence-rounding {
		return units.Attained(o.Hold)
	}
	return units.Percent(whole)
}

// CostRange writes the costs from P10 to P90.
func CostRange(u finance.Currency, r results.CostRange) string {
	return Range(u.Amount(r.P10), u.Amount(r.P90))
}

// AYear writes the cost that choices are ranked by, and says so if that is a median.
func AYear(u finance.Currency, c results.Cost) string {
	if c.Futures == nil {
		return u.Amount(c.Trace) + " a year"
	}
	return u.Amount(c.Futures.P50) + " a year at the median"
}

// Next names the time that one future stands for.
func Next(o *results.Outlook) string {
	if math.Round(o.Seconds/units.Hour) == units.Week/units.Hour {
		return "next week"
	}
	return "in the next " + units.Duration(o.Seconds)
}

// Outlook says how sure a workload's first row is. It is empty if that has no outlook.
func Outlook(w *results.Workload) []Fact { return OutlookAdvising(w, burstsAdvice) }

// OutlookAdvising is Outlook with other advice on bursts that the traffic hides.
func OutlookAdvising(w *results.Workload, advice string) []Fact {
	best := w.Rows[0]
	if best.Outlook == nil {
		return nil
	}
	facts := []Fact{{Label: "Cost", Text: cost(best)}, {Label: "Chance", Text: chance(best)}}
	return append(facts, Checks(w, advice)...)
}

const burstsAdvice = "An hour of request log (bursts_from) would settle it."

// Checks says what the further runs of a recommendation found. The advice is on bursts that the traffic hides.
func Checks(w *results.Workload, advice string) []Fact {
	return known(
		Fact{Label: "Safety", Text: safety(w)},
		Fact{Label: "Last week", Text: holdout(w)},
		Fact{Label: "Bursts", Text: bursts(w, advice)},
	)
}

func known(facts ...Fact) []Fact {
	return slices.DeleteFunc(facts, func(f Fact) bool { return f.Text == "" })
}

// OutlookInBrief is Outlook for one workload among several, with what could go wrong first.
// It leaves the median to the headline.
func OutlookInBrief(w *results.Workload) []Fact {
	o := w.Rows[0].Outlook
	if o == nil {
		return nil
	}
	both := fmt.Sprintf("%s that it meets the SLO %s; %s a year (P10 to P90).",
		Chance(o, w.Confidence), Next(o), CostRange(w.Currency, o.Annual))
	return known(
		Fact{Label: "Chance", Text: both},
		Fact{Label: "Last week", Text: holdout(w)},
		Fact{Label: "Bursts", Text: bursts(w, burstsAdvice)},
		Fact{Label: "Safety", Text: safety(w)},
	)
}

func cost(r *results.Row) string {
	u, annual := r.Workload.Currency, r.Outlook.Annual
	if annual.P10.Whole() == annual.P90.Whole() {
		return fmt.Sprintf("%s a year, the same from P10 to P90.", u.Amount(annual.P50))
	}
	return fmt.Sprintf("%s a year (P50); 8 in 10 simulated futures cost %s (P10 to P90).",
		u.Amount(annual.P50), CostRange(u, annual))
}

func chance(r *results.Row) string {
	o, confidence := r.Outlook, r.Workload.Confidence
	return fmt.Sprintf("%s that it meets the SLO %s, over %s; the aim is %s.",
		Chance(o, confidence), Next(o), units.Plural(o.Futures, "simulated future"), units.Percent(confidence))
}

func safety(w *results.Workload) string {
	s := w.Safety
	if s == nil {
		return ""
	}
	unsafe := "settings tuned on the trace alone, whose chance is " + Chance(&s.Unsafe, w.Confidence) + "."
	if s.Annual.Whole() <= 0 {
		return "It costs no more than " + unsafe
	}
	return fmt.Sprintf("%s a year of the median is for safety: %s more than %s",
		w.Currency.Amount(s.Annual), units.Share(s.Premium()), unsafe)
}

func holdout(w *results.Workload) string {
	h := w.Holdout
	if h == nil {
		return ""
	}
	verdict, attained := "met", units.Attained(h.Attainment)
	if !h.MeetsSLO {
		verdict = "MISSED"
		if h.WorstHour.Known() {
			attained += ", worst hour " + units.Attained(float64(h.WorstHour))
		}
	}
	if len(h.Classes) > 0 {
		attained = byClass(h.Classes)
	}
	return fmt.Sprintf("Settings tuned without it %s the SLO (%s), at %s a year against a predicted %s (%+.1f%%).",
		verdict, attained, w.Currency.Amount(h.Annual), w.Currency.Amount(h.Predicted), 100*h.Miss())
}

func bursts(w *results.Workload, advice string) string {
	b := w.Bursts
	if b == nil {
		return ""
	}
	outcome := func(c results.BurstCase) string {
		if !c.MeetsSLO {
			return "falls short of the SLO"
		}
		return "costs about " + w.Currency.Amount(c.Annual)
	}
	return fmt.Sprintf("Your traffic hides them. Tuned for none, it %s; for the worst of real logs, it %s. %s",
		outcome(b.Calm), outcome(b.Bursty), advice)
}

// NoChoice says why a workload has no recommendation, in words that "for" and its name may follow.
func NoChoice(w *results.Workload) string {
	if w.Likeliest() != nil {
		return "nothing meets the SLO with a chance of " + units.Percent(w.Confidence)
	}
	return "nothing meets the SLO"
}

// OnTheTrace marks an amount as the trace's, where a reader might take it for a median.
func OnTheTrace(w *results.Workload) string {
	if w.HasOutlook() {
		return " on the trace"
	}
	return ""
}

// Defaults has a line for each default that moves money.
func Defaults(p *results.Plan) (lines []string) {
	for _, a := range p.Scenario.Assumptions {
		lines = append(lines, fmt.Sprintf("%s = %s: %s", a.Key, a.Value, a.Why))
	}
	return lines
}

// Warning opens a warning with the money at stake, where that was computed.
func Warning(u finance.Currency, w results.Warning) string {
	if !w.Computed {
		return w.Message
	}
	return fmt.Sprintf("[%s a year at stake] %s", u.Amount(w.Annual), w.Message)
}

// Warnings words each of a plan's warnings.
func Warnings(u finance.Currency, all []results.Warning) (lines []string) {
	for _, w := range all {
		lines = append(lines, Warning(u, w))
	}
	return lines
}
