package strategy

import (
	"fmt"
	"math"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/input/tomlfile"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/strategy/dynamo"
	"github.com/surgeplan/surgeplan/internal/tune"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/sim/autoscale"
)

// Dynamo is NVIDIA Dynamo's Planner.
const Dynamo = "dynamo"

func init() {
	register(Kind{
		Name: Dynamo, Hint: "NVIDIA Dynamo's Planner", Help: dynamoHelp, order: 5,
		defaults: func() Policy {
			p := &DynamoPolicy{Planner: dynamo.Default(), sensitivity: 80}
			p.TTFT, p.ITL, p.queueUp, p.queueDown, p.kvUp, p.kvDown = Unset, Unset, Unset, Unset, Unset, Unset
			return p
		},
	})
}

// DynamoPolicy is the Planner's settings for one pool. Its keys have the names and the units of the Planner's own,
// except that times are durations.
type DynamoPolicy struct {
	base
	dynamo.Planner     // without its pool, its thresholds and its sensitivity
	queueUp, queueDown float64
	kvUp, kvDown       float64 // percent
	sensitivity        int     // percent
	givenMin           bool
}

func (p DynamoPolicy) clone() Policy { return &p }

func (p *DynamoPolicy) read(t *tomlfile.Table, c *Common) {
	p.Role, p.givenMin = c.Role, t.Has("min")
	p.checkMode(t)
	for _, pair := range []struct {
		up, down string
		inOrder  bool
	}{
		{queueUpKey, queueDownKey, p.queueUp == Unset || p.queueDown < p.queueUp},
		{kvUpKey, kvDownKey, p.kvUp == Unset || p.kvDown < p.kvUp},
		{"max_gpu_budget", "min_gpu_budget", p.Most == dynamo.NoBudget || p.Least <= p.Most},
	} {
		if !pair.inOrder {
			t.Fail(pair.down, "is too high for %s; lower it, or raise that", pair.up)
		}
	}
	if p.Target != dynamo.SLA {
		return
	}
	if !p.Forecasts && !p.Reacts {
		t.Fail("enable_throughput_scaling", "is false, so nothing scales; set enable_load_scaling = true")
	}
	if p.Forecasts && p.Reacts && p.LoadInterval >= p.Interval {
		t.Fail("load_adjustment_interval", "must be shorter than throughput_adjustment_interval; shorten it")
	}
}

// These say which settings have an effect on the pool.

func (p *DynamoPolicy) usesQueue() bool { return p.Target == dynamo.Load && p.Role == simcore.Prefill }
func (p *DynamoPolicy) usesKV() bool    { return p.Target == dynamo.Load && p.Role != simcore.Prefill }
func (p *DynamoPolicy) usesITL() bool   { return p.Target == dynamo.SLA && p.Role != simcore.Prefill }
func (p *DynamoPolicy) forecasts() bool { return p.Target == dynamo.SLA && p.Forecasts }

// A forecast for a prefill pool leaves no room for a queue, whatever the limit.
func (p *DynamoPolicy) usesTTFT() bool {
	return p.Target == dynamo.SLA && (p.Role == simcore.Whole || p.Role == simcore.Prefill && p.Reacts)
}

func (p *DynamoPolicy) tunables() (all tunables) {
	// While a lower threshold is tuned it is a share of the upper one, kept negative until resolve.
	lower := func(key string, x *float64) {
		t := tuned(key, x, ordered([]float64{0, 0.1, 0.25, 0.4, 0.55, 0.7, 0.85}, 0.25, 0.7))
		t.set = func(share float64) { *x = lowerShare - share }
		all.others = append(all.others, t)
	}
	switch {
	case p.usesQueue():
		all.targets = append(all.targets, tuned(queueUpKey, &p.queueUp, p.queueTargets))
		lower(queueDownKey, &p.queueDown)
	case p.usesKV():
		all.targets = append(all.targets, tuned(kvUpKey, &p.kvUp, p.kvTargets))
		lower(kvDownKey, &p.kvDown)
	case p.usesITL():
		all.targets = append(all.targets, tuned("itl", &p.ITL, itlTargets))
		if p.usesTTFT() {
			all.others = append(all.others, tuned("ttft", &p.TTFT, ordered([]float64{0.25, 0.5, 1, 2, 4, 8}, 0.5, 4)))
		}
	case p.usesTTFT():
		all.targets = append(all.targets, tuned("ttft", &p.TTFT, ttftTargets))
	}
	return all
}

// lowerShare less a share stands for a threshold of that share of the upper one.
const lowerShare = Unset - 1

// above keeps the values of an upper threshold that a given lower one allows, and the last in any case.
func above(lower float64, values []float64) []float64 {
	for len(values) > 1 && values[0] <= lower {
		values = values[1:]
	}
	return values
}

func (p *DynamoPolicy) queueTargets(env Env) tune.Target {
	prompt := max(env.MeanInput, 16)
	values := above(p.queueDown, tune.GeometricGrid(prompt/2, max(64*prompt, 2*p.queueDown)))
	return tune.Target{Values: values, Start: 2 * prompt, Whole: true}
}

func (p *DynamoPolicy) kvTargets(env Env) tune.Target {
	held := env.Concurrency * (env.MeanInput + env.MeanOutput/2) / float64(max(env.Profile.Limits.KVTokens, 1))
	values := above(p.kvDown, append(tune.GeometricGrid(0.5, 96), 100))
	return tune.Target{Values: values, Start: min(100*held, 100)}
}

// itlTargets runs from a lone request's time for a token, below which nothing changes, to that of a full replica.
func itlTargets(env Env) tune.Target {
	step, limits := &env.Profile.Step, env.Profile.Limits
	context := int(env.MeanInput + env.MeanOutput/2)
	seconds := func(batch int) float64 {
		ms := step.DecodeMS(batch, batch*context)
		if env.Role == simcore.Whole {
			ms += float64(batch) / max(env.MeanOutput, 1) * env.Profile.PromptMS(int(env.MeanInput))
		}
		return max(ms, 1) / 1000
	}
	full := min(limits.MaxSequences, limits.KVTokens/max(context, 1))
	return tune.Target{
		Values: tune.GeometricGrid(seconds(1), seconds(max(full, 1))), Start: seconds(int(env.Concurrency/2) + 1),
	}
}

func ttftTargets(env Env) tune.Target {
	own := max(env.Profile.Step.BaseMS+env.Profile.PromptMS(int(env.MeanInput)), 4) / 1000
	return tune.Target{Values: tune.GeometricGrid(own, 64*own), Start: 4 * own}
}

func (p *DynamoPolicy) resolve(*Common, Env) {
	if p.queueDown <= lowerShare {
		p.queueUp = math.Ceil(p.queueUp)
		p.queueDown = math.Floor((lowerShare - p.queueDown) * p.queueUp)
	}
	if p.usesQueue() {
		p.queueUp = math.Ceil(p.queueUp)
	}
	if p.kvDown <= lowerShare {
		p.kvDown = units.Round((lowerShare-p.kvDown)*p.kvUp, 3)
	}
}

func (p *DynamoPolicy) mostGPUs() int { return p.Most }

// share lowers the tuned minimums until both fit the budget, since the Planner would otherwise stop every replica.
func (p *DynamoPolicy) share(pools *[2]Settings, env Env) {
	var sizes [2]dynamo.Size
	for i, pool := range pools {
		sizes[i] = dynamo.Size{Replicas: pool.Min, Least: 1, GPUs: env.Pools[i].Profile.GPUs}
		if pool.Policy.(*DynamoPolicy).givenMin {
			sizes[i].Least = pool.Min
		}
	}
	ceiling := dynamo.Budget{Least: dynamo.NoBudget, Most: p.Most}
	if prefill, decode := ceiling.FitPair(sizes[0], sizes[1]); prefill > 0 {
		pools[0].Min, pools[1].Min = min(pools[0].Min, prefill), min(pools[1].Min, decode)
	}
}

func (p *DynamoPolicy) controller(c Common, env Env) autoscale.Strategy {
	law := p.Planner
	law.Profile, law.Min, law.Max = env.Profile, c.Min, c.Max
	law.Up, law.Down, law.Sensitivity = p.kvUp/100, p.kvDown/100, float64(p.sensitivity)/100
	if p.Role == simcore.Prefill {
		law.Up, law.Down = p.queueUp, p.queueDown
	}
	if !p.usesQueue() && !p.usesKV() {
		law.Up, law.Down = 0, 0
	}
	return law
}

func (p *DynamoPolicy) traits(Common) Traits {
	t := Traits{MostGPUs: max(p.Most, 0)}
	if p.Target != dynamo.SLA || p.Reacts {
		t.StepSeconds = min(p.LoadInterval, 15)
	}
	return t
}

func (p *DynamoPolicy) summary(c Common) []string {
	parts := []string{dynamo.Targets[p.Target]}
	add := func(wanted bool, format string, args ...any) {
		if wanted {
			parts = append(parts, fmt.Sprintf(format, args...))
		}
	}
	add(p.usesQueue(), "%s to %s queued tokens", units.Plain(p.queueDown), units.Plain(p.queueUp))
	add(p.usesKV(), "KV %s%% to %s%%", units.Plain(p.kvDown), units.Plain(p.kvUp))
	add(p.usesTTFT(), "ttft %s", units.Exact(p.TTFT))
	add(p.usesITL(), "itl %s", units.Exact(p.ITL))
	return append(parts, fmt.Sprintf("min %d", c.Min))
}

func (p *DynamoPolicy) pitfalls(c Common, env Env) (all diag.List) {
	if p.Most >= 0 && c.Min*env.Profile.GPUs > p.Most {
		all.Warnf(diag.IneffectiveSetting, "stops every replica, as the Planner does when its min needs more than "+
			"the max_gpu_budget of %s. Raise that.", units.Plural(p.Most, "GPU"))
	}
	byContext := p.Role == simcore.Prefill && p.Target <= dynamo.Latency
	if _, longest := env.Profile.LargestRequest(); byContext && env.Profile.Limits.MaxContext == 0 {
		all.Warnf(diag.ValueAssumed, "takes its prefill thresholds from the context length, which the profile "+
			"lacks, so it uses the KV capacity of %s tokens.%s",
			units.Count(longest), diag.Advice(" Give the profile a max_context."))
	}
	return all
}

func (p *DynamoPolicy) caveats(Common, Env) (all diag.List) {
	if p.forecasts() && (p.Method == dynamo.ARIMA || p.Method == dynamo.Prophet) {
		all.Warnf(diag.NotSimulated, "forecasts with a simpler model than Dynamo's %s. "+
			"With %s, the plan and the cluster forecast alike.", dynamo.Methods[p.Method],
			diag.Either(`load_predictor = "kalman" or "constant"`, "its kalman or constant predictor"))
	}
	return all
}
