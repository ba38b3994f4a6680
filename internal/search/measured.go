package search

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/predict"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/scenario/load"
	"github.com/surgeplan/surgeplan/model"
)

// givenProfiles returns a candidate for each profile that the user named, whatever its GPU, engine or precision.
func (s *Search) givenProfiles() (all []*candidate, err error) {
	for _, source := range s.question.Starter.Profiles {
		p, err := load.Profile(source)
		if err != nil {
			return nil, err
		}
		if a, found := predict.FindModel(p.Model); found && !a.Guessed && !s.checkpoint.sameShapeAs(a) {
			return nil, diag.At(source, 0).Errorf(diag.BadArgument,
				"this profile is of %s, whose layers are not those of %s; leave it out", p.Model, s.question.Config)
		}
		stated := cmp.Or(statedPrecision(p), s.checkpoint.precision)
		if statedPrecision(p) == "" {
			s.Warnings.Warnf(diag.ValueAssumed, "%s states no precision, so it is taken to be in %s, "+
				"as the checkpoint is. Set provenance.precision in it.", source, stated)
		}
		c := s.measured(source, p, stated, p.Provenance.ColdStart == model.Assumed)
		c.given = true
		c.profile.Provenance.Precision = stated // for an anchor
		all = append(all, c)
	}
	s.anchors = slices.DeleteFunc(slices.Clone(all), func(c *candidate) bool {
		_, known := predict.FindGPU(c.GPU)
		return c.Measured == "" || !known || c.profile.Provenance.Speculation.Tokens > 0
	})
	return all, nil
}

// builtInProfiles returns a candidate for each built-in profile that was measured on a model with the same layers.
func (s *Search) builtInProfiles() (all []*candidate, err error) {
	profiles, err := load.BuiltInProfiles()
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(profiles)) {
		p := profiles[name]
		a, found := predict.FindModel(p.Model)
		if !found || !s.checkpoint.sameShapeAs(a) || p.Provenance.Throughput == model.Quoted {
			continue
		}
		// Their cold starts are quoted from other hardware, so an estimate compares more fairly.
		all = append(all, s.measured(name, p, cmp.Or(statedPrecision(p), precisionOf(a, p.Model)), true))
	}
	return all, nil
}

// statedPrecision returns "" for a profile that does not say.
func statedPrecision(p *model.Profile) string {
	for _, precision := range []string{p.Provenance.Precision, predict.PrecisionIn(p.Model)} {
		if name, err := precisionName(precision); err == nil {
			return name
		}
	}
	return ""
}

// measured makes a candidate of a profile, which it may change.
func (s *Search) measured(source string, p *model.Profile, precision string, estimateStart bool) *candidate {
	gpu, _ := GPUName(p.GPU)
	engine := predict.EngineName(p.Engine)
	shape := s.checkpoint.shape(engine, cmp.Or(gpu, p.GPU), p.GPUs, precision, s.checkpoint.kvBits)
	c := &candidate{build: build{layout: tensorParallel, profile: p}}
	if nearest, like, ok := s.byCapacity(shape, p); ok {
		shape, c.layout = nearest, like.layout
		if estimateStart {
			p.ColdStart, p.Provenance.ColdStart = like.profile.ColdStart, model.Assumed
		}
	}
	p.Limits.MaxContext = cmp.Or(p.Limits.MaxContext, s.checkpoint.MaxContext)
	c.Shape, c.builds, c.fixed = shape, []build{c.build}, true
	if p.Provenance.Throughput != model.Assumed {
		c.Measured = source
	}
	return c
}

// byCapacity finds the KV precision and the layout whose estimate is nearest to a profile's KV capacity,
// since a profile states neither. It reports false for a shape that cannot be estimated.
func (s *Search) byCapacity(shape results.Shape, p *model.Profile) (nearest results.Shape, like build, ok bool) {
	const notable = 0.2 // of the logarithm; a smaller gain is within an estimate's error
	least := math.Inf(1)
	for _, layout := range s.checkpoint.layouts(shape.GPUs) {
		for _, bits := range []float64{s.checkpoint.kvBits, 16, 8} {
			other := s.checkpoint.shape(shape.Engine, shape.GPU, shape.GPUs, shape.Precision, bits)
			b, err := s.estimate(other, layout, model.Limits{})
			if err != nil {
				continue
			}
			off := math.Abs(math.Log(float64(p.Limits.KVTokens) / float64(b.profile.Limits.KVTokens)))
			if off < least-notable {
				nearest, like, least = other, b, off
			}
		}
	}
	return nearest, like, like.profile != nil
}

// anchorFor returns the user's measured profile that says most about a shape, or nil.
// One of another engine on another GPU says too little.
func (s *Search) anchorFor(shape results.Shape) (anchor *model.Profile) {
	most := 0
	for _, c := range s.anchors {
		likeness := 0
		if c.Engine == shape.Engine {
			likeness++
		}
		if c.GPU == shape.GPU {
			likeness += 2
		}
		if likeness > most {
			anchor, most = c.profile, likeness
		}
	}
	return anchor
}
