package tune

// Pair is two counts that together must be enough, such as the sizes of two pools.
type Pair [2]int

// PairProblem is a search for the cheapest Pair that meets a goal.
// More of either count must usually cost more, and be likelier to meet the goal.
type PairProblem struct {
	Least, Most Pair // a count that is not searched has the same in both
	Start       Pair
	// Near says that Start was the best under a like goal, so only its surroundings are searched.
	Near bool
	// Try may stop as soon as the pair is sure to miss the goal, or to cost more than the bound.
	Try func(p Pair, bound Cost) (Trial, error)
}

// CheapestPair returns the best pair, or Most and false if none meets the goal.
func CheapestPair(p PairProblem) (best Pair, found bool, err error) {
	s := &pairSearch{PairProblem: p, tried: map[Pair]Trial{}, best: p.Most, cost: NoBound}
	if s.Near {
		s.growFrom(s.within(s.Start))
	} else if ample, ok := s.ampleFrom(s.within(s.Start)); ok {
		s.followEdge(ample)
	}
	if s.cost != NoBound {
		s.descend()
	}
	return s.best, s.cost != NoBound, s.err
}

type pairSearch struct {
	PairProblem
	tried map[Pair]Trial
	best  Pair
	cost  Cost
	err   error // once it is set, nothing more is tried
}

func (s *pairSearch) within(p Pair) Pair {
	return Pair{min(max(p[0], s.Least[0]), s.Most[0]), min(max(p[1], s.Least[1]), s.Most[1])}
}

// try tries a pair once. Of two that cost the same, the first stays the best.
func (s *pairSearch) try(p Pair, bound Cost) Trial {
	if _, done := s.tried[p]; !done && s.err == nil {
		s.tried[p], s.err = s.Try(p, bound)
		if cost := s.tried[p].CostIfMet(); cost < s.cost {
			s.best, s.cost = p, cost
		}
	}
	return s.tried[p]
}

func (s *pairSearch) meets(p Pair) bool { return s.try(p, NoBound).Meets }

// ampleFrom grows both counts by half at a time until they meet the goal, and once more so that neither is scarce.
func (s *pairSearch) ampleFrom(p Pair) (Pair, bool) {
	grown := func(p Pair) Pair { return s.within(Pair{p[0] + (p[0]+1)/2, p[1] + (p[1]+1)/2}) }
	for !s.meets(p) {
		if p == s.Most {
			return p, false
		}
		p = grown(p)
	}
	if s.meets(grown(p)) {
		return grown(p), true
	}
	return p, true
}

// fewest lowers one count of a pair that meets the goal as far as it goes on doing so. It looks from a likely count.
func (s *pairSearch) fewest(p Pair, index, likely int) Pair {
	least, count := s.Least[index], p[index]-s.Least[index]
	if count == 0 {
		return p
	}
	tooFew := FeasibilityBoundary(count, min(max(likely-least, 0), count-1), func(i int) bool {
		p[index] = least + i
		return s.meets(p)
	})
	p[index] = least + tooFew + 1
	return p
}

// followEdge walks the corners of the pairs that meet the goal, from the lowest first count to the lowest second.
func (s *pairSearch) followEdge(ample Pair) {
	const patience = 3 // corners in a row that are no cheaper
	corner := s.fewest(ample, 0, s.Start[0])
	corner = s.fewest(corner, 1, s.Start[1])
	for worse := 0; worse < patience && corner[1] > s.Least[1]; worse++ {
		before, next := s.cost, Pair{ample[0], corner[1] - 1}
		if !s.meets(next) {
			return
		}
		next = s.fewest(next, 0, corner[0]+1)
		corner = s.fewest(next, 1, next[1]-1)
		if s.cost < before {
			worse = -1
		}
	}
}

// growFrom adds to either count or to both, in steps that double, until a pair meets the goal.
func (s *pairSearch) growFrom(p Pair) {
	s.try(p, NoBound)
	for step, last := 1, p; s.cost == NoBound && last != s.Most; step *= 2 {
		last = s.within(Pair{p[0] + step, p[1] + step})
		for _, next := range []Pair{{last[0], p[1]}, {p[0], last[1]}, last} {
			s.try(next, s.cost)
		}
	}
}

// descend moves to a cheaper pair nearby for as long as there is one. It looks past the next, since misses can dip.
func (s *pairSearch) descend() {
	moves := []Pair{
		{-1, 0}, {0, -1}, {-1, -1}, {-2, 0}, {0, -2}, {1, 0}, {0, 1},
		{-1, 1}, {1, -1}, {-1, 2}, {2, -1}, {-2, 1}, {1, -2}, {-1, 3}, {3, -1},
	}
	for stride := max(1, max(s.best[0], s.best[1])/16); stride > 0; {
		from := s.best
		for _, move := range moves {
			s.try(s.within(Pair{from[0] + stride*move[0], from[1] + stride*move[1]}), s.cost)
		}
		if s.best == from {
			stride /= 2
		}
	}
}
