// Package manifest translates between a strategy's keys and the manifests of Kubernetes' HPA, KEDA, Knative, Ray Serve,
// Dynamo's Planner and the operators that are built on them. Each system's file reads and writes it, with the defaults
// of its own documentation. A reader also records where each key is written, so that [Manifest.Patch] can change it.
package manifest

import (
	"bytes"
	"cmp"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/input/textfile"
	"github.com/surgeplan/surgeplan/internal/input/tomlfile"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/strategy"
)

const maxBytes = 8 << 20

// Hints is what a manifest may leave open.
type Hints struct {
	Resource string   // the name of the autoscaler, where there are several
	Signals  []string // for the metrics that are not recognised, in order
	Metric   string   // for a lone one
	Target   string   // a Planner's optimization_target, in place of its own
	Role     simcore.Role

	byQuery map[string]string // the signals that an earlier reading took from the others
}

// Manifest is an autoscaler as a strategy's keys. Each that it omits has the real system's default.
type Manifest struct {
	Keys      []tomlfile.Default
	Kind      string
	Target    string // the name of what it scales
	Namespace string
	Workload  Workload
	Limits    strategy.Limits
	Named     []string // the signals that the user gave for the metrics that are not recognised
	Warnings  diag.List

	Name     string // in warnings; it is the path unless the caller knows how the user wrote that
	Path     string
	Text     []byte
	resource string
	role     simcore.Role // that it was read for
	scaled   node         // the reference to Target

	places  map[string]place // by key
	metrics []metric         // of a system that has a list of them
	editor
}

// MetricKeys are the keys of a lone metric, and the list that stands for several.
var MetricKeys = []string{
	"metrics", "metric", "target", "type", "of", "gateway", "average_over", "activation", "percentile", "per_pod",
}

// Unset drops some settings, so that they are tuned or take the strategy's defaults.
func (m *Manifest) Unset(keys ...string) {
	if m.Kind == strategy.Dynamo && slices.Contains(keys, "target") {
		keys = slices.Concat(keys, plannerTargets)
	}
	m.Keys = slices.DeleteFunc(m.Keys, func(k tomlfile.Default) bool {
		return slices.Contains(keys, k.Key) || k.Key == "behavior" && slices.Contains(keys, "scale_down_window")
	})
	for _, k := range m.Keys {
		if metrics, _ := k.Value.([]map[string]any); k.Key == "metrics" {
			for _, metric := range metrics {
				maps.DeleteFunc(metric, func(key string, _ any) bool { return slices.Contains(keys, key) })
			}
		}
	}
}

// Value returns a key's, or nil.
func (m *Manifest) Value(key string) any {
	if i := slices.IndexFunc(m.Keys, func(k tomlfile.Default) bool { return k.Key == key }); i >= 0 {
		return m.Keys[i].Value
	}
	return nil
}

type reader struct {
	Manifest
	hints     Hints
	documents []node
	comments  []tomlfile.Default
	err       error

	leftOutPrefill bool // and said so
}

// autoscaler is one that a file holds.
type autoscaler struct {
	name, namespace string
	root            node
	read            func(node)
}

// Text reads a file for Parse. Plain text keeps its byte-order mark and any stray bytes, for a patch to leave alone.
func Text(path string) ([]byte, error) {
	text, err := textfile.ReadAll(path, maxBytes)
	if err != nil {
		return nil, err
	}
	raw, err := os.ReadFile(path)
	if err == nil && !bytes.Contains(raw, []byte{0}) && textfile.Decode(raw) == string(text) {
		return raw, nil
	}
	return text, nil
}

// Parse reads YAML or JSON, which may hold other objects too. path stands for it in errors.
func Parse(path string, text []byte, hints Hints) (*Manifest, error) {
	documents, err := parse(path, bytes.ToValidUTF8(text, []byte("?")), node{})
	if err != nil {
		return nil, err
	}
	r := &reader{hints: hints, documents: documents}
	r.Manifest = Manifest{
		Name: path, Path: path, Text: text, resource: hints.Resource, role: hints.Role, places: map[string]place{},
	}
	r.readComments()
	chosen := r.choose(r.forRole(r.find()))
	if r.err == nil {
		r.Namespace = chosen.namespace
		chosen.read(chosen.root)
		r.checkRole(chosen.root)
		r.setComments()
	}
	if r.err == nil && len(r.hints.Signals) > 0 {
		return nil, diag.Errorf(diag.BadArgument,
			"more signals are named than %s has metrics that are not recognised; remove the last", path)
	}
	return &r.Manifest, r.err
}

func (r *reader) find() (found []autoscaler) {
	for _, d := range r.documents {
		metadata := d.at("metadata")
		if read := r.readerOf(d); read != nil && !r.hasOwnerHere(d) {
			found = append(found, autoscaler{metadata.at("name").text(), metadata.at("namespace").text(), d, read})
		}
		found = slices.Concat(found, r.findRay(d), r.findInStack(d), r.findPlanner(d))
	}
	return found
}

// readerOf returns nil for an object that is no autoscaler.
func (r *reader) readerOf(d node) func(node) {
	switch kind, version := d.at("kind").text(), d.at("apiVersion").text(); {
	case kind == "HorizontalPodAutoscaler" && !d.at("metadata", "labels", "scaledobject.keda.sh/name").exists():
		return r.readHPA // KEDA's own HPA stands beside its ScaledObject in a listing
	case kind == "ScaledObject":
		return r.readKEDA
	case kind == "Service" && strings.HasPrefix(version, "serving.knative.dev/"):
		return r.readKnative
	case kind == "InferenceService":
		return r.readInferenceService
	case kind == "LLMInferenceService":
		return r.readLLMInferenceService
	case kind == "NIMService" && nimScales(d.at("spec")):
		return r.readNIMService
	case kind == "PodAutoscaler" && !strings.Contains(version, "knative.dev/"):
		return r.readAIBrix
	}
	return nil
}

// hasOwnerHere reports an object that an operator made from another in the file. A change to it would be undone.
func (r *reader) hasOwnerHere(d node) bool {
	return slices.ContainsFunc(d.at("metadata", "ownerReferences").items(), func(owner node) bool {
		return r.readerOf(r.object(owner.at("kind").text(), owner.at("name").text())) != nil
	})
}

// object finds a document in the autoscaler's namespace. One that names no namespace may be in any.
func (r *reader) object(kind, name string) node {
	for _, d := range r.documents {
		inNamespace := r.Namespace == "" || d.at("metadata", "namespace").or(r.Namespace).text() == r.Namespace
		if inNamespace && name != "" && d.at("kind").text() == kind && d.at("metadata", "name").text() == name {
			return d
		}
	}
	return node{}
}

func (r *reader) choose(found []autoscaler) autoscaler {
	var names []string
	for _, a := range found {
		hasNamesake := func(b autoscaler) bool { return b.name == a.name && b.namespace != a.namespace }
		if slices.ContainsFunc(found, hasNamesake) {
			names = append(names, a.namespace+"/"+a.name)
		} else {
			names = append(names, a.name)
		}
	}
	switch i := slices.Index(names, r.hints.Resource); {
	case len(found) == 0:
		r.fail(node{line: 1}, diag.NoAutoscaler, "there is no autoscaler that is enabled; give a "+
			"HorizontalPodAutoscaler, a KEDA ScaledObject, a Knative or KServe service, a NIMService, "+
			"an AIBrix PodAutoscaler, the values of vLLM's production stack, a Ray Serve config or Dynamo's Planner")
	case r.hints.Resource == "" && len(found) == 1:
		return found[0]
	case r.hints.Resource == "" || i < 0:
		r.fail(found[len(found)-1].root, diag.AmbiguousChoice,
			"choose one of this file's autoscalers%s: %s", diag.Advice(` in the strategy, with resource = "NAME"`),
			strings.Join(names, ", "))
	default:
		return found[i]
	}
	return autoscaler{}
}

// fail keeps the first error.
func (r *reader) fail(at node, code diag.Code, format string, args ...any) {
	r.err = cmp.Or(r.err, diag.At(r.Path, at.line).Errorf(code, format, args...))
}

func (r *reader) warn(at node, code diag.Code, format string, args ...any) {
	r.Warnings = append(r.Warnings, diag.At(r.Path, at.line).Warningf(code, format, args...))
}

func (r *reader) set(key string, value any, at node) {
	r.Keys = append(r.Keys, tomlfile.Default{Key: key, Value: value, Position: diag.At(r.Path, at.line)})
}

func (r *reader) setKind(kind string, at node) {
	r.Kind = kind
	r.set("kind", kind, at)
}
