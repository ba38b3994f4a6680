package exact

import (
	"math"

	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/simcore/cluster"
	"github.com/surgeplan/surgeplan/internal/simcore/event"
	"github.com/surgeplan/surgeplan/internal/simcore/pool"
	"github.com/surgeplan/surgeplan/internal/simcore/replica"
)

// simulation is the pools of one run.
type simulation struct {
	clock *event.Clock
	site  *cluster.Site
	pools []*backend
	// fronts has the pool that takes each deployment's requests: its only one, or its decode pool.
	fronts []*backend
	moving transfers // between the pools of those that are split
}

func newSimulation(configs []simcore.Config, span float64) (*simulation, error) {
	s := &simulation{clock: &event.Clock{Span: span}}
	s.site = cluster.NewSite(s.clock)
	for _, c := range configs {
		if err := s.add(c); err != nil {
			return nil, err
		}
	}
	for _, b := range s.pools {
		b.open()
	}
	return s, nil
}

// add adds the pools of a deployment.
func (s *simulation) add(deployment simcore.Config) error {
	configs := poolsOf(deployment)
	for _, c := range configs {
		nodes, err := s.site.For(&c)
		if err != nil {
			return err
		}
		p, err := pool.New(c, s.clock, nodes)
		if err != nil {
			return err
		}
		s.pools = append(s.pools, newBackend(p))
	}
	own := s.pools[len(s.pools)-len(configs):]
	if deployment.Split != nil {
		link(own[0], own[1], deployment.Split.Handoff)
	}
	if r := own[0].relay; r != nil {
		r.moving = &s.moving
	}
	s.fronts = append(s.fronts, own[len(own)-1])
	return nil
}

// runUntil handles everything that comes before an arrival. A step boundary at
// the same instant comes after it, so that the arrival joins that step.
func (s *simulation) runUntil(arrival float64) {
	clock := s.clock
	for {
		b, key := s.nextStep()
		stepAt := math.Float64frombits(key)
		if s.moving.dueBy(arrival, stepAt, clock.Due) {
			s.moving.endNext()
			continue
		}
		if clock.Due <= arrival && clock.Due <= stepAt {
			s.runControl()
			continue
		}
		if stepAt >= arrival-replica.Epsilon {
			return
		}
		// This runs several times for each request, so it is written out, Advance included.
		e := b.gateway.Slots[b.steps.Winner()]
		load := e.Load()
		clock.Now = stepAt
		e.Finish()
		e.Plan()
		b.update(e, load)
		if b.gateway.MayDispatch(e.Load() < load) {
			b.gateway.Dispatch()
		}
	}
}

// nextStep returns the pool whose engine next ends a step, and the key of that time.
func (s *simulation) nextStep() (first *backend, key uint64) {
	key = 0x7ff << 52 // infinity, if all are idle
	for _, b := range s.pools {
		if own := b.steps.Least(); own < key {
			first, key = b, own
		}
	}
	return first, key
}

// timeKey orders times in a tournament: the bits of floats that are not negative sort as the floats do.
func timeKey(at float64) uint64 { return math.Float64bits(math.Abs(at)) }

// runControl does what is due, such as bringing in the replicas that have started, and then lets each strategy act.
func (s *simulation) runControl() {
	clock := s.clock
	clock.Now = clock.Due
	for _, b := range s.pools {
		b.gateway.Expire()
	}
	for _, b := range s.pools {
		clock.RunEvents() // so that one pool sees the nodes that the one before gave back
		b.pool.Autoscale()
	}
	clock.Due = clock.Next()
	for _, b := range s.pools {
		clock.Due = min(clock.Due, b.pool.Wake, b.gateway.NextTimeout())
	}
}

// finish runs the requests in flight to their end.
func (s *simulation) finish() *Results {
	clock := s.clock
	s.runUntil(clock.Span + 2*replica.Epsilon)
	clock.Now = max(clock.Now, clock.Span)
	for _, b := range s.pools {
		b.pool.Result.OutputTokens = b.emitted()
	}
	s.runUntil(math.MaxFloat64)
	clock.Now = max(clock.Now, clock.Span)

	results := &Results{}
	results.Clusters, results.Sharing = s.site.Close()
	for _, b := range s.fronts {
		results.Pools = append(results.Pools, b.result())
	}
	return results
}
