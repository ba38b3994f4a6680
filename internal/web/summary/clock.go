package summary

import (
	"fmt"
	"math"
	"time"

	"github.com/surgeplan/surgeplan/internal/units"
)

// clock words the seconds of a timeline: as dates if the traffic has them, and otherwise by the day.
type clock struct {
	start time.Time // zero without dates
	span  float64
}

// Tick is a mark on the axis of time.
type Tick struct {
	At    float64 `json:"at"`
	Label string  `json:"label"`
}

func (c clock) at(seconds float64) time.Time { return c.start.Add(units.ToDuration(seconds)).UTC() }

func (c clock) zone() string {
	if c.start.IsZero() {
		return ", counted from the start"
	}
	return " UTC"
}

func (c clock) day(seconds float64) string {
	if c.start.IsZero() {
		return fmt.Sprint("Day ", int(seconds/units.Day)+1)
	}
	return c.at(seconds).Format("Mon 2 Jan")
}

// timeOfDay has seconds only if a step is shorter than a minute.
func (c clock) timeOfDay(seconds, step float64) string {
	if step < units.Minute {
		return c.at(seconds).Format("15:04:05")
	}
	return c.at(seconds).Format("15:04")
}

func (c clock) moment(seconds, step float64) string {
	if c.start.IsZero() && c.span < units.Day {
		return c.timeOfDay(seconds, step)
	}
	return c.day(seconds) + ", " + c.timeOfDay(seconds, step)
}

// ticks marks up to so many round times. Midnight has the name of its day.
func (c clock) ticks(from, to float64, most int) (ticks []Tick) {
	step := roundStep((to - from) / float64(most))
	intoDay := c.start.Sub(c.start.Truncate(24 * time.Hour)).Seconds()
	for round := math.Ceil((from+intoDay)/step) * step; round-intoDay < to; round += step {
		at := round - intoDay
		label := c.timeOfDay(at, step)
		if math.Mod(round, units.Day) == 0 && c.span >= units.Day {
			label = c.day(at)
		}
		ticks = append(ticks, Tick{at, label})
	}
	return ticks
}
