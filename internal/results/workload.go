package results

import (
	"slices"

	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/request"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/internal/strategy"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/model"
	"github.com/surgeplan/surgeplan/traces"
)

// Workload is one workload's comparison.
type Workload struct {
	*scenario.Workload
	Engines    []*Engine
	Rows       []*Row // best first
	Baseline   *Row
	Breakevens []Breakeven
	Currency   finance.Currency
	Confidence float64 // the share of futures in which the SLO must hold; zero for none
	Quick      bool    // it is an estimate

	Paid finance.Contracts // its share of what is already paid for
	// Uncommitted is the baseline's cost without the new commitment that its row is priced with; nil if it has none.
	Uncommitted *Cost

	// These take further runs of the recommendation, and are nil without them.
	Stress  *Stress
	API     *APIComparison
	Safety  *Safety
	Apart   *Apart // nil unless it was asked for
	Holdout *Holdout
	Bursts  *BurstEffect
	Routing *Routing

	Totals   traces.Totals
	Sample   []traces.Request // drawn from the whole trace
	Minutes  []request.Demand
	InSpikes []request.Demand // one for each of Spikes
}

// Engine is an engine as one workload finds it.
type Engine struct {
	*scenario.Engine
	Capacity  stats.Capacity
	ColdStart float64 // on the scenario's fleet
	Order     int     // among the scenario's engines
}

// Ramp is a new replica's output for each on-demand dollar an hour.
func (e *Engine) Ramp() model.Ramp {
	return model.Ramp{ColdStart: e.ColdStart, Rate: e.Capacity.TokenRate / e.HourlyPrice()}
}

// Requests counts the workload's requests, which every row was offered.
func (w *Workload) Requests() int64 { return w.Totals.Requests }

// TracesAYear is the factor that scales the trace's cost to a year.
func (w *Workload) TracesAYear() float64 { return units.Year / w.Trace.Span }

// TokensAMonth is the workload's input and output.
func (w *Workload) TokensAMonth() float64 {
	return float64(w.Totals.Input+w.Totals.Output) * units.Year / finance.MonthsAYear / w.Trace.Span
}

// busiestMinute is the first of those that ask for the most output.
func (w *Workload) busiestMinute() (busiest int) {
	for i, minute := range w.Minutes {
		if minute.Output > w.Minutes[busiest].Output {
			busiest = i
		}
	}
	return busiest
}

// Row finds a row by its names, or returns nil.
func (w *Workload) Row(engine, strategy string) *Row {
	return w.first(func(r *Row) bool { return r.Engine.Name == engine && r.Strategy.Name == strategy })
}

func (w *Workload) first(match func(*Row) bool) *Row {
	if i := slices.IndexFunc(w.Rows, match); i >= 0 {
		return w.Rows[i]
	}
	return nil
}

// Recommended returns the cheapest row that meets the SLO and reaches the confidence, or nil.
func (w *Workload) Recommended() *Row {
	if w.Rows[0].eligible() {
		return w.Rows[0]
	}
	return nil
}

// Reference returns the cheapest perfect-foresight row that meets the SLO, or nil.
func (w *Workload) Reference() *Row {
	return w.first(func(r *Row) bool { return r.Reference() && r.MeetsSLO })
}

// Estimated reports whether any row is.
func (w *Workload) Estimated() bool { return w.first(func(r *Row) bool { return r.Estimated }) != nil }

// ForesightSaving is what perfect foresight would save over the recommendation on the trace, if there are both.
func (w *Workload) ForesightSaving() (finance.Saving, bool) {
	best, reference := w.Recommended(), w.Reference()
	if best == nil || reference == nil {
		return finance.Saving{}, false
	}
	return finance.Change{From: best.Bill.Annual, To: reference.Bill.Annual}.Saving(), true
}

// NeedsHigherMax returns the tuned rows that miss the SLO at their max, if no row meets it and more replicas could.
func (w *Workload) NeedsHigherMax() (held []*Row) {
	if w.first(func(r *Row) bool { return r.MeetsSLO && !r.Reference() }) != nil {
		return nil
	}
	for _, r := range w.Rows {
		alone := r.Engine.Capacity.Alone
		limited := r.Engine.Split == nil && r.Settings.Max < strategy.DefaultMax && r.HeldToMax()
		if limited && r.Strategy.Tunes() && w.SLO.Allows(alone.Missed, alone.Offered) {
			held = append(held, r)
		}
	}
	return held
}
