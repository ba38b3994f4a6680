package scenario

import (
	"cmp"
	"errors"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/traces"
)

const (
	// MaxScale is the most that traffic may be multiplied by.
	MaxScale = 1e9
	// SeedBits is the width of a seed. The parts of a mix differ above it, so no two of any seeds draw alike.
	SeedBits = 53
	// minSpan, in seconds, is the least that is not one instant.
	minSpan = 1e-6
)

// Traffic is what a workload's trace is drawn from, at any scale and seed. Its files are already open.
type Traffic struct {
	Parts     []Part // one, unless it is a mix
	Mix       bool
	Scale     float64 // multiplies each part's own
	SpikeRule traces.SpikeRule
	// Unchecked traffic is only looked at and never replayed, so it may be empty or lack lengths.
	Unchecked bool
	Position  func(key string) diag.Position // of the workload's keys

	volumeFactor, outputFactor float64 // of the changes so far; zero for none
	from, to                   float64 // the part of the span that is kept; zero for all
}

// Part is a log, a series or generated traffic.
type Part struct {
	Shape   func(traces.Options) (*traces.Trace, error)
	Options traces.Options
	// LengthsFrom, if set, is a log whose requests give theirs to the part's.
	LengthsFrom *traces.Trace
	Bursts      Bursts
	Key         string                         // that names its file or describes it
	Position    func(key string) diag.Position // of the part's keys
}

// Draw fills in the trace and its spikes, for a workload that is not yet shared.
// admit, if set, may refuse the trace before a pass is made over it.
func (w *Workload) Draw(seed uint64, admit func(*traces.Trace) error) error {
	t := &w.Traffic
	trace, parts, err := t.draw(seed)
	if err != nil {
		return err
	}
	if admit != nil {
		if err := admit(trace); err != nil {
			return t.Position("").Locate(err)
		}
	}
	if t.outputFactor > 0 {
		trace = trace.WithOutputs(t.outputFactor)
	}
	w.Trace, w.Bursts = trace, parts[0].bursts
	if err := w.drawClasses(parts); err != nil {
		return err
	}
	w.Start = cmp.Or(w.Start, trace.Start)
	w.Spikes, err = w.urgentTrace().Spikes(t.SpikeRule)
	return t.Position("spikes").Locate(err)
}

// Options returns how a part is shaped under a seed, but for its borrowed lengths.
func (t *Traffic) Options(part int, seed uint64) traces.Options {
	o := t.Parts[part].Options
	o.Seed = seed + uint64(part)<<SeedBits
	whole := min(MaxScale, cmp.Or(t.volumeFactor, 1)*t.Scale)
	o.Scale = min(MaxScale, whole*o.Scale)
	return o
}

// Redraw returns the trace of another seed.
func (t *Traffic) Redraw(seed uint64) (*traces.Trace, error) {
	unchecked := *t
	unchecked.Unchecked = true // the first draw was checked, and a sparse one may by chance be empty
	trace, _, err := unchecked.draw(seed)
	return trace, err
}

// drawnPart is a part under some seed.
type drawnPart struct {
	trace  *traces.Trace
	bursts Bursts
}

// draw returns the whole, and its parts before any cut.
func (t *Traffic) draw(seed uint64) (trace *traces.Trace, parts []drawnPart, err error) {
	drawn := make([]*traces.Trace, len(t.Parts))
	for i, part := range t.Parts {
		drawn[i], err = part.draw(t.Options(i, seed))
		if err == nil && !t.Unchecked {
			err = part.check(drawn[i])
		}
		if err != nil {
			return nil, nil, err
		}
		parts = append(parts, drawnPart{trace: drawn[i], bursts: part.Bursts})
	}
	trace = drawn[0]
	if t.Mix {
		trace = traces.Mix(drawn...)
	}
	trace, err = t.cut(trace)
	return trace, parts, err
}

// cut keeps the part of the span that was asked for.
func (t *Traffic) cut(trace *traces.Trace) (*traces.Trace, error) {
	if t.to == 0 {
		return trace, nil
	}
	return trace.Between(t.from, min(t.to, trace.Span))
}

// draw settles the part's bursts too.
func (p *Part) draw(o traces.Options) (*traces.Trace, error) {
	if p.LengthsFrom != nil {
		log, err := p.LengthsFrom.Reshape(traces.Options{Seed: o.Seed})
		if err == nil {
			o.Borrowed, err = log.Sample(simcore.SampleSize)
		}
		if err != nil {
			return nil, p.Position("lengths_from").Locate(err)
		}
	}
	o.Bursts = p.Bursts.Spectrum
	trace, err := p.Shape(o)
	if err == nil && p.Bursts.Unknown {
		p.Bursts = p.Bursts.on(trace, o.Scale)
		o.Bursts = p.Bursts.Spectrum
		trace, err = p.Shape(o)
	}
	return trace, p.Position(p.Key).Locate(err)
}

// check refuses a trace that cannot be replayed.
func (p *Part) check(trace *traces.Trace) error {
	var all []error
	input, output := trace.HasLengths()
	if !input {
		all = append(all, p.Position("input_tokens").Errorf(diag.NoInputLengths,
			`missing, and the traffic has no input lengths; add input_tokens = 1000%s, or preset = "chat"%s`,
			diag.Flag("--input-tokens"), diag.Flag("--preset")))
	}
	if !output {
		all = append(all, p.Position("output_tokens").Errorf(diag.NoOutputLengths,
			"missing, and the traffic has no output lengths; add output_tokens = 200%s", diag.Flag("--output-tokens")))
	}
	at := p.Position(p.Key)
	empty, err := trace.Empty()
	switch {
	case trace.Span < minSpan:
		err = at.Errorf(diag.NoSpan, "every request arrives at one instant, so there is no span to cost; "+
			"give a log of more requests, or check its timestamps")
	case empty:
		err = at.Errorf(diag.EmptyTraffic, "the traffic has no requests; raise its rate or its scale")
	}
	return errors.Join(append(all, at.Locate(err))...)
}
