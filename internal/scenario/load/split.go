package load

import (
	"slices"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/input/tomlfile"
	"github.com/surgeplan/surgeplan/internal/manifest"
	"github.com/surgeplan/surgeplan/internal/predict"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/strategy"
	"github.com/surgeplan/surgeplan/internal/units"
)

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

// readHandoff leaves the protocol and the rate unset unless they are given.
func readHandoff(t *tomlfile.Table) (h simcore.Handoff) {
	transfer, rule := t.Table("kv_transfer"), t.Table("split_when")
	styles := []string{"vllm", "sglang"}
	if style := styles[transfer.Choice("handoff", styles...)]; transfer.Has("handoff") {
		h.Transfer = protocolOf(style)
	}
	h.Base = transfer.Duration("base", 0, tomlfile.Between(0, units.Hour))
	h.TokensPerSecond = transfer.Float("tokens_per_second", 0, tomlfile.Between(1, 1e15))
	h.Shared = transfer.Bool("shared", false)
	h.MinTokens = rule.Int("uncached_tokens", 0, tomlfile.Between(1, 1e9))
	h.MinShare = rule.Float("uncached_share", 0, tomlfile.Positive(1))
	if t.IsTable("split_when") && len(rule.Keys()) == 0 {
		t.Fail("split_when", "is empty; add uncached_tokens = 2048, or remove it to split every prompt")
	}
	return h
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
	var written [2][]string // before a manifest adds to the tables
	for i, t := range tables {
		written[i] = t.Keys()
		pools[i], manifests[i] = r.readSettings(t, simcore.Roles[i])
		if pools[i].Policy == nil {
			pools[i] = strategy.New(strategy.Static, r.Fleet) // it has an error, and is never run
		}
	}
	split := strategy.Split(pools[0], pools[1])
	for i, t := range tables {
		for _, key := range append(split.SharedKeys(), "fleet") {
			if slices.Contains(written[i], key) && t.Owns(key) {
				t.Fail(key, "is for both pools at once; move it out of this table, to the strategy itself")
			}
		}
	}
	return split, manifests
}

// HasManifest reports whether a strategy was read from any manifest. The empty name stands for any strategy.
func (s *Scenario) HasManifest(name string) bool {
	return slices.ContainsFunc(s.Strategies, func(one *scenario.Strategy) bool {
		isRead := s.Manifests[one.Name] != nil || s.PoolManifests[one.Name] != [2]*manifest.Manifest{}
		return isRead && (name == "" || name == one.Name)
	})
}

// ManifestOf returns the manifest that a strategy gives a pool with a role, or nil.
func (s *Scenario) ManifestOf(name string, role simcore.Role) *manifest.Manifest {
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
