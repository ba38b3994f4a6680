package ingest

import (
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/input/table"
)

// This file finds token columns by the words of their names, where no usual name is there.

type side int

const (
	noSide side = iota
	inputSide
	outputSide
)

var (
	sideWords = map[string]side{
		"input": inputSide, "in": inputSide, "prompt": inputSide, "prefill": inputSide, "request": inputSide,
		"sent": inputSide, "received": outputSide,
		"output": outputSide, "out": outputSide, "completion": outputSide, "decode": outputSide,
		"response": outputSide, "generated": outputSide, "gen": outputSide, "answer": outputSide,
		"candidates": outputSide, "candidate": outputSide, "reply": outputSide,
	}
	tokenWords = strings.Fields("tokens token toks tok usage")
	// otherWords make a column something else than all of one request's tokens.
	otherWords = strings.Fields(`cost costs price usd eur per max min limit budget cache cached uncached new
		cumulative cum total sum running session daily avg average mean median p rate ratio pct percent ms s sec
		second seconds time latency speed throughput details audio image text reasoning thinking system user history
		tool saved chars id ids first last`)
)

func wordsOf(name string) []string {
	words := word.FindAllString(name, -1)
	for i, w := range words {
		words[i] = strings.ToLower(w)
	}
	return words
}

// tokenSide tells what a name such as llm_prompt_toks or tokens.out counts.
func tokenSide(header string) (found side) {
	parts := strings.Split(header, ".")
	words := wordsOf(strings.Join(parts[max(0, len(parts)-2):], "_"))
	isIn := func(list []string) func(string) bool {
		return func(w string) bool { return slices.Contains(list, w) }
	}
	if !slices.ContainsFunc(words, isIn(tokenWords)) || slices.ContainsFunc(words, isIn(otherWords)) ||
		strings.ContainsAny(header, "{[/") {
		return noSide
	}
	for _, w := range wordsOf(lastPart(header)) {
		if own := sideWords[w]; own != noSide && found != noSide && own != found {
			return noSide
		} else if own != noSide {
			found = own
		}
	}
	return found
}

// onlyColumnOf returns the column of one side's tokens, or -1 if there is none or there are several.
func onlyColumnOf(rows *table.Reader, wanted side) int {
	is := func(header string) bool { return tokenSide(header) == wanted }
	first := slices.IndexFunc(rows.Header, is)
	if first < 0 || slices.ContainsFunc(rows.Header[first+1:], is) {
		return -1
	}
	return first
}

// findLengths finds the columns of the input and the output: by the user's word, by a usual name, or by their words.
// A total stands in for the one that is still missing.
func (l *logReader) findLengths() {
	rows, o := l.rows.Reader, l.options
	l.input = chooseColumn(rows, o.InputColumn, inputColumns...)
	l.output = chooseColumn(rows, o.OutputColumn, outputColumns...)
	l.total = -1
	if findVolume(rows) >= 0 && o.Series == "" {
		return // the rows are a series, whose reader has its own rules
	}
	input, output := l.input, l.output
	if l.lessons.textsAreTokens && input < 0 && output < 0 {
		input, output = rows.Column("input", "prompt"), rows.Column("output", "completion")
		l.warn(diag.LengthsAssumed, "The numbers for the input and the output are read as tokens. "+
			"If they count characters, the work is about four times too high.")
	}
	if input < 0 {
		input = onlyColumnOf(rows, inputSide)
	}
	if output < 0 {
		output = onlyColumnOf(rows, outputSide)
	}
	switch totals := columnsNamed(rows, totalColumns); {
	case input >= 0 && output >= 0:
		l.assumesCalls = l.input < 0 && l.output < 0
		l.input, l.output = input, output
	case len(totals) != 1:
	case l.output >= 0 && isTokenCount(rows.Header[l.output]):
		l.input, l.total = totals[0], totals[0]
	case l.input >= 0 && isTokenCount(rows.Header[l.input]) && findCached(rows, l.input) == nil:
		l.output, l.total = totals[0], totals[0]
	}
}

func isTokenCount(header string) bool { return strings.Contains(table.Name(header), "tok") }

// takeFromTotal turns a total that stands in for the input or the output into the rest that it leaves.
func (l *logReader) takeFromTotal(input, output *int) {
	total, part := input, output
	if l.total == l.output {
		total, part = output, input
	}
	if *total -= *part; *total < 0 {
		*total = 0
		l.rows.FailCell(l.total, "the sum of the input and the output")
	}
}
