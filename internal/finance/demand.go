package finance

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
)

// Demand is what one workload needs, at each level of traffic that was simulated.
type Demand struct {
	Workload, Engine string
	Fixed            Cents // of the engine, which counts once however many workloads it serves
	Levels           []Uses

	// ranks is which of its own futures it has in each whole future, from 0 for the lightest to 1.
	ranks []float64
}

// Uses is a workload's runs at one level of traffic. Without futures, the trace stands for every one.
type Uses struct {
	Trace   Use
	Futures []Use
}

// Use is one run of a workload, scaled to a year.
type Use struct {
	Fleets  []Fleet
	Outside float64 // the dollars that no GPU price changes: standby nodes, and an API
	Volume  float64 // its requests, as a multiple of those of today's trace
	Speed   float64 // the draw of its engine's speed; only the order matters
}

// UseOf multiplies all of some fleets' costs by a factor. gained is a further share of GPUs, by type.
func UseOf(fleets []BilledFleet, factor float64, gained map[string]float64) (u Use) {
	for _, f := range fleets {
		f.Scale = factor * (1 + gained[f.GPU])
		f.Hours *= f.Scale
		f.SpotHours *= factor
		f.RolloutHours *= factor
		u.Fleets = append(u.Fleets, f.Fleet)
		u.Outside += factor * f.Bill.Outside
	}
	return u
}

func (u Use) gpuHours() (hours float64) {
	for _, f := range u.Fleets {
		hours += f.Hours + f.SpotHours
	}
	return hours
}

func lighterFirst(a, b Use) int {
	const noise = 1e-6 // a fixed fleet's hours differ only by rounding
	if gap := a.gpuHours() - b.gpuHours(); math.Abs(gap) > noise {
		return cmp.Compare(gap, 0)
	}
	return cmp.Compare(a.Volume, b.Volume)
}

// onTrace stands for a future's number where the trace itself is meant.
const onTrace = -1

// use returns its run in a whole future. It has the same rank at every level, so a heavy future stays heavy.
func (d Demand) use(level, future int) Use {
	all := d.Levels[level]
	if future == onTrace || len(all.Futures) == 0 || d.ranks == nil {
		return all.Trace
	}
	return all.Futures[int(d.ranks[future]*float64(len(all.Futures)))]
}

// Pair draws whole futures from the workloads' own, which it sorts, and returns how many. today is a level's index.
// The workloads' traffic varies independently. But a profile is as wrong for one as for another, so those on one
// engine get nearly the same speed.
func Pair(demands []Demand, today int, seed uint64) (count int) {
	for _, d := range demands {
		count = max(count, len(d.Levels[today].Futures))
		for _, l := range d.Levels {
			slices.SortStableFunc(l.Futures, lighterFirst)
		}
	}
	const stream = 0xb0d9
	random := rand.New(rand.NewPCG(seed, stream))
	places := map[string][]int{} // by engine: each whole future's place in the order of speed
	for i, d := range demands {
		own := d.Levels[today].Futures
		if len(own) == 0 {
			continue
		}
		if places[d.Engine] == nil {
			places[d.Engine] = random.Perm(count)
		}
		order := roughlyBySpeed(own, random)
		demands[i].ranks = make([]float64, count)
		for future, place := range places[d.Engine] {
			demands[i].ranks[future] = (float64(order[place*len(own)/count]) + 0.5) / float64(len(own))
		}
	}
	return count
}

// roughlyBySpeed sorts the indexes of some futures by speed, and then shuffles them among their neighbours.
func roughlyBySpeed(futures []Use, random *rand.Rand) []int {
	order := random.Perm(len(futures))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(futures[a].Speed, futures[b].Speed) })
	for near := range slices.Chunk(order, int(math.Ceil(math.Sqrt(float64(len(order)))))) {
		random.Shuffle(len(near), func(i, j int) { near[i], near[j] = near[j], near[i] })
	}
	return order
}

// OnTraces returns the demand without its futures.
func (d Demand) OnTraces() Demand {
	d.ranks = nil
	return d
}

// Bought returns the demand as it would be if an API served all of it, for some dollars a year at today's traffic.
func (d Demand) Bought(dollars float64) Demand {
	buy := func(u Use) Use { return Use{Outside: dollars * u.Volume} }
	levels := make([]Uses, len(d.Levels))
	for i, l := range d.Levels {
		levels[i].Trace = buy(l.Trace)
		for _, u := range l.Futures {
			levels[i].Futures = append(levels[i].Futures, buy(u))
		}
	}
	return Demand{Workload: d.Workload, Levels: levels, ranks: d.ranks}
}
