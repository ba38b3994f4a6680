package main

import (
	"log"
	"maps"
	"slices"

	"github.com/surgeplan/surgeplan/calibrate"
	"github.com/surgeplan/surgeplan/internal/dev/sets"
	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/measure/bench"
	"github.com/surgeplan/surgeplan/internal/predict"
	"github.com/surgeplan/surgeplan/model"
)

// deployment is a measured one, with its measurements as the fit takes them.
type deployment struct {
	*sets.Deployment
	predict.Sample
}

func load(folder string) (all []*deployment) {
	for _, d := range testkit.Must(sets.Deployments(folder)) {
		architecture, _, err := predict.ReadConfig(d.Options.Config)
		gpu, known := predict.FindGPU(d.Setup.GPU)
		if err != nil || !known {
			log.Fatalf("%s has a model or a GPU that cannot be sized: %v", d.Name, err)
		}
		m := predict.Deploy(architecture, d.Setup.Precision, d.Setup.Engine, gpu, d.Setup.GPUs)
		m.ExpertParallel, m.DataParallel = d.Options.ExpertParallel, d.Options.DataParallel
		// Only its limits and rules matter here, and those owe nothing to the constants.
		profile := testkit.Must(calibrate.Estimate(d.Setup, d.Options))
		all = append(all, &deployment{Deployment: d, Sample: bench.Observe(profile, m, d.Points)})
	}
	return all
}

// fit weighs the several versions and nights of one shape as one deployment.
func fit(all []*deployment) *predict.Constants {
	copies := map[predict.Shape]float64{}
	for _, d := range all {
		copies[d.Shape]++
	}
	var samples []predict.Sample
	for _, d := range all {
		samples = append(samples, d.Scaled(1/copies[d.Shape]))
	}
	return predict.Fit(samples)
}

// split is a way to leave measurements out: those with one key go together.
type split struct {
	name  string
	key   func(predict.Shape) string
	folds int // that the keys are dealt among; zero leaves out each alone
}

func pairOf(s predict.Shape) string   { return s.Engine + " " + s.GPU }
func familyOf(s predict.Shape) string { return pairOf(s) + " " + s.Model }

var (
	byDeployment = split{name: "A deployment", key: predict.Shape.String, folds: 10}
	byFamily     = split{name: "A family", key: familyOf}
	byModel      = split{name: "A model", key: func(s predict.Shape) string { return s.Model }}
	byPair       = split{name: "A pair of engine and GPU", key: pairOf}
	byGPUFamily  = split{name: "A GPU family", key: func(s predict.Shape) string { return s.Family }}
	byEngine     = split{name: "An engine", key: func(s predict.Shape) string { return s.Engine }}
	splits       = []split{byDeployment, byFamily, byModel, byPair, byGPUFamily, byEngine}
)

// fold is some deployments, and the constants that were fitted without them.
type fold struct {
	left      []*deployment
	constants *predict.Constants
}

func (s split) fit(all []*deployment) (folds []fold) {
	foldOf := map[string]int{}
	for _, d := range all {
		foldOf[s.key(d.Shape)] = 0
	}
	count := len(foldOf)
	if s.folds > 0 {
		count = min(count, s.folds)
	}
	for i, key := range slices.Sorted(maps.Keys(foldOf)) {
		foldOf[key] = i % count
	}
	for i := range count {
		var left, kept []*deployment
		for _, d := range all {
			if foldOf[s.key(d.Shape)] == i {
				left = append(left, d)
			} else {
				kept = append(kept, d)
			}
		}
		folds = append(folds, fold{left: left, constants: fit(kept)})
	}
	return folds
}

// trial is a deployment's points beside their prediction by constants that never saw them.
type trial struct {
	*deployment
	compared []calibrate.Comparison
	distance float64
}

// try makes the same two calls as `profile estimate` and `validate`.
func (f fold) try(d *deployment, a *anchor) trial {
	defer func(built *predict.Constants) { predict.Fitted = built }(predict.Fitted)
	predict.Fitted = f.constants
	options, distance := d.Options, f.constants.Distance(d.Shape)
	if a != nil {
		options.Anchor, distance = a.profile, f.constants.AnchoredDistance(d.Shape, a.Shape)
	}
	profile := testkit.Must(calibrate.Estimate(d.Setup, options))
	return trial{deployment: d, compared: calibrate.Compare(profile, d.Points), distance: distance}
}

func tryAll(folds []fold) (trials []trial) {
	for _, f := range folds {
		for _, d := range f.left {
			trials = append(trials, f.try(d, nil))
		}
	}
	return trials
}

func errorsOf(trials []trial) model.Errors {
	var all []calibrate.Comparison
	for _, t := range trials {
		all = append(all, t.compared...)
	}
	return calibrate.Summarize(all)
}
