package search

import (
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/predict"
	"github.com/surgeplan/surgeplan/internal/scenario/load"
	"github.com/surgeplan/surgeplan/internal/serving"
)

// Question is what to search.
type Question struct {
	Config     string // the path of a config.json, or the name of a well-known model
	Checkpoint string // what the engine is to load; by default it is guessed from Config

	GPUs    []string
	Engines []string // by default, all of Engines
	Sizes   []int    // GPUs to a replica; by default, those of DefaultSizes
	// Precisions and KVBits may be tried as well as the checkpoint's own.
	Precisions []string
	KVBits     float64

	// Starter gives the traffic and the SLO. Its profiles are measured ones, which take the place of estimates.
	Starter   load.Starter
	Overrides []string     // of the scenario, such as its prices
	Transfer  serving.Link // between split pools; without a rate it has the usual one
}

// Engines lists those that are estimated. Any other needs a measured profile.
var Engines = []string{"vllm", "sglang", "trtllm"}

// DefaultSizes is the GPUs to a replica that fit one machine.
var DefaultSizes = []int{1, 2, 4, 8}

// normalize checks the names, and fills in the defaults.
func (q *Question) normalize() (err error) {
	if len(q.GPUs)+len(q.Starter.Profiles) == 0 {
		return diag.Errorf(diag.BadArgument, "name at least one GPU, such as --gpu h100 or --gpu h100=2.50")
	}
	if q.GPUs, err = usualNames(q.GPUs, GPUName); err != nil {
		return err
	}
	if q.Engines, err = usualNames(q.Engines, engineName); err != nil {
		return err
	}
	if q.Precisions, err = usualNames(q.Precisions, precisionName); err != nil {
		return err
	}
	if len(q.Engines) == 0 {
		q.Engines = Engines
	}
	q.Sizes = slices.Compact(slices.Sorted(slices.Values(q.Sizes)))
	if len(q.Sizes) == 0 {
		q.Sizes = DefaultSizes
	}
	return nil
}

func usualNames(given []string, usual func(string) (string, error)) (names []string, err error) {
	for _, one := range given {
		name, err := usual(one)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names, nil
}

// GPUName returns the name that a built-in GPU is priced under.
func GPUName(given string) (string, error) {
	if gpu, ok := predict.FindGPU(given); ok {
		return gpu.Name, nil
	}
	return "", diag.Errorf(diag.UnknownGPU, "the GPU %q is not built in; use one of: %s. For another, "+
		"make its profile with `surgeplan profile estimate`, and add that with --profile",
		given, strings.Join(predict.GPUNames(), ", "))
}

func engineName(given string) (string, error) {
	if name := predict.EngineName(given); slices.Contains(Engines, name) {
		return name, nil
	}
	return "", diag.Errorf(diag.UnknownEngine, "the engine %q cannot be searched; use one of %s, "+
		"or add a profile of it with --profile", given, strings.Join(Engines, ", "))
}

func precisionName(given string) (string, error) {
	if given != "" && predict.KnownPrecision(given) {
		return strings.ToLower(given), nil
	}
	return "", diag.Errorf(diag.UnknownPrecision, "weights in %q cannot be sized; %s",
		given, diag.Suggest(given, predict.Precisions))
}
