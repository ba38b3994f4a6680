package plots

import (
	"errors"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/surgeplan/surgeplan/internal/units"
)

// Stack is the parts of a whole over time, one on top of another and against a limit, in bins of Step seconds.
type Stack struct {
	Heading
	Step, Span float64
	Origin     string // what the time is counted from
	YLabel     string
	Layers     []StackLayer // from the bottom up
	Line       StackLayer   // drawn over them, if it has values
	Limit      float64      // zero for none
	LimitName  string
	Marks      [][2]float64 // the start and end of each stretch to shade
	MarkName   string
}

// StackLayer has a value for each bin.
type StackLayer struct {
	Name   string
	Values []float64
	Colour Colour // Neutral is grey
}

// tops returns the height of each layer's upper edge.
func (s Stack) tops() (tops [][]float64) {
	for i, l := range s.Layers {
		tops = append(tops, slices.Clone(l.Values))
		for bin := range l.Values {
			if i > 0 {
				tops[i][bin] += tops[i-1][bin]
			}
		}
	}
	return tops
}

// Draw renders the chart.
func (s Stack) Draw() (Images, error) {
	uneven := func(l StackLayer) bool { return len(l.Values) == 0 || len(l.Values) != len(s.Layers[0].Values) }
	if len(s.Layers) == 0 || slices.ContainsFunc(s.Layers, uneven) || !(s.Step > 0 && s.Span > 0) {
		return Images{}, errors.New("plots: a stack needs a step, a span, and as many values in each layer")
	}
	unit, name := TimeUnit(s.Span)
	p := newPlot(name+" from "+s.Origin, s.YLabel)
	line := draw.LineStyle{Color: ink, Width: 0.5}
	limit := draw.LineStyle{Color: ink, Width: 1.4, Dashes: []vg.Length{6, 3}}
	var keys []key
	for i, l := range s.Layers {
		fill := paler(lineColour(l.Colour.or(i)), 0.3)
		if l.Colour == Neutral {
			fill = paler(grey, 0.6)
		}
		keys = append(keys, swatch(l.Name, fill))
	}
	if s.Limit > 0 {
		keys = append(keys, key{name: s.LimitName, LineStyle: limit})
	}
	if s.Line.Values != nil {
		keys = append(keys, key{name: s.Line.Name, LineStyle: line})
	}
	if len(s.Marks) > 0 {
		keys = append(keys, swatch(s.MarkName, spikeShade))
	}
	tops := s.tops()
	p.Add(shades(s.Marks, s.Span, unit), grid(nil, faint), layer(func(c draw.Canvas, x, y func(float64) vg.Length) {
		b := bins{step: s.Step, span: s.Span, unit: unit, x: x, y: y}
		for i, top := range slices.Backward(tops) {
			b.fill(c, keys[i].Color, top)
		}
		b.stroke(c, line, s.Line.Values)
		if s.Limit > 0 {
			c.StrokeLine2(limit, c.Min.X, y(s.Limit), c.Max.X, y(s.Limit))
		}
	}))
	p.X.Min, p.X.Max = 0, s.Span/unit
	p.Y.Min, p.Y.Max = 0, 1.08*max(1, s.Limit, slices.Max(slices.Concat(tops[len(tops)-1], s.Line.Values)))
	p.Y.Tick.Marker = roundTicks{write: units.Number, least: 1}
	return render(s.Heading, keys, 290, p)
}

// Data returns what is drawn.
func (s Stack) Data() Table {
	columns := slices.Clone(s.Layers)
	if s.Line.Values != nil {
		columns = append(columns, s.Line)
	}
	header := []any{"start_seconds"}
	for _, l := range columns {
		header = append(header, l.Name)
	}
	if s.Limit > 0 {
		header = append(header, s.LimitName)
	}
	table := Table{header}
	for bin := 0; len(columns) > 0 && bin < len(columns[0].Values); bin++ {
		row := []any{float64(bin) * s.Step}
		for _, l := range columns {
			row = append(row, l.Values[bin])
		}
		if s.Limit > 0 {
			row = append(row, s.Limit)
		}
		table = append(table, row)
	}
	return table
}
