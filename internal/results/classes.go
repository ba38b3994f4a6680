package results

import (
	"slices"

	"github.com/surgeplan/surgeplan/internal/simcore/stats"
)

// ClassOutcome is how one class fared in a run.
type ClassOutcome struct {
	Name       string  `json:"name"`
	Attainment float64 `json:"attainment"`
	WorstHour  Figure  `json:"worst_hour_attainment"`
	MeetsSLO   bool    `json:"meets_slo"`
}

// ClassOutcomes returns each class's. It is empty for a run without classes.
func ClassOutcomes(run *stats.Result) []ClassOutcome {
	all := []ClassOutcome{}
	for _, c := range run.Classes {
		all = append(all, ClassOutcome{
			Name: c.Name, Attainment: c.Run.Requests.Attainment(),
			WorstHour: knownIf(c.Run.WorstHour, c.Run.HasWorstHour), MeetsSLO: c.Meets(),
		})
	}
	return all
}

type classJSON struct {
	ClassOutcome
	Priority int          `json:"priority"`
	SLO      sloJSON      `json:"slo"`
	Requests outcomesJSON `json:"requests"`
	TTFT     latencyJSON  `json:"ttft_ms"`
	TPOT     latencyJSON  `json:"tpot_ms"`
	EndToEnd latencyJSON  `json:"e2e_ms"`
}

func (r *Row) classes() []classJSON {
	all := []classJSON{}
	for i, outcome := range ClassOutcomes(r.Run) {
		c := &r.Run.Classes[i]
		n := c.Run.Requests
		all = append(all, classJSON{
			ClassOutcome: outcome, Priority: c.Priority, SLO: sloOf(c.SLO),
			Requests: outcomesOf(n),
			TTFT:     latencyOf(c.Run.TTFT), TPOT: latencyOf(c.Run.TPOT), EndToEnd: latencyOf(c.Run.EndToEnd),
		})
	}
	return all
}

// AsMissingClass returns the row as it is for the first class that misses its SLO, or else for one whose work can be
// left behind. It returns the row itself if it has no classes.
func (r *Row) AsMissingClass() *Row {
	classes := r.Run.Classes
	if classes == nil {
		return r
	}
	index := slices.IndexFunc(classes, func(c stats.ClassResult) bool { return !c.Meets() })
	if index < 0 {
		index = max(0, slices.IndexFunc(classes, func(c stats.ClassResult) bool { return c.Defers() }))
	}
	c := &classes[index]
	own := new(*r)
	own.Workload = new(*r.Workload)
	own.Workload.Workload = r.Workload.OfClass(index)
	own.Engine = new(*r.Engine)
	if alone := r.Engine.Capacity.Classes; alone != nil {
		own.Engine.Capacity = alone[index]
		own.Engine.Capacity.Pools = r.Engine.Capacity.Pools
	}
	own.Settings.Fleet = new(*r.Settings.Fleet)
	own.Settings.Fleet.Timeout = c.Timeout
	own.Run = new(*r.Run)
	own.Run.Requests, own.Run.Classes = c.Run.Requests, nil
	own.Run.WorstHour, own.Run.WorstHourStart = c.Run.WorstHour, c.Run.WorstHourStart
	return own
}

func (r *Row) explainClass(heavier *Row) string {
	own := r.AsMissingClass()
	if !slices.ContainsFunc(r.Run.Classes, func(c stats.ClassResult) bool { return !c.Meets() }) {
		return own.explain(heavier) // the pool falls behind, which is no one class's doing
	}
	return "for the class " + own.Workload.Name + ", " + own.explain(heavier)
}
