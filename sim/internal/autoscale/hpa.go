// Package autoscale holds the control laws that size a fleet. Each is a
// deterministic state machine that sees only what a real controller would.
package autoscale

import (
	"math"
	"slices"
)

// Signals is what a controller sees when it wakes.
type Signals struct {
	Now         float64
	Replicas    int // asked for: starting or ready
	Concurrency int // requests running or waiting, fleet-wide
}

// Scaler decides the number of replicas, and names the time of its next decision.
// The first call is at time zero.
type Scaler interface {
	Decide(Signals) (replicas int, wake float64)
}

// Fixed always wants the same number of replicas.
type Fixed int

// Decide implements Scaler.
func (f Fixed) Decide(Signals) (replicas int, wake float64) { return int(f), math.Inf(1) }

// Kubernetes' defaults.
const (
	syncPeriod = 15.0
	tolerance  = 0.1
	upPods     = 4 // a period may add this many or double the fleet, whichever is more
)

// HPA is Kubernetes' HorizontalPodAutoscaler on an external metric with an
// AverageValue target, and a behavior block that sets only the scale-down window.
type HPA struct {
	Target     float64
	Min, Max   int
	DownWindow float64

	peaks []proposal // those that may yet be the window's highest, so falling
}

type proposal struct {
	at       float64
	replicas int
}

// Decide implements Scaler.
func (h *HPA) Decide(s Signals) (replicas int, wake float64) {
	current, wake := s.Replicas, s.Now+syncPeriod
	if s.Now == 0 {
		// There is no metric yet. The controller seeds its history with the count that it finds.
		replicas = min(max(current, h.Min), h.Max)
		h.peaks = append(h.peaks, proposal{0, replicas})
		return replicas, wake
	}
	wanted := propose(float64(s.Concurrency), h.Target, current)
	stable := min(max(current, wanted), h.highest(s.Now, wanted))
	// A policy's period excludes its oldest edge, so the last tick's change no longer counts.
	return min(max(min(stable, max(current+upPods, 2*current)), h.Min), h.Max), wake
}

// propose works in whole thousandths, as the controller does.
func propose(metric, target float64, current int) int {
	metric, target = math.Round(metric*1000), max(1, math.Round(target*1000))
	if ratio := metric / (target * float64(current)); ratio >= 1-tolerance && ratio <= 1+tolerance {
		return current
	}
	return int(math.Ceil(metric / target))
}

// highest records a proposal and returns the highest in the window, whose oldest edge is out.
func (h *HPA) highest(now float64, replicas int) int {
	h.peaks = slices.DeleteFunc(h.peaks, func(p proposal) bool { return p.replicas <= replicas || p.at <= now-h.DownWindow })
	h.peaks = append(h.peaks, proposal{now, replicas})
	return h.peaks[0].replicas
}
