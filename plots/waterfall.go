package plots

import (
	"errors"
	"image/color"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Waterfall leads from one total to another, by bars that each start where the last one ended.
type Waterfall struct {
	Heading
	XLabel   string
	Currency string          // goes before each number on the axis
	Steps    []WaterfallStep // from the top down
}

// WaterfallStep is a change, or a total, which is drawn from zero.
type WaterfallStep struct {
	Label, Note string // left and right of the bar
	Value       float64
	Total       bool
}

// ends returns where each bar starts and ends.
func (c Waterfall) ends() (all [][2]float64) {
	level := 0.0
	for _, s := range c.Steps {
		if s.Total {
			level = 0
		}
		all = append(all, [2]float64{level, level + s.Value})
		level += s.Value
	}
	return all
}

func (s WaterfallStep) colour() color.RGBA {
	switch {
	case s.Total:
		return blue
	case s.Value < 0:
		return green
	}
	return red
}

// Draw renders the chart.
func (c Waterfall) Draw() (Images, error) {
	if len(c.Steps) == 0 {
		return Images{}, errors.New("plots: a waterfall needs a step")
	}
	p := newPlot(c.XLabel, "")
	ends := c.ends()
	var captions []caption
	var low, high float64
	for i, s := range c.Steps {
		captions = append(captions, caption{s.Label, s.Note})
		low, high = min(low, ends[i][1]), max(high, ends[i][1])
	}
	p.Add(grid(faint, nil), layer(func(canvas draw.Canvas, x, y func(float64) vg.Length) {
		for i, s := range c.Steps {
			middle, end := y(float64(-i)), x(ends[i][1])
			left, right := min(x(ends[i][0]), end), max(x(ends[i][0]), end)
			if i+1 < len(c.Steps) && !c.narrow() {
				canvas.StrokeLine2(draw.LineStyle{Color: grey, Width: 0.5}, end, middle+10, end, y(float64(-i-1))-10)
			}
			canvas.FillPolygon(s.colour(), box(left, middle-10, right, middle+10))
			c.drawNote(canvas, vg.Point{X: right + 6, Y: middle}, s.Note)
		}
	}))
	p.X.Min, p.X.Max = low, high+0.2*max(high-low, 1) // room for the notes
	p.X.Tick.Marker = roundTicks{write: func(x float64) string { return c.Currency + short(x) }}
	p.Y.Tick.Color = color.Transparent
	return renderRows(c.Heading, c.keys(), captions, 0.36, p)
}

// keys names the colours that are drawn, if there are two to tell apart.
func (c Waterfall) keys() (all []key) {
	names := map[color.RGBA]string{blue: "total", red: "more", green: "less"}
	for _, colour := range []color.RGBA{blue, red, green} {
		if slices.ContainsFunc(c.Steps, func(s WaterfallStep) bool { return s.colour() == colour }) {
			all = append(all, swatch(names[colour], colour))
		}
	}
	if len(all) < 2 {
		return nil
	}
	return all
}

// Data returns what is drawn.
func (c Waterfall) Data() Table {
	t := Table{{"step", "amount", "running_total"}}
	for i, ends := range c.ends() {
		t = append(t, []any{c.Steps[i].Label, c.Steps[i].Value, ends[1]})
	}
	return t
}
