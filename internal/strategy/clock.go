package strategy

import (
	"math"
	"time"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/input/tomlfile"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/strategy/calendar"
)

// These serve the kinds that size a fleet by the clock.

func readZone(t *tomlfile.Table) *time.Location {
	zone, err := calendar.Zone(t.String("time_zone", "UTC"))
	t.Report("time_zone", err)
	return zone
}

// clockCaveats says when the time of day had to be assumed. Generated traffic keeps UTC by design.
func clockCaveats(zone *time.Location, env Env) (all diag.List) {
	if env.Undated && (zone != time.UTC || !env.Generated) {
		all.Warnf(diag.StartAssumed, "runs by the clock, and the traffic has no dates, so it is taken to start on a "+
			"Monday at 00:00 UTC.%s", diag.Advice(` Set start = "2026-01-05 09:00Z" in the workload.`))
	}
	return all
}

// replicasFor returns the fleet that carries a demand, in replicas at the sustained rate, at a given load each.
func replicasFor(demand, load float64) int {
	return int(math.Ceil(min(demand/load, simcore.MaxReplicas)))
}

func (c Common) clamp(replicas int) int { return min(max(replicas, c.Min), c.Max) }
