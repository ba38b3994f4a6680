package quota

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/evaluate"
	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/scenario/fleet"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/internal/strategy"
	"github.com/surgeplan/surgeplan/model"
	"github.com/surgeplan/surgeplan/traces"
)

// A workload sends some requests at once, every second. A replica serves one in 0.9 s, so each needs its own.
type sketch struct {
	needs, priority int
	fleets          []staticFleet // the cheapest first
}

type staticFleet struct {
	replicas, gpus int
	cost           finance.Cents
}

func (s sketch) options() (all []*Option) {
	var requests []traces.Request
	for i := range 3 * s.needs {
		requests = append(requests, traces.Request{At: float64(i / s.needs), Input: 1, Output: 90})
	}
	w := &scenario.Workload{
		Trace: testkit.Must(traces.FromRequests(requests, 3)), Priority: s.priority,
		SLO: stats.SLO{TTFT: 0.5, TPOT: 1, Attainment: 1},
	}
	traffic := &evaluate.Traffic{Workload: w, Totals: traces.Totals{Requests: int64(len(requests))}}
	for _, f := range s.fleets {
		profile := &model.Profile{
			GPU: "H100", GPUs: f.gpus, Step: model.Step{BaseMS: 10},
			Limits: model.Limits{MaxSequences: 1, MaxBatchTokens: 100, KVTokens: 1000},
		}
		settings := strategy.New(strategy.Static, fleet.Default())
		settings.Min = f.replicas
		engine := &evaluate.Engine{Engine: &scenario.Engine{Profile: profile}}
		all = append(all, &Option{Case: evaluate.NewCase(engine, traffic, settings), Cost: f.cost})
	}
	return all
}

func clusterOf(t *testing.T, sketches []sketch) *Cluster {
	var first Choice
	var others [][]*Option
	for _, s := range sketches {
		options := s.options()
		first, others = append(first, options[0]), append(others, options[1:])
	}
	c := testkit.Must(New(t.Context(), first[0].Traffic.Run(), first))
	if err := c.Offer(t.Context(), others); err != nil {
		t.Fatal(err)
	}
	return c
}

// cheapestByArithmetic hands the GPUs out in order of priority, for every choice. It returns -1 if none holds.
func cheapestByArithmetic(sketches []sketch, gpus int) finance.Cents {
	if len(sketches) == 0 {
		return 0
	}
	best := finance.Cents(-1)
	for _, f := range sketches[0].fleets {
		replicas := min(f.replicas, gpus/f.gpus)
		rest := cheapestByArithmetic(sketches[1:], gpus-replicas*f.gpus)
		if replicas >= sketches[0].needs && rest >= 0 && (best < 0 || f.cost+rest < best) {
			best = f.cost + rest
		}
	}
	return best
}

// drawSketches returns them with the highest priority first.
func drawSketches(rng *rand.Rand) (all []sketch) {
	for i := range 3 {
		s := sketch{needs: 1 + rng.IntN(3), priority: -i}
		cost := finance.Cents(0)
		for range 1 + rng.IntN(3) {
			cost += 1 + finance.Cents(rng.IntN(100))
			s.fleets = append(s.fleets, staticFleet{replicas: s.needs + rng.IntN(3), gpus: 1 << rng.IntN(3), cost: cost})
		}
		all = append(all, s)
	}
	return all
}

func TestAFitIsTheCheapestThatHoldsAndTheSmallestQuotaIsExact(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	retuned, tooSmall := 0, 0
	for range 40 {
		sketches, gpus := drawSketches(rng), 6+rng.IntN(16)
		c, limits := clusterOf(t, sketches), Limits{"h100": gpus}
		fit := testkit.Must(c.Fit(t.Context(), limits))
		got := finance.Cents(-1)
		if fit.Holds() {
			got = fit.Choice[0].Cost + fit.Choice[1].Cost + fit.Choice[2].Cost
		}
		if want := cheapestByArithmetic(sketches, gpus); got != want {
			t.Fatalf("%+v under %d: the fit costs %d, want %d", sketches, gpus, got, want)
		}
		if fit.Holds() && !slices.Equal(fit.Choice, c.First()) {
			retuned++
		}
		if fit.Holds() {
			continue
		}
		tooSmall++
		want := gpus
		for cheapestByArithmetic(sketches, want) < 0 {
			want++
		}
		if got := testkit.Must(c.Smallest(t.Context(), fit, limits))["h100"]; got != want {
			t.Fatalf("%+v under %d: the smallest quota is %d, want %d", sketches, gpus, got, want)
		}
	}
	if min(retuned, tooSmall) < 5 {
		t.Errorf("the cases are too easy: %d were retuned, and %d did not fit", retuned, tooSmall)
	}
}

func TestASearchThatCannotTryEveryChoiceHoldsWheneverTheLeanestFits(t *testing.T) {
	testkit.Long(t)
	rng := rand.New(rand.NewPCG(3, 4))
	for range 40 {
		sketches, leanest := drawSketches(rng), 0
		for _, s := range sketches {
			least := math.MaxInt
			for _, f := range s.fleets {
				least = min(least, f.replicas*f.gpus)
			}
			leanest += least
		}
		c := clusterOf(t, sketches)
		c.work = 0
		if fit := testkit.Must(c.Fit(t.Context(), Limits{"h100": leanest})); !fit.Holds() {
			t.Fatalf("%+v does not hold under %d", sketches, leanest)
		}
		limits := Limits{"h100": 2}
		smallest := testkit.Must(c.Smallest(t.Context(), testkit.Must(c.Fit(t.Context(), limits)), limits))
		if got := smallest["h100"]; got > leanest || !testkit.Must(c.Fit(t.Context(), smallest)).Holds() {
			t.Fatalf("%+v: the smallest quota of %d fails, or is above %d", sketches, got, leanest)
		}
	}
}

func TestWhereNothingHoldsTheHigherPrioritiesAreSpared(t *testing.T) {
	// Of 4 GPUs, the first's cheap fleet leaves none, and its dear one leaves the 2 that the second needs.
	c := clusterOf(t, []sketch{
		{needs: 2, priority: 2, fleets: []staticFleet{{2, 2, 1}, {2, 1, 9}}},
		{needs: 2, priority: 1, fleets: []staticFleet{{2, 1, 1}}},
		{needs: 1, priority: 0, fleets: []staticFleet{{1, 1, 1}}},
	})
	if fit := testkit.Must(c.Fit(t.Context(), Limits{"h100": 4})); !slices.Equal(fit.Suffers, []bool{false, false, true}) {
		t.Errorf("those who suffer are %v", fit.Suffers)
	}
}
