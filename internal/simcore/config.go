// Package simcore holds the settings of a simulation. Its subpackages are the simulator, each on top of those before:
//
//	event    the clock, the event queue and the random streams
//	replica  one engine and its prefix cache
//	stats    the ledgers of requests and of GPU time, and their Result
//	cluster  nodes, spot and the quota, which pools share
//	pool     one deployment: its autoscaler, cold starts and rollouts
//	gateway  routers, queues and retries
//	exact    replays every request, through one pool or several
//	fluid    estimates a pool from the volume of its traffic
//
// Callers need only this package, stats, exact and fluid. The simulator knows no prices, files or real clocks:
// the same inputs always give the same result. Times are seconds.
package simcore

import (
	"github.com/surgeplan/surgeplan/internal/serving"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/model"
	"github.com/surgeplan/surgeplan/sim/autoscale"
)

const (
	// DefaultTimeout is how long a client waits for a first token.
	DefaultTimeout = 600.0
	// MaxReplicas bounds a pool.
	MaxReplicas = autoscale.MaxReplicas
	// MaxRetries bounds Clients.Retries.
	MaxRetries = 100
	// SampleSize is enough requests to judge an attainment of 99%.
	SampleSize = 50_000
)

// Config is one pool of replicas.
type Config struct {
	Profile  *model.Profile
	Features serving.Features // of every replica
	Strategy autoscale.Strategy
	Initial  int // replicas that are ready at time zero
	Router   Router
	Timeout  float64 // for a first token; zero means DefaultTimeout
	SLO      stats.SLO
	Seed     uint64
	// Classes, if set, replaces Timeout and SLO with those of each request's class.
	Classes []stats.Class

	Split *Split // nil unless it prefills in another pool
	Role  Role   // Whole, except in what Pools returns

	// The zero values of these give queues without a bound at the replicas, clients that never
	// retry, and nodes the size of a replica that are always there.
	Gateway  Gateway
	Clients  Clients
	Cluster  Cluster
	WarmPool WarmPool

	// Brief leaves out what a search does not need: latencies, Timeline, Changes, Misses, WarmUp and Outside.
	Brief bool
	// KeepChanges keeps Changes in a brief run too.
	KeepChanges bool
	// Watch, if set, is called every thousand or so requests. An error from it ends the run.
	Watch func(Progress) error
	// Explain, if set, is told of each decision and of each failure. It must not keep the Inputs.
	Explain func(Event)
}

// CanEstimate is false for two pools, classes, and a gateway or clients whose effects the fluid model leaves out.
// With Features it runs, but its answer is only a guess.
func (c *Config) CanEstimate() bool {
	return c.Split == nil && c.Classes == nil && c.Gateway.Flow.Mode == NoFlowControl &&
		!c.Gateway.Bounded && !c.Gateway.Overflow && !c.Clients.NoCancel
}

// Event is a decision of the autoscaler, or something that happened to the pool.
type Event struct {
	At                       float64
	Role                     Role
	From, Proposed, To       int // desired replicas
	Ready, Starting, Pending int
	Reason                   string
	Inputs                   []autoscale.Input
}

// Progress is a run so far. Missed and BilledSeconds only rise, and WorstHour only falls.
type Progress struct {
	Now             float64
	Offered, Missed int64
	WorstHour       float64
	BilledSeconds   float64
	PrefillSeconds  float64 // the same of a split deployment's prefill pool
	Classes         []stats.ClassProgress
}

// Router chooses the replica for each request, among those that are ready.
type Router int

// The routers.
const (
	LeastOutstanding Router = iota // fewest requests running or waiting
	RoundRobin
	PowerOfTwo   // the less loaded of two at random
	Affinity     // a session stays with a replica, by rendezvous hashing
	CacheAware   // SGLang's rule
	Random       // any one, with equal chance, as a Kubernetes Service picks
	QueueAndKV   // the best score for a short queue and free KV memory, as llm-d's router picks
	LoRAAffinity // the same, with llm-d's score for having the request's adapter
)

// RouterNames is the routers as scenario files name them, in order.
var RouterNames = []string{
	"least-outstanding", "round-robin", "power-of-two", "session-affinity", "cache-aware", "random", "queue-and-kv",
	"lora-affinity",
}

// Gateway is where requests wait. They always wait at the gateway while no replica is ready.
type Gateway struct {
	// ReplicaCap, if above zero, holds requests at the gateway while each replica has that many.
	ReplicaCap int
	// With Bounded, a request is rejected if MaxQueue others wait at the gateway, or without a cap at its replica.
	Bounded  bool
	MaxQueue int
	// Overflow sends to an API what would be rejected, and without a bound what would wait at the gateway.
	Overflow bool

	Flow  FlowControl
	Cache CacheRule // for CacheAware; the zero value means DefaultCacheRule
}

// CacheRule is the settings of SGLang's cache-aware router.
type CacheRule struct {
	// Threshold is the share of a prompt that must match for it to follow its prefix.
	Threshold float64
	// The least loaded replica is taken whenever the most loaded has over BalanceCount
	// more requests, and over BalanceRatio times as many.
	BalanceCount int
	BalanceRatio float64
}

// DefaultCacheRule returns SGLang's defaults.
func DefaultCacheRule() CacheRule {
	return CacheRule{Threshold: 0.3, BalanceCount: 64, BalanceRatio: 1.5}
}

// Clients is what a caller does when an attempt times out, is rejected or is killed.
type Clients struct {
	Retries int
	// Backoff is the wait before the first retry. It doubles each time, up to MaxBackoff if that is above zero.
	Backoff, MaxBackoff float64
	Jitter              float64 // up to this share of each wait is taken off at random
	// NoCancel has a replica serve a request in full though its client has left.
	NoCancel bool
}
