// Package plots draws charts of plain series, as SVG and PNG. The same series give the same bytes.
package plots

import (
	"bytes"
	"image/color"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgsvg"
)

const (
	width     = 780 * vg.Inch / 72
	margin    = vg.Length(14)
	dpi       = 132
	dotRadius = 2.6
)

// Table is a chart's data. The first row names the columns, and a cell is a string, a float64 or nil.
type Table [][]any

// Images is one chart in both formats.
type Images struct{ SVG, PNG []byte }

// Heading is the text above a chart, and the room that it has.
type Heading struct {
	Title, Subtitle string
	// ScreenWidth, if not zero, is the points that a screen has for the chart. It is then laid out for that width,
	// which may be a phone's, and drawn only as SVG.
	ScreenWidth float64
}

// key is an entry of a legend: a dot, a line if it has a width, or else a filled box.
type key struct {
	name string
	draw.LineStyle
	dot bool
}

func swatch(name string, c color.Color) key {
	return key{name: name, LineStyle: draw.LineStyle{Color: c}}
}

func drawDot(c draw.Canvas, colour color.Color, radius vg.Length, at vg.Point) {
	c.DrawGlyphNoClip(draw.GlyphStyle{Color: colour, Radius: radius, Shape: draw.CircleGlyph{}}, at)
}

func style(size vg.Length, c color.Color) text.Style {
	return text.Style{
		Color: c, Font: font.Font{Typeface: "Liberation", Variant: "Sans", Size: size},
		Handler: plot.DefaultTextHandler, YAlign: text.YTop,
	}
}

// render draws plots of the given height under their heading and legend: side by side, or if narrow one above another.
func render(h Heading, keys []key, height vg.Length, all ...*plot.Plot) (Images, error) {
	width, lines := h.width(), h.lines()
	corners, legendHeight := placeKeys(keys, h)
	legend := margin + lines[len(lines)-1].below + 21
	top := legend + 2 + legendHeight
	tiles := draw.Tiles{
		Cols: len(all), Rows: 1, PadX: margin, PadLeft: margin, PadRight: margin, PadBottom: margin, PadTop: top,
	}
	if h.narrow() {
		height = stackPlots(&tiles, all, height)
	}
	height += top + margin
	paint := func(canvas vg.CanvasSizer) {
		c := draw.New(canvas)
		c.FillPolygon(color.White, box(0, 0, width, height))
		for _, l := range lines {
			c.FillText(l.style, vg.Point{X: margin, Y: height - margin - l.below}, l.text)
		}
		for i, k := range keys {
			k.draw(c, corners[i].X, height-legend-corners[i].Y)
		}
		for i, p := range all {
			p.Draw(tiles.At(c, i%tiles.Cols, i/tiles.Cols))
		}
	}
	var svgBytes, pngBytes bytes.Buffer
	svg := vgsvg.New(width, height)
	paint(svg)
	_, err := svg.WriteTo(&svgBytes)
	if err == nil && h.ScreenWidth == 0 {
		png := vgimg.NewWith(vgimg.UseWH(width, height), vgimg.UseDPI(dpi))
		paint(png)
		_, err = vgimg.PngCanvas{Canvas: png}.WriteTo(&pngBytes)
	}
	return Images{SVG: portable(svgBytes.Bytes()), PNG: pngBytes.Bytes()}, err
}

func (k key) draw(c draw.Canvas, x, y vg.Length) {
	switch {
	case k.dot:
		drawDot(c, k.Color, dotRadius, vg.Point{X: x + 12, Y: y - 6})
	case k.Width > 0:
		c.StrokeLine2(k.LineStyle, x, y-6, x+18, y-6)
	default:
		c.FillPolygon(k.Color, box(x, y-11, x+18, y-1))
	}
	c.FillText(style(10, ink), vg.Point{X: x + 23, Y: y}, k.name)
}

// placeKeys lays a legend out in rows, measuring down from its top.
func placeKeys(keys []key, h Heading) (corners []vg.Point, height vg.Length) {
	const row = 16
	at, s := vg.Point{X: margin}, style(10, ink)
	column := h.width() / 2
	if h.narrow() {
		column = h.width()
	}
	for i := range keys {
		keys[i].name = fitName(s, keys[i].name, column-2*margin-26)
		space := 23 + s.Width(keys[i].name) + 16
		if at.X+space > h.width() && i > 0 {
			at = vg.Point{X: margin, Y: at.Y + row}
		}
		corners = append(corners, at)
		at.X += space
	}
	return corners, at.Y + row + 6
}

func box(left, bottom, right, top vg.Length) []vg.Point {
	return []vg.Point{{X: left, Y: bottom}, {X: right, Y: bottom}, {X: right, Y: top}, {X: left, Y: top}}
}

// layer draws on a plot with the functions that place its data.
type layer func(c draw.Canvas, x, y func(float64) vg.Length)

func (l layer) Plot(c draw.Canvas, p *plot.Plot) {
	x, y := p.Transforms(&c)
	l(c, x, y)
}
