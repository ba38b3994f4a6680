package ingest

import (
	"regexp"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/input/table"
)

// A vendor describes an export that has a row for each request, or for the totals of each stretch of time,
// under names of its own. It holds for any decoder: JSON, CSV, Parquet or a workbook.
//
// A field is a column's name or a dotted JSON key, in which letter case and punctuation do not count.
// "a|b" is the first that has a value, and "a + b" is a sum, in which what is absent is zero.
type vendor struct {
	name  string
	signs []string // a file is the vendor's if it has all the columns of any one of these

	time, model, session, id string
	timeUnit                 string // of times that are not dates or epoch times, as a suffix of unitSuffixes
	input, output            string // all of the tokens, cached and reasoning ones included
	cached                   string // the part of the input that was read from a cache

	only    rule   // if set, the other rows are no calls at all, as a user's turn is not
	failed  rule   // such a request may lack its counts
	except  []rule // calls that are left out, and counted
	repeats bool   // a request is written several times under its id, with counts that may grow

	isTotals      bool   // a row sums a stretch of time, and one without traffic may have no row
	end, requests string // of such a row, if it says
	counter       string // or else a running total of requests
}

// A rule picks the rows in which a field matches.
type rule struct {
	field   string
	matches *regexp.Regexp
	why     string
}

const noText = "they generate no text, as embeddings do not"

var vendors = []vendor{
	{
		// tokens_prompt is the model's own count in the CSV export, and another tokenizer's in the API.
		name: "openrouter", signs: []string{"created_at tokens_prompt tokens_completion"},
		time: "created_at", model: "model_permaslug|model", id: "generation_id|id",
		input: "native_tokens_prompt|tokens_prompt", cached: "native_tokens_cached|tokens_cached",
		output: "native_tokens_completion|tokens_completion",
	},
	{
		name: "openrouter-usage", signs: []string{"date model_permaslug requests"}, isTotals: true,
		time: "date", model: "model|model_permaslug",
		requests: "requests", input: "prompt_tokens", output: "completion_tokens",
	},
	{
		name: "bedrock", signs: []string{"schemaType modelId", "modelId input.inputTokenCount"},
		time: "timestamp", model: "modelId", id: "requestId",
		input:  "input.inputTokenCount + input.cacheReadInputTokenCount + input.cacheWriteInputTokenCount",
		cached: "input.cacheReadInputTokenCount", output: "output.outputTokenCount",
		failed: rule{field: "errorCode", matches: anything},
		except: []rule{
			{"modelId", regexp.MustCompile(`embed|rerank|titan-image|nova-(canvas|reel)|stability\.`), noText},
		},
	},
	{
		// Helicone takes the cached and the reasoning tokens off a provider's counts, to price them apart.
		name: "helicone", signs: []string{"request_created_at prompt_tokens"},
		time: "request_created_at", model: "model_override|response_model|request_model|model", id: "request_id",
		session: "request_properties.Helicone-Session-Id|properties.Helicone-Session-Id",
		input:   "prompt_tokens + prompt_cache_read_tokens + prompt_cache_write_tokens",
		cached:  "prompt_cache_read_tokens", output: "completion_tokens + reasoning_tokens",
		failed: rule{field: "response_status", matches: regexp.MustCompile(`^[^2]`)}, // its own codes are negative
		except: []rule{
			{"request_path|target_url", otherPath, noText},
			{"cache_reference_id", regexp.MustCompile(`[^0-]`), "the gateway's cache answered them"},
		},
	},
	{
		// Each token is under one key of usageDetails. usage.input sums only the keys that start with "input".
		name: "langfuse", signs: []string{
			"startTime type usage.input", "startTime type usageDetails.input", "startTime type inputUsage",
			"startTime type traceId completionStartTime",
		},
		time: "startTime", model: "model|providedModelName", id: "id", session: "sessionId",
		input: "usageDetails.input|usageDetails.input_tokens|usageDetails.prompt_tokens|" +
			"usage.input|inputUsage|promptTokens + " + langfuseCached +
			" + usageDetails.input_cache_creation|usageDetails.cache_creation_input_tokens",
		cached: langfuseCached,
		output: "usageDetails.output|usageDetails.output_tokens|usageDetails.completion_tokens|" +
			"usage.output|outputUsage|completionTokens + " +
			"usageDetails.output_reasoning_tokens|usageDetails.output_reasoning",
		failed: rule{field: "level", matches: regexp.MustCompile(`ERROR`)},
		only:   rule{field: "type", matches: regexp.MustCompile(`(?i)^generation$`)},
		except: []rule{
			{"model|providedModelName", regexp.MustCompile(`(?i)embed|rerank`), noText},
			{"usage.unit|unit", regexp.MustCompile(`CHARACTERS|SECONDS|IMAGES|REQUESTS`), "they count no tokens"},
		},
	},
	{
		name: "claude-code", repeats: true,
		signs: []string{"uuid message.usage.input_tokens", "parentUuid isSidechain", "leafUuid", "isSnapshotUpdate"},
		time:  "timestamp", model: "message.model", id: "message.id|requestId", session: "agentId|sessionId",
		input: "message.usage.input_tokens + message.usage.cache_read_input_tokens + " +
			"message.usage.cache_creation_input_tokens",
		cached: "message.usage.cache_read_input_tokens", output: "message.usage.output_tokens",
		only:   rule{field: "message.usage.input_tokens|message.usage.output_tokens", matches: anything},
		except: []rule{{"message.model", regexp.MustCompile(`^<synthetic>$`), "no model wrote them"}},
	},
	{
		// The last request's usage is written again with other events, and then the running total stands still.
		name: "codex", repeats: true,
		signs: []string{"payload.info.last_token_usage.input_tokens", "payload.cli_version payload.originator"},
		time:  "timestamp", id: "payload.info.total_token_usage.total_tokens",
		input:  "payload.info.last_token_usage.input_tokens",
		cached: "payload.info.last_token_usage.cached_input_tokens",
		output: "payload.info.last_token_usage.output_tokens",
		only:   rule{field: "payload.info.last_token_usage.input_tokens", matches: regexp.MustCompile(`[^0]`)},
	},
	{
		name: "gemini-cli", signs: []string{"tokens.input tokens.thoughts", "projectHash sessionId"}, repeats: true,
		time: "timestamp", model: "model", id: "id",
		input: "tokens.input", cached: "tokens.cached", output: "tokens.output + tokens.thoughts",
		only: rule{field: "tokens.input|tokens.output", matches: anything},
	},
	{
		name: "pi", signs: []string{"message.usage.input message.usage.cacheRead"},
		time: "timestamp", model: "message.model",
		input:  "message.usage.input + message.usage.cacheRead + message.usage.cacheWrite",
		cached: "message.usage.cacheRead", output: "message.usage.output",
		only: rule{field: "message.usage.input|message.usage.output", matches: anything},
	},
	{
		name: "apex", signs: []string{"StartTimeOffset ContextTokens"},
		time: "StartTimeOffset", timeUnit: "ns", input: "ContextTokens", output: "GeneratedTokens",
	},
	{
		// A line that declares a metric has a data.type, and one of its points has none.
		name: "k6", signs: []string{"metric type data.time data.value", "metric_name timestamp metric_value"},
		time: "data.time|timestamp",
		only: rule{field: "data.type|metric|metric_name", matches: regexp.MustCompile(`^http_reqs$`)},
	},
	{
		name: "jmeter", signs: []string{"timeStamp elapsed label responseCode"}, time: "timeStamp",
		except: []rule{
			{"responseMessage", regexp.MustCompile(`^Number of samples in transaction`), "they sum up other rows"},
		},
	},
	{
		// Its column of rates is an average over the last seconds, which lags.
		name: "locust", signs: []string{"Timestamp User_Count Total_Request_Count"},
		time: "Timestamp", counter: "Total_Request_Count",
		only: rule{field: "Name", matches: regexp.MustCompile(`^Aggregated$`)},
	},
	{
		name: "anthropic-usage", signs: []string{"starting_at usage.uncached_input_tokens"}, isTotals: true,
		time: "starting_at", end: "ending_at", model: "group.model", requests: "usage.requests",
		input: "usage.uncached_input_tokens + usage.cache_read_input_tokens + " +
			"usage.cache_creation.ephemeral_5m_input_tokens + usage.cache_creation.ephemeral_1h_input_tokens",
		cached: "usage.cache_read_input_tokens", output: "usage.output_tokens",
	},
	{
		name: "anthropic-usage", isTotals: true,
		signs: []string{"starting_at uncached_input_tokens", "starting_at ending_at results"},
		time:  "starting_at", end: "ending_at", model: "model", requests: "requests",
		input: "uncached_input_tokens + cache_read_input_tokens + " +
			"cache_creation.ephemeral_5m_input_tokens + cache_creation.ephemeral_1h_input_tokens",
		cached: "cache_read_input_tokens", output: "output_tokens",
	},
	{
		name: "anthropic-usage", signs: []string{"usage_date_utc usage_output_tokens"}, isTotals: true,
		time: "usage_date_utc", model: "model_version|model",
		input: "usage_input_tokens_no_cache + usage_input_tokens_cache_read + " +
			"usage_input_tokens_cache_write_5m + usage_input_tokens_cache_write_1h",
		cached: "usage_input_tokens_cache_read", output: "usage_output_tokens",
	},
}

const langfuseCached = "usageDetails.input_cached_tokens|usageDetails.input_cache_read|" +
	"usageDetails.cache_read_input_tokens"

var anything = regexp.MustCompile(`.`)

// findVendor takes names that table.Name has reduced. It returns nil if they are no vendor's.
func findVendor(names []string) *vendor {
	lacks := func(column string) bool { return !slices.Contains(names, table.Name(column)) }
	fits := func(sign string) bool { return !slices.ContainsFunc(strings.Fields(sign), lacks) }
	for i := range vendors {
		if slices.ContainsFunc(vendors[i].signs, fits) {
			return &vendors[i]
		}
	}
	return nil
}

// keys lists what is read of a request.
func (v *vendor) keys() []string {
	fields := []string{v.time, v.model, v.session, v.id, v.input, v.output, v.cached, v.only.field, v.failed.field}
	for _, r := range v.except {
		fields = append(fields, r.field)
	}
	return strings.FieldsFunc(strings.Join(fields, " "), func(c rune) bool { return strings.ContainsRune(" |+", c) })
}
