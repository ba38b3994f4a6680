// Package exact replays every request through simulated engines: of one pool, or of several on one clock and cluster.
package exact

import (
	"errors"
	"iter"

	"github.com/surgeplan/surgeplan/internal/request"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
)

// Source is a pool's traffic. A *traces.Trace is one.
type Source interface {
	// Each passes the requests to yield in batches, in order of arrival, and stops at the first error.
	Each(yield func([]request.Request) error) error
	// HasLengths reports whether the requests' input and output lengths are known.
	HasLengths() (input, output bool)
}

// Pool is a deployment and its traffic.
type Pool struct {
	Config  simcore.Config
	Traffic Source
}

// Results is what a run of several pools found.
type Results struct {
	Pools    []*stats.Result             // in the order given
	Clusters map[string]stats.ClusterUse // by type of GPU, in lower case
	Sharing  map[string]stats.Sharing    // likewise, for pools that have a Share
}

// Run replays traffic that arrives within a span through one pool.
// Requests still in flight at the end of the span run to their end, unbilled.
func Run(config simcore.Config, traffic Source, span float64) (*stats.Result, error) {
	results, err := RunPools([]Pool{{Config: config, Traffic: traffic}}, span)
	if err != nil {
		return nil, err
	}
	return results.Pools[0], nil
}

// RunPools is Run for several pools on one clock.
//
// Pools whose profiles name the same GPU share nodes and their quota, so they must agree on the cluster's Nodes, Spot
// and Failures. The first one's seed draws the spot losses. When several want a node, the earlier pool gets it.
// Pools that have a simcore.Share may disagree, and get nodes by their priorities.
// Each pool is billed for the GPUs that its replicas hold, and a node's free GPUs go to its oldest replica's pool.
func RunPools(pools []Pool, span float64) (*Results, error) {
	configs := make([]simcore.Config, len(pools))
	for i, p := range pools {
		if err := p.Config.Check(); err != nil {
			return nil, err
		}
		if input, output := p.Traffic.HasLengths(); !input || !output || !(span > 0) {
			return nil, errors.New("sim: the trace needs input and output lengths, and a span above zero")
		}
		configs[i] = p.Config
	}
	s, err := newSimulation(configs, span)
	if err != nil {
		return nil, err
	}
	feeds := make([]feed, len(pools))
	for i, p := range pools {
		next, stop := iter.Pull2(batches(p.Traffic))
		defer stop()
		feeds[i] = feed{to: s.fronts[i], nextBatch: next}
		if err := feeds[i].refill(); err != nil {
			return nil, err
		}
	}
	if err := s.replay(feeds); err != nil {
		return nil, err
	}
	return s.finish(), nil
}

// replay merges the pools' traffic in order of arrival.
func (s *simulation) replay(feeds []feed) error {
	for f := earliest(feeds); f != nil; f = earliest(feeds) {
		r := &f.batch[f.next]
		s.runUntil(r.At)
		f.to.gateway.Arrive(r)
		f.next++
		if f.next < len(f.batch) {
			continue
		}
		if p := f.to.pool; p.Config.Watch != nil {
			if err := p.Config.Watch(f.to.progress()); err != nil {
				return err
			}
		}
		if err := f.refill(); err != nil {
			return err
		}
	}
	return nil
}

// feed is a place in one pool's traffic. Its batch is empty once the traffic has ended.
type feed struct {
	to        *backend
	nextBatch func() ([]request.Request, error, bool)
	batch     []request.Request
	next      int
}

func (f *feed) refill() (err error) {
	f.batch, err, _ = f.nextBatch()
	f.next = 0
	return err
}

// earliest returns the feed with the next request, or nil.
func earliest(feeds []feed) (first *feed) {
	for i := range feeds {
		f := &feeds[i]
		if len(f.batch) > 0 && (first == nil || f.batch[f.next].At < first.batch[first.next].At) {
			first = f
		}
	}
	return first
}

// batches yields a source's batches that are not empty, and then its error if it has one.
func batches(traffic Source) iter.Seq2[[]request.Request, error] {
	return func(yield func([]request.Request, error) bool) {
		var stopped error
		err := traffic.Each(func(batch []request.Request) error {
			if len(batch) > 0 && !yield(batch, nil) {
				stopped = errors.New("the run has ended")
			}
			return stopped
		})
		if err != nil && stopped == nil {
			yield(nil, err)
		}
	}
}
