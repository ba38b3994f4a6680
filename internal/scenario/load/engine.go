package load

import (
	"fmt"

	"github.com/surgeplan/surgeplan/internal/catalog"
	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/input/tomlfile"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/model"
)

// Profile reads the file at a path if there is one, and else the built-in profile of that name.
func Profile(name string) (*model.Profile, error) { return new(files).profile(name, name) }

// BuiltInProfiles reads the catalogue's profiles, by their names.
func BuiltInProfiles() (map[string]*model.Profile, error) {
	all := map[string]*model.Profile{}
	for _, name := range catalog.ProfileNames() {
		profile, err := new(files).profile(name, "")
		if err != nil {
			return nil, err
		}
		all[name] = profile
	}
	return all, nil
}

// profile returns a copy that the caller may change.
func (f *files) profile(name, path string) (*model.Profile, error) {
	if p := f.unsaved[name]; p != nil {
		return new(*p), nil
	}
	if f.exists(path) {
		shared, err := readOnce(f, "profile", path, model.Load)
		if err != nil {
			return nil, err
		}
		return new(*shared), nil
	}
	if text, ok := catalog.Profile(name); ok {
		p, err := model.Parse(name, text)
		if err == nil && p.Limits.MaxContext == 0 {
			p.Limits.MaxContext = catalog.ModelContext(p.Model)
		}
		return p, err
	}
	hint := "check the path, or see `surgeplan profile list`"
	if near, ok := diag.Nearest(name, catalog.ProfileNames()); ok {
		hint = fmt.Sprintf("did you mean %q?", near)
	}
	return nil, diag.Errorf(diag.UnknownName, "%q is neither a file nor a built-in profile; %s", path, hint)
}

func (r *reader) readEngine(t *tomlfile.Table, prices map[string]listPrice) {
	var e *scenario.Engine
	if hasRoles(t) {
		e = r.readSplitEngine(t, prices)
	} else {
		e = r.readPool(t, simcore.Whole, prices)
		e.Name = readName(t, e.Name, r.Engines)
		refuseHandoff(t)
	}
	fixed := t.Table("fixed_costs")
	for _, name := range fixed.Keys() {
		annual := finance.FromDollars(fixed.Float(name, 0, tomlfile.Between(0, 1e13)))
		e.FixedCosts = append(e.FixedCosts, scenario.FixedCost{Name: name, Annual: annual})
	}
	r.Engines = append(r.Engines, e)
}

// readPool reads the keys of a replica: of an engine's, or of one in either pool of a split engine.
// It names the result after its profile.
func (r *reader) readPool(t *tomlfile.Table, role simcore.Role, prices map[string]listPrice) *scenario.Engine {
	t.Require("profile", `"vllm.toml"`)
	written := t.String("profile", "")
	e := &scenario.Engine{Name: Stem(written)}
	changeColdStart := readColdStart(t)
	e.Build = t.Duration("build", 0, upToAWeek)
	r.readServing(t, e)
	r.readLoRA(t, e)
	r.readSchedulingPolicy(t, e)
	follows := t.Bool("follow_manifest", true)
	r.opens = append(r.opens, func() (err error) {
		e.Profile, err = r.files.profile(written, r.files.resolve(written))
		if err != nil {
			return t.Position("profile").Locate(err)
		}
		if e.Profile.Limits.MaxContext == 0 {
			e.ModelContext = catalog.ModelContext(e.Profile.Model)
		}
		changeColdStart(e.Profile)
		if follows {
			r.followManifests(e, role)
		}
		if e.Profile.ColdStart.Node == 0 && !givesNodeTime(t) {
			r.withoutNodeTime = append(r.withoutNodeTime, e)
		}
		if !t.Has("build") {
			e.Build = e.Profile.ColdStart.Compile
		}
		r.setPrice(t, e, prices)
		return nil
	})
	return e
}

// givesNodeTime reports whether an engine's own cold_start covers the node, as one figure or as a phase.
func givesNodeTime(t *tomlfile.Table) bool {
	return t.Has("cold_start") && !t.IsTable("cold_start") || holds(t.Raw(), "cold_start.node")
}

var upToAWeek = tomlfile.Between(0, units.Week)

// readColdStart returns the change that an engine makes to its profile's cold start.
func readColdStart(t *tomlfile.Table) func(*model.Profile) {
	const key, unset = "cold_start", -1
	if t.Has(key) && !t.IsTable(key) {
		total := t.Duration(key, 0, upToAWeek)
		return func(p *model.Profile) {
			p.ColdStart = model.ColdStart{Other: total}
			p.Provenance.ColdStart = model.Imported // it is the user's own figure
		}
	}
	var given model.ColdStart
	phases := t.Table(key)
	for _, phase := range given.Phases() {
		*phase.Seconds = phases.Duration(phase.Name, unset, upToAWeek)
	}
	return func(p *model.Profile) {
		for i, phase := range given.Phases() {
			if *phase.Seconds != unset {
				*p.ColdStart.Phases()[i].Seconds = *phase.Seconds
			}
		}
	}
}
