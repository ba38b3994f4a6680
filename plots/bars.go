package plots

import (
	"errors"
	"image/color"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// Bars is a bar for each choice, split into the same parts.
type Bars struct {
	Heading
	XLabel    string
	Currency  string // goes before each number on the axis
	PartNames []string
	Bars      []Bar // from the top down
}

// Bar is one choice.
type Bar struct {
	Label, Note string // left and right of the bar
	Parts       []float64
	Faded       bool   // for a choice that is ruled out
	Colour      Colour // of a mark beside the label, if any
}

// Draw renders the chart.
func (c Bars) Draw() (Images, error) {
	p := newPlot(c.XLabel, "")
	var captions []caption
	var longest float64
	shown := make([]bool, len(c.PartNames))
	for _, bar := range c.Bars {
		if len(bar.Parts) != len(c.PartNames) {
			return Images{}, errors.New("plots: each bar needs a value for each part")
		}
		captions = append(captions, caption{bar.Label, bar.Note})
		total := 0.0
		for part, size := range bar.Parts {
			total += size
			shown[part] = shown[part] || size > 0
		}
		longest = max(longest, total)
	}
	var keys []key
	for part, name := range c.PartNames {
		if shown[part] && len(c.PartNames) > 1 {
			keys = append(keys, swatch(name, partColour(part)))
		}
	}
	p.Add(grid(faint, nil), layer(func(canvas draw.Canvas, x, y func(float64) vg.Length) {
		for i, bar := range c.Bars {
			middle, sum := y(float64(-i)), 0.0
			for part, size := range bar.Parts {
				colour := partColour(part)
				if bar.Faded {
					colour = paler(colour, 0.6)
				}
				canvas.FillPolygon(colour, box(x(sum), middle-10, x(sum+size), middle+10))
				sum += size
			}
			if bar.Colour > 0 {
				drawDot(canvas, lineColour(bar.Colour.or(0)), 4, vg.Point{X: x(0) - 9, Y: middle})
			}
			c.drawNote(canvas, vg.Point{X: x(sum) + 6, Y: middle}, bar.Note)
		}
	}))
	p.X.Min, p.X.Max = 0, max(longest, 1)*c.roomForNotes(1.55)
	p.X.Tick.Marker = roundTicks{write: func(x float64) string { return c.Currency + short(x) }}
	p.Y.Tick.Length, p.Y.Tick.Color = 15, color.Transparent // a gap for the marks
	return renderRows(c.Heading, keys, captions, 0.36, p)
}

// Data returns what is drawn.
func (c Bars) Data() Table {
	t := Table{{"bar", "note"}}
	for _, name := range c.PartNames {
		t[0] = append(t[0], name)
	}
	for _, bar := range c.Bars {
		row := []any{bar.Label, bar.Note}
		for _, part := range bar.Parts {
			row = append(row, part)
		}
		t = append(t, row)
	}
	return t
}
