package simcore

import (
	"errors"
	"slices"

	"github.com/surgeplan/surgeplan/internal/simcore/stats"
)

// FlowMode is what a gateway does while its pool is saturated.
type FlowMode int

// The modes. The last two are llm-d's router with its flow control off and on.
const (
	NoFlowControl FlowMode = iota
	Shed                   // reject the requests of a negative priority
	Hold                   // keep all requests, and later send them on by priority
)

// FlowControl protects a pool from more requests than it can take.
//
// A replica's saturation is the larger of its waiting requests over QueueDepth, and the share of its KV memory in use
// over KVShare. A pool's is the mean of its ready replicas', or 1 if it has none. It is saturated from 1 on.
type FlowControl struct {
	Mode       FlowMode
	QueueDepth int
	KVShare    float64

	// These apply under Hold. The requests of one priority are a band.
	MaxRequests int     // that a band holds; zero for no limit
	TTL         float64 // after which a held request is rejected; zero for no limit
	// MinCeiling is the saturation from which the lowest band is held. The highest is held from 1, and the others
	// from evenly spaced values between. Zero means 1.
	MinCeiling float64
}

// DefaultFlowControl returns llm-d's defaults, with no mode.
func DefaultFlowControl() FlowControl {
	return FlowControl{QueueDepth: 5, KVShare: 0.8, MaxRequests: 5000, TTL: 60}
}

func (f *FlowControl) check() error {
	inRange := f.QueueDepth > 0 && f.KVShare > 0 && f.MaxRequests >= 0 && noneNegative(f.TTL) && isShare(f.MinCeiling)
	if f.Mode != NoFlowControl && !inRange {
		return errors.New("sim: flow control needs thresholds above zero, and limits that are not negative")
	}
	return nil
}

func checkClasses(classes []stats.Class) error {
	impatient := func(c stats.Class) bool { return !(c.Timeout > 0) }
	if len(classes) > stats.MaxClasses || slices.ContainsFunc(classes, impatient) {
		return errors.New("sim: a pool has up to 256 classes, each with a timeout above zero")
	}
	return nil
}
