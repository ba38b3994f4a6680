package search

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/predict"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/units"
)

// shapes lists all that the question allows.
func (s *Search) shapes() (all []results.Shape) {
	q, c := s.question, s.checkpoint
	precisions, caches := []string{c.precision}, []float64{c.kvBits}
	for _, precision := range q.Precisions {
		if !slices.ContainsFunc(precisions, func(p string) bool { return predict.AlikePrecisions(p, precision) }) {
			precisions = append(precisions, precision)
		}
	}
	if q.KVBits > 0 && q.KVBits < c.kvBits {
		caches = append(caches, q.KVBits)
	}
	if len(precisions) == 1 && predict.LowerPrecision("fp8", c.precision) && !c.Quantized() {
		s.Untried = append(s.Untried, "--precision fp8")
	}
	if slices.Min(caches) > 8 {
		s.Untried = append(s.Untried, "--kv-bits 8")
	}
	for _, gpu := range q.GPUs {
		for _, size := range q.Sizes {
			for _, precision := range precisions {
				for _, bits := range caches {
					for _, engine := range q.Engines {
						all = append(all, c.shape(engine, gpu, size, precision, bits))
					}
				}
			}
		}
	}
	return all
}

func (c *checkpoint) shape(engine, gpu string, gpus int, precision string, kvBits float64) results.Shape {
	return results.Shape{
		Engine: engine, GPU: gpu, GPUs: gpus, Precision: precision, KVBits: kvBits,
		LowerWeights: predict.LowerPrecision(precision, c.precision), LowerCache: kvBits < c.kvBits,
	}
}

// alike reports whether one shape can stand for another.
func alike(a, b results.Shape) bool {
	return a.Engine == b.Engine && a.GPU == b.GPU && a.GPUs == b.GPUs && a.KVBits == b.KVBits &&
		predict.AlikePrecisions(a.Precision, b.Precision)
}

// enumerate returns a candidate for each of the user's profiles, and for each other shape that can run.
func (s *Search) enumerate() ([]*candidate, error) {
	all, err := s.givenProfiles()
	if err != nil {
		return nil, err
	}
	builtIn, err := s.builtInProfiles()
	if err != nil {
		return nil, err
	}
	for _, shape := range s.shapes() {
		same := func(c *candidate) bool { return alike(c.Shape, shape) }
		if slices.ContainsFunc(all, same) {
			continue
		}
		if i := slices.IndexFunc(builtIn, same); i >= 0 {
			builtIn[i].Shape = shape
			all = append(all, builtIn[i])
			continue
		}
		c, err := s.estimated(shape)
		if err != nil {
			return nil, err
		}
		if c != nil {
			all = append(all, c)
		}
	}
	nameAll(all)
	return all, nil
}

var unsafeInName = regexp.MustCompile(`[^a-z0-9]+`)

func nameOf(s results.Shape) string {
	name := fmt.Sprintf("%s-%dx%s-%s", s.Engine, s.GPUs, s.GPU, s.Precision)
	if s.Split {
		name = fmt.Sprintf("%s-p%dx%s-d%dx%s-%s", s.Engine, s.PrefillGPUs, s.PrefillGPU, s.GPUs, s.GPU, s.Precision)
	}
	if s.KVBits != 16 {
		name += "-kv" + units.Plain(s.KVBits)
	}
	return strings.Trim(unsafeInName.ReplaceAllString(strings.ToLower(name), "-"), "-")
}

// nameAll gives each candidate its own name, which can be that of a file.
func nameAll(all []*candidate) {
	seen := map[string]int{}
	for _, c := range all {
		c.Name = nameOf(c.Shape)
		if seen[c.Name]++; seen[c.Name] > 1 {
			c.Name += fmt.Sprint("-", seen[c.Name])
		}
	}
}
