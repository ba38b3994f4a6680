package gateway

import (
	"cmp"
	"math"
	"slices"

	"github.com/surgeplan/surgeplan/internal/request"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/simcore/replica"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
)

// bands is the attempts that wait at a gateway. They leave by priority, and within one priority by arrival.
type bands struct {
	count   int
	classes []*line // a pool without classes has one
	ranked  []*band // the highest priority first
}

// band is the classes of one priority.
type band struct {
	priority     int
	lines        []*line
	count, limit int
	ceiling      float64 // the saturation from which it is held
}

// line is one class's attempts. All have the same patience, so the first is the next to give up.
type line struct {
	fifo
	band     *band
	timeout  float64        // of its clients
	patience float64        // that, or the gateway's TTL if it is shorter
	expiry   replica.Status // of an attempt that has waited so long
}

func newBands(c *simcore.Config) (b bands) {
	classes := c.Classes
	if classes == nil {
		classes = []stats.Class{{Timeout: c.Timeout}}
	}
	flow := c.Gateway.Flow
	if flow.Mode != simcore.Hold {
		flow = simcore.FlowControl{}
	}
	for _, class := range classes {
		l := &line{band: b.of(class.Priority), timeout: class.Timeout}
		l.patience, l.expiry = l.timeout, replica.TimedOut
		if flow.TTL > 0 && flow.TTL < l.timeout {
			l.patience, l.expiry = flow.TTL, replica.Rejected
		}
		l.band.lines = append(l.band.lines, l)
		b.classes = append(b.classes, l)
	}
	slices.SortFunc(b.ranked, func(x, y *band) int { return cmp.Compare(y.priority, x.priority) })
	for rank, own := range b.ranked {
		own.limit = cmp.Or(flow.MaxRequests, math.MaxInt)
		own.ceiling = 1 - (1-cmp.Or(flow.MinCeiling, 1))*float64(rank)/float64(max(1, len(b.ranked)-1))
	}
	return b
}

// of returns the band of a priority, which it adds if it is new.
func (b *bands) of(priority int) *band {
	if i := slices.IndexFunc(b.ranked, func(own *band) bool { return own.priority == priority }); i >= 0 {
		return b.ranked[i]
	}
	b.ranked = append(b.ranked, &band{priority: priority})
	return b.ranked[len(b.ranked)-1]
}

func (b *bands) lineOf(r *request.Request) *line {
	return b.classes[min(int(r.Class), len(b.classes)-1)]
}

func (b *bands) push(l *line, r heldRequest) {
	l.push(r)
	l.band.count++
	b.count++
}

func (b *bands) pop(l *line) heldRequest {
	l.band.count--
	b.count--
	return l.pop()
}

// next returns the line whose first attempt is the next to leave. Some attempt must be held.
func (b *bands) next() (first *line) {
	top := b.ranked[slices.IndexFunc(b.ranked, func(own *band) bool { return own.count > 0 })]
	for _, l := range top.lines {
		if l.len() > 0 && (first == nil || l.head().At < first.head().At) {
			first = l
		}
	}
	return first
}

// passes reports whether a new attempt of a line comes before all that are held.
func (b *bands) passes(l *line) bool { return b.next().band.priority < l.band.priority }

// nextExpiry returns the line whose first attempt gives up soonest and when, or nil and infinity.
func (b *bands) nextExpiry() (first *line, at float64) {
	at = math.Inf(1)
	for _, l := range b.classes {
		if l.len() > 0 && l.head().At+l.patience < at {
			first, at = l, l.head().At+l.patience
		}
	}
	return first, at
}
