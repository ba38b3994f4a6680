package robust

import (
	"context"
	"math"
	"slices"
)

// FewestReplicas returns, for each pool, about the least that any strategy needs at its peak to meet the SLO on the
// trace. The candidate must be an autoscaler that has been tuned.
func (c *Candidate) FewestReplicas(ctx context.Context) ([]int, error) {
	if c.Env.Pools == nil {
		found, err := c.sharedFleet(ctx)
		return []int{found.replicas}, err
	}
	var fewest []int
	for _, env := range c.Env.Pools { // no search sizes one pool apart from the other
		fewest = append(fewest, int(math.Ceil(slices.Max(env.Demand))))
	}
	return fewest, nil
}
