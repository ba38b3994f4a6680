package replica

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/request"
	"github.com/surgeplan/surgeplan/internal/serving"
	"github.com/surgeplan/surgeplan/model"
)

// roomy has steps of 10 ms and no limit that a test reaches.
func roomy() *model.Profile {
	return &model.Profile{
		Step:   model.Step{BaseMS: 10},
		Limits: model.Limits{MaxSequences: 1000, MaxBatchTokens: 100_000, KVTokens: 1e9},
	}
}

func play(p *model.Profile, f serving.Features, requests ...request.Request) ([]result, *Replica) {
	s := plainScript(p, requests)
	s.features = f
	return runFast(s)
}

// A token of Llama-3.1-8B has 131,072 bytes of KV cache.
func linkOf(gigabytesPerSecond float64) serving.Link {
	return serving.Link{TokensPerSecond: gigabytesPerSecond * 1e9 / 131_072}
}

func TestATransferTakesItsBytesOverTheBandwidth(t *testing.T) {
	testkit.Near(t, "ms", 1000*linkOf(25).Seconds(4096), 21.47, 0.001)
}

// The prompt takes 200 ms, the transfer 20 and a step 10.
func TestWhoEmitsTheFirstTokenOfASplitRequest(t *testing.T) {
	for protocol, wantMS := range map[serving.Protocol]float64{serving.Pull: 230, serving.Push: 220} {
		p := roomy()
		p.Step.PerPrefillTokenMS, p.Step.PerPrefillStepMS = 0.15, 40
		s := plainScript(p, []request.Request{{Input: 1000, Output: 3}})
		s.features.Transfer.Protocol = protocol
		s.calls[0].role, s.calls[0].answerAfter = prefillHalf, 0.02
		prefilled, prefiller := runFast(s)

		s.calls[0].role = decodeHalf
		if protocol == serving.Pull {
			s.calls[0].submitAt = prefilled[0].First
		} else {
			s.calls[0].answerAfter += prefilled[0].First
		}
		decoded, decoder := runFast(s)
		testkit.Near(t, "first token", 1000*decoded[0].First, wantMS, 1e-9)
		testkit.Near(t, "last token", 1000*decoded[0].Last, wantMS+20, 1e-9)
		if prefilled[0].Status != HandedOver || prefiller.Emitted(1) != 0 || decoder.Emitted(1) != 3 {
			t.Errorf("got %+v, then %+v", prefilled[0], decoded[0])
		}
	}
}

func TestPinnedMemoryStallsPrefillAndAPinnedSlotDoesNot(t *testing.T) {
	for capacity, wantStart := range map[int]float64{250: 0.01, 150: 5.01} {
		p := roomy()
		p.Limits.MaxSequences, p.Limits.KVTokens = 1, capacity
		s := plainScript(p, slices.Repeat([]request.Request{{Input: 100, Output: 900}}, 2))
		s.features.Transfer.Protocol = serving.Pull
		for i := range s.calls {
			s.calls[i].role, s.calls[i].answerAfter = prefillHalf, 5
		}
		got, _ := runFast(s)
		testkit.Near(t, "the second prompt's start", got[1].AdmittedAt, wantStart, 1e-9)
	}
}

// A step takes 10 ms and 0.05 for each token, and drafting 1.5 ms. The gain is 2.533 x 10.05 / 11.7 for one request,
// and 2.533 x 22.8 / 62.7 for 256.
func TestSpeculationsGainFadesAndReverses(t *testing.T) {
	f := serving.Features{Speculation: serving.Speculation{Tokens: 3, Acceptance: 0.7, Draft: 0.0005}}
	testkit.Near(t, "mean length", f.Speculation.MeanLength(), 2.533, 1e-9)
	testkit.Near(t, "acceptance", serving.AcceptanceFor(3, 2.533), 0.7, 1e-6)
	p := roomy()
	p.Step.PerSequenceMS = 0.05
	for batch, want := range map[int]float64{1: 2.176, 256: 0.921} {
		requests := slices.Repeat([]request.Request{{Input: 1, Output: 100_000}}, batch)
		without, _ := play(p, serving.Features{}, requests...)
		with, _ := play(p, f, requests...)
		testkit.Near(t, "gain", without[0].Last/with[0].Last, want, 0.003)
	}
}

// By renewal theory n tokens take about n/L steps, with a variance of n var/L^3. Here L is 2.533, and var is 1.535.
func TestRequestsSeeTheSpreadOfSpeculation(t *testing.T) {
	f := serving.Features{Speculation: serving.Speculation{Tokens: 3, Acceptance: 0.7}}
	var requests []request.Request
	for i := range 2000 {
		requests = append(requests, request.Request{At: float64(i), Input: 1, Output: 51})
	}
	got, _ := play(roomy(), f, requests...)
	var steps []float64
	for _, o := range got {
		steps = append(steps, math.Round((o.Last-o.First)*100))
	}
	mean, deviation := stat.MeanStdDev(steps, nil)
	testkit.Near(t, "mean steps", mean, 50/2.533+0.42, 0.01) // the last step has tokens to spare
	testkit.Near(t, "their deviation", deviation, math.Sqrt(50*1.535/(2.533*2.533*2.533)), 0.1)
}

func TestYieldsAddUpOverManyPeriods(t *testing.T) {
	s := serving.Speculation{Tokens: 4, Acceptance: 0.6}
	each, y := drawYields(s), yieldsOf(s)
	var tokens, sum int
	for step := range 3*period + 5 {
		if y.tokensBefore(step) != tokens || y.sumBefore(step) != sum || (&drafts{yields: y}).stepsFor(tokens) != step {
			t.Fatalf("step %d is off", step)
		}
		sum += tokens
		tokens += each[step%period]
	}
}

// Of a prompt of 10,000 tokens the GPU has the first 1,600 and the host the first 9,600.
func TestOffloadLoadsWhatFollowsTheGPUsPrefix(t *testing.T) {
	p := roomy()
	p.Step.PerPrefillTokenMS, p.Limits.KVTokens = 0.01, 12_000
	f := serving.Features{Offload: serving.Offload{KVTokens: 50_000, Link: linkOf(50)}}
	blocks := []request.Block{{Key: 1, Tokens: 1600}, {Key: 2, Tokens: 8000}}
	got, r := play(p, f,
		request.Request{Input: 9600, Output: 1, Blocks: blocks},
		request.Request{At: 1, Input: 11_999, Output: 1, Blocks: blocks[:1]}, // which evicts the rest
		request.Request{At: 2, Input: 10_000, Output: 1, Blocks: blocks},
	)
	testkit.Near(t, "TTFT", 1000*(got[2].First-2), 20.97+10+400*0.01, 0.001)
	if want := (serving.Counts{OffloadLoads: 1, OffloadTokens: 8000}); r.Counts() != want || got[2].Cached != 9600 {
		t.Errorf("%d tokens were cached, with %+v", got[2].Cached, r.Counts())
	}
}

// Adapters A and B run in two slots, and C, A and the base model wait in that order.
func TestARequestWithoutAnAdapterSlotIsPassed(t *testing.T) {
	const a, b, c = 1, 2, 3
	got, r := play(roomy(), serving.Features{LoRA: serving.LoRA{Slots: 2, Load: 0.2}},
		request.Request{Input: 1, Output: 200, Adapter: a}, request.Request{Input: 1, Output: 100, Adapter: b},
		request.Request{At: 1, Input: 1, Output: 1, Adapter: c},
		request.Request{At: 1, Input: 1, Output: 1, Adapter: a}, request.Request{At: 1, Input: 1, Output: 1},
	)
	// Two loads come before the first step. C's comes when B ends, and stalls A.
	for i, want := range []float64{2.6, 1.4, 1.61, 1.01, 1.01} {
		testkit.Near(t, "the last token", got[i].Last, want, 1e-9)
	}
	if want := (serving.Counts{AdapterLoads: 3, AdapterSkips: 1}); r.Counts() != want {
		t.Errorf("got %+v", r.Counts())
	}
	if active, _ := r.Adapters(); active != 0 || r.Adapter(b).Loaded || !r.Adapter(c).Loaded || r.Adapter(c).Active {
		t.Errorf("B is %+v, and C is %+v", r.Adapter(b), r.Adapter(c))
	}
}

func TestAdaptersShareNoPrefix(t *testing.T) {
	var requests []request.Request
	for i, adapter := range []uint16{1, 2, 0, 1} {
		blocks := []request.Block{{Key: 1, Tokens: 50}}
		requests = append(requests, request.Request{At: float64(i), Input: 60, Output: 1, Blocks: blocks, Adapter: adapter})
	}
	got, _ := play(roomy(), serving.Features{LoRA: serving.LoRA{Slots: 2}}, requests...)
	if cached := []int{got[1].Cached, got[2].Cached, got[3].Cached}; !slices.Equal(cached, []int{0, 0, 50}) {
		t.Errorf("got %v", cached)
	}
}

// Two requests of a low priority and then one of a high run out of memory. The victim is the one that ends last.
func TestThePreemptedRequestIsTheLatestOfTheLowestPriority(t *testing.T) {
	p := roomy()
	p.Limits.KVTokens = 300
	requests := slices.Repeat([]request.Request{{Input: 60, Output: 60}}, 3)
	requests[2].Priority = 5
	for priority, victim := range map[bool]int{true: 1, false: 2} {
		got, r := play(p, serving.Features{Priority: priority}, requests...)
		for i, o := range got {
			if (o.Last > 0.6+Epsilon) != (i == victim) || r.Preemptions() != 1 {
				t.Errorf("with priority %t, request %d ends at %v", priority, i, o.Last)
			}
		}
	}
}

func TestAConstrainedRequestSlowsItsWholeBatch(t *testing.T) {
	got, _ := play(roomy(), serving.Features{Constrained: serving.Constrained{PerStep: 0.002, PerSequence: 0.001}},
		request.Request{Input: 1, Output: 31},
		request.Request{Input: 1, Output: 21, Constrained: true}, request.Request{Input: 1, Output: 11, Constrained: true},
	)
	testkit.Near(t, "the free request's end", 1000*got[0].Last, 10+10*14+10*13+10*10, 1e-9)
}
