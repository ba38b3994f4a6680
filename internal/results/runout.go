package results

import (
	"math"
	"slices"

	"github.com/surgeplan/surgeplan/internal/finance"
)

// QuotaOutlook is how long one GPU type's quota lasts.
type QuotaOutlook struct {
	GPU   string      `json:"gpu"`
	Quota int         `json:"quota"`
	Cases []QuotaCase `json:"cases"` // by growth, rising
}

// QuotaCase is the quota that is needed at one rate of growth.
type QuotaCase struct {
	Growth float64 `json:"monthly_growth"`
	Needed []int   `json:"gpus_needed"` // by month
	// RunsOut is the first month that needs more than the quota. It is unknown if none within the horizon does.
	RunsOut Figure `json:"runs_out_in_month"`
}

// Most is the largest need of any month.
func (c QuotaCase) Most() int { return slices.Max(c.Needed) }

// At returns the case of one of the growths.
func (q QuotaOutlook) At(growth float64) QuotaCase {
	return q.Cases[slices.IndexFunc(q.Cases, func(c QuotaCase) bool { return c.Growth == growth })]
}

// busiestShare is the part of the time that stands for the peak. The one highest moment hangs too much on chance.
const busiestShare = 0.05

// quotaOutlook grows the smallest quota that holds today as the peak of the workloads' GPUs grows without one.
func (f *Forecast) quotaOutlook(unlimited *finance.Model, market finance.Market, quota, smallest int) QuotaOutlook {
	const rounding = 1e-9
	q := QuotaOutlook{GPU: market.GPU, Quota: quota}
	peakIn := func(month int, growth float64) float64 {
		return unlimited.CurveIn(month, growth, market.GPU).Busiest(busiestShare)
	}
	for _, growth := range slices.Compact([]float64{f.Growth.Low, f.Growth.Middle, f.Growth.High}) {
		c := QuotaCase{Growth: growth}
		for month := 1; month <= f.Horizon(); month++ {
			grown := peakIn(month, growth) / max(rounding, peakIn(1, growth))
			nodes := float64(smallest) * grown / float64(market.NodeGPUs)
			c.Needed = append(c.Needed, int(math.Ceil(nodes-rounding))*market.NodeGPUs)
		}
		c.Needed[0] = smallest
		c.RunsOut = positive(float64(1 + slices.IndexFunc(c.Needed, func(gpus int) bool { return gpus > quota })))
		q.Cases = append(q.Cases, c)
	}
	return q
}

// quotaOutlooks takes the levels as they would run with no quota.
func (p *Plan) quotaOutlooks(levels []Level) (all []QuotaOutlook) {
	if p.Cluster == nil {
		return nil
	}
	unlimited := modelOf(p.Scenario, levels)
	for _, g := range p.Cluster.Types {
		used := slices.IndexFunc(p.Budget.Pools, func(pool finance.GPUPool) bool { return pool.GPU == g.GPU })
		if g.Quota > 0 && used >= 0 {
			all = append(all, p.Forecast.quotaOutlook(unlimited, p.Forecast.Markets[used], g.Quota, g.Smallest))
		}
	}
	return all
}
