package ingest

import (
	"slices"
	"strings"
)

// A vendor's export is described in vendors.go or metrics.go. Any other format goes into one of the two tables here.

// decoders turn a file into rows under a header. The first that matches is taken.
// Add one, with a format_NAME.go, for a file that is not yet read as one row for each request or time.
var decoders = slices.Concat([]decoder{
	{magic: "PAR1", open: openParquet},
	{magic: zipMagic, open: openWorkbook},
	{magic: "\xd0\xcf\x11\xe0", open: refuseOldWorkbook},
	{matches: isBlank, open: refuseBlank},
	{matches: jsonWith(prometheusKeys), open: openPrometheus, format: prometheus, isSeries: true},
	{matches: isBuckets, open: openBuckets},
	{matches: jsonWith(otlpKeys), open: openOTLP, format: otlp},
}, metricsDecoders(), []decoder{
	{matches: isJSON, open: openJSON},
	{matches: isAccessLog, open: openAccessLog},
	{matches: isServeGen, open: openServeGen, format: "servegen", isSeries: true},
	{matches: func([]byte) bool { return true }, open: openDelimited},
})

// logFormats name a request log by its columns, whatever the decoder. The first that matches is taken.
// The names of the time and token columns are in columns.go.
var logFormats = []logFormat{
	{name: "nginx", columns: []string{"time_local|time_iso8601|msec"}, gateway: httpGateway, duration: "request_time"},
	{name: "envoy", columns: []string{"response_flags|upstream_cluster"}, gateway: httpGateway},
	{name: "litellm", columns: []string{"spend", "call_type|request_id"}, gateway: liteLLMGateway},
	{name: "bailian", columns: []string{"chat_id", "input_length"}, blockTokens: 16},
	{name: "mooncake", columns: []string{"hash_ids", "timestamp", "input_length"}, timeUnit: "ms"},
	{
		name: "mooncake", columns: []string{"timestamp", "input_length", "output_length"},
		onlyJSON: true, timeUnit: "ms",
	},
	{name: "aibrix", columns: []string{"timestamp", "requests.prompt_length"}, timeUnit: "ms"},
	{name: "azure", columns: []string{"ContextTokens"}},
	{name: "burstgpt", columns: []string{"Request tokens"}},
	{name: "vidur", columns: []string{"num_prefill_tokens"}},
}

// The formats that other code asks for by name.
const (
	prometheus  = "prometheus"
	openAIUsage = "openai-usage"
	otlp        = "otlp"
	plainLog    = "plain-log"
	textLog     = "text-log"
)

type decoder struct {
	magic   string                 // the first bytes of a binary file
	matches func(head []byte) bool // or else a test of the start of its text
	open    func(*source) error    // sets the source's Reader

	format   string // empty if only the columns can tell
	isSeries bool
}

type logFormat struct {
	name     string
	columns  []string // it has all of these; "a|b" is either
	onlyJSON bool

	timeUnit    string          // of times that do not count from 1970, if not seconds
	duration    string          // the column of seconds to take off, where a request is stamped as it ends
	blockTokens int             // for each of hash_ids, if not defaultBlockTokens
	gateway     *gatewayColumns // nil if every row is a request to a model
}

func (s *source) logFormat() logFormat {
	if s.decoder.format == textLog && s.Column("request_time") >= 0 {
		return logFormat{name: textLog, duration: "request_time"}
	}
	if s.decoder.format != "" {
		return logFormat{name: s.decoder.format}
	}
	lacks := func(names string) bool { return s.Column(strings.Split(names, "|")...) < 0 }
	for _, f := range logFormats {
		if !slices.ContainsFunc(f.columns, lacks) && (s.isJSON || !f.onlyJSON) {
			return f
		}
	}
	return logFormat{name: plainLog}
}
