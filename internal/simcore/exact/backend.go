package exact

import (
	"github.com/surgeplan/surgeplan/internal/request"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/simcore/event"
	"github.com/surgeplan/surgeplan/internal/simcore/gateway"
	"github.com/surgeplan/surgeplan/internal/simcore/pool"
	"github.com/surgeplan/surgeplan/internal/simcore/replica"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/sim/autoscale"
)

// backend is the pool.Backend that has a simulated engine for each ready replica.
type backend struct {
	pool    *pool.Pool
	gateway *gateway.Gateway
	steps   event.Tournament // when each engine next changes, by slot

	pastTokens    int64                  // the output of engines whose slots were reused
	pastPrompts   int64                  // the prompt tokens that they admitted
	warmup        *warmupStats           // nil in a brief run
	extrapolation *extrapolationStats    // nil in a brief run, and without a measured range
	latencies     latencies              // nil unless the autoscaler reads one
	relay         *relay                 // nil unless the pool is one of a split deployment
	onEnd         func(*replica.Outcome) // optional
}

func newBackend(p *pool.Pool) *backend {
	b := &backend{pool: p, steps: event.NewTournament()}
	b.gateway = gateway.New(p, b)
	if p.Config.Brief {
		return b
	}
	b.warmup = &warmupStats{}
	if measured := p.Config.Profile.Provenance.Range; measured.Batch[1] > 0 {
		b.extrapolation = &extrapolationStats{measured: measured}
	}
	return b
}

// Add implements pool.Backend.
func (b *backend) Add(life *pool.Replica) {
	g, config := b.gateway, &b.pool.Config
	if life.Slot < len(g.Slots) && g.Slots[life.Slot] != nil {
		old := g.Slots[life.Slot]
		b.pastTokens += old.Emitted(b.pool.Clock.Now)
		b.pastPrompts += old.Admitted()
		b.pool.Result.Preemptions += old.Preemptions()
		b.pool.Result.Serving.Add(old.Counts())
	}
	done := func(o *replica.Outcome) { b.done(life, o) }
	engine := replica.NewWith(config.Profile, config.Features, g.ReplicaTimeout(), done)
	engine.SetTimeouts(g.ReplicaTimeouts())
	if config.Clients.NoCancel || b.extrapolation != nil || b.latencies != nil {
		engine.Observer = b
	}
	if b.relay != nil {
		engine.Handover = b.relay
	}
	g.Add(&gateway.Endpoint{Replica: engine, Life: life})
	b.steps = b.steps.Grow(life.Slot)
}

// Drain implements pool.Backend.
func (b *backend) Drain(life *pool.Replica, grace float64) {
	e := b.gateway.Slots[life.Slot]
	b.gateway.Remove(e)
	switch {
	case e.Load() == 0:
		life.Retire()
	case grace == 0:
		b.kill(e)
	default:
		b.pool.Clock.At(b.pool.Clock.Now+grace, func() { b.kill(e) })
	}
}

// Dispatch implements pool.Backend.
func (b *backend) Dispatch() { b.gateway.Dispatch() }

// Load implements pool.Backend.
func (b *backend) Load(life *pool.Replica) int { return b.gateway.Slots[life.Slot].Load() }

// NeedsReplicas implements pool.Backend.
func (b *backend) NeedsReplicas() bool { return b.gateway.NeedsReplicas() }

// FirstToken implements replica.Observer.
func (b *backend) FirstToken(o *replica.Outcome) {
	b.latencies.add(autoscale.TTFT, o.First-o.At)
	b.gateway.FirstToken(asClient(o))
}

// Worked implements replica.Observer.
func (b *backend) Worked(w *replica.Work) {
	if b.extrapolation != nil {
		b.extrapolation.add(w)
	}
}

// Submit implements gateway.Engines.
func (b *backend) Submit(to *gateway.Endpoint, r *request.Request, tag any) {
	if b.relay != nil && b.relay.take(to, r, tag) {
		return
	}
	load := b.routed(to, r)
	to.SubmitTagged(r, tag, b.pool.Clock.Now)
	b.update(to, load)
}

// routed books a request that a replica is about to get, and returns the replica's load before it.
func (b *backend) routed(to *gateway.Endpoint, r *request.Request) int {
	if b.warmup != nil && len(r.Blocks) > 0 {
		b.warmup.routed(to, b.gateway.Ready, b.pool.Clock.Now)
	}
	load, result := to.Load(), b.pool.Result
	result.PeakReplicaLoad = max(result.PeakReplicaLoad, load+1)
	to.Life.Served = true
	return load
}

func (b *backend) kill(e *gateway.Endpoint) {
	if load := e.Load(); load > 0 {
		e.Kill(b.pool.Clock.Now)
		if e.Expected > 0 {
			b.relay.killExpected(e)
		}
		b.update(e, load)
	}
}

// update tells the pool and the router of an engine that has changed.
func (b *backend) update(e *gateway.Endpoint, loadBefore int) {
	life, load := e.Life, e.Load()
	key := timeKey(e.Next())
	if load == 0 {
		key = event.Absent
	}
	b.steps.Set(life.Slot, key)
	b.gateway.Changed(e)
	switch {
	case load == loadBefore:
		return
	case life.State == stats.Draining:
		if load == 0 {
			life.Retire()
		}
		return
	case load == 0:
		life.SetState(stats.Idle)
	case loadBefore == 0:
		life.SetState(stats.Serving)
	}
	b.gateway.SetLoad(life.Slot, load)
}

// done is told of each attempt that ends in a replica.
func (b *backend) done(life *pool.Replica, o *replica.Outcome) {
	role := b.pool.Config.Role
	if role == simcore.Decode {
		b.relay.settle(o)
	}
	if o.Admitted {
		b.pool.Requests.Admit(o)
		if b.warmup != nil && len(o.Blocks) > 0 {
			b.warmup.admitted(life, o)
		}
	}
	if role == simcore.Prefill {
		b.relay.promptEnded(o)
		return
	}
	if b.latencies != nil {
		b.latencies.addEnd(o)
	}
	if b.onEnd != nil {
		b.onEnd(o)
	}
	b.gateway.Done(o)
}

func (b *backend) close() *stats.Result {
	p := b.pool
	r := p.Close()
	for e := range b.engines {
		r.Preemptions += e.Preemptions()
		r.Serving.Add(e.Counts())
	}
	if b.warmup != nil {
		r.WarmUp = b.warmup.report()
	}
	if b.extrapolation != nil {
		r.Outside = b.extrapolation.report()
	}
	r.Backlog = max(0, p.Requests.LastAdmitted-r.Span) * float64(max(1, p.Time.LastReady()))
	return r
}

// engines yields each slot's latest engine.
func (b *backend) engines(yield func(*gateway.Endpoint) bool) {
	for _, e := range b.gateway.Slots {
		if e != nil && !yield(e) {
			return
		}
	}
}
