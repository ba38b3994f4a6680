package results

import (
	"slices"

	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/internal/strategy"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/model"
)

// Row is one engine under one strategy, from an exact replay of the whole trace unless it is Estimated.
type Row struct {
	Workload *Workload
	Engine   *Engine
	Strategy *scenario.Strategy
	Role     simcore.Role      // Whole, except in one of its Pools
	Settings strategy.Settings // with nothing left unset
	Run      *stats.Result
	Bill     finance.Bill
	Outlook  *Outlook // nil without a confidence, and for a row that does not contend
	MeetsSLO bool
	Why      string   // it misses the SLO, and what its remedies did
	Remedies []Remedy // those that were tried, if it misses

	Terms    finance.Terms // that price any of its runs
	Futures  []Future      // those of the Outlook
	together *stats.Result // in a budget under a quota, its run beside the other workloads
	// Extra is what it adds to the whole budget.
	// It is nil unless GPUs are already paid for, and it could be recommended.
	Extra *finance.Cents

	ColdStart float64 // on the strategy's fleet
	Rollouts  finance.RolloutCost
	Decisions []simcore.Event // if they were asked for
	Estimated bool            // its requests were not replayed

	lastReasons [3]string // of the Decisions, by role
}

// Label names a row.
func (r *Row) Label() string { return r.Engine.Name + " with " + r.Strategy.Name }

// Reference reports a row that no real system could run.
func (r *Row) Reference() bool { return r.Strategy.Traits().Reference }

// Static reports a fleet of a fixed size.
func (r *Row) Static() bool { return r.Settings.Traits().Static }

// EffectivelyStatic reports an autoscaler that never scales.
func (r *Row) EffectivelyStatic() bool { return !r.Static() && r.Run.Rescales == 0 }

// eligible reports a row that could be recommended.
func (r *Row) eligible() bool { return r.MeetsSLO && r.Confident() && !r.Reference() }

// Rank is the row's place in its workload, from 1. It is zero for a row that could not be recommended.
func (r *Row) Rank() int {
	if !r.eligible() {
		return 0
	}
	return slices.Index(r.Workload.Rows, r) + 1
}

// FromBaseline is the change in annual cost from the baseline to this row.
func (r *Row) FromBaseline() finance.Change {
	return finance.Change{From: r.Workload.Baseline.Bill.Annual, To: r.Bill.Annual}
}

// Elasticity has an empty verdict when the workload has no spikes, or can wait them out.
func (r *Row) Elasticity() (float64, model.Verdict) {
	spike, ok := r.Workload.Spikes.MeanSeconds()
	if !ok || r.Workload.CanWait() {
		return 0, ""
	}
	return model.Elasticity(r.ColdStart, spike)
}

// Utilization is output over what the ready replicas could sustain. It is absent if they can sustain nothing.
func (r *Row) Utilization() (float64, bool) {
	capacity := r.Engine.Capacity.TokenRate * r.Run.Seconds.Ready()
	if capacity == 0 {
		return 0, false
	}
	return float64(r.Run.OutputTokens) / capacity, true
}

// HasFlowControl reports whether its gateway holds requests back while the replicas are busy.
func (r *Row) HasFlowControl() bool { return r.Settings.Fleet.Gateway.Flow != simcore.FlowControl{} }

// MeanReady is the mean number of ready replicas, without the rounding of a million small sums.
func (r *Row) MeanReady() float64 {
	seconds := r.Run.Seconds.Ready()
	if s := r.Run.Split; s != nil {
		seconds = s.Pools[0].Seconds.Ready() + s.Pools[1].Seconds.Ready()
	}
	return units.Round(seconds/r.Run.Span, 11)
}

// Shares is a run's counts as ratios. One whose whole is zero is NaN.
type Shares struct {
	Failed, Overflowed float64 // of the requests
	Attempts           float64 // for each request
	PrefixHits         float64 // of the input tokens
	Stranded, Spot     float64 // of the billed time
}

// Shares returns the row's.
func (r *Row) Shares() Shares {
	n, s := r.Run.Requests, r.Run.Seconds
	return Shares{
		Failed:     ratio(n.Failed(), n.Offered),
		Overflowed: ratio(n.Overflowed, n.Offered),
		Attempts:   1 + ratio(n.Retries, n.Offered),
		PrefixHits: ratio(r.Run.CachedTokens, r.Run.InputTokens),
		Stranded:   s.Stranded / s.Billed,
		Spot:       s.Spot / s.Billed,
	}
}

func ratio(part, whole int64) float64 { return float64(part) / float64(whole) }

// GPUHours converts some of the row's replica-seconds.
func (r *Row) GPUHours(seconds float64) float64 {
	return seconds * float64(r.Engine.Profile.GPUs) / units.Hour
}

// Keep records a decision, unless it changes nothing for the same reason as the one before.
func (r *Row) Keep(e simcore.Event) {
	if last := &r.lastReasons[e.Role]; e.From != e.To || e.Inputs == nil || *last != e.Reason {
		*last = e.Reason
		e.Inputs = slices.Clone(e.Inputs)
		r.Decisions = append(r.Decisions, e)
	}
}
