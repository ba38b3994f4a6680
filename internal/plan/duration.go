package plan

import (
	"errors"
	"time"

	"github.com/surgeplan/surgeplan/internal/robust"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/simcore/exact"
	"github.com/surgeplan/surgeplan/internal/strategy"
)

// minTimed is the requests to replay below which a plan is not worth timing ahead.
const minTimed = 60e6

// Duration returns about how many seconds some exact plans will take on some cores, from the pace of a short replay
// of each workload. It returns zero for work that is sure to be short.
func Duration(s *scenario.Spec, plans, cores int) (seconds float64) {
	total, longest := 0.0, 0.0
	for _, w := range s.Workloads {
		work, serial := expectedWork(s, w)
		work *= float64(plans)
		if work >= minTimed/float64(len(s.Workloads)) {
			secondsPerWork(s, w) // the first replay of a process takes twice as long as later ones
			pace := secondsPerWork(s, w)
			total += work * pace
			longest = max(longest, serial*pace)
		}
	}
	return max(longest, total/float64(max(1, cores)))
}

// expectedWork returns what a workload's plan takes in plain requests, and the longest part that has only one core.
func expectedWork(s *scenario.Spec, w *scenario.Workload) (work, serial float64) {
	var longestRow, oneReplay float64
	for _, given := range s.Strategies {
		for _, e := range s.EnginesFor(w) {
			settings := given.Settings
			if e.Split != nil {
				settings = settings.ForSplit()
			}
			replay := robust.ReplayWork(settings, w)
			row := replay * robust.ExpectedReplays(settings, w, e, s.Confidence)
			work += row
			if row > longestRow {
				longestRow, oneReplay = row, replay
			}
		}
	}
	if longestRow > oneReplay {
		work += oneReplay * float64(s.Stress.Seeds+len(s.Stress.Growth))
	}
	if s.Confidence == 0 {
		return work, longestRow
	}
	// The recommendation is tuned again, each time in about this share of its first time.
	const safety, bursts, holdout = 0.4, 1, 1
	work += safety * longestRow
	if w.Traffic.GuessesBursts() {
		work += bursts * longestRow
	}
	if w.Trace.Span >= shortestHistory {
		work += holdout * longestRow * min(1, longestTuned/w.Trace.Span)
	}
	return work, 2 * oneReplay
}

// secondsPerWork times the start of a replay under a plain autoscaler.
func secondsPerWork(s *scenario.Spec, w *scenario.Workload) float64 {
	const enough = 200_000
	work, began := 0.0, time.Now()
	tickWork := strategy.New(strategy.HPA, s.Fleet).Traits().TickWork
	_, _ = exact.Run(simcore.Config{
		Profile:  s.EnginesFor(w)[0].Profile,
		Strategy: simcore.HPA{Target: 32, Min: 1, Max: strategy.DefaultMax, ScaleDownWindow: 300},
		Initial:  8,
		Router:   s.Fleet.Router,
		SLO:      w.SLO,
		Watch: func(p simcore.Progress) error {
			work = float64(p.Offered) + tickWork*p.Now
			if work >= enough {
				return errors.New("timed")
			}
			return nil
		},
	}, w.Trace, w.Trace.Span)

	return time.Since(began).Seconds() / max(1, work)
}
