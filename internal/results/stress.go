package results

import (
	"slices"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/internal/units"
)

// Stress is a recommendation's settings, unchanged, on traffic that they were not tuned on.
type Stress struct {
	Seeds   []Replay `json:"fresh_seeds"`
	Heavier []Replay `json:"heavier_traffic"`
	// SameArrivals is set for traffic such as a request log, on which the seeds repeat what was tuned on.
	SameArrivals bool `json:"same_arrivals"`
}

// Replay is one run of a Stress.
type Replay struct {
	Seed       uint64         `json:"seed"`
	Growth     float64        `json:"growth"`
	Attainment float64        `json:"attainment"`
	WorstHour  float64        `json:"worst_hour_attainment"`
	MeetsSLO   bool           `json:"meets_slo"`
	Annual     finance.Cents  `json:"annual_cost"`
	Classes    []ClassOutcome `json:"classes"`

	SameArrivals bool `json:"-"`
}

// FellBehind reports a replay that attained the SLO's shares, and missed it only by not keeping up.
func (r Replay) FellBehind(slo stats.SLO) bool {
	if len(r.Classes) > 0 {
		return !r.MeetsSLO && !slices.ContainsFunc(r.Classes, func(c ClassOutcome) bool { return !c.MeetsSLO })
	}
	return !r.MeetsSLO && r.Attainment >= slo.Attainment && r.WorstHour >= slo.WorstHour
}

// SetStress takes the replays of a workload's recommendation, and warns if a fresh seed missed the SLO.
func (p *Plan) SetStress(w *Workload, s *Stress) {
	w.Stress = s
	if s.Missed() > 0 {
		best := w.Recommended()
		margin := p.Scenario.Margin + 0.1
		p.Warn(diag.Warningf(diag.FreshSeedMissesSLO,
			"For %s, %s misses the SLO on %d of %s, so its cost is optimistic.%s",
			w.Name, best.Label(), s.Missed(), units.Plural(len(s.Seeds), "fresh seed"),
			diag.Advicef(" --margin %.3g tunes for %s more traffic.", margin, units.Percent(margin))), best)
	}
}

// Holds returns the most growth up to which every replay met the SLO, and the first replay that did not, if any.
// Settings that fail on a fresh seed hold none.
func (s *Stress) Holds() (growth float64, failed *Replay) {
	for _, r := range slices.Concat(s.Seeds, s.Heavier) {
		if !r.MeetsSLO {
			return growth, &r
		}
		growth = r.Growth
	}
	return growth, nil
}

// Met counts the fresh seeds on which the SLO held.
func (s *Stress) Met() (met int) {
	for _, r := range s.Seeds {
		if r.MeetsSLO {
			met++
		}
	}
	return met
}

// Missed counts the other fresh seeds.
func (s *Stress) Missed() int { return len(s.Seeds) - s.Met() }

// SeedRange returns the lowest and the highest attainment and cost of the fresh seeds, of which there must be one.
func (s *Stress) SeedRange() (low, high Replay) {
	low, high = s.Seeds[0], s.Seeds[0]
	for _, r := range s.Seeds {
		low = Replay{Attainment: min(low.Attainment, r.Attainment), Annual: min(low.Annual, r.Annual)}
		high = Replay{Attainment: max(high.Attainment, r.Attainment), Annual: max(high.Annual, r.Annual)}
	}
	return low, high
}
