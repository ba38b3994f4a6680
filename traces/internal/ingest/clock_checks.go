package ingest

import (
	"bytes"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/input/table"
	"github.com/surgeplan/surgeplan/internal/request"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/traces/internal/stream"
)

// roundedEpoch is an epoch time as a spreadsheet shows it.
var roundedEpoch = regexp.MustCompile(`^\d([.,]\d{0,5})?[eE]\+?(0?9|1\d)$`)

// timestampChecks gathers what a file's numeric timestamps, taken together, say about their unit and their digits.
type timestampChecks struct {
	count     int
	mayBeDays bool // they could be a spreadsheet's day numbers
	sixDigits bool // they all have six digits and an exponent

	assumed          bool // nothing gave their unit, so they are read as seconds
	whole, thousands bool // they all are
	farthest         float64
	assumedSmall     bool // their format alone says that they are milliseconds
	fractions        bool // some of those are not whole
}

// What makes an assumed unit doubtful. These are rules of thumb.
const (
	minRows                        = 30        // fewer may look odd by chance
	busiest, busiestInMilliseconds = 1000, 100 // requests a second
	shortestInMilliseconds         = 10        // seconds
	mostDays                       = 31
)

func (c *timestampChecks) rate() float64 { return float64(c.count) / c.farthest }

func (c *timestampChecks) see(cell []byte, at float64) {
	c.count++
	c.mayBeDays = c.mayBeDays && math.Abs(at) <= 366 // a year of day numbers would pass for six minutes of seconds
	c.sixDigits = c.sixDigits && roundedEpoch.Match(cell)
	if c.assumed {
		c.whole = c.whole && at == math.Trunc(at)
		c.thousands = c.thousands && c.whole && int64(at)%1000 == 0
	}
	c.farthest = max(c.farthest, math.Abs(at))
	if c.assumedSmall && bytes.IndexByte(cell, '.') >= 0 && !bytes.HasSuffix(cell, []byte(".0")) {
		c.fractions = true
	}
}

func (c *timestampChecks) finish(rows *table.Reader, line int) {
	if c.mayBeDays {
		rows.FailAt(line, diag.AmbiguousFile,
			`the timestamps may be seconds or a spreadsheet's day numbers; set time_unit = "s" or "d"%s`,
			flag("--time-unit"))
	}
	if c.fractions && c.count >= minRows && (c.farthest < units.Minute || c.rate() > busiestInMilliseconds) {
		rows.FailAt(line, diag.AmbiguousFile, "this format's times are milliseconds, but these "+
			`have fractions, and would span only %s; set time_unit = "s" or "ms"%s`,
			units.Duration(c.farthest), flag("--time-unit"))
	}
	if days := c.farthest * 1000 / units.Day; c.assumedSmall && c.count >= minRows && isWholeDays(days) {
		rows.FailAt(line, diag.AmbiguousFile, "this format's times are milliseconds, but as "+
			`seconds these would span just %s; set time_unit = "s" or "ms"%s`,
			units.Plural(int(math.Round(days)), "day"), flag("--time-unit"))
	}
	if c.sixDigits && c.count > 1 {
		rows.FailAt(line, diag.BadTimestamps, "the timestamps have lost all but six digits, as when a spreadsheet "+
			"saves 1.77245E+12; export the file again, or format the column as a whole number before saving")
	}
}

func isWholeDays(days float64) bool {
	return days > 0.5 && days < mostDays && math.Abs(days-math.Round(days)) < 0.005
}

// mayBeMilliseconds reports whether times that were read as seconds look like a smaller unit's:
// all thousands, or in a log all whole or over a minute apart on average.
func (c *timestampChecks) mayBeMilliseconds(isLog bool) bool {
	sparse := c.farthest > units.Minute*float64(c.count)
	return c.assumed && c.count >= minRows && (c.thousands || isLog && (c.whole || sparse))
}

// doubt says what speaks against the unit that a log's times were assumed to have, or nothing.
// Too small a unit packs a week of requests into minutes.
func (c *timestampChecks) doubt(unit float64) string {
	rate := c.rate()
	switch {
	case c.count < minRows || c.farthest == 0:
	case rate > busiest, unit < 1 && (rate > busiestInMilliseconds || c.farthest < shortestInMilliseconds):
		return fmt.Sprintf("That packs %s into %s.", units.Plural(c.count, "request"), units.Duration(c.farthest))
	case c.fractions:
		return "They have fractions, as seconds do."
	}
	return ""
}

// The evidence that a log's times are rounded. The thresholds are rules of thumb.
const (
	minInstants, maxInstants = 30, 5000 // distinct times to judge by
	minPerInstant            = 1.2      // requests, on average
	minGrid                  = 0.1      // seconds; anything finer does no harm
	suspectPerInstant        = 3        // from which bursts get a warning although no grid shows
)

// setGrid finds the step to which a log's times were rounded, unless it is given.
func (t *Traffic) setGrid(given string) error {
	if given != "" {
		t.Step, _ = units.ParseDuration(given) // checked with the options
		return nil
	}
	grid, perInstant, err := findGrid(t.Log.Requests)
	t.Step = grid
	if grid > 0 {
		t.warn(diag.RoundedTimes, "The times are rounded to %s, so the requests of each step are spread over it. "+
			`If they really came at once, set grid = "0s"%s.`, units.Duration(grid), flag("--grid"))
	} else if perInstant >= suspectPerInstant && t.Log.Span > 0 {
		t.warn(diag.RoundedTimes, "On average %s requests share each timestamp and arrive at one instant. "+
			`If the times were rounded, these bursts are false; set the step as grid = "1s"%s.`,
			units.Number(perInstant), flag("--grid"))
	}
	return err
}

// findGrid returns the step, or zero, and how many requests share a time on average.
func findGrid(log stream.Stream) (grid, perInstant float64, err error) {
	steps := map[float64]int{}
	sizes := map[int]bool{} // of the groups that share a time
	var requests, instants, size int
	var last float64
	err = log.While(func(r request.Request) bool {
		if r.At != last && requests > 0 {
			steps[units.Round(r.At-last, 2)]++
			sizes[size] = true
			size = 0
			instants++
		}
		if instants == maxInstants {
			return false
		}
		requests++
		size++
		last = r.At
		return true
	})
	perInstant = float64(requests) / float64(instants+1)
	if instants < minInstants || perInstant < minPerInstant {
		return 0, perInstant, err
	}
	grid = slices.Min(slices.Collect(maps.Keys(steps)))
	isRare := 10*steps[grid] < 3*instants // under 30% of the steps
	// Equal batches at an odd interval are more likely a batch job than rounding.
	isBatchJob := len(sizes) == 1 && grid != 1 && grid != units.Minute
	if grid < minGrid || isRare || isBatchJob {
		return 0, perInstant, err
	}
	return grid, perInstant, err
}
