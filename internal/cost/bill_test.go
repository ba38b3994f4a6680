package cost

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/surgeplan/surgeplan/internal/testkit"
	"github.com/surgeplan/surgeplan/sim"
)

func TestMain(m *testing.M) { testkit.RunSeeded(m, 500) }

func TestPartsWorkedByHand(t *testing.T) {
	// One replica for half of the time and three for the rest. At 60% of the price, only the first is worth reserving.
	run := &sim.Result{Span: 100, Levels: []float64{0, 50, 0, 50}, Seconds: sim.ReplicaSeconds{Billed: 200, Serving: 160, Starting: 30, Draining: 10}}
	bill := Annual(run, 2, Price{OnDemand: 2.5, Reserved: 1.5}, 0.25)
	if want := []Cents{14_016_00, 42_048_00, 10_512_00, 3_504_00, 0}; bill.Annual != 70_080_00 || bill.CommittedGPUs != 2 || !slices.Equal(bill.Parts, want) {
		t.Errorf("got %+v", bill)
	}
	// At 40%, all three are, and two stand unused for half of the year.
	if bill = Annual(run, 2, Price{OnDemand: 2.5, Reserved: 1}, 0.25); bill.Annual != 52_560_00 || bill.Parts[4] != 17_520_00 {
		t.Errorf("got %+v", bill)
	}
	if got := AllYear(8, 2.5).String(); got != "$175,200" {
		t.Errorf("eight GPUs at $2.50 cost %s", got)
	}
}

func TestCommitmentIsTheBestAndPartsAddUp(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		run := &sim.Result{Levels: rapid.SliceOfN(rapid.Float64Range(0.1, 1000), 2, 12).Draw(t, "levels")}
		for n, seconds := range run.Levels {
			run.Span, run.Seconds.Billed = run.Span+seconds, run.Seconds.Billed+float64(n)*seconds
		}
		run.Seconds.Starting = run.Seconds.Billed * rapid.Float64Range(0, 1).Draw(t, "starting")
		run.Seconds.Idle = run.Seconds.Billed - run.Seconds.Starting
		price := Price{3.25, rapid.Float64Range(0.1, 4).Draw(t, "reserved")}
		least := math.Inf(1)
		for committed := range run.Levels {
			hourly := float64(committed) * price.Reserved
			for n, seconds := range run.Levels {
				hourly += float64(max(0, n-committed)) * price.OnDemand * seconds / run.Span
			}
			least = min(least, hourly*8760*4)
		}
		bill := Annual(run, 4, price, rapid.Float64Range(0, 1.2).Draw(t, "utilization"))
		sum := Cents(0)
		for _, part := range bill.Parts {
			sum += part
		}
		if math.Abs(bill.Annual.Dollars()-least) > 0.0051 || sum != bill.Annual || slices.Min(bill.Parts) < 0 {
			t.Fatalf("got %+v, want %v", bill, least)
		}
	})
}
