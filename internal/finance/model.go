package finance

import (
	"slices"
	"sort"
)

// Market is how one type of GPU can be had.
type Market struct {
	GPU      string
	Price    Price
	Offers   []Offer
	NodeGPUs int // a purchase is a multiple of this
}

// Model is all that the months ahead hang on.
type Model struct {
	Markets []Market  // one for every GPU type of the demands and of Paid
	Paid    Contracts // before the plan
	Demands []Demand
	Levels  []float64 // the multiples of today's traffic that each demand has runs for, rising
	Futures int       // as Pair returned it
	Growth  Growth
	Span    int // the months of the forecast. Traffic stays at its last level to the end of the first year.
	Every   int // the months between purchases; zero for once a term

	loads map[[2]int]*load // by level and future
}

// Horizon is the months that are costed, which are at least a year.
func (m *Model) Horizon() int { return max(m.Span, MonthsAYear) }

// With returns the model with some workloads' demands replaced.
func (m *Model) With(replaced ...Demand) *Model {
	other := *m
	other.Demands, other.loads = slices.Clone(m.Demands), nil
	for _, d := range replaced {
		other.Demands[slices.IndexFunc(m.Demands, func(old Demand) bool { return old.Workload == d.Workload })] = d
	}
	return &other
}

// path is one way in which the months could go: a whole future's runs, at one rate of growth.
type path struct {
	future int
	growth float64
	more   float64 // a share that is added to every month's traffic
}

// fewestPaths places a percentile of growth to within half a point.
const fewestPaths = 200

// paths are equally likely. Each whole future meets growths from all over their range.
func (m *Model) paths(g Growth) (all []path) {
	futures := max(m.Futures, 1)
	count := futures
	if !g.Certain() {
		count *= (fewestPaths + futures - 1) / futures
	}
	for i := range count {
		all = append(all, path{future: i % futures, growth: g.quantile(float64(i+1) / float64(count))})
	}
	return all
}

// load is what all workloads need together, at the rate of a year.
type load struct {
	curves []Curve // by market
	needs  []Need  // by demand
}

// Need is one workload's GPU-hours, by market, and its other dollars.
type Need struct {
	Hours        []float64 // that a commitment could cover
	RolloutHours []float64 // priced on demand
	SpotHours    []float64
	Outside      float64
}

func (m *Model) newNeeds() []Need {
	needs := make([]Need, len(m.Demands))
	for i := range needs {
		n := len(m.Markets)
		all := make([]float64, 3*n)
		needs[i] = Need{Hours: all[:n], RolloutHours: all[n : 2*n], SpotHours: all[2*n:]}
	}
	return needs
}

func addNeeds(sums, more []Need, weight float64) {
	for i, n := range more {
		for market := range n.Hours {
			sums[i].Hours[market] += weight * n.Hours[market]
			sums[i].RolloutHours[market] += weight * n.RolloutHours[market]
			sums[i].SpotHours[market] += weight * n.SpotHours[market]
		}
		sums[i].Outside += weight * n.Outside
	}
}

func (m *Model) marketOf(gpu string) int {
	return slices.IndexFunc(m.Markets, func(market Market) bool { return market.GPU == gpu })
}

// loadAt adds up the workloads' runs within one future.
func (m *Model) loadAt(level, future int) *load {
	key := [2]int{level, future}
	if m.loads[key] != nil {
		return m.loads[key]
	}
	l := &load{needs: m.newNeeds()}
	fleets := make([][]Fleet, len(m.Markets))
	for i, d := range m.Demands {
		use := d.use(level, future)
		l.needs[i].Outside = use.Outside
		for _, f := range use.Fleets {
			market := m.marketOf(f.GPU)
			fleets[market] = append(fleets[market], f)
			l.needs[i].Hours[market] += f.Hours
			l.needs[i].RolloutHours[market] += f.RolloutHours
			l.needs[i].SpotHours[market] += f.SpotHours
		}
	}
	for _, own := range fleets {
		l.curves = append(l.curves, jointCurve(own))
	}
	if m.loads == nil {
		m.loads = map[[2]int]*load{}
	}
	m.loads[key] = l
	return l
}

func (m *Model) trafficIn(month int, growth float64) float64 {
	return TrafficIn(min(month, m.Span), growth)
}

// bracket finds the levels on either side of some traffic, and how far it is from the first to the second.
// Beyond the levels, and at one, both are the same.
func (m *Model) bracket(traffic float64) (from, to int, share float64) {
	to = min(sort.SearchFloat64s(m.Levels, traffic), len(m.Levels)-1)
	if to == 0 || traffic >= m.Levels[to] {
		return to, to, 0
	}
	return to - 1, to, (traffic - m.Levels[to-1]) / (m.Levels[to] - m.Levels[to-1])
}

// loadIn interpolates between the levels. Beyond them, all needs are in proportion to the traffic.
func (m *Model) loadIn(month int, p path) *load {
	traffic := m.trafficIn(month, p.growth) * (1 + p.more)
	from, to, share := m.bracket(traffic)
	low, high := m.loadAt(from, p.future), m.loadAt(to, p.future)
	if traffic == m.Levels[from] {
		return low
	}
	l := &load{needs: m.newNeeds()}
	if from == to {
		factor := traffic / m.Levels[from]
		addNeeds(l.needs, low.needs, factor)
		for _, c := range low.curves {
			l.curves = append(l.curves, c.times(factor))
		}
		return l
	}
	addNeeds(l.needs, low.needs, 1-share)
	addNeeds(l.needs, high.needs, share)
	for i, c := range low.curves {
		l.curves = append(l.curves, c.Toward(high.curves[i], share))
	}
	return l
}

// CurveIn is a month's load-duration curve of one type of GPU, on the traces at some growth.
func (m *Model) CurveIn(month int, growth float64, gpu string) Curve {
	return m.loadIn(month, path{future: onTrace, growth: growth}).curves[m.marketOf(gpu)]
}
