package robust

import "context"

// FewestReplicas returns the smallest static fleet that meets the SLO on the trace, for a candidate that has been tuned
// and is an autoscaler. No strategy can do with a lower peak.
func (c *Candidate) FewestReplicas(ctx context.Context) (int, error) {
	found, err := c.sharedFleet(ctx)
	return found.replicas, err
}
