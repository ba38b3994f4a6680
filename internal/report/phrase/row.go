package phrase

import (
	"fmt"
	"strings"

	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/internal/units"
)

// Cells is a row as every ranking shows it.
type Cells struct {
	Rank, Engine, Strategy string
	// These are of the trace. OnTrace is the difference from the baseline.
	InSLO, TTFT, Replicas, Elasticity, Cost, OnTrace string
	// These are of the futures, and are dashes without an outlook.
	Chance, Median, Range string
	// These are what the ranking goes by: medians if it has outlooks, and otherwise Cost and OnTrace.
	Ranked, AgainstBaseline string
}

// Row returns a row's cells.
func Row(r *results.Row) Cells {
	u := r.Workload.Currency
	c := Cells{
		Rank: "-", Engine: r.Engine.Name, Strategy: r.Strategy.Name,
		InSLO: units.Attained(r.Run.Requests.Attainment()), TTFT: P99(r, r.Run.TTFT),
		Replicas: fmt.Sprintf("%.1f/%d", r.MeanReady(), r.Run.MaxReady), Elasticity: "no spikes",
		Cost: u.Amount(r.Bill.Annual), OnTrace: u.Change(r.FromBaseline().Whole()),
		Chance: "-", Median: "-", Range: "-", AgainstBaseline: "-",
	}
	if o := r.Outlook; o != nil {
		c.Chance = Chance(o, r.Workload.Confidence)
		c.Median = u.Amount(o.Annual.P50)
		c.Range = CostRange(u, o.Annual)
	}
	c.Ranked = c.Cost
	if r.Workload.HasOutlook() {
		c.Ranked = c.Median
	}
	if gap := r.AgainstBaseline(); gap.Median || !r.Workload.HasOutlook() {
		c.AgainstBaseline = u.Change(gap.Whole())
	}
	if r.Rank() > 0 {
		c.Rank = fmt.Sprint(r.Rank())
	}
	if ratio, verdict := r.Elasticity(); verdict != "" {
		c.Elasticity = Ratio(ratio) + " " + string(verdict)
	} else if len(r.Workload.Spikes) > 0 {
		c.Elasticity = "can wait"
	}
	if r == r.Workload.Baseline {
		c.AgainstBaseline = "baseline"
		c.OnTrace = "baseline"
	}
	return c
}

// P99 writes the 99th percentile of one of a row's latencies.
func P99(r *results.Row, l stats.Latency) string {
	switch {
	case r.Estimated:
		return "n/a"
	case l.Count == 0:
		return "unknown"
	}
	return units.Duration(l.P99)
}

// clauses collects the parts of a line that apply.
type clauses []string

func (c *clauses) add(when bool, format string, args ...any) {
	if when {
		*c = append(*c, fmt.Sprintf(format, args...))
	}
}

// Notes is the line below a row of a ranking.
func Notes(r *results.Row) string { return notes(r, r.Settings.Summary()) }

// NotesInWords is Notes for a reader who knows no key.
func NotesInWords(r *results.Row) string {
	return Scales(r) + " " + Sentence(notes(r, "")) + FeatureNotes(r) + "."
}

func notes(r *results.Row, settings string) string {
	var c clauses
	c.add(!r.MeetsSLO, "MISSES THE SLO")
	c.add(r.Doubtful(), "SHORT OF A %s CHANCE", units.Percent(r.Workload.Confidence))
	c.add(r.Reference(), "REFERENCE, with perfect foresight")
	c.add(settings != "", "%s", settings)
	c.add(r.EffectivelyStatic(), "effectively static")
	if r.Extra != nil {
		c.add(true, "adds %s to what is already paid", r.Workload.Currency.Amount(*r.Extra))
	}
	c.add(r.Bill.Commitment.Purchase > 0, "%s at the reserved price",
		r.Workload.Currency.Amount(r.Bill.Commitment.Purchase))
	c.add(r.Run.Classes != nil, "%s", byClass(results.ClassOutcomes(r.Run)))
	c.add(r.Run.HasWorstHour, "worst hour %s", units.Attained(r.Run.WorstHour))
	c = append(c, units.Share(r.Shares().Failed)+" failed")
	return strings.Join(c, "; ")
}

// Figures has the cells for which a ranking with outlooks has no columns.
func Figures(r *results.Row) string {
	cells := Row(r)
	var c clauses
	c.add(r.Outlook != nil, "P10 to P90: %s", cells.Range)
	c.add(!r.Estimated, "p99 TTFT %s", cells.TTFT)
	c.add(true, "mean/peak replicas %s", cells.Replicas)
	c.add(len(r.Workload.Spikes) > 0 && !r.Workload.CanWait(), "elasticity %s", cells.Elasticity)
	return strings.Join(c, "; ")
}

// Scaling tells what happened in a run, leaving out what did not.
func Scaling(r *results.Row) string {
	const leastShown = 0.005 // of a share that is printed in whole percents
	run, n, shares := r.Run, r.Run.Requests, r.Shares()
	overshoot, _ := r.Overshoot()
	_, short := r.Shortfalls()
	var c clauses
	c.add(run.Starts > 0, "%s", units.Plural(run.Starts, "start"))
	c.add(run.NeverServed > 0 && !r.Estimated, "%s never served", units.Count(run.NeverServed))
	c.add(run.Reversals > 0, "%s", units.Plural(run.Reversals, "reversal"))
	c.add(!r.Static() && !r.EffectivelyStatic() && overshoot > 0, "overshoot %d", overshoot)
	c.add(short > leastShown, "short for %s of spike time", units.Share(short))
	c.add(n.ColdWaits > 0, "%s waited on a start", units.Count(n.ColdWaits))
	c.add(run.CachedTokens > 0, "%s prefix hits", units.Share(shares.PrefixHits))
	c.addServing(r)
	c.add(run.WarmUp.Reached, "a new replica catches up within %s", units.Duration(run.WarmUp.Seconds))
	c.add(run.WarmUp.Known && !run.WarmUp.Reached, "a new replica still lags at %s", units.Duration(run.WarmUp.Seconds))
	c.add(n.KilledAttempts > 0, "%s killed", units.Count(n.KilledAttempts))
	c.add(r.Settings.Fleet.Cluster.ScaleDown.HasGrace && n.KilledAttempts == 0 && run.LongestDrain > 0,
		"longest drain %s", units.Duration(run.LongestDrain))
	c.add(n.Rejected > 0, "%s turned away", units.Count(n.Rejected))
	c.add(run.Serving.AdapterLoads > 0, "%s, %s had to wait for a slot",
		units.Plural(run.Serving.AdapterLoads, "adapter load"), units.Plural(run.Serving.AdapterSkips, "request"))
	c.add(n.Retries > 0, "%s retried (%.2f attempts a request)", units.Count(n.Retries), shares.Attempts)
	c.add(run.Wasted.Output > 0, "%s output tokens wasted", units.Count(run.Wasted.Output))
	c.add(n.Overflowed > 0, "%s sent to the API", units.Share(shares.Overflowed))
	c.add(run.Seconds.Stranded > 0, "%s of GPU-hours stranded", units.Share(shares.Stranded))
	c.add(run.Seconds.Spot > 0, "%s on spot, %s",
		units.Share(shares.Spot), units.Plural(run.Nodes.Reclaimed, "reclaim"))
	c.add(r.Rollouts.PerYear > 0 && !r.Rollouts.Stuck, "a rollout takes %s and %s",
		units.Duration(r.Rollouts.Seconds), units.Plural(r.Rollouts.SpareGPUs, "spare GPU"))
	return strings.Join(c, "; ")
}
