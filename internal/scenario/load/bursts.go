package load

import (
	"github.com/surgeplan/surgeplan/internal/bursts"
	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/input/tomlfile"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/traces"
)

// A sample of bursts needs this many requests over this many seconds, with times at least this fine.
const (
	fewestSampled  = 200
	shortestSample = 2 * units.Minute
	coarsestSample = 5
)

// readBursts reads a part's bursts_from. It returns what sets the part's bursts once its other files are open.
func (r *reader) readBursts(t *tomlfile.Table) func(*scenario.Part, traces.Options) error {
	written := t.String("bursts_from", "")
	if written != "" && t.Has("burstiness") {
		t.Fail("bursts_from", "and burstiness both say how requests arrive; keep one")
	}
	return func(part *scenario.Part, o traces.Options) error {
		if t.Has("burstiness") || t.Has("generate") && written == "" {
			return nil
		}
		trace, err := part.Shape(traces.Options{Reading: o.Reading, Stretch: o.Stretch}) // a scale could take a pass
		switch {
		case err != nil:
			return part.Position(part.Key).Locate(err)
		case !t.Has("generate") && !scenario.HidesBursts(trace):
			if written != "" {
				r.Warnings.AddOnce(t.Position("bursts_from").Warningf(diag.UnusedOption,
					"The traffic shows its own bursts, so %s is not used.",
					diag.Either("bursts_from", "the short log")))
			}
		case written != "":
			part.Bursts.Spectrum, err = r.files.bursts(r.files.resolve(written))
		default:
			r.assumeBursts(part)
		}
		return t.Position("bursts_from").Locate(err)
	}
}

// assumeBursts is for a series that says nothing of its bursts.
func (r *reader) assumeBursts(part *scenario.Part) {
	const key, change = "workload.bursts_from", "put bursts within the series' rows"
	if part.LengthsFrom != nil {
		if learnt, err := learnBursts("", part.LengthsFrom); err == nil {
			why := "The requests within a series' row arrive as those of that log do."
			if r.assumeSinceV2(key, "the log that gives the lengths", why, change) {
				part.Bursts.Spectrum = learnt
			}
			return
		}
	}
	why := "A series hides the bursts within its rows. They are drawn from between Azure's 2023 conversation and " +
		"code logs, by how much the rows differ. An hour of your own request log would settle it."
	part.Bursts.Unknown = r.assumeSinceV2(key, "the range of real logs", why, change)
}

func (f *files) bursts(path string) (bursts.Spectrum, error) {
	return once(f, "bursts of "+path, func() (bursts.Spectrum, error) {
		log, err := f.trace([]string{path}, traces.Options{})
		if err == nil {
			log, err = log.Reshape(traces.Options{}) // a workload may have opened it with a scale
		}
		if err != nil {
			return bursts.Spectrum{}, err
		}
		return learnBursts(path, log)
	})
}

func learnBursts(path string, log *traces.Trace) (bursts.Spectrum, error) {
	const fix = "name a log of about an hour, with one row for each request"
	var err error
	switch at := diag.At(path, 0); {
	case log.Levels() != nil:
		err = at.Errorf(diag.BadFile, "is a series, which shows no bursts; %s", fix)
	case log.Step > coarsestSample:
		err = at.Errorf(diag.BadFile, "has times rounded to %s, which hides its bursts; %s",
			units.Duration(log.Step), fix)
	case log.Size() < fewestSampled || log.Span < shortestSample:
		err = at.Errorf(diag.BadFile, "has %s over %s, and it takes %d over %s to show bursts; %s",
			units.Plural(int(log.Size()), "request"), units.Duration(log.Span),
			fewestSampled, units.Duration(shortestSample), fix)
	default:
		return bursts.Learn(log)
	}
	return bursts.Spectrum{}, err
}
