package calibrate

import (
	"cmp"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/measure/bench"
	"github.com/surgeplan/surgeplan/internal/predict"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/model"
)

// Estimate predicts the profile of a setup that nobody measured, with its error. It needs
// Options.Config, or the name of a well-known model.
func Estimate(s Setup, o Options) (*model.Profile, error) {
	d, err := newDraft(s, o)
	if err != nil {
		return nil, err
	}
	d.notes = nil // its cold start is estimated afresh
	if err := d.checkEstimable(s.GPU); err != nil {
		return nil, err
	}
	if err := d.layOut(o); err != nil {
		return nil, err
	}
	if err := d.estimateSpeed(o); err != nil {
		return nil, err
	}
	d.estimateRules(s, o)
	if err := d.estimateCapacity(); err != nil {
		return nil, err
	}
	d.estimateStart(o)
	d.noteCache(o)
	d.noteModel()
	d.noteLinks()
	d.noteUnchunked()
	d.Provenance.Notes = d.notes.Messages()
	return d.Profile, nil
}

func (d *draft) estimateSpeed(o Options) (err error) {
	m, p := d.deployment, &d.Provenance
	shape := m.Shape()
	factors := predict.Fitted.Factors(shape)
	p.Throughput = model.Assumed
	p.Source = cmp.Or(p.Source, "an estimate from the model's shape and the GPU's data sheet")
	p.Error = predict.Fitted.Error(shape)
	p.LoadTool = new(predict.LoadTool(d.Engine))
	d.notes.Warnf(diag.ValueAssumed, "This deployment was not measured. Its speed is estimated for %s billion "+
		"parameters. %s", units.Number(m.Parameters()/1e9), predict.Fitted.Evidence(shape))
	if o.Anchor != nil {
		factors, err = d.anchorTo(o)
	}
	d.Step = rounded(bench.TermsOf(m.Work().Step(factors)))
	return err
}

const (
	// fullestMemory is the largest share of a GPU's memory that an engine can be told to take and still run.
	fullestMemory = 0.96
	// usefulCache is the fewest KV tokens with which anyone would leave the engine at its usual share.
	usefulCache = 10_000
)

func (d *draft) estimateCapacity() error {
	m := &d.deployment
	d.Provenance.KVCapacity = model.Imported
	if d.Limits.KVTokens > 0 {
		return nil
	}
	d.Limits = m.WithRequestMemory(d.Limits)
	m.BatchTokens = d.Limits.MaxBatchTokens / m.Ranks()
	if d.estimatedCapacity() < d.Limits.StateTokens+usefulCache {
		m.MemoryShare = fullestMemory
		d.notes.Warnf(diag.ValueAssumed, "The weights leave so little room that the engine must be told to take %s "+
			"of the GPUs' memory.",
			units.Percent(fullestMemory))
	}
	if d.estimatedCapacity() <= d.Limits.StateTokens {
		return diag.Errorf(diag.BeyondLimits, "%s GB of weights leave no room for a cache on %d x %s; "+
			"raise --gpus, or use a narrower --precision", units.Number(m.HeldBytes()/1e9), d.GPUs, d.GPU)
	}
	d.Limits.KVTokens, d.Provenance.KVCapacity = d.estimatedCapacity(), model.Assumed
	d.notes.Warnf(diag.ValueAssumed, "KV capacity is GPU memory less weights, at %v bits a value%s.",
		m.KVBits, d.advice("; pass --kv-tokens or --kv-bits if you know better"))
	return nil
}

// estimateRules sets what was not given of the limits and the scheduler.
func (d *draft) estimateRules(s Setup, o Options) {
	d.Limits.MaxContext = cmp.Or(d.Limits.MaxContext, d.deployment.MaxContext)
	// An engine's limits are those of each rank.
	d.Limits.MaxSequences = cmp.Or(s.Limits.MaxSequences, d.Limits.MaxSequences*d.deployment.Ranks())
	d.Limits.MaxBatchTokens = cmp.Or(s.Limits.MaxBatchTokens, d.Limits.MaxBatchTokens*d.deployment.Ranks())
	if d.Scheduler.NoChunkedPrefill && o.ChunkedPrefill == nil {
		d.Scheduler.NoChunkedPrefill = false
		d.notes.Warnf(diag.SchedulerRules, "Chunked prefill is taken to be on, as a server that accepts long prompts "+
			"needs. The engine's default is off%s.", d.advice("; pass --chunked-prefill=false if you leave it so"))
	}
}

func (d *draft) estimateStart(o Options) {
	if o.ColdStart != nil {
		return
	}
	d.ColdStart = d.deployment.Start()
	d.notes.Warnf(diag.ValueAssumed, "The cold start of %s is estimated for a node that has the image, and the "+
		"weights on its disk%s.", units.Duration(d.ColdStart.Total()), d.advice("; pass --cold-start if you know it"))
}

func (d *draft) checkEstimable(gpu string) error {
	switch m := d.deployment; {
	case !slices.Contains(predict.Engines, d.Engine):
		return diag.Errorf(diag.UnknownEngine, "the rules of the engine %q are not known; %s",
			d.Engine, diag.Suggest(d.Engine, predict.Engines))
	case d.unsized != nil:
		return d.unsized
	case !predict.KnownPrecision(m.Precision):
		return diag.Errorf(diag.UnknownPrecision, "weights in %q cannot be sized, so give a --precision; %s",
			m.Precision, diag.Suggest(m.Precision, predict.Precisions))
	case m.Layers == 0 || m.Guessed:
		return diag.Errorf(diag.UnknownModel,
			"the shape of the model %q is not known; give its config.json from Hugging Face", d.Model)
	case !d.described:
		return diag.Errorf(diag.UnknownGPU, "the GPU %q is not built in; give --gpu-memory, --gpu-bandwidth and "+
			"--gpu-tflops, or use one of: %s", gpu, strings.Join(predict.GPUNames(), ", "))
	}
	return nil
}

// noteCache says when the cache is presumed to be narrower than the engine would make it.
func (d *draft) noteCache(o Options) {
	if m := d.deployment; o.KVBits == 0 && m.KVBits < predict.DefaultKVBits(d.Engine, m.Architecture) {
		d.notes.Warnf(diag.ValueAssumed, "The cache is taken to be in FP8, as is usual for such a deployment. Unless "+
			"the checkpoint asks for that, tell the engine to use it%s.", d.advice(", or pass --kv-bits 16"))
	}
}

// noteModel says what the sizing of the model assumes.
func (d *draft) noteModel() {
	if d.unsized != nil {
		d.notes.Warnf(diag.UnknownModel, "The config's architecture cannot be sized, so the fit does without it.")
	}
	if a := d.checkpoint; d.Model == "" && a.Hidden > 0 {
		d.notes.Warnf(diag.UnknownModel, "Neither the config nor its path names the model, which has %s layers and "+
			"%s billion parameters%s.", units.Number(a.Layers), units.Number(a.Parameters()/1e9),
			d.advice("; name it with --model"))
	}
	for _, doubt := range d.deployment.Doubts {
		d.notes.Warnf(diag.UnknownModel, "%s", doubt)
	}
	if l := d.Limits; l.StateTokens+l.WindowTokens > 0 {
		d.notes.Warnf(diag.ValueAssumed, "KV capacity counts the layers that keep every token. As under vLLM, a "+
			"running request takes up to %s more for its windows and states. Prefix hits may be fewer than simulated.",
			units.Count(l.ExtraTokens(l.WindowTokens)))
	}
}

// noteLinks says how the GPUs are taken to work together, where that is not plain.
func (d *draft) noteLinks() {
	switch m := d.deployment; {
	case m.GPUs == 1:
	case m.ByLayer:
		d.notes.Warnf(diag.ValueAssumed, "The engine gives each GPU whole layers, so more add memory and no speed.")
	case m.GPU.LinkGB == 0:
		d.notes.Warnf(diag.ValueAssumed, "The GPUs are taken to be linked by PCIe 4%s.",
			d.advice("; pass --gpu-link if they have a faster link"))
	case m.Machines() > 1:
		d.notes.Warnf(diag.ValueAssumed, "The GPUs span %.0f machines, whose network is taken to carry 400 Gbit a "+
			"second for each GPU. No such deployment was measured.", m.Machines())
	}
}
