package finance

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
)

func TestMain(m *testing.M) { testkit.RunSeeded(m, 500) }

func TestPartsOnWorkedExamples(t *testing.T) {
	// One replica for half of the time and three for the rest. At 60% of the price, only the first is worth reserving.
	run := &stats.Result{Span: 100, Nodes: stats.NodeUse{GPUs: 2, OnDemand: []float64{0, 50, 0, 50}}, Seconds: stats.ReplicaSeconds{Billed: 200, Serving: 160, Starting: 30, Draining: 10}}
	bill := Annual(run, Terms{GPUs: 2, Price: Price{OnDemand: 2.5, Reserved: 1.5}}, 0.25)
	if want := []Cents{14_016_00, 42_048_00, 10_512_00, 3_504_00, 0, 0, 0, 0, 0, 0, 0}; bill.Annual != 70_080_00 || bill.Commitment.GPUs != 2 || !slices.Equal(bill.Parts, want) {
		t.Errorf("got %+v", bill)
	}
	// At 40%, all three are, and two stand unused for half of the year.
	if bill = Annual(run, Terms{GPUs: 2, Price: Price{OnDemand: 2.5, Reserved: 1}}, 0.25); bill.Annual != 52_560_00 || bill.Parts[4] != 17_520_00 {
		t.Errorf("got %+v", bill)
	}
	if got := USD.Amount(AllYear(8, 2.5)); got != "$175,200" {
		t.Errorf("eight GPUs at $2.50 cost %s", got)
	}
}

func TestSpotStandbyOverflowAndRolloutsOnWorkedExamples(t *testing.T) {
	// All year: a node of 8 GPUs on demand and one on spot, with 6 of their 8 places for replicas in use, and one on standby.
	run := &stats.Result{
		Span: 3600, Nodes: stats.NodeUse{GPUs: 8, OnDemand: []float64{0, 3600}}, Overflow: stats.Tokens{Input: 1e6, Output: 500_000},
		Seconds: stats.ReplicaSeconds{Billed: 8 * 3600, Serving: 5 * 3600, Starting: 3600, Stranded: 2 * 3600, Spot: 4 * 3600, Standby: 4 * 3600},
	}
	bill := Annual(run, Terms{GPUs: 2, Price: Price{OnDemand: 3, Spot: 1}, Standby: 0.25, Input: 1, Output: 4, Rollouts: 3 * 8760, Replayed: 8760}, 1)
	for part, hourly := range map[int]Cents{Used: 20, Starting: 3, Stranded: 8, Standby: 2, Overflow: 3, Rollouts: 3} {
		if bill.Parts[part] != hourly*8760_00 || bill.Annual != 39*8760_00 {
			t.Errorf("%s should be $%d an hour: %+v", PartNames[part], hourly, bill)
		}
	}
}

func TestCommitmentIsTheBestAndPartsAddUp(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		run := &stats.Result{Nodes: stats.NodeUse{GPUs: 4, OnDemand: rapid.SliceOfN(rapid.Float64Range(0.1, 1000), 2, 12).Draw(t, "levels")}}
		for n, seconds := range run.Nodes.OnDemand {
			run.Span, run.Seconds.Billed = run.Span+seconds, run.Seconds.Billed+float64(n)*seconds
		}
		run.Seconds.Starting = run.Seconds.Billed * rapid.Float64Range(0, 1).Draw(t, "starting")
		run.Seconds.Idle = run.Seconds.Billed - run.Seconds.Starting
		price := Price{OnDemand: 3.25, Reserved: rapid.Float64Range(0.1, 4).Draw(t, "reserved")}
		least := math.Inf(1)
		for committed := range run.Nodes.OnDemand {
			hourly := float64(committed) * price.Reserved
			for n, seconds := range run.Nodes.OnDemand {
				hourly += float64(max(0, n-committed)) * price.OnDemand * seconds / run.Span
			}
			least = min(least, hourly*8760*4)
		}
		bill := Annual(run, Terms{GPUs: 4, Price: price}, rapid.Float64Range(0, 1.2).Draw(t, "utilization"))
		sum := Cents(0)
		for _, part := range bill.Parts {
			sum += part
		}
		if math.Abs(bill.Annual.Dollars()-least) > 0.0051 || sum != bill.Annual || slices.Min(bill.Parts) < 0 {
			t.Fatalf("got %+v, want %v", bill, least)
		}
	})
}

// 2 GPUs for half of the time and 6 for the rest, with 4 already paid for in the first three months.
func TestPaidGPUsCostNothingExtra(t *testing.T) {
	run := &stats.Result{Span: 100, Nodes: stats.NodeUse{GPUs: 2, OnDemand: []float64{0, 50, 0, 50}}, Seconds: stats.ReplicaSeconds{Billed: 200, Serving: 200}}
	paid := Contracts{{GPU: "h100", GPUs: 4, FirstMonth: 1, Months: 3}, {GPU: "h200", GPUs: 9, FirstMonth: 1, Months: 12}}
	for reserved, hourly := range map[float64]float64{
		0:   0.25*1*2.5 + 0.75*4*2.5,
		1.5: 0.25*1*2.5 + 0.75*(2*1.5+2*2.5),
		1:   0.25*2*1 + 0.75*6*1,
	} {
		bill := Annual(run, Terms{GPUs: 2, Price: paid.Covering("h100", Price{OnDemand: 2.5, Reserved: reserved})}, 1)
		if want := FromDollars(hourly * 8760); bill.Annual != want || bill.Commitment.PaidHours != 0.25*3*8760 {
			t.Errorf("reserved at %v: got %+v, want %v", reserved, bill, want)
		}
	}
}
