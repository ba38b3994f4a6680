package calibrate

import (
	"cmp"
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/measure/bench"
	"github.com/surgeplan/surgeplan/internal/predict"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/model"
)

// draft is a profile in the making.
type draft struct {
	*model.Profile
	deployment predict.Deployment
	checkpoint predict.Architecture // at its own precision
	described  bool                 // the deployment has a GPU and a model
	unsized    error                // why the model of a config cannot be sized
	notes      diag.List
	omitAdvice bool

	seenBatchTokens int // by a probe, which is better evidence than its steady loads
}

// newDraft starts from an engine's default rules, and from whatever is known of the model and the GPU.
func newDraft(s Setup, o Options) (*draft, error) {
	architecture, knownModel := predict.FindModel(s.Model)
	var unsized error
	if o.Config != "" {
		read, name, err := o.readConfig(o.Config)
		if fault, _ := diag.As(err); err != nil && (fault == nil || fault.Code != diag.UnknownModel) {
			return nil, err
		}
		architecture, knownModel, unsized = read, err == nil, err
		s.Model = cmp.Or(s.Model, name)
	}
	// A config's name is often that of the model that it was quantized from, so its own settings come first.
	if o.Config == "" || !architecture.Quantized() {
		s.Precision = cmp.Or(s.Precision, predict.PrecisionIn(s.Model))
	}
	// A path names the model last, so that it never changes the precision.
	if o.Config != "" && s.Model == "" {
		s.Model = architecture.NameByPath(o.Config)
	}
	checkpoint := architecture
	architecture = architecture.In(cmp.Or(s.Precision, architecture.Precision))
	if !predict.KnownPrecision(architecture.Precision) {
		architecture, knownModel = predict.Architecture{Precision: architecture.Precision}, false
	}
	gpu := o.gpu(s.GPU)
	p := &model.Profile{
		Engine: predict.EngineName(s.Engine), Model: s.Model,
		GPU: cmp.Or(predict.GPUName(s.GPU), "unknown"), GPUs: max(s.GPUs, 1), Limits: s.Limits,
		Provenance: model.Provenance{
			EngineVersion: s.EngineVersion, Precision: architecture.Precision, Date: s.Date, Source: o.Source,
		},
	}
	limits, scheduler := predict.Defaults(p.Engine, gpu)
	p.Limits.MaxSequences = cmp.Or(p.Limits.MaxSequences, limits.MaxSequences)
	p.Limits.MaxBatchTokens = cmp.Or(p.Limits.MaxBatchTokens, limits.MaxBatchTokens)
	p.Scheduler = scheduler
	if o.ChunkedPrefill != nil {
		p.Scheduler.NoChunkedPrefill = !*o.ChunkedPrefill
	}
	kvBits := cmp.Or(o.KVBits, predict.DefaultKVBits(p.Engine, architecture))
	d := &draft{
		Profile:    p,
		omitAdvice: o.OmitAdvice,
		deployment: predict.Deployment{
			Architecture: architecture, Engine: p.Engine, GPU: gpu, GPUs: p.GPUs, KVBits: kvBits,
			ByLayer: predict.SplitsByLayer(p.Engine),
		},
		checkpoint: checkpoint,
		unsized:    unsized,
		described:  knownModel && min(gpu.MemoryGiB, gpu.BandwidthTB, gpu.TFLOPS) > 0,
	}
	// An engine's own figure for its capacity counts tokens of all the layers alike.
	if d.Limits.KVTokens == 0 && d.estimatedCapacity() > 0 {
		d.Limits = d.deployment.WithRequestMemory(d.Limits)
	}
	d.setColdStart(o.ColdStart)
	return d, nil
}

// presumeCheckpoint takes a measured TensorRT-LLM or NIM server with narrow weights to have an 8-bit cache, as
// NVIDIA's own checkpoints ask, unless something says otherwise. At 16 bits, fits of the public sets predict queues
// that did not happen.
func (d *draft) presumeCheckpoint(o Options) {
	m := &d.deployment
	narrow := strings.Contains(m.Precision, "fp8") || strings.Contains(m.Precision, "fp4")
	stated := o.Config != "" || o.KVBits > 0 || m.Quantized()
	if (d.Engine == "trtllm" || d.Engine == "nim") && narrow && !stated {
		m.KVBits = 8
	}
}

// gpu is a built-in GPU, or an empty one, with the figures that the options give.
func (o Options) gpu(name string) predict.GPU {
	gpu, _ := predict.FindGPU(name)
	gpu.MemoryGiB = cmp.Or(o.MemoryGiB, gpu.MemoryGiB)
	gpu.BandwidthTB = cmp.Or(o.BandwidthTB, gpu.BandwidthTB)
	gpu.TFLOPS = cmp.Or(o.TFLOPS, gpu.TFLOPS)
	gpu.LinkGB = cmp.Or(o.LinkGB, gpu.LinkGB)
	gpu.NarrowestBits = cmp.Or(gpu.NarrowestBits, 16)
	return gpu
}

func (d *draft) setColdStart(given *model.ColdStart) {
	if given != nil {
		d.ColdStart, d.Provenance.ColdStart = *given, model.Imported
		return
	}
	d.ColdStart, d.Provenance.ColdStart = d.deployment.ColdStart(), model.Assumed
	d.notes.Warnf(diag.ValueAssumed, "The cold start of %s is assumed, "+
		"and leaves out any node, image or compile time%s.",
		units.Duration(d.ColdStart.Total()), d.advice("; pass --cold-start"))
}

// advice is the end of a note that says what to do, unless that is not wanted.
func (d *draft) advice(text string) string {
	if d.omitAdvice {
		return ""
	}
	return text
}

// estimatedCapacity is the KV tokens that fit in memory, or zero if they cannot be worked out.
func (d *draft) estimatedCapacity() int {
	if !d.described {
		return 0
	}
	return int(units.Round(float64(max(d.deployment.KVTokens(), 0)), 3))
}

// hasRoofline reports whether the model's true shape is known, and fits its GPUs.
func (d *draft) hasRoofline() bool { return d.estimatedCapacity() > 0 && !d.deployment.Guessed }

// rounded keeps the digits that mean something, so that a file reads well.
func rounded(terms bench.Terms) model.Step {
	for i := range terms {
		terms[i] = units.Round(terms[i], 5)
	}
	s := terms.Step()
	s.BaseMS = units.Round(s.BaseMS, 5)
	for i, ms := range s.BatchCurveMS {
		s.BatchCurveMS[i] = units.Round(ms, 4)
	}
	return s
}
