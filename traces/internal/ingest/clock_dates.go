package ingest

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"time"
	_ "time/tzdata" // zones must work on a machine without them

	"github.com/surgeplan/surgeplan/internal/diag"
)

var (
	zoneInWords = regexp.MustCompile(` \([^()]*\)$`)                                         // JavaScript's
	yearLast    = regexp.MustCompile(`^(\w{3} \w{3} +\d\d?) (\d\d:[\d:.]+)( \S+)? (\d{4})$`) // the date command's
	compactDate = regexp.MustCompile(`^(20\d\d)(\d\d)(\d\d)[ _T-](\d\d)(\d\d)(\d\d)`)
	zoneLetters = regexp.MustCompile(` [A-Z]{2,4}T$`)
	endsInZone  = regexp.MustCompile(`(?i)(Z|UTC|GMT|:\d\d(\.\d+)? ?[+-]\d\d:?(\d\d)?)$`)
	timeOfDay   = regexp.MustCompile(`^\d\d?:\d\d`)
	clockOnly   = regexp.MustCompile(`^(?i)\d\d?:\d\d:\d\d([.,]\d+)?( ?[ap]m)?$`)

	// zoneOffsets lacks the names that several zones share, such as CST, IST and BST.
	zoneOffsets = map[string]string{
		"PST": "-08", "PDT": "-07", "MST": "-07", "MDT": "-06", "CDT": "-05", "EST": "-05", "EDT": "-04", "GMT": "+00",
		"WET": "+00", "WEST": "+01", "CET": "+01", "CEST": "+02", "EET": "+02", "EEST": "+03", "SGT": "+08",
		"HKT": "+08", "JST": "+09", "KST": "+09", "AEST": "+10", "AEDT": "+11", "NZST": "+12", "NZDT": "+13",
	}
)

// parseDate returns nanoseconds since 1970.
func (c *clock) parseDate(cell []byte) (int64, bool) {
	if c.noDates {
		return c.parseTimeOfDay(cell)
	}
	nanoseconds, ok := c.dates.Parse(cell)
	if !ok {
		cell = c.normalize(cell)
		nanoseconds, ok = c.dates.Parse(cell)
	}
	if !ok || c.zone == nil || endsInZone.Match(cell) {
		return nanoseconds, ok
	}
	c.previous = c.fromWallClock(nanoseconds)
	return c.previous, true
}

// fromWallClock tries the zone's offsets of the day before and of the day after. When the clocks go back both fit,
// for an hour comes twice: it is the second time once the rows have gone past the first.
func (c *clock) fromWallClock(wall int64) int64 {
	const day, maxDisorder = int64(24 * time.Hour), int64(5 * time.Minute)
	offsetAt := func(instant int64) int64 {
		_, seconds := time.Unix(0, instant).In(c.zone).Zone()
		return int64(seconds) * 1e9
	}
	fits := func(instant int64) bool { return instant+offsetAt(instant) == wall }
	first, second := wall-offsetAt(wall-day), wall-offsetAt(wall+day)
	passed := first < c.previous-maxDisorder || first == c.previous && c.distinct
	if first != second && fits(second) && (passed || !fits(first)) {
		return second
	}
	return first
}

// normalize rewrites a date of Kibana, JavaScript or the date command, a compact one, or one with a zone's letters.
func (c *clock) normalize(cell []byte) []byte {
	cell = bytes.Replace(zoneInWords.ReplaceAll(cell, nil), []byte(" @ "), []byte(" "), 1)
	cell = yearLast.ReplaceAll(cell, []byte("$1 $4 $2$3"))
	cell = compactDate.ReplaceAll(cell, []byte("$1-$2-$3 $4:$5:$6"))
	letters := zoneLetters.Find(cell)
	if letters == nil {
		return cell
	}
	wall := cell[:len(cell)-len(letters)]
	if offset, known := zoneOffsets[string(letters[1:])]; known {
		return append(wall, offset+":00"...)
	}
	if _, isDate := c.dates.Parse(wall); isDate && c.zone == nil {
		c.rows.Fail(diag.AmbiguousFile,
			`the letters after the time may stand for several zones; set time_zone, such as "America/Chicago"%s`,
			flag("--time-zone"))
	}
	return wall
}

// joinParts puts together a time that is spread over columns for the date, the hour and the minute.
func (c *clock) joinParts(cell []byte) []byte {
	midnight := []byte(" 00:00:00.000") // as a workbook's dates end
	if timeOfDay.Match(cell) {
		return slices.Concat(bytes.TrimSuffix(c.rows.Cell(c.day), midnight), []byte(" "), cell)
	}
	date := bytes.TrimSuffix(cell, midnight)
	if c.hour < 0 || bytes.ContainsRune(date, ':') || leadingDigits(date) == len(date) {
		return cell
	}
	hour := c.rows.Cell(c.hour)
	if !timeOfDay.Match(hour) {
		hours, minutes := c.rows.Whole(c.hour, 23), int64(0)
		if c.minute >= 0 {
			minutes = c.rows.Whole(c.minute, 59)
		}
		hour = fmt.Appendf(nil, "%02d:%02d:00", hours, minutes)
	}
	return slices.Concat(date, []byte(" "), hour)
}

// parseTimeOfDay reads a time without a date.
// The day changes where a row is within an hour of the one above, across midnight.
func (c *clock) parseTimeOfDay(cell []byte) (int64, bool) {
	const hour, day = int64(time.Hour), int64(24 * time.Hour)
	at, ok := c.dates.Parse(append([]byte("1970-01-01 "), cell...))
	if !ok {
		return c.previous, false
	}
	if !c.started {
		c.previous = at + 1000*day // so that rows in reverse order stay above zero
		return c.previous, true
	}
	at += c.previous / day * day
	switch {
	case c.previous-at >= day-hour:
		at += day
	case at-c.previous >= day-hour:
		at -= day
	case c.previous-at > hour:
		c.rows.Fail(diag.BadTimestamps,
			"the time goes back by over an hour, and no date says whether that is the next day; add the dates")
	}
	c.previous = at
	return at, true
}
