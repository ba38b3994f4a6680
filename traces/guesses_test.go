package traces

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/diag"
)

func TestHowAFileWasReadIsSaid(t *testing.T) {
	for text, want := range map[string]string{
		"created_at,start_time,prompt_length,prompt_tokens,osl\n1,1772445600123,4,1,1\n": "one request a row; " +
			"time from start_time (milliseconds since 1970); input from prompt_tokens; output from osl",
		"time,rpm\n13/03/2026 09:00,1\n13/03/2026 09:01,1\n": "requests in 60 s, from rpm; time from time (dates, day first, in UTC)",
		"time,carol_total\n0,1\n60,2\n":                      "a running total of requests, from column 2; time from time (taken for seconds)",
	} {
		var got []string
		for _, d := range testkit.Must(open(t, text, Options{})).ReadAs() {
			got = append(got, d.As)
		}
		if strings.Join(got, "; ") != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAWeekdaySettlesTheOrderOfADate(t *testing.T) {
	for date, want := range map[string]string{
		"Mon 02/03/2026": "2026-03-02", "Tuesday, 02/03/2026": "2026-02-03", "Mon 02.03.2026": "2026-03-02",
	} {
		trace := testkit.Must(open(t, "time;isl\n"+date+" 09:00;1\n", Options{}))
		if got := trace.Start.Format(time.DateOnly); got != want {
			t.Errorf("%s is read as %s", date, got)
		}
	}
	// 1 April and 4 January 2026 are a Wednesday and a Sunday.
	_, err := open(t, "time;isl\nFri 01/04/2026 09:00;1\n", Options{})
	testkit.BadInput(t, err, ":2:")
}

func TestAnAssumedUnitIsCheckedAgainstTheData(t *testing.T) {
	log := func(record string, step float64) []string {
		return []string{lines("", 101, func(i int) string { return fmt.Sprintf(record, float64(i)*step) })}
	}
	const mooncake = `{"timestamp": %g, "input_length": 1, "output_length": 1, "hash_ids": [1]}`
	checkReadings(t, map[string]reading{
		"a week in ten minutes": {log(mooncake, 6048), Reading{}, refused, 0, "just 7 days"},
		"fractions":             {log(mooncake, 41.37), Reading{}, refused, 0, "--time-unit"},
		"told":                  {log(mooncake, 41.37), Reading{TimeUnit: "s"}, 101, 101, ""},
		"days as seconds":       {log(`{"time": %g, "isl": 1}`, 0.0001), Reading{}, 101, 101, "packs 101 requests"},
	})
	own := testkit.Must(open(t, log(`{"time": %g, "isl": 1, "hash_ids": [1]}`, 2.5)[0], Options{}))
	testkit.Near(t, "the span with hash_ids", own.Span, 250, 1e-12)
}

func TestOnlyAQueryOfRequestsIsTraffic(t *testing.T) {
	panel := func(cells any, queries ...string) []string {
		return []string{minutes("Time;"+strings.Join(queries, ";"), always(cells))}
	}
	cases := map[string]reading{}
	for _, query := range []string{
		"histogram_quantile(0.9, rate(a_bucket[5m]))", "rate(a_seconds_sum[1m]) / rate(a_seconds_count[1m])",
		"rate(container_cpu_usage_seconds_total[1m])", "sum(rate(http_response_bytes_total[$__rate_interval]))",
		"rate(requests_total{code='500'}[1m]) / rate(requests_total[1m])", "rate(vllm:time_per_output_token_seconds_count[1m])",
		"rate(vllm:prompt_tokens_total[1m])", "vllm:num_requests_running",
	} {
		cases[query] = reading{panel(10, query), Reading{}, refused, 0, "must count requests"}
	}
	// Each is 10 requests a second for 20 minutes, of 700 tokens where it says.
	cases["a histogram's count"] = reading{panel(10, "rate(vllm:request_prompt_tokens_count[1m])"), Reading{}, 12_000, 0, ""}
	cases["a mean of pods"] = reading{panel(10, "avg(rate(requests_total[1m]))"), Reading{}, 12_000, 0, "sum()"}
	cases["beside a latency"] = reading{panel("3;10", "histogram_quantile(0.9, a)", "rate(requests_total[1m])"), Reading{}, 12_000, 0, ""}
	cases["other windows"] = reading{panel("7000;900", "rate(prompt_tokens_total[1m])", "increase(requests_total[1m30s])"), Reading{}, 12_000, 84e5, ""}
	cases["legends"] = reading{panel("10;7 K", "Requests/s", "Prompt tokens/s"), Reading{}, 12_000, 84e5, ""}
	cases["a mean"] = reading{panel("10;700", "rps", "rate(prompt_tokens_total[1m]) / rate(requests_total[1m])"), Reading{}, 12_000, 84e5, ""}
	for name, c := range cases {
		c.files[0] = strings.ReplaceAll(strings.ReplaceAll(c.files[0], "0,", "0;"), "(0.9;", "(0.9,")
		cases[name] = c
	}
	counters := minutes("Time,requests_total,prompt_tokens_total", func(i int) any { return fmt.Sprint(600*i+5, ",", 420_000*i+9) })
	cases["counters"] = reading{[]string{counters}, Reading{}, 19 * 600, 19 * 420_000, ""}
	checkReadings(t, cases)
}

func TestRowsOfOneTimeAddUpByAnyLabel(t *testing.T) {
	// Four rows a minute, each of 1 request a second, for 20 minutes.
	rows := func(header string, cells func(pod, minute int) any) []string {
		return []string{lines("timestamp,rate,"+header, 80, func(i int) string {
			return fmt.Sprint(monday+60*(i/4), ",1,", cells(i%4, i/4))
		})}
	}
	roles := []string{"llm-prefill-0", "llm-decode-0", "llm-decode-1", "llm-decode-2"}
	checkReadings(t, map[string]reading{
		"a name":      {rows("latency,box", func(pod, minute int) any { return fmt.Sprint(pod+4*minute, ",gpu-", pod) }), Reading{}, 4800, 0, "4 series"},
		"a number":    {rows("shard", func(pod, _ int) any { return pod }), Reading{}, 4800, 0, "4 series"},
		"two names":   {rows("site,tier", func(pod, _ int) any { return fmt.Sprint("s", pod/2, ",t", pod%2) }), Reading{}, 4800, 0, "4 series"},
		"no label":    {rows("latency", func(pod, _ int) any { return pod }), Reading{}, 1200, 0, "add a pod column"},
		"split":       {rows("pod", func(pod, _ int) any { return roles[pod] }), Reading{}, 3600, 0, "prefill"},
		"split, wide": {[]string{minutes("Time,"+strings.Join(roles, ","), always("3,1,1,1"))}, Reading{Column: "*", Series: "rate"}, 3600, 0, "prefill"},
	})
}

func TestTotalsAreNotRequests(t *testing.T) {
	report := func(step, tokens int) []string {
		return []string{lines(logHeader, 24, func(i int) string { return fmt.Sprint(monday+step*i, ",", tokens+i, ",1") })}
	}
	beside := func(tokens func(requests int) int) []string {
		return []string{minutes("time,requests,prompt_tokens", func(i int) any { return fmt.Sprint(10+10*i, ",", tokens(10+10*i)) })}
	}
	checkReadings(t, map[string]reading{
		"too long":   {report(3600, 4e7), Reading{}, refused, 0, "totals"},
		"too even":   {report(300, 1000), Reading{}, 24, 24_276, "may be totals"},
		"told":       {report(3600, 4e7), Reading{Series: "none"}, 24, 96e7 + 276, ""},
		"with count": {beside(func(requests int) int { return 900 * requests }), Reading{Series: "count"}, 2100, 900 * 2100, ""},
		"means":      {beside(func(int) int { return 900 }), Reading{Series: "count"}, 2100, 900 * 2100, ""},
	})
}

func TestStrayRowsAreReportedWithTheirFix(t *testing.T) {
	body := lines("", 600, func(i int) string { return fmt.Sprintf("%f,1,1", monday+12.01*float64(i)) })
	row := func(days int) string { return fmt.Sprintln(monday+days*86400, ",1,1") }
	isStray := func(d diag.Diagnostic) bool { return d.Code == diag.StrayRows }
	for _, text := range []string{row(-3) + body, row(-3) + row(-2) + row(-1) + body, body + row(2)} {
		warnings := testkit.Must(open(t, logHeader+"\n"+text, Options{})).Diagnostics()
		i := slices.IndexFunc(warnings, isStray)
		if i < 0 {
			t.Fatalf("got %v", warnings)
		}
		fix := Reading{To: strings.Split(warnings[i].Message, `"`)[1]}
		if strings.Contains(warnings[i].Message, "--from") {
			fix.From, fix.To = fix.To, ""
		}
		testkit.Near(t, "the span", testkit.Must(open(t, logHeader+"\n"+text, Options{Reading: fix})).Span, 599*12.01, 1e-6)
	}
	// Office hours are silent each night, so a few requests on the evening before are no strays.
	office := lines(logHeader, 1001, func(i int) string {
		return fmt.Sprint(monday+(i+199)/200*86400+(i+199)%200*144, ",1,1")
	})
	if warnings := testkit.Must(open(t, office, Options{})).Diagnostics(); slices.ContainsFunc(warnings, isStray) {
		t.Errorf("got %v", warnings)
	}
}

func TestSkippingIsAdvisedOnlyForTheOddDamagedRow(t *testing.T) {
	log := func(every int, cells string) string {
		return lines(logHeader, 200, func(i int) string {
			if i%every == 0 {
				return fmt.Sprint(monday+i, cells)
			}
			return fmt.Sprint(monday+i, ",5,1")
		})
	}
	for text, advised := range map[string]bool{
		log(200, ",x,1"): true, log(3, ",5 tokens,1"): false, log(5, ",null,"): false,
		strings.Replace(log(1, ",5,1"), "\n", "\n0,5,1\n", 1): false,
	} {
		if _, err := open(t, text, Options{}); err == nil || strings.Contains(err.Error(), "skip") != advised {
			t.Errorf("%.80q: got %v", text, err)
		}
	}
	checkReadings(t, map[string]reading{
		"filled":       {[]string{log(4, ",,")}, Reading{BadRows: "fill"}, 200, 1000, "50 requests"},
		"none to copy": {[]string{log(1, ",,")}, Reading{BadRows: "fill"}, refused, 0, "no row has lengths"},
	})
}

// A file of under 50 columns is read column by column, so the halves of a wider one are its oracle.
func TestAWideFileIsTheSumOfItsColumns(t *testing.T) {
	for _, r := range []Reading{{Series: "rate"}, {Series: "rate", Gaps: "interpolate"}, {Series: "count"}, {Series: "counter"}} {
		r.Column = "*"
		part := func(from, to int) float64 {
			header := "Time"
			for pod := from; pod < to; pod++ {
				header += fmt.Sprint(",pod-", pod)
			}
			text := lines(header, 30, func(minute int) string {
				row := fmt.Sprint(monday + 60*minute)
				for pod := from; pod < to; pod++ {
					random := rand.New(rand.NewPCG(uint64(pod), uint64(minute)))
					value := 1 + random.IntN(50)
					if r.Series == "counter" {
						value += 100 * minute
					}
					if row += ","; pod%40 == 0 || random.IntN(8) > 0 {
						row += fmt.Sprint(value)
					}
				}
				return row
			})
			return testkit.Must(open(t, text, Options{Reading: r})).Size()
		}
		testkit.Near(t, fmt.Sprint(r.Series, r.Gaps), part(0, 80), part(0, 40)+part(40, 80), 1e-9)
	}
}

func TestAHeaderMayBeAsLongAsALine(t *testing.T) {
	header := "Time" + strings.Repeat(`,"{pod=""`+strings.Repeat("x", 9000)+`""}"`, 60)
	text := "A title\n" + minutes(header, always("1"+strings.Repeat(",1", 59)))
	checkReadings(t, map[string]reading{"540 KB": {[]string{text}, Reading{Column: "*", Series: "rate"}, 60 * 1200, 0, ""}})
}

func TestWhatIsKeptDoesNotFollowTheSpan(t *testing.T) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	trace := testkit.Must(Generate(Shape{Rate: 1e-4, Duration: 3650 * 86400, Daily: 0.5}, Options{}))
	runtime.ReadMemStats(&after)
	testkit.Near(t, "the requests", trace.Size(), 31_536, 1e-6)
	if used := (after.TotalAlloc - before.TotalAlloc) >> 20; used > 100 { // a segment for each minute takes 200 MB
		t.Errorf("ten years take %d MB", used)
	}
}
