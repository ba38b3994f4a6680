package web

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/internal/units"
)

// promise is the SLO of a workload or of one class.
type promise struct {
	subject  string
	slo      stats.SLO
	fields   []field // that may hold its limits; the first of a key does
	capacity func(*results.Engine) stats.Capacity
}

func promisesOf(w *results.Workload, own workloadForm, shared []field) (all []promise) {
	fields := slices.Concat(own.SLO, shared)
	if w.Classes == nil {
		return []promise{{w.Name, w.SLO, fields, func(e *results.Engine) stats.Capacity { return e.Capacity }}}
	}
	for i, c := range w.Classes {
		all = append(all, promise{
			subject: "the class " + c.Name, slo: c.SLO, fields: slices.Concat(own.Classes[i].SLO, fields),
			capacity: func(e *results.Engine) stats.Capacity { return e.Capacity.Classes[i] },
		})
	}
	return all
}

// checkReach fails beside a latency limit that no engine keeps even when idle, since no plan could answer that.
// Among several workloads it does so only for a limit that was typed, so that the others still get their answer.
func (d *draft) checkReach(p *results.Plan) {
	for i, w := range p.Workloads {
		for _, one := range promisesOf(w, d.form.Workloads[i], d.form.SLO) {
			reasons := one.beyond(w.Engines)
			for _, kind := range []field{ttftField, tpotField, e2eField} {
				limit := one.fields[slices.IndexFunc(one.fields, func(f field) bool { return f.key == kind.key })]
				why := reasons[kind.key]
				if why != "" && (len(p.Workloads) == 1 || d.isEdited(limit)) && !d.hasFailed(limit.Name) {
					d.fail(limit.Name, "No number of replicas can keep that for %s. %s", one.subject, why)
				}
			}
		}
	}
}

// beyond says why each limit is out of reach, by its key. It is empty if any engine keeps them all when idle.
func (p promise) beyond(engines []*results.Engine) map[string]string {
	canServe := func(e *results.Engine) bool {
		alone := p.capacity(e).Alone
		return p.slo.Allows(alone.Missed, alone.Offered)
	}
	if slices.ContainsFunc(engines, canServe) {
		return nil
	}
	excess := func(e *results.Engine) float64 {
		return max(p.capacity(e).AloneTTFT/p.slo.TTFT, p.capacity(e).AloneTPOT/p.slo.TPOT)
	}
	nearest := slices.MinFunc(engines, func(a, b *results.Engine) int { return cmp.Compare(excess(a), excess(b)) })
	needs := func(seconds float64) string {
		return fmt.Sprintf("Even when idle, %s needs %s for %s of the requests, so type more than that.",
			nearest.Name, units.Duration(seconds), units.Percent(p.slo.Attainment))
	}
	c, reasons := p.capacity(nearest), map[string]string{}
	if c.AloneTTFT > p.slo.TTFT && c.Alone.LateTTFT > 0 {
		reasons[ttftField.key] = needs(c.AloneTTFT)
	}
	if c.AloneTPOT > p.slo.TPOT && c.Alone.LateTPOT > 0 {
		reasons[tpotField.key] = needs(c.AloneTPOT)
	}
	if !p.slo.Allows(c.Alone.LateEndToEnd, c.Alone.Offered) {
		late := units.Share(float64(c.Alone.LateEndToEnd) / float64(c.Alone.Offered))
		reasons[e2eField.key] = fmt.Sprintf("Even when %s is idle, %s of the replies take longer.", nearest.Name, late)
	}
	return reasons
}
