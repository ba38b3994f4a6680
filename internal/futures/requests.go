package futures

import (
	"errors"
	"iter"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/surgeplan/surgeplan/internal/bursts"
	"github.com/surgeplan/surgeplan/internal/request"
	"github.com/surgeplan/surgeplan/internal/simcore/event"
)

const (
	batchSize = 1024
	// slack is how many requests a future may run ahead of the history or behind it. So the sizes and the
	// conversations of its requests are those of the same time of day, and few are left out or repeated.
	slack = 128
)

// HasLengths implements exact.Source. Only traffic with lengths is planned.
func (f *Future) HasLengths() (input, output bool) { return true, true }

// Each implements exact.Source. It gives the same requests each time.
func (f *Future) Each(yield func([]request.Request) error) error {
	parts := f.Classes
	if parts == nil {
		parts = []*Future{f}
	}
	streams := make([]stream, len(parts))
	for i, part := range parts {
		streams[i] = stream{class: uint64(i), past: newLender(part.history, int(f.From/Step)), clock: newClock(part)}
		defer streams[i].past.stop()
	}
	batch := make([]request.Request, 0, batchSize)
	for step := range f.Counts {
		for i := range streams {
			streams[i].begin(step)
		}
		for s := earliest(streams); s != nil; s = earliest(streams) {
			batch = batch[:len(batch)+1]
			if err := s.next(&batch[len(batch)-1]); err != nil {
				return err
			}
			if len(batch) < batchSize {
				continue
			}
			if err := yield(batch); err != nil {
				return err
			}
			batch = batch[:0]
		}
	}
	return yield(batch)
}

// stream is the requests of one class of a future, or all of them if it has no classes.
type stream struct {
	class uint64
	past  *lender
	clock *clock
	times []float64 // that are left of the present step
}

func (s *stream) begin(step int) {
	s.past.nextStep()
	s.times = s.clock.within(step, int(s.clock.future.Counts[step]))
}

func (s *stream) next(r *request.Request) (err error) {
	*r, err = s.past.lend()
	if s.class > 0 {
		*r = ofClass(*r, s.class)
	}
	r.At, s.times = s.times[0], s.times[1:]
	return err
}

// earliest returns the stream with the step's next request, or nil.
func earliest(streams []stream) (first *stream) {
	for i := range streams {
		if s := &streams[i]; len(s.times) > 0 && (first == nil || s.times[0] < first.times[0]) {
			first = s
		}
	}
	return first
}

// clock draws the times of a step's requests.
type clock struct {
	future *Future
	random *rand.Rand
	gap    func() float64
	warp   bursts.Warp
	times  []float64
}

func newClock(f *Future) *clock {
	c := &clock{future: f, random: rand.New(rand.NewPCG(f.Seed, 0))}
	c.gap = c.random.ExpFloat64
	if variation := f.history.Burstiness; variation != 1 {
		c.gap = distuv.Gamma{Alpha: 1 / (variation * variation), Beta: 1, Src: c.random}.Rand
	}
	return c
}

// within returns times that hold until the next call.
func (c *clock) within(step, count int) []float64 {
	c.times = c.times[:0]
	if count == 0 {
		return nil
	}
	sum := c.gap()
	for range count {
		c.times = append(c.times, sum)
		sum += c.gap()
	}
	start := float64(step) * Step
	seconds := min(Step, c.future.Span-start)
	c.warp.Draw(&c.future.bursts, seconds, float64(count), c.random)
	for i, place := range c.times {
		c.times[i] = start + seconds*c.warp.At(place/max(sum, 1e-300))
	}
	return c.times
}

// lender reads the history in step with a future. Requests are numbered from the history's first.
type lender struct {
	counts    []float32 // of the steps still to come
	nextBatch func() ([]request.Request, error, bool)
	stop      func()

	held  []request.Request
	first int // the number of held[0]
	due   int // the history's requests up to the end of the present step
	next  int // to lend
	fresh int // the first that was never lent
	round uint64
}

func newLender(h *History, fromStep int) *lender {
	l := &lender{counts: h.Counts[fromStep:]}
	for _, count := range h.Counts[:fromStep] {
		l.due += int(count)
	}
	l.nextBatch, l.stop = iter.Pull2(batchesOf(h.Requests))
	return l
}

func batchesOf(log bursts.Log) iter.Seq2[[]request.Request, error] {
	return func(yield func([]request.Request, error) bool) {
		stopped := errors.New("the future has ended")
		err := log.Each(func(batch []request.Request) error {
			if !yield(batch, nil) {
				return stopped
			}
			return nil
		})
		if err != nil && !errors.Is(err, stopped) {
			yield(nil, err)
		}
	}
}

// nextStep leaves out what a quieter future has fallen behind by.
func (l *lender) nextStep() {
	l.next = max(l.next, l.due-slack)
	l.due += int(l.counts[0])
	l.counts = l.counts[1:]
}

// lend returns the next request. A busier future goes over the latest ones again, as other users'.
func (l *lender) lend() (request.Request, error) {
	if err := l.readUpTo(l.next); err != nil {
		return request.Request{}, err
	}
	if end := min(l.due+slack, l.first+len(l.held)); l.next >= end {
		l.next = max(l.first, end-2*slack)
		l.round++
	}
	r := l.held[l.next-l.first]
	if l.next < l.fresh {
		r = asOtherUser(r, l.round)
	}
	l.next++
	l.fresh = max(l.fresh, l.next)
	return r, nil
}

// readUpTo reads until it holds a request, or the history has ended.
func (l *lender) readUpTo(number int) error {
	for number >= l.first+len(l.held) {
		batch, err, more := l.nextBatch()
		if !more || err != nil {
			return err
		}
		old := max(0, len(l.held)-2*slack)
		l.first += old
		l.held = append(l.held[:copy(l.held, l.held[old:])], batch...)
	}
	return nil
}

// asOtherUser keeps only the first block of a prompt in common with the request that it copies.
func asOtherUser(r request.Request, round uint64) request.Request {
	if r.Session != 0 {
		r.Session = event.Hash(r.Session, round)
	}
	r.Blocks = slices.Clone(r.Blocks)
	for i := 1; i < len(r.Blocks); i++ {
		r.Blocks[i].Key = event.Hash(r.Blocks[i].Key, round)
	}
	return r
}
