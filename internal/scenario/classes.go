package scenario

import (
	"cmp"
	"math"
	"slices"

	"github.com/surgeplan/surgeplan/internal/scenario/fleet"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/traces"
)

// Class is one part of a mix, with its own priority and SLO.
type Class struct {
	Name     string
	Priority int // higher wins
	SLO      stats.SLO

	// These follow from its part of the workload's Traffic. Trace is nil if the class ends before the workload starts.
	Trace  *traces.Trace
	Bursts Bursts
}

// ClassesOn returns the classes as a simulation takes them, or nil.
// A class's clients wait for the fleet's timeout, and at least as long as its SLO allows.
func (w *Workload) ClassesOn(f *fleet.Fleet) (all []stats.Class) {
	for _, c := range w.Classes {
		timeout := max(f.Timeout, allowedWait(c.SLO))
		all = append(all, stats.Class{Name: c.Name, Priority: c.Priority, SLO: c.SLO, Timeout: timeout})
	}
	return all
}

// allowedWait is an SLO's limit on the first token, or else its deadline. It is zero if there is neither.
func allowedWait(slo stats.SLO) float64 {
	if math.IsInf(slo.TTFT, 1) {
		return slo.EndToEnd
	}
	return slo.TTFT
}

// canWait reports whether an SLO allows so long that no cold start matters. The slowest take about half an hour.
func canWait(slo stats.SLO) bool {
	return min(allowedWait(slo), cmp.Or(slo.EndToEnd, math.Inf(1))) >= units.Hour
}

// CanWait reports whether all of the workload's requests can wait out a cold start.
func (w *Workload) CanWait() bool {
	return canWait(w.SLO) && !slices.ContainsFunc(w.Classes, func(c Class) bool { return !canWait(c.SLO) })
}

// urgentTrace leaves out the classes that can wait, since a fleet need not follow their spikes.
// It is the whole trace if all of them can, or none.
func (w *Workload) urgentTrace() *traces.Trace {
	var urgent []*traces.Trace
	for _, c := range w.Classes {
		if c.Trace != nil && !canWait(c.SLO) {
			urgent = append(urgent, c.Trace)
		}
	}
	if urgent == nil || !slices.ContainsFunc(w.Classes, func(c Class) bool { return canWait(c.SLO) }) {
		return w.Trace
	}
	return traces.Mix(urgent...)
}

// HasPriorities reports whether any class comes before another.
func (w *Workload) HasPriorities() bool {
	return slices.ContainsFunc(w.Classes, func(c Class) bool { return c.Priority != w.Classes[0].Priority })
}

// HasAdapters reports whether any request names a LoRA adapter.
func (w *Workload) HasAdapters() bool {
	return slices.ContainsFunc(w.Traffic.Parts, func(p Part) bool { return p.Options.Labels.Adapters.Count > 0 })
}

// OfClass returns a workload of one class's requests alone.
func (w *Workload) OfClass(index int) *Workload {
	own, c := new(*w), w.Classes[index]
	own.Name, own.SLO, own.Classes = c.Name, c.SLO, nil
	own.Trace, own.Bursts, own.Spikes = c.Trace, c.Bursts, nil
	own.Traffic.Parts, own.Traffic.Mix = w.Traffic.Parts[index:][:1], false
	own.Generated = own.Traffic.Parts[0].Key == "generate"
	return own
}

// drawClasses gives each class the same cut and outputs of its part as the workload has of the whole.
func (w *Workload) drawClasses(parts []drawnPart) (err error) {
	t := &w.Traffic
	w.Classes = slices.Clone(w.Classes)
	for i := range w.Classes {
		c := &w.Classes[i]
		c.Trace, c.Bursts = nil, parts[i].bursts
		if t.from >= parts[i].trace.Span {
			continue
		}
		if c.Trace, err = t.cut(parts[i].trace); err != nil {
			return err
		}
		if t.outputFactor > 0 {
			c.Trace = c.Trace.WithOutputs(t.outputFactor)
		}
	}
	return nil
}
