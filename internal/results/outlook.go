package results

import (
	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/request"
	"github.com/surgeplan/surgeplan/internal/units"
)

// Outlook is how a row's settings fare on futures that their tuning did not use.
// A future is one plausible next week, or next period of the trace's length if that is shorter.
type Outlook struct {
	Futures  int       `json:"futures"`
	Replayed int       `json:"replayed"` // of them, request by request; the rest were estimated
	Seconds  float64   `json:"span_seconds"`
	Hold     float64   `json:"hold_probability"` // the share in which the SLO held
	Annual   CostRange `json:"annual_cost"`

	MostAsked int `json:"-"` // the replicas at the highest peak of any of them
}

// NewOutlook summarises futures of some seconds, given the annual cost of each and in how many the SLO held.
func NewOutlook(costs []finance.Cents, held, replayed int, seconds float64) *Outlook {
	return &Outlook{
		Futures: len(costs), Replayed: replayed, Seconds: seconds,
		Hold: float64(held) / float64(len(costs)), Annual: finance.RangeOf(costs),
	}
}

// CostRange is the annual costs that a tenth, a half and nine tenths of the futures stay under.
type CostRange = finance.Range

// Expected is what rows are ranked by: the median annual cost of the futures, or without any that of the trace.
func (r *Row) Expected() finance.Cents {
	if r.Outlook == nil {
		return r.Bill.Annual
	}
	return r.Outlook.Annual.P50
}

// Confident reports whether the SLO holds in as many of the futures as the scenario asks for.
func (r *Row) Confident() bool {
	const rounding = 1e-9
	return r.Outlook == nil || r.Outlook.Hold >= r.Workload.Confidence-rounding
}

// Safety is what the recommendation pays for its confidence.
type Safety struct {
	// Unsafe is the outlook of the same engine and strategy when tuned on the trace alone.
	Unsafe Outlook `json:"tuned_on_the_trace"`
	// Annual is the recommendation's median cost, less that one's.
	Annual finance.Cents `json:"annual_cost"`
}

// SetSafety takes the outlook of the recommendation's engine and strategy when tuned on the trace alone.
func (w *Workload) SetSafety(unsafe *Outlook) {
	w.Safety = &Safety{Unsafe: *unsafe, Annual: w.Recommended().Expected() - unsafe.Annual.P50}
}

// Holdout is how the last week went for settings that were tuned without it.
type Holdout struct {
	Settings   map[string]any `json:"settings"`
	Attainment float64        `json:"attainment"`
	WorstHour  Figure         `json:"worst_hour_attainment"`
	MeetsSLO   bool           `json:"meets_slo"`
	Annual     finance.Cents  `json:"annual_cost"`
	Predicted  finance.Cents  `json:"predicted_annual_cost"` // the median of Outlook
	Outlook    Outlook        `json:"outlook"`
	Classes    []ClassOutcome `json:"classes"`
}

// HasTrafficAround reports whether there are enough requests to plan on, both after a time and for a while before it.
func (w *Workload) HasTrafficAround(at, before float64) bool {
	const enough = 100
	requests := func(minutes []request.Demand) (sum float64) {
		for _, minute := range minutes {
			sum += minute.Requests
		}
		return sum
	}
	split := int(at / units.Minute)
	first := max(0, split-int(before/units.Minute))
	return min(requests(w.Minutes[first:split]), requests(w.Minutes[split:])) >= enough
}

// SetHoldout takes the row that was tuned without the last week, its replay on that week, and what that cost.
func (w *Workload) SetHoldout(tuned, last *Row, annual finance.Cents) {
	w.Holdout = &Holdout{
		Settings: tuned.Settings.Keys(), Attainment: last.Run.Requests.Attainment(),
		WorstHour: knownIf(last.Run.WorstHour, last.Run.HasWorstHour), MeetsSLO: last.MeetsSLO,
		Annual: annual, Predicted: tuned.Expected(), Outlook: *tuned.Outlook, Classes: ClassOutcomes(last.Run),
	}
}

// BurstEffect is how far the recommendation's cost hangs on bursts that a series does not show.
// Its engine and strategy are tuned again for each end of their range.
type BurstEffect struct {
	Calm   BurstCase `json:"poisson"`
	Bursty BurstCase `json:"burstiest_real_log"`
}

// BurstCase is one end of a BurstEffect.
type BurstCase struct {
	Annual   finance.Cents `json:"annual_cost"`
	MeetsSLO bool          `json:"meets_slo"`
}

// SetBursts takes the recommendation as tuned again for Poisson arrivals, and for the burstiest real log.
func (w *Workload) SetBursts(calm, bursty *Row) {
	end := func(r *Row) BurstCase { return BurstCase{Annual: r.Expected(), MeetsSLO: r.eligible()} }
	w.Bursts = &BurstEffect{Calm: end(calm), Bursty: end(bursty)}
	// The two are rougher searches than the recommendation's, which lies between them.
	w.Bursts.Calm.Annual = min(w.Bursts.Calm.Annual, w.Recommended().Expected())
	w.Bursts.Bursty.Annual = max(w.Bursts.Bursty.Annual, w.Recommended().Expected())
}
