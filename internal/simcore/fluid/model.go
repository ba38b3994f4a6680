// Package fluid estimates a pool's run in a time that does not grow with the number of requests.
// The strategy, the nodes and the bill are those of an exact replay, but requests are a noisy flow,
// on curves that short exact replays measure. docs/accuracy.md has its error.
//
// A constant that is said to be tuned was chosen by trial against exact replays.
package fluid

import (
	"cmp"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/surgeplan/surgeplan/internal/request"
	"github.com/surgeplan/surgeplan/internal/serving"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/simcore/event"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/model"
)

// Model estimates runs of one kind of traffic. It keeps the curves that it measures, so further runs
// with the same profile, SLO and seed are quicker. Several goroutines may use one.
type Model struct {
	sample     []request.Request
	burstiness float64
	effort     int
	lengths    lengths

	curves cache[curveKey, *curve]
	bursts cache[burstKey, []float64]
}

// New prepares for traffic like a sample, whose gaps have the given coefficient of variation.
// Each curve is measured on about effort requests.
func New(sample []request.Request, burstiness float64, effort int) (*Model, error) {
	if len(sample) == 0 || !(burstiness > 0) || effort < 1000 {
		return nil, errors.New("sim: a fluid needs a sample, a burstiness above zero and an effort of 1,000 or more")
	}
	return &Model{sample: sample, burstiness: burstiness, effort: effort, lengths: lengthsOf(sample)}, nil
}

// Run estimates what exact.Run would find, but for latencies, waste, preemptions and warm-up.
func (m *Model) Run(config simcore.Config, v Volume) (*stats.Result, error) {
	if err := config.Check(); err != nil {
		return nil, err
	}
	if !config.CanEstimate() || !(v.Span > 0) || float64(len(v.Steps)) != math.Ceil(v.Span/VolumeStep) {
		return nil, errors.New("sim: an estimate needs a fleet that CanEstimate, " +
			"and steps that cover a span above zero")
	}
	if v.sampled() && len(v.Days.representatives) != v.days() {
		return nil, errors.New("sim: a volume's steps must not change once it is sampled")
	}
	curveSeed := config.Seed
	config.Seed = cmp.Or(v.Seed, curveSeed)
	f, err := newFlow(m, config, v.Span)
	if err != nil {
		return nil, err
	}
	f.pool.Config.Seed = curveSeed // the pool has made its streams
	f.slowdown = cmp.Or(v.Slowdown, 1)
	if err := f.runDays(v); err != nil {
		return nil, err
	}
	result := f.finish()
	if v.sampled() && !config.Brief {
		v.fillIn(result, config.Profile.GPUs, m.lengths.output)
	}
	return result, nil
}

// gaps draws times between arrivals with a mean of 1, from a gamma distribution.
func (m *Model) gaps(seed uint64) func() float64 {
	const stream = 0xf1
	source := rand.NewPCG(seed, stream)
	if m.burstiness == 1 {
		return rand.New(source).ExpFloat64
	}
	shape := 1 / (m.burstiness * m.burstiness)
	return distuv.Gamma{Alpha: shape, Beta: shape, Src: source}.Rand
}

// request goes round the sample. Only the first block of a prompt is taken to come again in a later round.
func (m *Model) request(index int) request.Request {
	r := m.sample[index%len(m.sample)]
	if round := uint64(index / len(m.sample)); round > 0 && len(r.Blocks) > 1 {
		r.Blocks = slices.Clone(r.Blocks)
		for i := 1; i < len(r.Blocks); i++ {
			r.Blocks[i].Key = event.Hash(r.Blocks[i].Key, round)
		}
	}
	return r
}

// replicaKey is what any measurement of a replica depends on, beside the Model's own traffic.
type replicaKey struct {
	step                 model.Step
	limits               model.Limits
	scheduler            model.Scheduler
	features             serving.Features
	ttft, tpot, endToEnd float64
	seed                 uint64
}

func replicaKeyOf(c *simcore.Config) replicaKey {
	return replicaKey{
		step: c.Profile.Step, limits: c.Profile.Limits, scheduler: c.Profile.Scheduler, features: c.Features,
		ttft: c.SLO.TTFT, tpot: c.SLO.TPOT, endToEnd: c.SLO.EndToEnd, seed: c.Seed,
	}
}

// cache measures each thing once, without holding up the goroutines that want another.
type cache[K comparable, V any] struct{ known sync.Map }

func (c *cache[K, V]) get(key K, measure func() V) V {
	value, _ := c.known.LoadOrStore(key, sync.OnceValue(measure))
	return value.(func() V)()
}
