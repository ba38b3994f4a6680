package replica

import (
	"container/heap"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/request"
	"github.com/surgeplan/surgeplan/model"
)

func TestMain(m *testing.M) { testkit.RunSeeded(m, 5000) }

func drawProfile(t *rapid.T) *model.Profile {
	ms := func(label string, values ...float64) float64 { return rapid.SampledFrom(values).Draw(t, label) }
	return &model.Profile{
		GPUs: 1,
		Step: model.Step{
			BaseMS: ms("base", 10, 1, 7.3), PerSequenceMS: ms("sequence", 0, 1, 0.37), PerKVTokenMS: ms("kv", 0, 0.013, 0.5),
			PerPrefillTokenMS: ms("prefill", 0, 1, 0.21), PerSqrtSequenceMS: ms("root", 0, 0.9),
			PerPrefillContextMS: ms("context", 0, 0.003), PerPrefillStepMS: ms("prefill step", 0, 25),
			BatchCurveMS: model.BatchCurve{0, ms("curve", 0, 3), 0, ms("curve", 0, 5)},
			PerRequestMS: ms("request", 0, 4), PerRequestTokenMS: ms("request token", 0, 0.1),
		},
		Limits: model.Limits{
			MaxSequences:   rapid.SampledFrom([]int{100, 1, 3, 8}).Draw(t, "sequences"),
			MaxBatchTokens: rapid.SampledFrom([]int{1000, 4, 16, 40}).Draw(t, "budget"),
			KVTokens:       rapid.SampledFrom([]int{60, 90, 150, 5000}).Draw(t, "capacity"),
			MaxContext:     rapid.SampledFrom([]int{0, 0, 55}).Draw(t, "longest"),
			StateTokens:    rapid.SampledFrom([]int{0, 0, 7}).Draw(t, "state"),
			WindowTokens:   rapid.SampledFrom([]int{0, 0, 8, 40}).Draw(t, "window"),
			WindowWeight:   ms("window weight", 0.5, 1.25),
		},
		Scheduler: model.Scheduler{
			PrefillFirst: rapid.Bool().Draw(t, "prefill first"), NoChunkedPrefill: rapid.Bool().Draw(t, "whole prompts"),
			NoPrefixCache: rapid.IntRange(0, 4).Draw(t, "cache") == 4,
			Admission:     model.Admission(rapid.IntRange(0, 2).Draw(t, "admission")),
			ReserveTokens: rapid.SampledFrom([]int{5, 1, 100}).Draw(t, "reserve"), ReserveRatio: ms("ratio", 0.098, 0, 0.7, 1),
		},
	}
}

// drawRequests puts arrivals on whole milliseconds, so that many land on a step boundary or together.
func drawRequests(t *rapid.T) (requests []request.Request) {
	random := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
	gap, ms := rapid.SampledFrom([]int{1, 10, 60, 400}).Draw(t, "gap"), 0
	for range 2 * rapid.IntRange(1, 30).Draw(t, "pairs") {
		ms += random.IntN(gap) * random.IntN(3)
		r := request.Request{At: float64(ms) / 1000, Output: 1 + random.IntN(30)}
		key := uint64(1)
		for range random.IntN(5) {
			key = 2*key + random.Uint64N(2)
			r.Blocks = append(r.Blocks, request.Block{Key: key, Tokens: 2 + int(key%5)})
			r.Input += 2 + int(key%5)
		}
		r.Input = max(1, r.Input+random.IntN(2)*random.IntN(25))
		requests = append(requests, r)
	}
	return requests
}

// With no cache, the oracle's first tokens say which prompts are in flight. With one, reading must change nothing.
func TestPromptTokensAreThoseBeforeTheirFirstToken(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p, requests := drawProfile(t), drawRequests(t)
		p.Step.PerRequestMS, p.Step.PerRequestTokenMS = 0, 0 // which come after the step
		requests = requests[:min(len(requests), 12)]
		outcomes := runNaive(plainScript(p, requests)).out
		var gotCached, wantCached int
		r := New(p, math.Inf(1), func(o *Outcome) { gotCached += o.Cached })
		for i := range requests {
			r.Arrive(&requests[i])
			wantCached += outcomes[i].Cached
			var prompts, count int
			for _, o := range outcomes[:i+1] {
				if o.Status == Completed && o.First >= requests[i].At-Epsilon {
					prompts, count = prompts+o.Input, count+1
				}
			}
			if got := r.PromptTokens(); got > prompts || got < count || p.Scheduler.NoPrefixCache && got != prompts {
				t.Fatalf("at request %d: %d tokens, with %d in %d prompts", i, got, prompts, count)
			}
		}
		if r.Drain(); gotCached != wantCached {
			t.Fatalf("%d tokens were cached, want %d", gotCached, wantCached)
		}
	})
}

func TestPromptTokensLeaveOutACachedPrefix(t *testing.T) {
	p := &model.Profile{Step: model.Step{BaseMS: 10}, Limits: model.Limits{MaxSequences: 1, MaxBatchTokens: 50, KVTokens: 1000}}
	r, prefix := New(p, math.Inf(1), func(*Outcome) {}), []request.Block{{Key: 1, Tokens: 60}}
	r.Arrive(&request.Request{Input: 100, Output: 1, Blocks: prefix})
	r.Arrive(&request.Request{At: 1, Input: 200, Output: 1, Blocks: prefix})
	r.Arrive(&request.Request{At: 1.015, Input: 90, Output: 1, Blocks: prefix})
	// The second is in its second chunk of three, and counts whole. The third waits.
	if got, want := r.PromptTokens(), 200-60+90-60; got != want {
		t.Errorf("got %d, want %d", got, want)
	}
}

func TestEqualsNaiveReplica(t *testing.T) {
	seen := map[string]int64{}
	rapid.Check(t, func(t *rapid.T) {
		s := drawScript(t)
		oracle := runNaive(s)
		got, r := runFast(s)
		admitted, emitted := r.Admitted(), r.Emitted(s.killAt)
		for i, w := range oracle.out {
			if g := got[i]; !g.equals(&w) {
				t.Fatalf("request %d:\n got %+v\nwant %+v", i, g, w)
			}
			if w.Admitted {
				admitted -= int64(w.Input)
			}
			if emitted -= int64(w.Emitted); w.Status == Completed {
				emitted -= int64(w.Output)
			}
			seen["hits"] += int64(min(w.Cached, 1))
			seen[fmt.Sprint("status ", w.Status)]++
		}
		if r.Preemptions() != oracle.preemptions {
			t.Fatalf("%d preemptions, want %d", r.Preemptions(), oracle.preemptions)
		}
		if active, queued := r.Adapters(); r.used|r.context|r.constrained|r.Load()|r.Waiting()|r.Reserved()|active|queued != 0 {
			t.Fatalf("something is left over: %+v", r)
		}
		if admitted != 0 || emitted != 0 {
			t.Fatalf("the counts of admitted and emitted tokens are off by %d and %d", admitted, emitted)
		}
		if r.Counts() != oracle.counts {
			t.Fatalf("counts %+v, want %+v", r.Counts(), oracle.counts)
		}
		seen["preemptions"] += oracle.preemptions
		seen["skips"] += oracle.counts.AdapterSkips
		seen["loads"] += oracle.counts.OffloadLoads
		seen["drafts"] += oracle.counts.Drafts
	})
	const kinds = 5 + 6 // all but Rejected
	if len(seen) != kinds || slices.Min(slices.Collect(maps.Values(seen))) < 100 {
		t.Errorf("the cases are too easy: %v", seen)
	}
}

func TestStepsOnWorkedExamples(t *testing.T) {
	base := model.Profile{
		Step:   model.Step{BaseMS: 10, PerSequenceMS: 1, PerKVTokenMS: 0.01, PerPrefillTokenMS: 0.1},
		Limits: model.Limits{MaxSequences: 8, MaxBatchTokens: 100, KVTokens: 1000},
	}
	shared := []request.Block{{Key: 1, Tokens: 80}}
	pair := []request.Request{{Input: 100, Output: 3}, {At: 0.005, Input: 50, Output: 1}}
	for name, c := range map[string]struct {
		change   func(*model.Profile)
		requests []request.Request
		wantMS   [][2]float64 // first and last token
	}{
		// 10+10, then 11+1.01 and 11+1.02.
		"alone": {nil, pair[:1], [][2]float64{{20, 44.03}}},
		// Chunks of 100, 100 and 50.
		"chunked": {nil, []request.Request{{Input: 250, Output: 1}}, [][2]float64{{55, 55}}},
		// The second step decodes one and prefills the other: 11+1.01+5.
		"mixed": {nil, pair, [][2]float64{{20, 49.03}, {37.01, 37.01}}},
		// The second step only prefills: 10+5.
		"prefill first": {func(p *model.Profile) { p.Scheduler.PrefillFirst = true }, pair, [][2]float64{{20, 59.03}, {35, 35}}},
		// 103 are reserved, so 51 more do not fit until the first ends.
		"reserve in full": {
			func(p *model.Profile) { p.Scheduler.Admission, p.Limits.KVTokens = model.ReserveFull, 153 },
			pair, [][2]float64{{20, 44.03}, {59.03, 59.03}},
		},
		// The same memory is enough when the first holds only 102.
		"grow": {func(p *model.Profile) { p.Limits.KVTokens = 153 }, pair, [][2]float64{{20, 49.03}, {37.01, 37.01}}},
		// A hit leaves 20 tokens to prefill, and all 101 still count in K.
		"prefix hit": {
			nil, []request.Request{{Input: 100, Output: 1, Blocks: shared}, {At: 1, Input: 100, Output: 2, Blocks: shared}},
			[][2]float64{{20, 20}, {1012, 1024.01}},
		},
	} {
		p := base
		if c.change != nil {
			c.change(&p)
		}
		got, _ := runFast(plainScript(&p, c.requests))
		for i, want := range c.wantMS {
			if math.Abs(got[i].First*1000-want[0]) > 1e-6 || math.Abs(got[i].Last*1000-want[1]) > 1e-6 {
				t.Errorf("%s: request %d has tokens from %v to %v s, want %v ms", name, i, got[i].First, got[i].Last, want)
			}
		}
	}
}

type standardHeap []runner

func (h *standardHeap) Len() int           { return len(*h) }
func (h *standardHeap) Less(i, j int) bool { return (*h)[i].compare(&(*h)[j]) < 0 }
func (h *standardHeap) Swap(i, j int)      { (*h)[i], (*h)[j] = (*h)[j], (*h)[i] }
func (h *standardHeap) Push(x any)         { *h = append(*h, x.(runner)) }

func (h *standardHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = slices.Delete(*h, len(*h)-1, len(*h))
	return last
}

func BenchmarkHeap(b *testing.B) {
	random := rand.New(rand.NewPCG(1, 1))
	b.Run("own", func(b *testing.B) {
		h := make(finishHeap, 64)
		for b.Loop() {
			h.push(runner{finish: h[0].finish + random.IntN(400)})
			h.remove(0)
		}
	})
	b.Run("standard", func(b *testing.B) {
		h := make(standardHeap, 64)
		for b.Loop() {
			heap.Push(&h, runner{finish: h[0].finish + random.IntN(400)})
			heap.Pop(&h)
		}
	})
}
