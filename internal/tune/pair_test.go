package tune

import (
	"math/rand/v2"
	"testing"
)

// Each count lets through misses that fall away above its own need, and the two share an allowance.
func TestTheCheapestPairIsThatOfBruteForce(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	for range 500 {
		need := [2]float64{30 * rng.Float64(), 30 * rng.Float64()}
		tail := [2]float64{3 * rng.Float64(), 3 * rng.Float64()}
		price := [2]int{1 + rng.IntN(8), 1 + rng.IntN(8)}
		trials := 0
		try := func(p Pair, _ Cost) (Trial, error) {
			trials++
			a, b := float64(p[0])-need[0], float64(p[1])-need[1]
			meets := a > 0 && b > 0 && tail[0]/(a*a)+tail[1]/(b*b) <= 1
			return Trial{Meets: meets, Misses: !meets, Cost: Cost(price[0]*p[0] + price[1]*p[1])}, nil
		}
		problem := PairProblem{Least: Pair{1, 1}, Most: Pair{60, 10 + rng.IntN(50)}, Start: Pair{rng.IntN(40), rng.IntN(40)}, Try: try}
		best, found, _ := CheapestPair(problem)
		searched, least := trials, NoBound
		for a := 1; a <= problem.Most[0]; a++ {
			for b := 1; b <= problem.Most[1]; b++ {
				trial, _ := try(Pair{a, b}, NoBound)
				least = min(least, trial.CostIfMet())
			}
		}
		if trial, _ := try(best, NoBound); trial.CostIfMet() != least || found != (least != NoBound) || searched > 90 {
			t.Fatalf("needs %v, prices %v: %v costs %v after %d trials, and the least is %v", need, price, best, trial.Cost, searched, least)
		}
	}
}
