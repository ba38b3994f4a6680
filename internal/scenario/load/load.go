// Package load reads a scenario file, and the traffic, profiles and manifests that it names, into a scenario.Spec.
// Every key is checked, and each file is opened once however often the scenario is read with other overrides.
package load

import (
	"errors"
	"path/filepath"
	"slices"

	"github.com/surgeplan/surgeplan/internal/catalog"
	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/input/tomlfile"
	"github.com/surgeplan/surgeplan/internal/manifest"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/scenario/fleet"
	"github.com/surgeplan/surgeplan/model"
	"github.com/surgeplan/surgeplan/traces"
)

const formatVersion = 2

// ExampleName stands for the built-in example in messages.
const ExampleName = "the built-in example"

// Document is a scenario's text, and how to read it.
type Document struct {
	Name      string // stands for the text in errors; empty if the user has never seen it
	SavedAs   string // the name that the user would save a text without one by
	Text      []byte
	Folder    string   // that its paths are relative to; empty for the working folder
	Overrides []string // such as "engine.vllm.cold_start=30s"

	Uploads map[string]string         // where traffic files lie, by the names that the text and messages use
	Admit   func(*traces.Trace) error // may refuse a workload's traffic before a pass is made over it

	trafficOnly bool
	unsaved     map[string]*model.Profile // as in Starter
}

// Scenario is a Spec, and where it came from.
type Scenario struct {
	*scenario.Spec
	Manifests map[string]*manifest.Manifest // by the names of the strategies that have one
	// PoolManifests is the same for the pools of a split engine. Either may be nil.
	PoolManifests map[string][2]*manifest.Manifest

	surroundings map[string]string // of each manifest, by the same names
	document     Document
	files        *files
}

// File reads a scenario file.
func File(path string, overrides []string) (*Scenario, error) {
	return Document{Overrides: overrides}.loadFile(path)
}

// Traffic reads only the workloads of a scenario file. They need no lengths.
func Traffic(path string, overrides []string) (*Scenario, error) {
	return Document{Overrides: overrides, trafficOnly: true}.loadFile(path)
}

// Text reads a scenario whose paths are relative to the working folder.
func Text(name string, text []byte, overrides []string) (*Scenario, error) {
	return Document{Name: name, Text: text, Overrides: overrides}.Load()
}

// Example reads the built-in example.
func Example(overrides []string) (*Scenario, error) {
	return Text(ExampleName, catalog.Example, overrides)
}

func (d Document) loadFile(path string) (*Scenario, error) {
	text, err := tomlfile.Text(path)
	if err != nil {
		return nil, err
	}
	d.Name, d.Text, d.Folder = path, text, filepath.Dir(path)
	return d.read(&files{folder: d.Folder, paths: []string{path}})
}

// Load reads the document, and opens its files.
func (d Document) Load() (*Scenario, error) {
	return d.read(&files{folder: d.Folder, uploads: d.Uploads, unsaved: d.unsaved})
}

// Set reads the scenario again with further overrides, and opens only the files that are new.
// It is safe for concurrent use.
func (s *Scenario) Set(overrides ...string) (*Scenario, error) {
	if len(overrides) == 0 {
		return s, nil
	}
	d := s.document
	d.Overrides = slices.Concat(d.Overrides, overrides)
	return d.read(s.files)
}

func (d Document) parse() (*tomlfile.File, error) {
	file, err := tomlfile.Parse(d.Name, d.Text)
	if err != nil {
		return nil, err
	}
	for _, override := range d.Overrides {
		if err := file.Override(override); err != nil {
			return nil, err
		}
	}
	return file, nil
}

// reader is a Scenario in the making.
type reader struct {
	*Scenario
	// opens load the profiles and the traffic. They run last, so that a typo in a key is reported at once.
	opens []func() error
	// checks need every profile, and record their errors in the file.
	checks []func()

	fleetTables     map[*fleet.Fleet]map[string]any // each fleet's own keys, as they were written
	withoutNodeTime []*scenario.Engine              // whose cold starts say nothing of the node
	v2Changes       []string                        // what version 2 would change in a version 1 file
}

func (d Document) newReader(files *files) *reader {
	return &reader{Scenario: &Scenario{
		Spec: &scenario.Spec{}, Manifests: map[string]*manifest.Manifest{}, surroundings: map[string]string{},
		PoolManifests: map[string][2]*manifest.Manifest{}, document: d, files: files,
	}}
}

func (d Document) read(files *files) (*Scenario, error) {
	file, err := d.parse()
	if err != nil {
		return nil, err
	}
	r := d.newReader(files)
	root := file.Root()
	r.readKeys(root)
	if err := file.Err(); err != nil {
		return nil, err
	}
	for _, open := range r.opens {
		if err := errors.Join(open(), file.Err()); err != nil {
			return nil, err
		}
	}
	for _, check := range r.checks {
		check()
	}
	if err := file.Err(); err != nil {
		return nil, err
	}
	r.assumeFleets()
	r.nameInputs()
	if !d.trafficOnly {
		r.noteV2Changes(root.Position("version"))
	}
	return r.Scenario, nil
}

func (r *reader) readKeys(root *tomlfile.Table) {
	root.Version(formatVersion)
	r.Version = root.Int("version", 1, tomlfile.Between(1, 1e6)) // files without one were written for the first
	r.Seed = uint64(root.Int("seed", 1, tomlfile.Between(0, 1<<scenario.SeedBits)))
	if r.document.trafficOnly {
		root.AcceptRest()
	} else {
		r.readDeployments(root)
	}
	slo := root.Table("slo")
	for _, t := range requiredTables(root, "workload", `trace = "requests.csv"`) {
		r.readWorkload(t, slo)
	}
	if len(r.Workloads) == 0 {
		slo.AcceptRest() // only a workload reads it
	}
}

// readDeployments reads all that is not traffic.
func (r *reader) readDeployments(root *tomlfile.Table) {
	r.Fleet = r.readFleet(root.Table("fleet"), *fleet.Default())
	r.Outlook = readOutlook(root)
	r.readConfidence(root)
	r.readAPIs(root)
	prices := readPrices(root.Table("price"))
	r.readBuying(root, prices)
	engines := requiredTables(root, "engine", `profile = "NAME"`)
	for _, t := range engines {
		r.readEngine(t, prices)
	}
	r.checks = append(r.checks, func() { r.warnOfIdleEngines(engines) })
	r.readQuota(root.Table("cluster"))
	r.readStrategies(root.Tables("strategy"))
	r.readBaseline(root.Table("baseline"))
}

func (r *reader) readBaseline(t *tomlfile.Table) {
	readKnown := func(key string, known []string) string {
		name := t.String(key, "")
		if name != "" && !slices.Contains(known, name) {
			t.FailWith(diag.UnknownName, key, "no %s is named %q; %s", key, name, diag.Suggest(name, known))
		}
		return name
	}
	r.Baseline.Engine = readKnown("engine", scenario.Names(r.Engines))
	r.Baseline.Strategy = readKnown("strategy", scenario.Names(r.Strategies))
	for _, s := range r.Strategies { // one whose manifest cannot be read has no policy
		if s.Name == r.Baseline.Strategy && s.Policy != nil && s.Traits().Reference {
			t.Fail("strategy", "is a reference that nobody can run; name the strategy that runs today")
		}
	}
}

func requiredTables(root *tomlfile.Table, key, example string) []*tomlfile.Table {
	tables := root.Tables(key)
	if len(tables) == 0 {
		root.FailWith(diag.MissingKey, key, "missing; add [[%s]] with %s below it, or start from `surgeplan init`",
			key, example)
	}
	return tables
}

// readName reads a name that none of its kind has taken.
func readName[T scenario.Named](t *tomlfile.Table, fallback string, earlier []T) string {
	name := t.String("name", fallback)
	if slices.Contains(scenario.Names(earlier), name) {
		t.Fail("name", "%q is used twice; give each its own name", name)
	}
	return name
}
