package calibrate

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/model"
)

const mistral = `{"hidden_size": 4096, "intermediate_size": 14336, "num_attention_heads": 32, "num_hidden_layers": 32,
	"num_key_value_heads": 8, "vocab_size": 32000, "max_position_embeddings": 32768, "torch_dtype": "bfloat16"`

func TestAnEstimateKeepsWithinPhysics(t *testing.T) {
	o := Options{Config: testkit.Write(t, "config.json", mistral+"}")}
	p := testkit.Must(Estimate(Setup{Engine: "tgi", GPU: "NVIDIA A10"}, o))
	// 14.5 GB at 600 GB a second take 24 ms, and a token's cache is 128 KiB.
	if p.Step.BaseMS < 24 || p.Step.BaseMS > 40 || p.Step.PerPrefillTokenMS < 14/125.0 || p.GPU != "a10" ||
		p.Scheduler.ReserveTokens != 1024 || p.Limits.MaxContext != 32768 || p.Provenance.Throughput != model.Assumed {
		t.Errorf("got %+v", p)
	}
	testkit.Near(t, "KV capacity", float64(p.Limits.KVTokens), (0.9*24.16e9-2e9-14.48e9)/131_072, 0.01)

	_, err := Estimate(Setup{Engine: "vllm", GPU: "t4"}, o)
	testkit.BadInput(t, err, "no room", "--gpus")
	_, err = Estimate(Setup{Engine: "vllm", GPU: "H100 NVL"}, o)
	testkit.BadInput(t, err, "--gpu-bandwidth")
	_, err = Estimate(Setup{Engine: "vllm", GPU: "t4"}, Options{Config: testkit.Write(t, "config.json", `{"hidden_size": 8}`)})
	testkit.BadInput(t, err, "config.json:1: num_hidden_layers")
}

// vLLM reported 41,408 tokens for this model on an RTX 4090.
func TestEstimatedCapacityIsNearARealEngines(t *testing.T) {
	p := testkit.Must(Estimate(Setup{Engine: "vllm", Model: "Llama-3.1-8B", GPU: "4090"}, Options{MemoryGiB: 23.5, BandwidthTB: 1, TFLOPS: 165}))
	testkit.Near(t, "KV capacity", float64(p.Limits.KVTokens), 41_408, 0.2)
}

func TestPrecisionsAreSizedOrRefused(t *testing.T) {
	estimate := func(precision, gpu string) (*model.Profile, error) {
		return Estimate(Setup{Engine: "vllm", Model: "Llama-3.1-8B", Precision: precision, GPU: gpu}, Options{})
	}
	full := testkit.Must(estimate("bf16", "h100"))
	// Its 6.98 billion weights outside the embeddings free this many tokens of 128 KiB for each bit saved.
	const tokensABit = 6.98e9 / 8 / 131_072
	for precision, bits := range map[string]float64{"fp32": 32, "fp8": 8, "gptq-int8": 8.5, "w8a16": 8.5, "Q4_K_M": 4.8, "nf4": 4.25, "awq": 4.25} {
		p := testkit.Must(estimate(precision, "h100"))
		testkit.Near(t, precision, float64(p.Limits.KVTokens-full.Limits.KVTokens), (16-bits)*tokensABit, 0.03)
		if faster := p.Step.PerPrefillTokenMS < full.Step.PerPrefillTokenMS; faster != (precision == "fp8") {
			t.Errorf("%s prefills a token in %v ms", precision, p.Step.PerPrefillTokenMS)
		}
	}
	_, err := estimate("pf8", "h100")
	testkit.BadInput(t, err, `did you mean "fp8"`)
	_, err = estimate("", "A100 MIG 1g.10gb")
	testkit.BadInput(t, err, "not built in")
}

// Qwen2.5-14B has 40 heads and 8 KV heads.
func TestGPUsMustDivideTheHeadsUnlessTheyTakeWholeLayers(t *testing.T) {
	estimate := func(engine string, gpus int) (*model.Profile, error) {
		return Estimate(Setup{Engine: engine, Model: "Qwen2.5-14B", GPU: "h100", GPUs: gpus}, Options{})
	}
	for _, gpus := range []int{3, 5, 16} {
		_, err := estimate("vllm", gpus)
		testkit.BadInput(t, err, "40 attention heads", "one of: 1, 2, 4, 8")
	}
	one, three := testkit.Must(estimate("llama.cpp", 1)), testkit.Must(estimate("llama.cpp", 3))
	if one.Step != three.Step || three.Limits.KVTokens < 3*one.Limits.KVTokens {
		t.Errorf("one GPU gives %+v, and three %+v", one, three)
	}
}

func TestWindowsReachTheProfileFileUnlessTheCapacityIsGiven(t *testing.T) {
	setup := Setup{Engine: "vllm", Model: "gpt-oss-20b", GPU: "h100"}
	saved := testkit.Must(model.Parse("p.toml", testkit.Must(Estimate(setup, Options{})).TOML()))
	if l := saved.Limits; l.WindowTokens != 128 || l.WindowWeight != 1 {
		t.Errorf("every other layer has a window of 128, and the limits are %+v", l)
	}
	setup.Limits.KVTokens = 500_000
	if l := testkit.Must(Estimate(setup, Options{})).Limits; l.ExtraTokens(1000) != 0 {
		t.Errorf("got %+v", l)
	}
}

func TestAnUnknownModelIsNotEstimatedAndAFitSaysWhatItAssumed(t *testing.T) {
	strange := Options{Config: testkit.Write(t, "config.json", mistral+`, "model_type": "acme", "ssm_heads": 4}`)}
	m := &Measurements{Setup: Setup{Engine: "vllm", Model: "acme-7b", GPU: "h100", GPUs: 1}}
	_, err := Estimate(m.Setup, strange)
	testkit.BadInput(t, err, "acme", "ssm_heads")

	m.Points = []model.Point{{Concurrency: 1, Input: 100, Output: 20, Metrics: model.Metrics{TTFTMS: 30, TPOTMS: 10}}}
	for want, o := range map[string]Options{"cannot be sized": strange, "architecture is not known": {}} {
		notes := testkit.Must(Fit(t.Context(), m, o)).Provenance.Notes
		if !strings.Contains(strings.Join(notes, " "), want) {
			t.Errorf("%q is not in %q", want, notes)
		}
	}
}

func TestAFitPresumesNVIDIAsCheckpointOnlyIfNoneIsGiven(t *testing.T) {
	plain := testkit.Write(t, "config.json", mistral+`, "quantization_config": {"quant_method": "fp8"}}`)
	m := &Measurements{Setup: Setup{Engine: "trtllm", Model: "Llama-3.1-8B", Precision: "fp8", GPU: "h100", GPUs: 1}}
	m.Points = []model.Point{{Concurrency: 1, Input: 100, Output: 20, Metrics: model.Metrics{TTFTMS: 30, TPOTMS: 10}}}
	for want, o := range map[string]Options{"at 8 bits": {}, "at 16 bits": {Config: plain}} {
		notes := testkit.Must(Fit(t.Context(), m, o)).Provenance.Notes
		if !strings.Contains(strings.Join(notes, " "), want) {
			t.Errorf("%q is not in %q", want, notes)
		}
	}
}

func TestALayoutMustDivideTheGPUs(t *testing.T) {
	estimate := func(name string, experts, ranks int) (*model.Profile, error) {
		s := Setup{Engine: "sglang", Model: name, GPU: "h200", GPUs: 8}
		return Estimate(s, Options{ExpertParallel: experts, DataParallel: ranks})
	}
	_, err := estimate("DeepSeek-R1", 3, 1)
	testkit.BadInput(t, err, "--expert-parallel", "1, 2, 4, 8")
	_, err = estimate("DeepSeek-R1", 1, 16)
	testkit.BadInput(t, err, "--data-parallel", "1, 2, 4, 8")
	_, err = estimate("Qwen3-32B", 2, 1)
	testkit.BadInput(t, err, "no experts")

	// Eight ranks hold eight times the latent tokens, less the room that their copies of the weights take.
	one, eight := testkit.Must(estimate("DeepSeek-R1", 8, 1)).Limits, testkit.Must(estimate("DeepSeek-R1", 8, 8)).Limits
	if eight.KVTokens < 4*one.KVTokens || eight.KVTokens > 8*one.KVTokens || eight.MaxSequences != 8*one.MaxSequences {
		t.Errorf("one rank has %+v, and eight %+v", one, eight)
	}
}

func TestAPresumedNarrowCacheIsShownAndCanBeOverruled(t *testing.T) {
	s := Setup{Engine: "vllm", Model: "Qwen3-32B", Precision: "fp8", GPU: "b200"}
	narrow, wide := testkit.Must(Estimate(s, Options{})), testkit.Must(Estimate(s, Options{KVBits: 16}))
	testkit.Near(t, "KV capacity", float64(narrow.Limits.KVTokens), 2*float64(wide.Limits.KVTokens), 0.01)
	for p, want := range map[*model.Profile]bool{narrow: true, wide: false} {
		if notes := strings.Join(p.Provenance.Notes, " "); strings.Contains(notes, "--kv-bits 16") != want {
			t.Errorf("got %s", notes)
		}
	}
}

func TestAPathNamesAModelOnlyWhereItFitsTheConfig(t *testing.T) {
	for path, want := range map[string]string{
		"models--mistralai--Mistral-7B-v0.1/snapshots/27d6/config.json": "mistralai/Mistral-7B-v0.1",
		"acme--tuned.json":           "acme/tuned",
		"Mistral-7B/config.json":     "Mistral-7B",
		"Mistral-7B-config.json":     "Mistral-7B",
		"Mistral-7B-FP8/config.json": "Mistral-7B-FP8",
		"Llama-3.1-70B/config.json":  "",
		"Downloads/config.json":      "",
	} {
		path = filepath.Join(t.TempDir(), path)
		err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(mistral+"}"), 0o600))
		if err != nil {
			t.Fatal(err)
		}
		p := testkit.Must(Estimate(Setup{Engine: "vllm", GPU: "h100"}, Options{Config: path}))
		described := strings.Contains(strings.Join(p.Provenance.Notes, " "), "32 layers and 7.24 billion parameters")
		if p.Model != want || described != (want == "") || p.Provenance.Precision != "bf16" {
			t.Errorf("%s gives %q in %s, with %q", path, p.Model, p.Provenance.Precision, p.Provenance.Notes)
		}
	}
}
