package main

import (
	"context"
	"maps"
	"slices"

	"github.com/surgeplan/surgeplan/calibrate"
	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/predict"
	"github.com/surgeplan/surgeplan/model"
)

// anchor is the profile that `fit` makes of a deployment.
type anchor struct {
	*deployment
	profile *model.Profile
}

// leastAnchorPoints is the fewest that make a fair anchor: a sweep of five loads at two lengths.
const leastAnchorPoints = 10

// fitAnchors fits one deployment of each family: the middle one in size, of those that have enough points and only
// tensor parallelism.
func fitAnchors(all []*deployment) (anchors []*anchor) {
	families := map[string][]*deployment{}
	for _, d := range all {
		if len(d.Points) >= leastAnchorPoints && max(d.Shape.Experts, d.Shape.Data) == 1 {
			families[familyOf(d.Shape)] = append(families[familyOf(d.Shape)], d)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(families)) {
		family := families[name]
		slices.SortStableFunc(family, func(a, b *deployment) int { return a.Shape.GPUs - b.Shape.GPUs })
		d := family[(len(family)-1)/2]
		m := &calibrate.Measurements{Setup: d.Setup, Points: d.Points}
		m.Model = d.Model
		profile := testkit.Must(calibrate.Fit(context.Background(), m, calibrate.Options{}))
		anchors = append(anchors, &anchor{deployment: d, profile: profile})
	}
	return anchors
}

// anchoring is a kind of anchor, tried while a split leaves out both it and the deployment that it corrects.
type anchoring struct {
	name  string
	split split
	suits func(target, anchor predict.Shape) bool
}

var anchorings = []anchoring{
	{name: "The same model, GPU and engine", split: byFamily, suits: func(t, a predict.Shape) bool {
		return t != a
	}},
	{name: "The same model only", split: byModel, suits: func(t, a predict.Shape) bool {
		return familyOf(t) != familyOf(a)
	}},
	{name: "The same GPU and engine only", split: byPair, suits: func(t, a predict.Shape) bool {
		return t.Model != a.Model
	}},
}

// try corrects each left-out deployment by the nearest anchor that suits it, if it has one.
func (k anchoring) try(folds []fold, anchors []*anchor) (trials []trial) {
	for _, f := range folds {
		for _, d := range f.left {
			var nearest *anchor
			for _, a := range anchors {
				suits := k.split.key(a.Shape) == k.split.key(d.Shape) && k.suits(d.Shape, a.Shape)
				if suits && (nearest == nil || d.Shape.Distance(a.Shape) < d.Shape.Distance(nearest.Shape)) {
					nearest = a
				}
			}
			if nearest != nil {
				trials = append(trials, f.try(d, nearest))
			}
		}
	}
	return trials
}
