package ingest

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
)

// This file finds the list of requests in a JSON document that keeps it under keys of its own.

// recordList is the first records of a list, and the keys that lead to it.
type recordList struct {
	path      []string
	keys      []string // of the first record, sorted
	hasTokens bool
}

// findList returns the one list whose records have times. Of several, it takes the innermost with token counts.
func findList(head []byte, o Options) *recordList {
	decoder := json.NewDecoder(bytes.NewReader(head))
	decoder.UseNumber()
	document, isObject := readPart(decoder, 3*maxDepth).(map[string]any)
	if !isObject || isJSONLines(head) && hasSecondLine(head) {
		return nil
	}
	lists := listsIn(document, nil, o)
	hasTokens := func(l recordList) bool { return l.hasTokens }
	own := slices.Collect(maps.Keys(fields{}.add("", document, maxDepth)))
	if slices.ContainsFunc(lists, hasTokens) {
		lists = slices.DeleteFunc(lists, func(l recordList) bool { return !l.hasTokens })
	} else if o.hasTime(reduced(own)) && slices.ContainsFunc(own, isTokenKey) {
		return nil // the document is one request
	}
	if len(lists) == 0 {
		return nil
	}
	// A list comes before those within it.
	inner := lists[len(lists)-1]
	for _, l := range lists {
		if len(l.path) > len(inner.path) || !slices.Equal(l.path, inner.path[:len(l.path)]) {
			return nil
		}
	}
	return &inner
}

func hasSecondLine(head []byte) bool { return bytes.Contains(bytes.TrimSpace(head), []byte("\n")) }

// readPart decodes a value as far as the text goes, to some depth.
func readPart(decoder *json.Decoder, depth int) any {
	token, err := decoder.Token()
	if err != nil || token != json.Delim('{') && token != json.Delim('[') {
		return token
	}
	object, list := map[string]any{}, []any{}
	for decoder.More() {
		before := decoder.InputOffset()
		var key json.Token
		if token == json.Delim('{') {
			key, _ = decoder.Token()
		}
		var value any
		if depth > 0 {
			value = readPart(decoder, depth-1)
		} else {
			_ = decoder.Decode(new(json.RawMessage)) // the rows report any error
		}
		if decoder.InputOffset() == before {
			break
		}
		if name, isKey := key.(string); isKey {
			object[name] = value
		} else {
			list = append(list, value)
		}
	}
	_, _ = decoder.Token() // the closing bracket, unless the text is cut
	if token == json.Delim('{') {
		return object
	}
	return list
}

func listsIn(object map[string]any, path []string, o Options) (lists []recordList) {
	for _, key := range slices.Sorted(maps.Keys(object)) {
		path := append(slices.Clone(path), key)
		inner, _ := object[key].(map[string]any)
		if items, _ := object[key].([]any); len(items) > 0 {
			inner, _ = items[0].(map[string]any)
			if l, hasTimes := listOf(items, path, o); hasTimes {
				lists = append(lists, l)
			}
		}
		lists = append(lists, listsIn(inner, path, o)...)
	}
	return lists
}

func listOf(items []any, path []string, o Options) (l recordList, hasTimes bool) {
	var sample []fields
	for _, item := range items[:min(max(1, len(items)-1), rowsSampled)] { // the last may be cut
		sample = append(sample, fields{}.add("", item, maxDepth))
	}
	l = recordList{path: path, keys: slices.Sorted(maps.Keys(sample[0]))}
	for _, record := range sample {
		for key := range record {
			l.hasTokens = l.hasTokens || isTokenKey(key) || tokenSide(key) != noSide
		}
	}
	return l, o.hasTime(reduced(l.keys)) || timeKeyIn(l.keys, sample) != ""
}

// hasTwin reports whether a value holds another list of such records, which reading only this one would leave out.
func (l *recordList) hasTwin(value any) bool {
	return slices.ContainsFunc(listsIn(map[string]any{"": value}, nil, Options{}), func(other recordList) bool {
		return slices.Equal(other.keys, l.keys)
	})
}
