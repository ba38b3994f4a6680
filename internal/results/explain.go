package results

import (
	"fmt"
	"strings"

	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/internal/strategy"
	"github.com/surgeplan/surgeplan/internal/units"
)

// Judge sets MeetsSLO and Why from the run. With a margin, heavier is the same row on that much more traffic.
func (r *Row) Judge(margin float64, heavier *Row) {
	switch {
	case !r.Run.Meets(r.Workload.SLO):
		r.Why = r.explain(heavier)
	case heavier != nil && !heavier.MeetsSLO:
		r.Why = fmt.Sprintf("it holds today's traffic, but with the margin of %s, %s",
			units.Percent(margin), heavier.Why)
	default:
		r.MeetsSLO = true
	}
}

func share(part, whole int64) string { return units.Share(ratio(part, whole)) }

// explain says why a row misses the SLO, and what its remedies did.
func (r *Row) explain(heavier *Row) string {
	if r.Run.Classes != nil {
		return r.explainClass(heavier)
	}
	slo, alone := r.Workload.SLO, r.Engine.Capacity.Alone
	if !slo.Allows(alone.Missed, alone.Offered) {
		return explainAlone(r.Engine.Capacity, slo) + r.remedied()
	}
	return r.symptom() + "." + r.circumstance(heavier) + r.remedied()
}

// explainAlone covers an SLO that no number of replicas could meet.
func explainAlone(c stats.Capacity, slo stats.SLO) string {
	alone := c.Alone
	var causes, needs []string
	add := func(count int64, cause string) {
		if count > 0 {
			causes = append(causes, share(count, alone.Offered)+cause)
		}
	}
	add(alone.LateTTFT, " of prompts miss the TTFT limit")
	add(alone.LateTPOT, " of requests miss the TPOT limit")
	add(alone.LateEndToEnd, " of requests miss the deadline")
	add(alone.TimedOut, " of prompts outlast the client's timeout")
	add(alone.TooLarge, " of requests are too large")
	if c.AloneTTFT > slo.TTFT {
		needs = append(needs, "a ttft of "+units.Duration(c.AloneTTFT))
	}
	if c.AloneTPOT > slo.TPOT {
		needs = append(needs, "a tpot of "+units.Duration(c.AloneTPOT))
	}
	text := strings.Join(causes, " and ") + " even on an idle replica, so more replicas cannot help."
	if needs != nil {
		text += " Even there it takes " + strings.Join(needs, " and ") + "."
	}
	return text
}

// symptom names the part of the SLO that the run misses.
func (r *Row) symptom() string {
	run, n := r.Run, r.Run.Requests
	noDeadline := r.Workload.SLO
	noDeadline.EndToEnd = 0 // only an SLO with a deadline asks a fleet to keep up
	switch {
	case run.Meets(noDeadline):
		return fmt.Sprintf("it falls behind, and ends the trace with %s of work for one replica still queued",
			units.Duration(run.Backlog))
	case r.Workload.SLO.Allows(n.Missed, n.Offered):
		return fmt.Sprintf("the hour from %s into the trace attains %s, below worst_hour",
			units.Duration(run.WorstHourStart), units.Attained(run.WorstHour))
	case r.Estimated:
		return "about " + share(n.Missed, n.Offered) + " of requests miss it"
	}
	return fmt.Sprintf("%s of requests miss it (%s)", share(n.Missed, n.Offered), r.causes())
}

func (r *Row) causes() string {
	n := r.Run.Requests
	var parts []string
	add := func(count int64, cause string) {
		if count > 0 {
			parts = append(parts, share(count, n.Offered)+" "+cause)
		}
	}
	add(n.LateTTFT, "over the TTFT limit")
	add(n.LateTPOT, "over the TPOT limit")
	add(n.LateEndToEnd, "past the deadline")
	add(n.TimedOut, "given up after "+units.Duration(r.Workload.ClientTimeout(r.Settings.Fleet)))
	add(n.TooLarge, "too large")
	add(n.Killed, "killed")
	add(n.Rejected, "turned away")
	return strings.Join(parts, ", ")
}

// circumstance is the fact of the run that bears most on its misses, if one stands out. It promises nothing.
func (r *Row) circumstance(heavier *Row) string {
	run := r.Run
	switch {
	case heavier != nil && heavier.MeetsSLO && r.Strategy.Tunes():
		return " Its settings hold the margin's heavier traffic, and none were found that hold today's too."
	case run.Seconds.Pending > run.Span/100:
		return " Replicas waited " + units.Duration(run.Seconds.Pending) + " in all for a node."
	case 2*run.Requests.Killed > run.Requests.Missed:
		return " Most were killed when their replica stopped."
	case r.heldToBudget() > 0:
		return fmt.Sprintf(" It is held to max_gpu_budget = %d.", r.heldToBudget())
	case r.Engine.Split != nil:
		return r.poolCircumstance()
	case r.HeldToMax():
		return fmt.Sprintf(" It is held to max = %d.", r.Settings.Max)
	case !r.Static() && run.ScaleUps == 0:
		return " It never scales up."
	}
	return ""
}

// heldToBudget returns a budget of GPUs that leaves no room for another replica at the peak, or zero.
func (r *Row) heldToBudget() int {
	var budget, used, largest int
	for _, pool := range r.EachPool() {
		if most := pool.Settings.Traits().MostGPUs; most > 0 {
			gpus := pool.Engine.Profile.GPUs
			budget, used, largest = most, used+gpus*max(pool.Run.MostAsked, pool.Settings.Min), max(largest, gpus)
		}
	}
	if used+largest > budget {
		return budget
	}
	return 0
}

// HeldToMax reports a row whose fleet reached its max, or for a static fleet, whose search did.
func (r *Row) HeldToMax() bool {
	if pools := r.Pools(); pools != nil {
		return pools[0].HeldToMax() || pools[1].HeldToMax()
	}
	if r.Static() {
		return r.Strategy.Tunes() && r.Run.PeakConcurrency > r.Settings.Max && r.Settings.Max < strategy.DefaultMax
	}
	return len(r.Run.Levels) > r.Settings.Max
}
