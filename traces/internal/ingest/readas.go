package ingest

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/units"
)

// This file says how a file was read, so that a wrong guess can be seen.

var unitNames = map[string]string{
	"ns": "nanoseconds", "us": "microseconds", "ms": "milliseconds", "s": "seconds", "m": "minutes", "h": "hours",
	"d": "days",
}

func (t *Traffic) readAs(about diag.Topic, format string, args ...any) {
	t.ReadAs.Add(diag.Decision{About: about, As: fmt.Sprintf(format, args...)})
}

func (s *scan) readAs(about diag.Topic, format string, args ...any) {
	s.decisions.Add(diag.Decision{About: about, As: fmt.Sprintf(format, args...)})
}

// named joins the titles of some columns, leaving out those that the file lacks.
func (f *fileScan) named(columns ...int) string {
	const mostNamed = 4
	columns = slices.DeleteFunc(slices.Clone(columns), func(i int) bool { return i < 0 })
	if len(columns) > mostNamed {
		return fmt.Sprintf("%d columns", len(columns))
	}
	var names []string
	for _, column := range columns {
		names = append(names, cmp.Or(f.rows.origins[column], f.rows.Title(column))) // private headers have been hidden
	}
	return strings.Join(names, " + ")
}

func (f *fileScan) describeClock() {
	if c := f.clock; c.started {
		f.readAs(diag.AboutTime, "time from %s (%s)", f.named(c.column, c.hour, c.minute), c.describe())
	}
}

func (c *clock) describe() string {
	if !c.isDate {
		return c.describeUnit()
	}
	text := "dates"
	switch {
	case c.noDates:
		return "times of day"
	case c.orderUnknown && c.dates.DayFirst:
		text += ", day first"
	case c.orderUnknown:
		text += ", month first"
	}
	if c.hasZone {
		return text
	}
	return text + ", in " + cmp.Or(c.zone, time.UTC).String()
}

func (c *clock) describeUnit() string {
	var text string
	for unit, seconds := range unitSeconds {
		if seconds == c.unit {
			text = unitNames[unit]
		}
	}
	switch {
	case c.unitAssumed:
		return "taken for " + text
	case c.unit <= 1 && c.origin().whole >= year2001:
		return text + " since 1970"
	}
	return text
}

func (l *logReader) describe() {
	switch {
	case l.lessons.rowsAreRuns && l.sums.turns >= 0:
		l.readAs(diag.AboutRows, "a request for each of %s", l.named(l.sums.turns))
	case l.rows.rowName != "":
		l.readAs(diag.AboutRows, "a request for each %s", l.rows.rowName)
	default:
		l.readAs(diag.AboutRows, "one request a row")
	}
	l.describeClock()
	d := l.details
	switch {
	case l.total >= 0 && l.total == l.input:
		l.readAs(diag.AboutInput, "input from %s less the output", l.named(l.total))
	case l.hasCached:
		l.readAs(diag.AboutInput, "input from %s + the cache's tokens", l.named(l.input))
	case d.addedCached:
		l.readAs(diag.AboutInput, "input from %s + %s", l.named(l.input), l.named(d.cached[0]))
	case l.input >= 0:
		l.readAs(diag.AboutInput, "input from %s", l.named(l.input))
	}
	switch {
	case l.total >= 0 && l.total == l.output:
		l.readAs(diag.AboutOutput, "output from %s less the input", l.named(l.total))
	case d.addedRest:
		l.readAs(diag.AboutOutput, "output from %s + the rest of %s, as reasoning", l.named(l.output), l.named(d.total))
	case d.addedReasoning:
		l.readAs(diag.AboutOutput, "output from %s + reasoning tokens", l.named(l.output))
	case d.hasReasoning:
		l.readAs(diag.AboutOutput, "output from %s, reasoning included", l.named(l.output))
	case l.output >= 0:
		l.readAs(diag.AboutOutput, "output from %s", l.named(l.output))
	}
	if l.sizes.used > 0 {
		l.readAs(diag.AboutReuse, "prefix reuse from hash_ids of %d tokens", l.sizes.used)
	}
}

func (r *seriesReader) describe() {
	if len(r.units) == 0 {
		return
	}
	from := r.named(r.values...)
	switch unit := r.units[0]; {
	case r.isUsage && r.rows.totals.inTokens:
		r.readAs(diag.AboutRows, "totals of tokens, divided into requests")
	case unit.kind == countKind:
		r.readAs(diag.AboutRows, "a count of requests a row, from %s", from)
	case unit.kind == counterKind:
		r.readAs(diag.AboutRows, "a running total of requests, from %s", from)
	case unit.seconds == 1:
		r.readAs(diag.AboutRows, "requests a second, from %s", from)
	case unit.kind == rateKind:
		r.readAs(diag.AboutRows, "requests in %s, from %s", units.Duration(unit.seconds), from)
	}
	if r.labels != nil && !r.isUsage && !r.rows.decoder.isSeries {
		r.readAs(diag.AboutRows, "a series for each %s", r.named(r.labels...))
	}
	r.describeClock()
}
