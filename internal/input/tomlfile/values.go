package tomlfile

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/input/table"
	"github.com/surgeplan/surgeplan/internal/units"
)

// Range is the values that a number may take. NaN is in none.
type Range struct {
	low, high float64
	open      bool // low itself is out
}

// Between admits low to high.
func Between(low, high float64) Range { return Range{low: low, high: high} }

// Positive admits anything above zero, up to high.
func Positive(high float64) Range { return Range{high: high, open: true} }

// Share admits 0 to 1.
var Share = Between(0, 1)

func (r Range) holds(x float64) bool { return x <= r.high && (x > r.low || x == r.low && !r.open) }

func (r Range) describe(write func(float64) string) string {
	if r.open {
		return fmt.Sprintf("above 0 and at most %s", write(r.high))
	}
	return fmt.Sprintf("from %s to %s", write(r.low), write(r.high))
}

func show(value any) string {
	switch v := value.(type) {
	case string:
		return fmt.Sprintf("%q", v)
	case map[string]any:
		return "a table"
	case []any, []map[string]any:
		return "a list"
	}
	return fmt.Sprint(value)
}

// Float returns a number within a range.
func (t *Table) Float(key string, fallback float64, r Range) float64 {
	t.note(Query{Key: key, Type: TypeNumber, Default: fallback, Range: &r})
	value, given := t.get(key)
	if !given {
		return fallback
	}
	var x float64
	switch v := value.(type) {
	case int64:
		x = float64(v)
	case float64:
		x = v
	default:
		t.Fail(key, "%s is not a number; write one %s, with no quotes or unit",
			show(value), r.describe(units.Plain))
		return fallback
	}
	switch {
	case r.holds(x):
		return x
	case r.high == 1 && r.holds(x/100):
		t.Fail(key, "%v is not a share from 0 to 1; for %[1]v%% write %v", x, units.Round(x/100, 12))
	case r.open && x <= 0 && r.high >= 1e6: // such a top only keeps sums finite, and would puzzle
		t.Fail(key, "%v is out of range; use a number above 0", value)
	default:
		t.Fail(key, "%v is out of range; use a number %s", value, r.describe(units.Plain))
	}
	return fallback
}

// list returns the items under a key, each as a table that holds it alone, so that the usual getters check it.
func (t *Table) list(key string, longest int) (items []*Table) {
	value, given := t.get(key)
	values, ok := value.([]any)
	if text, lone := value.(string); lone {
		values, ok = []any{text}, true
	}
	if given && (!ok || len(values) > longest) {
		t.Fail(key, "must be a list of up to %d values, in square brackets", longest)
		return nil
	}
	for _, item := range values {
		alone := *t
		alone.values = map[string]any{key: item}
		items = append(items, &alone)
	}
	return items
}

// Floats returns a list of numbers within a range.
func (t *Table) Floats(key string, longest int, r Range) (all []float64) {
	t.note(Query{Key: key, Type: TypeNumbers, Range: &r})
	for _, item := range t.list(key, longest) {
		all = append(all, item.Float(key, 0, r))
	}
	return all
}

// Strings returns a list of lines of text.
func (t *Table) Strings(key string, longest int) (all []string) {
	t.note(Query{Key: key, Type: TypeStrings})
	for _, item := range t.list(key, longest) {
		all = append(all, item.String(key, ""))
	}
	return all
}

// Int returns a whole number within a range.
func (t *Table) Int(key string, fallback int, r Range) int {
	t.note(Query{Key: key, Type: TypeInt, Default: float64(fallback), Range: &r})
	x := t.Float(key, float64(fallback), r)
	if x != math.Trunc(x) {
		t.Fail(key, "%v is not a whole number; round it", x)
		return fallback
	}
	return int(x)
}

// Duration returns the seconds in a value such as "90s".
func (t *Table) Duration(key string, fallback float64, r Range) float64 {
	t.note(Query{Key: key, Type: TypeDuration, Default: fallback, Range: &r})
	value, given := t.get(key)
	if !given {
		return fallback
	}
	text, ok := value.(string)
	if !ok {
		text = show(value)
	}
	seconds, err := units.ParseDuration(text)
	switch {
	case err != nil:
		t.Fail(key, "%v", err)
	case !r.holds(seconds):
		t.Fail(key, "%q is out of range; use a duration %s", text, r.describe(units.Duration))
	default:
		return seconds
	}
	return fallback
}

// String returns one line of text that is not blank.
func (t *Table) String(key, fallback string) string {
	t.note(Query{Key: key, Type: TypeString, Default: fallback})
	value, given := t.get(key)
	if !given {
		return fallback
	}
	if date, ok := value.(time.Time); ok {
		return date.Format(time.DateOnly)
	}
	text, ok := value.(string)
	switch {
	case !ok:
		t.Fail(key, "%s is not text; put the value in quotes", show(value))
	case strings.TrimSpace(text) == "":
		t.Fail(key, "is empty; give a value or remove the line")
	case strings.ContainsFunc(text, unicode.IsControl):
		t.Fail(key, "%q holds a control character; remove it, "+
			"and put a path with backslashes in single quotes", text)
	default:
		return strings.TrimSpace(text)
	}
	return fallback
}

// Text is String for a value that may also be written as a number or a date.
func (t *Table) Text(key string) string {
	t.note(Query{Key: key, Type: TypeString})
	switch value, _ := t.get(key); v := value.(type) {
	case int64:
		return fmt.Sprint(v)
	case time.Time:
		// The parser gives one without a zone the machine's, under a name of its own.
		if strings.HasSuffix(v.Location().String(), "-local") {
			return v.Format(time.DateTime)
		}
		return v.Format(time.RFC3339Nano)
	}
	return t.String(key, "")
}

// Time returns a date with an optional time, quoted or not. One without a zone is UTC.
func (t *Table) Time(key string) time.Time {
	t.note(Query{Key: key, Type: TypeTime})
	text := t.Text(key)
	at, ok := table.ParseDate(text)
	if !ok && t.Has(key) {
		t.Fail(key, `%q is not a date; write one such as "2026-01-05 09:30:00Z"`, text)
	}
	return at
}

// Choice returns the index of the given word among choices, in any letter case. The first is the default.
func (t *Table) Choice(key string, choices ...string) int {
	t.note(Query{Key: key, Type: TypeChoice, Default: choices[0], Choices: choices})
	word := t.String(key, choices[0])
	i := slices.Index(choices, strings.ReplaceAll(strings.ToLower(word), "_", "-"))
	if i < 0 {
		i = slices.Index(choices, strings.ToLower(word))
	}
	if i < 0 {
		t.Fail(key, "%q is not known; %s", word, diag.Suggest(word, choices))
	}
	return max(i, 0)
}

// Choices is Choice for a list of words. It returns a bit for each choice.
func (t *Table) Choices(key string, choices ...string) (bits uint) {
	t.note(Query{Key: key, Type: TypeChoices, Choices: choices})
	for _, item := range t.list(key, len(choices)) {
		bits |= 1 << item.Choice(key, choices...)
	}
	return bits
}

// Bool returns true or false.
func (t *Table) Bool(key string, fallback bool) bool {
	t.note(Query{Key: key, Type: TypeBool, Default: fallback})
	value, given := t.get(key)
	b, ok := value.(bool)
	if given && !ok {
		t.Fail(key, "%s is neither true nor false; write one of those, with no quotes", show(value))
	}
	if !ok {
		return fallback
	}
	return b
}
