package plots

import (
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// caption is the text of a row, in a chart that has a bar at each of 0, -1, -2 and so on.
// The label is left of the bar and the note right of it, but in a narrow chart both are above it.
type caption struct{ label, note string }

func (h Heading) drawNote(c draw.Canvas, at vg.Point, note string) {
	if !h.narrow() {
		s := style(10, ink)
		s.YAlign = text.YCenter
		c.FillText(s, at, note)
	}
}

// roomForNotes is the factor by which an axis must pass the longest bar.
func (h Heading) roomForNotes(factor float64) float64 {
	if h.narrow() {
		return 1.05
	}
	return factor
}

// renderRows gives the labels up to a share of the width.
func renderRows(h Heading, keys []key, rows []caption, share vg.Length, p *plot.Plot) (Images, error) {
	p.Y.Min, p.Y.Max = 0.4-float64(len(rows)), 0.6
	if !h.narrow() {
		var labels plot.ConstantTicks
		for i, row := range rows {
			label := fitName(p.Y.Tick.Label, row.label, h.width()*share)
			labels = append(labels, plot.Tick{Value: float64(-i), Label: label})
		}
		p.Y.Tick.Marker = labels
		return render(h, keys, vg.Length(45+27*len(rows)), p)
	}
	p.HideY()
	p.Y.Min, p.Y.Max = 0.7-float64(len(rows)), 0.7
	p.Add(layer(func(c draw.Canvas, _, y func(float64) vg.Length) {
		label, note, space := style(10.5, ink), style(10, grey), c.Max.X-c.Min.X
		for i, row := range rows {
			middle := y(float64(-i))
			c.FillText(label, vg.Point{X: c.Min.X, Y: middle + 37}, fitName(label, row.label, space))
			c.FillText(note, vg.Point{X: c.Min.X, Y: middle + 24}, fit(note, row.note, space))
		}
	}))
	return render(h, keys, vg.Length(40+56*len(rows)), p)
}
