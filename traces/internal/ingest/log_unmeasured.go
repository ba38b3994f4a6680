package ingest

import (
	"regexp"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/input/table"
)

// This file deals with an application's own log of its calls, which may not count tokens.

var (
	callColumn = regexp.MustCompile(`^((system|user)?(prompt|query|question)|messages|response|completion|answer|` +
		`input|output|requestid|finishreason|statuscode|` +
		`(latency|duration|elapsed|(exec|response)time)(ms|s|sec|seconds)?|(input|prompt)(chars|characters))$`)
	allTokens   = regexp.MustCompile(`^(total|num|n|used|est|estimated)?tokens?(used|count|total|usage)?$`)
	otherTokens = regexp.MustCompile(`^max|persec|cost|firsttoken`)
	// textColumn holds a call's text, unless it holds a number.
	textColumn = regexp.MustCompile(`^(prompt|input|completion|output)$`)
	lengthName = regexp.MustCompile(`^(input|prompt)(length|len)$`)
)

// looksLikeCalls reports whether the rows have something that only one call has, such as its prompt.
// A column that may count requests or tokens is asked about instead.
func (l *logReader) looksLikeCalls() bool {
	rows := l.rows.Reader
	mayCountTokens := func(name string) bool {
		return strings.Contains(name, "tok") && !otherTokens.MatchString(name) && !allTokens.MatchString(name)
	}
	l.doubt.allTokens = slices.IndexFunc(rows.Names, allTokens.MatchString)
	hasModel := l.filter.model >= 0
	const fewestOthers = 3 // with a label and one other column, the file is a series of that column
	l.assumesCalls = (slices.ContainsFunc(rows.Names, callColumn.MatchString) || hasModel && l.doubt.allTokens >= 0) &&
		len(titles(rows, l.clock.column)) >= fewestOthers &&
		findVolume(rows) < 0 && !slices.ContainsFunc(rows.Names, mayCountTokens)
	for i, name := range rows.Names {
		if l.assumesCalls && textColumn.MatchString(name) {
			l.doubt.texts = append(l.doubt.texts, i)
		}
	}
	return l.assumesCalls
}

// seeNumbers notes a row that has something else than numbers where its text belongs.
func (l *logReader) seeNumbers() {
	l.doubt.texts = slices.DeleteFunc(l.doubt.texts, func(i int) bool { return !isDigits(string(l.rows.Cell(i))) })
	for _, i := range l.doubt.texts {
		l.doubt.hasNumbers = l.doubt.hasNumbers || !l.rows.Blank(i)
	}
}

// lengthDoubt watches a column such as input_length, whose name does not say what it counts.
type lengthDoubt struct {
	isOpen            bool
	words             int // the column of the same text's words, or -1
	length, wordCount float64

	texts      []int // the columns of a call's text that have held nothing but numbers
	hasNumbers bool
	allTokens  int // the column that sums the input and the output, or -1
}

func (l *logReader) doubtLengths() {
	l.doubt.words, l.doubt.allTokens = -1, -1
	if l.input < 0 || l.options.InputColumn != "" || l.format.name != plainLog {
		return
	}
	name := lengthName.FindStringSubmatch(table.Name(lastPart(l.rows.Header[l.input])))
	if name == nil {
		return
	}
	if l.lessons.lengthsInCharacters {
		l.warn(diag.LengthsAssumed, "%q is several times the number of words, so it counts characters. "+
			"The lengths are not read.", title(l.rows.Reader, l.input))
		l.input, l.output = -1, -1
		return
	}
	l.doubt.isOpen = true
	l.doubt.words = findColumn(l.rows.Reader, name[1]+"_words", name[1]+"_word_count")
}

func (l *logReader) seeWords(input int) {
	if l.doubt.words < 0 {
		return
	}
	if words, ok := l.rows.Count(l.doubt.words); ok {
		l.doubt.length += float64(input)
		l.doubt.wordCount += words
	}
}

func (l *logReader) checkLengths() {
	const mostTokensInWord = 4 // prose has under 2, and about 6 characters
	switch d := l.doubt; {
	case d.wordCount > 0 && d.length > mostTokensInWord*d.wordCount:
		l.lessons.lengthsInCharacters = true
	case d.isOpen && d.words < 0:
		l.warn(diag.LengthsAssumed, "%q is read as tokens. If it counts characters, the work is about four times "+
			"too high. If it is right, name it with input_column%s.", l.named(l.input), flag("--input-column"))
	case len(d.texts) == 2 && d.hasNumbers && l.filter.model >= 0 && !l.lessons.textsAreTokens:
		l.lessons.textsAreTokens = true
	case len(d.texts) > 0 && d.hasNumbers:
		l.rows.FailAt(1, diag.AmbiguousFile, "%q holds numbers; if they count tokens, name the columns with "+
			`input_column and output_column%s, and else set series = "none"`,
			l.named(d.texts[0]), flag("--input-column, --output-column"))
	case l.assumesCalls && l.input >= 0:
		l.log.assumesCalls = true
	case l.assumesCalls && d.allTokens >= 0:
		l.log.assumesCalls = true
		l.warn(diag.LengthsAssumed, "%q does not tell the input from the output, so each row is read as one request, "+
			"without lengths.", l.named(d.allTokens))
	case l.assumesCalls:
		l.log.assumesCalls = true
		l.warn(diag.LengthsAssumed, "No column counts requests or tokens, so each row is read as one request, "+
			"without lengths.")
	}
}
