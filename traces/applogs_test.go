package traces

import (
	"fmt"
	"testing"
)

// uneven gives times that no report has.
func uneven(i int) int { return monday + 100*i + i*i }

// agentRuns has 8 runs, of 1 to 8 turns, each with 1,000 tokens in and 10 out.
func agentRuns(duration string) string {
	return lines("ts,num_turns,input_tokens,cache_read,cache_create,output_tokens,"+duration, 8, func(i int) string {
		n := i + 1
		return fmt.Sprint(uneven(i), ",", n, ",", 100*n, ",", 700*n, ",", 200*n, ",", 10*n, ",", 2*n)
	})
}

// The logs that applications write for themselves follow no standard.
func TestApplicationsLogs(t *testing.T) {
	eachRow := Options{Reading: Reading{Series: "none"}}
	runningTotals := lines("ts,session_id,input_tokens,output_tokens", 60, func(i int) string {
		return fmt.Sprint(uneven(i), ",s", i%2, ",", 100*(i+1), ",", 10*(i+1))
	})
	calls := func(at func(int) int) string {
		return lines("ts_utc,model,prompt,latency_ms", 10, func(i int) string { return fmt.Sprint(at(i), ",gpt,a rash,5") })
	}
	withWords := func(length int) string {
		return lines("time,input_length,input_words,output_length", 4, func(i int) string {
			return fmt.Sprint(uneven(i), ",", length, ",100,10")
		})
	}
	checkExports(t, map[string]export{
		// The last run starts at 749 s, and its 8th turn 14 s later.
		"runs of several turns":   {files: []string{agentRuns("duration_s")}, requests: 36, input: 36000, output: 360, span: 763},
		"runs without a duration": {files: []string{agentRuns("cost")}, requests: refused, says: "sums that many requests"},
		"runs that the user calls requests": {
			files: []string{agentRuns("duration_s")}, options: eachRow, requests: 8, input: 36000, output: 360,
		},
		"a conversation's turn is no sum": {
			files: []string{lines("ts,turns,input_tokens,output_tokens,duration_s", 8, func(i int) string {
				return fmt.Sprint(uneven(i), ",", i+1, ",", 100*(i+1), ",", 50+i%2, ",3")
			})},
			requests: 8, input: 3600, output: 404,
		},
		"a summary among the requests": {
			files: []string{`{"ts":0,"input_tokens":5,"output_tokens":1,"@type":"a"}` + "\n" + `{"ts":9,"input_tokens":5,` +
				`"output_tokens":1,"type":"call"}` + "\n" + `{"ts":99,"@type":"run_summary","total_input_tokens":10}`},
			requests: 2, input: 10, output: 2, span: 9, says: "sum up other rows",
		},
		"a session's running totals": {files: []string{runningTotals}, requests: refused, says: "running totals"},
		"unless the user knows better": {
			files: []string{runningTotals}, options: eachRow, requests: 60, input: 183000, output: 18300,
		},
		"calls without tokens": {
			files: []string{calls(func(i int) int { return monday + i*i })}, requests: 10, says: "without lengths",
		},
		"a report with the same columns": {
			files: []string{calls(func(i int) int { return monday + 60*i })}, requests: refused, says: "evenly spaced",
		},
		"tokens under an unknown name": {
			files: []string{"ts,model,prompt,toks_used\n0,gpt,a,5\n7,gpt,b,6\n"}, requests: refused, says: "input_column",
		},
		"lengths in characters": {files: []string{withWords(600)}, requests: 4, says: "counts characters"},
		"lengths in tokens":     {files: []string{withWords(130)}, requests: 4, input: 520, output: 40},
		"lengths in either": {
			files: []string{"time,prompt_length,output_length\n0,600,10\n"}, requests: 1, input: 600, output: 10,
			says: "If it counts characters",
		},
		"the first of several times": {
			files: []string{"completion_ts,api_receive_ts,request_time,input_toks,output_toks\n" +
				"1772442009,1772442000,9,10,1\n1772442050,1772442004,46,20,2\n"},
			requests: 2, input: 30, output: 3, span: 4,
		},
		"a duration is no time": {
			files: []string{"request_time,input_tokens,output_tokens\n9,10,1\n"}, requests: refused, says: "time_column",
		},
		"a row joined onto the header": {
			files:    []string{"time,isl,osl,cost2026-03-02 09:00:00,1,1,0\n2026-03-02 09:00:05,10,2,0\n"},
			requests: 1, input: 10, output: 2, says: "joined onto it",
		},
	})
}
