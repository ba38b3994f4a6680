package cluster

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/simcore/event"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
)

// Site is all the clusters of one run, and the quota of each type of GPU.
type Site struct {
	clock  *event.Clock
	groups []group
	quotas map[string]*quota
}

// group is the nodes of one type of GPU that are rented alike.
type group struct {
	*Cluster
	gpu      string
	settings []any
}

// NewSite returns a site with no nodes.
func NewSite(clock *event.Clock) *Site { return &Site{clock: clock, quotas: map[string]*quota{}} }

// For returns the cluster that a pool is to join. Pools on one type of GPU share a cluster if they agree on Nodes, Spot
// and Failures. They may disagree only if they have a Share, and then have only its quota in common.
func (s *Site) For(config *simcore.Config) (*Cluster, error) {
	gpu, share := strings.ToLower(config.Profile.GPU), config.Cluster.Share
	nodes := config.Cluster.Nodes
	nodes.Provisioning = 0 // each pool waits for its own
	settings := []any{nodes, config.Cluster.Spot, config.Cluster.Failures, share != nil}
	if share != nil && nodes.Quota > 0 {
		settings = append(settings, share.Tenant) // a limit on nodes is then the tenant's own
	}
	for _, g := range s.groups {
		switch {
		case g.gpu != gpu:
		case reflect.DeepEqual(g.settings, settings):
			return g.Cluster, nil
		case share == nil || g.quota == nil:
			return nil, fmt.Errorf("sim: pools on %q GPUs share a cluster, "+
				"so need the same nodes, spot and failures", gpu)
		}
	}
	c := New(s.clock, &config.Cluster, config.Seed)
	s.groups = append(s.groups, group{Cluster: c, gpu: gpu, settings: settings})
	if share != nil {
		if s.quotas[gpu] == nil {
			s.quotas[gpu] = newQuota(s.clock, share.Quota[gpu])
		}
		c.quota = s.quotas[gpu]
		c.quota.clusters = append(c.quota.clusters, c)
	}
	return c, nil
}

// Close ends the run, and returns what each type of GPU was used for, in lower case.
func (s *Site) Close() (map[string]stats.ClusterUse, map[string]stats.Sharing) {
	uses, sharing := map[string]stats.ClusterUse{}, map[string]stats.Sharing{}
	for _, g := range s.groups {
		own, sum := g.Close(), uses[g.gpu]
		sum.GPUSeconds += own.GPUSeconds
		sum.PeakNodes += own.PeakNodes
		uses[g.gpu] = sum
	}
	for gpu, q := range s.quotas {
		sharing[gpu] = q.Sharing
	}
	return uses, sharing
}
