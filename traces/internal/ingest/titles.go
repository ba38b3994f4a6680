package ingest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/input/table"
	"github.com/surgeplan/surgeplan/internal/input/textfile"
	"github.com/surgeplan/surgeplan/internal/units"
)

// A header or a model's name may be a user's name, a key or a prompt, and no pattern tells those
// from other text. So a message shows only a name that is made of these words.
var (
	columnWords = wordSet(timeColumns, tokenColumns, modelColumns, sessionColumns, statusColumns, rateColumns,
		countColumns, labelColumns, cachedColumns, reasoningColumns, thoughtColumns,
		strings.Fields(`ai all api at avg batch blocks bucket by bytes cache cached call
		calls chat code column cost create creation day duration end error errors failed gen hash hit hour hours http
		ids increase irate key label latency max mean message metadata method min minute minutes ms no note ns number
		of path prefix project queries read reqs rpm running seconds sglang size spend success successful sum team tgi
		azure open processed invocations turns receive received recv submit sent send offset details native uncached
		starting ending info last payload ephemeral event role kind llm gmt req out answer generated reply est
		estimated actual used examples
		tok total traffic type us usage user utc value values vllm waiting when write`))
	modelWords = wordSet(strings.Fields(`ai anthropic awq azure base bedrock chat claude code coder codestral command
		deepseek default distill embedding flash fp bf gemini gemma glm google gpt granite haiku instruct int it kimi
		large latest lite llama max medium meta mini minimax mistral mistralai mixtral model nano nemotron nvidia
		openai opus oss phi plus preview pro qwen reasoner small sonnet text thinking turbo vision vl`))

	word   = regexp.MustCompile(`\p{Lu}?\p{Ll}+|\p{Lu}+|\pL+`)
	number = regexp.MustCompile(`\pN+`)
)

// A name may hold a few digits and single letters too, as llama-3.1-8b does: too few for a key or an address.
const (
	maxLoneLetters, maxNumbers = 4, 4
	maxColumnDigits            = 4
	maxModelDigits             = 12
	maxDigitsWithoutWords      = 2
)

func wordSet(names ...[]string) map[string]bool {
	set := map[string]bool{}
	for _, w := range word.FindAllString(strings.Join(slices.Concat(names...), " "), -1) {
		set[strings.ToLower(w)] = true
	}
	return set
}

func isMadeOf(known map[string]bool, maxDigits int, text string) bool {
	words := word.FindAllString(text, -1)
	loneLetters := 0
	for _, w := range words {
		if len(w) == 1 {
			loneLetters++
		} else if !known[strings.ToLower(w)] {
			return false
		}
	}
	if loneLetters == len(words) {
		maxDigits = maxDigitsWithoutWords
	}
	numbers := number.FindAllString(text, -1)
	likeAddress := strings.Contains(text, "@") || strings.Count(text, ":") > 2
	return words != nil && !likeAddress && loneLetters <= maxLoneLetters &&
		len(numbers) <= maxNumbers && len(strings.Join(numbers, "")) <= maxDigits
}

// title names a column in a message, by its number if its header may be private.
func title(rows *table.Reader, column int) string {
	if text := rows.Title(column); isMadeOf(columnWords, maxColumnDigits, text) {
		return text
	}
	return fmt.Sprint("column ", column+1)
}

// hideTitles keeps private headers out of the messages about rows, but for those that the user gave.
// The columns must have been found.
func hideTitles(rows *table.Reader, given ...string) {
	shown := slices.Clone(rows.Header)
	for i, header := range shown {
		if !slices.Contains(given, header) {
			shown[i] = title(rows, i)
		}
	}
	rows.Header = shown
}

// titles lists the columns but one, for a message.
func titles(rows *table.Reader, except int) (all []string) {
	for i, header := range rows.Header {
		if i != except && header != "" && !strings.HasPrefix(header, labelPrefix) {
			all = append(all, title(rows, i))
		}
	}
	return all
}

// listModels names the models whose names are plainly a model's, and counts the rest.
func listModels(models []string) string {
	isPrivate := func(name string) bool { return !isMadeOf(modelWords, maxModelDigits, name) }
	shown := slices.DeleteFunc(slices.Clone(models), isPrivate)
	if hidden := len(models) - len(shown); hidden > 0 {
		shown = append(shown, units.Plural(hidden, "name")+" that may be private")
	}
	return list(shown)
}

func list(names []string) string { return textfile.OneLine(strings.Join(names, ", ")) }
