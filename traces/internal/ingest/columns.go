package ingest

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/input/table"
)

// The usual names of columns, the likeliest first. Letter case, spaces and punctuation do not count.
var (
	timeColumns = strings.Fields(`arrived_at arrival_time arrival start_time started_at request_start start_timestamp
		msec timestamp time_iso8601 time_local request_timestamp event_time created_at created datetime time ts date
		epoch unix_time`)
	inputColumns = strings.Fields(`input_tokens prompt_tokens ContextTokens Request_tokens num_prefill_tokens
		input_length prompt_length input_len prompt_len isl tokens_in in_tokens num_input_tokens num_prompt_tokens
		input_token_count prompt_token_count prompt_eval_count input_toks prompt_toks tokens_input`)
	outputColumns = strings.Fields(`output_tokens completion_tokens GeneratedTokens Response_tokens num_decode_tokens
		output_length completion_length output_len osl tokens_out out_tokens num_output_tokens num_completion_tokens
		output_token_count candidates_token_count eval_count generation_tokens output_toks
		completion_toks tokens_output`)
	tokenColumns   = slices.Concat(inputColumns, outputColumns)
	modelColumns   = strings.Fields("model model_name model_id model_group")
	sessionColumns = strings.Fields("session session_id conversation_id thread_id conv_id chat_session_id")
	statusColumns  = strings.Fields("response_code status status_code")
	countColumns   = strings.Fields(`requests count request_count num_requests num_model_requests http_requests
		api_requests n_requests req_count`)
	labelColumns = strings.Fields(`series metric name model model_name pod instance job service region endpoint host
		le container container_name pod_name namespace engine_type`)
	rateColumns = strings.Fields(
		"rate rps qps requests_per_second request_rate req_per_s req/s requests/s requests/sec")
)

// labelPrefix starts the name that a decoder gives a column that tells series apart, and holds no values.
const labelPrefix = "label."

// unitSuffixes may follow a time column's name, as in timestamp_ms or "Time (s)".
var unitSuffixes = map[string]string{
	"s": "s", "sec": "s", "secs": "s", "seconds": "s", "ms": "ms", "millis": "ms", "us": "us", "ns": "ns",
	"unixnano": "ns", "min": "m", "minutes": "m", "h": "h", "hours": "h", "utc": "",
}

// findTime returns the timestamp's column and the unit that its name gives, or -1.
func findTime(names []string) (column int, unit string) {
	for _, usual := range timeColumns {
		usual = table.Name(usual)
		for i, name := range names {
			suffix, starts := strings.CutPrefix(name, usual)
			unit, isUnit := unitSuffixes[suffix]
			isPlural := name == "times" || name == "timestamps"
			if starts && (suffix == "" || isUnit && (usual != "ts" || suffix == "utc") && !isPlural) {
				return i, unit
			}
		}
	}
	for _, pattern := range arrivalNames {
		for i, name := range names {
			if parts := pattern.FindStringSubmatch(name); parts != nil {
				return i, unitSuffixes[parts[1]]
			}
		}
	}
	return -1, ""
}

// arrivalNames are built of words, as api_receive_ts is, and count where no usual name does. A request_time or
// a call_time is as likely a duration.
var arrivalNames = []*regexp.Regexp{
	arrivalName(`received?|recv|arrival|arrived?|submit|submitted|send|sent|start|started`, `ts|timestamp|at|time`),
	arrivalName(`request|requested|req|call|called|created|event|log|logged`, `ts|timestamp|at|datetime`),
}

func arrivalName(events, times string) *regexp.Regexp {
	return regexp.MustCompile(`^(?:api|client|server|gateway|http|request|req|call)?(?:` + events + `)(?:` + times +
		`)(|ms|us|ns|utc)$`)
}

// hasTime reports whether some cells, reduced by table.Name, are a header with the timestamp's column.
func (o Options) hasTime(names []string) bool {
	if n, err := strconv.Atoi(o.TimeColumn); err == nil {
		return n >= 1 && n <= len(names) && names[n-1] != "" && !hasNumber(names)
	}
	if o.TimeColumn != "" {
		return slices.Contains(names, table.Name(o.TimeColumn))
	}
	// A title row such as "Date,2024-05-12" is not the header.
	isDate := func(name string) bool {
		return len(name) >= 6 && isDigits(name[:6]) && (strings.HasPrefix(name, "20") || len(names) == 2)
	}
	column, _ := findTime(names)
	return column >= 0 && !slices.ContainsFunc(names, isDate) || findVendor(names) != nil
}

// hasNumber reports whether any name starts with a digit, as a row's cells do and a header's seldom.
func hasNumber(names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return name != "" && isDigit(name[0]) })
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func isDigits(text string) bool { return strings.Trim(text, "0123456789") == "" }

// lastPart returns a key without the keys that it is nested in.
func lastPart(key string) string { return key[strings.LastIndexByte(key, '.')+1:] }

// isOneOf compares a name that table.Name has reduced with some usual ones.
func isOneOf(name string, usual []string) bool {
	return slices.ContainsFunc(usual, func(u string) bool { return table.Name(u) == name })
}

func isTokenKey(key string) bool { return isOneOf(table.Name(lastPart(key)), tokenColumns) }

// findColumn looks for some names: whole, or else as the last part of a key such as usage.prompt_tokens.
func findColumn(rows *table.Reader, names ...string) int {
	if i := rows.Column(names...); i >= 0 {
		return i
	}
	for _, name := range names {
		for i, header := range rows.Header {
			if strings.Contains(header, ".") && table.Name(lastPart(header)) == table.Name(name) {
				return i
			}
		}
	}
	return -1
}

// chooseColumn finds the column that the user gave by its name or its number, or else looks for the usual ones.
func chooseColumn(rows *table.Reader, given string, usual ...string) int {
	if given == "" {
		return findColumn(rows, usual...)
	}
	if i := findColumn(rows, given); i >= 0 {
		return i
	}
	if n, err := strconv.Atoi(strings.TrimPrefix(given, "column ")); err == nil && n >= 1 && n <= len(rows.Header) {
		return n - 1
	}
	rows.Fail(diag.BadColumn, "no column is named %q; %.400s", given, diag.Suggest(given, titles(rows, -1)))
	return -1
}

// requestTotals is a name for many requests, which marks a row as a sum and not one request.
var requestTotals = regexp.MustCompile(`^(n|nb|no|num|number|total|sum|count|of|api|llm|model|successful)*` +
	`((requests|reqs|calls|queries|invocations)(count|total|sum)?|` +
	`(request|req|call|query|invocation)(count|cnt|total))(per[a-z0-9]+)?$|^rpm$`)

// findVolume returns a column that says how many requests a row stands for, or -1.
func findVolume(rows *table.Reader) int {
	if i := rows.Column(slices.Concat(rateColumns, countColumns)...); i >= 0 {
		return i
	}
	return slices.IndexFunc(rows.Header, func(header string) bool {
		return strings.Count(header, ".") <= 1 && requestTotals.MatchString(table.Name(lastPart(header)))
	})
}

// findCached returns the columns of the prompt's cached tokens, which Anthropic and Bedrock count apart from
// its input tokens. Under other names, and in OpenTelemetry's, the input includes them.
func findCached(rows *table.Reader, input int) (columns []int) {
	last := lastPart(rows.Header[input])
	parent := strings.TrimSuffix(rows.Header[input], last)
	name := table.Name(last)
	// Only those two count what is written to the cache, and what calls their input a prompt has added it.
	isRenamed := !strings.Contains(name, "prompt") && tokenSide(last) == inputSide &&
		rows.Column(parent+"cache_creation_tokens", parent+"cache_write_tokens") >= 0
	if name != "inputtokens" && name != "inputtokencount" && !isRenamed || strings.HasPrefix(parent, "gen_ai") {
		return nil
	}
	for _, use := range []string{"cache_read", "cache_creation", "cache_create", "cache_write"} {
		if i := rows.Column(parent+use+name, parent+use+"tokens", parent+use); i >= 0 {
			columns = append(columns, i)
		}
	}
	return columns
}
