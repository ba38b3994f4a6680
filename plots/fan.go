package plots

import (
	"errors"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Fan is a forecast: a line through its middle values, in a shade from the low ones to the high ones.
type Fan struct {
	Heading
	XLabel, YLabel        string
	Currency              string // goes before each number on the Y axis
	Ticks                 []Tick // one for each value; those with no label are not marked
	Low, Middle, High     []float64
	MiddleName, RangeName string // without a RangeName there is no shade
	Colour                Colour
	Others                []Series // to compare with, at the same ticks
}

// fanHeight leaves a report's first page room for its text.
const fanHeight = 155

// Draw renders the chart.
func (f Fan) Draw() (Images, error) {
	n := len(f.Ticks)
	uneven := func(s Series) bool { return len(s.X) != n || len(s.Y) != n }
	if n == 0 || len(f.Low) != n || len(f.Middle) != n || len(f.High) != n || slices.ContainsFunc(f.Others, uneven) {
		return Images{}, errors.New("plots: a fan needs ticks, and for each a value in every series")
	}
	p := newPlot(f.XLabel, f.YLabel)
	p.Add(grid(nil, faint))
	var keys []key
	if f.RangeName != "" {
		keys = append(keys, swatch(f.RangeName, paler(lineColour(f.Colour.or(0)), 0.65)))
		p.Add(f.shade(keys[0]))
	}
	middle := Series{Name: f.MiddleName, Y: f.Middle, Colour: f.Colour}
	for _, t := range f.Ticks {
		middle.X = append(middle.X, t.At)
	}
	values := slices.Clone(f.High)
	for i, s := range slices.Concat([]Series{middle}, f.Others) {
		k := keyFor(s, i)
		keys = append(keys, k)
		values = append(values, s.Y...)
		p.Add(s.layer(k.LineStyle))
	}
	setRange(&p.Y, values, false)
	p.Y.Tick.Marker = roundTicks{write: func(y float64) string { return f.Currency + short(y) }}
	marked := slices.DeleteFunc(slices.Clone(f.Ticks), func(t Tick) bool { return t.Label == "" })
	Panel{XTicks: marked}.setXTicks(&p.X)
	p.X.Min, p.X.Max = min(p.X.Min, f.Ticks[0].At), max(p.X.Max, f.Ticks[n-1].At)
	return render(f.Heading, keys, fanHeight, p)
}

func (f Fan) shade(k key) layer {
	return func(c draw.Canvas, x, y func(float64) vg.Length) {
		var outline []vg.Point
		for i, t := range f.Ticks {
			outline = append(outline, vg.Point{X: x(t.At), Y: y(f.High[i])})
		}
		for i, t := range slices.Backward(f.Ticks) {
			outline = append(outline, vg.Point{X: x(t.At), Y: y(f.Low[i])})
		}
		c.FillPolygon(k.Color, outline)
	}
}

// Data returns what is drawn.
func (f Fan) Data() Table {
	table := Table{{"x", "label", "low", "middle", "high"}}
	for _, s := range f.Others {
		table[0] = append(table[0], s.Name)
	}
	for i, t := range f.Ticks {
		row := []any{t.At, t.Label, f.Low[i], f.Middle[i], f.High[i]}
		for _, s := range f.Others {
			row = append(row, s.Y[i])
		}
		table = append(table, row)
	}
	return table
}
