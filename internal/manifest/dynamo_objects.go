package manifest

import (
	"cmp"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/simcore"
)

// findPlanner finds Dynamo's Planner in a request, a deployment, a ConfigMap or a config of its own.
func (r *reader) findPlanner(d node) (found []autoscaler) {
	add := func(read func(node)) {
		metadata := d.at("metadata")
		found = append(found, autoscaler{metadata.at("name").text(), metadata.at("namespace").text(), d, read})
	}
	switch spec := d.at("spec"); d.at("kind").text() {
	case "DynamoGraphDeploymentRequest":
		if spec.at("features", "planner").exists() || spec.at("profilingConfig").exists() {
			add(r.readDynamoRequest)
		}
	case "DynamoGraphDeployment":
		if plannerOf(d).exists() {
			add(r.readDynamoDeployment)
		}
	case "ConfigMap":
		// A deployment in the file reads its own.
		isDeployed := slices.ContainsFunc(r.documents, func(d node) bool { return plannerOf(d).exists() })
		if text := d.at("data").first("planner_config.json", "planner_config.yaml"); text.exists() && !isDeployed {
			add(func(node) { r.readPlanner(planned{config: r.embedded(text)}) })
		}
	default:
		if isPlannerConfig(d) {
			add(func(node) { r.readPlanner(planned{config: d}) })
		}
	}
	return found
}

// embedded returns the document that a string holds.
func (r *reader) embedded(text node) node {
	documents, err := parse(r.Path, []byte(text.Value), text)
	r.err = cmp.Or(r.err, err)
	if len(documents) == 0 {
		r.fail(text, diag.MissingKey, "the Planner's config is empty; write at least {}")
		return node{}
	}
	return documents[0]
}

func (r *reader) readDynamoRequest(root node) {
	spec := root.at("spec")
	r.Target = root.at("metadata", "name").text()
	r.warn(root, diag.ManifestReadAs, "Dynamo's profiler chooses the workers of a request, and the plan has the "+
		"engine's profiles in their place.")
	if old := spec.at("profilingConfig", "config"); !spec.at("features", "planner").exists() {
		settings := map[string]node{}
		for _, e := range append(old.at("sla").entries(), old.at("planner").entries()...) {
			settings[strings.TrimPrefix(snakeCase(e.name), "planner_")] = e
		}
		r.readOldPlanner(root, settings, nil)
		return
	}
	r.readPlanner(planned{config: spec.at("features", "planner"), limits: spec.at("sla")})
	r.advice = append(r.advice, "A request cannot be changed once it is profiled, so delete it and apply it again.")
}

var capital = regexp.MustCompile(`[A-Z]`)

func snakeCase(name string) string {
	return strings.ToLower(capital.ReplaceAllString(strings.ReplaceAll(name, "-", "_"), "_$0"))
}

// readOldPlanner reads the settings of a Planner from before version 1.0, which had only the law that is now sla.
func (r *reader) readOldPlanner(at node, settings map[string]node, pools map[simcore.Role]node) {
	keys := object{"optimization_target", "sla"}
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		keys = append(keys, name, when(settings[name].exists(), settings[name].text()))
	}
	r.warn(at, diag.ManifestReadAs, "It is for a Dynamo from before 1.0, whose law is now the optimization_target sla.")
	config := node{line: at.line}.holding(keys)
	r.readPlanner(planned{config: config, pools: pools})
	if cmp.Or(r.hints.Target, "sla") == "sla" && r.planner.exists() {
		r.set("correction", !settings["no_correction"].isTrue(), at)
	}
	r.frozen = true
}

// components lists a deployment's services in either version of its API.
func components(deployment node) []node {
	if deployment.at("kind").text() != "DynamoGraphDeployment" {
		return nil
	}
	return append(deployment.at("spec", "services").entries(), deployment.at("spec", "components").items()...)
}

func typeOf(component node) string { return component.first("componentType", "type").text() }

// podOf returns the spec of a component's pods, and its main container.
func podOf(component node) (spec, main node) {
	if spec = component.at("podTemplate", "spec"); !spec.exists() {
		return component.at("extraPodSpec"), component.at("extraPodSpec", "mainContainer")
	}
	containers := spec.at("containers").items()
	if containers == nil {
		return spec, node{line: spec.line}
	}
	isMain := func(c node) bool { return c.at("name").text() == "main" }
	return spec, containers[max(0, slices.IndexFunc(containers, isMain))]
}

// plannerOf returns the container of a deployment's Planner. A global planner is not one.
func plannerOf(deployment node) node {
	for _, c := range components(deployment) {
		_, main := podOf(c)
		isGlobal := strings.Contains(joined(main.at("command"), main.at("args")), "dynamo.global_planner")
		if typeOf(c) == "planner" && !isGlobal {
			return main
		}
	}
	return node{}
}

func (r *reader) readDynamoDeployment(root node) {
	r.Target = root.at("metadata", "name").text()
	pools := map[simcore.Role]node{}
	for _, c := range components(root) {
		if kind := typeOf(c); kind == "worker" || kind == "prefill" || kind == "decode" {
			name := c.at("name").or(c.name)
			pools[roleIn(c.at("subComponentType"), c.at("type"), name)] = c
		}
	}
	container := plannerOf(root)
	if config, found := r.configOf(container); found {
		r.readPlanner(planned{config: config, pools: pools})
	} else {
		settings := map[string]node{}
		for name, value := range readOptions(nil, container.at("command"), container.at("args")) {
			settings[snakeCase(name)] = value
		}
		r.readOldPlanner(container, settings, pools)
	}
	worker := pools[r.hints.Role]
	if !worker.exists() && r.hints.Role != simcore.Prefill {
		if worker = pools[simcore.Decode]; !worker.exists() {
			worker = pools[simcore.Whole]
		}
	}
	if worker.exists() {
		r.readDynamoWorker(worker)
	}
}

// configOf returns what a Planner's --config holds or names.
func (r *reader) configOf(container node) (config node, found bool) {
	words := append(container.at("command").items(), container.at("args").items()...)
	i := slices.IndexFunc(words, func(word node) bool { return strings.Contains(word.text(), "--config") })
	if i < 0 {
		return node{}, false
	}
	if words[i].text() != "--config" || i+1 == len(words) {
		r.fail(words[i], diag.BadKey, "the Planner's config is not read from within another argument; "+
			"make --config and its value two items of args")
		return node{}, true
	}
	value := words[i+1]
	if strings.HasPrefix(value.text(), "{") {
		return r.embedded(value), true
	}
	for _, d := range r.documents {
		if text := d.at("data", path.Base(value.text())); text.exists() && r.isMounted(container, d) {
			return r.embedded(text), true
		}
	}
	r.fail(value, diag.MissingKey, "the Planner's config is in %.80q; add its ConfigMap to this file, "+
		"or give that file as the manifest", value.text())
	return node{}, true
}

// isMounted reports whether a ConfigMap is among the volumes of a Planner's pod.
func (r *reader) isMounted(container, configMap node) bool {
	for _, d := range r.documents {
		for _, c := range components(d) {
			spec, main := podOf(c)
			names := func(volume node) bool {
				return r.object("ConfigMap", volume.at("configMap", "name").text()).Node == configMap.Node
			}
			if main.Node == container.Node && slices.ContainsFunc(spec.at("volumes").items(), names) {
				return true
			}
		}
	}
	return false
}

// readDynamoWorker reads the GPUs and the engine's limits of one pool.
func (r *reader) readDynamoWorker(worker node) {
	spec, main := podOf(worker)
	r.readContainer(main)
	if gpus := factAt(worker.at("resources").first("limits", "requests").at("gpu")); gpus.value > 0 {
		r.Workload.gpus = gpus
	}
	if nodes := wholeNumber(worker.at("multinode", "nodeCount").text()); nodes > 1 && r.Workload.gpus.value > 0 {
		r.Workload.gpus.value = nodes * cmp.Or(gpusOf(main).value,
			wholeNumber(worker.at("resources").first("limits", "requests").at("gpu").text()))
	}
	if grace := spec.at("terminationGracePeriodSeconds"); grace.exists() {
		r.setSeconds("fleet.grace", grace)
	}
}
