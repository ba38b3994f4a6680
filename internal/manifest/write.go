package manifest

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/input/textfile"
	"github.com/surgeplan/surgeplan/internal/input/tomlfile"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/strategy"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/model"
	"github.com/surgeplan/surgeplan/sim/autoscale"
)

// Kinds is the strategies that have a manifest. A schedule is written by way of [strategy.Settings.AsCrons].
var Kinds = []string{
	strategy.Static, strategy.Schedule, strategy.HPA, strategy.KEDA, strategy.Knative, strategy.Ray, strategy.Dynamo,
}

// Export is resolved settings on their way to a cluster.
type Export struct {
	strategy.Settings
	Name   string // of the deployment
	Engine string // whose metric names are used
	About  []string
	// Replaces is the user's manifest, where it cannot be patched. The export scales what that does.
	Replaces *Manifest
	// Beside is the other pool of a split engine.
	Beside *strategy.Settings

	Namespace  string // empty for that of Replaces, or without one DefaultNamespace
	Prometheus string // its address, if that is known
	Profile    model.Profile

	GivenInitial bool
	// HoldsGrace is false where a longer grace period than the fleet's would give the same result.
	HoldsGrace   bool
	ColdStart    float64
	LongestDrain float64
	// AlwaysDelays notes a scrape interval and a lag even of zero, which a version 2 scenario would not assume.
	AlwaysDelays bool
}

// longestName is that of a label's value, in which Kubernetes keeps many names.
const longestName = 63

var objectName = regexp.MustCompile(`^[a-z0-9](-*[a-z0-9]|\.[a-z0-9])*$`)

// CheckName reports a name that Kubernetes would reject.
func CheckName(name string) error {
	if !objectName.MatchString(name) || len(name) > longestName {
		return diag.Errorf(diag.BadArgument,
			"%q cannot name a deployment; give --name up to 63 lower-case letters, digits and hyphens", name)
	}
	return nil
}

// CanName reports whether a strategy's manifest may give its deployment a name. Ray Serve takes any.
func CanName(s strategy.Settings, name string) bool {
	return s.Kind == strategy.Ray || CheckName(name) == nil
}

// object is a mapping that keeps its order: a key, its value, the next key and so on.
type object []any

// MarshalYAML implements yaml.Marshaler. A nil value is left out.
func (o object) MarshalYAML() (any, error) {
	mapping := &yaml.Node{Kind: yaml.MappingNode}
	for pair := range slices.Chunk(o, 2) {
		if pair[1] == nil {
			continue
		}
		if x, isFloat := pair[1].(float64); isFloat && x == math.Trunc(x) {
			pair = object{pair[0], int64(x)} // never an exponent
		}
		for _, value := range pair {
			var n yaml.Node
			if err := n.Encode(value); err != nil {
				return nil, err
			}
			mapping.Content = append(mapping.Content, &n)
		}
	}
	return mapping, nil
}

// when returns a value, or nil to leave its key out.
func when(condition bool, value any) any {
	if condition {
		return value
	}
	return nil
}

// writer collects what goes in the comments above a manifest.
type writer struct {
	Export
	Metrics []autoscale.Metric
	scrape  float64 // the seconds between samples, or zero
	extras  map[string]any
	notes   diag.List // what it has added to About
	err     error
}

// comment adds a line to the head, once.
func (w *writer) comment(format string, args ...any) {
	if note := diag.Warningf(diag.ManifestReadAs, format, args...); !slices.Contains(w.About, note.Message) {
		w.About = append(w.About, note.Message)
		w.notes = append(w.notes, note)
	}
}

func (w *writer) fail(format string, args ...any) {
	w.err = diag.Errorf(diag.CannotBeWritten, format, args...)
}

// wholeSeconds is for a field that takes no fraction.
func (w *writer) wholeSeconds(key string, seconds float64) int {
	if seconds != math.Trunc(seconds) {
		w.fail("%s is %s, and the manifest holds whole seconds; round it", key, units.Exact(seconds))
	}
	return int(seconds)
}

// Write returns the manifest. Reading it gives the same settings. A schedule must be given as KEDA's cron triggers.
func (e Export) Write() ([]byte, error) {
	w := newWriter(e)
	return w.encode(w.documents())
}

func newWriter(e Export) *writer {
	w := &writer{Export: e, Metrics: e.Traits().Metrics, extras: map[string]any{}}
	for key, value := range e.Keys() {
		if key == "warm_pool" || key == "fleet" {
			w.extras[key] = value
		}
	}
	return w
}

func (w *writer) encode(documents []object) ([]byte, error) {
	var body bytes.Buffer
	encoder := yaml.NewEncoder(&body)
	encoder.SetIndent(2)
	for _, document := range documents {
		w.err = cmp.Or(w.err, encoder.Encode(document))
	}
	w.err = cmp.Or(w.err, encoder.Close())
	return append([]byte(w.head()), body.Bytes()...), w.err
}

func (w *writer) documents() []object {
	if w.Kind == strategy.Dynamo {
		return w.plannerConfig(w.Export)
	}
	if !w.OwnProxy() {
		defer w.describeShutdown() // after the comments on the autoscaler itself
	}
	if w.Traits().Static {
		return w.static()
	}
	switch p := w.Policy.(type) {
	case *strategy.HPAPolicy:
		w.addHPAExtras(p.Scrape)
		if len(p.Crons) > 0 {
			return w.hpaAsKEDA(p)
		}
		return w.hpa(p)
	case *strategy.KEDAPolicy:
		w.addHPAExtras(p.Scrape)
		return w.keda(p)
	case *strategy.KnativePolicy:
		return w.knative(p)
	case *strategy.RayPolicy:
		return w.ray(p)
	}
	panic("manifest: none for the kind " + w.Kind)
}

// addHPAExtras notes the settings for which neither an HPA nor a ScaledObject has a field.
func (w *writer) addHPAExtras(s autoscale.Scrape) {
	w.scrape = s.Interval
	if w.GivenInitial {
		w.extras["initial"] = w.Keys()["initial"]
	}
	if s.Interval > 0 || w.AlwaysDelays {
		w.extras["scrape_interval"] = units.Exact(s.Interval)
	}
	if s.Lag > 0 || w.AlwaysDelays {
		w.extras["lag"] = units.Exact(s.Lag)
	}
}

func (w *writer) metadata(annotations map[string]any) object {
	namespace := w.scope().namespace
	return object{
		"name", w.Name, "namespace", when(namespace != "", namespace),
		"labels", when(w.Role != simcore.Whole, object{roleLabel, w.Role.String()}),
		"annotations", when(len(annotations) > 0, annotations),
	}
}

func (w *writer) scaleTarget(usual object) object {
	if w.Replaces == nil || !w.Replaces.scaled.at("kind").exists() {
		return usual
	}
	own := w.Replaces.scaled
	version := own.at("apiVersion").or("apps/v1").text()
	return object{"apiVersion", version, "kind", own.at("kind").text(), "name", w.Name}
}

func (w *writer) head() string {
	var b strings.Builder
	if len(w.extras) > 0 {
		w.comment("The plan also assumed these, for which the manifest has no field:")
	}
	for _, line := range w.About {
		// The dash keeps a user's name from passing for a key.
		fmt.Fprintf(&b, "# - %s\n", strings.NewReplacer("\u2028", " ", "\u2029", " ").Replace(textfile.OneLine(line)))
	}
	for _, key := range slices.Sorted(maps.Keys(w.extras)) {
		fmt.Fprintf(&b, "%s %s = %s\n", extraMark, key, tomlfile.Inline(w.extras[key]))
	}
	return b.String()
}
