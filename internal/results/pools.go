package results

import (
	"fmt"

	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/serving"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/units"
)

// Pools returns a split row's prefill and decode pool as rows of their own, or nil if it is not split.
// Each has its own engine, settings and replicas, and the whole row's requests and verdict. Its Bill is only a sum.
func (r *Row) Pools() (pools []*Row) {
	if r.Engine.Split == nil {
		return nil
	}
	given, settings, costs := r.Strategy.ForSplit().Pools(), r.Settings.Pools(), r.poolCosts()
	for i, e := range r.Engine.Pools() {
		own := *r
		own.Role, own.Run, own.Settings = simcore.Roles[i], r.Run.Split.Pools[i], settings[i]
		own.Strategy = &scenario.Strategy{Name: r.Strategy.Name, Settings: given[i]}
		own.ColdStart = r.Settings.Fleet.Provisioned(e.Provisioning).Cluster.Typical(e.Profile.ColdStart)
		own.Engine = new(*r.Engine)
		own.Engine.Engine, own.Engine.Capacity, own.Engine.ColdStart = e, r.Engine.Capacity.Pools[i], own.ColdStart
		own.Bill = finance.Bill{Annual: costs[i]}
		pools = append(pools, &own)
	}
	return pools
}

// EachPool is Pools, or the row itself if it is not split.
func (r *Row) EachPool() []*Row {
	if pools := r.Pools(); pools != nil {
		return pools
	}
	return []*Row{r}
}

// lastPool is the row itself, or its decode pool: the one that its own engine's profile and price are of.
func (r *Row) lastPool() *Row {
	pools := r.EachPool()
	return pools[len(pools)-1]
}

// committedGPUs counts only those of that pool's type.
func (r *Row) committedGPUs() int {
	types := r.ByGPU()
	return types[len(types)-1].Bill.Commitment.GPUs
}

// ByGPU returns a row for each type of GPU that the row uses, with that type's engine, price, run and bill.
func (r *Row) ByGPU() []*Row {
	if r.Bill.ByGPU == nil {
		return []*Row{r}
	}
	pools := r.Pools()
	for i, pool := range pools {
		pool.Bill = r.Bill.ByGPU[i]
	}
	return pools
}

// poolCosts divides a split row's bill. On one type of GPU the pools share a commitment, so it goes by GPU-hours.
// The decode pool has what is paid whatever the traffic.
func (r *Row) poolCosts() [2]finance.Cents {
	var prefill finance.Cents
	if r.Bill.ByGPU != nil {
		prefill = r.Bill.ByGPU[0].Annual
	} else if all := r.Run.Seconds.Billed; all > 0 && r.Bill.Annual > 0 {
		share := 1 - r.Run.Split.Pools[1].Seconds.Billed/all
		prefill = finance.FromDollars(share * (r.Bill.Annual - r.Bill.Certain()).Dollars())
	}
	return [2]finance.Cents{prefill, r.Bill.Annual - prefill}
}

// poolCircumstance is circumstance for a split row: a pool at its max, or else how busy each pool is.
func (r *Row) poolCircumstance() string {
	var shares []any
	for _, pool := range r.Pools() {
		if pool.HeldToMax() {
			return fmt.Sprintf(" Its %s pool is held to max = %d.", pool.Role, pool.Settings.Max)
		}
		if share, known := pool.Utilization(); known {
			shares = append(shares, units.Share(share))
		}
	}
	if len(shares) < 2 {
		return ""
	}
	return fmt.Sprintf(" On average its prefill pool runs at %s of its sustained rate, and its decode pool at %s.",
		shares...)
}

// SpeedError is how far the engine's speed may be off, as a share: in its less certain pool, if it has two.
func (e *Engine) SpeedError() (worst float64) {
	for _, pool := range e.Pools() {
		worst = max(worst, SpeedError(pool.Profile))
	}
	return worst
}

// HourlyPrice is what the GPUs that sustain the engine's Capacity cost on demand.
func (e *Engine) HourlyPrice() float64 {
	if e.Split == nil || e.Capacity.TokenRate == 0 {
		return e.Engine.HourlyPrice()
	}
	price := 0.0
	for i, pool := range e.Pools() {
		price += pool.HourlyPrice() * e.Capacity.TokenRate / e.Capacity.Pools[i].TokenRate
	}
	return price
}

// Handoff is what passed between the pools of a split row. A mean over nothing is NaN.
type Handoff struct {
	Style           string  `json:"style"`
	SplitShare      Figure  `json:"split_share"`
	TokensPerSecond float64 `json:"tokens_per_second"`
	MeanTransferMS  Figure  `json:"mean_transfer_ms"`
	MeanBlockedMS   Figure  `json:"mean_blocked_ms"`
	// LinkLoad is the tokens that a ready prefill replica sends a second, over what its link can move.
	LinkLoad Figure `json:"link_load"`
}

// Handoff returns nil for a row that is not split.
func (r *Row) Handoff() *Handoff {
	if r.Engine.Split == nil {
		return nil
	}
	n, rule := r.Run.Split.Handoffs, r.Engine.Split.Handoff
	style := "vllm"
	if rule.Protocol == serving.Push {
		style = "sglang"
	}
	eachMS := func(seconds float64) Figure { return Figure(units.Round(1000*seconds/float64(n.Transfers), 9)) }
	return &Handoff{
		Style: style, SplitShare: Figure(ratio(n.Split, n.Split+n.Local)), TokensPerSecond: rule.TokensPerSecond,
		MeanTransferMS: eachMS(n.Seconds), MeanBlockedMS: eachMS(n.Blocked),
		LinkLoad: Figure(float64(n.Tokens) / r.Run.Split.Pools[0].Seconds.Ready() / rule.TokensPerSecond),
	}
}

// poolRowJSON is one pool of a split row.
type poolRowJSON struct {
	Role             string        `json:"role"`
	GPU              string        `json:"gpu"`
	GPUs             int           `json:"gpus_per_replica"`
	MeanReady        float64       `json:"mean_ready"`
	MaxReady         int           `json:"max_ready"`
	Starts           int           `json:"starts"`
	GPUHours         float64       `json:"gpu_hours"`
	GPUHourParts     gpuHoursJSON  `json:"gpu_hour_parts"`
	Utilization      Figure        `json:"utilization"`
	SustainedRate    float64       `json:"sustained_requests_per_second"`
	ColdStartSeconds float64       `json:"cold_start_seconds"`
	OnDemand         float64       `json:"on_demand"`
	AnnualCost       finance.Cents `json:"annual_cost"`
	// Commitment is nil where the pools share one, on one type of GPU.
	Commitment *commitmentJSON `json:"commitment"`
	Profile    profileJSON     `json:"profile"`
}

func (r *Row) poolDocuments() []poolRowJSON {
	all := []poolRowJSON{}
	for i, pool := range r.Pools() {
		e, hours := pool.Engine, pool.gpuHours()
		doc := poolRowJSON{
			Role: pool.Role.String(), GPU: e.Profile.GPU, GPUs: e.Profile.GPUs,
			MeanReady: pool.MeanReady(), MaxReady: pool.Run.MaxReady, Starts: pool.Run.Starts,
			GPUHours: hours.Billed, GPUHourParts: hours, Utilization: knownIf(pool.Utilization()),
			SustainedRate: e.Capacity.RequestRate, ColdStartSeconds: pool.ColdStart,
			OnDemand: e.Price.OnDemand, AnnualCost: pool.Bill.Annual, Profile: profileOf(e.Profile),
		}
		if r.Bill.ByGPU != nil {
			doc.Commitment = new(commitmentOf(r.Bill.ByGPU[i].Commitment, e.Price))
		}
		all = append(all, doc)
	}
	return all
}

// commitment adds up those on two types of GPU, which have no one threshold.
func (r *Row) commitment() commitmentJSON {
	doc := commitmentOf(r.Bill.Commitment, r.Engine.Price)
	if r.Bill.ByGPU == nil {
		return doc
	}
	var cost, onDemand float64
	for _, own := range r.ByGPU() {
		c, price := own.Bill.Commitment, own.Engine.Price
		cost += c.Cost(price)
		onDemand += (c.ReservedHours + c.OnDemandHours) * price.OnDemand
	}
	doc.SavingsRate, doc.ThresholdHours = Figure(1-cost/onDemand), knownIf(0, false)
	return doc
}
