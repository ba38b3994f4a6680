package load

import (
	"slices"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/input/tomlfile"
	"github.com/surgeplan/surgeplan/internal/labels"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/serving"
	"github.com/surgeplan/surgeplan/internal/units"
)

// readLabels lays the keys of a workload, or of an entry of its mix, over a rule.
func (r *reader) readLabels(t *tomlfile.Table, rule labels.Rule) labels.Rule {
	rule.Adapters = r.readAdapters(t, rule.Adapters)
	rule.Constrained = t.Float("constrained", rule.Constrained, tomlfile.Share)
	return rule
}

func (r *reader) readAdapters(parent *tomlfile.Table, fallback labels.Adapters) labels.Adapters {
	const key = "adapters"
	t := parent.Table(key)
	if !parent.Has(key) {
		return fallback
	}
	t.Require("count", "50")
	adapters := labels.Adapters{
		Count: t.Int("count", 0, tomlfile.Between(0, labels.MaxAdapters)),
		Skew:  t.Float("skew", 0, tomlfile.Between(0, 10)),
	}
	if adapters.Count > 1 && !t.Has("skew") {
		r.assume("workload.adapters.skew", "0", "All adapters are taken to be as popular, which takes the most loads.")
	}
	return adapters
}

// readLoRA reads how an engine serves adapters.
func (r *reader) readLoRA(parent *tomlfile.Table, e *scenario.Engine) {
	const key = "lora"
	t := parent.Table(key)
	if parent.Has(key) {
		t.Require("slots", "8")
		t.Require("load", `"200ms"`)
		e.Features.LoRA = serving.LoRA{
			Slots:    t.Int("slots", 1, tomlfile.Between(1, labels.MaxAdapters)),
			Load:     t.Duration("load", 0, tomlfile.Between(0, units.Hour)),
			Overhead: t.Float("overhead", 0, tomlfile.Between(0, 10)),
		}
	}
	r.checks = append(r.checks, func() { r.checkLoRA(parent, t, e) })
}

// checkLoRA warns where only one of an engine and its workloads speaks of adapters.
func (r *reader) checkLoRA(t, lora *tomlfile.Table, e *scenario.Engine) {
	const key = "lora"
	adapted := func(w *scenario.Workload) bool { return w.ServedBy(e.Name) && w.HasAdapters() }
	switch i := slices.IndexFunc(r.Workloads, adapted); {
	case i >= 0 && !t.Has(key):
		r.Warnings.AddOnce(t.Position("name").Warningf(diag.AdaptersFree,
			"%s has adapters and the engine %s has no %s, so it is taken to hold them all at no cost.%s",
			r.Workloads[i].Name, e.Name, diag.Either("lora", "limit on them"),
			diag.Advice(` Give it lora = { slots = 8, load = "200ms" }, with your own figures.`)))
	case i < 0 && t.Has(key):
		r.Warnings.AddOnce(t.Position(key).Warningf(diag.UnusedOption,
			"No workload of the engine %s has adapters, so its %s not used.%s",
			e.Name, diag.Either("lora is", "slots for them are"),
			diag.Advice(" Give one adapters = { count = 50, skew = 1.0 }, with your own figures.")))
	case i >= 0 && !lora.Has("overhead"):
		r.assume("engine.lora.overhead", "0", "Steps with adapters are taken to be as fast as the profile's. "+
			"Unless it was measured with adapters they are slower: by half, in a test of vLLM in 2024.")
	}
}
