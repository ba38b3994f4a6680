package document

import (
	"bytes"
	_ "embed" // for the page
	"encoding/base64"
	"html/template"
	"strings"

	"github.com/surgeplan/surgeplan/internal/report/charts"
)

//go:embed page.html
var page string

// HTML writes one page that needs nothing else. The charts must have been drawn.
func (d *Document) HTML() ([]byte, error) {
	pictures := map[string]charts.Named{}
	for _, c := range d.Charts.Charts {
		pictures[ChartFolder+c.File] = c
	}
	t, err := template.New("page").Funcs(template.FuncMap{
		"picture":   func(path string) template.URL { return template.URL(asImage(pictures[path].Images.SVG)) },
		"narrow":    func(path string) template.Srcset { return template.Srcset(asImage(pictures[path].Narrow)) },
		"class":     func(align string, column int) string { return align[column : column+1] },
		"firstName": func(align string) int { return strings.IndexByte(align, 'n') },
	}).Parse(page)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = t.Execute(&out, d)
	return out.Bytes(), err
}

// asImage writes an SVG as the address of an image, in which it can run no script and fetch nothing.
func asImage(svg []byte) string {
	return "data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(svg)
}
