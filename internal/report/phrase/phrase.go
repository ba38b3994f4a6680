// Package phrase words the figures of results, so that every format says the same thing in the same way.
package phrase

import (
	"fmt"
	"math"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/model"
	"github.com/surgeplan/surgeplan/traces"
)

// BestRows is how many rows or breakevens a reader is shown, unless all are asked for.
const BestRows = 8

// SLO reads as in "the SLO is ...".
func SLO(slo stats.SLO) string {
	var limits []string
	if !math.IsInf(slo.TTFT, 1) {
		limits = append(limits, units.Duration(slo.TTFT)+" TTFT")
	}
	if !math.IsInf(slo.TPOT, 1) {
		limits = append(limits, units.Duration(slo.TPOT)+" TPOT")
	}
	if slo.EndToEnd > 0 {
		limits = append(limits, units.Duration(slo.EndToEnd)+" end to end")
	}
	text := fmt.Sprintf("%s of requests within %s", units.Percent(slo.Attainment), strings.Join(limits, " and "))
	if slo.WorstHour > 0 {
		text += fmt.Sprintf(", and %s in the worst hour", units.Percent(slo.WorstHour))
	}
	return text
}

// Traffic gives a workload's size, span and spikes.
func Traffic(w *results.Workload) string {
	return fmt.Sprintf("%s over %s, with %s",
		units.Plural(w.Requests(), "request"), units.Duration(w.Trace.Span), Spikes(w.Spikes))
}

// Spikes gives their number and mean length.
func Spikes(s traces.Spikes) string {
	mean, ok := s.MeanSeconds()
	if !ok {
		return "no spikes"
	}
	return fmt.Sprintf("%s of %s on average", units.Plural(len(s), "spike"), units.Duration(mean))
}

// Ratio writes an elasticity ratio, with the digits that show which side of a verdict's bound it is on.
func Ratio(x float64) string {
	if x >= 100 {
		return units.Count(x)
	}
	short, long := fmt.Sprintf("%.2f", x), fmt.Sprintf("%.3f", x)
	if (short == "0.00" || short == "0.05" || short == "0.10") && long != short+"0" {
		return long
	}
	return short
}

// Hours writes some seconds as hours.
func Hours(seconds float64) string {
	hours := seconds / units.Hour
	switch {
	case math.IsInf(hours, 1):
		return "never"
	case hours < 1:
		return units.Plain(units.Round(hours, 2)) + " h"
	case hours < 100:
		return fmt.Sprintf("%.1f h", hours)
	}
	return units.Count(hours) + " h"
}

// HoursAndMinutes is Hours, with less than one repeated in a smaller unit.
func HoursAndMinutes(seconds float64) string {
	if seconds < units.Hour {
		return Hours(seconds) + " (" + units.Duration(units.Round(seconds, 3)) + ")"
	}
	return Hours(seconds)
}

// Sentence opens some words with a capital. They must start with an ASCII letter.
func Sentence(words string) string { return strings.ToUpper(words[:1]) + words[1:] }

// Sentences gives a message a capital and a full stop. A first word that may be a name keeps its spelling.
func Sentences(message string) string {
	message = strings.TrimSpace(message)
	if !strings.HasSuffix(message, ".") && !strings.HasSuffix(message, "?") {
		message += "."
		first, size := utf8.DecodeRuneInString(message)
		if word, _, _ := strings.Cut(message, " "); !strings.ContainsFunc(word, isNotLetter) {
			message = string(unicode.ToUpper(first)) + message[size:]
		}
	}
	return message
}

func isNotLetter(r rune) bool { return !unicode.IsLetter(r) }

// Range writes two bounds, or one if they read the same.
func Range(low, high string) string {
	if low == high {
		return low
	}
	return low + " to " + high
}

// Percent writes a share to a tenth of a percent.
func Percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }

// Price writes a unit price, which may be unknown.
func Price(u finance.Currency, price results.Figure) string {
	if !price.Known() {
		return "none"
	}
	return u.Rate(float64(price))
}

// Breakeven says when one engine overtakes another.
func Breakeven(b results.Breakeven) string {
	switch b.Outcome {
	case model.After:
		return fmt.Sprintf("%s overtakes %s after %s; %s to %s if the rates are %s off.", b.Faster, b.Slower,
			HoursAndMinutes(b.Seconds), Hours(b.Soonest), Hours(b.Latest), units.Percent(results.RateError))
	case model.FromStart:
		return fmt.Sprintf("%s leads %s from the start (0 h): it is faster and starts no later.", b.Faster, b.Slower)
	case model.Never:
		return fmt.Sprintf("%s never overtakes %s: their rates are equal.", b.Faster, b.Slower)
	}
	return fmt.Sprintf("%s and %s have no breakeven: %[2]s sustains no load within the SLO.", b.Faster, b.Slower)
}

func tokenRate(w *results.Workload, engine string) float64 {
	for _, e := range w.Engines {
		if e.Name == engine {
			return e.Capacity.TokenRate
		}
	}
	return 0
}

// BreakevenOn sets a breakeven beside how long a workload needs its extra replicas, which is what decides.
func BreakevenOn(w *results.Workload, b results.Breakeven) string {
	sentence := Breakeven(b)
	if !b.Split && tokenRate(w, b.Faster) <= tokenRate(w, b.Slower) { // so it wins by its price alone
		sentence = strings.Replace(sentence, "it is faster", "it does more for the money", 1)
	}
	if b.Split && b.Crosses() {
		sentence += " That takes split pools to be in an ideal ratio, which a small fleet cannot have, " +
			"so choose by the ranking."
	}
	if b.Outcome != model.After {
		return sentence
	}
	spike := "There are no spikes"
	if mean, ok := w.Spikes.MeanSeconds(); ok {
		spike = "The mean spike lasts " + units.Duration(mean)
	}
	life := "a scaled-up replica lives " + units.Duration(b.Life)
	switch {
	case b.Life == 0:
		life = "no replica of either was scaled up"
	case b.LifeTooShort():
		life += ", too short for the slower start to pay"
	case b.LifeLongEnough():
		life += ", long enough for the slower start to pay"
	}
	return sentence + " " + spike + ", and " + life + "."
}

// Overtakings has a sentence for the first few engines that start behind another and then pass it.
func Overtakings(w *results.Workload, most int) (lines []string) {
	for _, b := range w.Overtakings(most) {
		lines = append(lines, BreakevenOn(w, b))
	}
	return lines
}

// Backtest gives the simulated and the observed GPU-hours.
func Backtest(b *results.Backtest) string {
	simulated, observed, difference := b.InTenths()
	text := fmt.Sprintf("%.1f GPU-hours simulated against %.1f observed, an error of %+.1f",
		simulated, observed, difference)
	if share := b.RelativeError(); share.Known() {
		text += fmt.Sprintf(" (%+.1f%%)", 100*share)
	}
	return text
}

// IfMet writes an amount of a study, which is nil where the SLO is missed.
func IfMet(amount *finance.Cents, write func(finance.Cents) string) string {
	if amount == nil {
		return "SLO not met"
	}
	return write(*amount)
}
