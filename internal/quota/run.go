package quota

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/simcore/exact"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/internal/workers"
)

// Outcome is a choice, replayed under some limits.
type Outcome struct {
	Choice  Choice
	Runs    []*stats.Result          // by workload
	Suffers []bool                   // likewise: it misses its SLO for want of GPUs
	Sharing map[string]stats.Sharing // by type of GPU; its tenants are the workloads
}

// Holds reports that no workload suffers.
func (o *Outcome) Holds() bool { return !slices.Contains(o.Suffers, true) }

// group is workloads that compete for GPUs, and the types that they use. Two groups have no type in common.
type group struct {
	workloads []int // the highest priority first, which is the order in which they take their first nodes
	gpus      []string
}

func groupsOf(choice Choice) (groups []group) {
	for w, o := range choice {
		own := group{workloads: []int{w}, gpus: slices.Collect(maps.Keys(o.Use(o.Alone)))}
		var apart []group
		for _, g := range groups {
			if slices.ContainsFunc(g.gpus, func(gpu string) bool { return slices.Contains(own.gpus, gpu) }) {
				own.workloads = append(own.workloads, g.workloads...)
				own.gpus = append(own.gpus, g.gpus...)
			} else {
				apart = append(apart, g)
			}
		}
		slices.Sort(own.gpus)
		own.gpus = slices.Compact(own.gpus)
		slices.SortFunc(own.workloads, func(a, b int) int {
			return cmp.Or(cmp.Compare(choice[b].Traffic.Priority, choice[a].Traffic.Priority), cmp.Compare(a, b))
		})
		groups = apart
		groups = append(groups, own)
	}
	return groups
}

// key names all that decides a group's run.
func (c *Cluster) key(g group, choice Choice, limits Limits) (key string) {
	for _, w := range g.workloads {
		key += fmt.Sprint(w, ":", slices.Index(c.options[w], choice[w]), " ")
	}
	for _, gpu := range g.gpus {
		key += fmt.Sprint(limits[gpu], " ")
	}
	return key
}

// groupRun is a replay of a group. One that was stopped, since a workload suffered, has no results.
type groupRun struct {
	*exact.Results
	suffers []bool
}

func (r *groupRun) holds() bool { return r.Results != nil && !slices.Contains(r.suffers, true) }

var errSuffers = errors.New("a workload can no longer meet its SLO")

// watch ends a run with its context, and once an option is sure to suffer, unless that is nil.
func watch(ctx context.Context, o *Option) func(simcore.Progress) error {
	if o == nil || o.Alone.Classes != nil {
		return func(simcore.Progress) error { return ctx.Err() }
	}
	slo := o.standard()
	return func(p simcore.Progress) error {
		if !slo.Allows(p.Missed, o.Alone.Requests.Offered) || !slo.AllowsHour(p.WorstHour) {
			return errSuffers
		}
		return ctx.Err()
	}
}

func (c *Cluster) replay(ctx context.Context, g group, choice Choice, limits Limits, mayStop bool) (*groupRun, error) {
	var pools []exact.Pool
	for _, w := range g.workloads {
		o := choice[w]
		pool := o.PoolOn(c.Clock, &simcore.Share{Quota: limits, Tenant: w, Priority: o.Traffic.Priority})
		pool.Config.Watch = watch(ctx, nil)
		if mayStop {
			pool.Config.Watch = watch(ctx, o)
		}
		pools = append(pools, pool)
	}
	results, err := exact.RunPools(pools, c.Clock.Span)
	if errors.Is(err, errSuffers) {
		return &groupRun{}, nil
	}
	if err != nil {
		return nil, err
	}
	run := &groupRun{Results: results}
	for i, w := range g.workloads {
		waited := choice[w].Waited(results.Pools[i]) > 0 && slices.ContainsFunc(g.gpus, limits.has)
		run.suffers = append(run.suffers, waited && !choice[w].holdsIn(results.Pools[i]))
	}
	return run, nil
}

func (l Limits) has(gpu string) bool { return l[gpu] > 0 }

// replayAll returns a run for each group. It makes only those that it has not made before.
func (c *Cluster) replayAll(ctx context.Context, choice Choice, limits Limits, mayStop bool) ([]*groupRun, error) {
	groups := groupsOf(choice)
	runs := make([]*groupRun, len(groups))
	err := workers.Each(ctx, len(groups), func(ctx context.Context, i int) (err error) {
		runs[i] = c.runs[c.key(groups[i], choice, limits)]
		if runs[i] == nil || runs[i].Results == nil && !mayStop {
			runs[i], err = c.replay(ctx, groups[i], choice, limits, mayStop)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	for i, g := range groups {
		c.runs[c.key(g, choice, limits)] = runs[i]
	}
	return runs, nil
}

// holds reports whether no workload suffers. It stops at the first that does.
func (c *Cluster) holds(ctx context.Context, choice Choice, limits Limits) (bool, error) {
	runs, err := c.replayAll(ctx, choice, limits, true)
	return err == nil && !slices.ContainsFunc(runs, func(r *groupRun) bool { return !r.holds() }), err
}

// Run replays a choice to its end.
func (c *Cluster) Run(ctx context.Context, choice Choice, limits Limits) (*Outcome, error) {
	runs, err := c.replayAll(ctx, choice, limits, false)
	if err != nil {
		return nil, err
	}
	o := &Outcome{
		Choice: choice, Runs: make([]*stats.Result, len(choice)), Suffers: make([]bool, len(choice)),
		Sharing: map[string]stats.Sharing{},
	}
	for i, g := range groupsOf(choice) {
		maps.Copy(o.Sharing, runs[i].Sharing)
		for place, w := range g.workloads {
			o.Runs[w], o.Suffers[w] = runs[i].Pools[place], runs[i].suffers[place]
		}
	}
	return o, nil
}
