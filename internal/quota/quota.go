// Package quota runs several workloads on one clock and one pool of nodes, and fits them within a limit on GPUs.
package quota

import (
	"context"
	"math"

	"github.com/surgeplan/surgeplan/internal/evaluate"
	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/simcore/exact"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/internal/strategy/calendar"
	"github.com/surgeplan/surgeplan/internal/workers"
)

// Limits is the most GPUs of each type, in lower case. Other types have no limit.
type Limits map[string]int

// Option is one way to run a workload.
type Option struct {
	evaluate.Case // with nothing left to tune
	Cost          finance.Cents
	Doubtful      bool // it falls short of the confidence, so any other is preferred
	// Tailored is set if it was tuned for the limits that were given, so that under others it would not be on offer.
	Tailored bool
	// Alone is its exact run with no quota, on the cluster's clock. The cluster makes it if it is nil.
	Alone *stats.Result

	means map[string][]float64 // the GPUs of Alone in each bin, by type
}

// Choice is an option for each workload.
type Choice []*Option

// Cluster is the workloads that share the nodes. It is not safe for concurrent use.
type Cluster struct {
	Clock   calendar.Run
	options [][]*Option // by workload; the first is what it would choose alone
	runs    map[string]*groupRun
	// work is the plain requests that a search may replay, and still try every choice. It takes some seconds.
	work float64
}

const (
	searchWork  = 5e6
	mostChoices = 256
)

// New takes what each workload would choose alone.
func New(ctx context.Context, clock calendar.Run, first Choice) (*Cluster, error) {
	c := &Cluster{Clock: clock, runs: map[string]*groupRun{}, work: searchWork}
	for _, o := range first {
		c.options = append(c.options, []*Option{o})
	}
	return c, c.runAlone(ctx, first)
}

// Offer adds further options, by workload. One that misses the SLO on the cluster's clock is left out.
func (c *Cluster) Offer(ctx context.Context, options [][]*Option) error {
	var all []*Option
	for _, own := range options {
		all = append(all, own...)
	}
	if err := c.runAlone(ctx, all); err != nil {
		return err
	}
	for w, own := range options {
		for _, o := range own {
			if o.meetsAlone() || !c.options[w][0].meetsAlone() {
				c.options[w] = append(c.options[w], o)
			}
		}
	}
	return nil
}

func (c *Cluster) runAlone(ctx context.Context, options []*Option) error {
	return workers.Each(ctx, len(options), func(ctx context.Context, i int) (err error) {
		o := options[i]
		if o.Alone == nil {
			pool := o.PoolOn(c.Clock, nil)
			pool.Config.Watch = watch(ctx, nil)
			o.Alone, err = exact.Run(pool.Config, pool.Traffic, c.Clock.Span)
		}
		return err
	})
}

// First returns what the workloads would choose alone.
func (c *Cluster) First() (first Choice) {
	for _, own := range c.options {
		first = append(first, own[0])
	}
	return first
}

func (o *Option) meetsAlone() bool { return o.Alone.Meets(o.Traffic.SLO) }

// standard is the SLO. If the option misses that even alone, the quota is not to blame, and it is the same allowance
// below what the option attains alone.
func (o *Option) standard() stats.SLO {
	slo := o.Traffic.SLO
	if !o.meetsAlone() {
		slo.Attainment *= o.Alone.Requests.Attainment()
		slo.WorstHour *= o.Alone.WorstHour
	}
	return slo
}

// holdsIn reports whether a run of the option keeps its standard.
func (o *Option) holdsIn(run *stats.Result) bool {
	slo := o.standard()
	if o.meetsAlone() {
		return run.Meets(slo)
	}
	return slo.Allows(run.Requests.Missed, run.Requests.Offered) && slo.AllowsHour(run.WorstHour)
}

// Use returns the GPUs that the replicas of one of the option's runs held, by type.
func (o *Option) Use(run *stats.Result) map[string]stats.GPUSteps {
	use := map[string]stats.GPUSteps{}
	for _, pool := range o.PoolRuns(run) {
		use[pool.GPU] = stats.SumSteps(use[pool.GPU], pool.Use())
	}
	return use
}

// Waited is the GPU-seconds for which one of the option's runs had replicas pending.
func (o *Option) Waited(run *stats.Result) (gpuSeconds float64) {
	for _, pool := range o.PoolRuns(run) {
		gpuSeconds += pool.Seconds.Pending * float64(pool.ReplicaGPUs)
	}
	return gpuSeconds
}

// affordable is how many choices a search may replay.
func (c *Cluster) affordable() int {
	work := 0.0
	for _, o := range c.First() {
		work += o.WorkOn(c.Clock)
	}
	return int(math.Min(c.work/work, mostChoices))
}
