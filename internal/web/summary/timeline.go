package summary

import (
	"fmt"
	"math"
	"slices"

	"github.com/surgeplan/surgeplan/internal/report/charts"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/internal/units"
)

// Timeline is a chart over time that the browser draws, so that a reader can read values off it and zoom in.
type Timeline struct {
	Key, Title, Subtitle string
	Unit                 string       // of the vertical axis
	MarkName             string       // what a shaded stretch is
	Marks                [][2]float64 // the start and end of each
	Worst                int          // among the Marks, if there are any

	clock  clock
	series func(from, to, step float64) []Series
}

// Series has a value for each bin of a Stretch.
type Series struct {
	Name   string    `json:"name"`
	Style  Style     `json:"style"`
	Colour string    `json:"colour,omitempty"`
	Values []float64 `json:"values"`
}

// Style is how a Series is drawn.
type Style string

// The styles.
const (
	Area   Style = "area" // on top of the areas before it
	Line   Style = "line"
	Limit  Style = "limit"
	Alarm  Style = "alarm"  // a mark above each bin in which it is not zero
	Hidden Style = "hidden" // it is only read out
)

const (
	ink   = "#1c2430"
	grey  = "#8b95a3"
	alarm = "#b3261e"
)

// Stretch is a part of a Timeline, in bins of Step seconds.
type Stretch struct {
	From    float64      `json:"from"`
	To      float64      `json:"to"`
	Span    float64      `json:"span"` // of the whole
	Step    float64      `json:"step"`
	Caption string       `json:"caption"`
	Times   []string     `json:"times"` // at which the bins start
	Ticks   []Tick       `json:"ticks"`
	Series  []Series     `json:"series"`
	Marks   [][2]float64 `json:"marks"`
}

// Between returns the stretch that holds two times, in up to about so many bins. Any numbers will do.
func (t *Timeline) Between(from, to float64, bins int) Stretch {
	const shortest, binsATick = 2 * units.Minute, 100
	span := t.clock.span
	if !(from < to) || from >= span || to <= 0 {
		from, to = 0, span
	}
	from = max(0, min(from, span-shortest))
	to = min(span, max(to, from+shortest))
	step := roundStep((to - from) / float64(bins))
	from = math.Floor(from/step) * step
	to = min(span, math.Ceil(to/step)*step)
	s := Stretch{
		From: from, To: to, Span: span, Step: step, Marks: t.Marks,
		Series: t.series(from, to, step), Ticks: t.clock.ticks(from, to, max(4, bins/binsATick)),
	}
	s.Caption = fmt.Sprintf("%s to %s%s. Each value is for %s.",
		t.clock.moment(from, step), t.clock.moment(to, step), t.clock.zone(), units.Duration(step))
	for at := from; at < to; at += step {
		s.Times = append(s.Times, t.clock.moment(at, step))
	}
	for _, one := range s.Series {
		for i, value := range one.Values {
			one.Values[i] = math.Round(100*value) / 100
		}
	}
	return s
}

// roundStep returns the shortest round time of at least some seconds. Each is a multiple of stats.MissStep.
func roundStep(seconds float64) float64 {
	const minute, hour = units.Minute, units.Hour
	steps := []float64{
		stats.MissStep, 30, minute, 2 * minute, 5 * minute, 10 * minute, 15 * minute, 30 * minute,
		hour, 2 * hour, 3 * hour, 6 * hour, 12 * hour,
	}
	if i, _ := slices.BinarySearch(steps, seconds); i < len(steps) {
		return steps[i]
	}
	return units.Day * math.Ceil(seconds/units.Day)
}

func (s *Summary) timeline(group string, t *Timeline) *Timeline {
	t.Key = group + "/" + t.Key
	s.Timelines[t.Key] = t
	return t
}

// fleetTimeline has a row's replicas against its demand. The row may be one pool of a split deployment.
func fleetTimeline(r *results.Row) *Timeline {
	w := r.Workload
	t := &Timeline{
		Key: "replicas", Title: "Replicas and demand of " + r.Label(), Unit: "Replicas", MarkName: "spike",
		Subtitle: "Demand is the replicas that the traffic would keep at their sustained rate.",
		clock:    clock{start: w.Start, span: r.Run.Span},
	}
	if role := r.Role.String(); role != "" {
		t.Key = role
		t.Title = fmt.Sprintf("The %s pool of %s with %s", role, w.Rows[0].Engine.Name, r.Strategy.Name)
	}
	worst := r.Zoom().Spike
	for i, spike := range w.Spikes {
		t.Marks = append(t.Marks, [2]float64{spike.Start, spike.End})
		if spike.Start == worst.Start {
			t.Worst = i
		}
	}
	t.series = func(from, to, step float64) []Series {
		window := r.Window(from, to, step)
		all := []Series{
			{"ready", Area, charts.RowColour(r).Hex(), window.Ready},
			{"starting or draining", Area, grey, window.NotReady},
			{"demand", Line, ink, window.Demand},
			{"requests a second", Hidden, "", window.Requests},
			{"requests that missed the SLO", Alarm, alarm, window.Missed},
		}
		return slices.DeleteFunc(all, func(s Series) bool { return s.Values == nil || s.Style == Alarm && r.Estimated })
	}
	return t
}
