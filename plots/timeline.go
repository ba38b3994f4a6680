package plots

import (
	"cmp"
	"errors"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/surgeplan/surgeplan/internal/units"
)

// Past denseBins, a noisy line of demand would hide the fleet behind it.
const denseBins = 600

// Timeline is a fleet against its demand, all in replicas, in bins of Step seconds.
type Timeline struct {
	Heading
	Step, Span    float64
	Ready, Billed []float64
	Demand        []float64    // nil if it cannot be put in replicas
	Spikes        [][2]float64 // start and end, from the first bin
	Colour        Colour
	Origin        string // what the time is counted from; the start, if empty
	NotReady      string // the legend's name for Billed less Ready, if it is not the usual
}

// Draw renders the chart.
func (t Timeline) Draw() (Images, error) {
	if len(t.Ready) == 0 || len(t.Billed) != len(t.Ready) || !(t.Step > 0 && t.Span > 0) {
		return Images{}, errors.New("plots: a timeline needs a step, a span, and as many billed values as ready ones")
	}
	unit, name := TimeUnit(t.Span)
	p := newPlot(name+" from "+cmp.Or(t.Origin, "the start"), "Replicas")
	ready := paler(lineColour(t.Colour.or(0)), 0.5)
	demand := draw.LineStyle{Color: ink, Width: 0.7}
	notReady := cmp.Or(t.NotReady, "billed but not ready (starting, draining or stranded)")
	keys := []key{swatch("ready", ready), swatch(notReady, grey)}
	if len(t.Demand) > denseBins {
		demand.Width = 0.25
	}
	if t.Demand != nil {
		keys = slices.Insert(keys, 0, key{name: "demand, at the sustained rate", LineStyle: demand})
	}
	if len(t.Spikes) > 0 {
		keys = append(keys, swatch("spike", spikeShade))
	}
	p.Add(shades(t.Spikes, t.Span, unit), grid(nil, faint), layer(func(c draw.Canvas, x, y func(float64) vg.Length) {
		b := bins{step: t.Step, span: t.Span, unit: unit, x: x, y: y}
		b.fill(c, grey, t.Billed)
		b.fill(c, ready, t.Ready)
		b.stroke(c, demand, t.Demand)
	}))
	p.X.Min, p.X.Max = 0, t.Span/unit
	p.Y.Min, p.Y.Max = 0, 1.08*max(1, slices.Max(slices.Concat(t.Billed, t.Demand)))
	p.Y.Tick.Marker = roundTicks{write: units.Number, least: 1}
	return render(t.Heading, keys, 290, p)
}

// Data returns what is drawn.
func (t Timeline) Data() Table {
	table := Table{{"start_seconds", "demand_replicas", "ready_replicas", "billed_replicas", "in_spike"}}
	for i := range min(len(t.Ready), len(t.Billed)) {
		start := float64(i) * t.Step
		row := []any{start, nil, t.Ready[i], t.Billed[i], "no"}
		if i < len(t.Demand) {
			row[1] = t.Demand[i]
		}
		if slices.ContainsFunc(t.Spikes, func(s [2]float64) bool { return s[0] < start+t.Step && s[1] > start }) {
			row[4] = "yes"
		}
		table = append(table, row)
	}
	return table
}
