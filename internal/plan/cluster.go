package plan

import (
	"context"
	"maps"
	"slices"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/evaluate"
	"github.com/surgeplan/surgeplan/internal/quota"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/internal/workers"
)

// mostQuickWork is the plain requests that a quick plan still replays together. It takes a second or so.
const mostQuickWork = 1e6

// isLargeCluster reports a quota with so many workloads that their further searches would take most of a plan's time.
func (p *Plan) isLargeCluster() bool {
	const mostInFull = 5
	return len(p.Scenario.Quota) > 0 && len(p.Workloads) > mostInFull
}

// sharing is a plan's workloads on their way into a quota.
type sharing struct {
	*Plan
	*quota.Cluster
	options Options
	limits  quota.Limits
	rows    map[*quota.Option]*results.Row
}

// share runs the recommendations together under the scenario's quota, and retunes them if they do not fit.
// A workload with no recommendation takes its GPUs too, for the row that comes nearest.
func (p *Plan) share(ctx context.Context, o Options) (err error) {
	if len(p.Scenario.Quota) == 0 {
		return nil
	}
	ctx = workers.With(ctx, o.Jobs)
	s := &sharing{
		Plan: p, options: Options{Jobs: o.Jobs, Quick: o.Quick}, limits: p.Scenario.Quota,
		rows: map[*quota.Option]*results.Row{},
	}
	clock, work := evaluate.SharedClock(p.Scenario.Workloads), 0.0
	var first quota.Choice
	for _, w := range p.Workloads {
		first = append(first, s.optionOf(w.Rows[0]))
		work += p.candidates[w.Rows[0]].WorkOn(clock)
	}
	if o.Quick && work > mostQuickWork {
		p.Warn(diag.Warningf(diag.QuotaNotChecked, "The quota was not checked, since the workloads run together only "+
			"in an exact plan. These figures assume that each gets every GPU that it asks for."))
		return nil
	}
	if s.Cluster, err = quota.New(ctx, clock, first); err != nil {
		return err
	}
	own, err := s.Run(ctx, first, s.limits)
	if err != nil {
		return err
	}
	fit := own
	if !own.Holds() {
		if fit, err = s.retuneAll(ctx, own); err != nil {
			return err
		}
	}
	smallest, err := s.Smallest(ctx, fit, s.limits)
	if err == nil {
		p.SetCluster(s.result(own, fit, smallest))
	}
	return err
}

func (s *sharing) optionOf(r *results.Row) *quota.Option {
	o := s.option(r, s.candidates[r].Case)
	s.rows[o] = r
	return o
}

// option is a row as one of the cluster's options. Its own run saves a replay if that was on the same clock.
func (p *Plan) option(r *results.Row, c evaluate.Case) *quota.Option {
	o := &quota.Option{Case: c, Cost: r.Expected(), Doubtful: !r.Confident()}
	if !r.Estimated && o.Traffic.Fills(evaluate.SharedClock(p.Scenario.Workloads)) {
		o.Alone = r.Run
	}
	return o
}

// result takes the outcome of the workloads' own choices, and that of the choice to run.
func (s *sharing) result(own, fit *quota.Outcome, smallest quota.Limits) *results.Cluster {
	c := &results.Cluster{Start: s.Clock.Start, Span: s.Clock.Span}
	wanted := map[string]stats.GPUSteps{}
	for w, o := range fit.Choice {
		alone, run := own.Choice[w], fit.Runs[w]
		t := &results.Tenant{
			Row: s.rows[o], Own: s.rows[alone], Run: run, Alone: o.Alone, Use: o.Use(run),
			Waited: o.Waited(run), Suffers: fit.Suffers[w],
		}
		for _, gpu := range fit.Sharing {
			t.Preempted += gpu.Preempted[w]
		}
		for gpu, use := range alone.Use(alone.Alone) {
			wanted[gpu] = stats.SumSteps(wanted[gpu], use)
		}
		if own.Suffers[w] {
			c.WouldSuffer = append(c.WouldSuffer, t.Workload.Name)
		}
		c.Dated = c.Dated || t.Workload.Start.Equal(c.Start)
		c.Tenants = append(c.Tenants, t)
	}
	gpus := slices.Concat(slices.Collect(maps.Keys(fit.Sharing)), slices.Collect(maps.Keys(s.limits)))
	slices.Sort(gpus)
	for _, gpu := range slices.Compact(gpus) {
		held := fit.Sharing[gpu].Held
		c.Types = append(c.Types, results.ClusterGPU{
			GPU: gpu, Quota: s.limits[gpu], Smallest: smallest[gpu], Peak: held.Peak(), Held: held, Wanted: wanted[gpu],
		})
	}
	return c
}
