package benchfile

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/model"
)

// Each tool's result of one run: 8 clients, 1,000 tokens in and 101 out, a TTFT of 500 ms, a TPOT of 15 ms,
// and so 404 tokens a second. 400 requests take 100 s.

func servingResult(fields string) string {
	return `{"completed": 400, "total_input_tokens": 400000, "total_output_tokens": 40400, "mean_ttft_ms": 500,
		"mean_tpot_ms": 15, "output_throughput": 404, ` + fields + "}\n"
}

func aiperf(config string) string {
	return `{"request_latency": {"avg": 2000}, "time_to_first_token": {"avg": 500}, "inter_token_latency": {"avg": 15},
		"request_count": {"avg": 400}, "output_token_throughput": {"avg": 404}, "input_sequence_length": {"avg": 1000},
		"output_sequence_length": {"avg": 101}, "input_config": {` + config + `}}`
}

func guideLLM(data, strategy string) string {
	return `{"args": {"data": ` + data + `}, "benchmarks": [{"duration": 100, "config": {"strategy": {` + strategy + `}},
		"metrics": {"request_totals": {"successful": 400}, "prompt_token_count": {"successful": {"mean": 1000}},
		"output_token_count": {"successful": {"mean": 101}}, "time_to_first_token_ms": {"successful": {"mean": 500}}}}]}`
}

// Its TPOT is halved, as older versions have it.
func inferencePerf(load string, cached int) string {
	return fmt.Sprintf(`{"load_summary": {%s}, "successes": {"count": 400, "prompt_tokens": {"mean": 1000, "cached": %d},
		"output_len": {"mean": 101}, "throughput": {"output_tokens_per_sec": 404}, "latency": {"request_latency": {"mean": 2},
		"time_to_first_token": {"mean": 0.5}, "time_per_output_token": {"mean": 0.0075}}}}`, load, cached)
}

func inferenceX(fields string) string {
	return `{"hw": "cluster:mi355x-lab", "framework": "dynamo-sglang", "conc": 8, "tp": 2, "pp": 2, "isl": 1111, "osl": 112,
		"mean_ttft": 0.5, "mean_tpot": 0.015, "output_tput_per_gpu": 101, ` + fields + "}\n"
}

func llmd(role string, replicas int, load string) string {
	return fmt.Sprintf(`version: '0.2'
run: {time: {start: 2026-01-02T03:04:05Z}}
scenario:
  stack:
  - standardized: {kind: generic, tool: router}
  - standardized:
      {kind: inference_engine, tool: llm-d, role: %s, replicas: %d, accelerator: {model: NVIDIA-H200, count: 2, parallelism: {tp: 2, dp: 2}}}
    native: {args: {--max-num-seqs: 64}}
  load:
    standardized: {tool: inference-perf, %s}
results:
  request_performance:
    aggregate:
      requests: {total: 400, input_length: {mean: 1000}, output_length: {mean: 101}}
      throughput: {output_token_rate: {units: tokens/s, mean: 404}}
      latency:
        time_to_first_token: {units: ms, mean: 500}
        time_per_output_token: {units: s/token, mean: 0.0075}
        request_latency: {units: s, mean: 2}
`, role, replicas, load)
}

const (
	eightClients = `"max_concurrency": 8, `
	eightStreams = `"type_": "concurrent", "streams": 8`
	stage        = "stage_0_lifecycle_metrics.json"
	fourASecond  = `"requested_rate": 4`
)

type files map[string]string

func (f files) read(t *testing.T, given Given) (*Set, error) {
	folder := t.TempDir()
	for name, text := range f {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Read([]string{folder}, given)
}

func one(text string) files { return files{"r.json": text} }

func warned(s *Set, text string) bool { return strings.Contains(strings.Join(s.Warnings, " "), text) }

var reports = map[string]struct {
	files files
	want  summary
	setup Setup
}{
	"inference-perf, closed": {
		files{stage: inferencePerf(`"requested_rate": 400, "concurrency": 8`, 0), "summary_lifecycle_metrics.json": inferencePerf("", 0)},
		summary{8, 0, 1000, 101, 500, 15, 404}, Setup{},
	},
	"inference-perf, short of its rate": {
		files{"a_" + stage: inferencePerf(`"requested_rate": 5, "achieved_rate": 4`, 0), "a_config.yaml": "server: {type: sglang, model_name: m}"},
		summary{0, 4, 1000, 101, 500, 15, 404}, Setup{Engine: "sglang", Model: "m"},
	},
	"InferenceX": {
		one(inferenceX(`"mean_e2el": 2`)), summary{8, 0, 1000, 101, 500, 15, 404}, Setup{Engine: "sglang", GPU: "mi355x", GPUs: 4},
	},
	"InferenceX, with whole lengths": {
		one(inferenceX(`"mean_e2el": 2.165`)), summary{8, 0, 1111, 112, 500, 15, 404}, Setup{Engine: "sglang", GPU: "mi355x", GPUs: 4},
	},
	"llm-d, beside the tool's own file and a template": {
		files{"r.yaml": llmd("decode", 4, "rate_qps: 4, concurrency: .inf"), stage: inferencePerf(fourASecond, 0), "pod.yaml": "a: {{ b"},
		summary{0, 1, 1000, 101, 500, 15, 101}, llmdSetup,
	},
	"llm-d, two generators of closed loops": {
		files{"r.yaml": llmd("replica", 1, "rate_qps: 400, concurrency: 8, parallelism: 2")}, summary{16, 0, 1000, 101, 500, 15, 808}, llmdSetup,
	},
	"llm-d 0.1": {files{"r.yaml": `scenario:
  host: {type: [replica, replica], accelerator: [{model: L4, count: 1}, {model: L4, count: 1}]}
  platform: {engine: [{name: vllm}, {name: vllm}]}
  load: {name: vllm-benchmark, args: {request_rate: inf, max_concurrency: 8}}
metrics:
  requests: {total: 400, input_length: {mean: 1000}, output_length: {mean: 101}}
  latency: {time_to_first_token: {units: ms, mean: 500}, time_per_output_token: {units: ms/token, mean: 15}}
  throughput: {output_tokens_per_sec: 404}`}, summary{4, 0, 1000, 101, 500, 15, 202}, Setup{Engine: "vllm", GPU: "l4", GPUs: 1}},
	"SGLang under another backend": {
		one(servingResult(eightClients + `"backend": "vllm", "server_info": {"tp_size": 2, "pp_size": 2, "dp_size": 2, "max_total_num_tokens": 5000, "max_running_requests": 16}`)),
		summary{8, 0, 1000, 101, 500, 15, 404}, Setup{Engine: "sglang", GPUs: 8, Limits: model.Limits{KVTokens: 10_000, MaxSequences: 32}},
	},
	"SGLang with DP attention": {
		one(servingResult(eightClients + `"server_info": {"tp_size": 4, "dp_size": 2, "enable_dp_attention": true, "max_total_num_tokens": 5000, "max_running_requests": 16}`)),
		summary{8, 0, 1000, 101, 500, 15, 404}, Setup{Engine: "sglang", GPUs: 4, Limits: model.Limits{KVTokens: 10_000, MaxSequences: 16}},
	},
}

var llmdSetup = Setup{Engine: "vllm", GPU: "h200", GPUs: 4, Date: "2026-01-02", Limits: model.Limits{MaxSequences: 128}}

func TestReportsGiveOneReplicasPoint(t *testing.T) {
	for name, c := range reports {
		s, err := c.files.read(t, Given{})
		if err != nil || len(s.Points) != 1 || s.Setup != c.setup {
			t.Errorf("%s: got %+v, %v", name, s, err)
			continue
		}
		check(t, name, s.Points[0], c.want)
	}
}

var sharing = map[string]files{
	"SGLang, with details": one(servingResult(eightClients + `"dataset_name": "generated-shared-prefix", "gsp_system_prompt_len": 600,
		"gsp_num_groups": 3, "input_lens": [1000], "output_lens": [101]`)),
	"AIPerf's pool":    one(aiperf(`"loadgen": {"concurrency": 8}, "input": {"prompt": {"prefix_prompt": {"pool_size": 3, "length": 600}}}`)),
	"GuideLLM's text":  one(guideLLM(`["prompt_tokens=400,prefix_tokens=600,prefix_count=3"]`, eightStreams)),
	"GuideLLM's JSON":  one(guideLLM(`"{\"prefix_count\": 3, \"prefix_tokens\": 600}"`, eightStreams)),
	"GuideLLM's mix":   one(guideLLM(`[{"prefix_buckets": [{"bucket_weight": 300, "prefix_count": 2, "prefix_tokens": 700}, {"prefix_tokens": 300}]}]`, eightStreams)),
	"inference-perf":   {stage: inferencePerf(fourASecond, 0), "config.yaml": "data: {type: shared_prefix, shared_prefix: {num_groups: 3, system_prompt_len: 600}}"},
	"llm-d-benchmark":  {"r.yaml": llmd("replica", 1, "rate_qps: 4, prefix: {prefix_len: {value: 600}, num_groups: 1, num_prefixes: 3}")},
	"1: AIPerf":        one(aiperf(`"loadgen": {"concurrency": 8}, "input": {"prompt": {"prefix_prompt": {"shared_system_prompt_length": 600}}}`)),
	"1: cached tokens": {stage: inferencePerf(fourASecond, 400*600), "config.yaml": "data: {type: conversation_replay}"},
}

func TestSharedPrefixesAreRead(t *testing.T) {
	for name, f := range sharing {
		groups := 3
		if strings.HasPrefix(name, "1:") {
			groups = 1
		}
		if s, err := f.read(t, Given{}); err != nil || s.Points[0].Prefix != 600 || max(s.Points[0].PrefixGroups, 1) != groups {
			t.Errorf("%s: got %+v, %v", name, s, err)
		}
	}
}

func TestARunThatIsNoPointSaysWhy(t *testing.T) {
	for why, all := range map[string][]files{
		"ramp": {
			one(servingResult(`"request_rate": "inf", "ramp_up_strategy": "linear"`)),
			one(aiperf(`"phases": [{"concurrency": 8, "concurrency_ramp": {"duration": 60, "strategy": "exponential"}}]`)),
			one(aiperf(`"loadgen": {"request_rate": 4, "concurrency": 999, "concurrency_ramp_duration": 60}`)),
			one(servingResult(eightClients + risingRate)),
		},
		"trace": {
			one(servingResult(`"request_rate": "trace"`)), one(servingResult(`"request_rate": "inf"`)),
			one(servingResult(`"max_concurrency": 64, "max_concurrent_requests": 12`)),
			one(aiperf(`"input": {"fixed_schedule": true}`)), one(guideLLM(`""`, `"type_": "trace"`)),
			{stage: inferencePerf(fourASecond, 0), "config.yaml": "load: {type: trace_replay}"},
		},
		"--prefix-tokens": {
			one(aiperf(`"loadgen": {"concurrency": 8}, "input": {"conversation": {"turn": {"mean": 5}}}`)),
			one(guideLLM(`"turns=4,prefix_tokens=10"`, eightStreams)),
			{"r.yaml": llmd("replica", 1, "rate_qps: 4, multi_turn: {enabled: true}")},
		},
		"prefill and decode": {
			one(inferenceX(`"disagg": true`)), {"r.yaml": llmd("prefill", 1, "rate_qps: 4")},
			one(servingResult(eightClients + `"server_info": {"disaggregation_mode": "decode"}`)),
		},
		"second late": {{stage: inferencePerf(fourASecond+`, "schedule_delay": {"mean": 9}`, 0)}},
		"adapter":     {{"adapter_a_" + stage: inferencePerf(fourASecond, 0)}},
	} {
		for _, f := range all {
			_, err := f.read(t, Given{})
			testkit.BadInput(t, err, why)
		}
	}
	shortRamp := testkit.Must(one(guideLLM(`""`, eightStreams+`, "rampup_duration": 5`)).read(t, Given{}))
	givenRate := testkit.Must(one(servingResult(`"request_rate": "trace"`)).read(t, Given{Rate: 4}))
	if shortRamp.Points[0].Concurrency != 8 || givenRate.Points[0].Rate != 4 {
		t.Errorf("got %+v and %+v", shortRamp.Points, givenRate.Points)
	}
}

func TestGuessesAboutTheSetupAreShown(t *testing.T) {
	backend := one(servingResult(eightClients + `"backend": "vllm"`))
	if s := testkit.Must(backend.read(t, Given{})); !warned(s, "--engine") {
		t.Errorf("got %+v", s)
	}
	if s := testkit.Must(backend.read(t, Given{Setup: Setup{Engine: "sglang"}})); len(s.Warnings) > 0 || s.Engine != "sglang" {
		t.Errorf("got %+v", s)
	}
	if s := testkit.Must(one(inferenceX(`"ep": 1`)).read(t, Given{Setup: Setup{GPUs: 2}})); !warned(s, "take 4 GPUs") {
		t.Errorf("got %+v", s)
	}
	mixed := one(inferenceX(`"ep": 1`) + inferenceX(`"ep": 2`) + inferenceX(`"ep": 2`))
	if s := testkit.Must(mixed.read(t, Given{})); len(s.Points) != 2 || !warned(s, "ep 2") {
		t.Errorf("got %+v", s)
	}
}

func TestSetupsAreToldApart(t *testing.T) {
	const header = "engine,gpu,kv_tokens,concurrency,input_tokens,output_tokens,ttft_ms\n"
	sweep := files{"r.csv": header + "a,l4,90010,1,5,5,1\na,l4,89990,2,5,5,2\na,l4,45000,4,5,5,3\nb,t4,45000,4,5,5,4\n"}
	_, err := sweep.read(t, Given{Setup: Setup{Engine: "a"}})
	testkit.BadInput(t, err, "(90010, 45000)", "--kv-tokens")
	if s, err := sweep.read(t, Given{Setup: Setup{Engine: "a", Limits: model.Limits{KVTokens: 90_000}}}); err != nil || len(s.Points) != 2 {
		t.Errorf("over a restart: got %+v, %v", s, err)
	}
	_, err = sweep.read(t, Given{Setup: Setup{Engine: "b", GPU: "l4"}})
	testkit.BadInput(t, err, "r.csv:5", "t4, and not l4")
}

func FuzzReports(f *testing.F) {
	seed := func(all files) {
		for name, text := range all {
			if name != "config.yaml" {
				f.Add(text, all["config.yaml"], isYAML(name))
			}
		}
	}
	for _, c := range reports {
		seed(c.files)
	}
	for _, all := range sharing {
		seed(all)
	}
	f.Fuzz(func(t *testing.T, report, config string, asYAML bool) {
		name := stage
		if asYAML {
			name = "benchmark_report.yaml"
		}
		s, err := files{name: report, "config.yaml": config}.read(t, Given{})
		if err != nil {
			testkit.BadInput(t, err)
			return
		}
		for _, p := range s.Points {
			if err := p.Check(); err != nil {
				t.Errorf("%+v: %v", p, err)
			}
		}
	})
}
