package evaluate

import "github.com/surgeplan/surgeplan/internal/scenario"

// Reprice takes a copy of the engine that differs only in its prices and fixed costs. No run may be in progress.
func (e *Engine) Reprice(priced *scenario.Engine) {
	e.Engine = priced
	for i, pool := range e.Pools() {
		pool.Engine = priced.Pools()[i]
	}
}
