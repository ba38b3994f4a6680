package traces

import (
	"cmp"
	"errors"
	"math"
	"reflect"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/traces/internal/ingest"
	"github.com/surgeplan/surgeplan/traces/internal/stream"
)

// maxRequests is far above real traffic, and keeps every sum in range.
const maxRequests = 1e11

// trafficSource gives traffic as it was read or generated, before any options shape it.
type trafficSource func(seed uint64) *ingest.Traffic

// Reshape returns the trace that Open, OpenAll or Generate would have made with other options, and opens no file.
// The options replace the trace's own, and must have the same Reading. It is safe for concurrent use.
func (t *Trace) Reshape(o Options) (*Trace, error) {
	if t.source == nil || !reflect.DeepEqual(o.Reading, t.options.Reading) {
		return nil, errors.New("traces: Reshape needs a trace that was opened or generated, and the same Reading")
	}
	if err := o.check(); err != nil {
		return nil, err
	}
	return newTrace(t.source, o)
}

// newTrace shapes traffic by options that have been checked. It leaves the traffic as it is, for others share it.
func newTrace(source trafficSource, o Options) (*Trace, error) {
	traffic := source(o.Seed)
	if traffic.InTokens {
		var err error
		if traffic, err = o.divideTokens(traffic); err != nil {
			return nil, err
		}
	}
	t := &Trace{
		Format: traffic.Format, Start: traffic.Start, source: source, options: o.withDefaults(),
		ownInput: traffic.HasInput, ownOutput: traffic.HasOutput, readAs: traffic.ReadAs,
	}
	t.Step = traffic.Step * t.options.Stretch
	t.addGaps(traffic.Gaps)
	for _, warning := range traffic.Warnings {
		t.warn(warning)
	}
	shape := t.shapeSeries
	if traffic.Log != nil {
		shape = t.shapeLog
	}
	if err := shape(traffic); err != nil {
		return nil, err
	}
	return t, nil
}

// divideTokens makes requests of a series that counts tokens, and uses up the lengths that say how many.
func (o *Options) divideTokens(traffic *ingest.Traffic) (*ingest.Traffic, error) {
	divided, err := traffic.InRequests(o.Input.Mean, o.Output.Mean)
	used := &o.Output
	if used.Mean == 0 {
		used = &o.Input
	}
	o.LengthSpread = cmp.Or(o.LengthSpread, used.SD/max(used.Mean, 1))
	*used = Lengths{}
	return divided, err
}

func (t *Trace) addGaps(gaps []ingest.Gap) {
	for _, gap := range gaps {
		t.Gaps = append(t.Gaps, Gap(gap))
	}
}

// checkSize refuses traffic that no run could finish.
func checkSize(name string, span, requests float64) error {
	if err := ingest.CheckSpan(name, span); err != nil || requests <= maxRequests {
		return err
	}
	return diag.At(name, 0).Errorf(diag.OverLimit,
		"the traffic has %.3g requests, over the limit of %s; check its units and scale",
		requests, units.Count(maxRequests))
}

func (t *Trace) warnUnused(why, key string) {
	t.warn(diag.Warningf(diag.UnusedOption, "%s, so %s is not used.",
		why, diag.Either(key, "your setting for that")))
}

// preferOwnLengths drops the options that the file's own lengths come before.
func (t *Trace) preferOwnLengths() {
	o := &t.options
	if t.ownInput && o.Input.Mean > 0 {
		o.Input = Lengths{}
		t.warnUnused("The file has its own input lengths", "input_tokens")
	}
	if t.ownOutput && o.Output.Mean > 0 {
		o.Output = Lengths{}
		t.warnUnused("The file has its own output lengths", "output_tokens")
	}
	if (t.ownInput || t.ownOutput) && o.Borrowed != nil {
		o.Borrowed = nil
		t.warnUnused("The file has its own lengths", "lengths_from")
	}
}

// WithOutputs returns the same traffic with each output longer or shorter by a factor. Prompts stay as they are.
func (t *Trace) WithOutputs(factor float64) *Trace {
	changed := *t
	changed.cached = nil
	changed.outputFactor = cmp.Or(t.outputFactor, 1) * factor
	changed.requests = func(emit func(Request) error) error {
		return t.each(func(r Request) error {
			r.Output = max(1, int(math.Round(float64(r.Output)*factor)))
			return emit(r)
		})
	}
	return &changed
}

// Mix plays traces together from one start. They share no prefixes, so give each its own seed.
func Mix(parts ...*Trace) *Trace {
	t := &Trace{Format: "mix", parts: parts, options: Options{}.withDefaults()}
	var streams []stream.Stream
	for i, part := range parts {
		t.Span = max(t.Span, part.Span)
		t.Step = max(t.Step, part.Step)
		t.Start = cmp.Or(t.Start, part.Start)
		t.Gaps = append(t.Gaps, part.Gaps...)
		t.Warnings = append(t.Warnings, part.Warnings...)
		t.diagnostics = append(t.diagnostics, part.diagnostics...)
		t.readAs.Add(part.readAs...)
		t.hasBlocks = t.hasBlocks || part.SharesPrefixes()
		streams = append(streams, func(emit func(Request) error) error {
			return part.each(func(r Request) error { return emit(asOtherUser(r, uint64(i)*partUsers, nil)) })
		})
	}
	const nearlyAll = 0.95 // logs of one period end a little apart
	for i, part := range parts {
		if part.Span < nearlyAll*t.Span {
			t.warn(diag.Warningf(diag.ShortMixPart,
				"Part %d of the mix ends after %s of %s; repeat it if it should go on.",
				i+1, units.Duration(part.Span), units.Duration(t.Span)))
		}
	}
	t.requests = stream.Merge(streams...)
	return t
}
