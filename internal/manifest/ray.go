package manifest

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/strategy"
)

// findRay finds the deployments that scale, in a Serve config or in the RayService that holds one.
func (r *reader) findRay(document node) (found []autoscaler) {
	if inner := document.at("spec", "serveConfigV2"); inner.exists() {
		documents, err := parse(r.Path, []byte(inner.Value), inner)
		r.err = cmp.Or(r.err, err)
		if cluster := document.at("spec", "rayClusterConfig"); cluster.exists() {
			r.warn(cluster, diag.NotSimulated,
				"The size of its Ray cluster is not read%s.", diag.Advice("; set fleet.nodes.quota if that limits it"))
		}
		if len(documents) > 0 {
			document = documents[0]
		}
	}
	for _, application := range append(document.at("applications").items(), document) {
		for _, llm := range application.at("args", "llm_configs").items() {
			if d := llm.at("deployment_config"); rayScales(d) {
				name := llm.at("model_loading_config", "model_id").text()
				found = append(found, autoscaler{name: name, root: llm, read: r.readRayLLM})
			}
		}
		for _, d := range application.at("deployments").items() {
			if rayScales(d) {
				found = append(found, autoscaler{name: d.at("name").text(), root: d, read: r.readRay})
			}
		}
	}
	return found
}

func rayScales(deployment node) bool {
	return deployment.at("autoscaling_config").exists() || deployment.at("num_replicas").text() == "auto"
}

func (r *reader) readRay(deployment node) {
	r.readRayDeployment(deployment, "2", "5")
	r.Workload.gpus = factAt(deployment.at("ray_actor_options", "num_gpus"))
	if bundles := deployment.at("placement_group_bundles"); bundles.exists() {
		r.Workload.gpus = fact{line: bundles.line} // the actor's own are in the first bundle
		for _, bundle := range bundles.items() {
			r.Workload.gpus.value += wholeNumber(bundle.at("GPU").text())
		}
	}
}

// readRayLLM reads one of Ray Serve LLM's llm_configs. Its target and its cap on requests are a billion unless set.
func (r *reader) readRayLLM(llm node) {
	deployment, unlimited := llm.at("deployment_config"), strconv.Itoa(simcore.MaxReplicas)
	r.readRayDeployment(deployment, unlimited, unlimited)
	if r.Value("target") == float64(simcore.MaxReplicas) {
		r.warn(deployment, diag.UnreachableTarget,
			"Ray Serve LLM's own target is so high that it never adds a replica; set target_ongoing_requests.")
	}
	options := engineOptions{"tensor-parallel-size": node{line: llm.line}.or("1")}
	for _, e := range llm.at("engine_kwargs").entries() {
		options[strings.ReplaceAll(e.name, "_", "-")] = e
	}
	r.readEngineOptions(options)
}

func (r *reader) readRayDeployment(deployment node, usualTarget, usualCap string) {
	config := deployment.at("autoscaling_config")
	r.checkKeys(config, strings.Fields(`min_replicas max_replicas initial_replicas target_ongoing_requests
		metrics_interval_s look_back_period_s upscaling_factor downscaling_factor upscale_delay_s downscale_delay_s
		downscale_to_zero_delay_s aggregation_function target_num_ongoing_requests_per_replica smoothing_factor
		upscale_smoothing_factor downscale_smoothing_factor policy`)...)
	r.rejectNear(deployment, "max_ongoing_requests", "graceful_shutdown_timeout_s", "max_queued_requests")
	if mean := config.at("aggregation_function").or("mean"); mean.text() != "mean" {
		r.fail(mean, diag.NotSimulated,
			"only the mean over the look-back period is simulated; remove aggregation_function")
	}
	if policy := config.at("policy"); policy.exists() {
		r.warn(policy, diag.NotSimulated, "Its policy is not read; Ray's default one is simulated.")
	}
	most := "1"
	if deployment.at("num_replicas").text() == "auto" {
		most = "100"
	}
	r.Target = deployment.at("name").text()
	r.setKind(strategy.Ray, deployment)
	r.setNumber("min", config.at("min_replicas").or("1"))
	r.setNumber("max", config.at("max_replicas").or(most))
	r.setNumber("initial", config.at("initial_replicas"))
	// Where a field has several names, the later ones are those of older versions.
	target := config.first("target_ongoing_requests", "target_num_ongoing_requests_per_replica")
	r.setNumber("target", target.or(usualTarget))
	limit := deployment.first("max_ongoing_requests", "max_concurrent_queries").or(usualCap)
	r.set("max_ongoing_requests", min(r.number(limit), simcore.MaxReplicas), limit)
	r.locate("max_ongoing_requests", limit, asNumber)
	r.setSeconds("metrics_interval", config.at("metrics_interval_s"))
	r.setSeconds("look_back_period", config.at("look_back_period_s"))
	r.setNumber("upscaling_factor", config.first("upscaling_factor", "upscale_smoothing_factor", "smoothing_factor"))
	r.setNumber("downscaling_factor",
		config.first("downscaling_factor", "downscale_smoothing_factor", "smoothing_factor"))
	r.setSeconds("upscale_delay", config.at("upscale_delay_s"))
	r.setSeconds("scale_down_window", config.at("downscale_delay_s").or("600"))
	r.setSeconds("downscale_to_zero_delay", config.at("downscale_to_zero_delay_s"))
	r.setSeconds("fleet.grace", deployment.at("graceful_shutdown_timeout_s").or("20"))
	if queued := deployment.at("max_queued_requests").or("-1"); r.number(queued) >= 0 {
		r.setNumber("fleet.max_queue", queued)
	}
}

func (w *writer) ray(p *strategy.RayPolicy) []object {
	r, gateway := p.Ray, w.Fleet.Gateway
	w.comment("Set import_path, or merge the deployment into your Serve config.")
	deployment := object{
		"name", w.Name, "max_ongoing_requests", r.MaxOngoingRequests,
		"max_queued_requests", when(gateway.Bounded && gateway.MaxQueue > 0, gateway.MaxQueue),
		"graceful_shutdown_timeout_s", w.grace(20),
		"autoscaling_config", object{
			"min_replicas", w.Min, "max_replicas", w.Max, "initial_replicas", when(w.GivenInitial, w.Initial),
			"target_ongoing_requests", w.Metrics[0].Target,
			"metrics_interval_s", r.MetricsInterval, "look_back_period_s", r.LookBack,
			"upscaling_factor", r.UpFactor, "downscaling_factor", r.DownFactor,
			"upscale_delay_s", r.UpDelay, "downscale_delay_s", p.Window,
			"downscale_to_zero_delay_s", when(r.DownToZeroDelay != p.Window, r.DownToZeroDelay),
		},
	}
	application := object{"name", w.Name, "import_path", "app:app", "deployments", []object{deployment}}
	return []object{{"applications", []object{application}}}
}
