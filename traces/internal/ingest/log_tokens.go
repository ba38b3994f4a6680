package ingest

import (
	"regexp"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/input/table"
	"github.com/surgeplan/surgeplan/internal/request"
	"github.com/surgeplan/surgeplan/internal/units"
)

// The usual names of the counts that stand beside a request's input and output. A decoder maps a vendor's
// field to the first name of a list.
var (
	// cachedColumns are the part of the input that a cache held.
	cachedColumns = strings.Fields(`cached_tokens cached_input_tokens input_cached_tokens cached_prompt_tokens
		prompt_cached_tokens num_cached_tokens tokens_cached native_tokens_cached cached_content_token_count
		prompt_cache_hit_tokens cache_hit_tokens prompt_cache_read_tokens cache_read_input_tokens
		cache_read_input_token_count cache_read_tokens input_cache_read cache_read`)
	// reasoningColumns are a part of the output, and thoughtColumns come on top of it.
	reasoningColumns = strings.Fields(`reasoning_tokens tokens_reasoning native_tokens_reasoning
		reasoning_output_tokens output_reasoning_tokens completion_reasoning_tokens thinking_tokens`)
	thoughtColumns = strings.Fields("thoughts_tokens thoughts_token_count total_thought_tokens")
	totalColumns   = strings.Fields("total_tokens total_token_count tokens_total usage.total")
)

// tokenDetails reads a log's cached and reasoning tokens. Vendors differ on whether the input and the output
// include them, so a row's total decides, and else whether any row has a part that is larger than its whole.
type tokenDetails struct {
	rows                       *table.Reader
	cached, reasoning, thought []int // in each row, the first that has a value counts
	total                      int
	cacheIsAdded               bool // the reader has added the cache's tokens to the input, by their names
	inputIsWhole               bool // by the user's word, so nothing is added to it
	lessons                    *lessons

	model int

	hasReasoning, addedReasoning, addedCached, addedRest bool
	withTotal, running                                   int // rows, and those whose total goes on from the last
	lastTotal                                            int
	totals, unexplained                                  float64 // sums over the rows
}

// columnsNamed returns every column whose name, or the last part of it, is one of some.
func columnsNamed(rows *table.Reader, names []string) (columns []int) {
	for i, header := range rows.Header {
		name := table.Name(lastPart(header))
		isCost := strings.Contains(strings.ToLower(header), "cost")
		if !isCost && (isOneOf(name, names) || isOneOf(rows.Names[i], names)) {
			columns = append(columns, i)
		}
	}
	return columns
}

func newTokenDetails(l *logReader) *tokenDetails {
	rows := l.rows.Reader
	others := func(names []string) []int {
		return slices.DeleteFunc(columnsNamed(rows, names), func(i int) bool { return i == l.input || i == l.output })
	}
	d := &tokenDetails{rows: rows, total: -1, model: l.filter.model, cacheIsAdded: l.cached != nil, lessons: &l.lessons}
	if l.input >= 0 {
		d.inputIsWhole = l.namesUncachedInput()
		d.cached = others(cachedColumns)
	}
	if l.output >= 0 {
		d.reasoning, d.thought = others(reasoningColumns), others(thoughtColumns)
	}
	if totals := others(totalColumns); len(totals) > 0 && l.output >= 0 {
		d.total = totals[0]
	}
	return d
}

// namesUncachedInput reports whether the user chose an input column that leaves the cache's tokens out by its name.
// That is the way to say that it includes them all the same.
func (l *logReader) namesUncachedInput() bool {
	return l.options.InputColumn != "" && findCached(l.rows.Reader, l.input) != nil
}

func (d *tokenDetails) first(columns ...int) int {
	for _, column := range columns {
		if column >= 0 && !d.rows.Blank(column) {
			// A detail that cannot be read is no reason to lose the request.
			if tokens, ok := d.rows.Count(column); ok && tokens > 0 && tokens <= MaxTokens {
				return int(tokens)
			}
		}
	}
	return 0
}

// complete adds to a request's lengths what they leave out, and returns its cached tokens.
func (d *tokenDetails) complete(r *request.Request) (cached int) {
	cached = d.addParts(r)
	d.addRest(r)
	return cached
}

// thinksApart matches the models whose APIs count reasoning in the total, and not in the output.
var thinksApart = regexp.MustCompile(`(?i)gemini|grok`)

// addRest deals with a total that is more than all that the row lists.
func (d *tokenDetails) addRest(r *request.Request) {
	total, listed := d.first(d.total), r.Input+r.Output
	if d.lessons.totalIsRunning || total == 0 || r.Input == 0 {
		return
	}
	d.withTotal++
	if d.lastTotal > 0 && total == d.lastTotal+listed {
		d.running++
	}
	d.lastTotal = total
	d.totals += float64(total)
	switch {
	case total <= listed:
	case thinksApart.Match(d.rows.Cell(d.model)):
		r.Output += total - listed
		d.addedRest = true
	default:
		d.unexplained += float64(total - listed)
	}
}

func (l *logReader) checkTotals() {
	d := l.details
	if 2*d.running > d.withTotal {
		l.lessons.totalIsRunning = true
	}
	if d.unexplained > 0.05*d.totals && l.output >= 0 {
		l.warn(diag.LengthsAssumed, "%s of %q is neither input nor output, and is left out. If it is reasoning, "+
			"add it to the output, and if it is cached tokens, to the input.",
			units.Share(d.unexplained/d.totals), l.named(d.total))
	}
}

func (d *tokenDetails) addParts(r *request.Request) (cached int) {
	cached = d.first(d.cached...)
	if d.inputIsWhole && cached > r.Input {
		cached = 0
	}
	reasoning, isApart := d.first(d.thought...), true
	if reasoning == 0 {
		reasoning, isApart = d.first(d.reasoning...), d.lessons.reasoningApart
	}
	if cached+reasoning == 0 {
		return 0
	}
	cachedIsApart := d.lessons.cachedApart && !d.cacheIsAdded
	switch rest := d.first(d.total) - r.Input - r.Output; {
	case rest == 0 && reasoning <= r.Output && cached <= r.Input:
		isApart, cachedIsApart = false, false
	case rest == reasoning && cached <= r.Input:
		isApart, cachedIsApart = true, false
	case rest == cached && !d.cacheIsAdded && !d.inputIsWhole && reasoning <= r.Output:
		isApart, cachedIsApart = false, true
	default:
		d.lessons.reasoningApart = d.lessons.reasoningApart || !isApart && reasoning > r.Output && r.Output > 0
		d.lessons.cachedApart = d.lessons.cachedApart || cached > r.Input && r.Input > 0
	}
	d.hasReasoning = d.hasReasoning || reasoning > 0
	if reasoning > 0 && (isApart || reasoning > r.Output) {
		r.Output = min(MaxTokens, r.Output+reasoning)
		d.addedReasoning = true
	}
	if cached > 0 && (cachedIsApart || cached > r.Input) {
		r.Input = min(MaxTokens, r.Input+cached)
		d.addedCached = true
	}
	return cached
}
