package simcore

import (
	"cmp"
	"math"

	"github.com/surgeplan/surgeplan/model"
	"github.com/surgeplan/surgeplan/sim/autoscale"
)

// Cluster is the machines under a pool, and what happens to them.
// Nodes, Spot and Failures are shared by the pools on one type of GPU. The rest is each pool's own.
type Cluster struct {
	Nodes     Nodes
	Starts    Starts
	ScaleDown ScaleDown
	Spot      Spot
	Rollouts  Rollouts
	Failures  []Failure
	Share     *Share // nil unless the pool competes with others for a quota of GPUs
}

// Share is a pool's place among those that run under one quota. Either all the pools of a run have one, or none has.
type Share struct {
	Quota    map[string]int // the most GPUs of each type, in lower case; the same for all. Other types have no limit.
	Tenant   int            // tells the pool's workload from the others
	Priority int            // a pending replica preempts those of a lower one
}

// Nodes is how machines are rented. A node is billed whole, from when it is asked for.
type Nodes struct {
	GPUs   int  // zero for the size of a replica
	Spread bool // a replica goes to the emptiest node with room, and not the fullest

	Provisioning  float64 // added to the profile's node phase
	IdleTimeout   float64 // an empty node is kept this long
	MinimumCharge float64
	Increment     float64 // a node's life is billed in multiples of it

	Quota     int // in nodes; zero for none
	StockOuts []Stretch
}

// ForReplica returns how many nodes a replica of some GPUs needs, and the GPUs of those nodes together.
func (n *Nodes) ForReplica(replicaGPUs int) (nodes, gpus int) {
	each := cmp.Or(n.GPUs, replicaGPUs)
	nodes = (replicaGPUs + each - 1) / each
	return nodes, nodes * each
}

// Stretch is a part of a run.
type Stretch struct{ From, To float64 }

// Phases is a set of cold-start phases. The node phase is not among them: it is paid once for each node.
type Phases uint8

// The phases that can be skipped.
const (
	Image Phases = 1 << iota
	Weights
	Compile
	Warmup
)

// Starts is how one cold start differs from another.
type Starts struct {
	Spread float64 // each phase's coefficient of variation; they are log-normal
	// NodeCache is skipped on a node that has run this version, and SharedStore once any node has.
	NodeCache, SharedStore Phases
}

// Typical returns the mean cold start of a replica on a new node, between rollouts.
func (c *Cluster) Typical(p model.ColdStart) float64 {
	p.Node += c.Nodes.Provisioning
	return c.Starts.SharedStore.Skip(p).Total()
}

// Skip returns a cold start without these phases.
func (skipped Phases) Skip(p model.ColdStart) model.ColdStart {
	for i, seconds := range []*float64{&p.Image, &p.Weights, &p.Compile, &p.Warmup} {
		if skipped&(1<<i) != 0 {
			*seconds = 0
		}
	}
	return p
}

// ScaleDown is how a replica is stopped.
type ScaleDown struct {
	Victim Victim
	// With HasGrace, requests that are not done Grace seconds later are killed.
	HasGrace bool
	Grace    float64
	// With HasShutdownTimeout, the engine itself ends them after ShutdownTimeout seconds, if that comes first.
	HasShutdownTimeout bool
	ShutdownTimeout    float64
}

// Drain returns the most seconds for which a stopped replica goes on serving, which may be infinite.
func (d ScaleDown) Drain() float64 {
	seconds := math.Inf(1)
	if d.HasGrace {
		seconds = d.Grace
	}
	if d.HasShutdownTimeout {
		seconds = min(seconds, d.ShutdownTimeout)
	}
	return seconds
}

// Victim is which ready replica is stopped. All but ReadyFirst stop starting ones before any that is ready.
type Victim int

// The choices. Each takes the newest among equals.
const (
	FullestNode Victim = iota // as a Kubernetes ReplicaSet does
	EmptiestNode
	Newest
	Oldest
	LeastLoaded
	ReadyFirst
)

// Spot is the nodes that the provider may take back.
type Spot struct {
	Share float64 // of the nodes, rounded down

	MeanLife    float64 // zero for no random reclaims
	Correlation float64 // the share of reclaims that take every spot node at once
	Outage      float64 // how long none can be had after a random reclaim
	// Available, if set, is the most spot nodes over time.
	Available autoscale.Schedule

	Notice float64
	// NoFallback waits for spot, where otherwise a node is rented on demand until spot is back.
	NoFallback bool
}

// Rollouts replace every replica, as a Kubernetes Deployment does, and void what was cached or compiled.
type Rollouts struct {
	At []float64
	// Surge is rounded up and Unavailable down. If both come to zero, one replica may be unavailable.
	Surge, Unavailable Limit
}

// Limit is a count, plus a share of the replicas asked for.
type Limit struct {
	Count int
	Share float64
}

// Failure is the oldest nodes lost without notice.
type Failure struct {
	At    float64
	Nodes int
}

// WarmPool is capacity that is kept beside what a strategy asks for.
type WarmPool struct {
	Spare int // ready replicas, which the strategy does not count
	// Standby nodes are used before new ones, and go back when they are empty.
	// They skip provisioning, the node phase and Skips.
	Standby int
	Skips   Phases
}
