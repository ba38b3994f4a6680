package plots

import (
	"errors"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Ranges is a range of values for each choice, with a dot at its middle.
type Ranges struct {
	Heading
	XLabel   string
	Currency string  // goes before each number on the axis
	Ranges   []Range // from the top down
}

// Range is one choice.
type Range struct {
	Label, Note       string // left and right of the range
	Low, Middle, High float64
	Faded             bool // for a choice that is ruled out
	Colour            Colour
}

// Draw renders the chart.
func (c Ranges) Draw() (Images, error) {
	if len(c.Ranges) == 0 {
		return Images{}, errors.New("plots: a chart of ranges needs one")
	}
	p := newPlot(c.XLabel, "")
	var captions []caption
	highest := 1.0
	for _, r := range c.Ranges {
		captions = append(captions, caption{r.Label, r.Note})
		highest = max(highest, r.High)
	}
	p.Add(grid(faint, nil), layer(func(canvas draw.Canvas, x, y func(float64) vg.Length) {
		for i, r := range c.Ranges {
			middle, colour := y(float64(-i)), lineColour(r.Colour.or(0))
			if r.Faded {
				colour = paler(colour, 0.6)
			}
			canvas.FillPolygon(paler(colour, 0.55), box(x(r.Low), middle-7, x(r.High), middle+7))
			drawDot(canvas, colour, 4.5, vg.Point{X: x(r.Middle), Y: middle})
			c.drawNote(canvas, vg.Point{X: x(r.High) + 9, Y: middle}, r.Note)
		}
	}))
	p.X.Min, p.X.Max = 0, highest*c.roomForNotes(1.75)
	p.X.Tick.Marker = roundTicks{write: func(x float64) string { return c.Currency + short(x) }}
	p.Y.Tick.Length = 0
	return renderRows(c.Heading, nil, captions, 0.3, p)
}

// Data returns what is drawn.
func (c Ranges) Data() Table {
	t := Table{{"range", "note", "low", "middle", "high"}}
	for _, r := range c.Ranges {
		t = append(t, []any{r.Label, r.Note, r.Low, r.Middle, r.High})
	}
	return t
}
