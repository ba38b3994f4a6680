package results

import (
	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/units"
)

// Splitting is whether separate prefill and decode pools pay for a workload.
type Splitting struct {
	// Split and Unsplit are the best row of each sort. Unsplit is nil if the workload has no such engine.
	Split, Unsplit *Row
	Outcome        SplitOutcome
	Gap            Gap  // from Unsplit to Split, if both could be recommended
	TooClose       bool // the profiles' errors could reverse that
}

// SplitOutcome is how the two rows of a Splitting compare.
type SplitOutcome string

// The outcomes. A row counts only if it could be recommended.
const (
	SplitCheaper     SplitOutcome = "cheaper"
	SplitCostlier    SplitOutcome = "costlier"
	SplitSameCost    SplitOutcome = "same_cost"
	OnlySplitMeets   SplitOutcome = "only_split_meets_slo"
	OnlyUnsplitMeets SplitOutcome = "only_unsplit_meets_slo"
	NeitherMeets     SplitOutcome = "neither_meets_slo"
	NotCompared      SplitOutcome = "not_compared"
)

// Splitting returns nil for a workload that has no split engine.
func (w *Workload) Splitting() *Splitting {
	best := func(split bool) *Row {
		return w.first(func(r *Row) bool { return !r.Reference() && (r.Engine.Split != nil) == split })
	}
	return CompareSplit(best(true), best(false))
}

// CompareSplit compares a split row with an unsplit one of the same workload. It returns nil without the first.
func CompareSplit(split, unsplit *Row) *Splitting {
	s := &Splitting{Split: split, Unsplit: unsplit}
	switch {
	case s.Split == nil:
		return nil
	case s.Unsplit == nil:
		s.Outcome = NotCompared
	case s.Split.eligible() && s.Unsplit.eligible():
		s.compare()
	case s.Split.eligible():
		s.Outcome = OnlySplitMeets
	case s.Unsplit.eligible():
		s.Outcome = OnlyUnsplitMeets
	default:
		s.Outcome = NeitherMeets
	}
	return s
}

func (s *Splitting) compare() {
	s.Gap, s.TooClose = s.Unsplit.Cost().To(s.Split.Cost()), tooClose(s.Split, s.Unsplit)
	s.Outcome = outcomeOf(s.Gap.Whole())
}

// outcomeOf is that of a split which costs some amount more.
func outcomeOf(more finance.Cents) SplitOutcome {
	switch {
	case more < 0:
		return SplitCheaper
	case more > 0:
		return SplitCostlier
	}
	return SplitSameCost
}

// Share is what splitting saves, as a share of the cost without it. It is negative if splitting costs more.
func (s *Splitting) Share() float64 { return (s.Gap.From - s.Gap.To).Dollars() / s.Gap.From.Dollars() }

// Held lists the rows of the comparison whose settings were all given, and so may not be the cheapest.
func (s *Splitting) Held() (rows []*Row) {
	for _, r := range []*Row{s.Split, s.Unsplit} {
		if r != nil && !r.Strategy.Tunes() {
			rows = append(rows, r)
		}
	}
	return rows
}

type splittingJSON struct {
	Outcome  SplitOutcome   `json:"outcome"`
	Pays     *bool          `json:"pays"`
	Split    *rowName       `json:"split"`
	Unsplit  *rowName       `json:"unsplit"`
	Saving   *finance.Cents `json:"annual_saving"`
	Share    *Figure        `json:"saving_share"`
	TooClose bool           `json:"too_close_to_call"`
}

func (s *Splitting) document() *splittingJSON {
	if s == nil {
		return nil
	}
	doc := &splittingJSON{Outcome: s.Outcome, Split: nameOf(s.Split), Unsplit: nameOf(s.Unsplit), TooClose: s.TooClose}
	switch s.Outcome {
	case SplitCheaper, SplitCostlier, SplitSameCost:
		doc.Saving, doc.Share = new(s.Gap.From-s.Gap.To), new(Figure(s.Share()))
		doc.Pays = new(s.Outcome == SplitCheaper)
	case OnlySplitMeets, OnlyUnsplitMeets:
		doc.Pays = new(s.Outcome == OnlySplitMeets)
	}
	return doc
}

// The thresholds of these warnings are round figures.
const (
	busyLink    = 0.5  // the load from which transfers that took turns would wait as long as they last
	hardlySplit = 0.01 // of the requests
)

// handoffWarnings covers what a split row's transfers leave out, and a split that is one in name only.
func (w *Workload) handoffWarnings() []finding {
	return w.byRow("%s: it %s", func(r *Row) diag.List {
		h := r.Handoff()
		if h == nil {
			return nil
		}
		var c caveats
		c.add(!r.Engine.Split.Handoff.Shared && h.LinkLoad > busyLink, diag.LinkBusy,
			"sends KV cache from each prefill replica at %s of %s, yet no transfer is taken to slow another.%s",
			units.Share(float64(h.LinkLoad)), diag.Either("kv_transfer.tokens_per_second", "the transfer's speed"),
			diag.Advice(" If that rate is the link's, set kv_transfer.shared = true."))
		c.add(h.SplitShare < hardlySplit, diag.IneffectiveSetting,
			"splits only %s of the requests, so its prefill pool has next to nothing to do.%s",
			units.Share(float64(h.SplitShare)), diag.Advice(" Lower split_when."))
		return diag.List(c)
	})
}
