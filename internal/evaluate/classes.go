package evaluate

import (
	"math"
	"slices"

	"github.com/surgeplan/surgeplan/internal/futures"
	"github.com/surgeplan/surgeplan/internal/request"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/traces"
)

// A search knows one goal, and a workload with classes has an SLO for each. So each class's misses are restated as
// those that would stand as near to the one goal as they do to their own SLO, and the worst class speaks for all.

func defers(c scenario.Class) bool { return stats.Class{SLO: c.SLO}.Defers() }

// jointSLO is the one that stands for all of the traffic's classes, if it has any.
func (t *Traffic) jointSLO() stats.SLO {
	slo := t.SLO
	for _, c := range t.Classes {
		slo.WorstHour = max(slo.WorstHour, c.SLO.WorstHour)
		if defers(c) {
			slo.EndToEnd = math.Inf(1) // any deadline asks a fleet to keep up
		}
	}
	return slo
}

// restated moves a share of misses from one allowance to another. None, all and just enough keep their meanings.
func restated(missed, from, to float64) float64 {
	switch {
	case missed == 0:
		return 0
	case missed <= from:
		return missed / from * to
	}
	return to + (missed-from)/(1-from)*(1-to)
}

// jointMisses returns the misses and the worst hour that stand for those of the classes, of some offered requests.
// They keep the joint SLO if every class keeps its own, and else they do not.
func (t *Traffic) jointMisses(
	classes []stats.ClassProgress, offered func(class int) int64, all int64,
) (missed int64, worstHour float64) {
	const rounding = 1e-9 // more than an SLO forgives
	joint := t.jointSLO()
	allowed := int64((1 - joint.Attainment) * float64(all) * (1 + rounding))
	worstHour = 1
	for i, own := range classes {
		slo := t.Classes[i].SLO
		share := float64(own.Missed) / float64(max(1, offered(i)))
		count := int64(restated(share, 1-slo.Attainment, 1-joint.Attainment) * float64(all))
		if slo.Allows(own.Missed, offered(i)) {
			missed = max(missed, min(count, allowed))
		} else {
			missed = max(missed, count, allowed+1)
		}
		if slo.WorstHour == 0 {
			continue
		}
		hour := 1 - restated(1-own.WorstHour, 1-slo.WorstHour, 1-joint.WorstHour)
		if slo.AllowsHour(own.WorstHour) {
			worstHour = min(worstHour, max(hour, joint.WorstHour))
		} else {
			worstHour = min(worstHour, hour, joint.WorstHour-rounding)
		}
	}
	return missed, worstHour
}

// jointProgress returns a run so far as the joint SLO is to judge it.
func (t *Traffic) jointProgress(p simcore.Progress) simcore.Progress {
	if p.Classes != nil {
		offered := func(class int) int64 { return int64(t.inClasses[class].Requests) }
		p.Missed, p.WorstHour = t.jointMisses(p.Classes, offered, t.Totals.Requests)
	}
	return p
}

// jointResult is the same for a whole run.
func (t *Traffic) jointResult(run *stats.Result) *stats.Result {
	if run.Classes == nil {
		return run
	}
	var classes []stats.ClassProgress
	for _, c := range run.Classes {
		classes = append(classes, stats.ClassProgress{Missed: c.Run.Requests.Missed, WorstHour: c.Run.WorstHour})
	}
	joint := new(*run)
	joint.Classes = nil
	offered := func(class int) int64 { return run.Classes[class].Run.Requests.Offered }
	joint.Requests.Missed, joint.WorstHour = t.jointMisses(classes, offered, run.Requests.Offered)
	return joint
}

// urgent reports whether a request counts towards the fleet that a run opens with. Work that can wait does not.
func (t *Traffic) urgent(r *traces.Request) bool {
	return t.Classes == nil || !defers(t.Classes[r.Class])
}

// classesOn returns what each class asks for in a future, and the urgent output tokens a second of its opening.
func (t *Traffic) classesOn(f *futures.Future) (all []request.Demand, openingRate float64) {
	for i, own := range f.Classes {
		requests, first := countsOf(own)
		all = append(all, request.Demand{Requests: requests})
		if past := t.inClasses[i]; !defers(t.Classes[i]) {
			openingRate += first * past.Output / max(1, past.Requests) / min(opening, f.Span)
		}
	}
	return all, openingRate
}

// classHistories returns the history of each class, over the whole workload's span.
func (t *Traffic) classHistories(dated bool) (all []*futures.History, err error) {
	for i := range t.Classes {
		own := &Traffic{Workload: t.OfClass(i), Seed: t.Seed + uint64(i)<<scenario.SeedBits}
		h := &futures.History{Seed: own.Seed, Requests: t.Trace, Burstiness: 1, Dated: dated} // if it has no requests
		if own.Trace != nil {
			if err := own.counted(own.Trace).Each(func([]traces.Request) error { return nil }); err != nil {
				return nil, err
			}
		}
		if own.Totals.Requests > 0 {
			if h, err = own.describeHistory(dated); err != nil {
				return nil, err
			}
		}
		lengthen(h, t.Trace.Span, len(t.steps))
		all = append(all, h)
	}
	return all, nil
}

// lengthen gives the history of a class that ends early no requests for the rest of the steps.
func lengthen(h *futures.History, span float64, steps int) {
	h.Span, h.Counts = span, padded(h.Counts, steps)
	if h.Rows != nil {
		h.Rows = padded(h.Rows, steps)
	}
	if generate := h.Generate; generate != nil {
		h.Generate = func(seed uint64) ([]float64, error) {
			rows, err := generate(seed)
			return padded(rows, steps), err
		}
	}
}

func padded[T any](values []T, length int) []T {
	return slices.Concat(values, make([]T, max(0, length-len(values))))[:length]
}
