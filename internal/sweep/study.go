package sweep

import (
	"slices"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/units"
)

// Studies lists the ready-made sweeps.
var Studies = []string{results.ColdStartStudy, results.AttainmentStudy, results.SensitivityStudy}

// studyAxes are the values that a study takes unless it is given others.
var studyAxes = map[string]results.Axis{
	results.ColdStartStudy:  {Key: "cold_start", Values: []string{"0s", "1m", "3m", "10m", "30m"}},
	results.AttainmentStudy: {Key: "attainment", Values: []string{"0.9", "0.95", "0.98", "0.99", "0.995", "0.999"}},
}

// The sensitivity study moves step times by the profiles' own error, but within these shares.
// They are round figures: less would not show, and more would say nothing.
const (
	minStepError = 0.01
	maxStepError = 0.5
)

func (w *Sweep) addStudy(axes []results.Axis) error {
	usual := studyAxes[w.Study]
	switch {
	case !slices.Contains(Studies, w.Study):
		return diag.Errorf(diag.UnknownName, "no study is named %q; %s", w.Study, diag.Suggest(w.Study, Studies))
	case len(axes) > 1 || len(axes) == 1 && axes[0].Key != usual.Key:
		return diag.Errorf(diag.BadAxis, "the %s study chooses what to vary; leave out --vary or --study, "+
			"and change other settings with --set", w.Study)
	case w.Study == results.SensitivityStudy:
		w.addSensitivity()
		return nil
	case len(axes) == 0:
		axes = []results.Axis{usual}
	}
	if err := w.addGrid(axes); err != nil {
		return err
	}
	if w.Study == results.ColdStartStudy {
		w.addPhases()
		return nil
	}
	// The floor under the worst hour would bind before a low attainment does.
	for i := range w.variations {
		w.variations[i].overrides = append(w.variations[i].overrides, "workload.*.slo.worst_hour=0")
	}
	return nil
}

// addPhases adds the scenario as it is, and then each engine without each phase of its cold start.
func (w *Sweep) addPhases() {
	w.add(results.Point{Probe: &results.Probe{}}, variation{})
	for _, e := range w.Base.Engines {
		for i, phase := range e.Profile.ColdStart.Phases() {
			seconds := max(*phase.Seconds, *e.Pools()[0].Profile.ColdStart.Phases()[i].Seconds) // of either pool
			if seconds > 0 && w.Base.Serves(e) {
				probe := &results.Probe{Engine: e.Name, Phase: phase.Name, Seconds: seconds}
				w.add(results.Point{Probe: probe}, variation{engine: e.Name, phase: phase.Name})
			}
		}
	}
}

// addSensitivity adds the scenario as it is, and then each input lower and higher.
func (w *Sweep) addSensitivity() {
	stepError := minStepError
	for _, e := range w.Base.Pools() {
		stepError = max(stepError, min(maxStepError, units.Round(results.SpeedError(e.Profile), 2)))
	}
	addBothWays := func(input string, factors ...float64) {
		for _, factor := range factors {
			factor = units.Round(factor, 6)
			probe := &results.Probe{Input: input, Factor: factor}
			w.add(results.Point{Probe: probe}, variation{factors: map[string]float64{input: factor}})
		}
	}
	w.add(results.Point{Probe: &results.Probe{}}, variation{})
	addBothWays("traffic", 0.8, 1.2)
	addBothWays("output_length", 0.8, 1.2)
	addBothWays("price", 0.8, 1.2)
	addBothWays("cold_start", 0.5, 2)
	addBothWays("step_time", 1-stepError, 1+stepError)
}
