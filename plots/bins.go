package plots

import (
	"image/color"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A line is drawn strokePoints at a time,
// since the PNG rasteriser takes time in the square of a jagged path's length.
const strokePoints = 100

// bins places values that each hold for step seconds, on an axis whose unit is some seconds.
type bins struct {
	step, span, unit float64
	x, y             func(float64) vg.Length
}

func (b bins) outline(values []float64) (points []vg.Point) {
	for i, value := range values {
		if i > 0 && value == values[i-1] {
			points = points[:len(points)-1]
		} else {
			points = append(points, vg.Point{X: b.x(float64(i) * b.step / b.unit), Y: b.y(value)})
		}
		points = append(points, vg.Point{X: b.x(min(b.span, float64(i+1)*b.step) / b.unit), Y: b.y(value)})
	}
	return points
}

// fill paints from zero up to the values.
func (b bins) fill(c draw.Canvas, colour color.Color, values []float64) {
	c.FillPolygon(colour, append(b.outline(values), vg.Point{X: c.Max.X, Y: b.y(0)}, vg.Point{X: c.Min.X, Y: b.y(0)}))
}

func (b bins) stroke(c draw.Canvas, line draw.LineStyle, values []float64) {
	for points := b.outline(values); len(points) > 1; points = points[min(strokePoints, len(points))-1:] {
		c.StrokeLines(line, points[:min(strokePoints, len(points))])
	}
}

// shades marks stretches of a span, each by its start and end, over the whole height.
func shades(stretches [][2]float64, span, unit float64) layer {
	return func(c draw.Canvas, x, _ func(float64) vg.Length) {
		for _, s := range stretches {
			left, right := x(s[0]/unit), x(min(s[1], span)/unit)
			c.FillPolygon(spikeShade, box(left, c.Min.Y, max(right, left+0.5), c.Max.Y))
		}
	}
}
