package results

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/units"
)

// Review is a stored plan beside what happened, over the span of the actual traffic.
type Review struct {
	Currency finance.Currency `json:"currency"`
	Start    *time.Time       `json:"start"` // nil if the traffic has no dates
	Span     float64          `json:"span_seconds"`
	Month    int              `json:"month"` // of the plan

	Planned  finance.Cents `json:"planned_cost"`
	Actual   finance.Cents `json:"actual_cost"`
	Source   CostSource    `json:"actual_cost_from"`
	Variance Variance      `json:"variance"`
	Range    *CostRange    `json:"planned_range"` // nil if the plan has no futures
	// NotBilled is the part of Actual that a bill of GPUs does not hold: fixed costs, owned hardware and overflow.
	NotBilled finance.Cents `json:"actual_cost_not_from_bill"`

	Workloads []ReviewedWorkload `json:"workloads"`
	GPUs      []ReviewedGPU      `json:"gpus"`
	// LeftOut is the rest of a bill, by why it does not count.
	LeftOut  map[string]finance.Cents `json:"bill_left_out"`
	Warnings diag.List                `json:"-"`
}

// CostSource says where an actual cost comes from.
type CostSource string

// The sources, from the least sure.
const (
	FromReplay   CostSource = "replay"
	FromObserved CostSource = "observed"
	FromBill     CostSource = "bill"
)

// Variance adds up to the actual cost less the planned one.
type Variance struct {
	Volume      finance.Cents `json:"volume"`
	Shape       finance.Cents `json:"shape"`
	Price       finance.Cents `json:"price"`
	Unexplained finance.Cents `json:"unexplained"`
}

// ReviewedWorkload is how one workload's traffic and service turned out.
type ReviewedWorkload struct {
	Name     string `json:"name"`
	Engine   string `json:"engine"`
	Strategy string `json:"strategy"`
	// Volume is its work a second, as a multiple of the planned.
	Volume          float64 `json:"volume_ratio"`
	PlannedRequests float64 `json:"planned_requests"`
	Requests        int64   `json:"actual_requests"`
	// These are from a replay of the actual traffic under the plan's settings.
	Attainment float64 `json:"attainment"`
	MeetsSLO   bool    `json:"meets_slo"`
}

// ReviewedGPU is the hours of one type of GPU.
type ReviewedGPU struct {
	GPU      string  `json:"gpu"`
	Planned  float64 `json:"planned_hours"`
	Replayed float64 `json:"replayed_hours"` // for the actual traffic
	Observed Figure  `json:"observed_hours"`
	Billed   Figure  `json:"billed_hours"`
}

// Difference is the actual cost less the planned one.
func (r *Review) Difference() finance.Cents { return r.Actual - r.Planned }

// Share is an amount over the planned cost.
func (r *Review) Share(amount finance.Cents) float64 {
	return float64(amount) / float64(max(1, r.Planned))
}

// WithinRange reports whether the actual cost lies from P10 to P90. It is nil if the plan gave no range.
func (r *Review) WithinRange() *bool {
	if r.Range == nil {
		return nil
	}
	const rounding = 1
	return new(r.Actual >= r.Range.P10-rounding && r.Actual <= r.Range.P90+rounding)
}

// The changes that call for a new plan, as shares of what was planned. They are round figures, chosen by judgement.
const (
	leastCostChange   = 0.02 // outside the range; a static fleet's range has no width
	costChangeNoRange = 0.1
	volumeChange      = 0.15
	priceChange       = 0.05
	unexplainedChange = 0.1
)

// Reasons says why to plan again. It is empty if there is no need.
func (r *Review) Reasons() (all []string) {
	exceeds := func(amount finance.Cents, share float64) bool { return math.Abs(r.Share(amount)) > share }
	within := r.WithinRange()
	switch {
	case within != nil && !*within && exceeds(r.Difference(), leastCostChange):
		all = append(all, "The cost is outside the plan's range.")
	case within == nil && exceeds(r.Difference(), costChangeNoRange):
		all = append(all, "The cost is more than "+units.Percent(costChangeNoRange)+" from the plan.")
	}
	var missed, moved []string
	for _, w := range r.Workloads {
		if !w.MeetsSLO {
			missed = append(missed, fmt.Sprintf("%s (%s in the SLO)", w.Name, units.Attained(w.Attainment)))
		}
		if math.Abs(w.Volume-1) > volumeChange {
			moved = append(moved, fmt.Sprintf("%.2f times the planned for %s", w.Volume, w.Name))
		}
	}
	if missed != nil {
		all = append(all, "Replayed on the actual traffic, the plan's settings miss the SLO for "+
			strings.Join(missed, ", ")+".")
	}
	if moved != nil {
		all = append(all, "The volume is "+strings.Join(moved, ", and ")+".")
	}
	if exceeds(r.Variance.Price, priceChange) {
		all = append(all,
			"Prices moved the cost by more than "+units.Percent(priceChange)+". Plan with those that you pay.")
	}
	if exceeds(r.Variance.Unexplained, unexplainedChange) {
		all = append(all, "More than "+units.Percent(unexplainedChange)+" of the planned cost is unexplained. "+
			"Find the cause first: `surgeplan backtest` compares the replicas that ran with a replay.")
	}
	return all
}

// JSON returns the contents of review.json.
func (r *Review) JSON() ([]byte, error) {
	reasons := list(r.Reasons())
	return Marshal(struct {
		Version int `json:"version"`
		*Review
		Within    *bool    `json:"within_range"`
		PlanAgain bool     `json:"plan_again"`
		Reasons   []string `json:"reasons"`
		Warnings  []string `json:"warnings"`
	}{Version, r, r.WithinRange(), len(reasons) > 0, reasons, r.Warnings.Messages()})
}
