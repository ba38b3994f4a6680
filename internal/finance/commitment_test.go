package finance

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// The oracle prices every whole number of nodes against a list of hours.
func TestCommitmentIsTheBruteForceOptimum(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		price, node := Price{OnDemand: 3, Reserved: 3.3 * random.Float64()}, 1+random.IntN(4)
		periods := blend{}
		var needs []float64
		for range 1 + random.IntN(12) {
			needs = append(needs, float64(random.IntN(120))/4)
			periods.add(Level{needs[len(needs)-1], 1})
		}
		least := math.Inf(1)
		for gpus := 0.0; gpus < 40; gpus += float64(node) {
			sum := 0.0
			for _, need := range needs {
				sum += (gpus*price.Reserved + max(0, need-gpus)*price.OnDemand) * 8760 / float64(len(needs))
			}
			least = min(least, sum)
		}
		curve := periods.curve(float64(len(needs)))
		c := curve.Commit(curve.Best(price, node), price)
		if math.Abs(c.Cost(price)-least) > 0.005 || c.GPUs%node != 0 {
			t.Fatalf("%v in nodes of %d at %v: %d GPUs cost %v, and the best %v", needs, node, price, c.GPUs, c.Cost(price), least)
		}
		if c.Used+c.Unused != c.Purchase || math.Abs(c.Used.Dollars()-c.ReservedHours*price.Reserved) > 0.011 {
			t.Fatalf("%+v does not add up", c)
		}
	}
}

// 8 GPUs for a quarter of the year, 6 for half and 2 for the rest, with reserving at 60% of the price.
func TestCommitmentOnWorkedExamples(t *testing.T) {
	price, curve := Price{OnDemand: 2.5, Reserved: 1.5}, Curve{{8, 0.25}, {6, 0.5}, {2, 0.25}}
	c := curve.Commit(curve.Best(price, 1), price)
	got := []float64{float64(c.GPUs), c.Purchase.Dollars(), c.Unused.Dollars(), c.Coverage(), c.Utilization(), price.Threshold(), c.SavingsRate(price)}
	want := []float64{6, 78_840, 13_140, 5 / 5.5, 5.0 / 6, 5256, 1 - (9+1.25)/13.75}
	if !slices.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-9 }) {
		t.Errorf("got %v, want %v", got, want)
	}
	if half, want := curve.Toward(Curve{{10, 0.5}, {4, 0.5}}, 0.5), (Curve{{9, 0.25}, {8, 0.25}, {5, 0.25}, {3, 0.25}}); !slices.Equal(half, want) {
		t.Errorf("half way is %v, want %v", half, want)
	}
}
