package traces

import (
	"cmp"
	"slices"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/labels"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/traces/internal/ingest"
)

// Options says how to read a trace and how to reshape it. The zero value reads a file as it is.
type Options struct {
	Seed    uint64
	Scale   float64 // multiplies the volume; zero means 1
	Stretch float64 // multiplies the timestamps; zero means 1
	Repeat  int     // plays it this many times; zero means 1
	Surges  []Surge

	// Input and Output give lengths to traffic that has none.
	Input, Output Lengths
	// Borrowed gives each request the lengths of one of these, where Input and Output do not.
	Borrowed []Request
	// LengthSpread is the coefficient of variation around a series' mean lengths.
	LengthSpread float64
	// Burstiness is the coefficient of variation of the gaps between a series'
	// arrivals. Zero means 1, which is Poisson.
	Burstiness float64
	// Bursts bunches the arrivals within each row of a series. It is for stretches of 1, 2, 4 and so on seconds:
	// the mean of ((a - b) / (a + b))² over the rates a and b of a stretch's two halves, from 0 to 1.
	Bursts [12]float64
	// PrefixShare of the requests start with a shared prefix of PrefixTokens tokens.
	PrefixTokens int
	PrefixShare  float64
	// There are PrefixCount different prefixes; zero means 1. The k-th is as popular as 1 / k^PrefixSkew.
	PrefixCount int
	PrefixSkew  float64
	Sessions    Sessions
	// Labels is for scenario files, which give requests a class and an adapter.
	Labels labels.Rule

	Reading Reading
}

// Surge multiplies the traffic for a while, as a launch does. Its times count after any stretch.
type Surge struct{ At, Duration, Factor float64 }

// multiplier is the scale at a time.
func (o *Options) multiplier(at float64) float64 {
	scale := o.Scale
	for _, s := range o.Surges {
		if at >= s.At && at < s.At+s.Duration {
			scale *= s.Factor
		}
	}
	return scale
}

func (o *Options) givesLengths() bool {
	return o.Input.Mean+o.Output.Mean+o.LengthSpread > 0 || o.Borrowed != nil
}

func (o *Options) highestSurge() float64 {
	highest := 1.0
	for _, s := range o.Surges {
		highest = max(highest, o.multiplier(s.At)/o.Scale)
	}
	return highest
}

// surgeChanges reports whether a surge starts or ends between two times.
func (o *Options) surgeChanges(from, to float64) bool {
	within := func(at float64) bool { return at > from && at < to }
	return slices.ContainsFunc(o.Surges, func(s Surge) bool { return within(s.At) || within(s.At+s.Duration) })
}

func (o *Options) checkSurges(span float64) error {
	for _, s := range o.Surges {
		if !(s.At >= 0 && s.At < span && s.Duration > 0 && s.Factor >= 1) {
			return badOption("a surge needs a factor of 1 or more, and a start within the traffic's %s",
				units.Duration(span))
		}
	}
	return nil
}

func (o Options) withDefaults() Options {
	o.Scale = cmp.Or(o.Scale, 1)
	o.Stretch = cmp.Or(o.Stretch, 1)
	o.Repeat = cmp.Or(o.Repeat, 1)
	o.Burstiness = cmp.Or(o.Burstiness, 1)
	return o
}

func (o Options) check() error {
	o = o.withDefaults()
	switch turns := o.Sessions.Turns; {
	case !(o.Scale > 0 && o.Stretch > 0 && o.Repeat > 0 && o.LengthSpread >= 0 && o.LengthSpread <= 10),
		o.Borrowed != nil && len(o.Borrowed) == 0:
		return badOption("scale, stretch and repeat must be above zero, the spread of lengths from 0 to 10, " +
			"and borrowed lengths not empty")
	case !(o.Burstiness >= 0.01 && o.Burstiness <= 10):
		return badOption("burstiness must be from 0.01 to 10")
	case !(slices.Min(o.Bursts[:]) >= 0 && slices.Max(o.Bursts[:]) <= 1):
		return badOption("the strengths of bursts must be from 0 to 1")
	case o.PrefixTokens < 0 || !(o.PrefixShare >= 0 && o.PrefixShare <= 1):
		return badOption("a prefix needs a length of zero or more, and a share from 0 to 1")
	case o.PrefixCount < 0 || o.PrefixCount > maxPrefixes || !(o.PrefixSkew >= 0):
		return badOption("there may be up to %d prefixes, with a skew of zero or more", maxPrefixes)
	case o.Sessions != Sessions{} && !(turns >= 1 && turns <= maxTurns && o.Sessions.Think >= 0):
		return badOption("a session needs 1 to %d turns, and a time to think of zero or more", maxTurns)
	case !o.Input.valid() || !o.Output.valid():
		return badOption("a length must be from 1 to %d tokens, with its mean between its min and max",
			ingest.MaxTokens)
	}
	return o.Reading.check()
}

func badOption(format string, args ...any) error {
	return diag.Errorf(diag.BadArgument, format, args...)
}
