// Accuracy measures how well profiles predict public benchmarks. From the top of the checkout:
//
//	go run ./internal/dev/accuracy ../shared/data/benchmarks > docs/accuracy.md
package main

import (
	"context"
	_ "embed"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"text/template"

	"github.com/surgeplan/surgeplan/calibrate"
	"github.com/surgeplan/surgeplan/internal/dev/sets"
	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/model"
)

//go:embed page.tmpl
var page string

func main() {
	if len(os.Args) != 2 {
		log.Fatal("name the folder of benchmarks")
	}
	var text strings.Builder
	if err := template.Must(template.New("").Parse(page)).Execute(&text, study{folder: os.Args[1]}); err != nil {
		log.Fatal(err)
	}
	fmt.Print(text.String())
}

// study has a method for each part of the page.
type study struct{ folder string }

func (s study) names(pattern string) (names []string) {
	for _, path := range testkit.Must(filepath.Glob(filepath.Join(s.folder, "sets", pattern+".csv"))) {
		names = append(names, strings.TrimSuffix(filepath.Base(path), ".csv"))
	}
	if len(names) == 0 {
		log.Fatalf("%s has no sets/%s.csv", s.folder, pattern)
	}
	return names
}

func (s study) read(name string, given calibrate.Given) *calibrate.Measurements {
	return testkit.Must(sets.Read(filepath.Join(s.folder, "sets"), name, given))
}

// fit fits some of a set's points, and returns the rest.
func fit(m *calibrate.Measurements, seen func(int, model.Point) bool) (p *model.Profile, some, rest []model.Point) {
	for i, point := range m.Points {
		if seen(i, point) {
			some = append(some, point)
		} else {
			rest = append(rest, point)
		}
	}
	part := &calibrate.Measurements{Setup: m.Setup, Points: some}
	return testkit.Must(calibrate.Fit(context.Background(), part, calibrate.Options{})), some, rest
}

// table is Markdown.
type table struct{ strings.Builder }

func newTable(header ...string) *table {
	t := &table{}
	t.row(header...)
	t.WriteString("\n|" + strings.Repeat("---|", len(header)))
	return t
}

func (t *table) row(cells ...string) {
	if t.Len() > 0 {
		t.WriteByte('\n')
	}
	t.WriteString("| " + strings.Join(cells, " | ") + " |")
}

// errorsRow ends with the median and mean errors of TPOT, end-to-end latency and TTFT, for each list of predictions.
func (t *table) errorsRow(name string, lists ...[]calibrate.Comparison) {
	cells := []string{name, fmt.Sprint(len(lists[0]))}
	for _, list := range lists {
		e := calibrate.Summarize(list)
		for _, one := range []model.Error{e.TPOT, e.EndToEnd, e.TTFT} {
			cells = append(cells, fmt.Sprintf("%.1f / %.1f", 100*one.Median, 100*one.Mean))
		}
	}
	t.row(cells...)
}

func errorsTable(name string, more ...string) *table {
	return newTable(append([]string{name, "Points", "TPOT", "End to end", "TTFT"}, more...)...)
}
