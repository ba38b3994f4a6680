package robust

import (
	"github.com/surgeplan/surgeplan/internal/evaluate"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/strategy"
	"github.com/surgeplan/surgeplan/internal/units"
)

// The replays that tuning on the trace usually takes: of a static fleet, and of an autoscaler with and without
// a screen.
const (
	staticReplays   = 3
	screenedReplays = 6
	searchReplays   = 50
	pairReplays     = 12 // of two static pools
)

// The whole futures that a candidate usually runs, at a confidence of 0.9: in its outlook, and to tune a static fleet
// or an autoscaler. Where they are estimated, checkedFutures are replayed as well.
const (
	outlookRuns, staticRuns, searchRuns = 60, 70, 380
	checkedFutures                      = 6
)

// stepWork is what a step of the fluid model takes, against a plain request of a replay.
const stepWork = 1.2

// ExpectedReplays returns about how long a strategy takes at a confidence, in exact replays of a workload.
func ExpectedReplays(s strategy.Settings, w *scenario.Workload, e *scenario.Engine, confidence float64) float64 {
	traits, span := s.Traits(), w.Trace.Span
	if confidence == 0 || traits.Reference {
		return replaysOnTrace(s, w, e)
	}
	runs := float64(outlookRuns)
	if s.Tunes() && traits.Static {
		runs += staticRuns
	} else if s.Tunes() {
		runs += searchRuns
	}
	if s.IsSplit() {
		runs += runs - outlookRuns // each pool has its search
	}
	share := min(1, units.Week/span) // of the trace that a future is as long as
	whole := ReplayWork(s, w)
	estimate := share * span / traits.StepSeconds
	switch replay := share * whole; {
	case evaluate.CanEstimate(s, w, e) && worthEstimating(replay, estimate):
		return 2 + checkedFutures*share + runs*stepWork*estimate/whole
	case replay > costlyReplay:
		return 2 + runs*share/3
	}
	return 2 + runs*share
}

// ReplayWork is what one replay takes, in plain requests.
func ReplayWork(s strategy.Settings, w *scenario.Workload) float64 {
	return s.RequestWork()*w.Trace.Size() + s.Traits().TickWork*w.Trace.Span
}

func replaysOnTrace(s strategy.Settings, w *scenario.Workload, e *scenario.Engine) float64 {
	switch {
	case !s.Tunes():
		return 1
	case s.IsSplit() && s.Traits().Static:
		return pairReplays
	case s.IsSplit():
		return 2 * searchReplays
	case s.Traits().Static:
		return staticReplays
	case evaluate.CanEstimate(s, w, e) && evaluate.FluidPays(s, w.Trace.Span, w.Trace.Size(), false):
		return screenedReplays
	}
	return searchReplays
}
