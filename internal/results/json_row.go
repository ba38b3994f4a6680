package results

import (
	"math"
	"strings"

	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
)

// RowDocument is a row as JSON and CSV publish it.
type RowDocument struct {
	Workload string `json:"workload"`
	rowName
	Settings            map[string]any `json:"settings"`
	EffectivelyStatic   bool           `json:"effectively_static"`
	Reference           bool           `json:"reference"`
	MeetsSLO            bool           `json:"meets_slo"`
	Why                 optional       `json:"why_missed"`
	Remedies            []Remedy       `json:"remedies"`
	Attainment          float64        `json:"attainment"`
	WorstHourAttainment Figure         `json:"worst_hour_attainment"`
	Utilization         Figure         `json:"utilization"`
	Requests            requestsJSON   `json:"requests"`
	TTFT                latencyJSON    `json:"ttft_ms"`
	TPOT                latencyJSON    `json:"tpot_ms"`
	EndToEnd            latencyJSON    `json:"e2e_ms"`
	Replicas            replicasJSON   `json:"replicas"`
	PrefixHitRatio      Figure         `json:"prefix_hit_ratio"`
	GPUHours            gpuHoursJSON   `json:"gpu_hours"`
	SustainedRate       float64        `json:"sustained_tokens_per_second"`
	ColdStartSeconds    float64        `json:"cold_start_seconds"`
	ElasticityRatio     Figure         `json:"elasticity_ratio"`
	Verdict             optional       `json:"verdict"`
	Price               priceJSON      `json:"price"`
	Profile             profileJSON    `json:"profile"`
	Classes             []classJSON    `json:"classes"`
	Adapters            *AdapterUse    `json:"adapters"`
	Speculation         *Speculated    `json:"speculation"`
	Offload             *Offloaded     `json:"offload"`
	Constrained         *Constrained   `json:"constrained"`
	scalingStats
	Pools   []poolRowJSON `json:"pools"` // empty unless the engine is split
	Handoff *Handoff      `json:"handoff"`

	AnnualCost   finance.Cents            `json:"annual_cost"`
	Outlook      *Outlook                 `json:"outlook"`
	Confident    *bool                    `json:"reaches_confidence"` // nil without an outlook
	CostParts    map[string]finance.Cents `json:"annual_cost_parts"`
	FromBaseline finance.Cents            `json:"difference_from_baseline"`
	Extra        *finance.Cents           `json:"extra_cost"`
	Commitment   commitmentJSON           `json:"commitment"`
	UnitCosts    UnitCosts                `json:"unit_costs"`
}

// PartKey is the name of a bill's part in JSON and CSV.
func PartKey(part int) string { return strings.ReplaceAll(finance.PartNames[part], " ", "_") }

// Document returns the row as it is published.
func (r *Row) Document() RowDocument {
	run, e := r.Run, r.Engine
	elasticity, verdict := r.Elasticity()
	parts := map[string]finance.Cents{}
	for part, cents := range r.Bill.Parts {
		parts[PartKey(part)] = cents
	}
	return RowDocument{
		Workload: r.Workload.Name, rowName: *nameOf(r), Settings: r.Settings.Keys(),
		EffectivelyStatic: r.EffectivelyStatic(), Reference: r.Reference(), MeetsSLO: r.MeetsSLO, Why: optional(r.Why),
		Attainment: run.Requests.Attainment(), WorstHourAttainment: knownIf(run.WorstHour, run.HasWorstHour),
		Utilization: knownIf(r.Utilization()), Requests: r.requests(), Remedies: list(r.Remedies),
		TTFT: latencyOf(run.TTFT), TPOT: latencyOf(run.TPOT), EndToEnd: latencyOf(run.EndToEnd),
		Replicas: r.replicas(), PrefixHitRatio: Figure(r.Shares().PrefixHits), GPUHours: r.gpuHours(),
		SustainedRate: e.Capacity.TokenRate, ColdStartSeconds: r.ColdStart,
		ElasticityRatio: knownIf(elasticity, verdict != ""), Verdict: optional(verdict),
		Price: priceJSON{
			GPU: e.Profile.GPU, GPUs: e.Profile.GPUs, CommittedGPUs: r.committedGPUs(),
			OnDemand: e.Price.OnDemand, Reserved: positive(e.Price.Reserved), Spot: positive(e.Price.Spot),
		},
		Classes: r.classes(), Adapters: r.Adapters(),
		Profile: profileOf(e.Profile), scalingStats: r.scalingStats(),
		Pools: r.poolDocuments(), Handoff: r.Handoff(),
		Extra:       r.Extra,
		Speculation: r.Speculated(), Offload: r.Offloaded(), Constrained: r.Constrained(),
		AnnualCost: r.Bill.Annual, Outlook: r.Outlook, CostParts: parts, FromBaseline: r.FromBaseline().Exact(),
		Commitment: r.commitment(), UnitCosts: r.UnitCosts(), Confident: r.reaches(),
	}
}

// reaches is whether the row reaches the confidence, or nil if it was not tried on futures.
func (r *Row) reaches() *bool {
	if r.Outlook == nil {
		return nil
	}
	return new(r.Confident())
}

type rowName struct {
	Engine   string `json:"engine"`
	Strategy string `json:"strategy"`
}

func nameOf(r *Row) *rowName {
	if r == nil {
		return nil
	}
	return &rowName{Engine: r.Engine.Name, Strategy: r.Strategy.Name}
}

type priceJSON struct {
	GPU           string  `json:"gpu"`
	GPUs          int     `json:"gpus_per_replica"`
	OnDemand      float64 `json:"on_demand"`
	Reserved      Figure  `json:"reserved"`
	Spot          Figure  `json:"spot"`
	CommittedGPUs int     `json:"committed_gpus"`
}

// replayed is a count that an estimate does not have.
func replayed[T int | int64](r *Row, count T) Figure { return knownIf(float64(count), !r.Estimated) }

// outcomesJSON counts how the requests of a row or of a class ended.
type outcomesJSON struct {
	Offered    int64 `json:"offered"`
	Completed  int64 `json:"completed"`
	Failed     int64 `json:"failed"`
	TooLarge   int64 `json:"too_large"`
	TimedOut   int64 `json:"timed_out"`
	Killed     int64 `json:"killed"`
	Rejected   int64 `json:"rejected"`
	Overflowed int64 `json:"overflowed"`
}

func outcomesOf(n stats.Requests) outcomesJSON {
	return outcomesJSON{
		Offered: n.Offered, Completed: n.Completed, Failed: n.Failed(), TooLarge: n.TooLarge, TimedOut: n.TimedOut,
		Killed: n.Killed, Rejected: n.Rejected, Overflowed: n.Overflowed,
	}
}

type requestsJSON struct {
	outcomesJSON
	Retries        Figure `json:"retries"`
	KilledAttempts Figure `json:"killed_attempts"`
	ColdWaits      int64  `json:"waited_on_cold_start"`
	Preemptions    Figure `json:"preemptions"`
}

func (r *Row) requests() requestsJSON {
	n := r.Run.Requests
	return requestsJSON{
		outcomesJSON: outcomesOf(n), ColdWaits: n.ColdWaits,
		Retries: replayed(r, n.Retries), KilledAttempts: replayed(r, n.KilledAttempts),
		Preemptions: replayed(r, r.Run.Preemptions),
	}
}

type latencyJSON struct {
	Mean Figure `json:"mean"`
	P50  Figure `json:"p50"`
	P95  Figure `json:"p95"`
	P99  Figure `json:"p99"`
}

func latencyOf(l stats.Latency) latencyJSON {
	ms := func(seconds float64) Figure { return knownIf(math.Round(seconds*1e9)/1e6, l.Count > 0) }
	return latencyJSON{Mean: ms(l.Mean), P50: ms(l.P50), P95: ms(l.P95), P99: ms(l.P99)}
}

type replicasJSON struct {
	MeanReady    float64     `json:"mean_ready"`
	MaxReady     int         `json:"max_ready"`
	Starts       int         `json:"starts"`
	ScaledUpLife Figure      `json:"mean_scaled_up_life_seconds"`
	Reversals    int         `json:"reversals"`
	Overshoot    Figure      `json:"overshoot"`
	NeverServed  Figure      `json:"never_served"`
	LongestDrain float64     `json:"longest_drain_seconds"`
	PeakLoad     Figure      `json:"peak_requests_on_one"`
	WarmUp       *warmUpJSON `json:"warm_up"`
}

type warmUpJSON struct {
	Reached bool    `json:"reached"`
	Seconds float64 `json:"seconds"`
}

func (r *Row) replicas() replicasJSON {
	run := r.Run
	overshoot, ok := r.Overshoot()
	doc := replicasJSON{
		MeanReady: r.MeanReady(), MaxReady: run.MaxReady, Starts: run.Starts, Reversals: run.Reversals,
		ScaledUpLife: knownIf(run.ScaledUpLife, run.Starts > 0), Overshoot: knownIf(float64(overshoot), ok),
		NeverServed: replayed(r, run.NeverServed), LongestDrain: run.LongestDrain,
		PeakLoad: replayed(r, run.PeakReplicaLoad),
	}
	if run.WarmUp.Known {
		doc.WarmUp = &warmUpJSON{Reached: run.WarmUp.Reached, Seconds: run.WarmUp.Seconds}
	}
	return doc
}

type gpuHoursJSON struct {
	Billed   float64 `json:"billed"`
	Serving  float64 `json:"serving"`
	Idle     float64 `json:"idle"`
	Starting float64 `json:"starting"`
	Draining float64 `json:"draining"`
	Stranded float64 `json:"stranded"`
	Spot     float64 `json:"spot"`
	Standby  float64 `json:"standby"`
	Pending  float64 `json:"pending"`
}

func (r *Row) gpuHours() gpuHoursJSON {
	s, hours := r.Run.Seconds, r.GPUHours
	return gpuHoursJSON{
		Billed: hours(s.Billed), Serving: hours(s.Serving), Idle: hours(s.Idle),
		Starting: hours(s.Starting), Draining: hours(s.Draining), Stranded: hours(s.Stranded),
		Spot: hours(s.Spot), Standby: hours(s.Standby), Pending: hours(s.Pending),
	}
}

// scalingStats is how a fleet behaved, beyond what it cost.
type scalingStats struct {
	Goodput struct {
		Requests float64 `json:"requests_per_second"`
		Tokens   float64 `json:"output_tokens_per_second"`
	} `json:"goodput"`
	Wasted        tokensJSON      `json:"wasted_tokens"`
	Overflow      tokensJSON      `json:"overflow_tokens"`
	MeanWaitMS    Figure          `json:"mean_queue_wait_ms"`
	LongestOutage float64         `json:"longest_outage_seconds"`
	ShortShare    Figure          `json:"spike_short_share"`
	Spikes        []shortfallJSON `json:"spikes"`
	Nodes         nodesJSON       `json:"nodes"`
	Rollouts      *rolloutsJSON   `json:"rollouts"`
}

type tokensJSON struct {
	Input  Figure `json:"input"`
	Output Figure `json:"output"`
}

type shortfallJSON struct {
	Interval
	ShortShare float64 `json:"short_share"`
}

type nodesJSON struct {
	GPUs      int `json:"gpus"`
	Reclaimed int `json:"reclaimed"`
	Failed    int `json:"failed"`
}

type rolloutsJSON struct {
	PerYear   float64 `json:"per_year"`
	Replayed  int     `json:"replayed"`
	Seconds   Figure  `json:"seconds_each"`
	GPUHours  float64 `json:"gpu_hours_each"`
	SpareGPUs int     `json:"spare_gpus"`
}

func (r *Row) scalingStats() scalingStats {
	run := r.Run
	each, all := r.Shortfalls()
	s := scalingStats{
		Wasted:     tokensJSON{Input: replayed(r, run.Wasted.Input), Output: replayed(r, run.Wasted.Output)},
		Overflow:   tokensJSON{Input: Figure(run.Overflow.Input), Output: Figure(run.Overflow.Output)},
		MeanWaitMS: knownIf(run.MeanWait*1e3, run.TTFT.Count > 0), LongestOutage: r.LongestOutage(),
		ShortShare: knownIf(all, each != nil), Spikes: []shortfallJSON{},
		Nodes: nodesJSON{GPUs: r.lastPool().Run.Nodes.GPUs, Reclaimed: run.Nodes.Reclaimed, Failed: run.Nodes.Failed},
	}
	s.Goodput.Requests = float64(run.Requests.Offered-run.Requests.Missed) / run.Span
	s.Goodput.Tokens = float64(run.GoodTokens) / run.Span
	for i, share := range each {
		spike := r.Workload.Spikes[i]
		s.Spikes = append(s.Spikes, shortfallJSON{Interval: between(spike.Start, spike.End), ShortShare: share})
	}
	if cost := r.Rollouts; cost.PerYear > 0 {
		s.Rollouts = &rolloutsJSON{
			PerYear: cost.PerYear, Replayed: run.Rollouts.Begun, Seconds: knownIf(cost.Seconds, !cost.Stuck),
			GPUHours: cost.GPUHours, SpareGPUs: cost.SpareGPUs,
		}
	}
	return s
}
