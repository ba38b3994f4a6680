package plan

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/evaluate"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/scenario/fleet"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/internal/strategy"
	"github.com/surgeplan/surgeplan/internal/units"
)

// change is one edit of a case, and how a scenario would write it.
type change struct {
	words string
	apply func(*evaluate.Case)
}

// ladder is ever stronger changes of one kind. It is empty where the evidence does not call for that kind.
type ladder []change

func (l ladder) strongest() change { return l[len(l)-1] }

// remediesFor returns the ladders that fit how a row missed, the likeliest first.
func remediesFor(r *results.Row, c evaluate.Case) []ladder {
	var ladders []ladder
	missing := r.AsMissingClass()
	if alone := missing.Engine.Capacity.Alone; missing.Workload.SLO.Allows(alone.Missed, alone.Offered) {
		ladders = slices.Concat([]ladder{largerQuota(r), longerGrace(r)}, sizeRemedies(r, c), []ladder{
			retries(r), withoutSpot(r), gentlerRollouts(r), longerQueue(r), balancedRouter(r), shorterStart(r),
			looserLimits(r, r.Run.Requests),
		})
	} else {
		limits := looserLimits(r, alone)
		// A row that was tuned for the little that could be attained is too lean for any SLO.
		if floors := floorRemedies(r, c); r.Strategy.Tunes() && len(floors) > 0 {
			for i, step := range limits {
				limits[i] = together(append([]ladder{{step}}, floors...))
			}
		}
		ladders = []ladder{limits, lowerAttainment(r)}
	}
	return slices.DeleteFunc(ladders, func(l ladder) bool { return len(l) == 0 })
}

// counts makes a ladder of whole numbers above one and up to another, each at most a tenth above the one before.
func counts(above, most int, key string, set func(*evaluate.Case, int)) (l ladder) {
	most = min(most, simcore.MaxReplicas)
	for n := above; n < most; {
		n = min(most, n+max(1, n/10))
		value := n
		l = append(l, change{fmt.Sprintf("%s = %d", key, n), func(c *evaluate.Case) { set(c, value) }})
	}
	return l
}

// ownFleet gives a case a fleet that can be edited.
func ownFleet(c *evaluate.Case) *fleet.Fleet {
	c.Settings.Fleet = new(*c.Settings.Fleet)
	return c.Settings.Fleet
}

// onFleet is a ladder of one edit of the fleet, if that is called for.
func onFleet(calledFor bool, words string, edit func(*fleet.Fleet)) ladder {
	if !calledFor {
		return nil
	}
	return ladder{{words, func(c *evaluate.Case) { edit(ownFleet(c)) }}}
}

// plenty is twice the replicas that the row had, or that its busiest minute needs.
func plenty(r *results.Row, c evaluate.Case) int {
	return 2*max(r.Run.MaxReady, r.Settings.Min, int(min(math.Ceil(slices.Max(c.Env.Demand)), 1e6))) + 1
}

func largerQuota(r *results.Row) ladder {
	quota := r.Settings.Fleet.Cluster.Nodes.Quota
	if quota == 0 || r.Run.Seconds.Pending == 0 && !r.Strategy.Tunes() {
		return nil
	}
	return counts(quota, 4*quota+4, "fleet.nodes.quota", func(c *evaluate.Case, n int) {
		ownFleet(c).Cluster.Nodes.Quota = n
	})
}

func longerGrace(r *results.Row) (l ladder) {
	down := r.Settings.Fleet.Cluster.ScaleDown
	for _, grace := range []float64{30, 60, 120, 300, 600, 1800, 3600} {
		if grace <= down.Drain() || r.Run.Requests.KilledAttempts+r.Run.Requests.Killed == 0 {
			continue
		}
		longer, words := down, ""
		if down.HasGrace && grace > down.Grace {
			longer.Grace = grace
			words += "fleet.grace = "
		}
		if down.HasShutdownTimeout && grace > down.ShutdownTimeout {
			longer.ShutdownTimeout = grace
			words += "fleet.shutdown_timeout = "
		}
		l = append(l, change{words + units.Exact(grace), func(c *evaluate.Case) {
			ownFleet(c).Cluster.ScaleDown = longer
		}})
	}
	return l
}

func higherMax(r *results.Row) ladder {
	if !r.HeldToMax() || r.Static() { // a static fleet's is raised with its replicas
		return nil
	}
	return counts(r.Settings.Max, 4*r.Settings.Max+4, "max", func(c *evaluate.Case, n int) {
		c.Settings.Max = n
	})
}

func lowerTargets(r *results.Row, c evaluate.Case) (l ladder) {
	if len(r.Settings.Traits().Metrics) == 0 {
		return nil
	}
	lowest := min(0.2, max(1e-4, c.Settings.ToLikelyTargets(c.Env)/2))
	for factor := 0.9; factor >= lowest; factor *= 0.8 {
		var targets []string
		for _, m := range c.Settings.ScaleTargets(factor).Traits().Metrics {
			targets = append(targets, units.Plain(m.Target))
		}
		l = append(l, change{"target = " + strings.Join(targets, " and "), func(c *evaluate.Case) {
			c.Settings = c.Settings.ScaleTargets(factor)
		}})
	}
	return l
}

// higherFloor raises min, or a static fleet's replicas, and with them max and initial where those are below.
func higherFloor(r *results.Row, c evaluate.Case) ladder {
	s, key := r.Settings, "min"
	if r.Static() {
		key = "replicas"
	}
	l := counts(s.Min, plenty(r, c), key, func(c *evaluate.Case, n int) {
		c.Settings.Min = n
		c.Settings.Max = max(c.Settings.Max, n)
		if c.Settings.Initial != strategy.Unset {
			c.Settings.Initial = max(c.Settings.Initial, n)
		}
	})
	for i := range l {
		raised := c
		l[i].apply(&raised)
		if raised.Settings.Initial > c.Settings.Initial {
			l[i].words = "initial = " + l[i].words
		}
		if raised.Settings.Max > s.Max {
			l[i].words = "max = " + l[i].words
		}
	}
	return l
}

func retries(r *results.Row) ladder {
	n := r.Run.Requests
	return onFleet(n.Killed+n.Rejected > 0 && r.Settings.Fleet.Clients.Retries == 0, "fleet.retries = 3",
		func(f *fleet.Fleet) { f.Clients.Retries = 3 })
}

func withoutSpot(r *results.Row) ladder {
	spot := r.Settings.Fleet.Cluster.Spot
	return onFleet(spot.Share > 0 && (r.Run.Nodes.Reclaimed > 0 || r.Run.Seconds.Pending > 0), "fleet.spot.share = 0",
		func(f *fleet.Fleet) { f.Cluster.Spot, f.Availability = simcore.Spot{}, nil })
}

func gentlerRollouts(r *results.Row) ladder {
	stopsFirst := r.Settings.Fleet.Cluster.Rollouts.Unavailable != simcore.Limit{}
	return onFleet(r.Run.Rollouts.Begun > 0 && stopsFirst, "fleet.rollout.max_unavailable = 0",
		func(f *fleet.Fleet) { f.Cluster.Rollouts.Unavailable = simcore.Limit{} })
}

func longerQueue(r *results.Row) ladder {
	g := r.Settings.Fleet.Gateway
	if !g.Bounded || r.Run.Requests.Rejected == 0 {
		return nil
	}
	return counts(g.MaxQueue, 8*g.MaxQueue+8, "fleet.max_queue", func(c *evaluate.Case, n int) {
		ownFleet(c).Gateway.MaxQueue = n
	})
}

func balancedRouter(r *results.Row) ladder {
	other := r.Settings.Fleet.Router != simcore.LeastOutstanding
	return onFleet(other && r.Run.MaxReady > 1, "fleet.router = least-outstanding",
		func(f *fleet.Fleet) { f.Router = simcore.LeastOutstanding })
}

// shorterStart is only for a row that started a replica.
func shorterStart(r *results.Row) (l ladder) {
	if r.Run.Starts == 0 || r.ColdStart == 0 {
		return nil
	}
	for _, factor := range []float64{0.75, 0.5, 0.25, 0.1} {
		l = append(l, change{"a cold start of " + units.Duration(factor*r.ColdStart), func(c *evaluate.Case) {
			engine := c.Engine.Edited(func(e *scenario.Engine) {
				e.Profile = new(*e.Profile)
				e.Provisioning *= factor
				for _, phase := range e.Profile.ColdStart.Phases() {
					*phase.Seconds *= factor
				}
			})
			c.Engine = &evaluate.Engine{Engine: engine, Capacity: c.Engine.Capacity}
			c.Env.Profile = engine.Profile
			c.Env.ColdStart *= factor
			ownFleet(c).Cluster.Nodes.Provisioning *= factor
		}})
	}
	return l
}

// looserLimits multiplies the limits that requests broke, from what they would need on an idle replica.
// An estimate cannot be run under another SLO, and classes have their own.
func looserLimits(r *results.Row, n stats.Requests) (l ladder) {
	capacity := r.Engine.Capacity
	if r.Estimated || r.Run.Classes != nil || n.LateTTFT+n.LateTPOT+n.LateEndToEnd == 0 {
		return nil
	}
	for _, factor := range []float64{1.1, 1.25, 1.5, 2, 3, 5} {
		slo := r.Workload.SLO
		var words []string
		loosen := func(key string, late int64, limit *float64, alone float64) {
			if 10*late >= n.Missed { // a rare cause is left alone
				*limit = units.Round(factor*max(*limit, alone), 2)
				words = append(words, "slo."+key+" = "+units.Exact(*limit))
			}
		}
		loosen("ttft", n.LateTTFT, &slo.TTFT, capacity.AloneTTFT)
		loosen("tpot", n.LateTPOT, &slo.TPOT, capacity.AloneTPOT)
		loosen("e2e", n.LateEndToEnd, &slo.EndToEnd, 0)
		if words != nil {
			l = append(l, change{strings.Join(words, " and "), func(c *evaluate.Case) {
				c.Traffic = c.Traffic.Under(slo)
			}})
		}
	}
	return l
}

// lowerAttainment asks for what the row attained. An SLO that most requests miss is not worth suggesting.
func lowerAttainment(r *results.Row) ladder {
	roundedDown := func(share float64) float64 { return math.Floor(1000*share) / 1000 }
	attainment, hour := roundedDown(r.Run.Requests.Attainment()), roundedDown(r.Run.WorstHour)
	if r.Estimated || r.Run.Classes != nil || attainment < 0.5 || attainment >= r.Workload.SLO.Attainment {
		return nil
	}
	words := "slo.attainment = " + units.Plain(attainment)
	if hour < r.Workload.SLO.WorstHour {
		words += " and slo.worst_hour = " + units.Plain(hour)
	}
	return ladder{{words, func(c *evaluate.Case) {
		slo := c.Traffic.SLO
		slo.Attainment, slo.WorstHour = attainment, min(slo.WorstHour, hour)
		c.Traffic = c.Traffic.Under(slo)
	}}}
}
