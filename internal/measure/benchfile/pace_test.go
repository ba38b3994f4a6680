package benchfile

import (
	"fmt"
	"strings"
	"testing"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/model"
)

const risingRate = `"request_rate": "inf", "ramp_up_strategy": "exponential", "ramp_up_start_rps": 2, "ramp_up_end_rps": 9`

func TestARampIsReadAsItsToolRunsIt(t *testing.T) {
	for text, want := range map[string]model.Point{
		servingResult(risingRate): {Rate: 9, Pace: model.Pace{RampFrom: 2, RampExponential: true}},
		aiperf(`"phases": [{"concurrency": 8, "concurrency_ramp": {"duration": 60}}]`): {Concurrency: 8, Pace: model.Pace{RampSeconds: 60}},
		aiperf(`"loadgen": {"request_rate": 4, "request_rate_ramp_duration": 60}`):     {Rate: 4, Pace: model.Pace{RampSeconds: 60}},
		guideLLM(`""`, eightStreams+`, "rampup_duration": 60`):                         {Concurrency: 8, Pace: model.Pace{RampSeconds: 60}},
		guideLLM(`""`, `"type_": "constant", "rate": 5, "rampup_duration": 40`):        {Rate: 5, Pace: model.Pace{RampSeconds: 40}},
	} {
		got := testkit.Must(one(text).read(t, Given{})).Points[0]
		if got.Pace != want.Pace || got.Rate != want.Rate || got.Concurrency != want.Concurrency {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

// listed joins what a format says of each of 400 requests. They come in pairs, two pairs a second.
func listed(separator string, each func(at float64) string) string {
	var all []string
	for i := range 400 {
		all = append(all, each(1000+float64(i/2)/2))
	}
	return strings.Join(all, separator)
}

func TestATraceIsReadFromTheRecordOfEachRequest(t *testing.T) {
	same := func(text string) string { return listed(",", func(float64) string { return text }) }
	starts := listed(",", func(at float64) string { return fmt.Sprint(at) })
	requests := listed(",", func(at float64) string {
		return fmt.Sprintf(`{"request_start_time": %v, "prompt_tokens": 1000, "output_tokens": 101}`, at)
	})
	records := listed("\n", func(at float64) string {
		return fmt.Sprintf(`{"metadata": {"request_start_ns": %.0f}, "metrics": {"input_sequence_length": {"value": 1000},`+
			`"output_sequence_length": {"value": 101}, "time_to_first_token": {"value": 500}, "inter_token_latency": {"value": 15}}}`, at*1e9)
	})
	for tool, f := range map[string]files{
		"vLLM":     one(servingResult(`"request_rate": "inf", "start_times": [` + starts + `], "input_lens": [` + same("1000") + `], "output_lens": [` + same("101") + "]")),
		"GuideLLM": one(strings.Replace(guideLLM(`""`, `"type_": "trace"`), `"duration"`, `"requests": {"successful": [`+requests+`]}, "duration"`, 1)),
		"AIPerf":   {"r.json": aiperf(`"input": {"fixed_schedule": true}`), "r.jsonl": records},
	} {
		points := testkit.Must(f.read(t, Given{})).Points
		sent := points[0].Pace.Trace.Requests
		if len(points) != 1 || len(sent) != 400 || sent[1].At != 0 || sent[399].At != 99.5 || sent[7].Output != 101 {
			t.Errorf("%s: got %d points, and requests such as %+v", tool, len(points), sent[399])
		}
	}
}

func TestAGivenTraceMustBeThatOfTheRun(t *testing.T) {
	read := func(speed float64, input, copies int) (*Set, error) {
		text := strings.Repeat(listed("\n", func(at float64) string {
			return fmt.Sprintf(`{"timestamp": %.0f, "input_length": %d, "output_length": 202, "hash_ids": [1]}`, 1.7e12+at*1000/speed, input)
		})+"\n", copies)
		if copies == 0 {
			text = "timestamp,input_tokens,output_tokens\n0,1000,101\n9,1000,101\n"
		}
		return one(servingResult(`"request_rate": "trace"`)).read(t, Given{Replayed: testkit.Write(t, "trace", text)})
	}
	s := testkit.Must(read(1, 1000, 1))
	p := s.Points[0]
	if sent := p.Pace.Trace.Requests; sent[399].At != 99.5 || sent[0].Output != 101 || p.Prefix == 0 || !warned(s, "scaled") {
		t.Errorf("got %+v, ending in %+v, and %q", p, sent[399], s.Warnings)
	}
	_, err := read(2, 1000, 1)
	testkit.BadInput(t, err, "speed of the run")
	_, err = read(1, 600, 1)
	testkit.BadInput(t, err, "prompts average")
	_, err = read(1, 1000, 0)
	testkit.BadInput(t, err, "2 requests for its 400")
}
