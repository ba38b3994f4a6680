// Package units reads and writes durations, counts and shares as people do.
package units

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Lengths of time, in seconds.
const (
	Minute = 60.0
	Hour   = 60 * Minute
	Day    = 24 * Hour
	Week   = 7 * Day
	Year   = 8760 * Hour
)

// Longest bounds every duration and span. A longer one is a wrong unit or a stray timestamp.
const Longest = 10 * Year

var (
	durationPart = regexp.MustCompile(`^\s*(\d+\.?\d*|\.\d+)\s*([a-zµ]+)\s*`)
	unitSeconds  = map[string]float64{
		"us": 1e-6, "µs": 1e-6, "ms": 1e-3,
		"s": 1, "sec": 1, "secs": 1, "second": 1, "seconds": 1,
		"m": Minute, "min": Minute, "mins": Minute, "minute": Minute, "minutes": Minute,
		"h": Hour, "hr": Hour, "hour": Hour, "hours": Hour,
		"d": Day, "day": Day, "days": Day, "w": Week, "week": Week, "weeks": Week,
	}
)

// ParseDuration returns the seconds in text such as "50ms", "1h30m" or "7 days".
// Only zero may go without a unit.
func ParseDuration(text string) (float64, error) {
	rest := strings.ToLower(strings.TrimSpace(text))
	if strings.HasPrefix(rest, "-") {
		return 0, fmt.Errorf("%q is negative; a duration is zero or more", text)
	}
	if n, err := strconv.ParseFloat(rest, 64); err == nil {
		if n == 0 {
			return 0, nil
		}
		return 0, fmt.Errorf(`%s has no unit; write "%[1]ss" for seconds, or use ms, m, h or d`, rest)
	}
	total := 0.0
	for first := true; first || rest != ""; first = false {
		part := durationPart.FindStringSubmatch(rest)
		if part == nil || unitSeconds[part[2]] == 0 {
			return 0, fmt.Errorf(
				`%q is not a duration; write a number and a unit (ms, s, m, h or d), such as "90s"`, text)
		}
		n, _ := strconv.ParseFloat(part[1], 64) // the pattern admits only numbers
		total += n * unitSeconds[part[2]]
		rest = rest[len(part[0]):]
	}
	if total > Longest {
		return 0, fmt.Errorf("%q is over ten years; check the unit", text)
	}
	return math.Round(total*1e9) / 1e9, nil
}

// Exact writes seconds so that ParseDuration reads the same value back.
func Exact(seconds float64) string { return Plain(seconds) + "s" }

// ToDuration converts seconds for the standard library.
func ToDuration(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }

// Plain writes a number in full, with no exponent.
func Plain(x float64) string { return strconv.FormatFloat(x, 'f', -1, 64) }

// Duration rounds seconds for reading: "850 ms", "62 s", "28 min", "3.3 h", "7 days".
func Duration(seconds float64) string {
	switch {
	case seconds == 0:
		return "0 s"
	case seconds < 0.9995:
		return Plain(Round(seconds*1000, 3)) + " ms"
	case seconds < 2*Minute:
		return Plain(Round(seconds, 3)) + " s"
	case seconds < 2*Hour:
		return Plain(Round(seconds/Minute, 3)) + " min"
	case seconds < 2*Day:
		return Plain(math.Round(seconds/Hour*10)/10) + " h"
	}
	return Plain(math.Round(seconds/Day*10)/10) + " days"
}

// Round keeps the given number of significant digits.
func Round(x float64, digits int) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', digits, 64), 64)
	return rounded
}

// Count writes the nearest whole number with thousands separators.
func Count[N int | int32 | int64 | float64](n N) string {
	whole := math.Round(float64(n))
	digits := strconv.FormatFloat(math.Abs(whole), 'f', 0, 64)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	if whole < 0 {
		return "-" + digits
	}
	return digits
}

// Number writes three significant digits, or a whole count from 100 up.
func Number(x float64) string {
	if math.Abs(x) >= 100 {
		return Count(x)
	}
	return Plain(Round(x, 3))
}

// Share writes a fraction as a percentage with two significant digits, or from 100% as a whole number.
// It never rounds a part up to the whole.
func Share(fraction float64) string {
	if fraction >= 1 {
		return Plain(math.Round(100*fraction)) + "%"
	}
	digits := 2
	for Round(100*fraction, digits) >= 100 && digits < 15 {
		digits++
	}
	return Plain(Round(100*fraction, digits)) + "%"
}

// Attained writes a fraction as a percentage with two decimals. It rounds down,
// so that a near miss never reads as the target.
func Attained(fraction float64) string {
	return fmt.Sprintf("%.2f%%", math.Floor(fraction*1e4+1e-9)/100)
}

// Percent writes a fraction that the user gave, such as 0.999, in full.
func Percent(fraction float64) string { return Plain(Round(100*fraction, 12)) + "%" }

// Plural writes a count with its noun.
func Plural[N int | int64](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return Count(n) + " " + noun + "s"
}
