package benchfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"math"
	"regexp"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/surgeplan/surgeplan/internal/badinput"
	"github.com/surgeplan/surgeplan/internal/textfile"
)

// node is any JSON value. The tools' schemas change between versions, so their files are walked and not typed.
type node struct{ value any }

// at follows the first of some dotted paths that leads to a value.
func (n node) at(paths ...string) node {
	for _, path := range paths {
		value := n.value
		for key := range strings.SplitSeq(path, ".") {
			list, _ := value.([]any)
			if i, err := strconv.Atoi(key); err == nil && i < len(list) {
				value = list[i]
			} else {
				object, _ := value.(map[string]any)
				value = object[key]
			}
		}
		if value != nil {
			return node{value}
		}
	}
	return node{}
}

func (n node) exists() bool { return n.value != nil }

func (n node) text() string {
	text, _ := n.value.(string)
	return oneLine(text)
}

// number is zero for anything that is not one.
func (n node) number() float64 {
	x, ok := n.value.(float64)
	if !ok {
		x, _ = strconv.ParseFloat(n.text(), 64)
	}
	if math.IsNaN(x) {
		return 0
	}
	return x
}

func (n node) count() int { return int(min(max(math.Round(n.number()), 0), 1e12)) }

func (n node) items() (all []node) {
	list, _ := n.value.([]any)
	for _, item := range list {
		all = append(all, node{item})
	}
	return all
}

func (n node) item(i int) node { return n.at(strconv.Itoa(i)) }

func meanAndSD(values []float64) (mean, sd float64) {
	if len(values) == 0 {
		return 0, 0
	}
	return stat.PopMeanStdDev(values, nil)
}

var datePart = regexp.MustCompile(`^(\d{4})-?(\d\d)-?(\d\d)`)

func dateIn(text string) string {
	if part := datePart.FindStringSubmatch(text); part != nil {
		return strings.Join(part[1:], "-")
	}
	return ""
}

// record is a top-level value, or an item of a top-level array.
type record struct {
	node
	line int
}

// pythonNumbers finds what Python writes and JSON forbids. Strings are matched too, so that they are passed over.
var pythonNumbers = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|Infinity|NaN`)

func readRecords(path string) (records []record, err error) {
	text, err := textfile.ReadAll(path, maxFileBytes)
	if err != nil {
		return nil, err
	}
	if bytes.Contains(text, []byte("Infinity")) || bytes.Contains(text, []byte("NaN")) {
		text = pythonNumbers.ReplaceAllFunc(text, func(match []byte) []byte {
			return map[byte][]byte{'"': match, 'I': []byte("1e308"), 'N': []byte("null")}[match[0]]
		})
	}
	line, counted := 1, 0
	lineAt := func(offset int64) int {
		to := len(text) - len(bytes.TrimLeft(text[min(int(offset), len(text)):], " \t\r\n"))
		line, counted = line+bytes.Count(text[counted:max(to, counted)], []byte{'\n'}), max(to, counted)
		return line
	}
	for decoder := json.NewDecoder(bytes.NewReader(text)); ; {
		r := record{line: lineAt(decoder.InputOffset())}
		var syntax *json.SyntaxError
		switch err := decoder.Decode(&r.value); {
		case errors.Is(err, io.EOF):
			return records, nil
		case errors.As(err, &syntax) && len(records) == 0:
			return nil, badinput.At(path, lineAt(syntax.Offset-1), "this is not valid JSON (%v); save the result again", err)
		case err != nil:
			return nil, badinput.At(path, r.line, "the JSON from here on is not valid, or is cut short (%v); save the result again", err)
		}
		if _, isList := r.value.([]any); !isList {
			records = append(records, r)
		}
		for _, item := range r.items() {
			records = append(records, record{item, r.line})
		}
	}
}

func readJSON(path string) (rows []Row, err error) {
	records, err := readRecords(path)
	if err != nil {
		return nil, err
	}
	if len(records) > 0 && records[0].at("metadata").exists() && records[0].at("metrics").exists() {
		return []Row{aiperfRecords(records)}, nil
	}
	for _, r := range records {
		var found []Row
		switch {
		case r.at("completed").exists() && r.at("total_input_tokens").exists():
			found = []Row{servingRow(r.node)}
		case r.at("request_latency", "records.request_latency").exists() && r.at("input_sequence_length", "records").exists():
			found = []Row{aiperfRow(r.node)}
		case r.at("benchmarks.0.metrics").exists():
			found = guideLLMRows(r.node)
		case len(rows) == 0:
			return nil, errUnknown
		default:
			return nil, badinput.At(path, r.line, "this record is not a benchmark result, as those before it are; remove it")
		}
		for _, row := range found {
			row.line = r.line
			rows = append(rows, row)
		}
	}
	return rows, nil
}
