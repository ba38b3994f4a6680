package reference

import (
	"maps"
	"slices"

	"github.com/surgeplan/surgeplan/internal/input/tomlfile"
)

type values = map[string]any

// A table is the keys that a reader takes under one name.
type table struct {
	name string // dotted; empty for the top of the file
	keys []*key
}

type key struct {
	tomlfile.Query               // its plain value, if it takes one
	nested         tomlfile.Type // set if it takes a table, or a list of them
}

// An explorer finds a reader's keys by giving it documents, and recording what it asks of them.
type explorer struct {
	read func(name string, text []byte)
	root values
}

// notExplored holds the tables that take another table's keys, and the strategies, which go kind by kind.
var notExplored = []string{
	"strategy", "strategy.fleet", "strategy.metrics", "workload.mix", "workload.slo", "workload.output_tokens",
	"engine.prefill", "engine.decode", "strategy.prefill", "strategy.decode",
	"provenance.error.tpot", "provenance.error.e2e", "provenance.error.throughput",
}

// explore returns a table of e.root and all the tables below it. The keys that it is given are left as they are.
func (e explorer) explore(name string, given values) []table {
	t := table{name: name}
	e.ask(&t, true)

	// A reader may ask for a key only when another has a certain value, so the list grows on the way.
	var below []table
	for i := 0; i < len(t.keys); i++ {
		k := t.keys[i]
		// A manifest brings keys of its own, which are explored apart from any kind's.
		if _, fixed := given[k.Key]; !fixed && k.Key != "manifest" {
			e.try(&t, given, k.Key, 1)
			e.try(&t, given, k.Key, values{})
			for _, choice := range k.Choices {
				e.try(&t, given, k.Key, choice)
			}
		}
		if k.nested != "" && !slices.Contains(notExplored, join(name, k.Key)) {
			below = append(below, e.descend(join(name, k.Key), given, k)...)
		}
	}
	return append([]table{t}, below...)
}

func (e explorer) descend(name string, parent values, k *key) []table {
	before := maps.Clone(parent)
	defer maps.Copy(parent, before)
	defer delete(parent, k.Key)

	child, found := parent[k.Key].(values)
	if !found {
		child = values{}
	}
	parent[k.Key] = child
	if k.nested == tomlfile.TypeTables {
		parent[k.Key] = []values{child}
	}
	return e.explore(name, child)
}

func (e explorer) try(t *table, given values, name string, value any) {
	given[name] = value
	e.ask(t, false)
	delete(given, name)
}

// ask adds what the reader asks of t in the document as it stands. A key is required if an empty table needs it.
func (e explorer) ask(t *table, empty bool) {
	// An unknown key stops the reader before it opens any profile or traffic.
	text := "no_such_key = 1\n"
	for _, name := range slices.Sorted(maps.Keys(e.root)) {
		text += name + " = " + tomlfile.Inline(e.root[name]) + "\n"
	}
	for _, q := range tomlfile.Record(func() { e.read("reference", []byte(text)) }) {
		if q.Table != t.name {
			continue
		}
		switch k := t.key(q.Key); {
		case q.Required:
			k.Required = k.Required || empty
		case q.Type == tomlfile.TypeTable || q.Type == tomlfile.TypeTables:
			k.nested = q.Type
		case k.Type == "": // the first query is the reader's; later ones may be a getter's own
			q.Required = k.Required
			k.Query = q
		}
	}
}

// key returns the named key, which it adds if it is new.
func (t *table) key(name string) *key {
	for _, k := range t.keys {
		if k.Key == name {
			return k
		}
	}
	k := &key{Query: tomlfile.Query{Key: name}}
	t.keys = append(t.keys, k)
	return k
}

func join(table, key string) string {
	if table == "" {
		return key
	}
	return table + "." + key
}
