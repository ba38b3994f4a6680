package strategy

import (
	"github.com/surgeplan/surgeplan/internal/input/tomlfile"
	"github.com/surgeplan/surgeplan/internal/scenario/fleet"
	"github.com/surgeplan/surgeplan/internal/simcore"
)

// Read reads a strategy. It runs on the given fleet, unless it has a fleet table, which readFleet reads.
func Read(t *tomlfile.Table, f *fleet.Fleet, readFleet func(*tomlfile.Table) *fleet.Fleet) Settings {
	return ReadFor(simcore.Whole, t, f, readFleet)
}

// ReadFor is Read for a pool that has a role.
func ReadFor(
	role simcore.Role, t *tomlfile.Table, f *fleet.Fleet, readFleet func(*tomlfile.Table) *fleet.Fleet,
) Settings {
	t.Require("kind", `"hpa"`)
	s := New(kinds[t.Choice("kind", kindNames()...)].Name, f)
	s.Role = role
	if !t.OK() {
		t.AcceptRest()
		return s
	}
	if own := t.Table("fleet"); t.Has("fleet") {
		s.Fleet = readFleet(own)
		s.ownFleet = own.Raw()
	}
	readFields(t, s.fields()...)
	s.GivenMax = t.Has("max")
	s.readPool(t.Table("warm_pool"))
	s.Policy.read(t, &s.Common)
	if s.Min > s.Max {
		t.Fail("max", "%d is below the %d replicas that the strategy keeps; raise it", s.Max, s.Min)
	}
	return s
}

// Keys returns resolved settings as a scenario would hold them. A table that holds only defaults is left out.
func (s Settings) Keys() map[string]any {
	keys := valuesOf(s.fields())
	keys["kind"] = s.Kind
	if s.ownFleet != nil {
		keys["fleet"] = s.ownFleet
	}
	if s.Pool != (simcore.WarmPool{}) {
		keys["warm_pool"] = s.poolKeys()
	}
	s.Policy.write(s.Common, keys)
	return keys
}

func (s *Settings) fields() []field {
	return append(s.Policy.fields(&s.Common), count("max", &s.Max, 1), count("initial", &s.Initial, 0))
}

func (c *Common) poolFields() []field {
	return []field{
		count("spare", &c.Pool.Spare, 0),
		count("standby", &c.Pool.Standby, 0),
		number("price", &c.StandbyPrice, tomlfile.Between(0, 10_000)),
	}
}

func (c *Common) readPool(t *tomlfile.Table) {
	c.Pool.Skips = fleet.ReadPhases(t, "skips", 0)
	readFields(t, c.poolFields()...)
	if c.Pool.Standby > 0 {
		t.Require("price", "0.50")
	} else if t.Has("skips") || t.Has("price") {
		t.Require("standby", "2")
	}
}

func (c *Common) poolKeys() map[string]any {
	if c.Pool.Standby == 0 {
		return map[string]any{"spare": c.Pool.Spare}
	}
	skips := []string{}
	for i, name := range fleet.PhaseNames {
		if c.Pool.Skips&(1<<i) != 0 {
			skips = append(skips, name)
		}
	}
	keys := valuesOf(c.poolFields())
	keys["skips"] = skips
	return keys
}
