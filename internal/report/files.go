// Package report gathers the formats of its subpackages into what a command's --out receives and what the page shows.
// None of them computes a figure: those come finished from package results.
package report

import (
	"context"
	"os"
	"runtime"
	"slices"
	"strconv"
	"time"

	"github.com/surgeplan/surgeplan/internal/report/charts"
	"github.com/surgeplan/surgeplan/internal/report/csv"
	"github.com/surgeplan/surgeplan/internal/report/document"
	"github.com/surgeplan/surgeplan/internal/report/outdir"
	"github.com/surgeplan/surgeplan/internal/report/workbook"
	"github.com/surgeplan/surgeplan/internal/results"
)

// PlanFiles renders a plan's folder. results.json comes last, so a reader who sees it has the rest.
func PlanFiles(ctx context.Context, p *results.Plan, jobs int) ([]outdir.File, error) {
	doc := document.Plan(p, today())
	for _, w := range p.Workloads { // the folder has these even where the report does not show them
		doc.Charts.Add(charts.Breakeven(w))
		for _, r := range w.Rows {
			for _, pool := range r.EachPool() {
				doc.Charts.Add(charts.Timeline(pool))
			}
		}
	}
	files, err := documentFiles(ctx, doc, jobs)
	if err != nil {
		return nil, err
	}
	tables := []outdir.File{
		{Name: "data/results.csv", Data: csv.Results(p)},
		{Name: "data/timeline.csv", Data: csv.Timeline(p)},
		{Name: "data/breakevens.csv", Data: csv.Breakevens(p)},
		{Name: "data/checks.csv", Data: csv.Checks(p)},
		{Name: "data/assumptions.csv", Data: csv.Assumptions(p)},
		{Name: "data/decisions.csv", Data: csv.Decisions(p)},
	}
	files = append(files, slices.DeleteFunc(tables, func(f outdir.File) bool { return len(f.Data) == 0 })...)
	book, err := workbook.Write(p)
	if err != nil {
		return nil, err
	}
	return withJSON(append(files, outdir.File{Name: "report.xlsx", Data: book}), "results.json", p.JSON)
}

// HTML returns a plan's report.html, and draws only the charts that it shows.
func HTML(ctx context.Context, p *results.Plan, jobs int) ([]byte, error) {
	doc := document.Plan(p, today())
	if err := doc.Charts.Draw(ctx, jobs); err != nil {
		return nil, err
	}
	return doc.HTML()
}

// today dates a report. SOURCE_DATE_EPOCH sets it, as for any build that must repeat byte for byte.
func today() time.Time {
	if seconds, err := strconv.ParseInt(os.Getenv("SOURCE_DATE_EPOCH"), 10, 64); err == nil {
		return time.Unix(seconds, 0).UTC()
	}
	return time.Now()
}

// SweepFiles renders a sweep's folder.
func SweepFiles(ctx context.Context, s *results.Sweep, jobs int) ([]outdir.File, error) {
	files, err := documentFiles(ctx, document.Sweep(s), jobs)
	if err != nil {
		return nil, err
	}
	return withJSON(append(files, outdir.File{Name: "data/sweep.csv", Data: csv.Sweep(s)}), "sweep.json", s.JSON)
}

// BacktestFiles renders a backtest's folder.
func BacktestFiles(ctx context.Context, b *results.Backtest) ([]outdir.File, error) {
	files, err := ChartFiles(ctx, charts.Backtest(b))
	if err != nil {
		return nil, err
	}
	return withJSON(append(files, outdir.File{Name: "backtest.csv", Data: csv.Backtest(b)}), "backtest.json", b.JSON)
}

// TrafficFiles renders the folder of a trace's statistics.
func TrafficFiles(ctx context.Context, t *results.Traffic) ([]outdir.File, error) {
	var all []charts.Chart
	var tables []outdir.File
	if t.PeakToMean.Known() {
		all = append(all, charts.Rate(t))
		tables = append(tables, outdir.File{Name: "rate.csv", Data: csv.Rates(t)})
	}
	if t.InputLengths != nil || t.OutputLengths != nil {
		all = append(all, charts.Lengths(t))
		tables = append(tables, outdir.File{Name: "lengths.csv", Data: csv.Lengths(t)})
	}
	files, err := ChartFiles(ctx, all...)
	if err != nil {
		return nil, err
	}
	return withJSON(append(files, tables...), "stats.json", t.JSON)
}

// ChartFiles draws charts as SVG and PNG files.
func ChartFiles(ctx context.Context, all ...charts.Chart) ([]outdir.File, error) {
	var set charts.Set
	for _, c := range all {
		set.Add(c)
	}
	return imageFiles(ctx, &set, "", runtime.GOMAXPROCS(0))
}

func imageFiles(ctx context.Context, set *charts.Set, folder string, jobs int) (files []outdir.File, err error) {
	if err := set.Draw(ctx, jobs); err != nil {
		return nil, err
	}
	for _, c := range set.Charts {
		files = append(files,
			outdir.File{Name: folder + c.File + ".svg", Data: c.Images.SVG},
			outdir.File{Name: folder + c.File + ".png", Data: c.Images.PNG})
	}
	return files, nil
}

// documentFiles returns a document's charts, their data, and the document as HTML and Markdown.
func documentFiles(ctx context.Context, doc *document.Document, jobs int) ([]outdir.File, error) {
	files, err := imageFiles(ctx, &doc.Charts, document.ChartFolder, jobs)
	if err != nil {
		return nil, err
	}
	for _, c := range doc.Charts.Charts {
		files = append(files, outdir.File{Name: document.ChartFolder + c.File + ".csv", Data: csv.Chart(c.Data())})
	}
	page, err := doc.HTML()
	return append(files,
		outdir.File{Name: "report.html", Data: page},
		outdir.File{Name: "report.md", Data: doc.Markdown()}), err
}

func withJSON(files []outdir.File, name string, write func() ([]byte, error)) ([]outdir.File, error) {
	text, err := write()
	return append(files, outdir.File{Name: name, Data: text}), err
}
