package web

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/surgeplan/surgeplan/internal/units"
)

// parser turns what was typed into a key's value. A nil value leaves the key out. An error is shown beside the field.
type parser func(typed string) (any, error)

func parseText(typed string) (any, error) { return strings.ToValidUTF8(typed, "?"), nil }

func finite(typed string) (float64, bool) {
	x, err := strconv.ParseFloat(typed, 64)
	return x, err == nil && !math.IsNaN(x) && !math.IsInf(x, 0)
}

func parseNumber(typed string) (any, error) {
	if n, err := strconv.ParseInt(typed, 10, 64); err == nil {
		return n, nil
	}
	if x, ok := finite(typed); ok {
		return x, nil
	}
	return nil, fmt.Errorf("“%s” is not a number; type one such as 1200 or 2.5, with no unit or comma", typed)
}

// shareParser takes 99% or 0.99. It does not guess at 99, since a margin of 2 could be either.
func shareParser(most float64) parser {
	return func(typed string) (any, error) {
		digits, isPercent := strings.CutSuffix(typed, "%")
		x, ok := finite(strings.TrimSpace(digits))
		switch {
		case !ok:
			return nil, fmt.Errorf("“%s” is not a percentage; type one such as 95%%", typed)
		case isPercent:
			x = units.Round(x/100, 12)
		case x > 1 && x/100 <= most:
			return nil, fmt.Errorf("%s has no %% sign; did you mean %[1]s%%?", typed)
		}
		if x < 0 || x > most {
			return nil, fmt.Errorf("%s is out of range; type from 0%% to %s", typed, units.Percent(most))
		}
		return x, nil
	}
}

// durationParser suggests, for a bare number, the unit that brings it nearest to the usual seconds.
func durationParser(usual float64) parser {
	return func(typed string) (any, error) {
		_, err := units.ParseDuration(typed)
		x, isBare := finite(typed)
		switch {
		case err == nil:
			return typed, nil
		case isBare && x > 0:
			return nil, fmt.Errorf("%s has no unit; did you mean %[1]s%s?", typed, likelyUnit(x, usual))
		}
		return nil, err
	}
}

func likelyUnit(x, usual float64) string {
	seconds := map[string]float64{"ms": 0.001, "s": 1, "m": units.Minute, "h": units.Hour, "d": units.Day}
	distance := func(unit string) float64 { return math.Abs(math.Log(x * seconds[unit] / usual)) }
	nearer := func(a, b string) int { return cmp.Compare(distance(a), distance(b)) }
	return slices.MinFunc([]string{"ms", "s", "m", "h", "d"}, nearer)
}

// orNone lets a limit be taken away, which clearing its field does not do.
func orNone(parse parser) parser {
	return func(typed string) (any, error) {
		if strings.EqualFold(typed, "none") || strings.EqualFold(typed, noLimit) {
			return nil, nil
		}
		return parse(typed)
	}
}

// signed lets a share be negative.
func signed(parse parser) parser {
	return func(typed string) (any, error) {
		size, isNegative := strings.CutPrefix(typed, "-")
		value, err := parse(size)
		if x, ok := value.(float64); ok && isNegative {
			return -x, nil
		}
		return value, err
	}
}
