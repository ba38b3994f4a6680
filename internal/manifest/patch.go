package manifest

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/input/tomlfile"
	"github.com/surgeplan/surgeplan/internal/input/yamlfile"
	"github.com/surgeplan/surgeplan/internal/scenario/fleet"
	"github.com/surgeplan/surgeplan/internal/strategy"
	"github.com/surgeplan/surgeplan/sim/autoscale"
)

// editor is what a reader leaves for a patch, besides the places of its keys.
type editor struct {
	listsMetrics bool // or else its one signal and target are keys like any other
	// rewrite makes an entry of the list measure something else, or adds one. It is nil if the system has no way to.
	rewrite  func(p *patcher, i int, m autoscale.Metric)
	fixed    node     // the spec of an HPA that holds a fixed fleet
	triggers node     // of a ScaledObject
	implied  node     // a list that the file leaves to its system, and that must be written before it is changed
	labels   string   // that select the engine's metrics, if its pods' names are not known
	advice   []string // for whoever applies a change
	planner  node     // the config of Dynamo's Planner
	frozen   bool     // the file has no place for its settings
}

// patcher changes a manifest a value at a time, and reads it again after each to see what still differs.
type patcher struct {
	*writer
	original *Manifest
	text     []byte
	now      *Manifest // as the text reads
	have     strategy.Settings
	invalid  error // what a scenario would say of now's keys
}

// Patch is a manifest with other values.
type Patch struct {
	Text  []byte
	Notes diag.List // on what the file cannot say
}

// Scales is false for a pool of which the file says nothing, since its Planner scales only the other.
func (m *Manifest) Scales() bool { return !m.frozen || m.Kind != strategy.Static }

// CanHold reports whether some settings are of the manifest's own kind of object. An HPA cannot take cron triggers.
func (m *Manifest) CanHold(s strategy.Settings) bool {
	hpa, isHPA := s.Policy.(*strategy.HPAPolicy)
	return s.Kind == m.Kind && !m.frozen && (!isHPA || len(hpa.Crons) == 0)
}

// Patch returns the file with the export's settings, and with every other byte as it was.
func (m *Manifest) Patch(e Export) (Patch, error) {
	e.About, e.Replaces = nil, m
	w := &writer{Export: e, Metrics: e.Traits().Metrics, extras: map[string]any{}}
	if scrape := e.Scrape(); scrape != nil {
		w.scrape = scrape.Interval
	}
	p := &patcher{writer: w, original: m, text: m.Text}
	p.reread()
	if m.listsMetrics {
		p.patchMetrics()
	}
	if m.fixed.exists() {
		p.patchStatic()
	}
	if m.planner.exists() {
		p.patchMinEndpoint()
	}
	p.patchKeys()
	if p.err == nil {
		p.verify()
	}
	if p.err == nil && m.Value("behavior") == false && p.now.Value("behavior") == nil {
		p.comment("It gains a behavior block, even if its window stays the same. With one, a step up may add " +
			"4 replicas, and not only double them or reach 4. The plan assumed that.")
	}
	if !slices.Equal(p.text, m.Text) {
		for _, advice := range m.advice {
			p.comment("%s", advice)
		}
	}
	return Patch{Text: p.text, Notes: p.notes}, p.err
}

func (p *patcher) reread() {
	hints := Hints{Resource: p.original.resource, Role: p.original.role, byQuery: map[string]string{}}
	named := p.original.Named
	for _, m := range p.original.metrics {
		if _, recognised := m.query.signal(); !recognised {
			hints.byQuery[m.query.text], named = named[0], named[1:]
		}
	}
	now, err := Parse(p.original.Path, p.text, hints)
	if err != nil && p.err == nil {
		p.fail("the changed manifest would not be valid (%v)", err)
	}
	if p.err != nil {
		return
	}
	file, _ := tomlfile.Parse("", nil) // no text has no error
	root := file.Root()
	root.SetDefaults(now.Keys...)
	read := strategy.ReadFor(p.original.role, root, fleet.Default(), func(own *tomlfile.Table) *fleet.Fleet {
		own.AcceptRest()
		return fleet.Default()
	})
	p.now, p.have, p.invalid = now, read, file.Err()
}

// set changes one value. It does not read the text again.
func (p *patcher) set(path yamlfile.Path, value any) {
	list := p.now.implied
	if list.exists() && len(path) > len(list.path) && slices.Equal(path[:len(list.path)], list.path) {
		p.now.implied = node{}
		p.set(list.path, list.Node)
	}
	if p.err != nil {
		return
	}
	var err error
	if value == (absent{}) {
		p.text, err = yamlfile.Remove(p.text, path)
	} else {
		p.text, err = yamlfile.Set(p.text, path, typedFor(path, value))
	}
	if err != nil {
		p.fail("%v in %s cannot be changed: %v", path[len(path)-1], p.original.Path, err)
	}
}

// typedFor makes a string of a number where Kubernetes takes only strings.
func typedFor(path yamlfile.Path, value any) any {
	parent, key := path[len(path)-2], path[len(path)-1]
	takesStrings := slices.Contains([]any{"annotations", "metadata", "data", "scalingModifiers"}, parent)
	switch value.(type) {
	case int64, float64:
		if takesStrings || key == "targetValue" {
			return fmt.Sprint(value)
		}
	}
	return value
}

// plain copies a mapping without its anchors.
func (p *patcher) plain(n node) (values map[string]any) {
	if err := n.Decode(&values); err != nil {
		p.fail("line %d of %s cannot be copied; give it keys that each appear once", n.line, p.original.Path)
	}
	return values
}

// flatKeys is the settings by their dotted keys, less the metrics if those are patched on their own.
func (p *patcher) flatKeys(s strategy.Settings) map[string]any {
	all := map[string]any{}
	flatten("", s.AllKeys(), func(key string, value any) {
		if !p.original.listsMetrics || !slices.Contains(MetricKeys, key) {
			all[key] = normalised(value)
		}
	})
	if ray, ok := s.Policy.(*strategy.RayPolicy); ok && ray.Ray.DownToZeroDelay == strategy.Unset {
		all["downscale_to_zero_delay"] = ray.Window
	}
	if !p.GivenInitial {
		delete(all, "initial")
	}
	return all
}

// differing lists the keys that the text does not yet give. The window is first, since other keys follow from it.
func (p *patcher) differing() (keys []string, want map[string]any) {
	want, have := p.flatKeys(p.Settings), p.flatKeys(p.have)
	for _, key := range slices.Sorted(maps.Keys(want)) {
		if reflect.DeepEqual(want[key], have[key]) {
			continue
		}
		if key == "scale_down_window" {
			keys = slices.Insert(keys, 0, key)
		} else {
			keys = append(keys, key)
		}
	}
	return keys, want
}

func (p *patcher) patchKeys() {
	tried := map[string]bool{}
	for p.err == nil {
		keys, want := p.differing()
		keys = slices.DeleteFunc(keys, func(key string) bool { return tried[key] })
		if len(keys) == 0 {
			break
		}
		key := keys[0]
		tried[key] = true
		if crons, _ := want[key].([]map[string]any); key == "cron" && p.now.triggers.exists() {
			p.patchCrons(crons)
		} else if at, has := p.now.places[key]; has {
			p.patchKey(key, at, want[key])
		}
		p.reread()
	}
	p.keepActivationInBounds()
}

func (p *patcher) patchKey(key string, at place, value any) {
	if encoded := at.encode(value); encoded != nil {
		p.set(at.path, encoded)
	} else {
		p.fail("%s is %v, and %s holds whole seconds there; round it", key, value, p.original.Path)
	}
}

// keepActivationInBounds keeps Knative from rejecting a service. Beyond a bound, its activation scale changes nothing.
func (p *patcher) keepActivationInBounds() {
	scale, given := p.now.Value("activation_scale").(float64)
	switch at := p.now.places["activation_scale"].path; {
	case given && int(scale) < p.Min:
		p.set(at, int64(p.Min))
	case given && int(scale) > p.Max:
		p.set(at, int64(p.Max))
	}
}

// verify fails unless the text reads back as the settings. What describes the cluster around it becomes a note.
func (p *patcher) verify() {
	keys, want := p.differing()
	var assumed []string
	for _, key := range keys {
		table, _, _ := strings.Cut(key, ".")
		if table == "lag" || table == "scrape_interval" {
			continue // nobody sets these along with an autoscaler
		}
		if !slices.Contains([]string{"fleet", "warm_pool", "initial"}, table) {
			p.fail("%s has no field for %s%s", p.original.Path,
				diag.Either(key+" = "+tomlfile.Inline(want[key]), "the strategy's "+strings.ReplaceAll(key, "_", " ")),
				diag.Advice("; remove that from the strategy, or give another --name for a new autoscaler"))
			return
		}
		flatten("", p.Keys(), func(own string, value any) {
			if own == key {
				assumed = append(assumed, key+" = "+tomlfile.Inline(value))
			}
		})
	}
	if p.invalid != nil {
		p.fail("the changed manifest would not be valid (%v)", p.invalid)
	}
	if assumed != nil {
		p.comment("The plan assumed %s.", diag.Either(
			"these, which the file does not say: "+strings.Join(assumed, ", "),
			"the scenario's settings of the cluster, which the file does not say"))
	}
	if p.now.Value("fleet.grace") == nil {
		p.commentOnGrace()
	}
}
