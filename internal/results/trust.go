package results

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/predict"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/model"
	"github.com/surgeplan/surgeplan/traces"
)

// The speed errors allowed for in a profile that states none of its own. See docs/planning.md.
const (
	unstatedError = 0.10
	assumedError  = 0.25
)

// notableShare is the share of a run from which leaving a profile's range is worth a warning.
const notableShare = 0.1

// SpeedError is how far a profile's speed may be off, as a share.
func SpeedError(p *model.Profile) float64 {
	stated := p.Provenance.Error
	switch {
	case p.Provenance.Throughput == model.Assumed:
		return cmp.Or(stated.TPOT.P80, assumedError)
	case p.Provenance.Throughput == model.Quoted || stated.Throughput.Count+stated.TPOT.Count == 0:
		return unstatedError
	}
	return max(stated.Throughput.Mean, stated.TPOT.Mean)
}

// StatedSpeedError is the standard deviation of the logarithm of a profile's speed, from one future to another.
// It is zero for a profile that says nothing of where its speed came from: futures take that at its word.
func StatedSpeedError(p *model.Profile) float64 {
	origin, stated := p.Provenance.Throughput, p.Provenance.Error
	if origin != model.Assumed && origin != model.Quoted && stated.Throughput.Count+stated.TPOT.Count == 0 {
		return 0
	}
	if origin == model.Assumed && stated.TPOT.P80 > 0 {
		const deviations = 1.2816 // either way, that hold 80% of a normal distribution
		return math.Log1p(stated.TPOT.P80) / deviations
	}
	return SpeedError(p)
}

// rangeWarnings spots an engine whose runs leave what was measured.
func (w *Workload) rangeWarnings(e *Engine, name string) (all diag.List) {
	if ways := w.outsideRange(e); len(ways) > 0 {
		all.Warnf(diag.OutsideMeasuredRange,
			"Outside the measured range of %s, where the stated error does not hold: %s.",
			name, strings.Join(ways, "; "))
	}
	return all
}

func (w *Workload) outsideRange(e *Engine) (ways []string) {
	var worst stats.Outside
	for _, r := range w.Rows {
		if r.Engine == e {
			worst.LargerBatch = max(worst.LargerBatch, r.Run.Outside.LargerBatch)
			worst.SmallerBatch = max(worst.SmallerBatch, r.Run.Outside.SmallerBatch)
			worst.MoreKV = max(worst.MoreKV, r.Run.Outside.MoreKV)
		}
	}
	add := func(share float64, format string, bound float64) {
		if share >= notableShare {
			ways = append(ways, fmt.Sprintf(format, units.Share(share), units.Count(bound)))
		}
	}
	addLengths := func(name string, bounds [2]float64, length func(traces.Request) int) {
		above, below := w.sharesOutside(bounds, length)
		add(above, "%s of the "+name+" are well above %s tokens", bounds[1])
		add(below, "%s of the "+name+" are well below %s tokens", bounds[0])
	}
	measured := e.Profile.Provenance.Range
	add(worst.LargerBatch, "up to %s of the working time has batches well above %s", measured.Batch[1])
	add(worst.SmallerBatch, "up to %s of the working time has batches well below %s", measured.Batch[0])
	add(worst.MoreKV, "up to %s of the working time holds well over %s KV tokens", measured.KVTokens)
	addLengths("prompts", measured.Input, func(r traces.Request) int { return r.Input })
	if e.Split != nil && e.Split.Prefill.Profile.Provenance.Range.Input != measured.Input {
		addLengths("prefill pool's prompts", e.Split.Prefill.Profile.Provenance.Range.Input,
			func(r traces.Request) int { return r.Input })
	}
	addLengths("outputs", measured.Output, func(r traces.Request) int { return r.Output })
	return ways
}

func (w *Workload) sharesOutside(bounds [2]float64, length func(traces.Request) int) (above, below float64) {
	for _, r := range w.Sample {
		tokens := float64(length(r))
		if bounds[1] > 0 && tokens > stats.MarginAbove*bounds[1] {
			above++
		} else if tokens*stats.MarginBelow < bounds[0] {
			below++
		}
	}
	return above / float64(len(w.Sample)), below / float64(len(w.Sample))
}

// profileWarnings covers comparisons that are not like for like, and numbers that nobody measured.
func profileWarnings(s *scenario.Spec) (all diag.List) {
	// warn lists each value that is not empty with the engines that have it, if there are enough such values.
	warn := func(
		code diag.Code, engines []*scenario.Engine, fewest int, valueOf profileText, format string, advice ...any,
	) {
		if values := listValues(engines, valueOf); len(values) >= fewest {
			all.AddOnce(diag.Warningf(code, format, append([]any{strings.Join(values, "; ")}, advice...)...))
		}
	}
	for _, w := range s.Workloads {
		rivals := s.EnginesFor(w)
		if models := scenario.ByModel(rivals); len(models) > 1 {
			all.AddOnce(unlikeModels(models, w.Engines != nil))
		}
		warn(diag.EnginesUnlike, rivals, 2, predict.PrecisionOf,
			"The engines use different precisions, which may differ in quality: %s.")
	}
	used := slices.DeleteFunc(slices.Clone(s.Engines), func(e *scenario.Engine) bool { return !s.Serves(e) })
	warn(diag.ProfileInaccurate, used, 1, excessiveError, "Too far off their own measurements to size a fleet with: "+
		"the profiles with a mean error of %s. Measure them again.")
	warn(diag.PrefillTooFast, used, 1, impossiblePrefill, "%s. The benchmark's prompts may have been cached, or too "+
		"short to show their cost. Long prompts will need more GPUs than is shown, so measure the engine again.")
	warn(diag.ProfileUnmeasured, used, 1, unmeasuredParts,
		"Not measured: %s.%s", diag.Advice(" `surgeplan profile show` gives the sources."))
	return all
}

type profileText func(*model.Profile) string

// listValues returns each value that is not empty, followed by the engines that have it.
func listValues(engines []*scenario.Engine, valueOf profileText) (values []string) {
	names := map[string][]string{}
	for _, e := range engines {
		for _, pool := range e.Pools() {
			value := valueOf(pool.Profile)
			if value != "" && names[value] == nil {
				values = append(values, value)
			}
			names[value] = slices.Compact(append(names[value], e.Name))
		}
	}
	for i, value := range values {
		values[i] = fmt.Sprintf("%s (%s)", value, strings.Join(names[value], ", "))
	}
	return values
}

// unlikeModels takes the engines that compete for a workload, by model, and whether the workload lists them.
func unlikeModels(models [][]*scenario.Engine, listed bool) diag.Diagnostic {
	var values []string
	for _, engines := range models {
		names := strings.Join(scenario.Names(engines), ", ")
		values = append(values, fmt.Sprintf("%s (%s)", predict.Family(engines[0].Profile.Model), names))
	}
	fix := ""
	if !listed {
		fix = fmt.Sprintf(" Any of them may win any workload. To say which can serve one, add a line such as "+
			"engines = [%q] below its [[workload]].", models[0][0].Name)
	}
	return diag.Warningf(diag.EnginesUnlike,
		"The engines serve different models, so their costs do not buy the same answers: %s.%s",
		strings.Join(values, "; "), diag.Advice(fix))
}

// excessiveError is a measured profile's error, if it is worse than that allowed for a guess.
func excessiveError(p *model.Profile) string {
	if p.Provenance.Throughput != model.Assumed && SpeedError(p) > assumedError {
		return units.Share(SpeedError(p))
	}
	return ""
}

func impossiblePrefill(p *model.Profile) string {
	if predict.PrefillBeatsDataSheet(p) {
		return "A profile reads prompts faster than its GPUs' data sheet allows"
	}
	return ""
}

func unmeasuredParts(p *model.Profile) string {
	var parts []string
	add := func(name string, origin model.Origin) {
		if origin == model.Quoted || origin == model.Assumed {
			parts = append(parts, name+" "+string(origin))
		}
	}
	add("throughput", p.Provenance.Throughput)
	add("KV capacity", p.Provenance.KVCapacity)
	add("cold start", p.Provenance.ColdStart)
	return strings.Join(parts, ", ")
}
