// Package calibrate makes profiles: it fits the simulator's own replica to benchmark
// results, estimates one where nothing was measured, and checks either against measurements.
package calibrate

import (
	"github.com/surgeplan/surgeplan/internal/measure/benchfile"
	"github.com/surgeplan/surgeplan/model"
)

type (
	// Setup is an engine, a model and GPUs, with any limits that are known. What is not known is zero.
	// Its fields are Engine, EngineVersion, Model, Precision, GPU and Date, which are strings,
	// GPUs, and Limits, a [model.Limits].
	Setup = benchfile.Setup
	// Given is what a user says of some files: a Setup, which fills their gaps and chooses among their setups;
	// Concurrency or Rate, and PrefixTokens and PrefixGroups, for files that state none;
	// Replayed, the path of the trace that a run followed; and Decimal, which is '.' or ','.
	Given = benchfile.Given
	// Measurements is one sweep: its Setup, its Points, each a [model.Point], its Logs,
	// the Files that they came from, and any Warnings from reading them.
	Measurements = benchfile.Set
)

// Read makes one sweep of benchmark files and folders of them, detecting each file's format.
func Read(paths []string, given Given) (*Measurements, error) { return benchfile.Read(paths, given) }

// Options is what a profile needs that neither a Setup nor measurements hold. The zero value assumes it all.
type Options struct {
	ColdStart      *model.ColdStart
	CachedStart    bool // take a probe's typical later start, and not its first
	ChunkedPrefill *bool
	Config         string  // the path of the model's Hugging Face config.json, or of its folder
	KVBits         float64 // of each value in the cache
	Source         string  // of the measurements; by default the names of their files
	// OmitAdvice keeps advice on flags and further measurements out of the notes, for readers who cannot fit again.
	OmitAdvice bool

	// These describe a GPU that is not built in, or change one that is. TFLOPS is at 16 bits, without sparsity.
	MemoryGiB, BandwidthTB, TFLOPS float64
	LinkGB                         float64 // a second each way, between the GPUs

	// ExpertParallel is the groups of GPUs among which a mixture's experts are divided, and DataParallel the groups
	// that each attend to their own share of the requests. Both divide Setup.GPUs. Zero is one: tensor parallelism.
	ExpertParallel, DataParallel int
	// Anchor is a measured profile of the same model or GPU, which corrects an estimate.
	Anchor *model.Profile
	// AnchorConfig is as Config, for an anchor of another model that is not well known.
	AnchorConfig string

	estimator *Estimator // that holds the configs, if any does
}
