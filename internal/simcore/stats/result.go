// Package stats keeps a pool's two ledgers, of requests and of GPU time, and holds the Result that they give.
// Times are seconds.
package stats

import "github.com/surgeplan/surgeplan/internal/serving"

// Result is what a run found for one pool.
type Result struct {
	Span     float64
	Requests Requests
	Classes  []ClassResult // nil if it has none
	Seconds  ReplicaSeconds
	// Levels[n] is the seconds of the span in which n replicas were starting, ready or draining.
	Levels []float64
	Nodes  NodeUse

	// WorstHour is the lowest attainment of an hour with 100 arrivals or more, or 1 if none has that many.
	WorstHour      float64
	WorstHourStart float64
	HasWorstHour   bool

	MinReady, MaxReady int
	MostAsked          int     // by the strategy, without any spares
	Starts             int     // cold starts begun
	ScaledUpLife       float64 // mean billed seconds of those replicas, within the span
	NeverServed        int     // of those, the ones stopped before they took a request
	ScaleUps           int     // among the next
	Rescales           int     // changes of the replicas asked for
	Reversals          int     // scale-ups that followed a scale-down, and the reverse
	LongestDrain       float64 // the grace period that would have killed nothing; at most the one given
	PeakConcurrency    int     // requests running or waiting, fleet-wide
	PeakReplicaLoad    int     // the same on any one replica
	Backlog            float64 // under a deadline: replica-seconds past the span until every request was admitted
	Preemptions        int64
	Serving            serving.Counts // what the engine's features did
	Rollouts           RolloutUse

	OutputTokens              int64  // emitted within the span
	InputTokens, CachedTokens int64  // of the requests that were admitted
	GoodTokens                int64  // the output of requests that met the SLO
	GoodInput                 int64  // and their prompts
	Wasted                    Tokens // computed for attempts that no client received
	Overflow                  Tokens // sent to the API

	MeanWait             float64 // the part of a completed request's TTFT before a batch took it in
	TTFT, TPOT, EndToEnd Latency // of completed requests
	Spread               Spread
	Timeline             Timeline
	Changes              []Change
	Misses               []int32 // among the arrivals of each MissStep
	WarmUp               WarmUp
	Outside              Outside
	Check                Check
	Split                *Split // nil for one pool
}

// MissStep is the seconds in each of a Result's Misses.
const MissStep = 15

// Tokens counts prompt and output tokens.
type Tokens struct{ Input, Output int64 }

// Add counts one request's tokens.
func (t *Tokens) Add(input, output int) {
	t.Input += int64(input)
	t.Output += int64(output)
}

// NodeUse is what became of the nodes. Where a replica spans several, they count as one.
// A node that pools share counts for the pool with the oldest replica on it, so price those by Seconds.Billed.
type NodeUse struct {
	GPUs int // of each
	// OnDemand[n] is the seconds of the span in which n nodes were billed that are not spot.
	OnDemand          []float64
	Reclaimed, Failed int
}

// ClusterUse is what all the pools on a cluster used together.
type ClusterUse struct {
	GPUSeconds float64 // billed within the span
	PeakNodes  int     // the most that counted against the quota at once
}

// RolloutUse is how the rollouts went.
type RolloutUse struct {
	Begun, Finished int
	Longest         float64 // of those that finished
	PeakSurge       int     // replicas beyond those asked for
}

// Change is the fleet from a time on.
type Change struct {
	At          float64
	Ready, Live int // Live is starting, ready or draining
	OnDemand    int // billed nodes that are not spot
}

// Spread is the latencies that each of Shares of the completed requests kept. A latency that none had is nil.
type Spread struct{ Shares, TTFT, TPOT, EndToEnd []float64 }

// Requests is the ledger of requests: Offered = Completed + Failed.
type Requests struct {
	Offered, Completed int64
	TooLarge, TimedOut int64
	Killed, Rejected   int64 // at their last attempt
	Overflowed         int64 // among the completed: by the API
	Retries            int64 // attempts after the first
	KilledAttempts     int64
	// ColdWaits arrived while no replica was ready, or missed the TTFT limit having arrived while one was on its way.
	ColdWaits int64
	// Missed is those that failed or broke a limit. A completed one may be in several Late counts.
	Missed, LateTTFT, LateTPOT, LateEndToEnd int64
}

// Failed counts the requests that did not complete.
func (r Requests) Failed() int64 { return r.TooLarge + r.TimedOut + r.Killed + r.Rejected }

// Attainment is the share of offered requests that completed within every limit.
func (r Requests) Attainment() float64 {
	if r.Offered == 0 {
		return 1
	}
	return float64(r.Offered-r.Missed) / float64(r.Offered)
}

// ReplicaSeconds is the ledger of time within the span, in replicas' worth of GPUs.
// Billed = Serving + Idle + Starting + Draining + Stranded.
type ReplicaSeconds struct {
	Billed             float64
	Serving, Idle      float64 // ready, with and without a request
	Starting, Draining float64
	Stranded           float64 // on a billed node, but not held by a replica

	Spot    float64 // the part of Billed that was on spot nodes
	Standby float64 // not in Billed: of standby nodes that were not in use
	Pending float64 // not in Billed: asked for, with no node to be had
}

// Ready is the time in which replicas took requests.
func (s ReplicaSeconds) Ready() float64 { return s.Serving + s.Idle }

// Latency summarises a distribution. The mean is exact, and the percentiles are within 0.4%.
type Latency struct {
	Count               int64
	Mean, P50, P95, P99 float64
}

// WarmUp is how long a new replica takes to be as useful as the rest: to get three quarters of an
// even share of the requests, and to hit its cache nine tenths as often as older replicas do.
type WarmUp struct {
	// Known is false without prefix reuse, or without enough requests to new replicas and to older ones.
	Known bool
	// Reached is false if none got there. Seconds is then the oldest age that was judged.
	Reached bool
	Seconds float64
}

// Values within these factors of a profile's measured range count as inside it. Costs are
// nearly flat at small batches, so the margin below is the wider.
const (
	MarginAbove = 1.25
	MarginBelow = 4
)

// Outside is the shares of the replicas' working time that lie outside their profile's measured range.
// They are zero for a profile that states none.
type Outside struct{ LargerBatch, SmallerBatch, MoreKV float64 }

// Capacity is what one replica can do with a workload under an SLO.
type Capacity struct {
	// RequestRate is the highest Poisson load, a second, that meets the SLO's attainment.
	// TokenRate, the sustained rate, is its output tokens. Both are zero if no load does.
	RequestRate, TokenRate float64
	// Concurrency is the mean number of requests running or waiting at that load.
	Concurrency float64
	// SaturatedRate is the requests a second that it takes in at any latency. It is zero if requests miss even alone.
	SaturatedRate float64

	// Alone is how the requests fare one at a time, which is the best that any fleet can do.
	Alone Requests
	// AloneTTFT and AloneTPOT are limits that the attained share of them would each keep.
	AloneTTFT, AloneTPOT float64
	// Classes has those three for each class, if there are classes.
	Classes []Capacity
	// Pools has a replica of each pool, for a split deployment.
	Pools *[2]Capacity
}
