package web

import (
	"slices"

	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/scenario/load"
	"github.com/surgeplan/surgeplan/internal/units"
)

const noLimit = "no limit"

// mostMargin is far above any real one. The scenario's reader has the last word.
const mostMargin = 10

func limit(key, label, hint string, usual float64) field {
	f := duration(key, label, hint, noLimit, usual).keeping()
	f.parse = orNone(f.parse)
	return f
}

var (
	ttftField = limit("slo.ttft", "First token within", "TTFT, such as 2s, or none", 1)
	tpotField = limit("slo.tpot", "Each token within", "TPOT, such as 50ms, or none", 0.05)
	e2eField  = limit("slo.e2e", "Whole reply within", "such as 60s, or none", 30)

	sloFields = []field{
		ttftField, tpotField, e2eField,
		share("slo.attainment", "Requests in time", "the attainment", units.Percent(scenario.DefaultSLO.Attainment), 1),
		share("slo.worst_hour", "In the worst hour", "requests in time even then", "no floor", 1),
	}
)

func (f *form) addSLO(keys table) {
	confidence := share("confidence", "Confidence", "the chance of holding that you need",
		units.Percent(load.DefaultConfidence(f.base.Version)), load.MaxConfidence)
	margin := share("margin", "Margin", "extra traffic to tune for", "0%", mostMargin)
	f.SLO = bind("scenario", keys, append(slices.Clone(sloFields), confidence, margin)...)

	hasOwnLimits := func(w *scenario.Workload) bool {
		usual := scenario.DefaultSLO
		return w.Classes != nil || w.SLO.TTFT != usual.TTFT || w.SLO.TPOT != usual.TPOT || w.SLO.EndToEnd != 0
	}
	if !hasLimit(keys) && !slices.ContainsFunc(f.base.Workloads, hasOwnLimits) {
		ttft, tpot := units.Exact(scenario.DefaultSLO.TTFT), units.Duration(scenario.DefaultSLO.TPOT)
		f.defaultLimits = table{"ttft": ttft, "tpot": tpot}
		f.SLO[0].Placeholder, f.SLO[1].Placeholder = ttft, tpot
	}
}

// hasLimit reports whether the SLO in some keys limits any latency.
func hasLimit(keys table) bool {
	isGiven := func(key string) bool { return lookUp(keys, "slo", key) != nil }
	return slices.ContainsFunc([]string{"ttft", "tpot", "e2e"}, isGiven)
}

// applySLO never drops a limit unasked. The default limits hold only while none is given, so with one typed it writes
// the others.
func (d *draft) applySLO(f *form) {
	if slices.ContainsFunc(f.SLO[:3], d.isEdited) {
		for key, value := range f.defaultLimits {
			setKey(d.keys, value, "slo", key)
		}
	}
	hadLimit := hasLimit(d.keys)
	d.apply(d.keys, "", "", f.SLO)
	if hadLimit && !hasLimit(d.keys) {
		d.fail(f.SLO[0].Name, "Keep at least one of the three limits.")
	} else if !hasLimit(d.keys) && slices.ContainsFunc(d.withoutClasses, func(w table) bool { return !hasLimit(w) }) {
		d.fail(f.SLO[0].Name, "The only limits were those of the classes, which this traffic replaces. Type one.")
	}
}
