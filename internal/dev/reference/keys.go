package reference

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/surgeplan/surgeplan/internal/input/tomlfile"
	"github.com/surgeplan/surgeplan/internal/strategy"
	"github.com/surgeplan/surgeplan/internal/units"
)

// A glossary holds the meaning of each key, by its dotted name, and knows which have been used.
type glossary struct {
	source   string // where a contributor finds it
	meanings map[string]string
	order    []string
	used     map[string]bool
	missing  []error
}

// parseGlossary reads lines of "key: meaning".
func parseGlossary(source, text string) *glossary {
	g := &glossary{source: source, meanings: map[string]string{}, used: map[string]bool{}}
	for line := range strings.Lines(text) {
		if name, meaning, found := strings.Cut(strings.TrimSpace(line), ": "); found && line[0] != '#' {
			g.meanings[name] = meaning
			g.order = append(g.order, name)
		}
	}
	return g
}

func (g *glossary) meaning(name string) string {
	g.used[name] = true
	if g.meanings[name] == "" {
		g.missing = append(g.missing, fmt.Errorf("the key %q has no meaning; add one to %s", name, g.source))
	}
	return g.meanings[name]
}

// rank is a key's place in the glossary. Keys that are described elsewhere come last.
func (g *glossary) rank(t table, k *key) int {
	if i := slices.Index(g.order, join(t.name, k.Key)); i >= 0 {
		return i
	}
	return len(g.order)
}

// err reports the keys without a meaning, and the meanings without a key.
func (g *glossary) err() error {
	errs := g.missing
	for _, name := range slices.Sorted(maps.Keys(g.meanings)) {
		if !g.used[name] {
			errs = append(errs, fmt.Errorf("%s describes %q, which no reader asks for", g.source, name))
		}
	}
	return errors.Join(errs...)
}

// A section is a table's keys as the page shows them.
type section struct {
	Title, Meaning string
	Rows           []row
}

type row struct{ Key, Takes, Default, Meaning string }

// sections describes the tables that have fixed keys, in the order of the glossary.
func sections(tables []table, g *glossary, meaning func(name string) string) (all []section) {
	tables = slices.DeleteFunc(tables, func(t table) bool { return t.keys == nil })
	for _, t := range tables {
		slices.SortStableFunc(t.keys, func(a, b *key) int { return g.rank(t, a) - g.rank(t, b) })
	}
	below := tables[1:]
	slices.SortStableFunc(below, func(a, b table) int { return g.rank(a, a.keys[0]) - g.rank(b, b.keys[0]) })

	for i, t := range tables {
		s := section{Title: t.name}
		if i > 0 {
			s.Meaning, _, _ = strings.Cut(meaning(t.name), defaultMark)
		}
		for _, k := range t.keys {
			if takes(k) == "" { // a reader that only asks whether it is there makes it known, and then ignores it
				g.missing = append(g.missing, fmt.Errorf("the key %q is accepted, but never read", join(t.name, k.Key)))
			}
			s.Rows = append(s.Rows, newRow(k, meaning(join(t.name, k.Key))))
		}
		all = append(all, s)
	}
	return all
}

// defaultMark ends a meaning that states its own default, in place of the reader's fallback.
const defaultMark = " Default: "

func newRow(k *key, meaning string) row {
	meaning, stated, _ := strings.Cut(meaning, defaultMark)
	return row{Key: k.Key, Takes: takes(k), Default: cmp.Or(stated, defaultOf(k.Query)), Meaning: meaning}
}

func takes(k *key) string {
	text := string(k.Type)
	switch {
	case k.Type == "":
		return string(k.nested)
	case k.Type == tomlfile.TypeDuration:
		text += " " + k.Limits(duration)
	case k.Range != nil:
		text += " " + k.Limits(number)
	case k.Choices != nil:
		text += " `" + strings.Join(k.Choices, "`, `") + "`"
	}
	if k.nested != "" {
		text += ", or a " + string(k.nested)
	}
	return text
}

func defaultOf(q tomlfile.Query) string {
	switch {
	case q.Required:
		return "required"
	case q.Table == "strategy" && q.Default == float64(strategy.Unset):
		return "tuned"
	case !q.HasDefault():
		return ""
	case q.Type == tomlfile.TypeDuration:
		return "`" + tomlfile.Quote(duration(q.Default.(float64))) + "`"
	}
	return "`" + tomlfile.Inline(q.Default) + "`"
}

func number(x float64) string {
	return strings.NewReplacer("e+0", "e", "e+", "e").Replace(strconv.FormatFloat(x, 'g', -1, 64))
}

// duration writes seconds in the largest unit that divides them.
func duration(seconds float64) string {
	switch {
	case seconds == 0:
	case math.Mod(seconds, units.Day) == 0:
		return number(seconds/units.Day) + "d"
	case math.Mod(seconds, units.Hour) == 0:
		return number(seconds/units.Hour) + "h"
	case math.Mod(seconds, units.Minute) == 0:
		return number(seconds/units.Minute) + "m"
	}
	return number(seconds) + "s"
}
