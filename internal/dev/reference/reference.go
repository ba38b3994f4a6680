// Package reference writes docs/reference.md from the commands' flags and from the keys that the readers ask for.
//
//	go test ./cmd/surgeplan -run Reference -update
package reference

import (
	_ "embed"
	"errors"
	"slices"
	"strings"
	"text/template"

	"github.com/spf13/cobra"

	"github.com/surgeplan/surgeplan/internal/scenario/load"
	"github.com/surgeplan/surgeplan/internal/strategy"
	"github.com/surgeplan/surgeplan/model"
)

var (
	//go:embed page.tmpl
	layout string
	//go:embed scenario.txt
	scenarioMeanings string
	//go:embed profile.txt
	profileMeanings string
)

type page struct {
	Scenario, Profile     []section
	EveryKind, Manifest   section
	Kinds, StrategyTables []section
	Commands              []command
}

// Page returns the reference. It fails if a key has no meaning, or a meaning no key.
func Page(root *cobra.Command) (string, error) {
	scenarios := parseGlossary("internal/dev/reference/scenario.txt", scenarioMeanings)
	profiles := parseGlossary("internal/dev/reference/profile.txt", profileMeanings)

	// Only a workload reads [slo], and a price's keys are under a name of the user's.
	aScenario := explorer{read: readScenario, root: values{
		"workload": []values{{}}, "price": values{"GPU": values{}}, "cluster": values{"GPU": values{}},
	}}
	aProfile := explorer{read: readProfile, root: values{}}
	p := page{
		Scenario: sections(aScenario.explore("", aScenario.root), scenarios, scenarios.meaning),
		Profile:  sections(aProfile.explore("", aProfile.root), profiles, profiles.meaning),
		Commands: commands(root),
	}
	var errs []error
	for _, kind := range strategy.Kinds() {
		errs = append(errs, p.addKind(kind, scenarios))
	}
	p.addManifest(scenarios)
	p.gatherCommonKeys()

	var text strings.Builder
	err := template.Must(template.New("").Parse(layout)).Execute(&text, p)
	errs = append(errs, err, scenarios.err(), profiles.err())
	return text.String(), errors.Join(errs...)
}

// The documents that explore a reader are not valid, so their errors mean nothing.
func readScenario(name string, text []byte) { _, _ = load.Text(name, text, nil) }
func readProfile(name string, text []byte)  { _, _ = model.Parse(name, text) }

// addKind describes a kind's keys by its own Help, or else by the meanings that the kinds share.
func (p *page) addKind(kind strategy.Kind, shared *glossary) error {
	own := &glossary{source: "the Help of the kind " + kind.Name, meanings: kind.Help, used: map[string]bool{}}
	meaning := func(name string) string {
		key := strings.TrimPrefix(name, "strategy.")
		if kind.Help[key] == "" && shared.meanings[name] != "" {
			return shared.meaning(name)
		}
		return own.meaning(key)
	}
	tables := exploreStrategy(values{"kind": kind.Name})
	tables[0].keys = slices.DeleteFunc(tables[0].keys, func(k *key) bool { return k.Key == "manifest" })
	all := sections(tables, shared, meaning)
	p.Kinds = append(p.Kinds, section{Title: kind.Name, Meaning: own.meaning(""), Rows: all[0].Rows})
	for _, s := range all[1:] {
		same := func(other section) bool { return slices.Equal(other.Rows, s.Rows) }
		if !slices.ContainsFunc(p.StrategyTables, same) {
			p.StrategyTables = append(p.StrategyTables, s)
		}
	}
	return own.err()
}

// gatherCommonKeys moves the rows that every kind has into a section of their own.
func (p *page) gatherCommonKeys() {
	for _, r := range p.Kinds[0].Rows {
		if !slices.ContainsFunc(p.Kinds, func(kind section) bool { return !slices.Contains(kind.Rows, r) }) {
			p.EveryKind.Rows = append(p.EveryKind.Rows, r)
		}
	}
	for i, kind := range p.Kinds {
		p.Kinds[i].Rows = slices.DeleteFunc(kind.Rows, func(r row) bool { return slices.Contains(p.EveryKind.Rows, r) })
	}
}

// addManifest describes the keys that a strategy with a manifest takes, and no kind does.
func (p *page) addManifest(g *glossary) {
	known := map[string]bool{}
	for _, kind := range p.Kinds {
		for _, r := range kind.Rows {
			known[r.Key] = true
		}
	}
	tables := exploreStrategy(values{"manifest": 1})
	tables[0].keys = slices.DeleteFunc(tables[0].keys, func(k *key) bool { return known[k.Key] })
	p.Manifest = sections(tables, g, g.meaning)[0]
}

func exploreStrategy(given values) []table {
	return explorer{read: readScenario, root: values{"strategy": []values{given}}}.explore("strategy", given)
}
