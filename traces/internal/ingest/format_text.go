package ingest

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/input/table"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/traces/internal/records"
)

// This file reads a program's log of free text, in which only some lines stand for requests.

// textForms are the ways in which a line may record a request. A program often logs one request in several ways,
// so only the first form that its log has is read.
var textForms = []textForm{
	{"token counts", tokensInLine},
	{"an HTTP client's request", postInLine(`HTTP Request: POST (\S+) "HTTP/`)}, // httpx, under most Python SDKs
	{"an HTTP client's reply", postInLine(`HTTP Response: POST (\S+) "\d`)},
	{"a server's POST", postInLine(`"POST (\S+) HTTP/[\d.]+" \d`)},
	{"a server's POST", postInLine(`\| *(?P<took>\S+) \|[^|]+\|[^|]*POST [^|"]*"(\S+)"`)}, // Gin, under Ollama
}

type textForm struct {
	name string
	read func(line []byte) map[string]any // nil if the line is not of this form
}

// textLinesSearched is how far into a log its form is looked for.
const textLinesSearched = 100_000

var (
	lineStamp = regexp.MustCompile(
		`^[^{]{0,40}?(\d{4}[-/]\d\d[-/]\d\d)(?:[ T]| - )(\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?)`)
	nameThenCount = regexp.MustCompile(
		`(?i)([a-z_]+(?: tokens)?)["']? ?[:=] ?(\d{1,3}(?:,\d{3})+\b|\d+)(\.\d|\pL| chars| bytes)?`)
	countThenName = regexp.MustCompile(
		`(?i)(\d{1,3}(?:,\d{3})+\b|\b\d+) (input|prompt|in|output|completion|out|total)\b`)
	modelInLine = regexp.MustCompile(`(?i)\bmodel["']? ?[:=] ?["']?([\w./:-]+)`)
	modelPath   = regexp.MustCompile(`(/completions|/v1/(messages|responses)|/api/(chat|generate)|` +
		`/generate(_stream)?|:(streamG|g)enerateContent|/converse(-stream)?)$`)
	sumsOthers = regexp.MustCompile(`(?i)cumulative|accumulated|so far|running total|summary|` +
		`(session|daily|grand) total|total (input|prompt)`)
)

// tokensInLine reads a line such as "Prompt: 756, Completion: 9, Total: 765" or "used 756 input and 9 output tokens".
func tokensInLine(line []byte) map[string]any {
	lower := bytes.ToLower(line)
	if !bytes.Contains(lower, []byte("tok")) && !bytes.Contains(lower, []byte("total")) || sumsOthers.Match(line) {
		return nil
	}
	record := map[string]any{}
	sides := map[side]bool{}
	add := func(name, count []byte) {
		key := strings.Join(wordsOf(string(name)), "_")
		if sideWords[key] != noSide || key == "total" {
			key += "_tokens"
		}
		if record[key] == nil && strings.Contains(key, "tok") {
			record[key] = json.Number(bytes.ReplaceAll(count, []byte(","), nil))
			sides[tokenSide(key)] = true
		}
	}
	for _, pair := range nameThenCount.FindAllSubmatch(line, -1) {
		if pair[3] == nil { // or else it has a fraction or a unit
			add(pair[1], pair[2])
		}
	}
	if !sides[inputSide] {
		for _, pair := range countThenName.FindAllSubmatch(line, -1) {
			add(pair[2], pair[1])
		}
	}
	if !sides[inputSide] || !sides[outputSide] {
		return nil
	}
	if model := modelInLine.FindSubmatch(line); model != nil {
		record["model"] = string(model[1])
	}
	return record
}

// postInLine reads the lines that match, if the pattern's last group is the path of a model's API.
// A program serves and calls many other things, so an unknown path does not count here, although it does at a gateway.
func postInLine(pattern string) func([]byte) map[string]any {
	post := regexp.MustCompile(pattern)
	return func(line []byte) map[string]any {
		if !bytes.Contains(line, []byte("POST")) {
			return nil
		}
		parts := post.FindSubmatch(line)
		if parts == nil {
			return nil
		}
		path, _, _ := bytes.Cut(parts[len(parts)-1], []byte("?"))
		if !modelPath.Match(path) {
			return nil
		}
		record := map[string]any{}
		if i := post.SubexpIndex("took"); i >= 0 {
			took, _ := time.ParseDuration(string(parts[i])) // or else it arrives as it ends
			record["request_time"] = took.Seconds()
		}
		return record
	}
}

// record returns nil for a line that is no request.
func (f textForm) record(line []byte) map[string]any {
	record := f.read(line)
	if record == nil {
		return nil
	}
	record["timestamp"] = "" // a request without a time is an error, and not left out
	if stamp := lineStamp.FindSubmatch(line); stamp != nil {
		record["timestamp"] = string(stamp[1]) + " " + string(stamp[2])
		// Two handlers may write one line twice. No two requests share their lengths and their millisecond.
		if len(record) > 2 && bytes.ContainsAny(stamp[2], ".,") {
			record["request_id"] = "line"
		}
	}
	return record
}

// openText reads the lines that are requests. It leaves the source without rows if the text is no log.
func openText(s *source) error {
	s.text.Widen(textLinesSearched, table.MaxLineBytes)
	stamped := slices.DeleteFunc(bytes.Split(s.text.Head(), []byte("\n")), func(line []byte) bool {
		return !lineStamp.Match(line)
	})
	chosen := slices.IndexFunc(textForms, func(f textForm) bool {
		return slices.ContainsFunc(stamped, func(line []byte) bool { return f.read(line) != nil })
	})
	if chosen < 0 && slices.ContainsFunc(stamped, logLevel.Match) {
		return s.at(1).Errorf(diag.NoTraffic, "this is a log of text, but no line has a date with both token counts, "+
			"or with a POST that generates text; log each request as timestamp,input_tokens,output_tokens")
	}
	if chosen < 0 {
		return nil
	}
	s.decoder.format = textLog
	s.rowName = "line with " + textForms[chosen].name
	return s.tabulateRecords(s.textRecords(chosen), recordFields, "there are no requests")
}

var logLevel = regexp.MustCompile(`\b(DEBUG|INFO|WARN|WARNING|ERROR)\b|\d [-|] `)

// textRecords yields the lines of one form, and warns if another form has many more.
func (s *source) textRecords(chosen int) func(yield func(records.Record) bool) {
	return func(yield func(records.Record) bool) {
		counts := make([]int, len(textForms))
		lines := records.NewLines(s.text)
		line, err := lines.Next()
		for ; err == nil; line, err = lines.Next() {
			for i, form := range textForms {
				record := form.record(line)
				if record == nil {
					continue
				}
				counts[i]++
				if i == chosen && !yield(records.Record{Value: record, Line: lines.Number}) {
					return
				}
			}
		}
		if !errors.Is(err, io.EOF) {
			yield(records.Record{Line: lines.Number, Err: err})
		}
		if most := slices.Max(counts); 10*counts[chosen] < 9*most {
			s.warn(diag.RowsLeftOut, "%s has %s with %s, and only the %s with %s are read, so requests may be missing.",
				s.file.Name, units.Plural(most, "line"), textForms[slices.Index(counts, most)].name,
				units.Count(counts[chosen]), textForms[chosen].name)
		}
	}
}

// textAmongJSON reads a line of a program's own log that stands among JSON lines.
func textAmongJSON(line []byte) (record map[string]any, isText bool) {
	if stamp := lineStamp.FindSubmatchIndex(line); stamp == nil || stamp[2] > 1 {
		return nil, false // it may be the end of a record that was cut
	}
	return textForms[0].record(line), true
}
