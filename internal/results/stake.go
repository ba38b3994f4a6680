package results

import (
	"cmp"
	"math"
	"slices"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/units"
)

// Stake is the money a year that hangs on a warning. docs/results.md gives the rules.
type Stake struct {
	Annual finance.Cents
	// Computed is set if the amount follows from the plan's own figures.
	// Otherwise it is a judged share of the cost, which orders the warnings and is never shown.
	Computed bool
	// OnFirstRow is set if the warning is about some workload's first row, and not only about those below it.
	OnFirstRow bool
}

// The shares of a workload's cost that a warning is judged to put in doubt. They are round figures.
const (
	everything = 1
	grave      = 0.5
	large      = 0.25
	notable    = 0.1 // for any code that judgedShares lacks
	slight     = 0.01
)

// A warning that is not about a workload's first row counts for less: it can only move a saving or the order.
const (
	onTheBaseline = 0.5
	onOtherRows   = 0.05
)

var judgedShares = map[diag.Code]float64{
	diag.Estimate:    everything,
	diag.SLOMissed:   everything,
	diag.MayBeTotals: everything,
	diag.StrayRows:   everything,

	diag.FreshSeedMissesSLO:   grave,
	diag.RoughEstimate:        grave,
	diag.DefaultSLO:           grave,
	diag.AdaptersFree:         grave,
	diag.ConstrainedFree:      grave,
	diag.DoubtfulUnit:         grave,
	diag.ClockAssumed:         grave,
	diag.MayCountTwice:        grave,
	diag.MissingPages:         grave,
	diag.UnreachableTarget:    grave,
	diag.TargetNotReached:     grave,
	diag.SignalNotExposed:     grave,
	diag.CannotWake:           grave,
	diag.StartExceedsDeadline: grave,
	diag.RolloutStuck:         grave,
	diag.ProfileInaccurate:    grave,
	diag.GPUUnused:            grave,
	diag.PriceAboveOnDemand:   grave,

	diag.ForecastMissesSLO: large,
	diag.BuiltInPrice:      large,
	diag.ReuseAssumed:      large,
	diag.PartOfNodeBilled:  large,
	diag.TrafficTooCoarse:  large,
	diag.PrefillTooFast:    large,
	diag.FittedToTrace:     large,

	diag.ExactReplays:       slight,
	diag.SustainedRateLow:   slight,
	diag.WorstHourUnused:    slight,
	diag.SpotUnused:         slight,
	diag.ReservedNotCheaper: slight,
	diag.BlankEdgeRows:      slight,
	diag.ColumnsLeftOut:     slight,
	diag.RoundedTimes:       slight,
	diag.UnsortedRows:       slight,
	diag.UnusedOption:       slight,
}

// stakeOf adds up what a warning about some rows puts at stake in each of their workloads.
func (p *Plan) stakeOf(code diag.Code, rows []*Row) Stake {
	total := Stake{Computed: true}
	for _, w := range p.Workloads {
		best := w.first(func(r *Row) bool { return slices.Contains(rows, r) && concerns(code, r) })
		if best == nil {
			continue
		}
		amount, computed := computedStake(code, best)
		if !computed {
			amount = judgedStake(code, best)
		}
		total.Annual += amount
		total.OnFirstRow = total.OnFirstRow || best == w.Rows[0]
		total.Computed = total.Computed && computed
	}
	total.Computed = total.Computed && total.Annual.Whole() > 0
	return total
}

// concerns narrows a warning about the scenario's engines to the rows that run one of those that it names.
func concerns(code diag.Code, r *Row) bool {
	switch code {
	case diag.BuiltInPrice:
		return slices.ContainsFunc(r.EachPool(), func(pool *Row) bool { return pool.Engine.BuiltInPrice })
	case diag.ProfileInaccurate:
		return listValues(r.Engine.Pools(), excessiveError) != nil
	case diag.PrefillTooFast:
		return listValues(r.Engine.Pools(), impossiblePrefill) != nil
	case diag.ProfileUnmeasured:
		return listValues(r.Engine.Pools(), unmeasuredParts) != nil
	}
	return true
}

// computedStake covers the warnings whose amount follows from a workload's first row.
func computedStake(code diag.Code, r *Row) (amount finance.Cents, ok bool) {
	w := r.Workload
	if r != w.Rows[0] {
		return 0, false
	}
	switch code {
	case diag.BaselineMissesSLO:
		gap := r.FromBaseline().Whole()
		return max(gap, -gap), true
	case diag.TrafficTrend:
		return finance.FromDollars(math.Abs(w.trend()) * r.variableCost()), true
	case diag.ProfileInaccurate:
		return finance.FromDollars(r.Engine.SpeedError() * r.variableCost()), true
	case diag.OverflowAssumed:
		return r.Bill.Parts[finance.Overflow], true
	}
	return 0, false
}

func judgedStake(code diag.Code, r *Row) finance.Cents {
	w := r.Workload
	share := cmp.Or(judgedShares[code], notable)
	switch code {
	case diag.TrafficPartWeeks:
		weeks := w.Trace.Span / units.Week
		share = large * min(1, math.Abs(weeks-max(1, math.Round(weeks)))/weeks)
	case diag.ProfileUnmeasured:
		share = r.Engine.SpeedError()
	}
	switch r {
	case w.Rows[0]:
	case w.Baseline:
		share *= onTheBaseline
	default:
		share *= onOtherRows
	}
	return finance.FromDollars(share * w.Rows[0].Expected().Dollars())
}

// variableCost is the dollars a year that move with the traffic and the engine's speed.
func (r *Row) variableCost() float64 { return (r.Expected() - r.Bill.Certain()).Dollars() }

// Warning is one of a plan's warnings, with its stake.
type Warning struct {
	diag.Diagnostic
	Stake
	Alike int // the further warnings of its code that it stands for, in [Plan.MainWarnings]
}

// Warn adds a warning about some rows, or with none about the whole plan, in its place by the money at stake.
func (p *Plan) Warn(d diag.Diagnostic, rows ...*Row) {
	if len(rows) == 0 {
		rows = p.rows()
	}
	p.WarnOfAmount(d, p.stakeOf(d.Code, rows))
}

// WarnOfAmount adds a warning whose stake the caller knows.
func (p *Plan) WarnOfAmount(d diag.Diagnostic, stake Stake) {
	if p.stakes == nil {
		p.stakes = map[string]Stake{}
	}
	p.stakes[d.Message] = stake
	p.Warnings.AddOnce(d)
	slices.SortStableFunc(p.Warnings, func(a, b diag.Diagnostic) int {
		return cmp.Compare(p.stakes[b.Message].Annual, p.stakes[a.Message].Annual)
	})
}

// AllWarnings returns each warning with its stake, the largest first.
func (p *Plan) AllWarnings() (all []Warning) {
	for _, d := range p.Warnings {
		all = append(all, Warning{Diagnostic: d, Stake: p.stakes[d.Message]})
	}
	return all
}

// MainWarnings keeps the first warning of each code.
func (p *Plan) MainWarnings() (main []Warning) {
	for _, w := range p.AllWarnings() {
		if i := slices.IndexFunc(main, func(other Warning) bool { return other.Code == w.Code }); i >= 0 {
			main[i].Alike++
		} else {
			main = append(main, w)
		}
	}
	return main
}
