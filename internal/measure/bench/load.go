package bench

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/surgeplan/surgeplan/model"
	"github.com/surgeplan/surgeplan/traces"
)

const (
	// leastRequests is how many a replay averages over, by repeating a shorter run with other draws.
	leastRequests = 240
	// MostProbed is the longest open loop that is replayed request by request.
	MostProbed = 2 * openRequests
	// A longer open loop is replayed as openRequests in a steady state,
	// and a longer closed one is cut to closedRequests.
	openRequests   = 1200
	closedRequests = 6000
)

// DefaultTool is what is assumed of a load tool when nothing else is known.
var DefaultTool = model.LoadTool{Rounds: 10, Burstiness: 1}

// Load is a point's load with nothing left unknown. Loads that are equal replay alike.
type Load struct {
	model.Point // without its metrics
	MissedSteps int
	steady      bool // leave out the ramps at both ends
}

// Resolve fills in what a point does not say of its load.
func Resolve(p model.Point, tool model.LoadTool) Load {
	p.Metrics, p.Place, p.HeldOut = model.Metrics{}, "", false
	p.PrefixGroups = max(p.PrefixGroups, 1)
	if !p.HasSpread {
		p.InputSD = tool.Spread * (p.Input - p.Prefix)
		p.OutputSD = tool.Spread * (p.Output - 1)
		p.HasSpread = true
	}
	l := Load{Point: p}
	if sent := l.sent(); sent != nil {
		l.Requests = len(sent)
	}
	if p.Rate > 0 {
		l.Burstiness = cmp.Or(p.Burstiness, tool.Burstiness)
		l.steady = p.Pace.Steady() && (p.Requests == 0 || p.Requests > MostProbed)
		if l.steady {
			l.Requests = openRequests
		}
		return l
	}
	l.Burstiness = 0
	if p.Pace.Steady() {
		l.Requests = min(cmp.Or(p.Requests, tool.Rounds*p.Concurrency), max(closedRequests, 3*p.Concurrency))
	}
	l.steady = p.Probed
	if l.steady {
		l.Requests = max(leastRequests, 8*p.Concurrency)
	}
	if p.Concurrency > 1 {
		l.MissedSteps = tool.MissedSteps
	}
	return l
}

// runs is how many times a load is replayed.
func (l *Load) runs() int {
	if l.Probed || l.sent() != nil || l.Rate == 0 && l.InputSD == 0 && l.OutputSD == 0 && l.PrefixGroups == 1 {
		return 1
	}
	return (leastRequests + l.Requests - 1) / l.Requests
}

// quantile is uniform, as most load tools draw lengths, or log-normal where that could go below zero.
func quantile(mean, sd, q float64) float64 {
	if reach := math.Sqrt(3) * sd; reach < mean || sd == 0 {
		return mean + reach*(2*q-1)
	}
	variance := math.Log1p(sd * sd / (mean * mean))
	return mean * math.Exp(math.Sqrt(variance)*distuv.UnitNormal.Quantile(q)-variance/2)
}

// Largest bounds the input and the output of the load's requests.
func (l *Load) Largest() (input, output int) {
	if sent := l.sent(); sent != nil {
		for _, r := range sent {
			input, output = max(input, r.Input), max(output, r.Input+r.Output)
		}
		return input, output - input // together, the largest request
	}
	q := 1 - 0.5/float64(l.Requests*l.runs())
	input = int(math.Ceil(l.Prefix + quantile(l.Input-l.Prefix, l.InputSD, q)))
	return input, int(math.Ceil(quantile(l.Output, l.OutputSD, q)))
}

// lengths draws evenly spaced quantiles in a random order, so that their mean is the one asked for.
func lengths(n int, offset, mean, sd float64, random *rand.Rand) []int {
	all := make([]int, n)
	var remainder float64
	for i := range all {
		remainder += offset + quantile(mean, sd, (float64(i)+0.5)/float64(n))
		all[i] = int(remainder + 0.5)
		remainder -= float64(all[i])
	}
	random.Shuffle(n, func(i, j int) { all[i], all[j] = all[j], all[i] })
	return all
}

// requests returns those of all the runs. Only a trace's have times.
func (l *Load) requests(random *rand.Rand) []traces.Request {
	all := slices.Clone(l.sent())
	if all == nil {
		all = l.draw(random)
	}
	if l.Prefix < 1 || slices.ContainsFunc(all, func(r traces.Request) bool { return len(r.Blocks) > 0 }) {
		return all
	}
	groups := make([]traces.Block, min(l.PrefixGroups, len(all)))
	for i := range groups {
		groups[i] = traces.Block{Key: uint64(i), Tokens: int(l.Prefix)}
	}
	for i := range all {
		if all[i].Input >= int(l.Prefix) {
			all[i].Blocks = groups[random.IntN(len(groups)):][:1]
		}
	}
	return all
}

func (l *Load) draw(random *rand.Rand) []traces.Request {
	all := make([]traces.Request, l.Requests*l.runs())
	inputs := lengths(len(all), l.Prefix, l.Input-l.Prefix, l.InputSD, random)
	outputs := lengths(len(all), 0, l.Output, l.OutputSD, random)
	for i := range all {
		all[i] = traces.Request{Input: max(inputs[i], int(l.Prefix), 1), Output: max(outputs[i], 1)}
	}
	return all
}

func newRandom() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

// Arrivals returns the requests of a probed open loop, as Run replays them.
func Arrivals(p model.Point) []traces.Request {
	l := Resolve(p, DefaultTool)
	random := newRandom()
	requests := l.requests(random)
	l.schedule(requests, random)
	return requests
}

// schedule gives an open loop's requests their times, which keep its rate exactly.
func (l *Load) schedule(requests []traces.Request, random *rand.Rand) {
	if l.sent() != nil {
		return
	}
	shape := 1 / (l.Burstiness * l.Burstiness)
	gaps := distuv.Gamma{Alpha: shape, Beta: shape, Src: random}
	sum := math.SmallestNonzeroFloat64
	for i := range requests {
		requests[i].At = sum
		sum += gaps.Rand()
	}
	for i := range requests {
		requests[i].At = l.timeOf(requests[i].At / sum * float64(len(requests)))
	}
}
