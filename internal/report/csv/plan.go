package csv

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/units"
)

// eachRow builds a file from every row of a plan. add writes a line that opens with the row's names.
func eachRow(p *results.Plan, write func(r *results.Row, add func(...cell))) []byte {
	var t table
	for _, w := range p.Workloads {
		for _, r := range w.Rows {
			names := []cell{text("workload", w.Name), text("engine", r.Engine.Name), text("strategy", r.Strategy.Name)}
			write(r, func(cells ...cell) { t.add(slices.Concat(names, cells)...) })
		}
	}
	return t.bytes()
}

// Results has a line for each row. Spreadsheets refer to its columns by position, so new ones go last.
func Results(p *results.Plan) []byte {
	return eachRow(p, func(row *results.Row, add func(...cell)) {
		r := row.Document()
		cost := func(part int) cell { return money("cost_"+results.PartKey(part), row.Bill.Parts[part]) }
		cells := []cell{
			text("setting", row.Settings.Summary()), flag("meets_slo", r.MeetsSLO), flag("estimate", p.Quick),
			money("annual_cost", r.AnnualCost), money("difference_from_baseline", r.FromBaseline),
			cost(finance.Used), cost(finance.Headroom), cost(finance.Starting), cost(finance.Draining),
			cost(finance.UnusedCommitment),
			number("attainment", r.Attainment), number("worst_hour_attainment", r.WorstHourAttainment),
			number("offered", r.Requests.Offered), number("completed", r.Requests.Completed),
			number("failed", r.Requests.Failed),
			number("ttft_p50_ms", r.TTFT.P50), number("ttft_p99_ms", r.TTFT.P99),
			number("tpot_p50_ms", r.TPOT.P50), number("tpot_p99_ms", r.TPOT.P99), number("e2e_p99_ms", r.EndToEnd.P99),
			number("mean_ready", r.Replicas.MeanReady), number("max_ready", r.Replicas.MaxReady),
			number("starts", r.Replicas.Starts),
			number("utilization", r.Utilization), number("prefix_hit_ratio", r.PrefixHitRatio),
			number("elasticity_ratio", r.ElasticityRatio), text("verdict", string(r.Verdict)),
			number("billed_gpu_hours", r.GPUHours.Billed), number("committed_gpus", r.Commitment.GPUs),
			cost(finance.Stranded), cost(finance.Standby), cost(finance.Overflow), cost(finance.Rollouts),
			flag("reference", r.Reference), number("reversals", r.Replicas.Reversals),
			number("overshoot", r.Replicas.Overshoot), number("never_served", r.Replicas.NeverServed),
			number("waited_on_cold_start", r.Requests.ColdWaits), number("spike_short_share", r.ShortShare),
			number("killed", r.Requests.Killed), number("rejected", r.Requests.Rejected),
			number("retries", r.Requests.Retries), number("overflowed", r.Requests.Overflowed),
			number("goodput_requests_per_second", r.Goodput.Requests), number("wasted_output_tokens", r.Wasted.Output),
			cost(finance.Fixed), text("currency", string(row.Workload.Currency)),
			number("cost_per_thousand_requests", r.UnitCosts.ThousandRequests),
			number("cost_per_million_tokens", r.UnitCosts.MillionTokens),
			number("commitment_coverage", r.Commitment.Coverage),
			number("commitment_utilization", r.Commitment.Utilization),
		}
		cells = append(cells, outlook(r.Outlook, r.Confident)...)
		add(append(cells, cost(finance.AlreadyPaid))...)
	})
}

// outlook has blank cells for a row that was not tried on futures.
func outlook(o *results.Outlook, confident *bool) []cell {
	shown := cmp.Or(o, &results.Outlook{})
	cells := []cell{
		number("futures", shown.Futures), number("hold_probability", shown.Hold),
		flag("reaches_confidence", confident != nil && *confident), money("annual_cost_p10", shown.Annual.P10),
		money("annual_cost_p50", shown.Annual.P50), money("annual_cost_p90", shown.Annual.P90),
	}
	if o == nil {
		for i := range cells {
			cells[i].value = ""
		}
	}
	return cells
}

// Checks has a line for each figure of a workload's safety, last week and bursts. It is empty if there are none.
func Checks(p *results.Plan) []byte {
	var t table
	for _, w := range p.Workloads {
		add := func(check string, figures ...cell) {
			for _, f := range figures {
				t.add(text("workload", w.Name), text("check", check), text("figure", f.column), cell{"value", f.value})
			}
		}
		if s := w.Safety; s != nil {
			add("safety", money("annual_cost", s.Annual), money("unsafe_annual_cost_p50", s.Unsafe.Annual.P50),
				number("unsafe_hold_probability", s.Unsafe.Hold))
		}
		if h := w.Holdout; h != nil {
			add("holdout", flag("meets_slo", h.MeetsSLO), number("attainment", h.Attainment),
				number("worst_hour_attainment", h.WorstHour),
				money("annual_cost", h.Annual), money("predicted_annual_cost", h.Predicted))
		}
		if b := w.Bursts; b != nil {
			add("poisson", flag("meets_slo", b.Calm.MeetsSLO), money("annual_cost", b.Calm.Annual))
			add("burstiest_real_log", flag("meets_slo", b.Bursty.MeetsSLO), money("annual_cost", b.Bursty.Annual))
		}
	}
	return t.bytes()
}

// Assumptions has a line for each default that moves money.
func Assumptions(p *results.Plan) []byte {
	var t table
	for _, a := range p.Scenario.Assumptions {
		t.add(text("key", a.Key), text("value", a.Value), text("why", a.Why))
	}
	return t.bytes()
}

// Timeline has a line for each bin of each row.
func Timeline(p *results.Plan) []byte {
	return eachRow(p, func(r *results.Row, add func(...cell)) {
		needed := r.ReplicasNeeded()
		for i, bin := range r.Run.Timeline.Bins {
			demand := math.NaN()
			if needed != nil {
				demand = needed[i]
			}
			add(number("start_seconds", float64(i)*r.Run.Timeline.Step),
				number("offered", bin.Offered), number("missed", bin.Missed), number("demand_replicas", demand),
				number("ready_replicas", bin.Ready), number("billed_replicas", bin.Billed))
		}
	})
}

// Decisions has the scaling decisions that a plan kept, and is empty if it kept none.
func Decisions(p *results.Plan) []byte {
	return eachRow(p, func(r *results.Row, add func(...cell)) {
		for _, e := range r.Decisions {
			var inputs []string
			for _, input := range e.Inputs {
				inputs = append(inputs, input.Name+"="+units.Plain(units.Round(input.Value, 6)))
			}
			add(cell{column: "seconds", value: fmt.Sprintf("%.3f", e.At)},
				number("from", e.From), number("proposed", e.Proposed), number("to", e.To),
				number("ready", e.Ready), number("starting", e.Starting), number("pending", e.Pending),
				text("inputs", strings.Join(inputs, " ")), text("reason", e.Reason), text("pool", e.Role.String()))
		}
	})
}

// Breakevens has a line for each pair of engines on each workload.
func Breakevens(p *results.Plan) []byte {
	var t table
	for _, w := range p.Workloads {
		for _, breakeven := range w.Breakevens {
			b := breakeven.Document(w.Name)
			t.add(text("workload", b.Workload), text("faster", b.Faster), text("slower", b.Slower),
				text("outcome", string(b.Outcome)), number("hours", b.Hours),
				number("soonest_hours", b.SoonestHours), number("latest_hours", b.LatestHours))
		}
	}
	return t.bytes()
}

// Sweep has a line for each row of each point.
func Sweep(s *results.Sweep) []byte {
	var t table
	for _, p := range s.Points {
		point := []cell{text("point", s.Name(p))}
		for i, a := range s.Axes {
			value := ""
			if p.Values != nil {
				value = p.Values[i]
			}
			point = append(point, text(a.Key, value))
		}
		for _, r := range p.Results {
			t.add(slices.Concat(point, []cell{
				text("workload", r.Workload), text("engine", r.Engine), text("strategy", r.Strategy),
				text("setting", r.Setting), flag("meets_slo", r.MeetsSLO), number("attained", r.Attainment),
				money("annual_cost", r.Annual),
			}, outlook(r.Outlook, r.Confident))...)
		}
	}
	return t.bytes()
}

// Backtest has a line for each observation.
func Backtest(b *results.Backtest) []byte {
	var t table
	for _, s := range b.Stretches {
		t.add(number("start_seconds", s.Start), number("end_seconds", s.End),
			number("observed", s.Observed), number("simulated", s.Simulated))
	}
	return t.bytes()
}
