package load

import (
	"slices"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/input/tomlfile"
	"github.com/surgeplan/surgeplan/internal/manifest"
	"github.com/surgeplan/surgeplan/internal/predict"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/serving"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/strategy"
	"github.com/surgeplan/surgeplan/internal/units"
)

// usualTransferRate is a 200 Gbit/s link, which moves 25 GB a second, over the 327,680 bytes that Llama 3 70B keeps
// for a token in 16 bits.
const usualTransferRate = 76_000

// TransferOf returns how an engine moves KV cache between pools, where a scenario does not say.
func TransferOf(engine string) serving.Transfer {
	t := serving.Transfer{Protocol: serving.Pull, Link: serving.Link{TokensPerSecond: usualTransferRate}}
	if predict.EngineName(engine) == "sglang" {
		t.Protocol, t.ReserveTokens = serving.Push, serving.PushReserveTokens
	}
	return t
}

// hasRoles reports whether an engine or a strategy has a table for either pool of a split engine.
func hasRoles(t *tomlfile.Table) bool {
	hasPrefill, hasDecode := t.Has("prefill"), t.Has("decode")
	return hasPrefill || hasDecode
}

// refuseHandoff is for an engine that is not split.
func refuseHandoff(t *tomlfile.Table) {
	readHandoff(t) // for any errors of its own, and for the reference
	for _, key := range []string{"kv_transfer", "split_when"} {
		if t.Has(key) {
			t.Fail(key, `is for a split engine; replace profile with prefill = { profile = "P.toml" } and `+
				`decode = { profile = "D.toml" }, or remove this line`)
		}
	}
}

// readSplitEngine reads an engine that has a pool for each role. Its own keys are the defaults of both.
func (r *reader) readSplitEngine(t *tomlfile.Table, prices map[string]listPrice) *scenario.Engine {
	if t.Has("profile") {
		t.Fail("profile", "cannot stand beside prefill and decode; give each of those its profile, and remove this")
	}
	var pools [2]*scenario.Engine
	for i, role := range simcore.Roles {
		t.Require(role.String(), `{ profile = "vllm.toml" }`)
		own := t.Inherit(role.String(), "name", "prefill", "decode", "kv_transfer", "split_when", "fixed_costs")
		if pools[i] = new(scenario.Engine); t.Has(role.String()) {
			pools[i] = r.readPool(own, role, prices)
		}
	}
	e := pools[1]
	e.Name = readName(t, e.Name+"-split", r.Engines)
	pools[0].Name = e.Name
	e.Split = &scenario.Split{Prefill: pools[0], Handoff: readHandoff(t)}
	r.checks = append(r.checks, func() {
		r.completeHandoff(t, e)
		r.checkPools(t, e)
	})
	return e
}

// readHandoff leaves the protocol unset unless it is given.
func readHandoff(t *tomlfile.Table) (h simcore.Handoff) {
	transfer, rule := t.Table("kv_transfer"), t.Table("split_when")
	styles := []string{"vllm", "sglang"}
	if style := styles[transfer.Choice("handoff", styles...)]; transfer.Has("handoff") {
		h.Transfer = TransferOf(style)
	}
	h.Base = transfer.Duration("base", 0, tomlfile.Between(0, units.Hour))
	h.TokensPerSecond = transfer.Float("tokens_per_second", usualTransferRate, tomlfile.Between(1, 1e15))
	h.Shared = transfer.Bool("shared", false)
	h.MinTokens = rule.Int("uncached_tokens", 0, tomlfile.Between(1, 1e9))
	h.MinShare = rule.Float("uncached_share", 0, tomlfile.Positive(1))
	if t.IsTable("split_when") && len(rule.Keys()) == 0 {
		t.Fail("split_when", "is empty; add uncached_tokens = 2048, or remove it to split every prompt")
	}
	return h
}

// completeHandoff fills in the defaults, once the profiles are read.
func (r *reader) completeHandoff(t *tomlfile.Table, e *scenario.Engine) {
	if h := &e.Split.Handoff; h.Protocol == serving.NotSplit {
		usual := TransferOf(e.Profile.Engine)
		h.Protocol, h.ReserveTokens = usual.Protocol, usual.ReserveTokens
	}
	if !holds(t.Raw(), "kv_transfer.tokens_per_second") {
		r.assumeTransferRate(t, e.Name)
	}
}

func (r *reader) assumeTransferRate(t *tomlfile.Table, engine string) {
	const why = "That is a 200 Gbit/s link and the KV cache of Llama 3 70B in 16 bits."
	key, rate := "engine."+tomlfile.Key(engine)+".kv_transfer.tokens_per_second", units.Plain(usualTransferRate)
	r.assumeOrWarn(key, rate, why, t.Position("kv_transfer").Warningf(diag.AssumedTransfer,
		"%s is taken to move KV cache at %s tokens a second. %s Set your own as kv_transfer.tokens_per_second.",
		engine, units.Count(usualTransferRate), why))
}

// checkPools warns of two profiles that could not share a KV cache.
func (r *reader) checkPools(t *tomlfile.Table, e *scenario.Engine) {
	prefill, decode := e.Split.Prefill.Profile, e.Profile
	differ := func(what, a, b string, key func(string) string) {
		if a != "" && b != "" && key(a) != key(b) {
			r.Warnings.AddOnce(t.Position("prefill").Warningf(diag.MismatchedPools,
				"%s prefills with the %s %s and decodes with %s. Both pools must run the same one to share a KV "+
					"cache, so check their profiles.", e.Name, what, a, b))
		}
	}
	differ("model", prefill.Model, decode.Model, predict.ModelKey)
	differ("engine", prefill.Engine, decode.Engine, predict.EngineName)
}

// hasEngine reports whether any engine is split, or any is not.
func (r *reader) hasEngine(split bool) bool {
	return slices.ContainsFunc(r.Engines, func(e *scenario.Engine) bool { return (e.Split != nil) == split })
}

// roleTables returns a strategy's table for each pool, which takes the keys that it lacks from the strategy's own.
// The pools share one fleet, which the decode pool's table carries if nothing else is to read it.
func roleTables(t *tomlfile.Table, withFleet bool) (tables [2]*tomlfile.Table) {
	for i, role := range simcore.Roles {
		except := []string{"name", "prefill", "decode"}
		if role == simcore.Prefill || !withFleet {
			except = append(except, "fleet")
		}
		// A target is in the terms of its signal, so a pool with a signal of its own inherits neither.
		if own := role.String(); holds(t.Raw(), own+".metric") || holds(t.Raw(), own+".metrics") {
			except = append(except, manifest.MetricKeys...)
		}
		tables[i] = t.Inherit(role.String(), except...)
	}
	return tables
}

// readSplitStrategy reads what a split engine runs, and each pool's manifest if it has one.
func (r *reader) readSplitStrategy(tables [2]*tomlfile.Table) (strategy.Settings, [2]*manifest.Manifest) {
	var pools [2]strategy.Settings
	var manifests [2]*manifest.Manifest
	for i, t := range tables {
		pools[i], manifests[i] = r.readSettings(t, simcore.Roles[i])
		if pools[i].Policy == nil {
			pools[i] = strategy.New(strategy.Static, r.Fleet) // it has an error, and is never run
		}
		for _, key := range append(pools[i].SharedKeys(), "fleet") {
			if t.Owns(key) {
				t.Fail(key, "is for both pools at once; move it out of this table, to the strategy itself")
			}
		}
	}
	for i, t := range tables {
		if other := pools[1-i]; other.SharedKeys() != nil && other.Kind != pools[i].Kind && t.OK() {
			t.Fail("kind", "is %q, but %q sizes both pools itself; give both that kind", pools[i].Kind, other.Kind)
		}
	}
	return strategy.Split(pools[0], pools[1]), manifests
}

// manifestOf returns the manifest that a strategy gives a pool with a role, or nil.
func (s *Scenario) manifestOf(name string, role simcore.Role) *manifest.Manifest {
	if role == simcore.Whole {
		return s.Manifests[name]
	}
	return s.PoolManifests[name][slices.Index(simcore.Roles[:], role)]
}

// refuseRoles is for a scenario that has no split engine.
func refuseRoles(t *tomlfile.Table) {
	for _, role := range simcore.Roles {
		if t.Has(role.String()) {
			t.Table(role.String()).AcceptRest()
			t.Fail(role.String(), "is for a split engine, and the scenario has none; give an [[engine]] prefill and "+
				"decode tables in place of its profile, or put these keys in the strategy itself")
		}
	}
}
