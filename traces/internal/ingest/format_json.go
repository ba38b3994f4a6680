package ingest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/surgeplan/surgeplan/internal/input/jsonfile"
	"github.com/surgeplan/surgeplan/internal/input/table"
	"github.com/surgeplan/surgeplan/traces/internal/records"
)

const (
	// The columns are the keys of the first records, down to a few levels.
	headerRecords = 1000
	maxColumns    = 2000
	maxDepth      = 4
	// maxText is longer than any time, count or name, and keeps prompts out of memory.
	maxText = 200
)

var wrapperKeys = strings.Fields("data logs records requests results rows items events entries")

func isJSON(head []byte) bool {
	head = bytes.TrimSpace(head)
	return len(head) > 0 && (head[0] == '{' || head[0] == '[' && !bracketedText.Match(head))
}

// bracketedText starts a line of a log, as [2026-03-02 09:00:00] and [INFO] do.
var bracketedText = regexp.MustCompile(`^\[(\d+[-/:]|[A-Z])`)

// jsonWith matches JSON that has the pattern near its start.
func jsonWith(pattern string) func(head []byte) bool {
	keys := regexp.MustCompile(pattern)
	return func(head []byte) bool { return isJSON(head) && keys.Match(head[:min(len(head), 16<<10)]) }
}

// isJSONLines looks at the next two lines as well, in case the first was cut.
func isJSONLines(head []byte) bool {
	lines := bytes.SplitN(bytes.TrimSpace(head), []byte("\n"), 4)
	if json.Valid(lines[0]) {
		return true
	}
	return len(lines) > 3 && lines[0][0] == '{' && json.Valid(lines[1]) && lines[1][0] == '{' && json.Valid(lines[2])
}

// openJSON reads a record for each row: as lines, as an array, or as an array within a document.
func openJSON(s *source) error {
	s.isJSON = true
	selector := records.Selector{Path: findWrapper(s.text.Head(), s.options), Beside: s.countPages, Text: textAmongJSON}
	if selector.Path == nil {
		s.selectList(&selector)
	}
	all := eachRequest(s.records(selector))
	return s.tabulateRecords(all, recordFields, "there are no records; add one for each request")
}

// eachRequest repeats a record that holds a list of requests, with each of them in place of the list.
func eachRequest(all iter.Seq[records.Record]) iter.Seq[records.Record] {
	isNoRecord := func(item any) bool { _, ok := item.(map[string]any); return !ok }
	return func(yield func(records.Record) bool) {
		for record := range all {
			group, _ := record.Value.(map[string]any)
			list, isList := group["requests"].([]any)
			if !isList || slices.ContainsFunc(list, isNoRecord) {
				if !yield(record) {
					return
				}
				continue
			}
			for _, item := range list {
				group["requests"] = item
				if !yield(record) {
					return
				}
			}
		}
	}
}

// selectList looks for the records under any keys.
func (s *source) selectList(selector *records.Selector) {
	list := findList(s.text.Head(), s.options)
	if list == nil {
		return
	}
	for _, key := range list.path {
		selector.Path = append(selector.Path, []string{key})
	}
	selector.Beside = func(key string, value any) {
		s.countPages(key, value)
		s.hasOtherLists = s.hasOtherLists || list.hasTwin(value)
	}
}

func recordFields(record any) (fields, error) {
	if _, ok := record.(map[string]any); !ok {
		return nil, table.BadRecord("this is not a record; write an object such as " +
			`{"timestamp": 0, "input_tokens": 900, "output_tokens": 50}`)
	}
	return fields{}.add("", unwrapEvent(record), maxDepth), nil
}

// unwrapEvent returns the record that an event of CloudWatch Logs holds as text, or else what it was given.
func unwrapEvent(record any) any {
	event, _ := record.(map[string]any)
	text, _ := event["message"].(string)
	if event["ingestionTime"] == nil {
		return record
	}
	var inner map[string]any
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if decoder.Decode(&inner) != nil || inner == nil {
		return record
	}
	if inner["timestamp"] == nil {
		inner["timestamp"] = event["timestamp"]
	}
	return inner
}

// findWrapper spots a document such as {"data": [records]}.
func findWrapper(head []byte, o Options) [][]string {
	first, _ := records.Selector{}.First(head)
	own := slices.Collect(maps.Keys(fields{}.add("", first, 1)))
	if isJSONLines(head) && hasSecondLine(head) && o.hasTime(reduced(own)) && !isPages(first) {
		return nil // each line is a record, whatever some of them hold under such a key
	}
	keys := wrapperKeys
	if bytes.Contains(head, []byte(`"projectHash"`)) { // Gemini CLI's; elsewhere, messages are one request's
		keys = []string{"messages"}
	}
	for _, key := range keys {
		if !bytes.Contains(head, []byte(`"`+key+`"`)) {
			continue
		}
		path := [][]string{{key}}
		record, found := records.Selector{Path: path}.First(head)
		var names []string
		for name := range (fields{}).add("", record, 1) {
			names = append(names, table.Name(name))
		}
		nested := slices.Collect(maps.Keys(fields{}.add("", record, maxDepth)))
		if found && (o.hasTime(names) || findVendor(reduced(nested)) != nil) {
			return path
		}
	}
	return nil
}

func isPages(first any) bool {
	page, _ := first.(map[string]any)
	return slices.ContainsFunc(wrapperKeys, func(key string) bool { _, isList := page[key].([]any); return isList })
}

// countPages reads what a wrapper says of its place among the pages of a reply.
func (s *source) countPages(key string, value any) {
	switch table.Name(key) {
	case "totalpages":
		if total, err := strconv.Atoi(fmt.Sprint(value)); err == nil {
			s.pages++
			s.totalPages = max(s.totalPages, total)
		}
	case "blocksize":
		size, _ := strconv.Atoi(fmt.Sprint(value)) // anything else says nothing
		s.blockTokens = min(max(size, 0), MaxTokens)
	case "hashidscope":
		s.hasLocalIDs = value == "local"
	case "hasmore":
		s.setMorePages(value == true)
	case "meta":
		s.countPages("totalPages", jsonfile.Node{Value: value}.At("totalPages").Value)
	}
}

// fields is a record as the text of each key.
type fields map[string]string

// add joins nested keys with dots, and a list of numbers with spaces.
func (f fields) add(key string, value any, depth int) fields {
	switch v := value.(type) {
	case map[string]any:
		for name, inner := range v {
			if depth > 0 {
				f.add(strings.TrimPrefix(key+"."+name, "."), inner, depth-1)
			}
		}
	case []any:
		var numbers []string
		for _, item := range v {
			if n, ok := item.(json.Number); ok {
				numbers = append(numbers, n.String())
			}
		}
		f[key] = strings.Join(numbers, " ")
	case string:
		f[key] = strings.Clone(strings.TrimSpace(v[:min(len(v), maxText)]))
	case nil:
		f[key] = ""
	default:
		f[key] = fmt.Sprint(v)
	}
	return f
}

// cellOf writes one JSON value as a cell.
func cellOf(n jsonfile.Node) string { return fields{}.add("", n.Value, 0)[""] }
