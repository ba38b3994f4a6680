package plots

import (
	"fmt"
	"image/color"

	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/surgeplan/surgeplan/internal/units"
)

// CatchUp is the tokens that new replicas have delivered, against the time since they were asked for.
type CatchUp struct {
	Heading
	YLabel     string
	Ramps      []Ramp
	Breakevens []Crossing
	MeanSpike  float64 // seconds; zero if there are no spikes
}

// Ramp delivers nothing until Start, and then Rate a second.
type Ramp struct {
	Name        string
	Start, Rate float64
}

// Crossing is where one ramp overtakes another.
type Crossing struct {
	Label           string
	Seconds, Tokens float64
}

// Draw renders the chart.
func (u CatchUp) Draw() (Images, error) {
	end, top := max(units.Minute, 1.3*u.MeanSpike), 1.0
	for _, r := range u.Ramps {
		end = max(end, 1.5*r.Start)
	}
	for _, b := range u.Breakevens {
		end = max(end, 1.3*b.Seconds)
	}
	unit, name := TimeUnit(end)
	p := newPlot(name+" after the scale-up", u.YLabel)
	dashes := [][]vg.Length{nil, {7, 3}, {2, 2}}
	var keys []key
	for i, r := range u.Ramps {
		top = max(top, r.Rate*(end-r.Start))
		line := draw.LineStyle{Color: lineColour(i), Width: 1.8, Dashes: dashes[i%len(dashes)]}
		keys = append(keys, key{name: r.Name, LineStyle: line})
	}
	if u.MeanSpike > 0 {
		keys = append(keys, swatch("mean spike, "+units.Duration(u.MeanSpike), spikeShade))
	}
	p.Add(layer(func(c draw.Canvas, x, _ func(float64) vg.Length) {
		c.FillPolygon(spikeShade, box(x(0), c.Min.Y, x(u.MeanSpike/unit), c.Max.Y))
	}), grid(nil, faint), layer(func(c draw.Canvas, x, y func(float64) vg.Length) {
		for i, r := range u.Ramps {
			c.StrokeLines(keys[i].LineStyle, []vg.Point{
				{X: x(0), Y: y(0)}, {X: x(r.Start / unit), Y: y(0)}, {X: x(end / unit), Y: y(r.Rate * (end - r.Start))},
			})
		}
		u.markBreakevens(c, func(b Crossing) vg.Point { return vg.Point{X: x(b.Seconds / unit), Y: y(b.Tokens)} })
	}))
	p.X.Min, p.X.Max = 0, end/unit
	p.Y.Min, p.Y.Max = 0, 1.05*top
	p.Y.Tick.Marker = roundTicks{write: short}
	return render(u.Heading, keys, 310, p)
}

// markBreakevens numbers each point and lists them in the top left corner, which the ramps leave empty.
func (u CatchUp) markBreakevens(c draw.Canvas, place func(Crossing) vg.Point) {
	number, label := style(9, color.White), style(10, ink)
	number.XAlign, number.YAlign = text.XCenter, text.YCenter
	label.YAlign = text.YCenter
	for i, b := range u.Breakevens {
		listed := vg.Point{X: c.Min.X + 16, Y: c.Max.Y - vg.Length(12+17*i)}
		for _, at := range []vg.Point{place(b), listed} {
			drawDot(c, ink, 6.5, at)
			c.FillText(number, at, fmt.Sprint(i+1))
		}
		words := fitName(label, b.Label, u.width()*0.55)
		if u.narrow() {
			words = fit(label, b.Label, u.width()*0.55)
		}
		c.FillText(label, listed.Add(vg.Point{X: 11}), words)
	}
}

// Data returns what is drawn.
func (u CatchUp) Data() Table {
	t := Table{{"name", "start_seconds", "tokens_per_second", "breakeven_seconds", "breakeven_tokens"}}
	for _, r := range u.Ramps {
		t = append(t, []any{r.Name, r.Start, r.Rate, nil, nil})
	}
	for _, b := range u.Breakevens {
		t = append(t, []any{b.Label, nil, nil, b.Seconds, b.Tokens})
	}
	return t
}
