package phrase

import (
	"fmt"
	"strings"

	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/units"
)

// Splitting says whether separate prefill and decode pools pay, in one fact or none.
func Splitting(w *results.Workload) []Fact {
	s := w.Splitting()
	if s == nil {
		return nil
	}
	text := splitVerdict(w, s)
	if s.TooClose && s.Outcome != results.SplitSameCost {
		text += " The profiles' errors could reverse that."
	}
	if s.Unsplit != nil {
		for _, r := range s.Held() {
			text += " The settings of " + r.Label() + " were given, not tuned."
		}
	}
	return []Fact{{Label: "Splitting", Text: text}}
}

func splitVerdict(w *results.Workload, s *results.Splitting) string {
	meets, amount := "meets the SLO", "a year"
	if w.HasOutlook() {
		meets += " with a chance of " + units.Percent(w.Confidence)
	}
	if s.Gap.Median {
		amount += " at the median"
	}
	money := w.Currency.Amount
	switch s.Outcome {
	case results.SplitCheaper:
		return fmt.Sprintf("It pays: %s costs %s %s (%s) less than the best unsplit choice, %s.",
			s.Split.Label(), money(-s.Gap.Whole()), amount, units.Share(s.Share()), s.Unsplit.Label())
	case results.SplitCostlier:
		return fmt.Sprintf("It does not pay: the best split choice, %s, costs %s %s (%s) more than %s.",
			s.Split.Label(), money(s.Gap.Whole()), amount, units.Share(-s.Share()), s.Unsplit.Label())
	case results.SplitSameCost:
		return fmt.Sprintf("It saves nothing: %s costs the same as %s.", s.Split.Label(), s.Unsplit.Label())
	case results.OnlySplitMeets:
		return fmt.Sprintf("It pays: %s %s, and no unsplit choice does.", s.Split.Label(), meets)
	case results.OnlyUnsplitMeets:
		return fmt.Sprintf("It does not pay: %s %s, and no split choice does.", s.Unsplit.Label(), meets)
	case results.NeitherMeets:
		return "It does not help: no choice " + meets + ", split or not."
	}
	return "To see whether it pays, add an engine with a plain profile, which is then ranked beside it."
}

// Pools describes each pool of a split row and what passes between them. It is empty for any other row.
func Pools(r *results.Row) string {
	h := r.Handoff()
	if h == nil {
		return ""
	}
	var c clauses
	for _, pool := range r.Pools() {
		c.add(true, "%s %.1f/%d replicas of %s, %s a year", pool.Role, pool.MeanReady(), pool.Run.MaxReady,
			hardware(pool.Engine.Engine), r.Workload.Currency.Amount(pool.Bill.Annual))
	}
	c.add(h.SplitShare < 1, "%s of requests split", units.Share(float64(h.SplitShare)))
	c.add(h.MeanTransferMS.Known(), "mean KV transfer %s", units.Duration(float64(h.MeanTransferMS)/1000))
	return strings.Join(c, "; ")
}

// NotesWithPools is Notes for a ranking that has no other place for the Pools.
func NotesWithPools(r *results.Row) string {
	if pools := Pools(r); pools != "" {
		return Notes(r) + "; " + pools
	}
	return Notes(r)
}

// Hardware names the GPUs of an engine's replica, or of one in each of its pools.
func Hardware(e *scenario.Engine) string {
	pools := e.Pools()
	if len(pools) == 1 {
		return hardware(e)
	}
	return "prefill " + hardware(pools[0]) + ", decode " + hardware(pools[1])
}

func hardware(e *scenario.Engine) string {
	return fmt.Sprintf("%d x %s", e.Profile.GPUs, strings.ToUpper(e.Profile.GPU))
}
