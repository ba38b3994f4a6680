package tomlfile

import (
	"maps"
	"slices"
)

// Inherit returns the table under a key, with the keys that it lacks taken from t itself, except those listed.
// A key that it takes counts as read in t, and an error in one is reported there.
func (t *Table) Inherit(key string, except ...string) *Table {
	child := t.Table(key)
	child.parent, child.values = t, cloneTable(child.values)
	for name, value := range cloneTable(t.values) {
		if _, own := child.values[name]; own || slices.Contains(except, name) {
			continue
		}
		child.values[name] = value
		child.inherited = append(child.inherited, name)
		t.file.origins[child.path+separator+name] = t.Position(name)
	}
	return child
}

// Owns reports whether a key is given in the table itself, and not inherited.
func (t *Table) Owns(key string) bool { return t.Has(key) && !slices.Contains(t.inherited, key) }

// cloneTable copies a table and those below it, so that defaults set in the copy stay there.
func cloneTable(table map[string]any) map[string]any {
	clone := map[string]any{}
	maps.Copy(clone, table)
	for key, value := range clone {
		if below, ok := value.(map[string]any); ok {
			clone[key] = cloneTable(below)
		}
	}
	return clone
}
