package plan

import (
	"context"
	"slices"

	"github.com/surgeplan/surgeplan/internal/evaluate"
	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/quota"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/workers"
)

// replayable is a row with what it takes to run it again beside other workloads.
type replayable struct {
	*results.Row
	option *quota.Option
}

func (p *Plan) replayable(r *results.Row) replayable {
	return replayable{r, p.option(r, p.candidates[r].Case)}
}

// planReplayable plans the one row of a changed scenario.
func (p *Plan) planReplayable(ctx context.Context, o Options, changes ...scenario.Change) (replayable, error) {
	own, err := runVaried(ctx, p.Scenario, o, changes...)
	if err != nil {
		return replayable{}, err
	}
	r := own.Workloads[0].Rows[0]
	return replayable{r, p.option(r, own.candidates[r].Case)}, nil
}

// lineup is the workloads that run together on one pool of nodes.
type lineup []replayable

// running returns what the workloads run under the quota, those with no recommendation included.
func (p *Plan) running() (all lineup) {
	for _, t := range p.Cluster.Tenants {
		r := p.replayable(t.Row)
		r.option.Alone = t.Alone
		all = append(all, r)
	}
	return all
}

func rowsOf(rows []replayable) (all []*results.Row) {
	for _, r := range rows {
		all = append(all, r.Row)
	}
	return all
}

func (l lineup) index(workload string) int {
	return slices.IndexFunc(l, func(r replayable) bool { return r.Workload.Name == workload })
}

func (l lineup) without(moved ...*results.Workload) lineup {
	return slices.DeleteFunc(slices.Clone(l), func(r replayable) bool {
		return slices.ContainsFunc(moved, func(w *results.Workload) bool { return w.Name == r.Workload.Name })
	})
}

// with puts a row in the place of its workload's.
func (l lineup) with(r replayable) lineup {
	changed := slices.Clone(l)
	changed[l.index(r.Workload.Name)] = r
	return changed
}

// pack replays a lineup within some limits, and names the workloads that miss their SLO for want of GPUs.
func (p *Plan) pack(ctx context.Context, l lineup, limits quota.Limits) (_ results.Packed, suffer []string, _ error) {
	var choice quota.Choice
	for _, r := range l {
		choice = append(choice, r.option)
	}
	cluster, err := quota.New(ctx, evaluate.SharedClock(p.Scenario.Workloads), choice)
	if err != nil {
		return nil, nil, err
	}
	outcome, err := cluster.Run(ctx, choice, limits)
	if err != nil {
		return nil, nil, err
	}
	runs := results.Packed{}
	for i, r := range l {
		runs[r.Workload.Name] = outcome.Runs[i]
		if outcome.Suffers[i] {
			suffer = append(suffer, r.Workload.Name)
		}
	}
	return runs, suffer, nil
}

// packLevels replays a lineup for each level of the forecast. Only the first, which is today's, has the limits.
func (p *Plan) packLevels(
	ctx context.Context, levels []lineup, today quota.Limits,
) (runs []results.Packed, suffer []string, err error) {
	runs = make([]results.Packed, len(levels))
	err = workers.Each(ctx, len(levels), func(ctx context.Context, level int) (err error) {
		if level == 0 {
			runs[level], suffer, err = p.pack(ctx, levels[level], today)
		} else {
			runs[level], _, err = p.pack(ctx, levels[level], nil)
		}
		return err
	})
	return runs, suffer, err
}

// packWithout replays the budget's levels without some workloads, whose nodes the others may keep.
// It returns nil if no nodes are shared.
func (p *Plan) packWithout(ctx context.Context, moved ...*results.Workload) ([]results.Packed, error) {
	if p.lineups == nil {
		return nil, nil
	}
	var levels []lineup
	for _, l := range p.lineups {
		levels = append(levels, l.without(moved...))
	}
	runs, _, err := p.packLevels(ctx, levels, p.Scenario.Quota)
	return runs, err
}

// packWith replays the budget's levels with another row for one workload at each. It returns nil if no nodes are
// shared. The rows fit unless they leave a workload short of GPUs that is not short today.
func (p *Plan) packWith(ctx context.Context, rows []replayable) (_ []results.Packed, fit bool, _ error) {
	if p.lineups == nil {
		return nil, true, nil
	}
	var levels []lineup
	for i, l := range p.lineups {
		levels = append(levels, l.with(rows[i]))
	}
	runs, suffer, err := p.packLevels(ctx, levels, p.Scenario.Quota)
	harmed := slices.ContainsFunc(p.Cluster.Tenants, func(t *results.Tenant) bool {
		return !t.Suffers && slices.Contains(suffer, t.Workload.Name)
	})
	return runs, !harmed, err
}

// hostedCost is what a row adds to the year of the other workloads at today's traffic.
type hostedCost func(replayable) (finance.Cents, error)

// hostedCostOf prices a workload's rows. No quota applies, since they may be for far more traffic than today's.
func (p *Plan) hostedCostOf(ctx context.Context, w *results.Workload) (hostedCost, error) {
	if p.lineups == nil {
		return func(r replayable) (finance.Cents, error) { return p.HostedCost(r.Row, nil, nil), nil }, nil
	}
	today := p.lineups[0]
	without, _, err := p.pack(ctx, today.without(w), nil)
	return func(r replayable) (finance.Cents, error) {
		with, _, err := p.pack(ctx, today.with(r), nil)
		return p.HostedCost(r.Row, with, without), err
	}, err
}
