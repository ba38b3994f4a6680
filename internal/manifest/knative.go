package manifest

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/input/table"
	"github.com/surgeplan/surgeplan/internal/strategy"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/sim/autoscale"
)

const knativePrefix = "autoscaling.knative.dev/"

var knativeAnnotations = strings.Fields(`class metric target target-utilization-percentage min-scale max-scale
	initial-scale activation-scale window panic-window-percentage panic-threshold-percentage scale-down-delay
	target-burst-capacity scale-to-zero-pod-retention-period metric-aggregation-algorithm`)

// knativeSettings is a revision's annotations, over the cluster's configuration if the file has it.
type knativeSettings struct {
	own     map[string]node
	cluster node
	at      node
}

// get returns a setting that has the same name in the cluster's configuration.
func (k knativeSettings) get(annotation string) node { return k.getOr(annotation, annotation) }

// getOr gives the cluster's value the annotation's path, so that a patch changes this service alone.
func (k knativeSettings) getOr(annotation, clusterKey string) node {
	own, has := k.own[annotation]
	if !has {
		own = k.at.at(knativePrefix + annotation)
	}
	if shared := k.cluster.at(clusterKey); shared.exists() && !own.exists() {
		shared.path = own.path
		return shared
	}
	return own
}

// knativeSettings reads some mappings of annotations, of which the last wins and takes any that are added.
func (r *reader) knativeSettings(annotations ...node) knativeSettings {
	k := knativeSettings{own: map[string]node{}}
	var all []node
	for _, k.at = range annotations {
		all = append(all, k.at.entries()...)
	}
	for _, d := range r.documents {
		if d.at("kind").text() == "ConfigMap" && d.at("metadata", "name").text() == "config-autoscaler" {
			k.cluster = d.at("data")
		}
	}
	for _, a := range all {
		name, ours := strings.CutPrefix(a.name, knativePrefix)
		// Older spellings are in camel case.
		i := slices.IndexFunc(knativeAnnotations, func(known string) bool {
			return table.Name(known) == table.Name(name)
		})
		if ours && i >= 0 {
			k.own[knativeAnnotations[i]] = a
		} else if ours {
			r.fail(a, diag.UnknownKey, "unknown annotation %.60q; %s", name, diag.Suggest(name, knativeAnnotations))
		}
	}
	return k
}

func (r *reader) readKnative(root node) {
	for _, a := range root.at("metadata", "annotations").entries() {
		if strings.HasPrefix(a.name, knativePrefix) {
			r.fail(a, diag.UnknownKey,
				"Knative rejects autoscaling annotations here; move it to spec.template.metadata.annotations")
		}
	}
	template := root.at("spec", "template")
	spec := template.at("spec")
	r.Target = root.at("metadata", "name").text()
	r.rejectNear(spec, "containerConcurrency", "timeoutSeconds")
	k := r.knativeSettings(template.at("metadata", "annotations"))
	r.readRevision(k, spec.at("containerConcurrency"), spec.at("timeoutSeconds"))
	r.readContainers(spec)
	if name := template.at("metadata", "name"); name.exists() {
		r.advice = append(r.advice, "Give the revision "+name.text()+" a new name, or Knative rejects the change.")
	}
}

// readRevision reads what Knative's autoscaler is told, given the requests that a replica takes and their timeout.
func (r *reader) readRevision(k knativeSettings, limit, timeout node) {
	if class := k.getOr("class", "pod-autoscaler-class"); strings.HasPrefix(class.text(), "hpa") {
		r.fail(class, diag.BadKey, "this service is scaled by an HPA; give that HPA's manifest%s",
			diag.Advice(`, or use kind = "hpa"`))
	}
	r.setKind(strategy.Knative, k.at)
	r.readKnativeTarget(k, limit.or(k.cluster.at("container-concurrency").or("0").text()))
	r.setNumber("min", k.get("min-scale").or("0"))
	r.setMost(k.get("max-scale"))
	if toZero := k.cluster.at("enable-scale-to-zero"); toZero.text() == "false" {
		r.warn(toZero, diag.NotSimulated,
			"The cluster's enable-scale-to-zero is not read; set %s.",
			diag.Either("min = 1 in the strategy", "the service's min-scale to 1"))
		r.Limits.KeepsOne = true
	}
	r.setNumber("initial", k.getOr("initial-scale", ""))
	r.setNumber("activation_scale", k.getOr("activation-scale", ""))
	r.setText("stable_window", k.getOr("window", "stable-window"))
	r.setPercent("panic_window", k.get("panic-window-percentage"))
	r.setPercent("panic_threshold", k.get("panic-threshold-percentage"))
	r.setText("scale_down_window", k.get("scale-down-delay").or("0s"))
	r.setNumber("target_burst_capacity", k.get("target-burst-capacity"))
	r.setText("scale_to_zero_retention", k.get("scale-to-zero-pod-retention-period"))
	averaging := k.getOr("metric-aggregation-algorithm", "").or("linear")
	r.set("exponential", averaging.text() != "linear", averaging)
	r.locate("exponential", averaging, words{true: "weighted-exponential", false: "linear"}.encode)
	if averaging.text() != "linear" && table.Name(averaging.text()) != "weightedexponential" {
		r.fail(averaging, diag.BadKey, "the algorithm is linear or weighted-exponential; write one of those")
	}
	timeout = timeout.or("300")
	if r.number(timeout) < 300 {
		r.warn(timeout, diag.NotSimulated,
			"Its timeoutSeconds is only the grace period here%s.",
			diag.Either("; set fleet.timeout to end waiting requests too", ", and does not end waiting requests"))
	}
	r.setNumber("max_scale_up_rate", k.cluster.at("max-scale-up-rate"))
	r.setNumber("max_scale_down_rate", k.cluster.at("max-scale-down-rate"))
	r.setText("scale_to_zero_grace", k.cluster.at("scale-to-zero-grace-period"))
	r.setSeconds("fleet.grace", timeout)
}

func (r *reader) readKnativeTarget(k knativeSettings, limit node) {
	r.setNumber("container_concurrency", limit)
	target := k.cluster.at("container-concurrency-target-default").or("100")
	shareKey := "container-concurrency-target-percentage"
	signal := k.getOr("metric", "").or("concurrency")
	r.locate("metric", signal, words{"request-rate": "rps", "concurrency": "concurrency"}.encode)
	switch {
	case signal.text() == "rps":
		r.set("metric", "request-rate", signal)
		target = k.cluster.at("requests-per-second-target-default").or("200")
		shareKey = "" // the cluster's is for concurrency alone
	case signal.text() != "concurrency":
		r.fail(signal, diag.BadKey, "Knative's own autoscaler knows concurrency and rps; write one of those")
	case r.number(limit) > 0:
		target = limit
	}
	r.setNumber("target", k.getOr("target", "").or(target.text()))
	// The cluster's setting may be a share or a percentage.
	share := k.getOr("target-utilization-percentage", shareKey)
	if share.exists() && !strings.HasPrefix(share.name, knativePrefix) && r.number(share) <= 1 {
		r.setNumber("target_utilization", share)
		r.locate("target_utilization", share, inPercent)
	} else {
		r.setPercent("target_utilization", share)
	}
}

func (w *writer) knativeAnnotations(p *strategy.KnativePolicy) object {
	k := p.Knative
	inPercent := func(share float64) string { return units.Plain(units.Round(percent*share, 14)) }
	// Knative rejects an activation scale outside the bounds, where it would change nothing.
	annotations := object{
		"class", "kpa.autoscaling.knative.dev",
		"metric", cmp.Or(when(w.Metrics[0].Signal == autoscale.RequestRate, "rps"), "concurrency"),
		"target", units.Plain(w.Metrics[0].Target), "target-utilization-percentage", inPercent(k.Utilization),
		"min-scale", strconv.Itoa(w.Min), "max-scale", strconv.Itoa(w.Max),
		"initial-scale", when(w.GivenInitial, strconv.Itoa(w.Initial)),
		"activation-scale", when(k.ActivationScale >= max(2, w.Min), strconv.Itoa(min(k.ActivationScale, w.Max))),
		"window", units.Exact(k.Window),
		"panic-window-percentage", inPercent(k.PanicShare), "panic-threshold-percentage", inPercent(k.PanicThreshold),
		"scale-down-delay", units.Exact(float64(w.wholeSeconds("scale_down_window", p.Window))),
		"target-burst-capacity", units.Plain(k.BurstCapacity),
		"scale-to-zero-pod-retention-period", units.Exact(k.Retention),
		"metric-aggregation-algorithm", when(k.Exponential, "weighted-exponential"),
	}
	for i := 0; i < len(annotations); i += 2 {
		annotations[i] = fmt.Sprint(knativePrefix, annotations[i])
	}
	deadline := when(w.ColdStart > strategy.ProgressDeadline/2, units.Exact(math.Ceil(2*w.ColdStart)))
	return append(annotations, "serving.knative.dev/progress-deadline", deadline)
}

func (w *writer) knative(p *strategy.KnativePolicy) []object {
	k, defaults := p.Knative, autoscale.DefaultKnative()
	w.checkKnative(p)
	timeout := w.knativeTimeout()
	if timeout > 600 {
		w.comment("A timeoutSeconds above 600 needs a higher max-revision-timeout-seconds in the cluster.")
	}
	template := object{
		"metadata", object{"annotations", w.knativeAnnotations(p)},
		"spec", object{
			"containerConcurrency", k.ContainerConcurrency, "timeoutSeconds", w.wholeSeconds("grace", timeout),
			"containers", []object{w.container(timeout)},
		},
	}
	service := object{
		"apiVersion", "serving.knative.dev/v1", "kind", "Service", "metadata", w.metadata(nil),
		"spec", object{"template", template},
	}
	if k.UpRate == defaults.UpRate && k.DownRate == defaults.DownRate && k.ZeroGracePeriod == defaults.ZeroGracePeriod {
		return []object{service}
	}
	w.comment("The ConfigMap holds for the whole cluster; merge it into yours.")
	return []object{service, {
		"apiVersion", "v1", "kind", "ConfigMap",
		"metadata", object{"name", "config-autoscaler", "namespace", "knative-serving"},
		"data", object{
			"max-scale-up-rate", units.Plain(k.UpRate), "max-scale-down-rate", units.Plain(k.DownRate),
			"scale-to-zero-grace-period", units.Exact(k.ZeroGracePeriod),
		},
	}}
}
