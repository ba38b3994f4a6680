package scenario

import (
	"cmp"
	"slices"

	"github.com/surgeplan/surgeplan/model"
)

// Change is a what-if. It gets a shallow copy of a Spec, and copies whatever else it changes.
type Change func(*Spec) error

// With returns a copy with the changes made in order. It opens no file.
// It fails on a name that the scenario lacks, and on traffic that is scaled to nothing or to too much.
func (s *Spec) With(changes ...Change) (*Spec, error) {
	varied := new(*s)
	for _, change := range changes {
		if err := change(varied); err != nil {
			return nil, err
		}
	}
	// Traffic is drawn once, after the last change, and only for the workloads that are left.
	for _, w := range varied.Workloads {
		if w.Trace != nil {
			continue
		}
		if err := w.Draw(varied.Seed, nil); err != nil {
			return nil, err
		}
	}
	return varied, nil
}

// Choice names a part of a scenario. An empty name matches any.
type Choice struct{ Workload, Engine, Strategy string }

// Only keeps what was chosen. The baseline may not be among that, so it becomes the default one.
// The quota is for all the workloads together, so it no longer applies.
func Only(c Choice) Change {
	return func(s *Spec) error {
		if c != (Choice{}) {
			s.Baseline = Baseline{}
			s.Quota = nil
		}
		err := cmp.Or(
			keepNamed(&s.Workloads, "workload", c.Workload),
			keepNamed(&s.Engines, "engine", c.Engine),
			keepNamed(&s.Strategies, "strategy", c.Strategy),
		)
		if err != nil {
			return err
		}
		return s.keepBound(c)
	}
}

// KeepStrategies leaves out the strategies that fail a test.
func KeepStrategies(keep func(*Strategy) bool) Change {
	return func(s *Spec) error {
		s.Strategies = slices.DeleteFunc(slices.Clone(s.Strategies), func(s *Strategy) bool { return !keep(s) })
		return nil
	}
}

// WithoutReferences leaves out the strategies that nobody could run, unless there are no others.
func WithoutReferences() Change {
	runnable := func(s *Strategy) bool { return !s.Traits().Reference }
	return func(s *Spec) error {
		if !slices.ContainsFunc(s.Strategies, runnable) {
			return nil
		}
		return KeepStrategies(runnable)(s)
	}
}

// ChangeStrategies edits a shallow copy of each strategy.
func ChangeStrategies(edit func(*Strategy)) Change {
	return func(s *Spec) error {
		s.Strategies = editCopies(s.Strategies, edit)
		return nil
	}
}

// WithoutMargin tunes for the traffic as it is.
func WithoutMargin() Change {
	return func(s *Spec) error {
		s.Margin = 0
		return nil
	}
}

// WithConfidence asks for another share of futures, or at zero for none.
func WithConfidence(confidence float64) Change {
	return func(s *Spec) error {
		s.Confidence = confidence
		return nil
	}
}

// During keeps the traffic from one time up to another. It must be the only such change.
func During(from, to float64) Change {
	return func(s *Spec) error {
		s.Workloads = editCopies(s.Workloads, func(w *Workload) {
			w.Start = w.Run().At(from)
			w.Traffic.from, w.Traffic.to = from, to
			w.Trace = nil // for With to draw again
		})
		return nil
	}
}

// Reseed adds to the seed, and so draws other traffic of the same kind.
func Reseed(offset uint64) Change {
	return func(s *Spec) error {
		s.Seed += offset
		return changeTraffic(func(*Traffic) {})(s)
	}
}

// ScaleTraffic multiplies the volume of every workload.
func ScaleTraffic(factor float64) Change {
	return changeTraffic(func(t *Traffic) { t.volumeFactor = cmp.Or(t.volumeFactor, 1) * factor })
}

// ScaleOutputs multiplies the length of every output.
func ScaleOutputs(factor float64) Change {
	return changeTraffic(func(t *Traffic) { t.outputFactor = cmp.Or(t.outputFactor, 1) * factor })
}

// ScalePrices multiplies the price of every GPU, except for those that are already paid for.
func ScalePrices(factor float64) Change {
	engines := changeEngines(func(e *Engine) {
		e.Price.OnDemand *= factor
		e.Price.Reserved *= factor
		e.Price.Spot *= factor
	})
	return func(s *Spec) error {
		s.Offers = slices.Clone(s.Offers)
		for i := range s.Offers {
			s.Offers[i].Price *= factor
		}
		return engines(s)
	}
}

// ScaleStepTimes makes every engine slower by a factor.
func ScaleStepTimes(factor float64) Change {
	return changeProfiles(func(p *model.Profile) { p.Step = p.Step.Slowed(factor) })
}

// ScaleColdStarts multiplies every phase of every cold start.
func ScaleColdStarts(factor float64) Change {
	return changeProfiles(func(p *model.Profile) {
		for _, phase := range p.ColdStart.Phases() {
			*phase.Seconds *= factor
		}
	})
}

// WithoutPhase makes one phase of every cold start take no time.
func WithoutPhase(name string) Change {
	return changeProfiles(func(p *model.Profile) {
		for _, phase := range p.ColdStart.Phases() {
			if phase.Name == name {
				*phase.Seconds = 0
			}
		}
	})
}

func changeTraffic(edit func(*Traffic)) Change {
	return func(s *Spec) error {
		s.Workloads = editCopies(s.Workloads, func(w *Workload) {
			edit(&w.Traffic)
			w.Trace = nil // for With to draw again
		})
		return nil
	}
}

func changeEngines(edit func(*Engine)) Change {
	return func(s *Spec) error {
		s.Engines = editCopies(s.Engines, func(e *Engine) { *e = *e.Edited(edit) })
		return nil
	}
}

func changeProfiles(edit func(*model.Profile)) Change {
	return changeEngines(func(e *Engine) {
		e.Profile = new(*e.Profile)
		edit(e.Profile)
	})
}

func editCopies[T any](all []*T, edit func(*T)) []*T {
	copies := make([]*T, len(all))
	for i, one := range all {
		copies[i] = new(*one)
		edit(copies[i])
	}
	return copies
}
