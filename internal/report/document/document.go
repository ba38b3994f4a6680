// Package document lays out the reports of a plan, a sweep and a diff as blocks of plain text, and writes them as
// HTML or Markdown. No text is ever taken for markup.
package document

import (
	"fmt"
	"slices"

	"github.com/surgeplan/surgeplan/internal/report/charts"
	"github.com/surgeplan/surgeplan/internal/report/phrase"
)

// Document is a report.
type Document struct {
	Title  string
	Blocks []Block
	Charts charts.Set // of its figures
}

func newDocument(title string, estimate bool) *Document {
	if estimate {
		title += " (estimate)"
	}
	return &Document{Title: title, Charts: charts.Set{Estimate: estimate}}
}

// Block has one of its fields set.
type Block struct {
	Section, Heading string
	Subheading       string
	NewPage          bool   // with Section: in print, it starts a page
	Lead, Text, Note string // a paragraph: prominent, plain or small
	Points           []string
	Facts            []phrase.Fact
	Table            *Table
	Figure           *Figure
}

// Table has a header and rows. Align has a letter for each column:
// r for numbers, n for names that may break anywhere, and l for other text.
type Table struct {
	Align  string
	Header []string
	Rows   []Row
}

func newTable(align string, header ...string) Table { return Table{Align: align, Header: header} }

// Row is a line of a table.
type Row struct {
	Cells  []string
	Strong bool
	Colour string // of a mark before the first name, such as #0072b2
	Detail string // a line below the cells
}

// Add appends a plain row.
func (t *Table) Add(cells ...string) { t.Rows = append(t.Rows, Row{Cells: cells}) }

// ChartFolder holds the files of a document's charts.
const ChartFolder = "charts/"

// Figure is a chart whose files are Path with .svg, .png and .csv after it.
type Figure struct{ Path, Title string }

// Section starts a part of the report.
func (d *Document) Section(title string) { d.Blocks = append(d.Blocks, Block{Section: title}) }

// Page is Section for one that starts a page in print.
func (d *Document) Page(title string) {
	d.Blocks = append(d.Blocks, Block{Section: title, NewPage: true})
}

// Heading starts a part of a section.
func (d *Document) Heading(title string) { d.Blocks = append(d.Blocks, Block{Heading: title}) }

// Subheading starts a part of that.
func (d *Document) Subheading(title string) { d.Blocks = append(d.Blocks, Block{Subheading: title}) }

// Lead adds a paragraph that stands out.
func (d *Document) Lead(text string) { d.Blocks = append(d.Blocks, Block{Lead: text}) }

// Text adds a paragraph.
func (d *Document) Text(format string, args ...any) {
	d.Blocks = append(d.Blocks, Block{Text: fmt.Sprintf(format, args...)})
}

// Note adds small print.
func (d *Document) Note(text string) { d.Blocks = append(d.Blocks, Block{Note: text}) }

// Points adds a list, unless it is empty.
func (d *Document) Points(all []string) {
	if len(all) > 0 {
		d.Blocks = append(d.Blocks, Block{Points: all})
	}
}

// Facts adds some sentences under their labels, leaving out those that are empty.
func (d *Document) Facts(all ...phrase.Fact) {
	all = slices.DeleteFunc(all, func(f phrase.Fact) bool { return f.Text == "" })
	if len(all) > 0 {
		d.Blocks = append(d.Blocks, Block{Facts: all})
	}
}

// List adds a list under a heading, unless it is empty.
func (d *Document) List(heading string, all []string) {
	if len(all) > 0 {
		d.Heading(heading)
		d.Points(all)
	}
}

// Table adds a table, unless it is empty.
func (d *Document) Table(t Table) {
	if len(t.Rows) > 0 {
		d.Blocks = append(d.Blocks, Block{Table: &t})
	}
}

// Chart adds a figure.
func (d *Document) Chart(c charts.Chart) {
	figure := &Figure{Title: c.Title}
	figure.Path = ChartFolder + d.Charts.Add(c)
	d.Blocks = append(d.Blocks, Block{Figure: figure})
}
