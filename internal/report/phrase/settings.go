package phrase

import (
	"strings"

	"github.com/surgeplan/surgeplan/internal/results"
)

// Settings has a fact for each of a row's settings, with its metric and unit.
func Settings(r *results.Row) (facts []Fact) {
	for _, pool := range r.EachPool() {
		for _, s := range pool.Settings.Describe() {
			label := s.Name
			if role := pool.Role.String(); role != "" {
				label += ", " + role + " pool"
			}
			facts = append(facts, Fact{Label: label, Text: strings.TrimSpace("It " + s.Does + ". " + s.Meaning)})
		}
	}
	return facts
}

// Scales is Settings in one sentence, or in one for each pool of a split engine. It explains no term.
func Scales(r *results.Row) string {
	var sentences []string
	for _, pool := range r.EachPool() {
		subject := "It"
		if role := pool.Role.String(); role != "" {
			subject = "The " + role + " pool"
		}
		sentences = append(sentences, subject+" "+does(pool)+".")
	}
	return strings.Join(sentences, " ")
}

// does joins a pool's settings. Semicolons part them, since one may hold a comma.
func does(pool *results.Row) string {
	var parts []string
	for _, s := range pool.Settings.Describe() {
		parts = append(parts, s.Does)
	}
	if last := len(parts) - 1; last > 0 {
		parts[last] = "and " + parts[last]
	}
	return strings.Join(parts, "; ")
}

// List joins some names as a sentence does.
func List(names []string) string {
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return strings.Join(names, "")
}
