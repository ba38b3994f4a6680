package web

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/units"
)

// checkReach fails beside a latency limit that no engine keeps even when idle, since no plan could answer that.
// Among several workloads it does so only for a limit that was typed, so that the others still get their answer.
func (d *draft) checkReach(f *form, p *results.Plan) {
	for i, w := range p.Workloads {
		canServe := func(e *results.Engine) bool {
			return w.SLO.Allows(e.Capacity.Alone.Missed, e.Capacity.Alone.Offered)
		}
		if w.Classes != nil || slices.ContainsFunc(w.Engines, canServe) { // the result names the class that misses
			continue
		}
		excess := func(e *results.Engine) float64 {
			return max(e.Capacity.AloneTTFT/w.SLO.TTFT, e.Capacity.AloneTPOT/w.SLO.TPOT)
		}
		byExcess := func(a, b *results.Engine) int { return cmp.Compare(excess(a), excess(b)) }
		nearest := slices.MinFunc(w.Engines, byExcess)
		fail := func(key, why string) {
			fields := slices.Concat(f.Workloads[i].SLO, f.SLO) // its own comes first
			limit := fields[slices.IndexFunc(fields, func(f field) bool { return f.key == key })]
			if (len(p.Workloads) == 1 || d.isEdited(limit)) && !d.hasFailed(limit.Name) {
				d.fail(limit.Name, "No number of replicas can keep that for %s. %s", w.Name, why)
			}
		}
		needs := func(seconds float64) string {
			return fmt.Sprintf("Even when idle, %s needs %s for %s of the requests, so type more than that.",
				nearest.Name, units.Duration(seconds), units.Percent(w.SLO.Attainment))
		}
		c := nearest.Capacity
		if c.AloneTTFT > w.SLO.TTFT && c.Alone.LateTTFT > 0 {
			fail(ttftField.key, needs(c.AloneTTFT))
		}
		if c.AloneTPOT > w.SLO.TPOT && c.Alone.LateTPOT > 0 {
			fail(tpotField.key, needs(c.AloneTPOT))
		}
		if !w.SLO.Allows(c.Alone.LateEndToEnd, c.Alone.Offered) {
			late := units.Share(float64(c.Alone.LateEndToEnd) / float64(c.Alone.Offered))
			fail(e2eField.key, fmt.Sprintf("Even when %s is idle, %s of the replies take longer.", nearest.Name, late))
		}
	}
}
