package traces

import (
	"fmt"
	"strings"
	"testing"
)

// four has rows at 0, 1, 8 and 27 s. In a row's text, DATE is its time and # counts from 1.
func four(header string, rows ...string) []string {
	return []string{lines(header, 4, func(i int) string {
		date := fmt.Sprintf("2026-03-02 09:00:%02d", i*i*i)
		return strings.NewReplacer("DATE", date, "#", fmt.Sprint(i+1)).Replace(strings.Join(rows, "\n"))
	})}
}

// asList puts lines of JSON into a document, in place of each LIST.
func asList(document string, records []string) []string {
	list := "[" + strings.Join(strings.Split(strings.TrimSpace(records[0]), "\n"), ",\n") + "]"
	return []string{strings.ReplaceAll(document, "LIST", list)}
}

// whole is what four rows with #00 tokens in and #0 out hold.
func whole(files []string, says string) export {
	return export{files: files, requests: 4, input: 1000, output: 100, span: 27, says: says}
}

func timesOnly(files []string, says string) export {
	return export{files: files, requests: 4, span: 27, says: says}
}

func refusal(files []string, says string) export {
	return export{files: files, requests: refused, says: says}
}

func TestLogsOfText(t *testing.T) {
	const post = `DATE,120 - httpx - INFO - HTTP Request: POST https://192.0.2.1/v1/chat/completions?key=sk-1 "HTTP/1.1 200 OK"`
	const usage = "DATE INFO prompt_tokens=#00 completion_tokens=#0 user=carol"
	checkExports(t, map[string]export{
		"names and counts": whole(four("", "[DATE] Prompt: #00, Completion: #0, Total: #00"), "line with token counts"),
		"counts and names": whole(four("started", "INFO DATE used #00 input and #0 output tokens"), "text-log"),
		"a Python dict":    whole(four("", "DATE usage {'input_tokens': #00, 'output_tokens': #0}"), ""),
		"logged in two ways, beside sums": whole(
			four("", post, usage, "DATE INFO so far: prompt_tokens=9000 completion_tokens=900"), ""),
		"among JSON": {
			files:    four("", `{"timestamp": "DATE", "prompt_tokens": 1, "completion_tokens": 1}`, "DATE INFO idle", usage),
			requests: 8, input: 1004, output: 104,
		},
		"a client's requests": timesOnly(four("", strings.Replace(post, "chat/completions", "embeddings", 1), post,
			strings.Replace(post, "v1/chat/completions", "messages/", 1)), "HTTP client"),
		"a server's": timesOnly(four("", `DATE INFO ::1 - "POST /v1/messages HTTP/1.1" 200 OK`), ""),
		"Ollama's, which stamps the end": {
			files: []string{`[GIN] 2026/03/02 - 09:00:10 | 200 |  2.5s |  ::1 | POST     "/api/chat"` + "\n" +
				`[GIN] 2026/03/02 - 09:00:11 | 200 |  9µs |  ::1 | POST     "/api/embed"` + "\n" +
				`[GIN] 2026/03/02 - 09:02:10 | 200 |  1m1s |  ::1 | POST     "/api/generate"`},
			requests: 2, span: 61.5,
		},
		"an application's own routes": refusal(four("", `DATE INFO ::1 - "POST /generate_report HTTP/1.1" 200 -`), "log of text"),
		"each line twice":             whole(four("", "DATE.123 INFO tokens in=#00 out=#0", "DATE.123 INFO tokens in=#00 out=#0"), "Left out"),
		"running totals": refusal([]string{lines("", 55, func(i int) string {
			return fmt.Sprintf("2026-03-02 09:00:%02d tokens in=%d out=%d", i, 100*i, 10*i)
		})}, "running totals"),
		"only some count tokens": whole(four("", post, post, usage), "may be missing"),
		"costs are no counts":    refusal(four("", "DATE INFO tokens cost input: 1.5 output: 2.5"), "log of text"),
		"a request with no time": refusal(four("", usage, "prompt_tokens=1 completion_tokens=1"), ":2:"),
	})
}

func TestColumnsOfAnyName(t *testing.T) {
	const record = `{"ts": "DATE", "prompt_tokens": #00, "completion_tokens": #0}`
	rising := func(at func(int) int) []string {
		return []string{lines("req_time,isl,osl", 30, func(i int) string { return fmt.Sprint(at(i), ",1,1") })}
	}
	checkExports(t, map[string]export{
		"words":                   whole(four("time,llm_in_tok,max_out_tok,llm_out_tok", "DATE,#00,9,#0"), ""),
		"nested words":            whole(four("", `{"ts": "DATE", "usage": {"in": #00, "out": #0}, "cost": {"in": 1}}`), ""),
		"two stages":              refusal(four("time,a_in_tok,b_in_tok,a_out_tok,b_out_tok", "DATE,1,1,1,1"), "input_column"),
		"the input from a total":  whole(four("time,Input (new),Output Tokens,Total Tokens", "DATE,1,#0,##0"), "less the output"),
		"the output from a total": whole(four("time,prompt_tokens,total_tokens", "DATE,#00,##0"), "less the input"),
		"Gemini's total has its reasoning": {
			files:    four("time,model,prompt_tokens,output_tokens,total_tokens", "DATE,gemini-2.5-pro,#00,#0,##5"),
			requests: 4, input: 1000, output: 120, says: "as reasoning",
		},
		"another's is reported": whole(four("time,prompt_tokens,output_tokens,total_tokens", "DATE,#00,#0,#99"), "neither input"),
		"a running total is not": {
			files:    four("time,model,prompt_tokens,output_tokens,total_tokens", "DATE,gemini,90,10,#00"),
			requests: 4, input: 360, output: 40,
		},
		"nor one that seems so once": {
			files:    []string{"time,model,prompt_tokens,output_tokens,total_tokens\n0,gemini,5,1,10\n1,gemini,5,1,16\n5,gemini,5,1,7\n"},
			requests: 3, input: 15, output: 18,
		},
		"dates":                whole(four("began,gmt_made,isl,osl", "2026-01-01 00:00:00,DATE,#00,#0"), ""),
		"day first":            {files: []string{"began,isl\n13/03/2026 09:00,1\n14/03/2026 09:00,1\n"}, requests: 2, input: 2, span: 86400},
		"dates in JSON":        whole(four("", `{"when": "DATE", "isl": #00, "osl": #0}`), ""),
		"two columns of dates": refusal(four("a,b,isl,osl", "DATE,DATE,1,1"), "time_column"),
		"numbers that rise":    {files: rising(func(i int) int { return i * i }), requests: 30, input: 30, output: 30, span: 841},
		"durations":            refusal(rising(func(i int) int { return i % 7 }), "time_column"),

		"a list under any keys": whole(asList(`{"time": 1, "all": {"input_tokens": 9}, "run": {"calls": LIST}}`, four("", record)), ""),
		"a list within a list":  whole(asList(`{"runs": [{"ts": 1, "input_tokens": 9, "calls": LIST}]}`, four("", record)), ""),
		"two lists":             refusal(asList(`{"a": LIST, "b": LIST}`, four("", record)), "time_column"),
		"a second list far down": refusal(
			asList(`{"a": LIST, "note": "`+strings.Repeat("x", 300_000)+`", "b": LIST}`, four("", record)), "several lists"),

		"only a total":             timesOnly(four("time,model,tokens_used,cost", "DATE,gpt,#00,1"), "does not tell"),
		"totals for some days":     refusal([]string{"date,model,tokens,cost\n2026-03-02,a,5,1\n2026-03-03,a,5,1\n2026-03-09,a,5,1\n"}, "evenly"),
		"an empty column":          {files: four("time,isl,osl", "DATE,,#0"), requests: 4, output: 100, says: "has no counts"},
		"a count by another name":  {files: []string{"time,http_requests\n0,7\n60,5\n"}, requests: 12, span: 120},
		"calls without a model":    timesOnly(four("time,question,mode,latency_ms", "DATE,a rash,a,5"), "without lengths"),
		"numbers in place of text": refusal(four("time,step,input,output", "DATE,a,#00,#0"), "holds numbers"),
		"and beside a model":       whole(four("time,model,input,output", "DATE,gpt,#00,#0"), "read as tokens"),
		"Anthropic's counts, renamed": {
			files:    four("time,Tokens Sent,Tokens Received,Cache Creation Tokens,Cache Read Tokens", "DATE,#00,#0,1,2"),
			requests: 4, input: 1012, output: 100,
		},
		"compact dates":                 {files: []string{"time,isl\n20260302_090000,1\n20260302_090107,1\n"}, requests: 2, input: 2, span: 67},
		"lines of which some have data": whole(four("", `{"ts": "DATE", "isl": #00, "osl": #0, "data": {"ts": 1}}`), ""),
		"a lone length":                 {files: four("time,prompt_length", "DATE,600"), requests: 4, input: 2400},
		"samples that drift": refusal([]string{lines("time,cpu,memory,latency_ms", 10, func(i int) string {
			return fmt.Sprint(5000*i+i*i, "e-3,1,1,1")
		})}, "evenly spaced"),
	})
}

func TestRowsThatAreNotOneRequest(t *testing.T) {
	const header, call = "time,event,error,input_tokens,output_tokens", "DATE,done,,#00,#0"
	checkExports(t, map[string]export{
		"a merge conflict":            whole(four("time,isl,osl", "<<<<<<< HEAD", "DATE,#00,#0", "=======", ">>>>>>> main"), "both sides"),
		"embeddings":                  whole(four("time,model,isl,osl", "DATE,gpt,#00,#0", "DATE,text-embedding-3,9,"), "no text"),
		"GETs":                        timesOnly(four("time,method,path,latency_ms", "DATE,POST,/ask,1", "DATE,GET,/,1"), "not POSTs"),
		"a method that is not HTTP's": timesOnly(four("time,method,path,latency_ms", "DATE,rag,a,1"), ""),
		"a few without lengths": {
			files:    []string{four(header, call, call, call)[0] + "\n2026-03-02 09:00:28,done,,,"},
			requests: 13, input: 3400, output: 340, says: "row nearby",
		},
		"other events":              whole(four(header, "DATE,tool,,,", call), "4 rows"),
		"a kind that may be calls":  refusal(four(header, "DATE,streamed,,,", call), "fill"),
		"a kind that has some":      refusal(four(header, "DATE,done,,,", call), "fill"),
		"failures":                  {files: four(header, "DATE,done,overloaded,,", call), requests: 8, input: 1000, output: 100},
		"events without any tokens": refusal(four("time,event,model,prompt", "DATE,start,a,b", "DATE,end,a,b"), "--where"),
		"more than a context":       refusal(four("time,isl,osl", "DATE,#000000,5"), "3 of 4 rows"),
		"batches":                   refusal([]string{strings.Replace(agentRuns("cost"), "num_turns", "num_examples", 1)}, "sums that many"),
	})
}

func TestLoadTools(t *testing.T) {
	const point = `{"metric": "%s", "type": "Point", "data": {"time": "DATE", "value": 1}}`
	checkExports(t, map[string]export{
		"k6's JSON": timesOnly(four(`{"type": "Metric", "data": {"name": "http_reqs", "type": "counter"}, "metric": "http_reqs"}`,
			fmt.Sprintf(point, "http_reqs"), fmt.Sprintf(point, "http_req_duration")), "k6"),
		"k6's CSV": timesOnly(four("metric_name,timestamp,metric_value", "vus,DATE,9", "http_reqs,DATE,1"), "k6"),
		"AIBrix": {
			files: []string{`{"timestamp": 500, "requests": [{"prompt_length": 7, "output_length": 1}, ` +
				`{"prompt_length": 8, "output_length": 2}]}` + "\n" + `{"timestamp": 900, "requests": []}` + "\n" +
				`{"timestamp": 2000, "requests": [{"prompt_length": 9, "output_length": 3}]}`},
			format: "aibrix", requests: 3, input: 24, output: 6, span: 1.5,
		},
		"JMeter": timesOnly(four("timeStamp,elapsed,label,responseCode,responseMessage", "DATE,5,chat,200,OK",
			"DATE,5,all,200,Number of samples in transaction : 1"), "sum up"),
	})
}
