package load

import (
	"slices"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/input/tomlfile"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/serving"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/model"
)

var upToAMinute = tomlfile.Between(0, units.Minute)

// readServing reads an engine's speculation, offload and constrained decoding. They settle once its profile is open.
func (r *reader) readServing(t *tomlfile.Table, e *scenario.Engine) {
	r.checks = append(r.checks, r.readSpeculation(t, e), r.readOffload(t, e), r.readConstrained(t, e))
}

// givenSpeculation is the keys of a speculation table. Either meanLength or Acceptance is given.
type givenSpeculation struct {
	*tomlfile.Table
	serving.Speculation
	meanLength float64
}

func (r *reader) readSpeculation(parent *tomlfile.Table, e *scenario.Engine) (settle func()) {
	const key = "speculation"
	t := givenSpeculation{Table: parent.Table(key)}
	t.Tokens = t.Int("tokens", 0, tomlfile.Between(1, serving.MaxDraftTokens))
	t.Acceptance = t.Float("acceptance", 0, tomlfile.Share)
	t.meanLength = t.Float("mean_length", 0, tomlfile.Between(1, serving.MaxDraftTokens+1))
	t.Draft = t.Duration("draft", 0, upToAMinute)
	if !parent.Has(key) {
		return func() { r.assumeMeasuredAcceptance(e) }
	}
	switch length, acceptance := t.Has("mean_length"), t.Has("acceptance"); {
	case length && acceptance:
		t.Fail("mean_length", "says the same as acceptance; remove one of them")
	case !length && !acceptance:
		t.FailWith(diag.MissingKey, "acceptance", "missing, and it depends on your text; add a line such as "+
			"acceptance = 0.7, or mean_length = 2.5 for the tokens that a step gives")
	}
	return func() {
		if e.Profile.Provenance.Speculation.Tokens > 0 {
			r.adjustMeasuredSpeculation(t, e)
			return
		}
		t.Require("tokens", "3")
		e.Features.Speculation = t.withTokens(t.Tokens)
		if !t.Has("draft") {
			r.assume("engine.speculation.draft", "0s", "Drafting is taken to be free, as it nearly is with n-grams. "+
				"A draft model, EAGLE or MTP takes a small pass for each token.")
		}
	}
}

// withTokens returns the settings for drafts of some tokens.
func (t givenSpeculation) withTokens(tokens int) serving.Speculation {
	s := t.Speculation
	s.Tokens = tokens
	if t.meanLength == 0 || tokens == 0 {
		return s
	}
	if t.meanLength > float64(tokens+1) {
		t.Fail("mean_length", "a step that drafts %s gives at most %d; "+
			"use the figure of a server with that draft length",
			units.Plural(tokens, "token"), tokens+1)
	}
	s.Acceptance = serving.AcceptanceFor(tokens, t.meanLength)
	return s
}

func (r *reader) assumeMeasuredAcceptance(e *scenario.Engine) {
	if measured := e.Profile.Provenance.Speculation; measured.Tokens > 0 {
		r.assume("engine.speculation.acceptance", units.Plain(measured.Acceptance), "The profile was measured with "+
			"speculation, and your text is taken to be accepted as often as the text that it was measured on.")
	}
}

// adjustMeasuredSpeculation handles a profile whose steps already hold the gain of speculation. Only the acceptance can
// then change, since the measurement does not tell what drafting cost from what the rest of a step did.
func (r *reader) adjustMeasuredSpeculation(t givenSpeculation, e *scenario.Engine) {
	measured := e.Profile.Provenance.Speculation
	if t.Has("tokens") || t.Has("draft") {
		r.Warnings.AddOnce(t.Position("").Warningf(diag.SpeculationMeasured,
			"The profile of %s was measured with speculation, at %.2f tokens a step, so this speculation is left out "+
				"and the gain is not counted twice.%s",
			e.Name, measured.MeanLength(), diag.Advice(" To change only the acceptance, remove tokens and draft.")))
		return
	}
	given := t.withTokens(measured.Tokens)
	e.Profile.Step = withDecodeSlowed(e.Profile.Step, measured.MeanLength()/given.MeanLength())
	e.Profile.Provenance.Speculation.Acceptance = given.Acceptance
}

// withDecodeSlowed returns the costs at which output tokens take factor times as long, and prompts no longer.
func withDecodeSlowed(s model.Step, factor float64) model.Step {
	slowed := s.Slowed(factor)
	slowed.PerPrefillTokenMS, slowed.PerPrefillContextMS = s.PerPrefillTokenMS, s.PerPrefillContextMS
	slowed.PerPrefillStepMS = max(0, s.PerPrefillStepMS+s.BaseMS-slowed.BaseMS)
	return slowed
}

func (r *reader) readOffload(parent *tomlfile.Table, e *scenario.Engine) (settle func()) {
	const key = "offload"
	t := parent.Table(key)
	if parent.Has(key) {
		t.Require("kv_tokens", "4000000")
		t.Require("tokens_per_second", "200000")
	}
	o := serving.Offload{KVTokens: t.Int("kv_tokens", 0, tomlfile.Between(1, 1e15))}
	o.TokensPerSecond = t.Float("tokens_per_second", 0, tomlfile.Between(1, 1e15))
	o.Base = t.Duration("base", 0, upToAMinute)
	return func() {
		switch onGPU := e.Profile.Limits.KVTokens; {
		case o.KVTokens == 0:
			return
		case e.Profile.Scheduler.NoPrefixCache:
			r.Warnings.AddOnce(parent.Position(key).Warningf(diag.UnusedOption,
				"The profile of %s has no prefix cache, so its offload is not used.%s",
				e.Name, diag.Advice(" Set scheduler.prefix_cache = true in the profile if the engine has one.")))
			return
		case o.KVTokens <= onGPU:
			r.Warnings.AddOnce(t.Position("kv_tokens").Warningf(diag.OffloadSmall,
				"The offload of %s holds %s tokens, and its GPUs %s. It keeps copies of the same recent prompts, "+
					"so it adds little until it is the larger. Its size is in tokens, for each replica.",
				e.Name, units.Count(o.KVTokens), units.Count(onGPU)))
		}
		e.Features.Offload = o
	}
}

// readConstrained lays an engine's overhead for constrained decoding over its profile's.
func (r *reader) readConstrained(parent *tomlfile.Table, e *scenario.Engine) (settle func()) {
	const key, unset = "constrained", -1
	if parent.Has(key) && !parent.IsTable(key) {
		parent.Fail(key, `is an overhead here, such as { per_step = "1ms" }; `+
			"the share of the requests goes on the workload")
	}
	t := parent.Table(key)
	perStep, perSequence := t.Duration("per_step", unset, upToAMinute), t.Duration("per_sequence", unset, upToAMinute)
	return func() {
		c := &e.Features.Constrained
		c.PerStep, c.PerSequence = e.Profile.Constrained.PerStepMS/1000, e.Profile.Constrained.PerSequenceMS/1000
		if perStep != unset {
			c.PerStep = perStep
		}
		if perSequence != unset {
			c.PerSequence = perSequence
		}
		constrained := func(w *scenario.Workload) bool { return w.ServedBy(e.Name) && w.HasConstrained() }
		switch i := slices.IndexFunc(r.Workloads, constrained); {
		case i >= 0 && !parent.Has(key) && *c == (serving.Constrained{}):
			r.Warnings.AddOnce(parent.Position("profile").Warningf(diag.ConstrainedFree,
				"%s has constrained requests and the engine %s no overhead for them, "+
					"so they are taken to cost no more.%s",
				r.Workloads[i].Name, e.Name, diag.Advice(" Measure it with `surgeplan calibrate --json-schema`, "+
					`or give the engine constrained = { per_step = "1ms" } with your own figure.`)))
		case i < 0 && parent.Has(key):
			r.Warnings.AddOnce(parent.Position(key).Warningf(diag.UnusedOption,
				"No workload of the engine %s has constrained requests, so its overhead for them is not used.%s",
				e.Name, diag.Advice(" Give one their share, such as constrained = 0.3.")))
		}
	}
}
