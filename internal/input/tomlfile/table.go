package tomlfile

import (
	"maps"
	"slices"

	"github.com/surgeplan/surgeplan/internal/diag"
)

// Table is one table of a File. Its getters record errors in the File and return
// the fallback, so a caller reads everything and then checks File.Err once.
type Table struct {
	file   *File
	path   string
	label  string // as the user writes it: "slo", "price.h100"
	values map[string]any
	known  []string
	failed map[string]bool

	parent    *Table   // that it inherits from, or nil
	inherited []string // the keys that it took from there
}

func (f *File) table(path, label string, values map[string]any) *Table {
	t := &Table{file: f, path: path, label: label, values: values, failed: map[string]bool{}}
	f.tables = append(f.tables, t)
	return t
}

func (t *Table) get(key string) (any, bool) {
	t.note(Query{Key: key})
	if !slices.Contains(t.known, key) {
		t.known = append(t.known, key)
	}
	if t.parent != nil && !slices.Contains(t.parent.known, key) {
		t.parent.known = append(t.parent.known, key)
	}
	value, ok := t.values[key]
	return value, ok
}

func (t *Table) qualify(key string) string {
	if t.label == "" || key == "" {
		return t.label + key
	}
	return t.label + "." + key
}

// Has reports whether a key is given.
func (t *Table) Has(key string) bool {
	_, ok := t.get(key)
	return ok
}

// IsTable reports whether a key holds a table.
func (t *Table) IsTable(key string) bool {
	value, _ := t.get(key)
	_, ok := value.(map[string]any)
	return ok
}

// Keys lists the given keys in order.
func (t *Table) Keys() []string { return slices.Sorted(maps.Keys(t.values)) }

// AcceptRest stops the keys not yet read from being reported, for a table whose kind is not known.
func (t *Table) AcceptRest() {
	t.known = append(t.known, t.Keys()...)
	if t.parent != nil {
		t.parent.known = append(t.parent.known, t.inherited...)
	}
}

// Raw returns the values as they were written.
func (t *Table) Raw() map[string]any { return t.values }

// OK reports whether no error has been recorded for this table's own keys.
func (t *Table) OK() bool { return len(t.failed) == 0 }

// Position returns where a key is, or would be, written. An empty key means the table.
func (t *Table) Position(key string) diag.Position {
	p := t.file.position(t.path + separator + key)
	p.Label = t.qualify(key)
	return p
}

// Fail records that a key's value cannot be used.
func (t *Table) Fail(key, format string, args ...any) { t.FailWith(diag.BadKey, key, format, args...) }

// FailWith is Fail with another code. Only a key's first error is kept.
func (t *Table) FailWith(code diag.Code, key, format string, args ...any) {
	if slices.Contains(t.inherited, key) {
		t.failed[key] = true
		t.parent.FailWith(code, key, format, args...)
	} else if !t.failed[key] {
		t.record(key, new(t.Position(key).New(diag.Error, code, format, args...)))
	}
}

// Report records an error, if there is one, in what a key names. One that has a line in another file keeps it.
func (t *Table) Report(key string, err error) {
	switch d, found := diag.As(err); {
	case found && d.Line > 0:
		t.record(key, d)
	case found:
		t.FailWith(d.Code, key, "%v", d)
	case err != nil:
		t.Fail(key, "%v", err)
	}
}

func (t *Table) record(key string, d *diag.Diagnostic) {
	t.failed[key] = true
	t.file.errors = append(t.file.errors, d)
}

// Require records an error if a key is absent. example is a value that would do.
func (t *Table) Require(key, example string) {
	t.note(Query{Key: key, Required: true})
	if !t.Has(key) {
		t.FailWith(diag.MissingKey, key, "missing; add a line such as %s = %s", key, example)
	}
}

// Table returns the table under a key, empty if there is none.
func (t *Table) Table(key string) *Table {
	t.note(Query{Key: key, Type: TypeTable})
	value, given := t.get(key)
	values, ok := value.(map[string]any)
	if given && !ok {
		t.Fail(key, "must be a table; write [%s] and its keys below it", t.qualify(key))
	}
	return t.file.table(t.path+separator+key, t.qualify(key), values)
}

// Tables returns the array of tables under a key.
func (t *Table) Tables(key string) []*Table {
	t.note(Query{Key: key, Type: TypeTables})
	value, given := t.get(key)
	list, ok := tableList(value)
	if given && !ok {
		t.Fail(key, "must be a list of tables; write [[%s]], with double brackets", t.qualify(key))
	}
	tables := make([]*Table, len(list))
	for i, values := range list {
		tables[i] = t.file.table(element(t.path+separator+key, i), t.qualify(key), values)
	}
	return tables
}

func tableList(value any) ([]map[string]any, bool) {
	inline, ok := value.([]any)
	if !ok {
		list, ok := value.([]map[string]any)
		return list, ok
	}
	list := make([]map[string]any, len(inline))
	for i, item := range inline {
		list[i], ok = item.(map[string]any)
		if !ok {
			return nil, false
		}
	}
	return list, true
}

func (t *Table) unknownKeys() (all []*diag.Diagnostic) {
	for _, key := range t.Keys() {
		if slices.Contains(t.known, key) || slices.Contains(t.inherited, key) {
			continue
		}
		at := t.file.position(t.path + separator + key)
		hint := diag.Suggest(key, t.known)
		all = append(all, new(at.New(diag.Error, diag.UnknownKey, "unknown key %q; %s", t.qualify(key), hint)))
	}
	return all
}
