package load

import (
	"github.com/surgeplan/surgeplan/internal/input/tomlfile"
	"github.com/surgeplan/surgeplan/internal/manifest"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/scenario/fleet"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/strategy"
)

// defaultKinds are compared where a scenario names no strategy.
var defaultKinds = []string{strategy.Static, strategy.HPA}

func (r *reader) readStrategies(tables []*tomlfile.Table) {
	for _, t := range tables {
		r.readStrategy(t)
	}
	if len(tables) == 0 {
		for _, kind := range defaultKinds {
			s := &scenario.Strategy{Name: kind, Settings: strategy.New(kind, r.Fleet)}
			r.assumeScrape(s.Settings, nil)
			r.widenSearch(s.Settings, nil)
			r.Strategies = append(r.Strategies, s)
		}
	}
}

func (r *reader) readStrategy(t *tomlfile.Table) {
	var m *manifest.Manifest
	var poolManifests [2]*manifest.Manifest
	s, asWritten := &scenario.Strategy{}, tomlfile.Inline(surroundings(t.Raw()))
	switch {
	case !r.hasEngine(true):
		refuseRoles(t)
		s.Settings, m = r.readSettings(t, simcore.Whole)
	case !r.hasEngine(false):
		s.Settings, poolManifests = r.readSplitStrategy(roleTables(t, true))
	default:
		var split strategy.Settings
		split, poolManifests = r.readSplitStrategy(roleTables(t, false)) // before a manifest adds to the table
		s.Settings, m = r.readSettings(t, simcore.Whole)
		s.Settings = s.WithSplit(split)
	}
	s.Name = readName(t, s.Kind, r.Strategies)
	r.Strategies = append(r.Strategies, s)
	r.PoolManifests[s.Name] = poolManifests
	if m != nil {
		r.Manifests[s.Name] = m
	}
	r.surroundings[s.Name] = asWritten
}

// readSettings reads how one pool is sized, and the manifest that says so if there is one.
func (r *reader) readSettings(t *tomlfile.Table, role simcore.Role) (s strategy.Settings, m *manifest.Manifest) {
	if t.Has("manifest") {
		m = r.readManifest(t, role)
	}
	if !t.OK() {
		t.AcceptRest()
		return strategy.Settings{}, m
	}
	s = strategy.ReadFor(role, t, r.Fleet, func(own *tomlfile.Table) *fleet.Fleet { return r.readFleet(own, *r.Fleet) })
	r.assumeScrape(s, t)
	r.widenSearch(s, t)
	r.bindToManifest(&s, m)
	return s, m
}
