// Package pool is one deployment: replicas of one profile, from cold start to drain, under one autoscaler.
// It never sees a request. A Backend serves those, exactly or as a flow.
package pool

import (
	"cmp"
	"math"
	"math/rand/v2"

	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/simcore/cluster"
	"github.com/surgeplan/surgeplan/internal/simcore/event"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/sim/autoscale"
)

// Backend serves a pool's traffic. It is called when the pool changes or its autoscaler looks, never for a request.
type Backend interface {
	// Add takes in a replica that has become ready.
	Add(*Replica)
	// Drain sends a replica no more requests, and retires it once it is empty, or at the latest after grace seconds.
	// It may be called again for the same replica, with a shorter grace.
	Drain(r *Replica, grace float64)
	// Dispatch is called once the pool has changed, when waiting requests may have somewhere to go.
	Dispatch()

	// Read returns a gauge's value now, or a counter's total so far.
	Read(autoscale.Source) float64
	// Load returns the requests on a ready replica, or zero if replicas cannot be told apart.
	Load(*Replica) int
	// NeedsReplicas reports whether clients still wait for a replica, which keeps the autoscaler going past the span.
	NeedsReplicas() bool
}

// Pool is one deployment.
type Pool struct {
	Config simcore.Config // with the default timeout filled in, and any proxy's limit in the profile
	Clock  *event.Clock
	Peer   *Pool // the other pool of a split deployment, or nil

	Requests *stats.RequestLedger // kept by the backend
	Time     *stats.TimeLedger
	Result   *stats.Result // holds the counts that need no ledger, and is complete after Close

	// ReplicaCap is the most requests that a replica may be given now, and MaxHeld the most that the autoscaler's
	// proxy holds back. Each is math.MaxInt if there is no limit.
	ReplicaCap, MaxHeld int

	backend Backend
	tenant  *cluster.Tenant
	rng     *rand.Rand // for cold starts

	slots           []*Replica // one that is gone stays until its slot is reused
	firstFree       int        // no slot before it is free
	starting, ready []*Replica // oldest first
	desired         int        // spares included
	stale           int        // among the ready
	coldStarts      int
	scaledUpSeconds float64 // the billed lives of the replicas that had a cold start

	rollingOut   bool
	rolloutStart float64

	autoscaler
}

// proxy is a scaler whose system puts a proxy before each replica, as Knative does.
type proxy interface {
	ProxyLimits() (concurrency, queue int)
}

// New returns a pool on a cluster, for settings that have passed their Check. It has no replicas until Open.
func New(config simcore.Config, clock *event.Clock, nodes *cluster.Cluster) (*Pool, error) {
	scaler, err := config.Strategy.Start()
	if err != nil {
		return nil, err
	}
	var timeline *stats.Timeline
	if !config.Brief {
		timeline = stats.NewTimeline(clock.Span)
	}
	_, nodeGPUs := config.Cluster.Nodes.ForReplica(config.Profile.GPUs)
	config.Timeout = cmp.Or(config.Timeout, simcore.DefaultTimeout)
	p := &Pool{
		Config:     config,
		Clock:      clock,
		Requests:   stats.NewRequestLedger(config.SLO, clock.Span, timeline),
		Time:       stats.NewTimeLedger(clock.Span, config.Profile.GPUs, nodeGPUs, timeline),
		Result:     &stats.Result{Span: clock.Span, Nodes: stats.NodeUse{GPUs: nodeGPUs}},
		ReplicaCap: orNoLimit(config.Gateway.ReplicaCap),
		MaxHeld:    math.MaxInt,
		rng:        event.ColdStarts.Rand(config.Seed),
		autoscaler: autoscaler{Scaler: scaler},
	}
	p.Time.KeepChanges = config.KeepChanges
	p.Requests.SetClasses(config.Classes, clock.Span)
	if proxy, ok := scaler.(proxy); ok {
		p.limitTo(proxy.ProxyLimits())
	}
	p.tenant = nodes.Join(p, &p.Config, p.Time, &p.Result.Nodes)
	return p, nil
}

func orNoLimit(limit int) int { return cmp.Or(limit, math.MaxInt) }

func (p *Pool) limitTo(concurrency, queue int) {
	limited := *p.Config.Profile
	limited.Limits.MaxSequences = min(limited.Limits.MaxSequences, orNoLimit(concurrency))
	p.Config.Profile = &limited
	p.MaxHeld = queue
}

// Open hands the initial replicas to a backend, and schedules the rollouts.
func (p *Pool) Open(backend Backend) {
	p.backend = backend
	p.desired = p.Config.Initial + p.Config.WarmPool.Spare
	for range p.desired {
		r := p.newReplica(p.tenant.PlaceInitial)
		if r == nil {
			break
		}
		p.makeReady(r)
	}
	p.Reconcile()
	for _, at := range p.Config.Cluster.Rollouts.At {
		p.Clock.WithinSpan(at, p.beginRollout)
	}
}

// Close ends every replica's life and returns the result. The span must be over, and the cluster closed.
func (p *Pool) Close() *stats.Result {
	for _, r := range p.slots {
		if r.State != stats.Gone {
			r.endLife()
		}
	}
	p.Result.ScaledUpLife = p.scaledUpSeconds / float64(max(1, p.Result.Starts))
	p.Time.Report(p.Result)
	p.Requests.Report(p.Result)
	return p.Result
}

// Ready returns how many replicas take requests.
func (p *Pool) Ready() int { return len(p.ready) }

// Growing reports whether a replica is on its way.
func (p *Pool) Growing() bool { return len(p.starting)+p.Time.Pending() > 0 }

// NextReady returns when the oldest starting replica will be ready, if there is one.
func (p *Pool) NextReady() (at float64, ok bool) {
	if len(p.starting) == 0 {
		return 0, false
	}
	return p.starting[0].ReadyAt, true
}

// Progress returns the run so far.
func (p *Pool) Progress() simcore.Progress {
	return simcore.Progress{
		Now:           p.Clock.Now,
		Offered:       p.Requests.Offered,
		Missed:        p.Requests.Missed,
		WorstHour:     p.Requests.WorstHour,
		BilledSeconds: p.Time.BilledBy(p.Clock.Now),
		Classes:       p.Requests.ClassProgress(),
	}
}

// MeanLife returns the mean billed seconds of every replica that had a cold start, whatever ReplaceTotals has done.
func (p *Pool) MeanLife() float64 { return p.scaledUpSeconds / float64(max(1, p.coldStarts)) }

// ReplaceTotals passes everything that adds up over a run through a function, always in the same order.
// With it a part of a run can be made to count several times, or not at all.
func (p *Pool) ReplaceTotals(replace func(float64) float64) {
	for _, r := range p.slots {
		r.SetState(r.State) // books its time so far
	}
	p.tenant.BookStranded()
	r, n := p.Result, p.Requests
	counts := []*int{&r.Starts, &r.NeverServed, &r.ScaleUps, &r.Rescales, &r.Reversals, &r.Nodes.Reclaimed}
	for _, count := range counts {
		*count = int(math.Round(replace(float64(*count))))
	}
	for _, count := range []*int64{&n.Offered, &n.Missed, &n.Killed, &n.ColdWaits} {
		*count = int64(math.Round(replace(float64(*count))))
	}
	p.Time.ReplaceTotals(p.Clock.Now, replace)
}
