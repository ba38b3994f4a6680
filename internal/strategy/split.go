package strategy

import (
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/tune"
	"github.com/surgeplan/surgeplan/sim/autoscale"
)

// splitPolicy sizes the two pools of a split engine, each by a strategy of its own.
// Its Common holds only the fleet, which the pools share.
type splitPolicy struct {
	base
	pools [2]Settings // by simcore.Roles
}

// Split joins the strategies of a prefill and a decode pool. It takes its kind and its fleet from the second.
func Split(prefill, decode Settings) Settings {
	prefill.Role, decode.Role = simcore.Prefill, simcore.Decode
	prefill.Limits.KeepsOne = true // or a search could settle on a prefill pool that is never there
	return Settings{
		Kind:   decode.Kind,
		Common: Common{Initial: Unset, Max: decode.Max, Fleet: decode.Fleet, ownFleet: decode.ownFleet},
		Policy: &splitPolicy{pools: [2]Settings{prefill, decode}},
	}
}

// WithSplit returns a strategy for unsplit engines that holds another for split ones.
func (s Settings) WithSplit(split Settings) Settings {
	s.forSplit = &split
	return s
}

// ForSplit returns the strategy as a split engine runs it. Unless it was told otherwise, both pools run it as it is.
func (s Settings) ForSplit() Settings {
	switch {
	case s.IsSplit():
		return s
	case s.forSplit == nil:
		return Split(s, s)
	}
	split := *s.forSplit
	split.Fleet, split.ownFleet = s.Fleet, s.ownFleet
	return split
}

// IsSplit reports settings for two pools.
func (s Settings) IsSplit() bool {
	_, split := s.Policy.(*splitPolicy)
	return split
}

// Pools returns the strategies of the prefill and the decode pool, or nil if the settings are for one pool.
func (s Settings) Pools() []Settings {
	p, split := s.Policy.(*splitPolicy)
	if !split {
		return nil
	}
	pools := p.pools
	pools[0].Fleet, pools[1].Fleet = s.Fleet, s.Fleet
	return pools[:]
}

// WithPool returns split settings with one pool's replaced.
func (s Settings) WithPool(index int, pool Settings) Settings {
	p := *s.Policy.(*splitPolicy)
	p.pools[index] = pool
	s.Policy = &p
	return s
}

// editPools returns split settings with each pool's passed through a function.
func (s Settings) editPools(edit func(index int, pool Settings) Settings) Settings {
	for i, pool := range s.Pools() {
		s = s.WithPool(i, edit(i, pool))
	}
	return s
}

// OpeningAs returns the settings with the initial replicas of others, which may leave them unset.
func (s Settings) OpeningAs(other Settings) Settings {
	s.Initial = other.Initial
	if !s.IsSplit() {
		return s
	}
	others := other.ForSplit().Pools()
	return s.editPools(func(i int, pool Settings) Settings { return pool.OpeningAs(others[i]) })
}

// Pinned returns split settings with one pool held at some size. env is that pool's.
func (s Settings) Pinned(index, replicas int, env Env) Settings {
	pool := s.Pools()[index]
	if s.SharedKeys() != nil {
		pool = pool.At(pool.Space(env).SafestPoint()) // the other pool's controller needs it to be of its kind
	} else {
		pool.Kind, pool.Policy = Static, staticPolicy{}
	}
	pool.Min, pool.Max, pool.Initial = replicas, replicas, replicas
	return s.WithPool(index, pool)
}

// jointPolicy is a kind whose controllers act as one if both pools have it.
type jointPolicy interface {
	// sharedKeys lists the keys that then belong to both, and not to either pool.
	sharedKeys() []string
	// share changes the pools' tuned settings to what they may have together.
	share(pools *[2]Settings, env Env)
	// mostGPUs is the most that the pools may hold together. It is negative if there is no limit.
	mostGPUs() int
}

// MostGPUs returns the most that the pools of split settings may hold together, if their controller has such a limit.
func (s Settings) MostGPUs() (gpus int, limited bool) {
	if s.SharedKeys() == nil {
		return 0, false
	}
	gpus = s.Pools()[1].Policy.(jointPolicy).mostGPUs()
	return gpus, gpus >= 0
}

// SharedKeys lists the keys that neither pool of split settings may have to itself.
func (s Settings) SharedKeys() []string {
	pools := s.Pools()
	if p, ok := pools[1].Policy.(jointPolicy); ok && pools[0].Kind == pools[1].Kind {
		return p.sharedKeys()
	}
	return nil
}

// PoolPoint is one pool's part of a point of split settings.
func PoolPoint(p tune.Point, index int) tune.Point {
	var own tune.Point
	for name, value := range p {
		if name, found := strings.CutPrefix(name, poolPrefix(index)); found {
			if own == nil {
				own = tune.Point{}
			}
			own[name] = value
		}
	}
	return own
}

// SplitPoint joins a point for each pool into one that split settings can be taken At.
func SplitPoint(pools [2]tune.Point) tune.Point {
	joined := tune.Point{}
	for i, own := range pools {
		for name, value := range own {
			joined[poolPrefix(i)+name] = value
		}
	}
	return joined
}

func poolPrefix(index int) string { return simcore.Roles[index].String() + "." }

func (p *splitPolicy) fields(*Common) []field { return nil }

// tunables gives the pools' slots and no values, since each pool is searched in its own Space.
func (p *splitPolicy) tunables() (all tunables) {
	for i := range p.pools {
		for _, own := range p.pools[i].unsetSlots() {
			own.name = poolPrefix(i) + own.name
			all.others = append(all.others, tunable[tune.Dimension]{slot: own})
		}
	}
	return all
}

func (p splitPolicy) clone() Policy {
	for i := range p.pools {
		p.pools[i].Policy = p.pools[i].Policy.clone()
	}
	return &p
}

func (p *splitPolicy) resolve(c *Common, env Env) {
	if (Settings{Policy: p}).SharedKeys() != nil {
		p.pools[1].Policy.(jointPolicy).share(&p.pools, env)
	}
	for i := range p.pools {
		p.pools[i].Fleet = c.Fleet
		p.pools[i], _ = p.pools[i].Resolve(env.Pool(i))
	}
}

// controller returns none, since each pool has its own.
func (p *splitPolicy) controller(Common, Env) autoscale.Strategy { return nil }

func (p *splitPolicy) write(_ Common, keys map[string]any) {
	delete(keys, "max")
	delete(keys, "initial")
	for i, pool := range p.pools {
		own := pool.Keys()
		delete(own, "fleet")
		if pool.Kind == keys["kind"] {
			delete(own, "kind")
		}
		for _, key := range (Settings{Policy: p}).SharedKeys() {
			if value, given := own[key]; given {
				keys[key] = value
				delete(own, key)
			}
		}
		keys[simcore.Roles[i].String()] = own
	}
}

func (p *splitPolicy) traits(Common) Traits {
	a, b := p.pools[0].Traits(), p.pools[1].Traits()
	return Traits{
		Static: a.Static && b.Static, Reference: a.Reference || b.Reference, Dated: a.Dated || b.Dated,
		CapsRequests: a.CapsRequests || b.CapsRequests, TickWork: a.TickWork + b.TickWork,
		Metrics: slices.Concat(a.Metrics, b.Metrics), // a copy: change them through the pools
	}
}

func (p *splitPolicy) summary(Common) []string {
	return []string{"prefill: " + p.pools[0].Summary() + "; decode: " + p.pools[1].Summary()}
}

// Pool returns what one pool of a split engine may know.
func (env Env) Pool(index int) Env {
	own := env.Pools[index]
	own.Run, own.Pools = env.Run, env.Pools
	return own
}
