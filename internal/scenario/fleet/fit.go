package fleet

import (
	"math"

	"github.com/surgeplan/surgeplan/internal/units"
)

// The bounds of a fitted grace period, in seconds.
const (
	MinGrace = 30                // a pod's default terminationGracePeriodSeconds
	MaxGrace = 10 * units.Minute // Cluster Autoscaler's default --max-graceful-termination-sec
)

// For returns the fleet with what it leaves to an engine filled in: the engine's time to provision a node, and the
// time that its longest request takes. A fleet that leaves nothing is returned as it is.
func (f *Fleet) For(provisioning float64, longestRequest func() float64) *Fleet {
	if !f.FitGrace && !f.EngineProvisioning {
		return f
	}
	own := new(*f)
	own.EngineProvisioning = false
	own.FitGrace = false
	if f.EngineProvisioning {
		own.Cluster.Nodes.Provisioning = provisioning
		own.tookProvisioning = true
	}
	if f.FitGrace {
		// A round figure is one that people would write, and it seldom changes with the seed.
		rounded := math.Ceil(longestRequest()/MinGrace) * MinGrace
		own.Cluster.ScaleDown.HasGrace = true
		own.Cluster.ScaleDown.Grace = min(max(rounded, MinGrace), MaxGrace)
	}
	return own
}

// Provisioned returns a fleet that was made For one pool of a split engine, as it is for the other.
func (f *Fleet) Provisioned(provisioning float64) *Fleet {
	if !f.tookProvisioning || f.Cluster.Nodes.Provisioning == provisioning {
		return f
	}
	own := new(*f)
	own.Cluster.Nodes.Provisioning = provisioning
	return own
}
