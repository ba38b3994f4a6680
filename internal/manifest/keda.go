package manifest

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/strategy"
)

// scaledObjectKeys are those that charts and operators pass on to a ScaledObject.
var scaledObjectKeys = []string{
	"pollingInterval", "cooldownPeriod", "initialCooldownPeriod", "idleReplicaCount",
	"fallback", "advanced", "triggers",
}

func (r *reader) readKEDA(root node) {
	spec := root.at("spec")
	r.checkKeys(spec, append(scaledObjectKeys, "scaleTargetRef", "minReplicaCount", "maxReplicaCount")...)
	r.readScaleTarget(spec.at("scaleTargetRef"))
	r.setNumber("min", spec.at("minReplicaCount").or("0"))
	r.setNumber("max", spec.at("maxReplicaCount").or("100"))
	r.readScaledObject(spec, spec.at("triggers"))
	for _, a := range root.at("metadata", "annotations").entries() {
		// KEDA takes a value that is no flag for true.
		what, pauses := strings.CutPrefix(a.name, "autoscaling.keda.sh/paused")
		if on, err := strconv.ParseBool(a.text()); pauses && (on || err != nil || what == "-replicas") {
			r.warn(a, diag.NotSimulated, "It is paused by %s, and is simulated as if it were not.", a.name)
		}
	}
}

// readScaledObject reads all but the bounds, which each system names in its own way.
func (r *reader) readScaledObject(spec, triggers node) {
	r.setKind(strategy.KEDA, spec)
	r.setSeconds("polling_interval", spec.at("pollingInterval"))
	r.setSeconds("cooldown", spec.at("cooldownPeriod").or("300"))
	r.setSeconds("initial_cooldown", spec.at("initialCooldownPeriod"))
	r.locate("idle_at_zero", spec.at("idleReplicaCount"), func(on any) any {
		return cmp.Or(when(on == true, 0), any(absent{}))
	})
	if idle := spec.at("idleReplicaCount"); idle.exists() {
		r.set("idle_at_zero", true, idle)
		r.Limits.KeepsOne = true // KEDA wants the minimum above the idle count
		if r.number(idle) != 0 {
			r.fail(idle, diag.BadKey, "idleReplicaCount works only as 0; set that, or remove it")
		}
	}
	advanced := spec.at("advanced")
	r.checkKeys(advanced, "restoreToOriginalReplicaCount", "horizontalPodAutoscalerConfig", "scalingModifiers")
	r.checkKeys(advanced.at("horizontalPodAutoscalerConfig"), "name", "behavior")
	if fallback := spec.at("fallback"); fallback.exists() {
		r.warn(fallback, diag.NotSimulated, "Its fallback is not simulated, since metrics never fail here.")
	}
	r.readBehavior(advanced.at("horizontalPodAutoscalerConfig", "behavior"))
	r.readTriggers(triggers, advanced.at("scalingModifiers"), spec.at("pollingInterval").or("30"))
}

// hpaAsKEDA writes an HPA that has cron triggers.
func (w *writer) hpaAsKEDA(p *strategy.HPAPolicy) []object {
	if !p.CanTakeCrons() {
		w.fail(`cron triggers need KEDA, which has no metric of type "pods" or "utilization"%s`,
			diag.Advice("; set cron = []"))
		return nil
	}
	w.comment("A plain HPA has no floor by the time of day, so this is a ScaledObject, which needs KEDA.")
	if w.Replaces != nil {
		w.comment("Delete the HPA that it replaces first, since KEDA makes its own.")
	}
	return w.keda(p.AsKEDA())
}

func (w *writer) keda(k *strategy.KEDAPolicy) []object {
	var triggers []any
	for _, m := range w.Metrics {
		triggers = append(triggers, object{
			"type", "prometheus", "metricType", []string{"AverageValue", "Value"}[m.Type],
			"metadata", object{
				"serverAddress", w.prometheus(),
				"query", w.query(m).text(),
				"threshold", quantity(m, m.Target), "activationThreshold", quantity(m, m.Activation),
			},
		})
	}
	for _, c := range k.Crons {
		triggers = append(triggers, cronTrigger(c.Zone.String(), c.Start, c.End, c.Replicas))
	}
	return []object{{
		"apiVersion", "keda.sh/v1alpha1", "kind", "ScaledObject", "metadata", w.metadata(nil),
		"spec", object{
			"scaleTargetRef", w.scaleTarget(object{"name", w.Name}),
			"minReplicaCount", w.Min, "maxReplicaCount", w.Max, "idleReplicaCount", when(k.IdleAtZero && w.Min > 0, 0),
			"pollingInterval", w.wholeSeconds("polling_interval", k.PollingInterval),
			"cooldownPeriod", w.wholeSeconds("cooldown", k.Cooldown),
			"initialCooldownPeriod", when(k.InitialCooldown > 0, w.wholeSeconds("initial_cooldown", k.InitialCooldown)),
			"advanced", w.advanced(k),
			"triggers", triggers,
		},
	}}
}

// advanced names KEDA's HPA too, if the name that KEDA would give it is too long.
func (w *writer) advanced(k *strategy.KEDAPolicy) any {
	tooLong := len("keda-hpa-"+w.Name) > longestName
	return when(k.Behavior != nil || tooLong, object{
		"horizontalPodAutoscalerConfig", object{"name", when(tooLong, w.Name), "behavior", w.behavior(&k.HPAPolicy)},
	})
}

// prometheus is by default the Prometheus Operator's usual address.
func (w *writer) prometheus() string {
	if w.Prometheus == "" {
		w.comment("Set serverAddress to your Prometheus%s.", diag.Advice(", or give --prometheus"))
		return "http://prometheus-operated.monitoring.svc:9090"
	}
	return w.Prometheus
}
