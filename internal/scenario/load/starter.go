package load

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/input/tomlfile"
	"github.com/surgeplan/surgeplan/internal/manifest"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/model"
)

// Starter is the few choices from which a whole scenario is written.
type Starter struct {
	Workload Keys
	Profiles []string
	// Unsaved holds those of the Profiles that are in no file yet, by their paths from the scenario's folder.
	Unsaved map[string]*model.Profile
	Uploads map[string]string // as in Document
	SLO     stats.SLO
	// Confidence is nil to leave it to the default.
	Confidence *float64

	Manifest, Resource string // of the autoscaler that runs today
	Signals            []string
}

// HasTraffic reports whether the workload names files or gives a rate.
func (s Starter) HasTraffic() bool {
	return s.Workload["trace"] != nil || s.Workload["generate.rate"] != nil
}

const starterHead = `# Run with: surgeplan plan THIS-FILE --out results
# Paths are relative to this file.
version = 2
%s # the share of plausible futures in which the SLO must hold; 0 tunes on the trace alone

[slo]
ttft = %s # time to the first token
tpot = %s # time for each further token
attainment = %s # the share of requests that must keep both
worst_hour = %s # the same for the worst hour, so that no spike is lost
`

const starterTraffic = `# For your own traffic, replace the next line with: trace = "requests.csv"
generate = { duration = %s, rate = 1, daily = 0.6, spikes_per_day = 2, spike_duration = "30m" }
`

const starterLengths = "# input_tokens = 1000 and output_tokens = 200, or a preset, " +
	"give lengths to traffic without them\n"

const starterBinding = "engines = %s # different models: keep those that are good enough\n"

const starterEngine = `
[[engine]]
name = %s
profile = %s # a file or a built-in name
`

// Current names the strategy of a Starter's manifest.
const Current = "current"

// Retuned lists the settings that are tuned in the copy of a manifest.
var Retuned = []string{"target", "min", "scale_down_window"}

const starterManifest = `
[baseline]
strategy = "current"

[[strategy]]
name = "current"
%s

[[strategy]]
name = "retuned"
%[1]s
tune = %[2]s
`

const starterTail = `
# A sizing setting that is left out is tuned to the cheapest value that meets the SLO.
[[strategy]]
name = "static"
kind = "static"
# replicas = 8%s

[[strategy]]
name = "hpa"
kind = "hpa"
# metric = "concurrency"
# target = 32 # requests running or waiting for each replica
# min = 1
# scale_down_window = "300s"%[1]s

# The other kinds: keda, knative, ray, schedule, predictive, and foresight as a reference.

# The plan lists what it assumes of your cluster. Replace those figures with your own.
# [fleet]
# nodes.provisioning = "3m" # the wait for a new node
# grace = "2m" # for a replica that is removed to finish its requests

# Dollars a GPU-hour. Without this, a dated market median is used.
# [price.%[2]s]
# on_demand = 2.50
# reserved = 1.75
`

// Load checks and returns the scenario that Text writes.
func (s Starter) Load(overrides []string) (*Scenario, error) {
	text, err := s.Text(".")
	if err != nil {
		return nil, err
	}
	return loadFromFlags(Document{Text: text, Overrides: overrides, Uploads: s.Uploads, unsaved: s.Unsaved})
}

// Write saves the scenario in a new file.
func (s Starter) Write(path string) error {
	text, err := s.Text(filepath.Dir(path))
	if err != nil {
		return err
	}
	at := diag.At(path, 0)
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return at.Errorf(diag.BadFile, "already exists; remove it, or name another file: surgeplan init NAME.toml")
	}
	if err != nil {
		return at.Errorf(diag.CannotOpen, "cannot be created (%v); check its folder", errors.Unwrap(err))
	}
	_, err = file.Write(text)
	return errors.Join(err, file.Close())
}

// Text writes the scenario for a file in the given folder. It fails if a profile cannot be loaded.
func (s Starter) Text(folder string) ([]byte, error) {
	here := &files{unsaved: s.Unsaved}
	for _, path := range s.Workload.tracePaths() {
		if matches, _ := filepath.Glob(path); matches == nil && path != stdin && !here.exists(path) {
			return nil, diag.At(path, 0).Errorf(diag.CannotOpen, "no such file; check the path given to --trace")
		}
	}
	text := fmt.Appendf(nil, starterHead, s.confidenceKey(),
		durationText(s.SLO.TTFT), durationText(s.SLO.TPOT),
		units.Plain(s.SLO.Attainment), units.Plain(min(s.SLO.WorstHour, s.SLO.Attainment)))
	var engines []*scenario.Engine
	var engineText []byte
	var gpu string
	for _, source := range s.Profiles {
		profile, err := here.profile(source, source)
		if err != nil {
			return nil, err
		}
		gpu = strings.ToLower(profile.GPU)
		name := unusedName(Stem(source), scenario.Names(engines))
		engines = append(engines, &scenario.Engine{Name: name, Profile: profile})
		if s.Unsaved[source] == nil && here.exists(source) {
			source = relative(source, folder)
		}
		engineText = fmt.Appendf(engineText, starterEngine, tomlfile.Quote(name), tomlfile.Quote(source))
		if s.Manifest != "" && s.Unsaved[source] != nil {
			engineText = append(engineText, "follow_manifest = false # it is not the deployment that runs today\n"...)
		}
	}
	text = append(text, s.workloadText(folder)...)
	if len(scenario.ByModel(engines)) > 1 { // naming them for one trace asks to compare them
		text = fmt.Appendf(text, starterBinding, tomlfile.Inline(scenario.Names(engines)))
	}
	text = append(text, engineText...)
	if s.Manifest != "" {
		text = fmt.Appendf(text, starterManifest, s.manifestKeys(folder), tomlfile.Inline(Retuned))
	}
	return fmt.Appendf(text, starterTail, s.mostReplicas(), tomlfile.Key(gpu)), nil
}

// confidenceKey shows the default as a comment, so that the plan lists it among its assumptions.
func (s Starter) confidenceKey() string {
	if s.Confidence == nil {
		return "# confidence = " + units.Plain(DefaultConfidence(formatVersion))
	}
	return "confidence = " + units.Plain(*s.Confidence)
}

func unusedName(stem string, taken []string) string {
	name := stem
	for n := 2; slices.Contains(taken, name); n++ {
		name = fmt.Sprintf("%s-%d", stem, n)
	}
	return name
}

// mostReplicas is the line that holds another strategy to the manifest's max. Loading reports a manifest that is bad.
func (s Starter) mostReplicas() string {
	if s.Manifest == "" {
		return ""
	}
	m, err := new(files).manifest(s.Manifest, manifest.Hints{Resource: s.Resource, Signals: s.Signals})
	if err != nil || m.Value("max") == nil { // a fixed fleet has none
		return ""
	}
	return "\nmax = " + tomlfile.Inline(m.Value("max")) + " # as in the manifest"
}

func (s Starter) manifestKeys(folder string) string {
	keys := "manifest = " + tomlfile.Quote(relative(s.Manifest, folder))
	if s.Resource != "" {
		keys += "\nresource = " + tomlfile.Quote(s.Resource)
	}
	if s.Signals != nil {
		keys += "\nsignals = " + tomlfile.Inline(s.Signals)
	}
	return keys
}

func (s Starter) workloadText(folder string) string {
	name := cmp.Or(s.Workload.text("preset"), "chat")
	if paths := s.Workload.tracePaths(); paths != nil {
		name = Stem(paths[0])
	}
	head := "\n[[workload]]\nname = " + tomlfile.Quote(name) + "\n"
	if s.HasTraffic() {
		return head + s.Workload.lines(folder) + starterLengths
	}
	keys := Keys{}
	if s.Workload["preset"] == nil && s.Workload["lengths_from"] == nil {
		keys = Keys{"input_tokens": 4000, "output_tokens": 1000}
	}
	maps.Copy(keys, s.Workload)
	duration := cmp.Or(keys.text("generate.duration"), "7d")
	delete(keys, "generate.duration")
	return head + keys.lines(folder) + fmt.Sprintf(starterTraffic, tomlfile.Quote(duration))
}

func durationText(seconds float64) string {
	if seconds < 1 {
		return tomlfile.Quote(units.Plain(units.Round(seconds*1000, 12)) + "ms")
	}
	return tomlfile.Quote(units.Exact(seconds))
}
