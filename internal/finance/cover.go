package finance

import "slices"

// cheapestCover chooses how many of each option to buy, so that they and the hours on demand beyond them cost least
// over the months that have curves. An option is one node for some consecutive months.
//
// The answer is exact, since this is a circulation with convex costs. The boundaries between months are the vertices.
// A purchase carries flow forward over its term, and the same flow returns month by month as the nodes that are
// covered, where each saves no more than the one before. Such a flow is cheapest once no cycle can lower its cost.
// Cycles are cancelled in large steps first, so that a large fleet takes few more than a small one.
func cheapestCover(market Market, curves []Curve, held, options Contracts) (bought Contracts) {
	options = slices.DeleteFunc(options, func(c Contract) bool { return c.FirstMonth > len(curves) })
	n := network{market: market, curves: curves, options: options}
	n.counts, n.covered = make([]int, len(options)), make([]int, len(curves))
	step := 1
	for i, curve := range curves {
		gpus, _ := held.In(i + 1)
		n.held = append(n.held, gpus)
		for len(options) > 0 && float64(2*step*market.NodeGPUs) <= curve[0].GPUs {
			step *= 2
		}
	}
	for ; step > 0; step /= 2 {
		for cycle := n.cheaperCycle(step); cycle != nil; cycle = n.cheaperCycle(step) {
			for _, a := range cycle {
				*a.flow += a.change
			}
		}
	}
	for i, c := range options {
		if c.GPUs *= float64(n.counts[i]); c.GPUs > 0 {
			bought = append(bought, c)
		}
	}
	return bought
}

type network struct {
	market  Market
	curves  []Curve
	held    []float64 // GPUs, by month
	options Contracts
	counts  []int // the flow through each option
	covered []int // and through each month: the nodes that purchases cover
}

// arc is a change in one flow. Its cost is for each node, in months of one node on demand.
type arc struct {
	from, to int
	cost     float64
	flow     *int
	change   int
}

// Costs this close are equal. A purchase bears a surcharge, so that a tie goes to committing less.
// Every arc bears a much smaller toll, so that rounding never makes a cycle seem to gain.
const surcharge, toll = 1e-7, 1e-10

func (n *network) arcs(step int) (all []arc) {
	for i, c := range n.options {
		start, end := c.FirstMonth-1, min(c.LastMonth(), len(n.curves))
		cost := float64(end-start)*c.Price/n.market.Price.OnDemand + surcharge*(1+float64(c.Months)/MonthsAYear)
		all = append(all, arc{from: start, to: end, cost: cost, flow: &n.counts[i], change: step})
		if n.counts[i] >= step {
			all = append(all, arc{from: end, to: start, cost: -cost, flow: &n.counts[i], change: -step})
		}
	}
	gpus := float64(step * n.market.NodeGPUs)
	for i, curve := range n.curves {
		cover := n.held[i] + float64(n.covered[i]*n.market.NodeGPUs)
		saved := curve.between(cover, cover+gpus) / gpus
		all = append(all, arc{from: i + 1, to: i, cost: -saved, flow: &n.covered[i], change: step})
		if n.covered[i] >= step {
			lost := curve.between(cover-gpus, cover) / gpus
			all = append(all, arc{from: i, to: i + 1, cost: lost, flow: &n.covered[i], change: -step})
		}
	}
	return all
}

// cheaperCycle returns a cycle whose cost is negative, or nil. It is Bellman and Ford's search, from every vertex.
func (n *network) cheaperCycle(step int) (cycle []*arc) {
	arcs, vertices := n.arcs(step), len(n.curves)+1
	distance, via := make([]float64, vertices), make([]*arc, vertices)
	var last *arc
	for range vertices {
		last = nil
		for i := range arcs {
			if a := &arcs[i]; distance[a.from]+a.cost+toll < distance[a.to] {
				distance[a.to] = distance[a.from] + a.cost + toll
				via[a.to], last = a, a
			}
		}
		if last == nil {
			return nil
		}
	}
	for range vertices {
		last = via[last.from] // back far enough to be on the cycle
	}
	for a := last; cycle == nil || a != last; a = via[a.from] {
		cycle = append(cycle, a)
	}
	return cycle
}
