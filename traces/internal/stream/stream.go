// Package stream holds the two forms that traffic takes: requests in order of arrival, and segments of steady volume.
package stream

import (
	"errors"

	"github.com/surgeplan/surgeplan/internal/request"
)

// BatchSize is enough requests that the cost of handing them over does not show.
const BatchSize = 1024

// Stream pushes requests in order of arrival until emit returns an error. It can be played any number of times.
type Stream func(emit func(request.Request) error) error

var errStop = errors.New("stopped early")

// Bytes is the memory that a request takes on a 64-bit machine.
func Bytes(r *request.Request) int { return 64 + 16*len(r.Blocks) }

// FromSlice plays requests that are in memory.
func FromSlice(requests []request.Request) Stream {
	return func(emit func(request.Request) error) error {
		for _, r := range requests {
			if err := emit(r); err != nil {
				return err
			}
		}
		return nil
	}
}

// While visits requests until visit returns false.
func (s Stream) While(visit func(request.Request) bool) error {
	err := s(func(r request.Request) error {
		if !visit(r) {
			return errStop
		}
		return nil
	})
	if errors.Is(err, errStop) {
		return nil
	}
	return err
}

// Batches passes the requests to yield in one slice that it reuses.
func (s Stream) Batches(yield func([]request.Request) error) error {
	batch := make([]request.Request, 0, BatchSize)
	err := s(func(r request.Request) error {
		batch = batch[:len(batch)+1]
		// Field by field is much faster than copying the whole, which was only just written that way.
		to := &batch[len(batch)-1]
		to.At, to.Input, to.Output, to.Blocks, to.Session = r.At, r.Input, r.Output, r.Blocks, r.Session
		to.Priority, to.Adapter, to.Class, to.Constrained = r.Priority, r.Adapter, r.Class, r.Constrained
		if len(batch) < BatchSize {
			return nil
		}
		batch = batch[:0]
		return yield(batch[:BatchSize])
	})
	if err != nil || len(batch) == 0 {
		return err
	}
	return yield(batch)
}

// Between keeps the requests from one time up to another, shifted.
func (s Stream) Between(from, to, shift float64) Stream {
	return func(emit func(request.Request) error) error {
		var failure error
		err := s.While(func(r request.Request) bool {
			if r.At >= to {
				return false
			}
			if r.At >= from {
				r.At += shift
				failure = emit(r)
			}
			return failure == nil
		})
		if failure != nil {
			return failure
		}
		return err
	}
}

// Hash makes one number of two, with the finaliser of SplitMix64 (Steele, Lea and Flood, 2014).
func Hash(a, b uint64) uint64 {
	x := a*0x9e3779b97f4a7c15 + b + 0x632be59bd9b4e019
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
