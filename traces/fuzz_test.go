package traces

import (
	"math"
	"testing"

	"github.com/surgeplan/surgeplan/internal/diag"
)

// FuzzOpen covers the readers of tables, JSON, spans, metrics and access logs. Whatever
// the text, it is refused as bad input, or gives requests in order and within the span.
func FuzzOpen(f *testing.F) {
	for _, seed := range []string{
		"timestamp,input_tokens,output_tokens\n0,1200,30\n1.5,\"4,000\",5\n", "sep=;\nTime;rate\n12.05.2024 09:00;1,5\n12.05.2024 09:01;2 K req/s\n",
		"Series;Time;x_total\na;0;1\na;60;5\nb;30;2\nb;300;1\n", "date,time,isl,osl,session,prefix_blocks\n1/2/24,9:00 PM,5,5,a,1f:3\n",
		`{"timestamp": 0, "input_length": 600, "output_length": 5, "hash_ids": [0, 1]}` + "\n" + `{"timestamp": 9, "input_length": 6, "output_length": 5}`,
		`{"data": [{"ts": 1, "usage": {"isl": 1}}, {"ts": 2, "usage": {"isl": 1}}]}`,
		`{"resourceSpans":[{"scopeSpans":[{"spans":[{"startTimeUnixNano":"1768918269342362112","attributes":[{"key":"gen_ai.usage.input_tokens","value":{"intValue":"2"}}]}]}]}]}`,
		`{"data":{"resultType":"matrix","result":[{"metric":{"__name__":"a_total"},"values":[[1,"1"],[3,"NaN"],[5,"4"],[7,"6"]]}]}}`,
		`{"object":"page","data":[{"start_time":0,"end_time":60,"results":[{"num_model_requests":2,"input_tokens":8}]}]}`,
		`::1 - - [25/Dec/2026:05:47:23 +0000] "POST /v1 HTTP/1.1" 200 2 "-" "-" rt=1.000`,
		"Created,x\ntime\tisl\tprompt\n23:59:00\t1\t\"a\" b\n00:00:01\t1\t\"c\nd\"\n", "date,hour,Requests per hour,b\n2026-03-02,1,5,\n2026-03-02,2,,1\n",
		"time,isl,osl,cached_tokens,reasoning_tokens,session\n0,900,5,0,9,a\n1,990,5,896,1,a\n2,500,,128,,\n",
		"time,box,rate,mean_input_tokens,mean_cached_tokens\n0,a,1,9,3\n0,b,1,9,3\n60,a,1,9,3\n60,b,1,9,3\n",
		"[2026-03-02 09:00:00] Prompt: 7, Completion: 2, Total: 9\n2026-03-02 09:00:01,5 INFO used 1,200 input and 3 output tokens\n",
		`2026-03-02 09:00:00 HTTP Request: POST http://a/v1/completions "HTTP/1.1 200 OK"`,
		`{"a":{"b":[{"when":"2026-03-02 09:00:00","tok":{"in":5},"out_tok":1},{"when":"2026-03-02 09:00:07"},{}],"c":[]}}`,
		"made,event,model,output_tokens,total_tokens,ok\n2026-03-02 09:00:00,a,gemini,1,5,\n2026-03-02 09:00:03,b,,,,false\n",
		"Time,increase(requests_total[1m0s]),rate(prompt_tokens_total[1m])\n0,60,9\n60,60,9\n",
	} {
		f.Add(seed, uint8(0))
	}
	f.Fuzz(func(t *testing.T, text string, choice uint8) {
		o := Options{Reading: Reading{BadRows: []string{"", "skip", "fill"}[choice%3], Gaps: []string{"", "cut", "interpolate", "previous-day"}[choice/2%4]}}
		trace, err := open(t, text, o)
		if err != nil {
			if !diag.Is(err) {
				t.Fatal(err)
			}
			return
		}
		if requests, _, _ := trace.Stated(); requests > 1e5 {
			return
		}
		last, seen := 0.0, 0
		_ = trace.requests.While(func(r Request) bool {
			if !(r.At >= last && r.At <= trace.Span) || min(r.Input, r.Output) < 0 || math.IsInf(trace.Span, 0) {
				t.Fatalf("%+v follows %v, in %v s", r, last, trace.Span)
			}
			last = r.At
			seen++
			return seen <= 100
		})
	})
}
