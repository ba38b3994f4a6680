package sweep

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/scenario/load"
)

// shorthands name a key of every workload or engine.
var shorthands = map[string]string{
	"cold_start":   "engine.*.cold_start",
	"spike_length": "workload.*.generate.spike_duration",
	"prefix_share": "workload.*.prefix_share",
	"ttft":         "workload.*.slo.ttft",
	"tpot":         "workload.*.slo.tpot",
	"e2e":          "workload.*.slo.e2e",
	"attainment":   "workload.*.slo.attainment",
}

// scalings multiply what the scenario has.
var scalings = map[string]func(factor float64) scenario.Change{
	"traffic":       scenario.ScaleTraffic,
	"output_length": scenario.ScaleOutputs,
	"price":         scenario.ScalePrices,
	"step_time":     scenario.ScaleStepTimes,
	"cold_start":    scenario.ScaleColdStarts,
}

// Shorthands lists the keys that a sweep has besides the scenario's.
func Shorthands() []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(scalings)), maps.Keys(shorthands))
	slices.Sort(keys)
	return slices.Compact(keys)
}

// isFactor reports whether a value multiplies the scenario's own. A cold start may be either: 2x or 30s.
func isFactor(key, value string) bool {
	return scalings[key] != nil && (shorthands[key] == "" || strings.HasSuffix(value, "x"))
}

// variation is how a point differs from the scenario. It is plain data, so that it can be hashed.
type variation struct {
	overrides     []string
	factors       map[string]float64 // by the keys of scalings
	engine, phase string             // the only engine, and a phase that its cold start lacks
}

// set gives an axis one of its values.
func (v *variation) set(key, value string) error {
	if !isFactor(key, value) {
		v.overrides = append(v.overrides, cmp.Or(shorthands[key], key)+"="+value)
		return nil
	}
	factor, err := strconv.ParseFloat(strings.TrimSuffix(value, "x"), 64)
	if err != nil || !(factor >= 1e-3 && factor <= 1e3) {
		return diag.At("--vary "+key+"="+value, 0).Errorf(diag.BadAxis,
			"this multiplies the scenario's own; give a factor from 0.001 to 1000, such as 1.5")
	}
	if v.factors == nil {
		v.factors = map[string]float64{}
	}
	v.factors[key] = factor
	return nil
}

func (v variation) apply(base *load.Scenario) (*scenario.Spec, error) {
	overrides := v.overrides
	setsColdStart := func(override string) bool { return strings.HasPrefix(override, shorthands["cold_start"]+"=") }
	if slices.ContainsFunc(overrides, setsColdStart) { // which a pool's own would otherwise win over
		overrides = append([]string{"engine.*.prefill.cold_start=", "engine.*.decode.cold_start="}, overrides...)
	}
	s, err := base.Set(overrides...)
	if err != nil {
		return nil, err
	}
	changes := []scenario.Change{
		scenario.Only(scenario.Choice{Engine: v.engine}), scenario.WithoutPhase(v.phase), scenario.WithoutReferences(),
	}
	// Each scaling changes something else, so their order does not matter.
	for key, factor := range v.factors {
		changes = append(changes, scalings[key](factor))
	}
	return s.With(changes...)
}
