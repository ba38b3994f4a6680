package phrase

import (
	"fmt"
	"math"

	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/units"
)

// SearchSplitting says whether separate prefill and decode pools pay, or is empty if that was not asked.
func SearchSplitting(s *results.Search) string {
	v := s.SplitVerdict()
	switch {
	case v == nil:
		return ""
	case v.Outcome == results.NotCompared:
		return "Not tried, since " + s.SplitTrial.Untried + "."
	case s.SplitTrial.Fixed != nil:
		return splittingOfFixedFleets(v, s.SplitTrial.Fixed)
	}
	amount := v.Split.Row().Workload.Currency.Amount
	text := ""
	switch v.Outcome {
	case results.SplitCheaper:
		text = fmt.Sprintf("It pays: it saves %s a year (%s) over the best unsplit shape, %s.",
			amount(v.Saving), units.Share(v.Share), v.Unsplit.Label())
	case results.SplitCostlier:
		text = fmt.Sprintf("It does not pay: the best pair, %s, costs %s a year (%s) more.",
			v.Split.Label(), amount(-v.Saving), units.Share(-v.Share))
	case results.SplitSameCost:
		text = fmt.Sprintf("It does not pay: the best pair, %s, costs the same.", v.Split.Label())
	case results.OnlySplitMeets:
		text = "It pays: no unsplit shape that was tuned meets the SLO surely enough."
	case results.OnlyUnsplitMeets:
		text = "It does not pay: no pair that was tuned meets the SLO surely enough."
	default:
		text = "It does not help: no pair that was tuned meets the SLO surely enough either."
	}
	if v.TooClose {
		text += " That is within the errors of their speeds."
	}
	return text
}

func splittingOfFixedFleets(v *results.SplitVerdict, trial *results.FixedTrial) string {
	verdict, finding := "It does not pay", "misses the SLO"
	switch v.Outcome {
	case results.SplitCheaper:
		verdict, finding = "It may pay", "costs "+units.Share(v.Share)+" less than one of the winner"
	case results.OnlySplitMeets:
		verdict, finding = "It may pay", "meets the SLO, and none of the winner does"
	case results.SplitCostlier:
		finding = "costs " + units.Share(math.Abs(v.Share)) + " more than one of the winner"
	case results.SplitSameCost:
		finding = "costs the same as one of the winner"
	}
	when := ""
	if trial.Seconds > 0 {
		when = "for the busiest " + units.Duration(trial.Seconds) + ", "
	}
	return fmt.Sprintf("%s: %sa fixed fleet of %s %s. --split tunes it in full, with autoscalers, which can take "+
		"many minutes.", verdict, when, trial.Shape.Label(), finding)
}
