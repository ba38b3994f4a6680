package evaluate

import (
	"context"
	"errors"
	"reflect"

	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/simcore/exact"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/internal/strategy"
	"github.com/surgeplan/surgeplan/traces"
)

// replay is a run that was made before it was asked for.
type replay struct {
	config simcore.Config // with no Watch
	result *stats.Result
}

var errPastOpening = errors.New("the opening has been read")

// IsOneReplay reports that a scenario has one row, whose settings are given and need no look at the traffic to come.
func IsOneReplay(s *scenario.Spec) bool {
	if len(s.Workloads) != 1 || len(s.Engines) != 1 || len(s.Strategies) != 1 {
		return false
	}
	only := s.Strategies[0].Settings
	if s.Engines[0].Split != nil {
		only = only.ForSplit()
	}
	return !only.Tunes() && !only.Traits().Reference
}

// ReadInReplay is ReadTraffic and Measure for a scenario that [IsOneReplay]. It reads the traffic while it replays it,
// so that the requests are drawn once. The row's full run then takes that replay, if it asks for the very same one.
// progress, which may be nil, is told the share done.
func ReadInReplay(ctx context.Context, s *scenario.Spec, progress func(done float64)) (*Traffic, *Engine, error) {
	t := &Traffic{Workload: s.Workloads[0], Seed: s.Seed}
	if err := t.sample(t.Trace); err != nil {
		return nil, nil, err
	}
	e, err := Measure(s.Engines[0], t, s.Fleet)
	if err != nil {
		return nil, nil, err
	}
	config, err := t.openingConfig(e, s.Strategies[0].Settings)
	if err != nil {
		return nil, nil, err
	}
	watched := config
	watched.Watch = func(p simcore.Progress) error {
		if progress != nil {
			progress(p.Now / t.Trace.Span)
		}
		return ctx.Err()
	}
	result, err := exact.Run(watched, t.counted(t.Trace), t.Trace.Span)
	if err != nil {
		return nil, nil, err
	}
	t.replayed.Store(&replay{config: config, result: result})
	return t, e, watched.Watch(simcore.Progress{Now: t.Trace.Span})
}

// openingConfig reads only the first minutes, which set the initial replicas, and returns the settings of a full run.
func (t *Traffic) openingConfig(e *Engine, s strategy.Settings) (simcore.Config, error) {
	err := t.counted(t.Trace).Each(func(batch []traces.Request) error {
		if len(batch) > 0 && batch[len(batch)-1].At >= opening {
			return errPastOpening
		}
		return nil
	})
	if err != nil && !errors.Is(err, errPastOpening) {
		return simcore.Config{}, err
	}
	c := NewCase(e, t, s)
	c.Full = true
	return c.config(), nil
}

// takeReplay returns the replay that was made with some settings, at most once, or nil.
func (t *Traffic) takeReplay(config simcore.Config) *stats.Result {
	made := t.replayed.Load()
	config.Watch = nil
	if made == nil || !reflect.DeepEqual(made.config, config) || !t.replayed.CompareAndSwap(made, nil) {
		return nil
	}
	return made.result
}
