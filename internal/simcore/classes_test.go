package simcore_test

import (
	"cmp"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/labels"
	"github.com/surgeplan/surgeplan/internal/serving"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/simcore/replica"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/traces"
)

func classesOf(priorities ...int) (classes []stats.Class) {
	for _, priority := range priorities {
		classes = append(classes, stats.Class{Priority: priority, SLO: loose, Timeout: 1e6})
	}
	return classes
}

// inClasses mixes a trace for each class, of a shape that the class's index may change.
func inClasses(classes []stats.Class, shape func(int) (traces.Shape, traces.Options)) *traces.Trace {
	var parts []*traces.Trace
	for i, c := range classes {
		s, o := shape(i)
		o.Seed += uint64(i)
		o.Labels.Class, o.Labels.Priority = uint8(i), int32(c.Priority)
		parts = append(parts, testkit.Must(traces.Generate(s, o)))
	}
	return traces.Mix(parts...)
}

// In an M/D/1 queue with priorities and no preemption, a class waits R / ((1 - a)(1 - b)). R is the mean work that is
// left of the request in service, a the load of the higher classes, and b that with its own.
func TestPrioritiesMatchCobham(t *testing.T) {
	classes, loads := classesOf(-1, 7, 0), []float64{0.2, 0.3, 0.2}
	trace := inClasses(classes, func(i int) (traces.Shape, traces.Options) {
		return traces.Shape{Duration: 250e3, Rate: loads[i]}, traces.Options{Input: traces.Lengths{Mean: 10}, Output: traces.Lengths{Mean: 100}}
	})
	const left = 0.7 / 2
	ranked := []float64{left / (0.5 * 0.3), left / 0.7, left / (0.7 * 0.5)}
	for name, c := range map[string]struct {
		simcore.Config
		waits []float64
	}{
		"at the gateway": {simcore.Config{Gateway: simcore.Gateway{ReplicaCap: 1}}, ranked},
		"in the engine":  {simcore.Config{Features: serving.Features{Priority: true}}, ranked},
		"in neither":     {simcore.Config{}, slices.Repeat([]float64{left / 0.3}, 3)},
	} {
		c.Profile, c.Strategy, c.Initial, c.Classes = oneSlot(), simcore.Static{1}, 1, classes
		for i, class := range replay(c.Config, trace).Classes {
			testkit.Near(t, name+": mean wait", class.Run.MeanWait, c.waits[i], 0.04)
		}
	}
}

func TestEachClassIsJudgedByItsOwnSLOAndTimeout(t *testing.T) {
	classes := []stats.Class{
		{SLO: stats.SLO{TTFT: 1.5, TPOT: 1, Attainment: 0.5}, Timeout: 2.5},
		{SLO: stats.SLO{TTFT: 100, TPOT: 1, Attainment: 1}, Timeout: 100},
	}
	// Each takes a second. Of the first class, two are in time, one is late and one gives up.
	var requests []traces.Request
	for _, class := range []uint8{0, 0, 0, 0, 1, 1, 1, 1} {
		requests = append(requests, traces.Request{Input: 10, Output: 100, Class: class})
	}
	for _, limit := range []int{0, 1} { // so that they wait in the replica, and at the gateway
		c := simcore.Config{Profile: oneSlot(), Strategy: simcore.Static{1}, Initial: 1, Classes: classes, Gateway: simcore.Gateway{ReplicaCap: limit}}
		r := replay(c, testkit.Must(traces.FromRequests(requests, 20)))
		first, second := r.Classes[0].Run.Requests, r.Classes[1].Run.Requests
		if first != (stats.Requests{Offered: 4, Completed: 3, TimedOut: 1, Missed: 2, LateTTFT: 1}) ||
			second != (stats.Requests{Offered: 4, Completed: 4}) || r.Requests.Missed != 2 || !r.Meets(stats.SLO{Attainment: 1}) {
			t.Errorf("with a cap of %d: %+v and %+v", limit, first, second)
		}
		r.Classes[0].SLO.Attainment = 0.51
		if r.Meets(stats.SLO{}) {
			t.Error("a run meets its SLOs although one class misses")
		}
	}
}

// Two replicas use 0.4 of their memory. With q waiting on one, the saturation is (max(q/5, 0.5) + 0.5) / 2.
func TestSheddingOnAWorkedExample(t *testing.T) {
	for waiting, shed := range map[int]int64{7: 0, 8: 1, 10: 1} {
		p := oneSlot()
		p.Limits.KVTokens, p.Limits.MaxBatchTokens = 100_000, 100_000
		flow := simcore.DefaultFlowControl()
		flow.Mode = simcore.Shed
		// Requests that are too large take a turn of the router, and leave at once.
		requests := slices.Repeat([]traces.Request{{Input: 40_000, Output: 1000}}, 2)
		for range waiting {
			requests = append(requests, traces.Request{At: 0.05, Input: 1, Output: 1}, traces.Request{At: 0.05, Input: 1e6})
		}
		requests = append(requests, traces.Request{At: 0.1, Input: 1, Class: 1}, traces.Request{At: 0.1, Input: 1})
		r := replay(simcore.Config{
			Profile: p, Strategy: simcore.Static{2}, Initial: 2, Router: simcore.RoundRobin,
			Classes: classesOf(0, -1), Gateway: simcore.Gateway{Flow: flow},
		}, testkit.Must(traces.FromRequests(requests, 20)))
		if r.Classes[1].Run.Requests.Rejected != shed || r.Classes[0].Run.Requests.Rejected != 0 {
			t.Errorf("with %d waiting, %d were shed", waiting, r.Requests.Rejected)
		}
	}
}

// drawSharing gives a pool classes, flow control and the features of an engine, and returns its traffic.
func drawSharing(t *rapid.T, c *simcore.Config, span float64) *traces.Trace {
	c.Classes = classesOf(rapid.SliceOfN(rapid.IntRange(-1, 1), 1, 4).Draw(t, "priorities")...)
	for i := range c.Classes {
		c.Classes[i].Timeout = oneOf[float64](t, "timeout", 600, 4, 25)
		c.Classes[i].SLO = stats.SLO{TTFT: oneOf[float64](t, "ttft", 1, 20), TPOT: 0.04, Attainment: 0.9}
	}
	c.Gateway.Flow = simcore.FlowControl{
		Mode: oneOf(t, "mode", simcore.Hold, simcore.Shed, simcore.NoFlowControl), QueueDepth: oneOf(t, "depth", 2, 5), KVShare: 0.8,
		MaxRequests: oneOf(t, "band limit", 0, 6), TTL: oneOf[float64](t, "ttl", 0, 10), MinCeiling: oneOf(t, "ceiling", 0, 0.5),
	}
	c.Features.Priority = oneOf(t, "engine's priority", true, false)
	c.Features.LoRA = oneOf(t, "lora", serving.LoRA{}, serving.LoRA{Slots: 2, Load: 0.1})
	c.Features.Speculation = oneOf(t, "speculation", serving.Speculation{}, serving.Speculation{Tokens: 2, Acceptance: 0.6})
	c.Features.Offload = oneOf(t, "offload", serving.Offload{}, serving.Offload{KVTokens: 1e6, Link: serving.Link{TokensPerSecond: 300}})
	c.Features.Constrained = oneOf(t, "constrained", serving.Constrained{}, serving.Constrained{PerStep: 0.005})
	seed, rate := rapid.Uint64().Draw(t, "seed"), rapid.Float64Range(0.3, 3).Draw(t, "rate")
	return inClasses(c.Classes, func(int) (traces.Shape, traces.Options) {
		return traces.Shape{Duration: span, Rate: rate / float64(len(c.Classes)), SpikesPerDay: 400, SpikeDuration: 40, SpikeFactor: 4}, traces.Options{
			Seed: seed, Input: traces.Lengths{Mean: 300, SD: 200}, Output: traces.Lengths{Mean: 150, SD: 100},
			PrefixTokens: 100, PrefixShare: 0.5, PrefixCount: 30,
			Labels: labels.Rule{Adapters: labels.Adapters{Count: 5, Skew: 1}, Constrained: 0.3},
		}
	})
}

func TestLedgersOfClassesBalanceThroughFaults(t *testing.T) {
	var seen stats.Requests
	checkPools(t, func(t *rapid.T) {
		c, _ := drawFleet(t)
		drawFaults(t, &c)
		c.Router = oneOf(t, "router of adapters", c.Router, simcore.LoRAAffinity)
		trace := drawSharing(t, &c, 1000.5)
		r := replay(c, trace)
		offered := make([]int64, len(c.Classes))
		for _, request := range requestsOf(trace) {
			offered[request.Class]++
		}
		var sum stats.Requests
		for i, class := range r.Classes {
			n := class.Run.Requests
			if n.Offered != offered[i] || n.Offered != n.Completed+n.Failed() || n.Missed < n.Failed() || class.Run.TTFT.Count != n.Completed-n.Overflowed {
				t.Fatalf("%d offered in class %d, but %+v", offered[i], i, n)
			}
			sum = stats.Requests{Offered: sum.Offered + n.Offered, Completed: sum.Completed + n.Completed, Missed: sum.Missed + n.Missed}
		}
		n := r.Requests
		if sum != (stats.Requests{Offered: n.Offered, Completed: n.Completed, Missed: n.Missed}) || n.Offered != n.Completed+n.Failed() {
			t.Fatalf("the classes add up to %+v, and not %+v", sum, n)
		}
		seen = stats.Requests{Killed: seen.Killed + n.Killed, Rejected: seen.Rejected + n.Rejected, TimedOut: seen.TimedOut + n.TimedOut, Overflowed: seen.Overflowed + n.Overflowed}
		checkTime(t, c, r)
	})
	if min(seen.Killed, seen.Rejected, seen.TimedOut, seen.Overflowed) < 50 {
		t.Errorf("the cases are too easy: %+v", seen)
	}
}

func requestsOf(trace *traces.Trace) (all []traces.Request) {
	if err := trace.Each(func(batch []traces.Request) error { all = append(all, batch...); return nil }); err != nil {
		panic(err)
	}
	return all
}

// naiveGateway keeps one list of what it holds, and looks at every replica for each decision. It routes in turn.
type naiveGateway struct {
	simcore.Config
	replicas []*replica.Replica
	held     []traces.Request
	turn     int
	now      float64
	found    []naiveClass
}

type naiveClass struct {
	completed, rejected, timedOut int64
	ttft                          float64 // summed
}

func (g *naiveGateway) saturated(ceiling float64) bool {
	sum, f := 0.0, g.Gateway.Flow
	for _, r := range g.replicas {
		sum += max(float64(r.Waiting())/float64(f.QueueDepth), r.MemoryShare(g.now)/f.KVShare)
	}
	return sum/float64(len(g.replicas)) >= ceiling-1e-12
}

func (g *naiveGateway) holds(r traces.Request) bool {
	all, higher := map[int]bool{}, map[int]bool{}
	for _, c := range g.Classes {
		all[c.Priority] = true
		if c.Priority > int(r.Priority) {
			higher[c.Priority] = true
		}
	}
	step := (1 - cmp.Or(g.Gateway.Flow.MinCeiling, 1)) / float64(max(1, len(all)-1))
	return g.Gateway.Flow.Mode == simcore.Hold && g.saturated(1-step*float64(len(higher)))
}

func (g *naiveGateway) dispatch() {
	slices.SortStableFunc(g.held, func(a, b traces.Request) int { return cmp.Compare(b.Priority, a.Priority) })
	for len(g.held) > 0 && !g.holds(g.held[0]) {
		g.replicas[g.turn%len(g.replicas)].Submit(&g.held[0], g.now)
		g.turn++
		g.held = g.held[1:]
	}
}

func (g *naiveGateway) arrive(r traces.Request) {
	f := g.Gateway.Flow
	inBand := len(slices.DeleteFunc(slices.Clone(g.held), func(other traces.Request) bool { return other.Priority != r.Priority }))
	if f.Mode == simcore.Shed && r.Priority < 0 && g.saturated(1) || f.MaxRequests > 0 && inBand >= f.MaxRequests {
		g.found[r.Class].rejected++
		return
	}
	g.held = append(g.held, r)
	g.dispatch()
}

func (g *naiveGateway) expiry(r traces.Request) float64 {
	return r.At + min(g.Classes[r.Class].Timeout, cmp.Or(g.Gateway.Flow.TTL, math.Inf(1)))
}

func (g *naiveGateway) ended(o *replica.Outcome) {
	switch own := &g.found[o.Class]; o.Status {
	case replica.Completed:
		own.completed++
		own.ttft += o.First - o.At
	case replica.TimedOut:
		own.timedOut++
	}
}

func (g *naiveGateway) runUntil(arrival float64) {
	for {
		next := slices.MinFunc(g.replicas, func(a, b *replica.Replica) int { return cmp.Compare(a.Next(), b.Next()) })
		if i := slices.IndexFunc(g.held, func(r traces.Request) bool { return g.expiry(r) <= min(arrival, next.Next()) }); i >= 0 {
			if r := g.held[i]; g.expiry(r) < r.At+g.Classes[r.Class].Timeout {
				g.found[r.Class].rejected++
			} else {
				g.found[r.Class].timedOut++
			}
			g.held = slices.Delete(g.held, i, i+1)
			continue
		}
		if next.Next() >= arrival-replica.Epsilon {
			g.now = arrival
			return
		}
		g.now = next.Next()
		next.Advance()
		g.dispatch()
	}
}

func TestFlowControlEqualsANaiveGateway(t *testing.T) {
	var rejected, timedOut int64
	checkPools(t, func(t *rapid.T) {
		c, _ := drawFleet(t)
		c.Initial = rapid.IntRange(1, 3).Draw(t, "size")
		c.Strategy, c.Router = simcore.Static{c.Initial}, simcore.RoundRobin
		trace := drawSharing(t, &c, 300)
		g := &naiveGateway{Config: c, found: make([]naiveClass, len(c.Classes))}
		for range c.Initial {
			r := replica.NewWith(c.Profile, c.Features, 0, g.ended)
			r.SetTimeouts(stats.Timeouts(c.Classes))
			g.replicas = append(g.replicas, r)
		}
		for _, r := range requestsOf(trace) {
			g.runUntil(r.At)
			g.arrive(r)
		}
		g.runUntil(math.MaxFloat64)
		for i, class := range replay(c, trace).Classes {
			n, want := class.Run.Requests, g.found[i]
			ttft := class.Run.TTFT.Mean * float64(n.Completed)
			if n.Completed != want.completed || n.Rejected != want.rejected || n.TimedOut != want.timedOut || math.Abs(ttft-want.ttft) > 1e-6 {
				t.Fatalf("class %d: got %+v and %v s of TTFT, want %+v", i, n, ttft, want)
			}
			rejected, timedOut = rejected+n.Rejected, timedOut+n.TimedOut
		}
	})
	if min(rejected, timedOut) < 100 {
		t.Errorf("the cases are too easy: %d rejected, and %d timed out", rejected, timedOut)
	}
}

// Six adapters are always in use, on three replicas of two slots. Only a router that keeps each in one place avoids loads.
func TestLoRAAffinityKeepsAnAdapterWhereItRuns(t *testing.T) {
	var requests []traces.Request
	for i := range 600 {
		requests = append(requests, traces.Request{At: float64(i) / 10, Input: 10, Output: 200, Adapter: uint16(1 + (i+i/6)%6)})
	}
	counts := func(router simcore.Router) serving.Counts {
		p := oneSlot()
		p.Limits.MaxSequences = 100
		return replay(simcore.Config{
			Profile: p, Strategy: simcore.Static{3}, Initial: 3, Router: router, SLO: loose,
			Features: serving.Features{LoRA: serving.LoRA{Slots: 2, Load: 0.05}},
		}, testkit.Must(traces.FromRequests(requests, 60))).Serving
	}
	if aware, blind := counts(simcore.LoRAAffinity), counts(simcore.Random); aware != (serving.Counts{AdapterLoads: 6}) || blind.AdapterSkips < 100 {
		t.Errorf("got %+v, and at random %+v", aware, blind)
	}
}
