package strategy

import (
	"slices"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/input/tomlfile"
	"github.com/surgeplan/surgeplan/internal/tune"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/sim/autoscale"
)

// KEDA is a ScaledObject: an HPA that can also scale to zero, and follow cron triggers.
const KEDA = "keda"

// KEDA's defaults, in seconds.
const (
	defaultPollingInterval = 30
	defaultCooldown        = 300
)

func init() {
	register(Kind{
		Name: KEDA, Hint: "KEDA, which can scale to zero", Help: kedaHelp, order: 3,
		defaults: func() Policy {
			return &KEDAPolicy{HPAPolicy: newHPA(), PollingInterval: defaultPollingInterval, Cooldown: Unset}
		},
	})
}

var kedaHelp = withCronHelp(map[string]string{
	"":                 "A [KEDA](autoscaling.md#keda) ScaledObject, which is an HPA that can also scale to zero.",
	"activation":       "The trigger is active while its signal is above this.",
	"per_pod":          "Whether its query gives a series for each replica, on which KEDA fails once there are two.",
	"polling_interval": "The time between polls. An active trigger at a poll wakes the fleet.",
	"cooldown":         "With `min = 0`, the fleet drops to zero when no trigger is active for longer than this.",
	"initial_cooldown": "Until a trigger has been active, the fleet does not drop to zero before this time.",
	"idle_at_zero":     "Whether the fleet drops to zero whatever `min` is, as with `idleReplicaCount`.",
	"cron":             "KEDA's triggers that keep replicas during set hours. For these alone, add `metrics = []`.",
})

// KEDAPolicy is a ScaledObject's own settings.
type KEDAPolicy struct {
	HPAPolicy
	PollingInterval           float64
	Cooldown, InitialCooldown float64
	IdleAtZero                bool
}

func (p KEDAPolicy) clone() Policy {
	p.reactive = p.cloned()
	return &p
}

func (p *KEDAPolicy) fields(c *Common) []field {
	return append(p.timingFields(),
		count("min", &c.Min, 0),
		duration("polling_interval", &p.PollingInterval, 1, units.Day),
		duration("cooldown", &p.Cooldown, 0, units.Year),
		duration("initial_cooldown", &p.InitialCooldown, 0, units.Year),
		flag("idle_at_zero", &p.IdleAtZero),
	)
}

func triggerFields(m *autoscale.Metric) []field {
	perPod := flag("per_pod", &m.PerPod)
	perPod.value = func() any { return unlessZero(m.PerPod) }
	return append(queryFields(m),
		choice("type", &m.Type, "average-value", "value"),
		number("activation", &m.Activation, tomlfile.Between(0, 1e9)),
		perPod,
	)
}

func (p *KEDAPolicy) read(t *tomlfile.Table, c *Common) {
	p.readMetrics(t, triggerFields)
	p.readBehavior(t)
	p.readCrons(t)
	if len(p.Crons) == 0 {
		p.requireMetrics(t)
	}
	p.checkScrape(t)
	if p.Cooldown == Unset && c.Min > 0 && !p.IdleAtZero {
		p.Cooldown = defaultCooldown // it has no effect
	}
}

func (p *KEDAPolicy) write(_ Common, keys map[string]any) {
	p.writeMetrics(keys, triggerFields)
	p.writeBehavior(keys)
	p.writeCrons(keys)
}

func (p *KEDAPolicy) tunables() tunables {
	all := p.HPAPolicy.tunables()
	all.others = append(all.others, tuned("cooldown", &p.Cooldown, func(Env) tune.Dimension {
		return tune.Dimension{
			Fine:    []float64{30, 60, 120, 300, 600, 1200, 1800, 3600},
			Coarse:  []float64{defaultCooldown, 3600},
			Ordered: true,
			Active:  func(at tune.Point) bool { return p.IdleAtZero || at["min"] == 0 },
		}
	}))
	return all
}

// AsKEDA returns the ScaledObject that does what an HPA with cron triggers does. Its min is above zero,
// so its polls and its cooldown change nothing.
func (p *HPAPolicy) AsKEDA() *KEDAPolicy {
	return &KEDAPolicy{HPAPolicy: *p, PollingInterval: defaultPollingInterval, Cooldown: defaultCooldown}
}

func (p *KEDAPolicy) controller(c Common, env Env) autoscale.Strategy {
	return autoscale.KEDA{
		HPA:             p.hpa(c),
		Crons:           each(p.Crons, env.Cron),
		PollingInterval: p.PollingInterval,
		Cooldown:        p.Cooldown,
		InitialCooldown: p.InitialCooldown,
		IdleAtZero:      p.IdleAtZero,
	}
}

func (p *KEDAPolicy) canWake() bool {
	wakes := func(m autoscale.Metric) bool {
		// A weighted rate takes its sizes from completed requests, and with no replica there are none.
		return m.Measured().SeesGateway() && !m.Signal.IsWeighted()
	}
	return len(p.Crons) > 0 || slices.ContainsFunc(p.Metrics, wakes)
}

func (p *KEDAPolicy) reachesZero(c Common) bool { return p.IdleAtZero || c.Min == 0 }

func (p *KEDAPolicy) traits(Common) Traits {
	return Traits{Metrics: p.Metrics, WakesAtZero: p.canWake(), IdlesAtZero: p.IdleAtZero, Dated: len(p.Crons) > 0}
}

func (p *KEDAPolicy) summary(c Common) []string {
	parts := slices.Concat(p.reactive.summary(c), p.scaleUpLimit(), p.floors())
	if p.reachesZero(c) {
		parts = append(parts, "cooldown "+units.Exact(p.Cooldown))
	}
	return parts
}

func (p *KEDAPolicy) pitfalls(c Common, env Env) diag.List {
	all := p.HPAPolicy.pitfalls(c, env)
	if p.reachesZero(c) && !p.canWake() {
		all.Warnf(diag.CannotWake, "can never wake from zero, since its metrics come from replicas. "+
			"Add one that counts requests at the gateway, or raise %s.", diag.Either("min", "its minimum"))
	}
	return all
}
