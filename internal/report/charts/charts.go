// Package charts lays results out as charts, which package plots draws.
//
// A chart is one function here that takes a value of package results and returns a [Chart]. Passing that to a
// document's Chart method puts it in report.html and report.md, and writes its SVG, PNG and CSV.
package charts

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/plots"
)

// Chart is a chart that has not been drawn yet.
type Chart struct {
	*plots.Heading // of the plot
	Plot           interface{ Draw() (plots.Images, error) }
	Data           func() plots.Table // nil for a chart that has no CSV
	Name           []string           // its kind, and then what it is of; these name its files
}

func panels(heading plots.Heading, all []plots.Panel, name ...string) Chart {
	c := &plots.Panels{Heading: heading, Panels: all}
	return Chart{Heading: &c.Heading, Plot: c, Data: c.Data, Name: name}
}

func panel(heading plots.Heading, only plots.Panel, name ...string) Chart {
	return panels(heading, []plots.Panel{only}, name...)
}

func addPoint(s *plots.Series, x, y float64) {
	s.X = append(s.X, x)
	s.Y = append(s.Y, y)
}

// EngineColour follows the engines' order in the scenario, so it is the same in every chart and table.
func EngineColour(index int) plots.Colour { return plots.Colour(1 + index) }

// RowColour is that of the row's engine.
func RowColour(r *results.Row) plots.Colour {
	return EngineColour(r.Engine.Order)
}

// Set is charts whose files go in one folder. The zero value is empty.
type Set struct {
	Estimate bool // each chart says so, since it may be passed on alone
	Charts   []Named
}

// Named is a chart of a Set.
type Named struct {
	Chart
	File   string       // without an extension; safe and distinct on any file system
	Images plots.Images // once it is drawn
	Narrow []byte       // likewise, its SVG for a phone
}

// Add returns the chart's file name. A chart that the set already has is not added again.
func (s *Set) Add(c Chart) (file string) {
	if s.Estimate {
		c.Title = "Estimate: " + c.Title
	}
	for _, other := range s.Charts {
		if other.Title == c.Title && slices.Equal(other.Name, c.Name) {
			return other.File
		}
	}
	stem := fileName(c.Name)
	file = stem
	for n := 2; slices.ContainsFunc(s.Charts, func(other Named) bool { return other.File == file }); n++ {
		file = fmt.Sprintf("%s-%d", stem, n)
	}
	s.Charts = append(s.Charts, Named{Chart: c, File: file})
	return file
}

var unsafeInName = regexp.MustCompile(`[^a-z0-9]+`)

// longestWord keeps a kind and three users' names within the 255 bytes of a file name.
const longestWord = 48

func fileName(parts []string) string {
	var words []string
	for _, part := range parts {
		word := unsafeInName.ReplaceAllString(strings.ToLower(part), "-")
		word = strings.Trim(word[:min(len(word), longestWord)], "-")
		if word != "" {
			words = append(words, word)
		}
	}
	return strings.Join(words, "-")
}

// Draw fills in each chart's Images.
func (s *Set) Draw(ctx context.Context, jobs int) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(max(jobs, 1))
	for i := range s.Charts {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return s.Charts[i].draw()
		})
	}
	return group.Wait()
}

// phoneWidth is the points that a report has for a chart on a phone.
const phoneWidth = 360

func (c *Named) draw() (err error) {
	if c.Images, err = c.Plot.Draw(); err != nil {
		return err
	}
	c.ScreenWidth = phoneWidth
	narrow, err := c.Plot.Draw()
	c.Narrow, c.ScreenWidth = narrow.SVG, 0
	return err
}
