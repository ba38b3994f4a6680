package load

import (
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/scenario"
)

// Actual is the traffic that really came, as a user names it.
type Actual struct {
	// Traces has a FILE, a WORKLOAD=FILE or a WORKLOAD.PART=FILE for each file. A part of a mix has a name or a number.
	Traces    []string
	Overrides []string // for keys such as workload.chat.scale
}

// reshapingKeys turn a file into the traffic to plan for, so they do not hold for another file.
var reshapingKeys = []string{"scale", "stretch", "repeat", "surges", "from", "to"}

// source is a table that names traffic: a workload, or a part of its mix.
type source struct {
	names    []string // that a user may call it, the usual one first
	keys     map[string]any
	workload map[string]any
	files    []any
}

// WithActual returns the workloads, in order, with other files in place of their traffic. It also returns which of them
// were given any. Each file is read with its workload's keys for columns, filters and lengths.
func (s *Scenario) WithActual(a Actual) (workloads []*scenario.Workload, given []bool, notes diag.List, err error) {
	keys, err := s.Portable()
	if err != nil {
		return nil, nil, nil, err
	}
	tables := tablesIn(keys["workload"])
	var sources []*source
	for i, t := range tables {
		t["name"] = s.Workloads[i].Name // which may have come from its file's
		sources = append(sources, sourcesOf(t, s.Workloads[i].Name)...)
	}
	for _, argument := range a.Traces {
		if err := assign(sources, argument); err != nil {
			return nil, nil, nil, err
		}
	}
	given = make([]bool, len(tables))
	for _, one := range sources {
		if one.files == nil {
			notes.Warnf(diag.ActualAssumed, "No --trace is given for %s, so its traffic is taken to be as planned.",
				one.names[0])
			continue
		}
		given[slices.Index(scenario.Names(s.Workloads), one.workload["name"].(string))] = true
		if dropped := one.replace(); dropped != nil && a.Overrides == nil {
			notes.Warnf(diag.ActualAssumed, "The actual traffic of %s is read as it is, without the scenario's %s. "+
				"If the file is a sample, say so, as in --set-actual 'workload.*.scale=10'.",
				one.names[0], strings.Join(dropped, " and "))
		}
	}
	varied, err := s.reread(keys, a.Overrides)
	if err != nil {
		return nil, nil, nil, err
	}
	return varied.Workloads, given, notes, nil
}

func tablesIn(value any) []map[string]any {
	tables, _ := value.([]map[string]any)
	items, _ := value.([]any)
	for _, item := range items {
		if t, ok := item.(map[string]any); ok {
			tables = append(tables, t)
		}
	}
	return tables
}

func sourcesOf(workload map[string]any, name string) (all []*source) {
	for i, part := range tablesIn(workload["mix"]) {
		one := &source{names: []string{name + "." + strconv.Itoa(i+1)}, keys: part, workload: workload}
		if own, ok := part["name"].(string); ok {
			one.names = slices.Insert(one.names, 0, name+"."+own)
		}
		all = append(all, one)
	}
	if all == nil {
		return []*source{{names: []string{name}, keys: workload, workload: workload}}
	}
	return all
}

// assign gives a file to the source that it names. One with no name is for all, if each takes its own rows of it.
func assign(sources []*source, argument string) error {
	var names []string
	for _, one := range sources {
		for _, name := range one.names {
			if path, ok := strings.CutPrefix(argument, name+"="); ok {
				return one.add(path)
			}
		}
		names = append(names, one.names[0])
	}
	at := diag.At("--trace "+argument, 0)
	name, _, named := strings.Cut(argument, "=")
	if matches, _ := filepath.Glob(argument); named && matches == nil {
		return at.Errorf(diag.UnknownName, "no workload or part of a mix is named %q; %s",
			name, diag.Suggest(name, names))
	}
	takesAll := func(one *source) bool {
		return one.keys["model"] == nil && one.keys["where"] == nil && one.keys["column"] == nil
	}
	if len(sources) > 1 && slices.ContainsFunc(sources, takesAll) {
		return at.Errorf(diag.AmbiguousChoice, "the scenario has traffic for each of %s; name the one that the file "+
			"is for, as in --trace %s=%s", strings.Join(names, ", "), names[0], argument)
	}
	for _, one := range sources {
		if err := one.add(argument); err != nil {
			return err
		}
	}
	return nil
}

func (s *source) add(path string) (err error) {
	if path != stdin {
		path, err = filepath.Abs(path)
	}
	s.files = append(s.files, filepath.ToSlash(path))
	return err
}

// replace puts the files in place, and returns the keys that no longer hold. The scenario's own files keep them all.
func (s *source) replace() (dropped []string) {
	own, isList := s.keys["trace"].([]any)
	if !isList {
		own = []any{s.keys["trace"]}
	}
	if slices.Equal(own, s.files) {
		return nil
	}
	for _, t := range []map[string]any{s.keys, s.workload} {
		for _, key := range reshapingKeys {
			if t[key] != nil {
				dropped = append(dropped, key)
				delete(t, key)
			}
		}
		delete(t, "start")
	}
	delete(s.keys, "generate")
	s.keys["trace"] = s.files
	return dropped
}

// StrategyFrom reads the settings of a stored result as if they were the scenario's only strategy.
func (s *Scenario) StrategyFrom(name string, settings map[string]any) (*scenario.Strategy, error) {
	keys, err := s.Portable()
	if err != nil {
		return nil, err
	}
	own := maps.Clone(settings)
	own["name"] = name
	keys["strategy"] = []map[string]any{own}
	keys["confidence"] = 0 // which would leave more to tune
	delete(keys, "baseline")
	varied, err := s.reread(keys, nil)
	if err != nil {
		return nil, err
	}
	return varied.Strategies[0], nil
}

// reread loads other keys, and opens only the files that are new. Its errors cite no line, as the user has seen none.
func (s *Scenario) reread(keys map[string]any, overrides []string) (*Scenario, error) {
	text, err := toml.Marshal(keys)
	if err != nil {
		return nil, err
	}
	return Document{Text: text, Folder: s.document.Folder, Overrides: overrides}.read(s.files)
}
