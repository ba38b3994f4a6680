package tomlfile

import (
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
)

// Override applies an argument such as "engine.vllm.cold_start=30s". A table in an
// array is picked by its name, or all of them by *. An empty value removes the key.
func (f *File) Override(argument string) error {
	keys, text, ok := strings.Cut(argument, "=")
	keys = strings.TrimSpace(keys)
	o := override{file: f, text: text, origin: diag.At("--set "+argument, 0)}
	if !ok || keys == "" {
		return o.origin.Errorf(diag.BadOverride, "write key=value, such as engine.vllm.cold_start=30s")
	}
	return o.set(f.root, "", keys)
}

// override is a value on its way to the keys that it replaces.
type override struct {
	file   *File
	text   string
	origin diag.Position
}

// set follows dotted keys down from the table at path.
func (o override) set(table map[string]any, path, keys string) error {
	key, below, nested := strings.Cut(keys, ".")
	key = spelling(table, key)
	path += separator + key
	if !nested {
		o.file.origins[path] = o.origin
		table[key] = literal(o.text)
		if strings.TrimSpace(o.text) == "" {
			delete(table, key)
		}
		return nil
	}
	if list, ok := tableList(table[key]); ok {
		return o.setInArray(list, key, path, below)
	}
	if table[key] == nil && strings.TrimSpace(o.text) == "" {
		return nil // there is nothing to remove
	}
	child, ok := table[key].(map[string]any)
	if !ok {
		child = map[string]any{}
		table[key] = child
		o.file.origins[path] = o.origin
	}
	return o.set(child, path, below)
}

// setInArray follows keys that start with * or with a table's name. Names may hold dots, so the longest wins.
func (o override) setInArray(list []map[string]any, kind, path, keys string) error {
	if below, all := strings.CutPrefix(keys, "*."); all {
		for i, table := range list {
			if err := o.set(table, element(path, i), below); err != nil {
				return err
			}
		}
		return nil
	}
	var names []string
	index, below := -1, keys
	for i, table := range list {
		name, _ := table["name"].(string)
		names = append(names, name)
		if after, ok := strings.CutPrefix(keys, name+"."); ok && len(after) < len(below) {
			index, below = i, after
		}
	}
	if index < 0 {
		return o.origin.Errorf(diag.BadOverride, "write %s.NAME.KEY=VALUE, where NAME is * or one of: %s",
			kind, strings.Join(names, ", "))
	}
	return o.set(list[index], element(path, index), below)
}

// spelling returns key as the table spells it, so that price.h100 reaches [price.H100].
func spelling(table map[string]any, key string) string {
	if _, ok := table[key]; !ok {
		for other := range table {
			if strings.EqualFold(other, key) {
				return other
			}
		}
	}
	return key
}

// literal reads text as a TOML value, or else as a string, so that the shell needs no inner quotes.
func literal(text string) any {
	doc, err := Decode("", "v = "+text)
	if err != nil || len(doc) != 1 {
		return text
	}
	return doc["v"]
}
