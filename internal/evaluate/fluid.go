package evaluate

import (
	"math"

	"github.com/surgeplan/surgeplan/internal/request"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/simcore/fluid"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/internal/strategy"
	"github.com/surgeplan/surgeplan/internal/units"
)

// The steps of a fluid that one trial may take, beyond which it runs only some of the days:
// while it screens, and when it gives a quick plan's answer. These and the next were chosen by trial.
const (
	surrogateSteps = 52e3
	answerSteps    = 500e3
	fewestDays     = 3
)

// A fluid is used from minScreened requests' work, or in a quick plan from minEstimated,
// if that is minSpeedup times the work of its own steps. A step is about as much work as a request.
const (
	minScreened  = 300e3
	minEstimated = 100e3
	minSpeedup   = 3
)

// Fluid models the requests as a flow, on some days that stand for the whole trace.
type Fluid struct{ Days int }

// flow is some traffic as one engine's fluid sees it.
type flow struct {
	model  *fluid.Model
	volume fluid.Volume
}

type volumeKey struct {
	engine *Engine
	days   int
}

// Simulate implements Evaluator.
func (f Fluid) Simulate(config simcore.Config, e *Engine, t *Traffic) (*stats.Result, error) {
	whole, err := t.flows.get(e, func() (flow, error) { return newFlow(e, t) })
	if err != nil {
		return nil, err
	}
	sample := func() (fluid.Volume, error) { return whole.volume.Sampled(f.Days), nil }
	volume, _ := t.volumes.get(volumeKey{engine: e, days: f.Days}, sample)
	return whole.model.Run(asFlow(config), volume)
}

func newFlow(e *Engine, t *Traffic) (flow, error) {
	var sample request.Demand
	for i := range t.Sample {
		sample.Add(demandOf(&t.Sample[i]))
	}
	work, sizes := e.workIn(sample), t.meanSizes()
	volume := fluid.Volume{Span: t.Trace.Span, Steps: make([]fluid.Arrivals, len(t.steps))}
	for i, requests := range t.steps {
		volume.Steps[i] = fluid.Arrivals{Requests: requests, Work: requests * float32(work(sizes[i/stepsAMinute]))}
	}
	// Each point of its curves replays a thirtieth of the trace's requests, within bounds.
	effort := min(max(t.Totals.Requests/30, 40_000), 250_000)
	model, err := fluid.New(t.Sample, t.burstiness, int(effort))
	return flow{model: model, volume: volume}, err
}

// CanEstimate reports whether the fluid model can represent a strategy's fleet, a workload and an engine.
// Where it cannot, exact replays give every answer: in tuning, in futures and in quick plans.
func CanEstimate(s strategy.Settings, w *scenario.Workload, e *scenario.Engine) bool {
	config := s.Fleet.Config(w.Trace.Span)
	return config.CanEstimate() && e.Unmodelled(w) == nil
}

// CanEstimate is that function for the case.
func (c Case) CanEstimate() bool { return CanEstimate(c.Settings, c.Traffic.Workload, c.Engine.Engine) }

// FluidPays reports whether estimating a strategy is much faster than a replay of some work.
func FluidPays(s strategy.Settings, span, work float64, quick bool) bool {
	traits, least := s.Traits(), minScreened
	if quick {
		least = minEstimated
	} else if followsSingleRequests(s) {
		return false // a flow would lead the search astray
	}
	return work >= least && work >= minSpeedup*span/traits.StepSeconds
}

// Evaluators returns the one that gives the case's answer, and a faster one to screen its settings, or nil.
func (c Case) Evaluators(quick bool) (answer, surrogate Evaluator) {
	if !c.CanEstimate() {
		return Exact{}, c.guesser(quick)
	}
	if !FluidPays(c.Settings, c.Traffic.Trace.Span, c.Traffic.work(), quick) {
		return Exact{}, nil
	}
	answer, surrogate = Exact{}, c.fluidOf(surrogateSteps)
	if quick {
		answer = c.fluidOf(answerSteps)
	}
	if answer == surrogate {
		return answer, nil
	}
	return answer, surrogate
}

// The most work of one replay for which a quick plan gives exact rows. One that the fluid model cannot judge is
// worth more if it takes only a few replays: to size a static fleet, or with nothing to tune.
const (
	maxConfirmed   = 1e6
	maxStaticSized = 6e6
	maxHeld        = 20e6
)

// QuickEvaluators is Evaluators for a quick plan, whose answer is a replay if that is affordable, and else Checked.
func (c Case) QuickEvaluators() (answer, surrogate Evaluator) {
	if !c.CanEstimate() {
		return Exact{}, c.guesser(true)
	}
	work := c.Traffic.work()
	if !FluidPays(c.Settings, c.Traffic.Trace.Span, work, true) {
		return Exact{}, nil
	}
	switch {
	case c.Replayable() && !c.FluidCanJudge():
		return Exact{}, nil
	case work <= maxConfirmed:
		return Exact{}, c.fluidOf(surrogateSteps)
	}
	return Checked{c.fluidOf(answerSteps)}, c.fluidOf(surrogateSteps)
}

// Replayable reports whether tuning the case's unset settings by exact replays alone is affordable.
func (c Case) Replayable() bool {
	switch work := c.Traffic.work(); {
	case !c.Settings.Tunes():
		return work <= maxHeld
	case c.Settings.Traits().Static:
		return work <= maxStaticSized
	default:
		return work <= maxConfirmed
	}
}

// fluidOf returns a fluid that takes about so many steps.
func (c Case) fluidOf(steps float64) Fluid {
	span, traits := c.Traffic.Trace.Span, c.Settings.Traits()
	// What is set for a certain time could fall on a day that is left out.
	cluster := c.Settings.Fleet.Config(span).Cluster
	events := len(cluster.Failures) + len(cluster.Nodes.StockOuts) +
		len(cluster.Spot.Available) + len(cluster.Rollouts.At)
	days := max(fewestDays, int(steps*traits.StepSeconds/units.Day))
	if events > 0 || traits.Dated || float64(days+2) > span/units.Day {
		days = math.MaxInt32
	}
	return Fluid{Days: days}
}

// EstimatesPerReplay is how many estimates of the whole trace take as long as one replay.
func (c Case) EstimatesPerReplay() float64 {
	return c.Traffic.work() / (c.Traffic.Trace.Span / c.Settings.Traits().StepSeconds)
}
