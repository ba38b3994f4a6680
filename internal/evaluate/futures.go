package evaluate

import (
	"math"
	"slices"

	"github.com/surgeplan/surgeplan/internal/bursts"
	"github.com/surgeplan/surgeplan/internal/futures"
	"github.com/surgeplan/surgeplan/internal/request"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/scenario/fleet"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/simcore/exact"
	"github.com/surgeplan/surgeplan/internal/simcore/fluid"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/model"
	"github.com/surgeplan/surgeplan/traces"
)

// coldStartError is the standard deviation of the logarithm of a future's cold start. No profile states one,
// so it is a round figure.
const coldStartError = 0.1

// History returns what the traffic's futures are drawn from, for runs on a fleet.
func (t *Traffic) History(f *fleet.Fleet) (*futures.History, error) {
	dated := isDated(f, t.Trace.Span)
	return t.histories.get(dated, func() (*futures.History, error) { return t.newHistory(dated) })
}

// isDated reports whether a fleet has events at set times, which a week drawn from anywhere could leave out.
// Those that only repeat are not worth futures of many weeks.
func isDated(f *fleet.Fleet, span float64) bool {
	const longest = 4 * units.Week
	c := f.Config(span).Cluster
	repeats := len(c.Spot.Available)+len(c.Rollouts.At) > 0
	return len(c.Failures)+len(c.Nodes.StockOuts) > 0 || repeats && span <= longest
}

func (t *Traffic) newHistory(dated bool) (h *futures.History, err error) {
	if t.Classes == nil {
		h, err = t.describeHistory(dated)
	} else {
		h = &futures.History{Span: t.Trace.Span, Seed: t.Seed, Counts: t.steps, Dated: dated || t.statesSurges()}
		h.Classes, err = t.classHistories(h.Dated)
	}
	h.Prepare()
	return h, err
}

func (t *Traffic) statesSurges() bool {
	return slices.ContainsFunc(t.Traffic.Parts, func(p scenario.Part) bool { return p.Options.Surges != nil })
}

// describeHistory returns the history of traffic without classes, not yet prepared.
func (t *Traffic) describeHistory(dated bool) (_ *futures.History, err error) {
	parts, stated := t.Traffic.Parts, t.statesSurges()
	h := &futures.History{
		Span: t.Trace.Span, Seed: t.Seed, Requests: t.Trace, Counts: t.steps, Burstiness: 1,
		Dated: dated || stated, KeepSurges: stated, LevelSpread: t.LevelSpread,
	}
	if len(parts) == 1 {
		h.Rows = rowsOf(t.Trace)
	}
	if h.Rows == nil {
		h.Bursts, err = bursts.Learn(t.Trace)
	} else {
		h.RowSeconds, h.Burstiness = t.Trace.Step, parts[0].Options.Burstiness
		h.Bursts, h.Guess = t.Bursts.Spectrum, t.Bursts.Guess
	}
	if t.Generated {
		h.RowSeconds = units.Minute
		h.Generate = func(seed uint64) ([]float64, error) {
			trace, err := t.Traffic.Redraw(seed)
			if err != nil {
				return nil, err
			}
			return rowsOf(trace), nil
		}
	}
	return h, err
}

// rowsOf returns the requests that a series expects in each step, or nil for a log.
func rowsOf(t *traces.Trace) []float64 {
	outline, _ := t.Outline(futures.Step, 1)
	return outline.Requests
}

// OnFuture returns the case on a future of its traffic, with its settings held, to be replayed exactly.
func (c Case) OnFuture(f *futures.Future) Case {
	c = c.Held()
	past := c.Traffic
	requests, first := countsOf(f)
	w := *past.Workload
	w.Trace, _ = traces.FromRequests(nil, f.Span) // only its span is used, which is above zero
	w.Start = past.Run().At(f.From)
	c.Traffic = &Traffic{
		Workload: &w, Seed: f.Seed, Totals: traces.Totals{Requests: max(1, int64(requests))},
		openingRate: first * c.Env.MeanOutput / min(opening, f.Span),
	}
	if f.Classes != nil {
		c.Traffic.inClasses, c.Traffic.openingRate = past.classesOn(f)
	}
	c.Env.Run = w.Run()
	c.Evaluator = futureReplay{future: f}
	c.Progress = nil
	return c
}

// countsOf returns all the requests of a future, and those of its opening.
func countsOf(f *futures.Future) (requests, first float64) {
	for i, count := range f.Counts {
		requests += float64(count)
		if i*futures.Step < opening {
			first = requests
		}
	}
	return requests, first
}

// EstimatedOn is OnFuture for the fluid model, with the engine slower by a factor that corrects the model's error.
func (c Case) EstimatedOn(f *futures.Future, slowdown float64) Case {
	past := c.Traffic
	c = c.OnFuture(f)
	c.Evaluator = futureEstimate{future: f, past: past, slowdown: slowdown}
	return c
}

// OnSomeDays makes an estimate on a future run only a few days, which stand for the rest. That will do for its cost.
func (c Case) OnSomeDays() Case {
	if estimate, ok := c.Evaluator.(futureEstimate); ok {
		estimate.days = fewestDays
		c.Evaluator = estimate
	}
	return c
}

// FutureWork is what a replay of one future takes, in plain requests, and what an estimate of it does.
func (c Case) FutureWork(f *futures.Future) (replay, estimate float64) {
	estimate = f.Span / c.Settings.Traits().StepSeconds
	ticks := c.Settings.Traits().TickWork * f.Span
	return c.Settings.RequestWork()*c.Traffic.work()*f.Span/c.Traffic.Trace.Span + ticks, estimate
}

// Slowness is how many times as long as in its profile the engine's steps take in a future.
func (e *Engine) Slowness(f *futures.Future) float64 { return math.Exp(e.SpeedError * f.Speed) }

func withColdStartOf(f *futures.Future, config simcore.Config) simcore.Config {
	factor := math.Exp(coldStartError * f.ColdStart)
	return withProfiles(config, func(p *model.Profile, cluster *simcore.Cluster) {
		for _, phase := range p.ColdStart.Phases() {
			*phase.Seconds *= factor
		}
		cluster.Nodes.Provisioning *= factor
	})
}

type futureReplay struct{ future *futures.Future }

func (r futureReplay) Simulate(config simcore.Config, e *Engine, _ *Traffic) (*stats.Result, error) {
	config = withColdStartOf(r.future, config)
	config.KeepChanges = true // a budget adds up the workloads of a future moment by moment
	config = withProfiles(config, func(p *model.Profile, _ *simcore.Cluster) {
		p.Step = p.Step.Slowed(e.Slowness(r.future))
	})
	return exact.Run(config, r.future, r.future.Span)
}

type futureEstimate struct {
	future   *futures.Future
	past     *Traffic
	slowdown float64
	days     int // to run; zero for all
}

func (s futureEstimate) Simulate(config simcore.Config, e *Engine, _ *Traffic) (*stats.Result, error) {
	f, past := s.future, s.past
	whole, err := past.flows.get(e, func() (flow, error) { return newFlow(e, past) })
	if err != nil {
		return nil, err
	}
	sizes, _ := past.sizes.get(e, func() ([]float32, error) { return workOfARequest(e, past), nil })
	volume := fluid.Volume{
		Span: f.Span, Steps: make([]fluid.Arrivals, len(f.Counts)),
		Slowdown: s.slowdown * e.Slowness(f), Seed: f.Seed,
	}
	from := int(f.From / futures.Step)
	for i, requests := range f.Counts {
		volume.Steps[i] = fluid.Arrivals{Requests: requests, Work: requests * sizes[(from+i)/stepsAMinute]}
	}
	if s.days > 0 {
		volume = volume.Sampled(s.days)
	}
	config.KeepChanges = s.days == 0
	config.Seed = past.Seed // so that all futures share the curves
	return whole.model.Run(withColdStartOf(f, asFlow(config)), volume)
}

// workOfARequest returns, for each minute, the work of its mean request.
func workOfARequest(e *Engine, t *Traffic) (sizes []float32) {
	var sample request.Demand
	for i := range t.Sample {
		sample.Add(demandOf(&t.Sample[i]))
	}
	work := e.workIn(sample)
	for _, size := range t.meanSizes() {
		sizes = append(sizes, float32(work(size)))
	}
	return sizes
}
