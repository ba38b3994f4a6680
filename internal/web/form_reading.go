package web

import (
	"cmp"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/report/phrase"
	"github.com/surgeplan/surgeplan/traces"
)

// readingWords has the label and the hint of each setting of a traffic file, where its key and its help would not do.
var readingWords = map[string][2]string{
	"column":        {"Column of requests", "in a file with a row for each stretch of time"},
	"series":        {"Its values are"},
	"time_column":   {"Column of times"},
	"input_column":  {"Column of prompt tokens"},
	"output_column": {"Column of output tokens"},
	"time_unit":     {"Unit of the times", "if they are plain numbers"},
	"date_order":    {"Order of the dates", "in one such as 01/02/2024"},
	"time_zone":     {"Time zone", "of dates without one, such as Europe/Berlin"},
	"decimal":       {"Decimal mark"},
	"quotes":        {"Quotation marks"},
	"sheet":         {"Sheet", "of a workbook"},
	"model":         {"Only this model"},
	"from":          {"From", "a date, or a time after the start such as 2h"},
	"to":            {"Up to", "likewise"},
	"gaps":          {"Fill gaps with"},
	"zeros":         {"Rows of zero are"},
	"grid":          {"Times are rounded to", "such as 1s, or 0s if they are exact"},
	"bad_rows":      {"Unreadable rows"},
	"reuse":         {"Shared prompts"},
}

// choiceWords is by a setting's key and then its value.
var choiceWords = map[string]map[string]string{
	"series": {
		"rate": "requests a second", "count": "the requests of each row's time", "counter": "a running total",
		"per-minute": "requests a minute", "per-hour": "requests an hour", "none": "not used: each row is one request",
	},
	"time_unit": {
		"s": "seconds", "ms": "milliseconds", "us": "microseconds", "ns": "nanoseconds",
		"m": "minutes", "h": "hours", "d": "days",
	},
	"date_order": {"month-first": "month first", "day-first": "day first"},
	"quotes":     {"csv": "enclose cells", "text": "are only text"},
	"gaps": {
		"hold": "the last value", "interpolate": "a straight line", "previous-day": "the day before",
		"zero": "no traffic", "cut": "nothing: cut them out",
	},
	"zeros":    {"real": "times with no traffic", "gap": "gaps in the data"},
	"bad_rows": {"fail": "stop, and say where", "skip": "leave them out", "fill": "borrow lengths from a row nearby"},
	"reuse":    {"file": "as the file suggests", "none": "none are shared"},
}

// readingFields answer the questions that a traffic file may leave open.
func readingFields() (fields []field) {
	for _, s := range new(traces.Reading).Settings() {
		words, found := readingWords[s.Key]
		if !found {
			words = [2]string{phrase.Sentence(strings.ReplaceAll(s.Key, "_", " ")), s.About}
		}
		f := text(s.Key, words[0], words[1], "as detected")
		f.NamesColumn = strings.HasSuffix(s.Key, "column")
		if slices.Contains([]string{"model", "from", "to"}, s.Key) {
			f.Placeholder = "all"
		}
		if s.Choices != nil {
			f.Choices = []choice{{}}
		}
		for _, value := range s.Choices {
			f.Choices = append(f.Choices, choice{value, cmp.Or(choiceWords[s.Key][value], value)})
		}
		fields = append(fields, f)
	}
	return append(fields,
		text("where", "Only rows where", "such as path=/v1/chat, or status!=500", "all"),
		number("length_spread", "Spread of lengths", "around a file's means; 1 suits chat", "0"),
		number("burstiness", "Burstiness", "within a row's time; 1 is random arrivals", "as in real logs"),
	)
}
