package evaluate

import (
	"slices"

	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/strategy"
)

// CanGuess reports whether the fluid model can at least tell a search where to look, for replays to judge.
// Its curves are measured on replicas with their features, but it knows one pool, and no work that waits for hours.
func CanGuess(s strategy.Settings, w *scenario.Workload, e *scenario.Engine) bool {
	config := asFlow(s.Fleet.Config(w.Trace.Span))
	return config.CanEstimate() && e.Split == nil && !slices.ContainsFunc(w.Classes, defers)
}

// CanGuess is that function for the case.
func (c Case) CanGuess() bool { return CanGuess(c.Settings, c.Traffic.Workload, c.Engine.Engine) }

// asFlow leaves out priorities, so that all requests are held to the SLO of the highest class.
func asFlow(config simcore.Config) simcore.Config {
	config.Classes, config.Features.Priority = nil, false
	config.Gateway.Flow = simcore.FlowControl{}
	return config
}

// guesser returns the surrogate of a case that only replays can judge, if there is one and it is needed.
func (c Case) guesser(quick bool) Evaluator {
	needed := quick || !c.Replayable()
	if !needed || !c.CanGuess() || !FluidPays(c.Settings, c.Traffic.Trace.Span, c.Traffic.work(), quick) {
		return nil
	}
	return c.fluidOf(surrogateSteps)
}
