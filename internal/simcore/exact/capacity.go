package exact

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/surgeplan/surgeplan/internal/request"
	"github.com/surgeplan/surgeplan/internal/serving"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/simcore/replica"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/model"
)

// MeasureCapacity replays a sample of a workload through one replica at different loads.
// The sample's times are ignored. timeout is as in simcore.Config.
func MeasureCapacity(
	p *model.Profile, sample []request.Request, slo stats.SLO, timeout float64, seed uint64,
) (stats.Capacity, error) {
	return newBench(p, sample, slo, Service{Timeout: timeout}, seed).measure()
}

func (b *bench) measure() (stats.Capacity, error) {
	if err := errors.Join(b.profile.Check(), b.features.Check()); err != nil {
		return stats.Capacity{}, err
	}
	if len(b.sample) == 0 {
		return stats.Capacity{}, errors.New("sim: the sample is empty")
	}
	c := b.alone()
	if b.allowsAlone(c) && c.Alone.Completed > 0 {
		c.SaturatedRate = SaturatedRate(b.profile, b.features, b.sample)
		b.findSustainedRate(&c)
	}
	return c, nil
}

// SaturatedRate returns the requests a second that a replica takes in while its queue is never empty.
func SaturatedRate(p *model.Profile, f serving.Features, sample []request.Request) float64 {
	var lastFirst, lastEnd float64
	saturate(p, f, sample, func(o *replica.Outcome) {
		lastFirst, lastEnd = max(lastFirst, o.First), max(lastEnd, o.Last)
	})
	// The last requests drain in a thinning batch, which is not saturation; but some of that time is theirs.
	return float64(len(sample)) / max(lastFirst, lastEnd/2)
}

// LongestDecode returns the most seconds from a request's first token to its last, on a replica that is kept full.
func LongestDecode(p *model.Profile, f serving.Features, sample []request.Request) (longest float64) {
	saturate(p, f, sample, func(o *replica.Outcome) {
		if o.Status == replica.Completed {
			longest = max(longest, o.Last-o.First)
		}
	})
	return longest
}

// saturate gives a replica the whole sample at once.
func saturate(p *model.Profile, f serving.Features, sample []request.Request, end func(*replica.Outcome)) {
	r := replica.NewWith(p, f, math.Inf(1), end)
	for _, next := range sample {
		next.At = 0
		r.Arrive(&next)
	}
	r.Drain()
}

// bench is an engine with a sample of requests.
type bench struct {
	profile  *model.Profile
	features serving.Features
	sample   []request.Request
	// goals has the classes, or else one that stands for all the requests.
	goals   []stats.Class
	classed bool
	seed    uint64
	router  simcore.Router // for several replicas
}

func newBench(p *model.Profile, sample []request.Request, slo stats.SLO, s Service, seed uint64) *bench {
	b := &bench{
		profile: p, features: s.Features, sample: sample, seed: seed, router: s.Router,
		goals: slices.Clone(s.Classes), classed: s.Classes != nil,
	}
	if !b.classed {
		b.goals = []stats.Class{{SLO: slo, Timeout: cmp.Or(s.Timeout, simcore.DefaultTimeout)}}
	}
	return b
}

func (b *bench) newReplica(done func(*replica.Outcome)) *replica.Replica {
	r := replica.NewWith(b.profile, b.features, b.goals[0].Timeout, done)
	r.SetTimeouts(stats.Timeouts(b.classes()))
	return r
}

// alone runs the requests one at a time.
func (b *bench) alone() stats.Capacity {
	slo := b.goals[0].SLO
	ledger := stats.NewRequestLedger(slo, 0, nil)
	ledger.SetClasses(b.classes(), 0)
	var ttft, tpot []float64
	r := b.newReplica(func(o *replica.Outcome) {
		ledger.End(o)
		if o.Status == replica.Completed {
			ttft = append(ttft, o.First)
			tpot = append(tpot, (o.Last-o.First)/float64(max(1, o.Output-1)))
		}
	})
	for _, next := range b.sample {
		next.At = 0 // an idle replica keeps no clock
		ledger.Offered++
		r.Arrive(&next)
		r.Drain()
	}
	return stats.Capacity{
		Alone:     ledger.Requests,
		AloneTTFT: quantile(ttft, slo.Attainment),
		AloneTPOT: quantile(tpot, slo.Attainment),
		Classes:   b.classesAlone(),
	}
}

func quantile(values []float64, q float64) float64 {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[min(len(values)-1, int(q*float64(len(values))))]
}

// negligibleLoad is the share of the saturated rate below which a search gives up.
const negligibleLoad = 1e-6

// findSustainedRate bisects to a thousandth. Above the saturated rate a queue grows without end, whatever the limits.
func (b *bench) findSustainedRate(c *stats.Capacity) {
	c.RequestRate, c.TokenRate, c.Concurrency = 0, 0, 0
	b.raiseRate(c, 1000, b.poisson)
}

// raiseRate bisects from a capacity's rate to the highest that a replay serves, to one part in some.
func (b *bench) raiseRate(c *stats.Capacity, parts float64, replay func(rate float64) *score) {
	high := c.SaturatedRate
	for high-c.RequestRate > c.RequestRate/parts && high > c.SaturatedRate*negligibleLoad {
		rate := (c.RequestRate + high) / 2
		served := replay(rate)
		if !served.meets() {
			high = rate
			continue
		}
		perRequest := rate / float64(len(b.sample))
		c.RequestRate = rate
		c.TokenRate = perRequest * float64(served.tokens)
		c.Concurrency = perRequest * served.seconds // Little's law
	}
}

// poisson replays the sample through one replica at a rate.
func (b *bench) poisson(rate float64) *score {
	served := b.newScore()
	r := b.newReplica(served.Ended)
	if b.offer(served, 0, rate, func(next *request.Request) { r.Arrive(next) }) {
		r.Drain()
	}
	return served
}

// offer sends the sample as a Poisson stream from a time on, and reports false as soon as too many have missed.
// It draws the same gaps at every rate, so that chance does not upset a search.
func (b *bench) offer(served *score, now, rate float64, arrive func(*request.Request)) bool {
	const stream = 0x5eed
	rng := rand.New(rand.NewPCG(b.seed, stream))
	var next request.Request
	for _, next = range b.sample {
		if !served.meets() {
			return false
		}
		now += rng.ExpFloat64() / rate
		next.At = now
		arrive(&next)
	}
	return true
}
