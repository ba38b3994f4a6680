package simcore_test

import (
	"reflect"
	"slices"
	"testing"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/simcore/exact"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/traces"
)

// oneSecondEach is requests that take oneSlot a second, of which some in each 10,000 are too large for it.
func oneSecondEach(tooLarge int) []traces.Request {
	sample := slices.Repeat([]traces.Request{{Input: 10, Output: 100}}, 50_000)
	for i := range sample {
		if i*tooLarge%10_000 < tooLarge {
			sample[i].Input = 2e9
		}
	}
	return sample
}

func sustained(sample []traces.Request, slo stats.SLO, offered float64) stats.Capacity {
	return testkit.Must(exact.MeasureSustained(oneSlot(), sample, slo, exact.Service{Rate: offered}, 1))
}

// noWait is missed by any request that finds its replica busy.
var noWait = stats.SLO{TTFT: 0.0101, TPOT: 1, Attainment: 0.99}

func TestAFleetOfOneSlotReplicasSustainsWhatErlangSays(t *testing.T) {
	// A lone replica is busy for the share of arrivals that its load is, so it sustains a load of 0.01.
	testkit.Near(t, "for traffic that one replica serves", sustained(oneSecondEach(0), noWait, 0.005).RequestRate, 0.01, 0.1)

	// With 10 Erlangs, 1% find every server busy on 18 (Erlang B, up to 10.4) or 19 (Erlang C, up to 10.3).
	c := sustained(oneSecondEach(0), noWait, 10)
	testkit.Near(t, "request rate", c.RequestRate, (10.4/18+10.3/19)/2, 0.06)
	testkit.Near(t, "token rate", c.TokenRate, 100*c.RequestRate, 1e-9)
	testkit.Near(t, "concurrency", c.Concurrency, c.RequestRate, 0.01)
}

func TestRequestsThatMissAloneLeaveARate(t *testing.T) {
	// Just under, at and just over the 1% allowed, two standard errors are 0.09%. At that chance of finding every
	// server busy, 10 Erlangs need 21 or 22. Well over it, the load may add 1% again, and a tenth takes no time.
	for tooLarge, want := range map[int]float64{99: 10.0 / 21, 100: 10.0 / 21, 102: 10.0 / 21, 1000: 10.0 / 17} {
		testkit.Near(t, "request rate", sustained(oneSecondEach(tooLarge), noWait, 10).RequestRate, want, 0.1)
	}
	if c := sustained(oneSecondEach(6000), noWait, 10); c.TokenRate != 0 {
		t.Errorf("an engine that fails most requests sustains %v", c.TokenRate)
	}
}

func TestAnOrdinaryRateIsTheLoneReplicas(t *testing.T) {
	// Up to 4 s of waiting lets a lone replica run at over half its saturated rate, so no fleet could double that.
	slo := stats.SLO{TTFT: 4, TPOT: 1, Attainment: 0.99}
	lone := testkit.Must(exact.MeasureCapacity(oneSlot(), oneSecondEach(10), slo, 0, 1))
	if got := sustained(oneSecondEach(10), slo, 100); !reflect.DeepEqual(got, lone) {
		t.Errorf("got %+v, want %+v", got, lone)
	}
}
