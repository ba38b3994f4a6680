package traces

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
)

func all(trace *Trace) (requests []Request) {
	if err := trace.Each(func(batch []Request) error { requests = append(requests, batch...); return nil }); err != nil {
		panic(err)
	}
	return requests
}

func open(t *testing.T, text string, o Options) (*Trace, error) {
	t.Helper()
	return Open(testkit.Write(t, "trace.txt", text), o)
}

func withoutSessions(requests []Request) []Request {
	for i := range requests {
		requests[i].Session = 0
	}
	return requests
}

func zipped(text string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	testkit.Must(w.Write([]byte(text)))
	return testkit.Must(&b, w.Close()).String()
}

// The expected values were computed apart from this code, and are published with the data.
func TestPublicLogs(t *testing.T) {
	for file, want := range map[string]struct {
		format     string
		totals     Totals
		span, hits float64
	}{
		"azure-2023-code.csv":            {"azure", Totals{8819, 18_059_974, 245_896}, 3435.948, 0},
		"azure-2023-conv.csv.gz":         {"azure", Totals{19_366, 22_361_870, 4_088_665}, 3501.722, 0},
		"vidur-code.csv":                 {"vidur", Totals{8819, 18_059_974, 245_896}, 3435.948, 0},
		"burstgpt-gpt4-chat-61d.csv.gz":  {"burstgpt", Totals{48_289, 39_994_908, 12_957_188}, 5_269_569, 0},
		"mooncake-conversation.jsonl.gz": {"mooncake", Totals{12_031, 144_793_823, 4_122_048}, 3536.999, 0.3736},
		"bailian-24-rows.jsonl":          {"bailian", Totals{24, 35_220, 7893}, 28.019, 0.1431},
	} {
		trace := testkit.Must(Open(testkit.Data(t, "traces/"+file), Options{}))
		totals := testkit.Must(trace.Totals(t.Context(), math.Inf(1)))
		hits, _, err := trace.IdealHitRatio()
		if err != nil || trace.Format != want.format || totals != want.totals ||
			math.Abs(trace.Span-want.span) > 0.0005 || math.Abs(hits-want.hits) > 0.00005 {
			t.Errorf("%s: got %s, %+v, %v s, %v, %v; want %+v", file, trace.Format, totals, trace.Span, hits, err, want)
		}
	}
}

func TestPublicSeries(t *testing.T) {
	for _, want := range []struct {
		file           string
		reading        Reading
		requests, days int64
	}{
		{"azure-2024-conv-hourly-6d.csv", Reading{}, 24_732_434, 6},
		{"burstgpt-hourly-61d.csv", Reading{Column: "conversation", Series: "count"}, 154_219, 61},
		{"burstgpt-hourly-61d.csv", Reading{Column: "API", Series: "count"}, 1_275_518, 61},
		{"servegen-large-14d.csv", Reading{}, 236_892_826, 14},
		{"servegen-mid-14d.csv", Reading{}, 2_165_253_970, 14},
		{"servegen-reasoning-1d.csv", Reading{}, 1_383_669, 1},
		{"nab-load-balancer-14d.csv", Reading{Series: "count"}, 249_327, 14},
	} {
		trace := testkit.Must(Open(testkit.Data(t, "traces/"+want.file), Options{Reading: want.reading}))
		if requests, _, _ := trace.Stated(); requests != want.requests || math.Round(trace.Span/86400) != float64(want.days) {
			t.Errorf("%+v: got %d requests over %v s", want, requests, trace.Span)
		}
	}
}

func TestEverySpellingOfALogReadsAlike(t *testing.T) {
	const clean = "timestamp,input_tokens,output_tokens\n0,1200,30\n1.5,40,5\n61.25,7,1\n"
	want := []Request{{At: 0, Input: 1200, Output: 30}, {At: 1.5, Input: 40, Output: 5}, {At: 61.25, Input: 7, Output: 1}}
	times := func(a, b, c string) string {
		return fmt.Sprintf("timestamp,input_tokens,output_tokens\n%s,1200,30\n%s,40,5\n%s,7,1", a, b, c)
	}
	for name, text := range map[string]string{
		"clean": clean, "gzip": zipped(clean), "BOM and CRLF": "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":                  strings.ReplaceAll(clean, "\n", "\r"),
		"UTF-16":              testkit.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, ",", "\t"))),
		"European":            "sep=;\nTimestamp;Input Tokens;Output Tokens\n0;1.200;30\n1,5;40;5\n61,25;7;1\n;;\n",
		"title rows":          "Exported\nDate,2024-05-12\n\n output_tokens , timestamp,input_tokens,note\n30,0,\"1,200\",\"a\nb\"\n\n5,1.5,40,\n1,61.25,7.0,x\n",
		"blank columns first": ",," + strings.ReplaceAll(clean, "\n", "\n,,"),
		"joined files":        strings.Replace(clean, "\n1.5", "\ntimestamp,input_tokens,output_tokens\n1.5", 1),
		"unsorted":            "timestamp,input_tokens,output_tokens\n11.5,40,5\n10,1200,30\n71.25,7,1\n",
		"epoch":               times("1715472000", "1715472001.5", "1715472061.25"),
		"epoch ms":            times("1715472000000", "1715472001500", "1715472061250"),
		"epoch ns":            times("1715472000000000000", "1715472001500000000", "1715472061250000000"),
		"zones":               times("2024-05-12T00:00:00Z", "2024-05-12 02:00:01.5+02:00", "2024-05-11T19:31:01.250-04:30"),
		"US dates":            times("5/12/2024 11:59:00 PM", "5/12/2024 11:59:01.5 PM", "5/13/2024 12:00:01.25 AM"),
		"day first":           times("12/05/2024 23:59:00", "12/05/2024 23:59:01.5", "13/05/2024 00:00:01.25"),
		"Azure":               "TIMESTAMP,NumImages,ContextTokens,GeneratedTokens\n2023-11-16 18:17:00.0000000,0,1200,30\n2023-11-16 18:17:01.5000000,1,40,5\n2023-11-16 18:18:01.2500000,0,7,1",
		"BurstGPT":            "Timestamp,Session ID,Elapsed time,Model,Request tokens,Response tokens,Total tokens,Log Type\n5,,1,GPT-4,1200,30,1230,API log\n6.5,,1,GPT-4,40,5,45,API log\n66.25,a,1,GPT-4,7,1,8,API log\n",
		"zstd":                string(testkit.Must(zstd.NewWriter(nil)).EncodeAll([]byte(clean), nil)),
		"other names":         "Arrival (ms)\tPrompt Tokens\tCompletion Tokens\n0\t1200\t30\n1500\t40\t5\n61250\t7\t1\n",
		"date and time apart": "Date,Time,ISL,OSL\n12 May 2024,23:59:00,1200,30\n12 May 2024,23:59:01.5,40,5\n13 May 2024,00:00:01.25,7,1\n",
		"nested JSON": `{"created": 1715472000, "usage": {"prompt_tokens": 1200, "completion_tokens": 30}}` + "\r\n\r\n" +
			`{"usage": {"completion_tokens": 5, "prompt_tokens": "40"}, "created": 1715472001.5}` + "\n" + `{"created": 1715472061.25, "usage": {"prompt_tokens": 7, "completion_tokens": 1}}`,
		"wrapped JSON": `{"total": 3, "data": [` + "\n" + `{"ts": 0, "isl": 1200, "osl": 30},{"ts": 1.5, "isl": 40, "osl": 5},` + "\n" + `{"ts": 61.25, "isl": 7, "osl": 1}], "next": null}`,
		"Parquet":      parquetLog(t), "xlsx": workbookLog(t),
		"Vidur": "arrived_at,num_prefill_tokens,num_decode_tokens\n0.0,1200,30\n1.5,40,5\n61.25,7,1\n",
	} {
		trace, err := open(t, text, Options{})
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := all(trace); !reflect.DeepEqual(withoutSessions(got), want) || trace.Span != 61.25 {
			t.Errorf("%s: got %v over %v s", name, got, trace.Span)
		}
	}
}

func TestMooncakeBlocksAreChained(t *testing.T) {
	records := []string{
		`{"timestamp": 1000, "input_length": 1100, "output_length": 5, "hash_ids": [0, 1, 2]}`,
		`{"timestamp": 2500, "input_length": 1024, "output_length": 5, "hash_ids": [0, 1]}`,
		`{"timestamp": 4000, "input_length": 1024, "output_length": 5, "hash_ids": [9, 1]}`,
	}
	for _, text := range []string{strings.Join(records, "\n"), "[\n" + strings.Join(records, ",\n") + "\n]\n"} {
		trace := testkit.Must(open(t, text, Options{}))
		if hits, known, _ := trace.IdealHitRatio(); !known || hits != 1024.0/3148 || trace.Span != 3 || all(trace)[0].Blocks[2].Tokens != 76 {
			t.Errorf("got a hit ratio of %v over %v s", hits, trace.Span)
		}
	}
}

func TestErrorsNameTheLineAndTheFix(t *testing.T) {
	const header, record = "timestamp,input_tokens,output_tokens\n", `{"timestamp": 0, "input_length": 9, "output_length": 1}` + "\n"
	long := zipped(header + strings.Repeat("1,2,3\n", 1000))
	for text, want := range map[string][]string{
		"":                                      {":1:", "empty"},
		header:                                  {":1:", "no requests"},
		"a,b\n1,2\n":                            {":1:", "timestamp,input_tokens,output_tokens"},
		header + "0,5,5\n1,-5,5\n":              {":3:", "input_tokens", "whole number"},
		header + "0,5,5\n\n1,5\n":               {":4:", "output_tokens is empty"},
		header + "0,5,5\nNaN,5,5\n":             {":3:", "seconds"},
		header + "0,5,5\n1,1,200,5\n":           {":3:", "4 cells"},
		header + "0,5,5\n1e12,5,5\n":            {":3:", "ten years"},
		header + "45424.5,5,5\n45425,5,5\n":     {":2:", "time_unit"},
		header + "1/2/2024,5,5\n2/2/2024,5,5\n": {":2:", "date_order"},
		"timestamp,input_tokens,output_tokns\n0,1,1\n":        {":1:", `did you mean "output_tokens"`},
		"timestamp,value\n0,1\n60,2\n":                        {":1:", `series = "rate", "count" or "counter"`},
		"timestamp,chat,api\n0,1,1\n60,2,2\n":                 {":1:", "--column"},
		"timestamp,requests\n20240101,1\n20240102,1\n":        {":2:", "may be a date"},
		"timestamp,rate\n0,1\n":                               {":2:", "two rows"},
		"timestamp,rate\n0,1\n60,inf\n":                       {":3:", "zero or more"},
		"timestamp,rate\n0,1\n60,1\n0,2\n":                    {":4:", "line 2 has the same timestamp"},
		"timestamp,rate\n0,1e15\n60,1\n":                      {"over the limit"},
		"timestamp;rate\n0;1,234\n60;2,345\n":                 {":2:", "decimal"},
		record + "\n" + `{"timestamp": 1}`:                    {":3:", "input_length is empty", "--bad-rows fill"},
		record + record + `{"timestamp": 1, "input_le`:        {":3:", "cut short"},
		record + strings.Replace(record, "9", `"x"`, 1):       {":2:", "input_length"},
		record + "}\n" + record:                               {":2:", "not valid JSON"},
		strings.Replace(record, "}", `,"hash_ids":[1,2]}`, 1): {":1:", "512 tokens"},
		long[:len(long)-9]:                                    {"cut short or damaged"},
	} {
		_, err := open(t, text, Options{})
		testkit.BadInput(t, err, append(want, "trace.txt")...)
	}
}

func TestAnUnsortedLogTooLargeToKeepIsSortedOnDisk(t *testing.T) {
	const count = 1_000_003 // a prime, so that the stride below visits every time
	var text strings.Builder
	text.WriteString("timestamp,input_tokens,output_tokens\n")
	for i := range count {
		fmt.Fprintf(&text, "%d,%[1]d,3\n", i*7919%count)
	}
	trace := testkit.Must(open(t, text.String(), Options{}))
	requests := all(trace)
	for i, r := range requests {
		if r.At != float64(i) || r.Input != i || trace.cached != nil || len(requests) != count {
			t.Fatalf("request %d of %d is %+v", i, len(requests), r)
		}
	}
}
