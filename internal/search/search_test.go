package search

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/plan"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/scenario/load"
	"github.com/surgeplan/surgeplan/model"
)

// config has 13 billion parameters, which take 26 GB, and matches no built-in profile.
const config = `{"model_type": "llama", "num_hidden_layers": 40, "hidden_size": 5120, "num_attention_heads": 40,
"num_key_value_heads": 8, "intermediate_size": 16384, "vocab_size": 32000, "max_position_embeddings": 8192,
"torch_dtype": "bfloat16"%s}`

// question is about two minutes of light traffic, without futures.
func question(t *testing.T, gpus ...string) Question {
	return Question{
		Config: testkit.Write(t, "config.json", fmt.Sprintf(config, "")), Checkpoint: "acme/chat-13b",
		GPUs: gpus, Engines: []string{"vllm"}, Sizes: []int{1},
		Overrides: []string{ // which leave the autoscaler only its target to tune
			"strategy.hpa.metric=concurrency", "strategy.hpa.average_over=30s", "strategy.hpa.min=1",
			"strategy.hpa.scale_down_window=60s", "fleet.nodes.provisioning=0s", "fleet.grace=60s",
		},
		Starter: load.Starter{
			SLO: scenario.DefaultSLO, Confidence: new(0.0),
			Workload: load.Keys{
				"generate.rate": 0.5, "generate.duration": "2m", "input_tokens": 500, "output_tokens": 50,
			},
		},
	}
}

// madeUp is a profile whose steps take some times as long as those of a plain one.
func madeUp(gpu string, gpus int, slowness float64, provenance string) string {
	return fmt.Sprintf(`version = 1
engine = "vllm"
model = "acme/chat-13b"
gpu = %q
gpus = %d
step = { base_ms = %g, per_sequence_ms = %g, per_kv_token_ms = 0, per_prefill_token_ms = %g }
limits = { max_sequences = 256, max_batch_tokens = 2048, kv_tokens = 55000 }
cold_start = { weights = "%ds" }
[provenance]
precision = "bf16"
%s`, gpu, gpus, 10*slowness, slowness, 0.15*slowness, 20*gpus, provenance)
}

// rankMadeUp searches among made-up estimates, so that its answer does not depend on the estimator.
func rankMadeUp(t *testing.T, q Question, o Options, profiles ...string) *Search {
	s, all := madeUpSearch(q, o, profiles)
	return rankBriefly(t, s, all, false)
}

func madeUpSearch(q Question, o Options, profiles []string) (*Search, []*candidate) {
	o.Split = new(false)
	s := testkit.Must(newSearch(q, o))
	var all []*candidate
	for _, text := range profiles {
		p := testkit.Must(model.Parse("made-up.toml", []byte(text)))
		c := &candidate{fixed: true, build: build{layout: tensorParallel, profile: p}}
		c.Shape, c.builds = s.checkpoint.shape(p.Engine, p.GPU, p.GPUs, "bf16", 16), []build{c.build}
		all = append(all, c)
	}
	nameAll(all)
	return s, all
}

// rankBriefly measures replicas on a small sample, which is most of the work where the traffic is so short.
func rankBriefly(t *testing.T, s *Search, all []*candidate, sketches bool) *Search {
	if len(all) == 0 {
		return s
	}
	if err := s.load(t.Context(), all); err != nil {
		t.Fatal(err)
	}
	s.traffic.Sample, s.sketches = s.traffic.Sample[:600], sketches
	if err := s.rank(t.Context(), all); err != nil {
		t.Fatal(err)
	}
	return s
}

func searchBriefly(t *testing.T, q Question) *Search {
	s := testkit.Must(newSearch(q, Options{Split: new(false)}))
	return rankBriefly(t, s, testkit.Must(s.enumerate()), false)
}

const estimate = `throughput = "assumed"`

// The oracle is one plan with every shape as an engine.
func TestPruningKeepsTheBruteForceWinner(t *testing.T) {
	var profiles []string
	for i, gpu := range []string{"h100", "a100", "l40s"} {
		for _, gpus := range []int{1, 2, 4, 8} {
			slowness := []float64{1, 1.8, 2.3}[i] / math.Pow(float64(gpus), 0.85)
			profiles = append(profiles, madeUp(gpu, gpus, slowness, estimate))
		}
	}
	winners := map[string]bool{}
	for _, c := range []struct {
		name     string
		rate     float64
		surge    float64
		sketches bool
	}{
		{"less than one replica", 0.3, 1, false},
		{"a few replicas", 5, 1, true},
		{"a surge", 1.5, 5, false},
	} {
		q := question(t, "h100")
		q.Starter.Workload["generate.rate"], q.Starter.Workload["generate.duration"] = c.rate, "4m"
		q.Starter.Workload["surges"] = []map[string]any{{"at": "3m", "duration": "30s", "factor": c.surge}}
		s, all := madeUpSearch(q, Options{}, profiles)
		rankBriefly(t, s, all, c.sketches)
		want := testkit.Must(plan.Run(t.Context(), s.spec, plan.Options{Traffic: s.traffic})).BestRow()
		got := s.Winner()
		if got.Name != want.Engine.Name || got.Annual != want.Bill.Annual {
			t.Errorf("%s: got %s at %v, want %s at %v", c.name, got.Name, got.Annual, want.Engine.Name, want.Bill.Annual)
		}
		if tuned := len(s.Deployments); tuned > 8 || tuned+len(s.Rejected) != len(profiles) {
			t.Errorf("%s: of %d shapes, %d were tuned and %d rejected", c.name, len(profiles), tuned, len(s.Rejected))
		}
		if last := s.Deployments[len(s.Deployments)-1]; got.Sketched() || last.Sketched() != c.sketches {
			t.Errorf("%s: sketched is %v for the winner and %v for the last", c.name, got.Sketched(), last.Sketched())
		}
		winners[got.Name] = true
	}
	if len(winners) < 2 {
		t.Errorf("only %v ever wins, so the cases test too little", winners)
	}
}

func TestALimitOnContendersIsOwnedUpTo(t *testing.T) {
	q := question(t, "h100")
	q.Starter.Workload["generate.rate"], q.Starter.Workload["generate.duration"] = 40, "30s"
	alike := slices.Repeat([]string{madeUp("h100", 1, 1, estimate)}, 3)
	for most, warns := range map[int]bool{1: true, 3: false} {
		s := rankMadeUp(t, q, Options{Contenders: most}, alike...)
		if warned := len(s.Warnings.Without(diag.SearchCutShort)) < len(s.Warnings); warned != warns {
			t.Errorf("with %d contenders of 3, the warnings are %q", most, s.Warnings.Messages())
		}
	}
}

// For each GPU, the second shape is a fifth slower than the first, and the third nearly three times.
func TestWhatToMeasureIncludesAShapeThatWasNotTuned(t *testing.T) {
	q := question(t, "h100")
	q.Starter.Workload["generate.rate"], q.Starter.Workload["generate.duration"] = 100, "30s"
	s := rankMadeUp(t, q, Options{Contenders: 1},
		madeUp("h100", 1, 1, estimate), madeUp("h100", 2, 0.6, estimate), madeUp("h100", 4, 0.7, estimate))
	next := s.MeasureNext()
	if len(next) != 2 || next[0].Deployment != s.Winner() || next[1].Plan != nil {
		t.Fatalf("got %+v, want the winner and the shape of 2 GPUs, but not that of 4", next)
	}
	winner, rival, cost := next[0], next[1], s.Winner().Annual
	// Each estimate may be off by a quarter. Queues make the cost move by somewhat more than the speed.
	if low, high := winner.Low.Dollars()/cost.Dollars(), winner.High.Dollars()/cost.Dollars(); low > 0.85 ||
		low < 0.6 || high < 1.2 || high > 1.7 {
		t.Errorf("the winner's cost moves between %.2f and %.2f times its own", low, high)
	}
	if rival.AtStake != winner.High-rival.Low || rival.Low <= winner.Low {
		t.Errorf("%v is at stake between a rival at %v and a winner at %v", rival.AtStake, rival.Low, winner.High)
	}
	if command := rival.Calibrate.String(); !strings.Contains(command, "--input-tokens 500 --output-tokens 50") {
		t.Errorf("the probe is not at the traffic's lengths: %s", command)
	}
}

func TestEachObstacleIsNamed(t *testing.T) {
	for _, c := range []struct {
		name, gpu string
		change    func(*Question)
		reason    results.Reason
		why       string
	}{
		{"weights", "t4", func(*Question) {}, results.DoesNotFit, "GB of weights"},
		{"heads", "h100", func(q *Question) { q.Sizes = []int{3} }, results.DoesNotFit, "40 attention heads"},
		{"vendor", "mi300x", func(q *Question) { q.Engines = []string{"trtllm"} }, results.Unsupported, "NVIDIA"},
		{"context", "h100", func(q *Question) { q.Starter.Workload["input_tokens"] = 9000 }, results.TooShort, "8,192 tokens"},
		// Reading 26 GB at 3.35 TB a second takes 8 ms.
		{"latency", "h100", func(q *Question) { q.Starter.SLO.TPOT = 0.004 }, results.TooSlow, "it needs a TPOT of"},
	} {
		q := question(t, c.gpu)
		c.change(&q)
		s := searchBriefly(t, q)
		if s.Winner() != nil || len(s.Rejected) != 1 || s.Rejected[0].Reason != c.reason ||
			!strings.Contains(s.Rejected[0].Why, c.why) {
			t.Errorf("%s: got %+v, want one rejection for %s with %q", c.name, s.Rejected, c.reason, c.why)
		}
	}
}

func TestALowerPrecisionIsTriedOnlyIfAllowedAndIsMarked(t *testing.T) {
	const fp8 = `, "quantization_config": {"quant_method": "fp8"}`
	for _, c := range []struct {
		more       string
		precisions []string
		kvBits     float64
		want       string
	}{
		{"", nil, 0, "bf16"},
		{"", []string{"fp16"}, 16, "bf16"},
		{"", []string{"FP8"}, 0, "bf16, fp8*"},
		{"", nil, 8, "bf16, bf16 with 8-bit KV*"},
		{fp8, nil, 0, "fp8"},
		{fp8, []string{"bf16", "awq"}, 0, "fp8, bf16, awq*"},
	} {
		q := question(t, "h100")
		q.Config = testkit.Write(t, "config.json", fmt.Sprintf(config, c.more))
		q.Precisions, q.KVBits = c.precisions, c.kvBits
		var got []string
		for _, shape := range testkit.Must(newSearch(q, Options{})).shapes() {
			got = append(got, shape.Formats()+map[bool]string{true: "*"}[shape.Lower()])
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%q allowing %v and %v bits: got %q, want %q", c.more, c.precisions, c.kvBits, got, c.want)
		}
	}
}

// One replica serves the traffic in any precision, so there is nothing to gain by a lower one.
func TestATieGoesToTheCheckpointsPrecision(t *testing.T) {
	q := question(t, "h100")
	q.Precisions, q.KVBits = []string{"fp8"}, 8
	s := searchBriefly(t, q)
	if winner := s.Winner(); winner.Lower() || winner.Annual.Dollars() != 3.25*8760 {
		t.Errorf("got %s at %v, want one H100 in bf16", winner.Name, winner.Annual)
	}
}

func TestAMeasuredProfileTakesThePlaceOfItsEstimate(t *testing.T) {
	q := question(t, "l40s")
	q.Starter.Profiles = []string{testkit.Write(t, "own.toml", madeUp("L40S", 1, 1, `throughput = "probed"`))}
	s := searchBriefly(t, q)
	if len(s.Deployments)+len(s.Rejected) != 1 {
		t.Fatalf("the estimate was kept too: %+v", s.Rejected)
	}
	if d := s.Winner(); d.Measured != q.Starter.Profiles[0] || d.Profile().Step.BaseMS != 10 || len(s.MeasureNext()) > 0 {
		t.Errorf("got %+v, want the profile itself and nothing to measure", d)
	}

	q = question(t, "h100")
	q.Config, q.Sizes = "Qwen/Qwen3-32B", []int{2}
	found := testkit.Must(testkit.Must(newSearch(q, Options{})).enumerate())
	if len(found) != 1 || found[0].Measured != "qwen3-32b-2xh100-vllm" {
		t.Errorf("got %+v, want the built-in profile", found[0].Deployment)
	}
	q.Starter.Profiles = []string{"llama-8b-h100-trtllm"}
	_, err := Run(t.Context(), q, Options{})
	testkit.BadInput(t, err, "whose layers are not those of")
}

func TestTheScenarioReproducesTheWinnerAndJobsChangeNothing(t *testing.T) {
	q := question(t, "h100", "h200")
	q.Starter.Confidence, q.Starter.Workload["generate.duration"] = nil, "1m"
	q.Overrides = append(q.Overrides, "price.h200.on_demand=1.25")
	s := testkit.Must(Run(t.Context(), q, Options{Jobs: 1, Split: new(false)}))
	other := testkit.Must(Run(t.Context(), q, Options{Jobs: 3, Split: new(false)}))
	if !bytes.Equal(testkit.Must(s.JSON()), testkit.Must(other.JSON())) {
		t.Error("the results depend on the jobs")
	}
	folder, winner := t.TempDir(), s.Winner()
	files := map[string][]byte{"s.toml": testkit.Must(s.Scenario(folder)), ProfilePath(winner.Name): winner.Profile().TOML()}
	for name, data := range files {
		path := filepath.Join(folder, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data, 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	spec := testkit.Must(load.File(filepath.Join(folder, "s.toml"), nil)).Spec
	again := testkit.Must(plan.Run(t.Context(), spec, plan.Options{})).BestRow()
	if winner.GPU != "h200" || again.Bill.Annual != winner.Annual || again.Run.TPOT != winner.TPOT {
		t.Errorf("the search has %s at %v, and its scenario %v", winner.Name, winner.Annual, again.Bill.Annual)
	}
}
