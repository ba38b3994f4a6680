package manifest

import (
	"fmt"

	"github.com/surgeplan/surgeplan/internal/diag"
)

// findInStack finds the models that scale, in the Helm values of vLLM's production stack.
func (r *reader) findInStack(document node) (found []autoscaler) {
	engines := document.at("servingEngineSpec")
	if !engines.exists() { // as a subchart, or in a Flux HelmRelease
		engines = document.first("vllm-stack", "spec").first("servingEngineSpec", "values")
		if engines.name == "values" {
			engines = engines.at("servingEngineSpec")
		}
	}
	for _, model := range engines.at("modelSpec").items() {
		isDeployed := engines.at("enableEngine").or("true").isTrue() && model.at("enabled").or("true").isTrue()
		if isDeployed && model.at("keda", "enabled").isTrue() {
			read := func(model node) { r.readStack(engines, model) }
			found = append(found, autoscaler{name: model.at("name").text(), root: model, read: read})
		}
	}
	return found
}

func (r *reader) readStack(engines, model node) {
	keda := model.at("keda")
	if ray := model.at("raySpec"); ray.exists() {
		r.fail(ray, diag.NoAutoscaler, "the chart makes no ScaledObject for a model with a raySpec; remove one of them")
	}
	r.checkKeys(keda, append(scaledObjectKeys, "enabled", "minReplicaCount", "maxReplicaCount")...)
	r.Target = model.at("name").text()
	r.setNumber("min", keda.at("minReplicaCount").or("0"))
	r.setNumber("max", keda.at("maxReplicaCount").or("100"))
	triggers := keda.at("triggers")
	if !triggers.exists() {
		r.warn(keda, diag.ManifestReadAs, "It has no triggers, so it gets the chart's, on the waiting requests.")
		triggers = triggers.holding([]object{{"type", "prometheus", "metadata", object{
			"serverAddress", "http://prometheus-operated.monitoring.svc:9090",
			"query", fmt.Sprintf("vllm:num_requests_waiting{model=%q}", r.Target), "threshold", "5",
		}}})
		r.implied = triggers
	}
	r.readScaledObject(keda, triggers)
	r.readStackPods(engines, model)
}

// stackOptions returns the flags that the chart gives vLLM.
func stackOptions(config node) engineOptions {
	options := readOptions(nil, config.at("extraArgs"))
	caching := config.at("enablePrefixCaching")
	if config.entries() != nil {
		caching = caching.or("false") // given any config, the chart turns off what is not turned on
	}
	for option, value := range map[string]node{
		"max-num-seqs": config.at("maxNumSeqs"), "max-model-len": config.at("maxModelLen"),
		"enable-prefix-caching": caching, "gpu-memory-utilization": config.at("gpuMemoryUtilization"),
	} {
		if !options[option].exists() { // the extra arguments come later, and so win
			options[option] = value
		}
	}
	return options
}

func (r *reader) readStackPods(engines, model node) {
	options := stackOptions(model.at("vllmConfig"))
	// The pods' names start with the release's, which the values do not have.
	r.labels = fmt.Sprintf("model_name=%q", options["served-model-name"].or(model.at("modelURL").text()).text())
	r.Workload.gpus = factAt(model.at("requestGPU"))
	if model.at("resources").entries() != nil {
		r.Workload.gpus = gpusOf(model)
	}
	r.readEngineOptions(options)
	r.setSeconds("fleet.grace", node{line: model.line}.or(defaultGrace)) // the chart has no value for it
	r.readShutdown(model, options, 0)
	startup := engines.at("startupProbe")
	r.readProbes(startup.holding(object{
		"initialDelaySeconds", startup.at("initialDelaySeconds").or("15").text(),
		"periodSeconds", startup.at("periodSeconds").or("10").text(),
		"failureThreshold", startup.at("failureThreshold").or("60").text(),
	}), engines.at("readinessProbe"), node{})
}
