package finance

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// hourlyCost is the oracle's price of some contracts, and of the GPUs beyond them, summed over months.
func hourlyCost(curves []Curve, contracts Contracts, onDemand float64) (sum float64) {
	for m, curve := range curves {
		covered := 0.0
		for _, c := range contracts {
			if c.FirstMonth <= m+1 && m+1 < c.FirstMonth+c.Months {
				covered += c.GPUs
				sum += c.GPUs * c.Price
			}
		}
		for _, l := range curve {
			sum += max(0, l.GPUs-covered) * l.Share * onDemand
		}
	}
	return sum
}

// bruteForce tries every count of every option.
func bruteForce(curves []Curve, chosen, options Contracts, most int, onDemand float64) float64 {
	if len(options) == 0 {
		return hourlyCost(curves, chosen, onDemand)
	}
	least := math.Inf(1)
	for count := range most + 1 {
		c := options[0]
		c.GPUs *= float64(count)
		least = min(least, bruteForce(curves, append(chosen, c), options[1:], most, onDemand))
	}
	return least
}

func TestPurchasesAreTheBruteForceOptimum(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	staged := 0
	for range 300 {
		const most = 4 // nodes
		market := Market{Price: Price{OnDemand: 3}, NodeGPUs: 1 + random.IntN(3)}
		curves := make([]Curve, 2+random.IntN(5))
		for m := range curves {
			top := float64(most*market.NodeGPUs) * random.Float64()
			curves[m] = Curve{{top, 0.3}, {top * 0.8, 0.5}, {top * 0.8 * random.Float64(), 0.2}}
		}
		held := Contracts{{GPUs: float64(random.IntN(3)), FirstMonth: 1, Months: random.IntN(4), Price: 2}}
		options := make(Contracts, 5)
		for i := range options {
			options[i] = Contract{GPUs: float64(market.NodeGPUs), FirstMonth: 1 + random.IntN(len(curves)), Months: 1 + random.IntN(5), Price: 0.5 + 2.5*random.Float64()}
		}
		want := bruteForce(curves, held, options, most, 3)
		bought := cheapestCover(market, curves, held, slices.Clone(options))
		if got := hourlyCost(curves, slices.Concat(held, bought), 3); math.Abs(got-want) > 1e-6 {
			t.Fatalf("%+v cost %v on %v with %+v, and the best of %+v costs %v", bought, got, curves, held, options, want)
		}
		if len(bought) > 1 {
			staged++
		}
	}
	if staged < 50 {
		t.Errorf("only %d cases need several purchases", staged)
	}
}

// With one-month terms the months are independent, so the newsvendor rule gives each its answer, however large.
func TestALargeFleetOverTenYears(t *testing.T) {
	price := Price{OnDemand: 3, Reserved: 2}
	var curves []Curve
	var options Contracts
	for m := range 120 {
		curves = append(curves, Curve{{9, 0.5}, {7, 0.25}, {2, 0.25}}.times(float64(8*(1000+37*m))))
		options = append(options, Contract{GPUs: 8, FirstMonth: m + 1, Months: 1, Price: 2})
	}
	bought := cheapestCover(Market{Price: price, NodeGPUs: 8}, curves, nil, options)
	for m := range curves {
		if got, _ := bought.In(m + 1); got != float64(7*8*(1000+37*m)) {
			t.Fatalf("month %d has %v GPUs", m+1, got)
		}
	}
}

func TestATieCommitsToNothing(t *testing.T) {
	options := Contracts{{GPUs: 1, FirstMonth: 1, Months: 1, Price: 1.5}}
	if got := cheapestCover(Market{Price: Price{OnDemand: 3}, NodeGPUs: 1}, []Curve{{{64, 0.5}, {0, 0.5}}}, nil, options); got != nil {
		t.Errorf("got %+v", got)
	}
}
