package manifest

import (
	"cmp"
	"strconv"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/strategy"
	"github.com/surgeplan/surgeplan/sim/autoscale"
)

const kservePrefix = "serving.kserve.io/"

// readInferenceService reads the autoscaler that KServe makes for an InferenceService's predictor.
func (r *reader) readInferenceService(root node) {
	annotations, predictor := root.at("metadata", "annotations"), root.at("spec", "predictor")
	r.rejectNear(predictor, "minReplicas", "maxReplicas", "scaleTarget", "scaleMetric", "autoScaling")
	r.Target = root.at("metadata", "name").text() + "-predictor"
	class := annotations.at(kservePrefix + "autoscalerClass")
	mode := cmp.Or(annotations.at(kservePrefix+"deploymentMode").text(), root.at("status", "deploymentMode").text())
	if mode == "" && !class.exists() && !predictor.at("autoScaling").exists() {
		mode = "Knative"
		r.warn(root, diag.ManifestReadAs,
			"It names no deploymentMode, and is read in KServe's default one, which is Knative.")
	}
	switch {
	case mode == "Knative" || mode == "Serverless":
		r.readKServeRevision(annotations, predictor)
		r.readContainers(predictor)
	case mode == "ModelMesh" || class.exists() && class.text() != "hpa" && class.text() != "keda":
		r.fail(class, diag.NoAutoscaler, "KServe does not scale this service; give the manifest of what does")
	default:
		r.readKServeStandard(predictor, class.text() == "keda")
		r.readPod(predictor)
	}
	if workers := predictor.at("workerSpec"); workers.exists() {
		r.warnOfUnreadPods(workers, "a predictor with a workerSpec")
		r.Workload.gpus = fact{} // KServe works them out from the runtime
	}
}

func (r *reader) readKServeRevision(annotations, predictor node) {
	k := r.knativeSettings(annotations, predictor.at("annotations"))
	for _, bound := range []node{k.own["min-scale"], k.own["max-scale"]} {
		if bound.exists() {
			r.warn(bound, diag.ManifestReadAs,
				"KServe drops %s, so it is ignored; use the predictor's minReplicas and maxReplicas.", bound.name)
		}
	}
	k.own["min-scale"] = predictor.at("minReplicas").or("1")
	k.own["max-scale"] = predictor.at("maxReplicas")
	for annotation, field := range map[string]string{"target": "scaleTarget", "metric": "scaleMetric"} {
		if predictor.at(field).exists() || !k.own[annotation].exists() {
			k.own[annotation] = predictor.at(field)
		}
	}
	if k.own["target"].name == "scaleTarget" {
		r.Limits.TargetSteps = []float64{1}
	}
	r.readRevision(k, predictor.at("containerConcurrency"), predictor.at("timeout"))
}

// readKServeStandard reads the mode without Knative, which used to be called RawDeployment.
func (r *reader) readKServeStandard(predictor node, withKEDA bool) {
	least, most := predictor.at("minReplicas").or("1"), predictor.at("maxReplicas")
	scaling := predictor.at("autoScaling")
	floor, kind := max(1, r.number(least)), strategy.HPA
	if withKEDA {
		floor, kind = r.number(least), strategy.KEDA
		r.readKServeWindows(scaling.at("behavior"))
		r.set("cooldown", "300s", scaling)
	} else {
		r.set("scale_down_window", "300s", scaling) // its HPA has an empty behavior
	}
	r.setKind(kind, predictor)
	r.set("min", floor, least)
	r.set("max", max(r.number(most.or("0")), floor, 1), most)
	r.locate("min", least, asNumber)
	r.locate("max", most, asNumber)
	r.set("cron", []map[string]any{}, scaling)

	var metrics []metric
	for _, m := range r.list(scaling.at("metrics")) {
		if withKEDA || m.at("resource").exists() {
			metrics = append(metrics, r.readKServeMetric(m, withKEDA))
		} else {
			r.warn(m, diag.ManifestReadAs, "KServe ignores this metric unless the autoscalerClass is keda.")
		}
	}
	if metrics == nil {
		q := parseName(predictor.at("scaleMetric").or("cpu").text())
		metrics = append(metrics, r.percentMetric(predictor, q, "utilization", predictor.at("scaleTarget").or("80")))
	}
	r.setMetrics(scaling, metrics...)
	r.rewrite = (*patcher).rewriteKServeMetric
}

// readKServeWindows reads all of a behavior that KServe passes on to KEDA.
func (r *reader) readKServeWindows(behavior node) {
	up, down := behavior.at("scaleUp"), behavior.at("scaleDown")
	const window = "stabilizationWindowSeconds"
	downWindow := down.at(window)
	if up.at(window).exists() || downWindow.exists() {
		downWindow = downWindow.or("300")
	} else {
		r.set("behavior", false, behavior)
	}
	r.setSeconds("scale_up.window", up.at(window))
	r.setSeconds("scale_down_window", downWindow)
	for _, rule := range append(up.entries(), down.entries()...) {
		if rule.name != window {
			r.warn(rule, diag.ManifestReadAs, "KServe passes on only a behavior's windows, and not %s.", rule.name)
		}
	}
}

func (r *reader) readKServeMetric(m node, withKEDA bool) (found metric) {
	source := m.first("external", "podmetric", "resource")
	text, target := source.at("metric", "query"), source.at("target")
	resource, utilization := parseName(source.at("name").text()), target.at("averageUtilization").or("80")
	switch q := parseQuery(text.or("")); {
	case source.name == "resource" && withKEDA:
		found = r.percentMetric(m, resource, "value", utilization)
		found.keys["of"] = "mean"
	case source.name == "resource":
		found = r.percentMetric(m, resource, "utilization", utilization)
	case source.name == "podmetric": // KServe sums it over the pods
		found = r.metric(m, q, "average-value", target.at("value"))
	default:
		// Whatever the target's type says, the trigger has KEDA's default one.
		q.scopedOutside = source.at("metric", "namespace").exists()
		found = r.metric(m, q, "average-value", target.at("value"))
		r.checkTrigger(text, found)
	}
	return found
}

func (p *patcher) rewriteKServeMetric(i int, m autoscale.Metric) {
	if i >= len(p.now.metrics) || !p.now.metrics[i].entry.at("external").exists() || m.Type != autoscale.AverageValue {
		p.fail(`KServe takes another signal only in an External metric that %s has, and with %s`,
			p.now.Path, diag.Either(`type = "average-value"`, "a target of the type AverageValue"))
		return
	}
	p.set(p.now.metrics[i].entry.path.To("external", "metric", "query"), p.scoped(p.query(m).text()))
}

// The pods of an LLMInferenceService have these seconds to end, unless their template says otherwise.
const llmServiceGrace = 60

// readLLMInferenceService reads the ScaledObject that KServe makes for the main pods, or for the prefill pods.
func (r *reader) readLLMInferenceService(root node) {
	spec, prefill := root.at("spec"), root.at("spec", "prefill")
	r.Target = root.at("metadata", "name").text() + "-kserve"
	switch role := r.hints.Role; {
	case role == simcore.Whole && prefill.exists():
		r.warnOfUnsplit(prefill)
	case role == simcore.Prefill && prefill.exists():
		spec, r.Target = prefill, r.Target+"-prefill"
	case role == simcore.Prefill:
		r.fail(prefill, diag.MissingKey, "the service has no prefill pods, and the engine is split; "+
			"add spec.prefill, or give the manifest only to the decode pool")
	}
	switch scaling := spec.at("scaling"); {
	case scaling.at("keda").exists():
		r.readLLMScaling(scaling)
	case !scaling.exists() && prefill.exists() && r.hints.Role != simcore.Whole:
		r.setKind(strategy.Static, spec)
		r.setNumber("replicas", spec.at("replicas").or("1"))
	default:
		r.fail(scaling, diag.NotSimulated, "only scaling.keda is simulated, and not a fixed count or the workload "+
			"variant autoscaler%s", diag.Advice(`; describe those with a kind such as "static" or "hpa"`))
		return
	}
	// KServe tells vLLM to use the grace period.
	r.setSeconds("fleet.grace", spec.at("template", "terminationGracePeriodSeconds").or(strconv.Itoa(llmServiceGrace)))
	r.readContainers(spec.at("template"))
	if workers := spec.at("worker"); workers.exists() {
		r.warnOfUnreadPods(workers, "a service with workers")
		r.Workload = Workload{} // the template is one pod of several
	}
}

func (r *reader) readLLMScaling(scaling node) {
	r.checkKeys(scaling, "minReplicas", "maxReplicas", "keda", "wva")
	r.checkKeys(scaling.at("keda"), scaledObjectKeys...)
	r.Limits.KeepsOne = true
	r.setNumber("min", scaling.at("minReplicas").or("1"))
	r.number(scaling.at("maxReplicas")) // it must be there
	r.setNumber("max", scaling.at("maxReplicas"))
	r.readScaledObject(scaling.at("keda"), scaling.at("keda", "triggers"))
}
