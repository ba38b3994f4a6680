package load

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/input/tomlfile"
	"github.com/surgeplan/surgeplan/internal/manifest"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/strategy"
	"github.com/surgeplan/surgeplan/model"
)

// tunableKeys are the settings of a manifest that tune may name.
var tunableKeys = []string{"target", "min", "scale_down_window", "cooldown"}

// readManifest makes a manifest's settings the strategy's defaults. It returns nil if it has recorded an error.
func (r *reader) readManifest(t *tomlfile.Table, role simcore.Role) *manifest.Manifest {
	written := t.String("manifest", "")
	kind := strings.ToLower(t.String("kind", ""))
	hints := readHints(t)
	hints.Role = role
	tuned := readTuned(t)
	if !t.OK() {
		return nil
	}
	m, err := r.files.manifest(r.files.resolve(written), hints)
	if err != nil {
		t.Report("manifest", err)
		return nil
	}
	if kind != "" && kind != m.Kind {
		t.Fail("kind", "is %q, and the manifest's is %q; remove the line", kind, m.Kind)
		return nil
	}
	m.Name = written
	m.Unset(tuned...)
	if role == simcore.Prefill { // the pools share one fleet, and it is the decode pods that take long to drain
		m.Unset("fleet.grace", "fleet.shutdown_timeout")
	}
	r.warnOf(m, m.Warnings, "")
	dropReplacedMetrics(t, m)
	t.SetDefaults(m.Keys...)
	return m
}

// dropReplacedMetrics drops the keys of a manifest that suit only a metric which the strategy replaces.
func dropReplacedMetrics(t *tomlfile.Table, m *manifest.Manifest) {
	switch {
	case t.Has("metrics"):
		m.Unset(manifest.MetricKeys...)
	case t.Has("metric") && t.String("metric", "") != m.Value("metric"):
		m.Unset("percentile", "per_pod")
	default:
		return
	}
	if m.Kind == strategy.HPA || m.Kind == strategy.KEDA {
		m.Limits.TargetSteps = nil // which were in the old metric's unit
	}
}

// manifest returns one that the caller may change.
func (f *files) manifest(path string, hints manifest.Hints) (*manifest.Manifest, error) {
	text, err := readOnce(f, "manifest", path, manifest.Text)
	if err != nil {
		return nil, err
	}
	return manifest.Parse(path, text, hints)
}

func readHints(t *tomlfile.Table) manifest.Hints {
	hints := manifest.Hints{
		Resource: t.String("resource", ""), Signals: t.Strings("signals", 64), Metric: t.String("metric", ""),
	}
	if target, given := t.Raw()["optimization_target"].(string); given { // only a Planner has this key
		hints.Target = target
	}
	for _, signal := range hints.Signals {
		if !slices.Contains(strategy.SignalNames, signal) {
			t.Fail("signals", "%q is not known; %s", signal, diag.Suggest(signal, strategy.SignalNames))
		}
	}
	return hints
}

func readTuned(t *tomlfile.Table) (keys []string) {
	chosen := t.Choices("tune", tunableKeys...)
	for i, key := range tunableKeys {
		if chosen&(1<<i) == 0 {
			continue
		}
		if t.Has(key) {
			t.Fail(key, "is given and also listed under tune; keep one")
		}
		keys = append(keys, key)
	}
	return keys
}

// bindToManifest keeps the search to what a strategy's manifest can hold, if it has one.
func (r *reader) bindToManifest(s *strategy.Settings, m *manifest.Manifest) {
	if m == nil {
		return
	}
	s.Limits = m.Limits
	if scrape := s.Scrape(); scrape != nil {
		r.warnOf(m, m.ShortRanges(scrape.Interval), "")
	}
}

func (r *reader) warnOf(m *manifest.Manifest, warnings diag.List, consequence string) {
	for _, w := range warnings {
		r.Warnings.AddOnce(w.Warningf(w.Code, "%s: %s%s", m.Name, w.Text(), consequence))
	}
}

// followManifests makes an engine what the pods in the manifests run. With several engines, or pods that disagree,
// it is not known which is meant, so the differences are only told.
func (r *reader) followManifests(e *scenario.Engine, role simcore.Role) {
	var all []*manifest.Manifest
	var deployed []model.Profile
	for _, s := range r.Strategies {
		if m := r.ManifestOf(s.Name, role); m != nil && m.Workload != (manifest.Workload{}) {
			profile, _ := m.Deploy(*e.Profile)
			all, deployed = append(all, m), append(deployed, profile)
		}
	}
	deployed = slices.CompactFunc(deployed, func(a, b model.Profile) bool { return reflect.DeepEqual(a, b) })
	follows := len(r.Engines) == 1 && len(deployed) == 1
	consequence := " The plan follows the profile of " + e.Name + "."
	if follows {
		consequence = " The plan follows the manifest."
	}
	for _, m := range all {
		_, differences := m.Deploy(*e.Profile)
		r.warnOf(m, differences, consequence)
		r.warnOf(m, m.Conflicts(*e.Profile), "")
	}
	if follows {
		*e.Profile = deployed[0]
	}
}

// surroundings returns the keys of a strategy that describe the cluster around its manifests.
func surroundings(written map[string]any) map[string]any {
	kept := []string{"name", "manifest", "resource", "fleet", "warm_pool", "initial", "lag", "scrape_interval"}
	keys := maps.Clone(written)
	maps.DeleteFunc(keys, func(key string, _ any) bool { return !slices.Contains(kept, key) })
	for _, role := range simcore.Roles {
		if own, isTable := written[role.String()].(map[string]any); isTable {
			if own["manifest"] != nil || written["manifest"] != nil {
				own = surroundings(own)
			}
			keys[role.String()] = own
		}
	}
	return keys
}

// AsWritten returns the scenario with one strategy alone, which has its manifests' settings and tunes none of them.
func (s *Scenario) AsWritten(name string) (*Scenario, error) {
	overrides := []string{"strategy=[" + s.surroundings[name] + "]", "baseline="}
	for role, key := range map[simcore.Role]string{
		simcore.Whole: "signals", simcore.Prefill: "prefill.signals", simcore.Decode: "decode.signals",
	} {
		if m := s.ManifestOf(name, role); m != nil && m.Named != nil {
			overrides = append(overrides, "strategy.*."+key+"="+tomlfile.Inline(m.Named))
		}
	}
	return s.Set(overrides...)
}
