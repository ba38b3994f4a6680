package results

import (
	"math"
	"slices"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/predict"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/internal/strategy"
	"github.com/surgeplan/surgeplan/internal/units"
)

// smallFleet is the most replicas of which one is a tenth or more.
const smallFleet = 10

// notableOverflow is the share of requests sent to an API from which a fleet counts as overloaded.
const notableOverflow = 0.01

// rowWarnings covers settings that cannot work, and what a run of them leaves untested.
func (w *Workload) rowWarnings() []finding {
	return w.byRow("%s: it %s", func(r *Row) diag.List {
		var c, late caveats
		for _, pool := range r.EachPool() {
			pitfalls, given := pool.settingWarnings()
			c = slices.Concat(c, pool.ofPool(pitfalls), pool.ofPool(given))
			if len(pitfalls) == 0 && pool.isBottleneck() {
				var own caveats
				own.ofTarget(pool)
				late = append(late, pool.ofPool(diag.List(own))...)
			}
		}
		c.ofFleet(r)
		c.ofShutdown(r)
		c.ofEstimate(r)
		return diag.List(append(c, late...))
	})
}

// settingWarnings returns the pitfalls and the caveats of one pool's given settings.
func (r *Row) settingWarnings() (pitfalls, caveats diag.List) {
	w, given := r.Workload, r.Strategy.Settings
	given.Min = r.Settings.Min
	env := strategy.Env{
		Run: w.Run(), Undated: w.Start.IsZero(), Generated: w.Trace.Format == "generated",
		Profile: r.Engine.BoundingProfile(), ColdStart: r.ColdStart, Role: r.Role,
	}
	return given.Pitfalls(env), given.Caveats(env)
}

// ofPool makes sentences about a pool of a split row into sentences about the row.
func (r *Row) ofPool(warnings diag.List) (c caveats) {
	if r.Role == simcore.Whole {
		return caveats(warnings)
	}
	for _, d := range warnings {
		c.add(true, d.Code, "has a %s pool that %s", r.Role, d.Text())
	}
	return c
}

// isBottleneck is false for a pool of a split row that is far from what it can sustain, and so not why the row misses.
func (r *Row) isBottleneck() bool {
	const busy = 0.5
	utilization, known := r.Utilization()
	return r.Role == simcore.Whole || !known || utilization > busy
}

// caveats is warnings about a row, as sentences without their subject.
type caveats diag.List

func (c *caveats) add(when bool, code diag.Code, format string, args ...any) {
	if when {
		*c = append(*c, diag.Warningf(code, format, args...))
	}
}

// hasGivenTarget reports that the scenario set the target of the strategy's first metric.
func (r *Row) hasGivenTarget() bool {
	metrics := r.Strategy.Traits().Metrics
	return len(metrics) > 0 && metrics[0].Target != strategy.Unset
}

// ofShutdown warns where a stated grace period is used, since that alone does not make vLLM drain.
func (c *caveats) ofShutdown(r *Row) {
	down := r.Strategy.Fleet.Cluster.ScaleDown
	aborts := predict.EngineName(r.Engine.Profile.Engine) == "vllm"
	c.add(aborts && down.HasGrace && !down.HasShutdownTimeout && r.Run.LongestDrain > 0, diag.DrainAssumed,
		"is taken to finish its requests for the whole grace period, but vLLM aborts them at once unless "+
			"--shutdown-timeout is raised.%s", diag.Advice(" Give fleet.shutdown_timeout the value that you run."))
}

func (c *caveats) ofTarget(r *Row) {
	alone := r.Engine.Capacity.Alone
	couldMeet := r.Workload.SLO.Allows(alone.Missed, alone.Offered)
	overloaded := !r.MeetsSLO && couldMeet || r.Shares().Overflowed > notableOverflow
	neverGrew := r.Run.ScaleUps == 0 && r.Run.MaxReady < r.Strategy.Max
	c.add(overloaded && neverGrew && r.hasGivenTarget(), diag.TargetNotReached,
		"never reaches its target, although its replicas cannot keep up. "+
			"A cap, a bounded queue or the engine's own limits may hold the signal below it.")
}

// doubts says why the fluid model cannot judge a row.
var doubts = map[stats.Doubt]string{
	stats.MissesAlone:           "requests that miss even on an idle replica use much of the allowance",
	stats.RareMisses:            "the SLO allows too few misses to estimate",
	stats.RoutedByContent:       "under its router the cache hits and the balance depend on the fleet's size",
	stats.ReusedHistory:         "its prompts reuse earlier turns",
	stats.FollowsSingleRequests: "it scales on a signal that follows single requests",
	stats.Contradicted:          "replays of parts of the traffic came out far from the estimate",
	stats.TooDense:              "not even minutes of it could be replayed as a check",
}

// ofEstimate names the rows whose estimates can be off by far more than a few percent.
func (c *caveats) ofEstimate(r *Row) {
	if !r.Estimated {
		return
	}
	if why := doubts[r.Run.Check.Doubt]; why != "" {
		c.add(true, diag.RoughEstimate, "is only a guess, on traffic too large to replay. %s cannot tell its "+
			"cost or whether it meets the SLO, since %s. %s.", diag.Either("--quick", "An estimate"), why, planExactly)
		return
	}
	c.add(r.nearItsLimit(), diag.RoughEstimate,
		"is so near the SLO that %s cannot tell whether it meets it. %s.",
		diag.Either("--quick", "an estimate"), planExactly)
	c.add(r.Static() && r.Strategy.Tunes() && r.MeetsSLO && r.Run.MaxReady <= smallFleet, diag.RoughEstimate,
		"is sized by an estimate, which can be off by one replica in %d. So can any saving against it.", r.Run.MaxReady)
}

// nearItsLimit reports an estimate whose verdict would change within its error.
func (r *Row) nearItsLimit() bool {
	slo, attainment := r.Workload.SLO, r.Run.Requests.Attainment()
	// This is the share of the allowance that is used, of what is left by the requests that miss even alone.
	alone := r.Engine.Capacity.Alone.Attainment()
	used := max((alone-attainment)/(alone-slo.Attainment), (1-r.Run.WorstHour)/(1-slo.WorstHour))
	return math.Abs(used-1) < stats.CheckError-1e-6
}

func (c *caveats) ofFleet(r *Row) {
	f, run := r.Settings.Fleet, r.Run
	c.add(r.Rollouts.Stuck, diag.RolloutStuck,
		"cannot finish a rollout: the quota leaves no room for a surge, and %s lets no replica stop.",
		diag.Either("max_unavailable", "the rollout"))
	c.add(r.Rollouts.PerYear > 0 && run.Rollouts.Begun == 0, diag.RiskNotReplayed,
		"pays for rollouts, but none falls within the trace, so their effect on the SLO is not tested.%s",
		diag.Advice(` Set fleet.rollout.first, such as "14h".`))
	if f.Cluster.Spot.Share > 0 {
		c.add(!f.Reclaims(), diag.RiskNotReplayed,
			"pays spot prices and never loses a node.%s", diag.Advice(" Set fleet.spot.mean_life or availability."))
		c.add(f.Reclaims() && run.Seconds.Spot > 0 && run.Nodes.Reclaimed == 0, diag.RiskNotReplayed,
			"lost no spot node in this trace, so it has the discount without the risk. "+
				"Use a longer trace%s.", diag.Advice(", or another seed"))
		c.add(run.Seconds.Spot == 0, diag.SpotUnused,
			"never got a spot node. The share of a fleet's nodes is rounded down.")
	}
	c.add(run.Requests.Overflowed > 0, diag.OverflowAssumed,
		"sends requests to an API, which is taken to meet the SLO and to give the same answers.")
	lateFailure := slices.ContainsFunc(f.Cluster.Failures, func(f simcore.Failure) bool { return f.At >= run.Span })
	afterTheTrace := func(s simcore.Stretch) bool { return s.From >= run.Span }
	lateStockOut := slices.ContainsFunc(f.Cluster.Nodes.StockOuts, afterTheTrace)
	c.add(lateFailure || lateStockOut, diag.RiskNotReplayed,
		"has a failure or a stock-out after the trace ends at %s, which has no effect. "+
			"Times count from the start of the trace.", units.Duration(run.Span))
}
