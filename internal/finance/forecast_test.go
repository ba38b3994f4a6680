package finance

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/surgeplan/surgeplan/internal/simcore/stats"
)

// holding is a run that holds each of some counts of H100s in turn, for an hour.
func holding(gpus ...int) Use {
	run := &stats.Result{Span: 3600 * float64(len(gpus)), Nodes: stats.NodeUse{GPUs: 1, OnDemand: make([]float64, slices.Max(gpus)+1)}}
	hours := 0.0
	for i, n := range gpus {
		run.Changes = append(run.Changes, stats.Change{At: 3600 * float64(i), OnDemand: n})
		run.Nodes.OnDemand[n] += 3600
		hours += float64(n) * 8760 / float64(len(gpus))
	}
	return Use{Fleets: []Fleet{{GPU: "h100", Run: run, Scale: 1, Hours: hours}}, Volume: 1}
}

// modelOf has H100s at $3 an hour, and needs that are in proportion to the traffic.
func modelOf(offers []Offer, paid Contracts, uses ...Uses) *Model {
	m := &Model{
		Markets: []Market{{GPU: "h100", Price: Price{OnDemand: 3}, Offers: offers, NodeGPUs: 1}},
		Paid:    paid, Levels: []float64{1}, Span: 12,
	}
	for i, u := range uses {
		m.Demands = append(m.Demands, Demand{Workload: fmt.Sprint(i), Engine: fmt.Sprint(i), Levels: []Uses{u}})
	}
	m.Futures = Pair(m.Demands, 0, 1)
	return m
}

func signed(gpus float64, months int, price float64) Contracts {
	return Contracts{{Kind: Signed, GPU: "h100", GPUs: gpus, FirstMonth: 1, Months: months, Price: price}}
}

func TestASignedCommitmentIsPaidUnusedAndRenewedWhenItEnds(t *testing.T) {
	// By day and by night the two need 10 together. 16 are signed for 7 months.
	offers := []Offer{{GPU: "h100", Months: 12, Price: 2, Upfront: 0.5}}
	f := modelOf(offers, signed(16, 7, 1.9), Uses{Trace: holding(8, 4)}, Uses{Trace: holding(2, 6)}).Forecast()
	want := Contracts{{Kind: Planned, GPU: "h100", GPUs: 10, FirstMonth: 8, Months: 12, Price: 2, Upfront: 0.5}}
	if !slices.Equal(f.Purchases, want) {
		t.Errorf("got %+v", f.Purchases)
	}
	year, charges := f.Budget(), f.Chargeback()
	got := []Cents{year.Amortised, year.Cash, f.Waste(), f.Contracts().OwedAfter(12), charges[0].Total, year.Months[7].Cash}
	const old, renewed = 16 * 1.9 * 730 * 7, 10 * 2 * 730
	for i, dollars := range []float64{old + 5*renewed, old + (6+2.5)*renewed, old * 6 / 16, 3.5 * renewed, 0.6 * (old + 5*renewed), 6.5 * renewed} {
		if got[i] != FromDollars(dollars) {
			t.Errorf("figure %d is %v, want %v", i, got[i].Dollars(), dollars)
		}
	}
}

func TestPercentilesAreOfWholeFutures(t *testing.T) {
	// Each workload needs 1 to 100 GPUs, as its engine is faster or slower.
	uses := func() Uses {
		u := Uses{Trace: holding(50)}
		for gpus := 1; gpus <= 100; gpus++ {
			u.Futures = append(u.Futures, holding(gpus))
			u.Futures[gpus-1].Speed = float64(gpus)
		}
		return u
	}
	gpusAtP90 := func(m *Model) float64 { return m.Forecast().Budget().Range.P90.Dollars() / 3 / 8760 }
	m := modelOf(nil, nil, uses(), uses())
	// The sum of two independent uniform draws is triangular.
	if got, want := gpusAtP90(m), 201-100*math.Sqrt(0.2); math.Abs(got-want) > 12 {
		t.Errorf("on two engines P90 is %v GPUs, want about %v", got, want)
	}
	m = m.With()
	m.Demands[1].Engine = m.Demands[0].Engine
	Pair(m.Demands, 0, 1)
	if got := gpusAtP90(m); math.Abs(got-181) > 9 {
		t.Errorf("on one engine P90 is %v GPUs, want about 181", got)
	}
}

func TestARangeOfGrowthIsTheRangeOfTheBudget(t *testing.T) {
	m := modelOf(nil, nil, Uses{Trace: holding(10)})
	m.Growth = Growth{Low: -0.01, Middle: 0.03, High: 0.1}
	at := func(g float64) Cents { return FromDollars(10 * 3 * 730 * (math.Pow(1+g, 12) - 1) / g) }
	if got, want := m.Forecast().Budget().Range, (Range{at(-0.01), at(0.03), at(0.1)}); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

// The oracle prices each of the paths on its own, for every plan of two stages.
func TestPurchasesAreChosenOverAllFutures(t *testing.T) {
	futures := [][]int{{3, 3}, {2, 5}, {4, 9}, {6, 8}} // the lightest first
	u := Uses{Trace: holding(1)}
	for _, gpus := range futures {
		u.Futures = append(u.Futures, holding(gpus...))
	}
	m := modelOf([]Offer{{GPU: "h100", Months: 12, Price: 1.7}}, signed(1, 12, 2), u)
	m.Growth, m.Every = Growth{Low: 0.02, Middle: 0.08, High: 0.12}, 6
	cost := func(first, second float64, growths ...float64) (sum float64) {
		for i, growth := range growths {
			var curves []Curve
			for month := range 12 {
				gpus, traffic := futures[int(m.Demands[0].ranks[i%4]*4)], math.Pow(1+growth, float64(month))
				curves = append(curves, Curve{{float64(gpus[1]) * traffic, 0.5}, {float64(gpus[0]) * traffic, 0.5}})
			}
			plan := Contracts{{GPUs: first, FirstMonth: 1, Months: 12, Price: 1.7}, {GPUs: second, FirstMonth: 7, Months: 12, Price: 1.7}}
			sum += 730 * hourlyCost(curves, append(plan, m.Paid...), 3) / float64(len(growths))
		}
		return sum
	}
	least := func(growths ...float64) float64 {
		best := math.Inf(1)
		for plan := range 64 {
			best = min(best, cost(float64(plan/8), float64(plan%8), growths...))
		}
		return best
	}
	var growths []float64
	for _, p := range m.paths(m.Growth) {
		growths = append(growths, p.growth)
	}
	f := m.Forecast()
	if got, want := f.Budget().Mean().Dollars(), least(growths...); len(f.Purchases) != 2 || math.Abs(got-want) > 0.011 {
		t.Fatalf("%+v costs %v, and the best %v", f.Purchases, got, want)
	}
	low, risk := slices.Repeat([]float64{0.02}, 4), f.RiskAt(0.02)
	planned := cost(f.Purchases[0].GPUs, f.Purchases[1].GPUs, low...)
	if loss := planned - least(low...); loss < 1 || math.Abs(risk.Loss.Dollars()-loss) > 0.011 || math.Abs(risk.Saving.Dollars()-cost(0, 0, low...)+planned) > 0.011 {
		t.Errorf("got %+v, want a loss of %v", risk, loss)
	}
}

func TestALongOfferNeedsALongForecast(t *testing.T) {
	for span, want := range map[int]int{12: 12, 36: 36} {
		m := modelOf([]Offer{{GPU: "h100", Months: 12, Price: 2}, {GPU: "h100", Months: 36, Price: 1.5}}, nil, Uses{Trace: holding(4)})
		m.Span = span
		if got := m.Forecast().Purchases; len(got) != 1 || got[0].Months != want {
			t.Errorf("over %d months: %+v", span, got)
		}
	}
}

func TestEveryDivisionAddsUpToTheCent(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 40 {
		all := make([]Uses, 1+random.IntN(4))
		for i := range all {
			all[i].Trace = holding(1+random.IntN(9), random.IntN(9), random.IntN(9))
			for range 7 {
				use := holding(1+random.IntN(9), random.IntN(9))
				use.Outside = 1000 * random.Float64()
				all[i].Futures = append(all[i].Futures, use)
			}
		}
		offers := []Offer{{GPU: "h100", Months: 12, Price: 1 + random.Float64(), Upfront: random.Float64()}}
		m := modelOf(offers, signed(float64(random.IntN(30)), 1+random.IntN(20), 1+random.Float64()), all...)
		growth := random.Float64()/10 - 0.05
		m.Growth, m.Span, m.Every = Growth{growth, growth, growth}, 1+random.IntN(30), random.IntN(4)
		m.Demands[0].Fixed = Cents(random.IntN(1e6))
		f := m.Forecast()
		var lines, charges Cents
		for _, l := range f.Lines() {
			lines += l.Amount
			if l.Kind == LineKind(Signed) && max(l.Amount-m.Paid.FirstYear(), m.Paid.FirstYear()-l.Amount) > 1 {
				t.Fatalf("%v is signed, and its line is %v", m.Paid.FirstYear(), l.Amount)
			}
		}
		for _, c := range f.Chargeback() {
			charges += c.GPUs + c.Other + c.Fixed + c.Waste
		}
		if want := f.Budget().Range.P50; lines != want || charges != want {
			t.Fatalf("the lines come to %v and the charges to %v, of %v", lines, charges, want)
		}
		for _, year := range f.Years {
			var sum Period
			for _, m := range year.Months {
				sum = Period{sum.Amortised + m.Amortised, sum.Cash + m.Cash}
			}
			if sum != year.Period {
				t.Fatalf("the months come to %v and the year to %v", sum, year.Period)
			}
		}
	}
}
