package search

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/surgeplan/surgeplan/calibrate"
	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/predict"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/model"
)

// estimated returns a shape's candidate, or rejects the shape and returns nil.
func (s *Search) estimated(shape results.Shape) (*candidate, error) {
	if why := s.checkpoint.unsupported(shape); why != "" {
		s.reject(shape, results.Unsupported, why)
		return nil, nil
	}
	c := &candidate{Deployment: results.Deployment{Shape: shape}}
	for _, layout := range s.checkpoint.layouts(shape.GPUs) {
		if s.checkpoint.layOut(shape, layout).CutsBlocks() {
			continue
		}
		b, err := s.estimate(shape, layout, model.Limits{})
		if cannotStart(err) {
			continue
		}
		if err != nil {
			return nil, err
		}
		c.builds = append(c.builds, b)
	}
	if len(c.builds) == 0 {
		s.reject(shape, results.DoesNotFit, s.checkpoint.misfit(shape))
		return nil, nil
	}
	c.build = c.builds[0]
	return c, nil
}

// cannotStart reports an estimate's error that says that the engine would not start.
func cannotStart(err error) bool {
	fault, found := diag.As(err)
	return found && fault.Code == diag.BeyondLimits
}

// misfit says why a shape cannot start under tensor parallelism.
func (c *checkpoint) misfit(shape results.Shape) string {
	if !c.Splits(shape.GPUs) {
		return fmt.Sprintf("the GPUs do not divide the model's %.0f attention heads and their KV heads", c.Heads)
	}
	return units.Number(c.deploy(shape).WeightBytes()/1e9) + " GB of weights leave no room for a KV cache"
}

func (c *checkpoint) deploy(shape results.Shape) predict.Deployment {
	gpu, _ := predict.FindGPU(shape.GPU)
	d := predict.Deploy(c.Architecture, shape.Precision, shape.Engine, gpu, shape.GPUs)
	d.KVBits = shape.KVBits
	return d
}

func (c *checkpoint) layOut(shape results.Shape, layout results.Layout) predict.Deployment {
	d := c.deploy(shape)
	d.ExpertParallel, d.DataParallel = layout.ExpertParallel, layout.DataParallel
	return d
}

// unsupported says why an engine would not run on a GPU, or not in a precision.
func (c *checkpoint) unsupported(shape results.Shape) string {
	gpu, _ := predict.FindGPU(shape.GPU)
	// On Hopper, it can widen weights in MXFP4.
	widens := gpu.Family == "hopper" && c.InMXFP4() && predict.AlikePrecisions(shape.Precision, c.precision)
	switch {
	case shape.Engine != "trtllm":
		return ""
	case strings.HasPrefix(gpu.Name, "mi"):
		return "TensorRT-LLM runs only on NVIDIA GPUs"
	case !gpu.Computes(shape.Precision) && !widens:
		return "TensorRT-LLM needs a GPU that computes in " + shape.Precision
	}
	return ""
}

var tensorParallel = results.Layout{ExpertParallel: 1, DataParallel: 1}

// layouts lists the ways to spread the model over some GPUs that all three engines offer.
func (c *checkpoint) layouts(gpus int) []results.Layout {
	if c.Experts <= 1 || gpus == 1 {
		return []results.Layout{tensorParallel}
	}
	return []results.Layout{
		tensorParallel,
		{ExpertParallel: gpus, DataParallel: 1},
		{ExpertParallel: gpus, DataParallel: gpus},
	}
}

// estimate predicts a shape's profile. The batch limits that are zero are the engine's own.
func (s *Search) estimate(shape results.Shape, layout results.Layout, batch model.Limits) (build, error) {
	c := s.checkpoint
	p, err := s.estimator.Estimate(
		calibrate.Setup{
			Engine: shape.Engine, Model: cmp.Or(c.name, "model"), Precision: shape.Precision,
			GPU: shape.GPU, GPUs: shape.GPUs,
			Limits: model.Limits{
				MaxSequences: batch.MaxSequences, MaxBatchTokens: batch.MaxBatchTokens, MaxContext: c.MaxContext,
			},
		},
		calibrate.Options{
			Config: c.config, KVBits: shape.KVBits, OmitAdvice: true,
			Anchor: s.anchorFor(shape), AnchorConfig: c.config,
			ExpertParallel: layout.ExpertParallel, DataParallel: layout.DataParallel,
			ChunkedPrefill: new(true), // as the launch command has it
		})
	if err != nil {
		return build{}, err
	}
	p.Model = c.name // a placeholder would pass for another model beside a measured profile
	p.Limits.MaxContext = safeContext(p, layout)
	// A plan of the saved profile must see the very same numbers.
	p, err = model.Parse(shape.Label(), p.TOML())
	return build{layout: layout, profile: p}, err
}

// usualMemoryShare is the percentage of a GPU's memory that an estimate has the engine take, if that is enough.
const usualMemoryShare = 90

// memoryShare returns the percentage of a GPU's memory that the engine needs for an estimated candidate's cache,
// and the part of that which is weights and cache.
func (s *Search) memoryShare(c *candidate) (percent, static int) {
	const rounding = 1.01 // of the capacity in a profile
	d := s.checkpoint.layOut(c.Shape, c.layout)
	d.BatchTokens = c.profile.Limits.MaxBatchTokens / d.Ranks()
	for percent = usualMemoryShare; percent < 100; percent++ {
		d.MemoryShare = float64(percent) / 100
		if rounding*float64(d.KVTokens()) >= float64(c.profile.Limits.KVTokens) {
			break
		}
	}
	return percent, int(math.Ceil(100 * d.StaticBytes() / (d.GPU.MemoryGiB * (1 << 30))))
}

// safeContext is the context to launch with. vLLM does not start unless its cache holds one request of that length,
// and an estimate of the cache may be a little high.
func safeContext(p *model.Profile, layout results.Layout) int {
	const share, multiple = 0.9, 256
	rank := *p
	rank.Limits.KVTokens = int(share * float64(p.Limits.KVTokens/layout.DataParallel))
	_, longest := rank.LargestRequest()
	if longest == p.Limits.MaxContext || longest < multiple {
		return max(longest, 1)
	}
	return longest - longest%multiple
}
