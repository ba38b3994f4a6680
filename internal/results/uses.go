package results

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/internal/units"
)

// Future is a row's run on one of the futures of its outlook.
type Future struct {
	Run    *stats.Result
	From   float64       // where in the trace its calendar starts
	Speed  float64       // the draw of the engine's speed
	Factor float64       // turns the GPUs of an estimate into those of a replay
	Annual finance.Cents // with the row's own commitment
}

// billedFleets returns the GPUs of each type in one of the row's runs, which has some bill and is from some time.
func (r *Row) billedFleets(run *stats.Result, bill finance.Bill, start time.Time) (all []finance.BilledFleet) {
	bills, runs := bill.ByGPU, run.ByGPU()
	if bills == nil {
		bills = []finance.Bill{bill}
	}
	for i, own := range r.ByGPU() {
		bill, run := bills[i], runs[i]
		bill.RolloutHours = own.Bill.RolloutHours // the year's rollouts are the same in any run
		hours := own.GPUHours(run.Seconds.Billed-run.Seconds.Spot) * units.Year / run.Span
		all = append(all, finance.BilledFleet{Price: own.Engine.Price, Bill: bill, Fleet: finance.Fleet{
			GPU: strings.ToLower(own.Engine.Profile.GPU), Run: run, Start: start, Scale: 1,
			Hours: hours, SpotHours: bill.SpotHours, RolloutHours: bill.RolloutHours,
		}})
	}
	return all
}

// HoursOn is the year's GPU-hours of one type on the trace.
func (r *Row) HoursOn(gpu string) (hours float64) {
	for _, f := range r.alone().Alone {
		if f.GPU == gpu {
			hours += f.Hours + f.SpotHours
		}
	}
	return hours
}

// alone is the row as it runs without a quota.
func (r *Row) alone() finance.Deployment {
	fleets := r.billedFleets(r.Run, r.Bill, r.Workload.Run().Start)
	return finance.Deployment{Engine: r.Engine.Name, Bill: r.Bill, Alone: fleets}
}

func (r *Row) deployment() finance.Deployment {
	d := r.alone()
	if r.together != nil { // all such runs have one clock
		d.Together = r.billedFleets(r.together, finance.Annual(r.together, r.Terms, 0), time.Time{})
	}
	return d
}

// Running is a budget's row's GPUs of each type, as they run under any quota.
func (r *Row) Running() []finance.BilledFleet { return r.deployment().Running() }

// uses returns the row's runs for a budget, at some multiple of today's traffic. Only traces are run beside the other
// workloads, so every other run gains or loses the GPU-hours that the guide's trace did.
func (r *Row) uses(traffic float64, guide *Row) finance.Uses {
	own, base := r.deployment(), guide.deployment()
	gained := map[string]float64{} // by GPU, as a share of the row's own
	for _, f := range own.Alone {
		i := slices.IndexFunc(base.Together, func(other finance.BilledFleet) bool { return other.GPU == f.GPU })
		if i >= 0 && f.Hours > 0 {
			gained[f.GPU] = max(-1, (base.Together[i].Hours-base.Alone[i].Hours)/f.Hours)
		}
	}
	all := finance.Uses{Trace: finance.UseOf(own.Alone, 1, gained)}
	if own.Together != nil {
		all.Trace = finance.UseOf(own.Together, 1, nil)
	}
	all.Trace.Volume = traffic
	rate := func(run *stats.Result) float64 { return float64(run.Requests.Offered) / run.Span }
	for _, f := range r.Futures {
		fleets := r.billedFleets(f.Run, finance.Annual(f.Run, r.Terms, 0), r.Workload.Run().At(f.From))
		use := finance.UseOf(fleets, f.Factor, gained)
		use.Volume, use.Speed = traffic*rate(f.Run)/rate(r.Run), f.Speed
		use.Outside += rounding(f.Annual-r.Bill.Certain(), fleets, f.Factor)
		all.Futures = append(all.Futures, use)
	}
	return all
}

// rounding is the dollars by which a cost differs from that of some fleets without commitments, if rounding explains
// that. With it, the budget of one workload is that workload's cost to the cent.
func rounding(cost finance.Cents, fleets []finance.BilledFleet, factor float64) float64 {
	const most = 0.05
	gap := cost.Dollars()
	for _, f := range fleets {
		gap -= factor * (f.Hours*f.Price.OnDemand + f.Bill.ByPrice(f.Price).Uncommitted)
	}
	if math.Abs(gap) > most {
		return 0
	}
	return gap
}

// Level is a multiple of today's traffic that was simulated, with each recommendation tuned anew.
type Level struct {
	Traffic float64
	finance.Budget
	MeetsSLO bool
	Rows     []*Row
}

func newLevel(s *scenario.Spec, traffic float64, rows []*Row) Level {
	missed := slices.ContainsFunc(rows, func(r *Row) bool { return !r.MeetsSLO })
	return Level{Traffic: traffic, Budget: budgetOf(s, rows, (*Row).deployment), MeetsSLO: !missed, Rows: rows}
}

// guide is the nearest row of a workload that ran beside the others: the level's own, or else today's.
func (l Level) guide(workload int, today Level) *Row {
	if l.Rows[workload].together != nil {
		return l.Rows[workload]
	}
	return today.Rows[workload]
}

func rising(levels []Level) []Level {
	return slices.SortedFunc(slices.Values(levels), func(a, b Level) int { return cmp.Compare(a.Traffic, b.Traffic) })
}

// modelOf takes levels that start with today's.
func modelOf(s *scenario.Spec, levels []Level) *finance.Model {
	m := &finance.Model{
		Markets: marketsOf(s, levels[0].Pools), Paid: s.Paid, Growth: s.Growth, Span: s.Months, Every: s.CommitEvery,
	}
	for _, r := range levels[0].Rows {
		m.Demands = append(m.Demands,
			finance.Demand{Workload: r.Workload.Name, Engine: r.Engine.Name, Fixed: r.Engine.Fixed()})
	}
	for _, l := range rising(levels) {
		m.Levels = append(m.Levels, l.Traffic)
		for i, r := range l.Rows {
			uses := r.uses(l.Traffic, l.guide(i, levels[0]))
			if i == 0 {
				uses.Trace.Outside += l.Rounding
			}
			m.Demands[i].Levels = append(m.Demands[i].Levels, uses)
		}
	}
	m.Futures = finance.Pair(m.Demands, slices.Index(m.Levels, 1), s.Seed)
	return m
}

// marketsOf lists the GPU types that are used, and then those that are only paid for.
func marketsOf(s *scenario.Spec, pools []finance.GPUPool) (all []finance.Market) {
	for _, p := range pools {
		offers := s.OffersFor(p.GPU, p.Price)
		all = append(all, finance.Market{GPU: p.GPU, Price: p.Price, Offers: offers, NodeGPUs: p.NodeGPUs})
	}
	for _, c := range s.Paid {
		if !slices.ContainsFunc(all, func(m finance.Market) bool { return m.GPU == c.GPU }) {
			all = append(all, finance.Market{GPU: c.GPU, NodeGPUs: 1})
		}
	}
	return all
}
