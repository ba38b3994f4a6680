package report

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/surgeplan/surgeplan/internal/outdir"
	"github.com/surgeplan/surgeplan/internal/plan"
	"github.com/surgeplan/surgeplan/plots"
)

type chart interface{ Draw() (plots.Images, error) }

// Files renders everything that --out receives. results.json comes last, so a reader who sees it has the rest.
func Files(ctx context.Context, p *plan.Plan, jobs int) ([]outdir.File, error) {
	var files []outdir.File
	var charts []chart
	names := fileNames{}
	add := func(c chart, parts ...string) {
		name := names.take(parts)
		charts, files = append(charts, c), append(files, outdir.File{Name: name + ".svg"}, outdir.File{Name: name + ".png"})
	}
	for _, w := range p.Workloads {
		add(costChart(w), "cost", w.Name)
		add(catchUpChart(w), "breakeven", w.Name)
		for _, r := range w.Rows {
			add(timelineChart(w, r), "timeline", w.Name, r.Engine.Name, r.Strategy.Name)
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(max(jobs, 1))
	for i, c := range charts {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			images, err := c.Draw()
			files[2*i].Data, files[2*i+1].Data = images.SVG, images.PNG
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	files = append(files, outdir.File{Name: "results.csv", Data: resultsCSV(p)}, outdir.File{Name: "timeline.csv", Data: timelineCSV(p)})
	if data := breakevensCSV(p); len(data) > 0 {
		files = append(files, outdir.File{Name: "breakevens.csv", Data: data})
	}
	results, err := Plan{Plan: p}.JSON()
	return append(files, outdir.File{Name: "results.json", Data: results}), err
}

var unsafeInName = regexp.MustCompile(`[^a-z0-9]+`)

// fileNames turns users' names into ones that are safe and distinct on any file system.
type fileNames map[string]bool

func (taken fileNames) take(parts []string) string {
	var words []string
	for _, part := range parts {
		word := unsafeInName.ReplaceAllString(strings.ToLower(part), "-")
		if word = strings.Trim(word[:min(len(word), 48)], "-"); word != "" {
			words = append(words, word)
		}
	}
	name := strings.Join(words, "-")
	for n := 2; taken[name]; n++ {
		name = fmt.Sprintf("%s-%d", strings.Join(words, "-"), n)
	}
	taken[name] = true
	return name
}
