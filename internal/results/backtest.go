package results

import (
	"math"
	"slices"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/traces"
)

// Backtest is a replay set beside the replicas that really ran.
type Backtest struct {
	Row       *Row
	ReadyOnly bool // or else starting and draining replicas count too
	// Stretches has each row of the observations that lies within the trace.
	Stretches []Stretch
	Warnings  diag.List
	// Explanation is nil for a fleet of a fixed size, which has no delays or targets to get wrong.
	Explanation *Explanation

	// Compare sets the rest.
	Seconds                       float64 // from the first stretch to the end of the last
	ObservedHours, SimulatedHours float64 // of GPUs
	AbsoluteError                 float64 // the GPU-hours between the two, in which errors do not cancel
	ObservedPeak, SimulatedPeak   float64 // replicas
}

// Stretch is mean replicas, in seconds from the start of the trace.
type Stretch struct{ Start, End, Observed, Simulated float64 }

// leastCovered is the share of the traffic below which the observations are probably in another time zone.
const leastCovered = 0.95

// Align keeps the observations that lie within the traffic, and returns what Compare should warn of.
func (b *Backtest) Align(w *scenario.Workload, observed *traces.Trace) (warnings diag.List, err error) {
	offset := 0.0
	if w.Start.IsZero() != observed.Start.IsZero() {
		warnings.Warnf(diag.ObservationsUndated,
			"Only one of the traffic and the observations has dates, so they are taken to start together.")
	} else {
		offset = observed.Start.Sub(w.Start).Seconds()
	}
	covered := 0.0
	for _, level := range observed.Levels() {
		s := Stretch{Start: max(0, level.Start+offset), End: min(w.Trace.Span, level.End+offset), Observed: level.Value}
		if s.End > s.Start {
			b.Stretches = append(b.Stretches, s)
			covered += s.End - s.Start
		}
	}
	if b.Stretches == nil {
		const layout = "2006-01-02 15:04 MST"
		return nil, diag.Errorf(diag.ObservationsApart, "the observations start at %s and the traffic at %s, "+
			"and they do not overlap; check their dates and time zones",
			observed.Start.Format(layout), w.Start.Format(layout))
	}
	if covered < leastCovered*w.Trace.Span {
		warnings.Warnf(diag.ObservationsPartial,
			"The observations cover %s of the traffic, and only that is compared. Check their time zone.",
			units.Share(covered/w.Trace.Span))
	}
	return append(warnings, openedBy("Observations", observed.Diagnostics()...)...), nil
}

// Compare sets a plan of one row beside the observations that Align kept.
func (b *Backtest) Compare(p *Plan, warnings diag.List) {
	w := p.Workloads[0]
	b.Row = w.Rows[0]
	// The plan's warnings on annual cost and on the SLO are beside the point here.
	for _, f := range slices.Concat(w.rowWarnings(), w.byEngine(w.sizeWarnings), w.byEngine(w.rangeWarnings)) {
		warnings = append(warnings, f.Diagnostic)
	}
	b.Warnings = slices.Concat(warnings, w.Trace.Diagnostics(), profileWarnings(p.Scenario))
	b.Seconds = b.Stretches[len(b.Stretches)-1].End - b.Stretches[0].Start
	apart := 0.0 // replica-seconds
	for i := range b.Stretches {
		s := &b.Stretches[i]
		for fleet, seconds := range b.Row.fleets(s.Start, s.End) {
			replicas := b.count(fleet)
			s.Simulated += replicas * seconds / (s.End - s.Start)
			apart += math.Abs(replicas-s.Observed) * seconds
			b.SimulatedPeak = max(b.SimulatedPeak, replicas)
		}
		hoursEach := b.Row.GPUHours(s.End - s.Start)
		b.ObservedHours += hoursEach * s.Observed
		b.SimulatedHours += hoursEach * s.Simulated
		b.ObservedPeak = max(b.ObservedPeak, s.Observed)
	}
	b.AbsoluteError = b.Row.GPUHours(apart)
}

// Counted names the replicas that both sides count.
func (b *Backtest) Counted() string {
	if b.ReadyOnly {
		return "ready"
	}
	return "all"
}

// RelativeError is the simulated GPU-hours' error, as a share of those observed.
func (b *Backtest) RelativeError() Figure { return Figure(b.SimulatedHours/b.ObservedHours - 1) }

// MeanReplicasApart is AbsoluteError as replicas.
func (b *Backtest) MeanReplicasApart() float64 {
	return b.AbsoluteError * units.Hour / float64(b.Row.Engine.Profile.GPUs) / b.Seconds
}

// InTenths returns the GPU-hours and their error, rounded so that they add up as they are printed.
func (b *Backtest) InTenths() (simulated, observed, difference float64) {
	tenths := func(x float64) float64 { return math.Round(10*x) / 10 }
	simulated, observed = tenths(b.SimulatedHours), tenths(b.ObservedHours)
	return simulated, observed, tenths(simulated - observed)
}

// JSON returns the contents of backtest.json.
func (b *Backtest) JSON() ([]byte, error) {
	return Marshal(struct {
		Version       int          `json:"version"`
		Counts        string       `json:"counts"`
		Seconds       float64      `json:"compared_seconds"`
		Observed      float64      `json:"observed_gpu_hours"`
		Simulated     float64      `json:"simulated_gpu_hours"`
		Error         float64      `json:"error_gpu_hours"`
		RelativeError Figure       `json:"relative_error"`
		AbsoluteError float64      `json:"absolute_error_gpu_hours"`
		ObservedPeak  float64      `json:"observed_peak_replicas"`
		SimulatedPeak float64      `json:"simulated_peak_replicas"`
		Largest       *Episode     `json:"largest_gap"`
		Explanation   *Explanation `json:"explanation"`
		Result        RowDocument  `json:"result"`
		Warnings      []string     `json:"warnings"`
	}{
		Version: Version, Counts: b.Counted(), Seconds: b.Seconds,
		Observed: b.ObservedHours, Simulated: b.SimulatedHours, Error: b.SimulatedHours - b.ObservedHours,
		RelativeError: b.RelativeError(), AbsoluteError: b.AbsoluteError,
		ObservedPeak: b.ObservedPeak, SimulatedPeak: b.SimulatedPeak,
		Largest: b.LargestEpisode(), Explanation: b.Explanation,
		Result: b.Row.Document(), Warnings: b.Warnings.Messages(),
	})
}
