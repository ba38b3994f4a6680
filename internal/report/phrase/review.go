package phrase

import (
	"fmt"
	"math"

	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/units"
)

// ReviewStep is a total or a variance of a review.
type ReviewStep struct {
	Name, Text, Meaning string
	Amount              finance.Cents
	Total               bool
}

var costSources = map[results.CostSource]string{
	results.FromReplay:   "a replay of the actual traffic",
	results.FromObserved: "the observed replicas",
	results.FromBill:     "the bill",
}

// ReviewSteps leads from the planned cost to the actual one.
func ReviewSteps(r *results.Review) []ReviewStep {
	total := func(name string, amount finance.Cents, meaning string) ReviewStep {
		text := ToTheCent(r.Currency, amount)
		return ReviewStep{Name: name, Text: text, Meaning: meaning, Amount: amount, Total: true}
	}
	change := func(name string, amount finance.Cents, meaning string) ReviewStep {
		step := ReviewStep{Name: name, Text: ToTheCent(r.Currency, amount), Meaning: meaning, Amount: amount}
		if amount > 0 {
			step.Text = "+" + step.Text
		}
		return step
	}
	return []ReviewStep{
		total("Planned", r.Planned, "month "+ReviewedMonth(r)+", for this long"),
		change("Volume", r.Variance.Volume, "more or less traffic, in the planned pattern"),
		change("Shape", r.Variance.Shape, "other peaks, bursts and lengths, at that volume"),
		change("Price", r.Variance.Price, "other prices for the same hours"),
		change("Unexplained", r.Variance.Unexplained, "what a replay of the plan does not account for"),
		total("Actual", r.Actual, "from "+costSources[r.Source]),
	}
}

// ToTheCent writes an amount that may be negative.
func ToTheCent(u finance.Currency, amount finance.Cents) string {
	if amount < 0 {
		return "-" + u.Exact(-amount)
	}
	return u.Exact(amount)
}

// ReviewedMonth reads as in "month ...".
func ReviewedMonth(r *results.Review) string { return fmt.Sprint(r.Month, " of the plan") }

// ReviewedPeriod reads as in "over ...".
func ReviewedPeriod(r *results.Review) string {
	if r.Start == nil {
		return "the " + units.Duration(r.Span) + " of traffic"
	}
	return "the " + units.Duration(r.Span) + " from " + r.Start.Format("2 Jan 2006 15:04 UTC")
}

// ReviewLead sets the actual cost against the planned one, and against the plan's range.
func ReviewLead(r *results.Review) string {
	money := func(amount finance.Cents) string { return ToTheCent(r.Currency, amount) }
	against := "just as planned"
	if d := r.Difference(); d != 0 {
		side := "above"
		if d < 0 {
			side = "below"
		}
		against = fmt.Sprintf("%s (%s) %s the planned %s", money(max(d, -d)), Percent(math.Abs(r.Share(d))), side,
			money(r.Planned))
	}
	cost := "cost"
	if r.Source == results.FromReplay {
		cost = "simulated cost"
	}
	text := fmt.Sprintf("Over %s, the %s was %s, %s. ", ReviewedPeriod(r), cost, money(r.Actual), against)
	within := r.WithinRange()
	if within == nil {
		return text + "The plan gave no range, since it was made without futures."
	}
	side := "outside"
	if *within {
		side = "within"
	}
	return text + "That is " + side + " the plan's range of " + Range(money(r.Range.P10), money(r.Range.P90)) + "."
}
