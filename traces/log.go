package traces

import (
	"errors"
	"math"
	"slices"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/traces/internal/ingest"
	"github.com/surgeplan/surgeplan/traces/internal/stream"
)

// requestLog is a log as it is replayed, before scaling.
type requestLog struct {
	ingest.Log
	times stream.Stream // of a repeated log: its requests without their blocks, which are slow to repeat
}

// shapeLog spreads, fills, repeats, stretches and scales a log, and gives it what content it lacks.
func (t *Trace) shapeLog(traffic *ingest.Traffic) (err error) {
	l, o := &requestLog{Log: *traffic.Log}, &t.options
	t.log = l
	if l.BlocksAssumed && o.PrefixTokens > 0 {
		t.dropAssumedReuse()
	}
	t.hasBlocks = l.HasBlocks
	if traffic.Step != 0 && l.Span != 0 {
		l.spreadOverGrid(traffic.Step, o.Seed)
	}
	if err := t.fillGaps(traffic.Name); err != nil {
		return err
	}
	t.warnOfStrays(traffic.Name)
	t.preferOwnContent()
	period := l.Span * (1 + 1/float64(max(1, l.Count-1))) // a repeat starts one mean gap after the last arrival
	t.Span = (l.Span + float64(o.Repeat-1)*period) * o.Stretch
	mostRequests := t.Size() * o.highestSurge()
	if err := errors.Join(checkSize(traffic.Name, t.Span, mostRequests), o.checkSurges(t.Span)); err != nil {
		return err
	}
	if o.Scale > 1 || o.Repeat > 1 || o.Surges != nil {
		if t.commonBlocks, err = findCommonBlocks(l.Requests); err != nil {
			return err
		}
	}
	if o.Repeat > 1 || o.Stretch != 1 {
		l.times = repeated(withoutContent(l.Requests), o, period, nil)
		l.Requests = repeated(l.Requests, o, period, t.commonBlocks)
		l.Span = t.Span
	}
	t.requests = l.Requests
	if o.Scale != 1 || o.Surges != nil {
		t.requests, err = l.scaled(o, t.commonBlocks)
	}
	t.requests = withContent(t.requests, o)
	err = errors.Join(err, t.labelLog())
	t.cacheIfSmall(mostRequests, float64(l.Bytes)/float64(l.Count))
	return err
}

// dropAssumedReuse lets a prefix that the user declared come before what session ids only suggest.
func (t *Trace) dropAssumedReuse() {
	requests := t.log.Requests
	t.log.HasBlocks = false
	t.log.Requests = func(emit func(Request) error) error {
		return requests(func(r Request) error {
			r.Blocks = nil
			return emit(r)
		})
	}
	t.readAs = slices.DeleteFunc(t.ReadAs(), func(d diag.Decision) bool { return d.About == diag.AboutReuse })
	t.diagnostics = t.Diagnostics().Without(diag.ReuseAssumed)
	t.Warnings = t.diagnostics.Messages()
	t.warn(diag.Warningf(diag.ReuseAssumed, "Prompts share only the prefix that %s declares. "+
		"Leave it out, and each prompt of a session starts with the one before.",
		diag.Either("prefix_tokens", "the scenario")))
}

// preferOwnContent drops the options that what a log says comes before.
func (t *Trace) preferOwnContent() {
	o := &t.options
	if t.ownInput && o.Sessions.Turns > 0 {
		o.Sessions = Sessions{}
		t.warnUnused("The log has its own input lengths", "sessions")
	}
	t.preferOwnLengths()
	if t.hasBlocks && o.PrefixTokens > 0 {
		o.PrefixTokens = 0
		t.warnUnused("The log has its own block ids or cached tokens", "prefix_tokens")
	}
	if o.LengthSpread > 0 {
		o.LengthSpread = 0
		t.warnUnused("The log's lengths are not means", "length_spread")
	}
	if o.Burstiness != 1 {
		t.warnUnused("The log has its own arrival times", "burstiness")
	}
}

// spreadOverGrid gives requests that share a rounded time their own times, at random within its step.
func (l *requestLog) spreadOverGrid(grid float64, seed uint64) {
	rounded, span := l.Requests, l.Span
	l.Minutes = nil
	l.Requests = func(emit func(Request) error) error {
		random := newRand(seed, gridStream)
		var group []Request
		last := 0.0
		flush := func() error {
			share := 0.0
			for i, r := range group {
				// The least of n uniform draws is 1 - U^(1/n), so the shares come in order without sorting.
				share = min(1, share+(1-share)*(1-math.Pow(random.Float64(), 1/float64(len(group)-i))))
				// The last step would overhang the span, so all are squeezed slightly.
				r.At = min(span, max(last, (r.At+share*grid)*span/(span+grid)))
				last = r.At
				if err := emit(r); err != nil {
					return err
				}
			}
			group = group[:0]
			return nil
		}
		err := rounded(func(r Request) (err error) {
			if len(group) > 0 && r.At != group[0].At {
				err = flush()
			}
			group = append(group, r)
			return err
		})
		if err != nil {
			return err
		}
		return flush()
	}
}

func withoutContent(requests stream.Stream) stream.Stream {
	return func(emit func(Request) error) error {
		return requests(func(r Request) error { return emit(Request{At: r.At}) })
	}
}

func repeated(once stream.Stream, o *Options, period float64, common map[uint64]bool) stream.Stream {
	return func(emit func(Request) error) (err error) {
		for round := 0; round < o.Repeat && err == nil; round++ {
			err = once(func(r Request) error {
				r.At = (r.At + float64(round)*period) * o.Stretch
				return emit(asOtherUser(r, uint64(round)*repeatUsers, common))
			})
		}
		return err
	}
}
