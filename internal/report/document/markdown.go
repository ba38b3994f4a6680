package document

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	// Two dollar signs would start a formula, and a colon an emoji or a link.
	markup = regexp.MustCompile("[\\\\`*_\\[\\]<>|~&#$!]|^[-+=]|:\\S")
	// A code host turns these into mentions and links, escaped or not.
	linked   = regexp.MustCompile(`@|#|www|:\\?/`)
	numbered = regexp.MustCompile(`^(\d+)([.)] )`)
)

func escape(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return r <= ' ' })
	text = markup.ReplaceAllStringFunc(strings.Join(words, " "), func(found string) string {
		if found[0] == ':' && markup.MatchString("a"+found[1:]) {
			return `\:\` + found[1:]
		}
		return `\` + found
	})
	text = linked.ReplaceAllString(text, "$0&#8288;") // a word joiner, which does not show
	return numbered.ReplaceAllString(text, `$1\$2`)
}

// Markdown writes the report for a pull request. Its first section stays open, and the others fold.
func (d *Document) Markdown() []byte {
	var b bytes.Buffer
	write := func(format, text string) {
		if text != "" {
			fmt.Fprintf(&b, format+"\n\n", escape(text))
		}
	}
	write("# %s", d.Title)
	folded := false
	for _, block := range d.Blocks {
		if block.Section != "" {
			if folded {
				b.WriteString("</details>\n\n")
			}
			folded = true
			write("<details><summary><b>%s</b></summary>", block.Section)
		}
		write("### %s", block.Heading)
		write("#### %s", block.Subheading)
		write("> %s", block.Lead)
		write("%s", block.Text+block.Note)
		for _, point := range block.Points {
			write("- %s", point)
		}
		for _, fact := range block.Facts {
			fmt.Fprintf(&b, "- **%s:** %s\n\n", escape(fact.Label), escape(fact.Text))
		}
		if block.Table != nil {
			block.Table.markdown(&b)
		}
		if f := block.Figure; f != nil {
			write("![%s]("+f.Path+".png)", f.Title)
		}
	}
	if folded {
		b.WriteString("</details>\n")
	}
	return b.Bytes()
}

func (t *Table) markdown(b *bytes.Buffer) {
	detailed := slices.ContainsFunc(t.Rows, func(r Row) bool { return r.Detail != "" })
	line := func(r Row) {
		cells := r.Cells
		if detailed {
			cells = append(slices.Clone(cells), r.Detail)
		}
		for i, cell := range cells {
			cell = escape(cell)
			if r.Strong && cell != "" && i < len(r.Cells) {
				cell = "**" + cell + "**"
			}
			b.WriteString("| " + cell + " ")
		}
		b.WriteString("|\n")
	}
	line(Row{Cells: t.Header, Detail: "Notes"})
	b.WriteString(strings.NewReplacer("r", "| --: ", "l", "| --- ", "n", "| --- ").Replace(t.Align))
	if detailed {
		b.WriteString("| --- ")
	}
	b.WriteString("|\n")
	for _, r := range t.Rows {
		line(r)
	}
	b.WriteString("\n")
}
