package simcore_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"pgregory.net/rapid"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/serving"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/simcore/exact"
	"github.com/surgeplan/surgeplan/internal/simcore/replica"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/model"
	"github.com/surgeplan/surgeplan/sim/autoscale"
	"github.com/surgeplan/surgeplan/traces"
)

var protocols = map[string]serving.Protocol{"pull": serving.Pull, "push": serving.Push}

// splitPair has one replica in each pool. A prompt of 1,000 tokens takes 200 ms to prefill and 20 ms to move,
// and a decode step takes 10 ms.
func splitPair(protocol serving.Protocol) simcore.Config {
	limits := model.Limits{MaxSequences: 64, MaxBatchTokens: 8192, KVTokens: 1e6}
	prefill := &model.Profile{GPU: "a", GPUs: 1, Step: model.Step{BaseMS: 10, PerPrefillTokenMS: 0.19}, Limits: limits}
	decode := &model.Profile{GPU: "a", GPUs: 1, Step: model.Step{BaseMS: 10, PerPrefillTokenMS: 0.19}, Limits: limits}
	transfer := serving.Transfer{Protocol: protocol, Link: serving.Link{Base: 0.004, TokensPerSecond: 62_500}}
	if protocol == serving.Push {
		transfer.ReserveTokens = serving.PushReserveTokens
	}
	return simcore.Config{Profile: decode, Strategy: simcore.Static{Replicas: 1}, Initial: 1, SLO: loose, Split: &simcore.Split{
		Prefill: simcore.Config{Profile: prefill, Strategy: simcore.Static{Replicas: 1}, Initial: 1},
		Handoff: simcore.Handoff{Transfer: transfer},
	}}
}

func prompt(at float64, output int) traces.Request {
	return traces.Request{At: at, Input: 1000, Output: output}
}

func TestASplitRequestsFirstToken(t *testing.T) {
	cached := []traces.Block{{Key: 1, Tokens: 3000}}
	warm := []traces.Request{{At: 0, Input: 4000, Output: 1, Blocks: cached}, {At: 50, Input: 4000, Output: 1, Blocks: cached}}
	for name, c := range map[string]struct {
		protocol     serving.Protocol
		edit         func(*simcore.Split)
		requests     []traces.Request
		ttft         float64 // the mean
		split, moved int64
	}{
		"vLLM: prefill, transfer and a step": {serving.Pull, nil, []traces.Request{prompt(1, 5)}, 0.23, 1, 1000},
		"SGLang: prefill and transfer":       {serving.Push, nil, []traces.Request{prompt(1, 5)}, 0.22, 1, 1000},
		// Four chunks of 57.5 ms, and then only the last one's 250 tokens.
		"SGLang sends chunks as it goes": {serving.Push, func(s *simcore.Split) { s.Prefill.Profile.Limits.MaxBatchTokens = 250 },
			[]traces.Request{prompt(1, 5)}, 0.23 + 0.008, 1, 1000},
		"but no faster than the link": {serving.Push, func(s *simcore.Split) {
			s.Prefill.Profile.Limits.MaxBatchTokens, s.Handoff.TokensPerSecond = 250, 1000
		}, []traces.Request{prompt(1, 5)}, 1.004, 1, 1000},
		"a short prompt stays": {serving.Pull, func(s *simcore.Split) { s.Handoff.MinTokens = 1001 }, []traces.Request{prompt(1, 5)}, 0.2, 0, 0},
		// The first takes 770 + 68 + 10 ms. Of the second, 1,000 tokens are prefilled, and moved if it is split.
		"llm-d splits what lacks 16 tokens": {serving.Pull, func(s *simcore.Split) { s.Handoff.MinTokens = 16 }, warm, (0.848 + 0.23) / 2, 2, 5000},
		"Dynamo keeps what is mostly cached": {serving.Pull, func(s *simcore.Split) { s.Handoff.MinTokens, s.Handoff.MinShare = 2048, 0.7 },
			warm, (0.848 + 0.2) / 2, 1, 4000},
		"and splits a short prompt that is not": {serving.Pull, func(s *simcore.Split) { s.Handoff.MinTokens, s.Handoff.MinShare = 2048, 0.7 },
			[]traces.Request{prompt(1, 5)}, 0.23, 1, 1000},
		"with a rule, decode does without an empty pool": {serving.Pull, func(s *simcore.Split) {
			s.Handoff.MinTokens, s.Prefill.Initial, s.Prefill.Profile.ColdStart.Weights = 16, 0, 60
		}, []traces.Request{prompt(1, 5)}, 0.2, 0, 0},
		"without one it waits for the start": {serving.Pull, func(s *simcore.Split) { s.Prefill.Initial, s.Prefill.Profile.ColdStart.Weights = 0, 60 },
			[]traces.Request{prompt(1, 5)}, 59.23, 1, 1000},
	} {
		config := splitPair(c.protocol)
		if c.edit != nil {
			c.edit(config.Split)
		}
		r := run(config, 100, c.requests...)
		testkit.Near(t, name, r.TTFT.Mean, c.ttft, 1e-3) // vLLM's step also computes the last prompt token again
		if n := r.Split.Handoffs; n.Split != c.split || n.Tokens != c.moved || r.Requests.Completed != int64(len(c.requests)) {
			t.Errorf("%s: %+v, %+v", name, n, r.Requests)
		}
	}
}

type outcomes []replica.Outcome

func (*outcomes) Worked(*replica.Work)         {}
func (*outcomes) FirstToken(*replica.Outcome)  {}
func (all *outcomes) Ended(o *replica.Outcome) { *all = append(*all, *o) }

// With memory for one request in each pool, every time follows from those of the request before.
func TestAFullPoolBlocksTheOtherAsARecurrenceSays(t *testing.T) {
	for name, protocol := range protocols {
		config, got := splitPair(protocol), new(outcomes)
		config.Profile.Limits.KVTokens, config.Split.Prefill.Profile.Limits.KVTokens = 1990, 1990
		config.Profile.Step.PerPrefillTokenMS = 0
		bed, rng := exact.NewTestbed(config, got), rand.New(rand.NewPCG(1, 2))
		var want [][2]float64
		at, released, finished := bed.Now(), 0.0, 0.0
		for range 2000 {
			at += rng.ExpFloat64() * 0.9
			r := traces.Request{At: at, Input: 1000 + rng.IntN(400), Output: 1 + rng.IntN(70)}
			prefill, transfer := 0.01+0.00019*float64(r.Input), 0.004+float64(r.Input)/62_500
			first := max(at, finished) + prefill + transfer
			if protocol == serving.Pull {
				released = max(max(at, released)+prefill, finished) + transfer
				first = released + 0.01
			}
			finished = first + 0.01*float64(r.Output-1)
			want = append(want, [2]float64{first, finished})
			bed.RunUntil(at)
			bed.Arrive(&r)
		}
		bed.Drain()
		for i, times := range want {
			if o := (*got)[i]; math.Abs(o.First-times[0]) > 1e-6 || math.Abs(o.Last-times[1]) > 1e-6 {
				t.Fatalf("%s: request %d has its tokens from %v to %v, not %v", name, i, o.First, o.Last, times)
			}
		}
	}
}

func TestAPrefillReplicaAndASharedLinkAreQueuesOfOneServer(t *testing.T) {
	trace := testkit.Must(traces.Generate(traces.Shape{Duration: 2000, Rate: 3},
		traces.Options{Input: traces.Lengths{Mean: 1000}, Output: traces.Lengths{Mean: 1}}))
	// Lindley's recursion gives the mean wait for a server that takes 200 ms.
	var waited, count, free float64
	_ = trace.Each(func(batch []traces.Request) error {
		for _, r := range batch {
			waited, count, free = waited+max(0, free-r.At), count+1, max(free, r.At)+0.2
		}
		return nil
	})
	wait := waited / count
	queue := splitPair(serving.Push)
	queue.Split.Prefill.Profile.Limits.MaxSequences = 1
	testkit.Near(t, "prefill", replay(queue, trace).TTFT.Mean, wait+0.22, 1e-4)

	link := splitPair(serving.Push)
	link.Split.Prefill.Profile.Step = model.Step{BaseMS: 0.001}
	link.Split.Handoff.TokensPerSecond = 5000
	testkit.Near(t, "a link for each", replay(link, trace).TTFT.Mean, 0.204, 0.001)
	link.Split.Handoff.Shared = true
	testkit.Near(t, "one link", replay(link, trace).TTFT.Mean, wait+0.204, 1e-4)
}

func TestAKillAtEachStageEndsTheAttemptOnce(t *testing.T) {
	// The request comes at 1 s. It is prefilled until 1.2 s, moved until 1.22 s, and decoded until about 2.2 s.
	for name, protocol := range protocols {
		for _, c := range []struct {
			role   simcore.Role
			at     float64
			killed int64
		}{
			{simcore.Prefill, 1.1, 1}, {simcore.Prefill, 1.21, 1}, {simcore.Prefill, 1.5, 0},
			{simcore.Decode, 1.1, 1}, {simcore.Decode, 1.21, 1}, {simcore.Decode, 1.5, 1},
		} {
			config := splitPair(protocol)
			config.Split.Prefill.Profile.GPU, config.Clients = "b", simcore.Clients{Retries: 1, Backoff: 1}
			lost := &config.Cluster
			if c.role == simcore.Prefill {
				lost = &config.Split.Prefill.Cluster
			}
			lost.Failures = []simcore.Failure{{At: c.at, Nodes: 1}}
			r := run(config, 10, prompt(1, 100))
			if n := r.Requests; n.KilledAttempts != c.killed || n.Retries != c.killed || n.Completed != 1 {
				t.Errorf("%s, %s lost at %v: %+v", name, c.role, c.at, n)
			}
			// Neither replica may be left holding the dead attempt.
			for _, pool := range r.Split.Pools {
				if pool.Seconds.Serving > 1.8 {
					t.Errorf("%s, %s lost at %v: %+v", name, c.role, c.at, pool.Seconds)
				}
			}
		}
	}
}

func TestADrainingReplicaWaitsForItsHalfOfARequest(t *testing.T) {
	config := splitPair(serving.Pull)
	config.Split.Handoff.Base = 5 - 0.016
	config.Strategy, config.Split.Prefill.Strategy = steps(0, 1, 2, 0), steps(0, 1, 2, 0)
	r := run(config, 100, prompt(1.9, 100))
	testkit.Near(t, "prefill, until the transfer is done", r.Split.Pools[0].Seconds.Draining, 0.1+5, 1e-9)
	testkit.Near(t, "decode, until the last token", r.Split.Pools[1].Seconds.Draining, 0.1+5+1, 1e-4)
}

func TestEachPoolShowsOnlyItsOwnRequests(t *testing.T) {
	// At 15 s one request decodes, one is being prefilled and one waits for that.
	for source, want := range map[autoscale.Source][2]float64{
		{Signal: autoscale.Concurrency}: {2, 1}, {Signal: autoscale.Concurrency, Of: autoscale.Max}: {2, 1},
		{Signal: autoscale.Queue}: {1, 0}, {Signal: autoscale.Running}: {1, 1}, {Signal: autoscale.PromptTokens}: {2000, 0},
		{Signal: autoscale.RequestRate}: {0.2, 0.2}, {Signal: autoscale.RequestRate, NoGateway: true}: {1.0 / 15, 0},
	} {
		config, got := splitPair(serving.Pull), [2]float64{-1, -1}
		config.Strategy = autoscale.HPA{Metrics: []autoscale.Metric{{Source: source, Target: 1}}, Min: 1, Max: 1}
		config.Split.Prefill.Strategy = config.Strategy
		config.Explain = func(e simcore.Event) {
			if e.At == 15 {
				got[e.Role-simcore.Prefill] = e.Inputs[0].Value
			}
		}
		run(config, 100, prompt(1, 5000), prompt(14.9, 5), prompt(14.95, 5))
		if math.Abs(got[0]-want[0]) > 1e-9 || math.Abs(got[1]-want[1]) > 1e-9 {
			t.Errorf("%+v: %v, not %v", source, got, want)
		}
	}
}

func drawSplit(t *rapid.T) (simcore.Config, *traces.Trace) {
	c, trace := drawFleetUpTo(t, 1)
	drawFaults(t, &c)
	prefill, _ := drawFleetUpTo(t, 0.03)
	drawFaults(t, &prefill)
	if prefill.Profile.GPU = oneOf(t, "prefill gpu", "", "other"); prefill.Profile.GPU == "" {
		prefill.Cluster.Nodes, prefill.Cluster.Spot, prefill.Cluster.Failures = c.Cluster.Nodes, c.Cluster.Spot, c.Cluster.Failures
	}
	c.Gateway.Flow = simcore.DefaultFlowControl()
	c.Gateway.Flow.Mode = oneOf(t, "flow", simcore.NoFlowControl, simcore.Hold)
	c.Split = &simcore.Split{Prefill: prefill, Handoff: simcore.Handoff{
		Transfer: serving.Transfer{
			Protocol: rapid.SampledFrom([]serving.Protocol{serving.Pull, serving.Push}).Draw(t, "protocol"), ReserveTokens: 64,
			Link: serving.Link{Base: oneOf(t, "base", 0.01, 0, 2), TokensPerSecond: oneOf[float64](t, "link", 0, 500)},
		},
		Shared: oneOf(t, "shared", false, true), MinTokens: oneOf(t, "min tokens", 0, 250),
	}}
	return c, trace
}

func TestASplitsLedgersBalanceThroughFaults(t *testing.T) {
	var seen stats.Requests
	checkPools(t, func(t *rapid.T) {
		c, trace := drawSplit(t)
		own := exact.Pool{Config: c, Traffic: trace}
		all := testkit.Must(exact.RunPools([]exact.Pool{own}, trace.Span))
		r := all.Pools[0]
		checkPool(t, own, r)
		n := r.Requests
		if r.TTFT.Count != n.Completed-n.Overflowed || n.Retries > int64(c.Clients.Retries)*n.Offered || n.Missed < n.Failed() {
			t.Fatalf("%+v", n)
		}
		seen.Killed, seen.TimedOut, seen.Rejected = seen.Killed+n.Killed, seen.TimedOut+n.TimedOut, seen.Rejected+n.Rejected
		seen.TooLarge, seen.Completed = seen.TooLarge+n.TooLarge, seen.Completed+n.Completed-n.Overflowed

		// The clusters keep their own count of GPU time, which the pools' and the whole's must equal.
		var rented, billed, onDemand float64
		for _, use := range all.Clusters {
			rented += use.GPUSeconds
		}
		for i, config := range c.Pools() {
			checkPool(t, own, r.Split.Pools[i])
			billed += r.Split.Pools[i].Seconds.Billed * float64(config.Profile.GPUs)
		}
		for _, one := range r.ByGPU() {
			for nodes, seconds := range one.Nodes.OnDemand {
				onDemand += float64(nodes*one.Nodes.GPUs) * seconds
			}
		}
		whole := r.Seconds.Billed * float64(c.Profile.GPUs)
		for _, sum := range []float64{billed, whole, onDemand + r.Seconds.Spot*float64(c.Profile.GPUs)} {
			if math.Abs(sum-rented) > 1e-4 {
				t.Fatalf("%v GPU-seconds were rented, but %v are booked", rented, sum)
			}
		}
	})
	if min(seen.Killed, seen.TimedOut, seen.Rejected, seen.TooLarge) < 20 || seen.Completed < 2000 {
		t.Errorf("the cases are too easy: %+v", seen)
	}
}
