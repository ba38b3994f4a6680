package strategy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/input/tomlfile"
	"github.com/surgeplan/surgeplan/internal/strategy/aibrix"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/sim/autoscale"
)

// AIBrix is a PodAutoscaler that follows one of AIBrix's own laws.
const AIBrix = "aibrix"

func init() {
	register(Kind{
		Name: AIBrix, Hint: "AIBrix's APA or KPA", Help: aibrixHelp, order: 5,
		defaults: func() Policy {
			p := &aibrixPolicy{reactive: newReactive(), law: aibrix.Default()}
			p.Window = p.law.DownCooldown // it delays nothing, so it is not worth tuning
			return p
		},
	})
}

var aibrixHelp = map[string]string{
	"":                    "[AIBrix's](autoscaling.md#aibrix) PodAutoscaler, with its APA or KPA law.",
	"algorithm":           "AIBrix's `scalingStrategy`.",
	"metric":              "The signal to scale on. AIBrix reads a gauge of each replica, and takes their mean.",
	"scale_down_window":   "A scale-down goes to the lowest proposal in this time: AIBrix's cooldown window.",
	"scale_up_window":     "A scale-up goes to the highest proposal in this time.",
	"stable_window":       "The time over which the signal is averaged.",
	"panic_window":        "The shorter time over which KPA also averages it.",
	"panic_threshold":     "KPA panics while the shorter mean is over this many times the longer.",
	"up_tolerance":        "The share by which the signal may be above its target without a change.",
	"down_tolerance":      "The share by which it may be below.",
	"max_scale_up_rate":   "One decision asks for at most this many times the replicas.",
	"max_scale_down_rate": "One decision divides the replicas by at most this.",
}

type aibrixPolicy struct {
	reactive
	law aibrix.Autoscaler // without its metrics, its bounds and its scale-down window
}

func (p aibrixPolicy) clone() Policy {
	p.reactive = p.cloned()
	return &p
}

func (p *aibrixPolicy) fields(c *Common) []field {
	a, rate, share := &p.law, tomlfile.Between(1, 1e6), tomlfile.Between(0, 1e6)
	return []field{
		choice("algorithm", &a.Algorithm, "apa", "kpa"),
		duration("stable_window", &a.StableWindow, 1, units.Hour),
		duration("panic_window", &a.PanicWindow, 1, units.Hour),
		number("panic_threshold", &a.PanicThreshold, tomlfile.Positive(1e6)),
		number("up_tolerance", &a.UpTolerance, share),
		number("down_tolerance", &a.DownTolerance, share),
		number("max_scale_up_rate", &a.UpRate, rate),
		number("max_scale_down_rate", &a.DownRate, rate),
		duration("scale_up_window", &a.UpCooldown, 0, units.Hour),
		p.windowField(),
		count("min", &c.Min, 0),
	}
}

// replicaGauges is the signals that AIBrix can read from a replica. It takes no rates.
var replicaGauges = []autoscale.Signal{
	autoscale.Concurrency, autoscale.Queue, autoscale.Running, autoscale.KV, autoscale.Busy,
}

func (p *aibrixPolicy) read(t *tomlfile.Table, _ *Common) {
	p.readMetrics(t, metricFields)
	p.requireMetrics(t)
	for i := range p.Metrics {
		m := &p.Metrics[i]
		m.Type = autoscale.Pods
		if !slices.Contains(replicaGauges, m.Signal) {
			t.Fail("metric", "AIBrix scales on a gauge of each replica; use one of %s",
				strings.Join(each(replicaGauges, autoscale.Signal.String), ", "))
		}
	}
}

func (p *aibrixPolicy) summary(c Common) []string {
	parts := p.reactive.summary(c)
	parts[len(parts)-1] = fmt.Sprintf("min %d", c.Min) // without the window
	return parts
}

func (p *aibrixPolicy) controller(c Common, _ Env) autoscale.Strategy {
	a := p.law
	a.Metrics = p.Metrics
	a.Min, a.Max = c.Min, c.Max
	a.DownCooldown = p.Window
	return a
}

func (p *aibrixPolicy) traits(Common) Traits {
	return Traits{Metrics: p.Metrics, StepSeconds: aibrix.Period}
}

func (p *aibrixPolicy) pitfalls(c Common, env Env) (all diag.List) {
	if c.Min == 0 {
		all.Warnf(diag.CannotWake, "can never wake from zero, since its metrics come from replicas. Raise %s.",
			diag.Either("min", "its minimum"))
	}
	if p.law.Algorithm == aibrix.KPA {
		all.Warnf(diag.IneffectiveSetting, "divides the replicas' mean by the target and takes that for the whole "+
			"fleet, as AIBrix's KPA does, so a replica's load grows with the fleet. APA holds it at the target.")
	}
	for _, m := range p.Metrics {
		if most := ceiling(m.Measured(), 0, env.Profile); most <= m.Target*(1+p.law.UpTolerance) {
			all.Warnf(diag.UnreachableTarget, "has a %s target of %s that can never be reached: a replica shows at "+
				"most %s. Lower it.", m.Signal, units.Plain(m.Target), units.Number(most))
		}
	}
	return all
}
