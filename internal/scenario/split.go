package scenario

import "github.com/surgeplan/surgeplan/internal/simcore"

// Split makes an Engine the decode pool of a deployment that prefills in another pool.
type Split struct {
	Prefill *Engine // it has the same name, and no fixed costs
	Handoff simcore.Handoff
}

// SplitEngine joins two engines into one. It has the decode engine's fixed costs.
func SplitEngine(name string, prefill, decode *Engine, handoff simcore.Handoff) *Engine {
	prefill, decode = new(*prefill), new(*decode)
	prefill.Name, prefill.FixedCosts = name, nil
	decode.Name, decode.Split = name, &Split{Prefill: prefill, Handoff: handoff}
	return decode
}

// Pools returns the prefill and the decode pool as engines of their own, or just the engine if it is not split.
func (e *Engine) Pools() []*Engine {
	if e.Split == nil {
		return []*Engine{e}
	}
	decode := new(*e)
	decode.Split = nil
	return []*Engine{e.Split.Prefill, decode}
}

// RoleAt returns the role of one of the engine's Pools.
func (e *Engine) RoleAt(index int) simcore.Role {
	if e.Split == nil {
		return simcore.Whole
	}
	return simcore.Roles[index]
}

// Pools returns those of all the engines.
func (s *Spec) Pools() (pools []*Engine) {
	for _, e := range s.Engines {
		pools = append(pools, e.Pools()...)
	}
	return pools
}

// Edited returns a shallow copy of the engine, with an edit made to each of its pools.
func (e *Engine) Edited(edit func(*Engine)) *Engine {
	e = new(*e)
	edit(e)
	if e.Split != nil {
		e.Split = &Split{Prefill: e.Split.Prefill.Edited(edit), Handoff: e.Split.Handoff}
	}
	return e
}
