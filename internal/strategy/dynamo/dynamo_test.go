package dynamo

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/serving"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/model"
	"github.com/surgeplan/surgeplan/sim/autoscale"
)

// fleet is a pool whose state a test sets. Its replicas are its workers, and some that are starting.
type fleet struct {
	workers  []simcore.Worker
	starting int
	totals   simcore.Totals
	drafts   serving.Speculation
	hits     float64
	other    *fleet
	scaler   autoscale.Scaler
}

func (f *fleet) Replicas() autoscale.Replicas {
	return autoscale.Replicas{Asked: len(f.workers) + f.starting, Ready: len(f.workers)}
}

func (f *fleet) Read(autoscale.Source) float64               { return 0 }
func (f *fleet) Workers(w []simcore.Worker) []simcore.Worker { return append(w, f.workers...) }
func (f *fleet) Totals() simcore.Totals                      { return f.totals }
func (f *fleet) Speculation() serving.Speculation            { return f.drafts }
func (f *fleet) RoutedHits() float64                         { return f.hits }

func (f *fleet) Other() (simcore.Deployment, autoscale.Scaler) {
	if f.other == nil {
		return nil, nil
	}
	return f.other, f.other.scaler
}

// profile takes 10 + 0.5 B ms for a batch of B, and 250 ms for a prompt of 3,000 tokens.
func profile() *model.Profile {
	return &model.Profile{
		GPUs: 1, Step: model.Step{BaseMS: 10, PerSequenceMS: 0.5, PerPrefillTokenMS: 0.08},
		Limits: model.Limits{MaxSequences: 256, MaxBatchTokens: 8192, KVTokens: 124_000, MaxContext: 10_000},
	}
}

func planner(role simcore.Role, target Target) Planner {
	p := Default()
	p.Role, p.Target, p.Profile, p.Min, p.Max, p.Most = role, target, profile(), 1, 100, NoBudget
	return p
}

// decide opens a run of one pool or two, and returns the replicas of each at a time, after some traffic.
func decide(at float64, traffic simcore.Totals, planners []Planner, fleets ...*fleet) (replicas []int) {
	for i, f := range fleets {
		f.scaler = testkit.Must(planners[i].Start())
		if len(fleets) == 2 {
			f.other = fleets[1-i]
		}
	}
	for _, f := range fleets {
		f.scaler.Decide(0, f)
	}
	for _, f := range fleets {
		f.totals = traffic
	}
	for _, f := range fleets {
		replicas = append(replicas, f.scaler.Decide(at, f).Replicas)
	}
	return replicas
}

// traffic is 180 s of requests with 3,000 tokens in and 200 out.
func traffic(rate, ttft, tpot float64) simcore.Totals {
	n := 180 * rate
	return simcore.Totals{
		Started: n, Completed: n, Input: 3000 * n, Output: 200 * n, BeforeFirst: ttft * n, AfterFirst: 199 * tpot * n,
	}
}

func idle(replicas int) *fleet { return &fleet{workers: make([]simcore.Worker, replicas)} }

func TestThresholds(t *testing.T) {
	queued := func(tokens ...float64) (all []simcore.Worker) {
		for _, n := range tokens {
			all = append(all, simcore.Worker{QueuedPrompt: n})
		}
		return all
	}
	held := func(shares ...float64) (all []simcore.Worker) {
		for _, share := range shares {
			all = append(all, simcore.Worker{Context: 62_000 * share, QueuedContext: 62_000 * share})
		}
		return all
	}
	mixed := []simcore.Worker{{Context: 100_000, QueuedPrompt: 30_000}}
	for name, c := range map[string]struct {
		role    simcore.Role
		target  Target
		workers []simcore.Worker
		want    int
	}{
		"one context queued on any replica": {simcore.Prefill, Throughput, queued(0, 10_000), 3},
		"a tenth is not below a tenth":      {simcore.Prefill, Throughput, queued(0, 1000), 2},
		"all below a tenth":                 {simcore.Prefill, Throughput, queued(0, 999), 1},
		"latency adds at a tenth":           {simcore.Prefill, Latency, queued(0, 1000), 3},
		"latency removes only when empty":   {simcore.Prefill, Latency, queued(0, 1), 2},
		"latency, empty":                    {simcore.Prefill, Latency, queued(0, 0), 1},
		"never below min":                   {simcore.Prefill, Latency, queued(0), 1},
		"full is not above full":            {simcore.Decode, Throughput, held(1, 0), 2},
		"above full":                        {simcore.Decode, Throughput, held(1.01, 0), 3},
		"two at 55% do not fit one":         {simcore.Decode, Throughput, held(0.55, 0.55), 2},
		"three at 55% fit two":              {simcore.Decode, Throughput, held(0.55, 0.55, 0.55), 2},
		"latency above 40%":                 {simcore.Decode, Latency, held(0.41, 0), 3},
		"latency below 10%":                 {simcore.Decode, Latency, held(0.09, 0), 1},
		"agg counts queued prompts":         {simcore.Whole, Throughput, mixed, 2},
		"decode does not":                   {simcore.Decode, Throughput, mixed, 1},
		"load includes its upper edge":      {simcore.Decode, Load, held(0.75, 0), 3},
		"and its lower":                     {simcore.Decode, Load, held(0.25, 0), 1},
	} {
		p := planner(c.role, c.target)
		p.Down, p.Up = 0.25, 0.75
		if got := decide(5, simcore.Totals{}, []Planner{p}, &fleet{workers: c.workers}); got[0] != c.want {
			t.Errorf("%s: %d replicas, want %d", name, got[0], c.want)
		}
	}
}

func TestARunOpensAsItIsAndEachDecisionHasItsOwnInputs(t *testing.T) {
	s, f := testkit.Must(planner(simcore.Whole, Throughput).Start()), idle(7)
	if d := s.Decide(0, f); d.Replicas != 7 || d.Wake != 5 {
		t.Errorf("it opens with %+v", d)
	}
	s.Decide(5, f)
	if d := s.Decide(10, f); len(d.Inputs) != 1 || d.Reason != "every replica is below the lower threshold" {
		t.Errorf("it decides %+v", d)
	}
}

func TestNeitherPoolChangesWhileAReplicaStarts(t *testing.T) {
	planners := []Planner{planner(simcore.Prefill, Throughput), planner(simcore.Decode, Throughput)}
	for starting, want := range [][]int{{2, 2}, {1, 4}} {
		prefill, decode := &fleet{workers: []simcore.Worker{{QueuedPrompt: 1e6}}}, idle(3)
		decode.starting = starting
		if got := decide(5, simcore.Totals{}, planners, prefill, decode); !slices.Equal(got, want) {
			t.Errorf("with %d starting: %v, want %v", starting, got, want)
		}
	}
}

func TestForecastsSizeBothPools(t *testing.T) {
	for name, c := range map[string]struct {
		change  func(*Planner, *fleet)
		traffic simcore.Totals
		want    []int
	}{
		// 10 x 0.25 s is 2.5. The KV holds 40 contexts of 3,100, whose step is 30 ms: 10 x 200 x 0.03 / 40 is 1.5.
		"the KV capacity binds": {func(*Planner, *fleet) {}, traffic(10, 0, 0), []int{3, 2}},
		// A batch of 10 takes 15 ms: 10 x 200 x 0.015 / 10.
		"itl binds":                  {func(p *Planner, _ *fleet) { p.ITL = 0.015 }, traffic(10, 0, 0), []int{3, 3}},
		"a batch of one misses itl":  {func(p *Planner, _ *fleet) { p.ITL = 0.001 }, traffic(10, 0, 0), []int{3, 21}},
		"ttft adds no replica":       {func(p *Planner, _ *fleet) { p.TTFT = 0.001 }, traffic(10, 9, 0), []int{3, 2}},
		"the router's hits are free": {func(_ *Planner, f *fleet) { f.hits = 0.5 }, traffic(10, 0, 0), []int{2, 2}},
		// A worker prefills 12,000 tokens a second, and 30,000 come.
		"a TTFT factor of 0.6": {func(p *Planner, _ *fleet) { p.Corrects = true }, traffic(10, 0.15, 0), []int{2, 2}},
		"a TTFT factor of 2":   {func(p *Planner, _ *fleet) { p.Corrects = true }, traffic(10, 0.5, 0), []int{3, 2}},
		// 12 x (0.25 + 199 x 0.06) / 4 is a batch of 37, whose step should take 28.5 ms and not 60. So the limit falls
		// to 23.75 ms, which allows 27: 12 x 200 x 0.0235 / 27 is 2.1, and would be 1.8.
		"an ITL factor": {func(p *Planner, _ *fleet) { p.Corrects = true }, traffic(12, 0.25, 0.06), []int{3, 3}},
		// Each step of 40 x 2 tokens takes 50 ms, and gives 2 to each request: 15 x 200 x 0.025 / 40 is 1.9.
		"speculation": {
			func(_ *Planner, f *fleet) { f.drafts = serving.Speculation{Tokens: 1, Acceptance: 1} },
			traffic(15, 0, 0), []int{4, 2},
		},
		// It wants 10 and 6.
		"the budget": {func(p *Planner, _ *fleet) { p.Most = 8 }, traffic(40, 0, 0), []int{5, 3}},
		"no traffic": {func(*Planner, *fleet) {}, simcore.Totals{}, []int{1, 1}},
	} {
		planners := []Planner{planner(simcore.Prefill, SLA), planner(simcore.Decode, SLA)}
		fleets := []*fleet{idle(4), idle(4)}
		for i := range planners {
			c.change(&planners[i], fleets[i])
		}
		if got := decide(180, c.traffic, planners, fleets...); !slices.Equal(got, c.want) {
			t.Errorf("%s: %v, want %v", name, got, c.want)
		}
	}
}

// A batch of B takes 10 + 0.5 B ms, and 15 B prompt tokens add 1.2 B more. That is 49.1 ms at 23, or 2.34 requests a
// second.
func TestAnUnsplitReplicaIsSizedWithItsPrompts(t *testing.T) {
	for rate, want := range map[float64]int{9.3: 4, 9.4: 5} {
		if got := decide(180, traffic(rate, 0, 0), []Planner{planner(simcore.Whole, SLA)}, idle(1)); got[0] != want {
			t.Errorf("at %v a second: %d replicas, want %d", rate, got[0], want)
		}
	}
}

func TestTheFastLoopOfSLA(t *testing.T) {
	// Behind a queue of Q, a prompt takes 250 + 0.08 Q ms. Removing one of two needs 0.16 Q under 80% of 250.
	for name, c := range map[string]struct {
		queues []float64
		at     float64
		want   int
	}{
		"all would miss":         {[]float64{3200, 4000}, 5, 3},
		"one would not":          {[]float64{3000, 9000}, 5, 2},
		"no replica to spare":    {[]float64{1260, 0}, 5, 2},
		"one to spare":           {[]float64{1240, 0}, 5, 1},
		"the forecast's a floor": {[]float64{0, 0}, 180, 3},
	} {
		p, f := planner(simcore.Prefill, SLA), &fleet{}
		p.Reacts, p.ITL = true, -1 // a prefill pool has no use for it
		for _, tokens := range c.queues {
			f.workers = append(f.workers, simcore.Worker{QueuedPrompt: tokens})
		}
		if got := decide(c.at, traffic(10, 0, 0), []Planner{p}, f); got[0] != c.want {
			t.Errorf("%s: %d replicas, want %d", name, got[0], c.want)
		}
	}
}

// A replica that runs B requests gives the next one a step of 10.5 + 0.5 B ms.
func TestTheFastLoopOfADecodePool(t *testing.T) {
	for batch, want := range map[float64]int{20: 3, 19: 2, 6: 2, 5: 1} {
		p, w := planner(simcore.Decode, SLA), simcore.Worker{Running: batch, Context: 3100 * batch}
		p.Reacts, p.ITL, p.TTFT = true, 0.02, -1
		if got := decide(5, traffic(10, 0, 0), []Planner{p}, &fleet{workers: []simcore.Worker{w, w}}); got[0] != want {
			t.Errorf("with batches of %v: %d replicas, want %d", batch, got[0], want)
		}
	}
}

func TestTheBudget(t *testing.T) {
	for _, c := range []struct {
		budget          Budget
		prefill, decode Size
		want            [2]int
	}{
		{Budget{NoBudget, 8}, Size{3, 1, 1}, Size{7, 1, 1}, [2]int{2, 6}},
		{Budget{NoBudget, 8}, Size{3, 1, 1}, Size{5, 1, 1}, [2]int{3, 5}},
		{Budget{NoBudget, 8}, Size{20, 1, 1}, Size{1, 1, 4}, [2]int{4, 1}}, // room for decode's minimum
		{Budget{NoBudget, 8}, Size{1, 1, 2}, Size{9, 1, 4}, [2]int{1, 1}},
		{Budget{NoBudget, 8}, Size{1, 1, 4}, Size{1, 1, 8}, [2]int{0, 0}},
		{Budget{8, NoBudget}, Size{1, 1, 1}, Size{3, 1, 1}, [2]int{2, 6}},
		{Budget{8, 8}, Size{2, 1, 1}, Size{5, 1, 1}, [2]int{2, 5}}, // within one replica of the floor
	} {
		if p, d := c.budget.FitPair(c.prefill, c.decode); [2]int{p, d} != c.want {
			t.Errorf("%+v: got %d and %d", c, p, d)
		}
	}
	for wanted, want := range map[Size]int{{9, 1, 2}: 4, {3, 1, 2}: 3, {1, 1, 2}: 3, {5, 5, 2}: 0} {
		if got := (Budget{Least: 6, Most: 8}).fitOne(wanted); got != want {
			t.Errorf("%+v: got %d, want %d", wanted, got, want)
		}
	}
}

func forecastOf(m Method, values ...float64) float64 {
	p := Default().Predictor
	p.Method, p.Window = m, 5
	f := p.start()
	for _, value := range values {
		f.add(value)
	}
	return f.next()
}

func TestForecasts(t *testing.T) {
	for name, c := range map[string]struct{ got, want float64 }{
		"leading zeros are no points":           {forecastOf(Kalman, 0, 0, 1, 2, 3, 4), 4},
		"constant":                              {forecastOf(Constant, 1, 2, 3, 4, 5, 0), 0},
		"each value is 8 + half the one before": {forecastOf(ARIMA, 48, 32, 24, 20, 18), 17},
		"values that never vary":                {forecastOf(ARIMA, 7, 7, 7, 7, 7), 7},
		"a line through the window":             {forecastOf(Prophet, 99, 1, 2, 3, 4, 5), 6},
		"never below zero":                      {forecastOf(Prophet, 9, 7, 5, 3, 1), 0},
	} {
		if math.Abs(c.got-c.want) > 1e-9 {
			t.Errorf("%s: %v, want %v", name, c.got, c.want)
		}
	}
}

// The oracle is the textbook's filter, in matrices.
func TestTheKalmanFilter(t *testing.T) {
	values := []float64{100, 140, 90, 200, 260, 240, 180}
	product := func(factors ...mat.Matrix) *mat.Dense {
		var m mat.Dense
		m.Product(factors...)
		return &m
	}
	move, look := mat.NewDense(2, 2, []float64{1, 1, 0, 1}), mat.NewDense(1, 2, []float64{1, 0})
	state, doubt := mat.NewDense(2, 1, []float64{values[0], 0}), mat.NewDense(2, 2, []float64{1000, 0, 0, 1000})
	for _, value := range values[1:] {
		state, doubt = product(move, state), product(move, doubt, move.T())
		doubt.Add(doubt, mat.NewDiagDense(2, []float64{1, 0.1}))
		gain := product(doubt, look.T())
		gain.Scale(1/(doubt.At(0, 0)+10), gain)
		state.Add(state, product(gain, mat.NewDense(1, 1, []float64{value - state.At(0, 0)})))
		doubt.Sub(doubt, product(gain, look, doubt))
	}
	if got, want := forecastOf(Kalman, values...), product(move, state).At(0, 0); math.Abs(got-want) > 1e-9 {
		t.Errorf("got %v, want %v", got, want)
	}
}
