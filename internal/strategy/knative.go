package strategy

import (
	"math"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/input/tomlfile"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/sim/autoscale"
)

// Knative is Knative Serving's pod autoscaler.
const Knative = "knative"

// ProgressDeadline is the seconds that Knative waits for a revision to become ready, unless it is told otherwise.
const ProgressDeadline = 600

func init() {
	register(Kind{
		Name: Knative, Hint: "Knative's autoscaler", Help: knativeHelp, order: 4,
		defaults: func() Policy {
			return &KnativePolicy{reactive: newReactive(), Knative: autoscale.DefaultKnative()}
		},
	})
}

var knativeHelp = map[string]string{
	"": "[Knative's autoscaler](autoscaling.md#knative) and activator.",
	"metric": "The signal to scale on. Knative allows only `concurrency` and `request-rate`. " +
		"Default: tuned; with a `target`, or in version 1, `\"concurrency\"`",
	"scale_down_window":       "How long a scale-down is put off. It is Knative's `scale-down-delay`.",
	"target_utilization":      "The share of `target` that Knative really aims for.",
	"container_concurrency":   "The most requests on one replica while burst capacity is short, or 0 for no limit.",
	"activation_scale":        "The fewest replicas of a fleet that is not at zero.",
	"stable_window":           "The time over which the signal is normally averaged, in whole seconds.",
	"panic_window":            "The shorter window that detects bursts, as a share of `stable_window`.",
	"panic_threshold":         "Panic begins when the panic window asks for this many times the ready replicas.",
	"exponential":             "Whether the averages give more weight to recent values.",
	"max_scale_up_rate":       "One decision asks for at most this many times the ready replicas.",
	"max_scale_down_rate":     "One decision divides the ready replicas by at most this.",
	"target_burst_capacity":   "With less spare capacity than this, requests pass the activator. -1 is always.",
	"scale_to_zero_retention": "How long the last replica is kept after the decision to scale to zero.",
	"scale_to_zero_grace":     "Requests must have passed the activator for this long before the last replica goes.",
}

// KnativePolicy is a Knative service's own settings. It has one metric.
type KnativePolicy struct {
	reactive
	Knative autoscale.Knative // without its target, its bounds and its scale-down delay
}

func (p KnativePolicy) clone() Policy {
	p.reactive = p.cloned()
	return &p
}

func (p *KnativePolicy) fields(c *Common) []field {
	k, rate := &p.Knative, tomlfile.Between(1.000001, 1e6)
	return []field{
		number("target_utilization", &k.Utilization, tomlfile.Positive(1)),
		count("container_concurrency", &k.ContainerConcurrency, 0),
		count("activation_scale", &k.ActivationScale, 1),
		duration("stable_window", &k.Window, 6, units.Hour),
		number("panic_window", &k.PanicShare, tomlfile.Between(0.01, 1)),
		number("panic_threshold", &k.PanicThreshold, tomlfile.Between(1.1, 10)),
		flag("exponential", &k.Exponential),
		number("max_scale_up_rate", &k.UpRate, rate),
		number("max_scale_down_rate", &k.DownRate, rate),
		number("target_burst_capacity", &k.BurstCapacity, tomlfile.Between(-1, 1e9)),
		duration("scale_to_zero_retention", &k.Retention, 0, units.Hour),
		duration("scale_to_zero_grace", &k.ZeroGracePeriod, 0, units.Hour),
		p.windowField(),
		count("min", &c.Min, 0),
	}
}

func (p *KnativePolicy) read(t *tomlfile.Table, _ *Common) {
	m := &p.Metrics[0]
	readFields(t, metricFields(m)...)
	if m.Signal != autoscale.Concurrency && m.Signal != autoscale.RequestRate {
		t.Fail("metric", `Knative scales on "concurrency" or "request-rate"; use one of those, or kind = "keda"`)
	}
	if p.Knative.Window != math.Trunc(p.Knative.Window) {
		t.Fail("stable_window", "is not whole seconds; round it")
	}
}

func (p *KnativePolicy) tunables() tunables { return p.tunablesAt(p.Knative.Utilization) }

func (p *KnativePolicy) resolve(_ *Common, env Env) { p.resolveSignal(p.Knative.Utilization, env) }

func (p *KnativePolicy) controller(c Common, _ Env) autoscale.Strategy {
	k := p.Knative
	k.Target = p.Metrics[0].Target
	k.RequestRate = p.Metrics[0].Signal == autoscale.RequestRate
	k.Min, k.Max = c.Min, c.Max
	k.ScaleDownDelay = p.Window
	return k
}

func (p *KnativePolicy) traits(Common) Traits {
	return Traits{
		Metrics:      p.Metrics,
		WakesAtZero:  true,
		CapsRequests: p.Knative.ContainerConcurrency > 0,
		TickWork:     0.15, // measured
		StepSeconds:  2,    // it decides that often
	}
}

func (p *KnativePolicy) pitfalls(_ Common, env Env) (all diag.List) {
	if env.ColdStart > ProgressDeadline {
		all.Warnf(diag.StartExceedsDeadline, "takes %s to start a replica, and Knative gives up after 10 min. "+
			"The run assumes a longer progress-deadline, which %s.", units.Duration(env.ColdStart),
			diag.Either("export writes", "the service must then have"))
	}
	return all
}
