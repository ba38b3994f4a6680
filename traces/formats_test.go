package traces

import (
	"bytes"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/xuri/excelize/v2"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
)

type usage struct {
	Prompt     int32   `parquet:"prompt_tokens"`
	Completion float64 `parquet:"completion_tokens,optional"`
}

type logRow struct {
	At    time.Time `parquet:"start_time,timestamp(microsecond)"`
	Usage usage     `parquet:"usage"`
}

func logRowsOfTests() []logRow {
	start := time.Date(2024, 5, 12, 9, 0, 0, 0, time.UTC)
	return []logRow{{start, usage{1200, 30}}, {start.Add(1500 * time.Millisecond), usage{40, 5}}, {start.Add(61250 * time.Millisecond), usage{7, 1}}}
}

func parquetLog(t testing.TB) string {
	var b bytes.Buffer
	if err := parquet.Write(&b, logRowsOfTests()); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

// workbookLog has a sheet of notes first, a title, and dates whose format hides their seconds.
func workbookLog(t testing.TB) string {
	book := excelize.NewFile()
	testkit.Must(book.NewSheet("Log"))
	rows := [][]any{{"Requests in May"}, {}, {"Time", "Input tokens", "Output tokens"}}
	for _, r := range logRowsOfTests() {
		rows = append(rows, []any{r.At, r.Usage.Prompt, r.Usage.Completion})
	}
	for i, row := range rows {
		if err := book.SetSheetRow("Log", fmt.Sprint("B", i+1), &row); err != nil {
			t.Fatal(err)
		}
	}
	return testkit.Must(book.WriteToBuffer()).String()
}

// The figures are published with the data, or counted by eye from the small files.
func TestPublicExports(t *testing.T) {
	for _, want := range []struct {
		file, format string
		reading      Reading
		totals       Totals
		span         float64
		warning      string
	}{
		{"otlp-vllm.jsonl", "otlp", Reading{}, Totals{200, 610_021, 6263}, 246.014, "not in order"},
		{"envoy-ai-gateway.jsonl", "envoy", Reading{}, Totals{1, 15, 7}, 0, ""},
		{"litellm-spend-log.json", "litellm", Reading{Model: "GPT-4o"}, Totals{1, 10, 20}, 0, ""},
		{"openai-usage.json", "openai-usage", Reading{}, Totals{5, 1000, 500}, 86400, "more pages"},
		{"nginx-combined.log", "nginx", Reading{}, Totals{Requests: 6}, 6, "no request_time"},
		{"prometheus-raw-counter-reset-and-gap.json", "prometheus", Reading{}, Totals{Requests: 440}, 44, "not known in 1 gap, 10 s"},
		{"prometheus-raw-counter-reset-and-gap.json", "prometheus", Reading{Gaps: "cut", Where: []string{"finished_reason!=length"}}, Totals{Requests: 272}, 34, "cut out"},
		{"prometheus-sum-rate.json", "prometheus", Reading{Series: "rate", Gaps: "zero"}, Totals{Requests: 361}, 46, "not known in 1 gap, 6 s"},
	} {
		trace := testkit.Must(Open(testkit.Data(t, "exports/"+want.file), Options{Reading: want.reading}))
		got := testkit.Must(trace.Summarize(t.Context())).Totals
		if trace.Format != want.format || got != want.totals || math.Abs(trace.Span-want.span) > 0.0005 || !strings.Contains(strings.Join(trace.Warnings, " "), want.warning) {
			t.Errorf("%+v: got %s, %+v, %v s, %q", want, trace.Format, got, trace.Span, trace.Warnings)
		}
	}
	for file, want := range map[string]string{
		"prometheus-empty.json": "matched no series", "prometheus-error-too-many-points.json": "trace pull", "prometheus-nan-ratio.json": "every value is NaN",
		"prometheus-sum-rate.json": "--series", "grafana-bom-sep.csv": "--series", "grafana-joined.csv": "--column",
	} {
		_, err := Open(testkit.Data(t, "exports/"+file), Options{})
		testkit.BadInput(t, err, want)
	}
	for _, file := range []string{"grafana-bom-sep.csv", "grafana-joined.csv"} {
		if _, err := Open(testkit.Data(t, "exports/"+file), Options{Reading: Reading{Series: "rate", Column: "2"}}); err != nil {
			t.Error(err)
		}
	}
}

func TestNginxStampsTheEndOfARequest(t *testing.T) {
	for _, text := range []string{
		`{"msec":"1798177643.000","request":"POST /v1 HTTP/1.1","request_time":"1.000"}` + "\n" + `{"msec":"1798177643.5","request":"GET /health HTTP/1.1","request_time":"0"}` + "\n" +
			`{"msec":"1798177644.000","request":"POST /v1 HTTP/1.1","request_time":"4.500"}`,
		`::1 - bo [25/Dec/2026:05:47:23 +0000] "POST /v1?key=k HTTP/1.1" 200 2 "-" "-" rt=1.000` + "\n" + `::1 - - [25/Dec/2026:06:47:24 +0100] "POST /v1 HTTP/1.1" 499 0 "-" "-" rt=4.500`,
	} {
		if trace := testkit.Must(open(t, text, Options{})); len(all(trace)) != 2 || trace.Span != 2.5 || trace.Start.Format(time.StampMilli) != "Dec 25 05:47:19.500" {
			t.Errorf("got %v from %v", all(trace), trace.Start)
		}
	}
}

func volumes(trace *Trace) string {
	var each []string
	for _, g := range trace.series.segments {
		each = append(each, fmt.Sprintf("%.6g:%.6g", g.Start, g.Requests))
	}
	return strings.Join(each, " ")
}

func TestSeriesOnWorkedExamples(t *testing.T) {
	const gapped, even = "timestamp,rate\n0,1\n60,2\n120,\n240,8\n300,1\n360,1\n420,1\n", "0:60 60:120 120:180"
	for _, c := range []struct {
		text    string
		reading Reading
		want    string
	}{
		{"Time,Requests/s\n0,1\n60,2\n120,3\n", Reading{}, even},
		{"Time\tchat\n0\t1 req/s\n60\t0.002 K req/s\n120\t3 req/s\n", Reading{}, even},
		{"Time,chat\n0,60 rpm\n60,120 rpm\n120,180 rpm\n", Reading{}, even},
		{"Time,sum(rate(vllm:request_success_total[1m]))\n0,1\n60,2\n120,3\n", Reading{}, even},
		{"Series;Time;Value\na;0;1\na;60;1\na;120;1\nb;60;1\nb;120;2\n", Reading{Series: "rate"}, even},
		{"Time,a,b\n0,1,\n60,1,1\n120,1,2\n", Reading{Series: "rate", Column: "*"}, even},
		{"timestamp,model,requests\n0,a,60\n0,b,9\n60,a,120\n120,a,180\n", Reading{Model: "A"}, even},
		{"Time,http_requests_total\n0,1000\n60,1060\n120,120\n180,300\n", Reading{}, even},
		// A sum of counters that loses a pod falls, but not to a fresh count.
		{"Time,http_requests_total\n0,9000\n60,9060\n120,5000\n180,5180\n", Reading{}, "0:60 60:60 120:180"},
		{"Time,rate\n2024-10-27 01:00,1\n2024-10-27 02:00,1\n2024-10-27 02:00,2\n2024-10-27 03:00,1\n", Reading{TimeZone: "Europe/Berlin"}, "0:3600 3600:3600 7200:7200 10800:3600"},
		{gapped, Reading{To: "5m"}, "0:60 60:120 120:240 240:480"},
		{gapped, Reading{To: "5m", Gaps: "zero"}, "0:60 60:120 120:0 240:480"},
		{gapped, Reading{To: "5m", Gaps: "interpolate"}, "0:60 60:120 120:210 180:390 240:480"},
		{gapped, Reading{From: "30s", To: "5m", Gaps: "cut"}, "0:30 30:120 90:480"},
		{"timestamp,requests\n0,1\n43200,2\n86400,0\n129600,4\n", Reading{Gaps: "previous-day", Zeros: "gap"}, "0:1 43200:2 86400:1 129600:4"},
	} {
		if trace, err := open(t, c.text, Options{Reading: c.reading}); err != nil {
			t.Errorf("%q: %v", c.text, err)
		} else if got := volumes(trace); got != c.want {
			t.Errorf("%q with %+v: got %s, want %s", c.text, c.reading, got, c.want)
		}
	}
}

func TestFilesJoinByTheirOwnTimes(t *testing.T) {
	late := testkit.Write(t, "b.csv", "time,model,isl,osl\n2024-05-12T00:01:00Z,a,3,1\n2024-05-12T00:00:10Z,b,9,1\n2024-05-12T00:09:00Z,a,9,1\n")
	early := testkit.Write(t, "a.json", `[{"ts": 1715472000000, "model": "a", "isl": 9, "osl": 1}, {"ts": 1715472030000, "model": "a", "isl": 2, "osl": 1}]`)
	trace := testkit.Must(OpenAll([]string{late, early}, Options{Reading: Reading{Model: "a", From: "2024-05-12 00:00:05", To: "5m"}}))
	want := []Request{{At: 0, Input: 2, Output: 1}, {At: 30, Input: 3, Output: 1}}
	if got := fmt.Sprint(all(trace), trace.Start.Unix()); got != fmt.Sprint(want, 1715472030) {
		t.Errorf("got %s", got)
	}
	_, err := OpenAll([]string{late, late}, Options{})
	testkit.BadInput(t, err, "named twice")
}

func TestBadRowsAreCountedAndNeverQuoted(t *testing.T) {
	for _, text := range []string{
		"timestamp,input_tokens,output_tokens\nsk-SECRET,1,1\n0,1,1\n1,SECRET prompt,1\n2,1,1,SECRET\n3,1,1\n",
		`{"ts": "SECRET", "isl": 1, "osl": 1}` + "\n" + `{"ts": 0, "isl": 1, "osl": 1, "user": "SECRET"}` + "\nSECRET\n" + `{"ts": 1, "isl": "192.0.2.7", "osl": 1}` + "\n" + `{"ts": 3, "isl": 1, "osl": 1}`,
	} {
		_, err := open(t, text, Options{})
		trace := testkit.Must(open(t, text, Options{Reading: Reading{BadRows: "skip"}}))
		said := fmt.Sprint(err, trace.Warnings)
		if testkit.BadInput(t, err, "is text"); strings.Contains(said, "SECRET") || !strings.Contains(said, "Skipped 3 bad rows") || len(all(trace)) != 2 || trace.Span != 3 {
			t.Errorf("got %v, and: %s", all(trace), said)
		}
	}
}

func TestLimitsAreRefused(t *testing.T) {
	for want, text := range map[string]string{
		"nested over":  strings.Repeat(`{"a":`, 20_000),
		"over 16 MB":   zipped("timestamp\n1\n" + strings.Repeat("1", 17<<20)),
		"unpacks to":   zipped("timestamp\n1\n" + strings.Repeat(strings.Repeat(" ", 1<<16)+"\n", 1100)),
		"not Parquet":  parquetLog(t)[:200],
		"not an .xlsx": workbookLog(t)[:200],
	} {
		_, err := open(t, text, Options{})
		testkit.BadInput(t, err, want)
	}
}

func TestAnyLogMayHaveBlockIDs(t *testing.T) {
	for _, other := range []string{"upstream_cluster", "note"} {
		text := "timestamp,input_tokens,output_tokens,hash_ids," + other + "\n0,600,5,1 2,a\n"
		blocks := all(testkit.Must(open(t, text, Options{})))[0].Blocks
		if len(blocks) != 2 || blocks[0].Tokens != 512 || blocks[1].Tokens != 88 {
			t.Errorf("beside %s: got %v", other, blocks)
		}
	}
}
