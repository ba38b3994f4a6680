package calibrate

import (
	"cmp"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/measure/bench"
	"github.com/surgeplan/surgeplan/internal/predict"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/model"
)

// surprising is the ratio to its own estimate from which an anchor gets a warning.
const surprising = 1.5

// anchorTo corrects an estimate by a measured profile, and returns its factors.
func (d *draft) anchorTo(o Options) (predict.Factors, error) {
	a := o.Anchor
	measured, err := d.anchorDeployment(o)
	if err != nil {
		return predict.Factors{}, err
	}
	// The estimate is replayed with its own load tool, so the anchor must be explained with that too.
	replayed := *a
	replayed.Provenance.LoadTool = new(predict.LoadTool(measured.Engine))
	sample := bench.Observe(&replayed, measured, anchorPoints(a))
	if len(sample.Observations) == 0 {
		return predict.Factors{}, diag.Errorf(diag.BadAnchor,
			"the anchor has no TTFT or TPOT to correct by; give a profile that `surgeplan fit` or `calibrate` wrote")
	}
	shape := d.deployment.Shape()
	d.Provenance.Error = predict.Fitted.AnchoredError(shape, sample.Shape)
	d.Provenance.Source += ", corrected by an anchor"
	d.notes.Warnf(diag.ValueAssumed, "The speed is corrected by a measured %s on %d x %s under %s, which is taken to "+
		"use tensor parallelism alone. The more the two differ, the less of the correction carries over.",
		cmp.Or(a.Model, "profile"), a.GPUs, a.GPU, measured.Engine)
	if ratio := predict.Fitted.Surprise(sample); max(ratio, 1/ratio) > surprising {
		d.notes.Warnf(diag.ValueAssumed, "The anchor's latencies are %s times those of its own estimate, so its setup "+
			"is unlike the benchmarks', and the stated error may not hold. Check its model, precision and GPUs.",
			units.Number(ratio))
	}
	return predict.Fitted.AnchoredFactors(shape, sample), nil
}

// anchorDeployment is what an anchor measured.
func (d *draft) anchorDeployment(o Options) (none predict.Deployment, err error) {
	a, m := o.Anchor, d.deployment
	if err := a.Check(); err != nil {
		return none, err
	}
	if origin := a.Provenance.Throughput; origin == model.Assumed || origin == model.Quoted {
		return none, diag.Errorf(diag.BadAnchor, "the anchor's speed is %s, and not measured; "+
			"give a profile that `surgeplan fit` or `calibrate` wrote", origin)
	}
	if a.Provenance.Speculation.Tokens > 0 {
		return none, diag.Errorf(diag.BadAnchor, "the anchor was measured with speculation, whose gain would pass for "+
			"the speed of its steps; give a profile that was measured without it")
	}
	gpu, knownGPU := predict.FindGPU(a.GPU)
	sameGPU := predict.GPUName(a.GPU) == d.GPU || knownGPU && gpu.Name == m.GPU.Name
	if sameGPU {
		gpu = m.GPU
	} else if !knownGPU {
		return none, diag.Errorf(diag.BadAnchor, "the anchor's GPU %q is neither built in nor that of the estimate; "+
			"give an anchor on %s, or correct its `gpu`", a.GPU, d.GPU)
	}
	architecture, err := d.anchorModel(o)
	if err != nil {
		return none, err
	}
	if !sameGPU && architecture.ID() != m.ID() {
		return none, diag.Errorf(diag.BadAnchor, "the anchor is of another model on another GPU (%s on %s), so it "+
			"says little of this deployment; give one of the same model or the same GPU", a.Model, a.GPU)
	}
	precision := cmp.Or(a.Provenance.Precision, predict.PrecisionIn(a.Model))
	if !predict.KnownPrecision(precision) {
		return none, diag.Errorf(diag.BadAnchor, "the anchor's weights in %q cannot be sized; correct its "+
			"`precision`: %s", precision, diag.Suggest(precision, predict.Precisions))
	}
	engine := cmp.Or(predict.EngineName(a.Engine), d.Engine)
	measured := predict.Deploy(architecture, precision, engine, gpu, a.GPUs)
	if measured.ID() == m.ID() && measured.Shape().Arithmetic == m.Shape().Arithmetic {
		measured.KVBits = m.KVBits
	}
	return measured, nil
}

// anchorModel returns the architecture of an anchor's model, which a profile only names.
func (d *draft) anchorModel(o Options) (predict.Architecture, error) {
	if o.AnchorConfig != "" {
		a, _, err := o.readConfig(o.AnchorConfig)
		return a, err
	}
	name := o.Anchor.Model
	known, found := predict.FindModel(name)
	sameName := name == "" || predict.Family(name) == predict.Family(d.Model)
	switch {
	case sameName, found && known.ID() == d.checkpoint.ID():
		return d.checkpoint, nil
	case found && !known.Guessed:
		return known, nil
	case d.Model == "" && (!found || known.SimilarSize(d.checkpoint)):
		d.notes.Warnf(diag.ValueAssumed, "The config names no model, so the anchor's %s is taken to be the same one%s.",
			name, d.advice("; pass --anchor-config if it is not"))
		return d.checkpoint, nil
	}
	return known, diag.Errorf(diag.BadAnchor,
		"the shape of the anchor's model %q is not known; give its config.json as --anchor-config", name)
}

// anchorPoints returns a profile's steady measurements, or if it has none, its own predictions of some usual loads.
func anchorPoints(p *model.Profile) (points []model.Point) {
	for _, point := range p.Provenance.Points {
		if point.Pace.Steady() {
			points = append(points, point)
		}
	}
	if len(points) > 0 {
		return points
	}
	for _, input := range []float64{500, 4000} {
		for clients := 1; clients <= 64; clients *= 4 {
			point := model.Point{Concurrency: clients, Input: input, Output: 500, Requests: 4 * clients}
			point.Metrics = bench.Run(p, bench.Resolve(point, predict.LoadTool(p.Engine))).Metrics
			points = append(points, point)
		}
	}
	return points
}
