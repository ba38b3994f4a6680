package load

import (
	"math"
	"slices"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/input/tomlfile"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/traces"
)

func (r *reader) readWorkload(t, sharedSLO *tomlfile.Table) {
	w := &scenario.Workload{}
	defaultName, entries := r.readTraffic(t, &w.Traffic)
	w.Name = readName(t, defaultName, r.Workloads)
	r.readBinding(t, w)
	if slo := t.Table("slo"); slices.ContainsFunc(entries, mixEntry.isClass) {
		r.readClasses(w, entries, sharedSLO, slo)
	} else {
		w.SLO = r.readSLO(sharedSLO, slo)
	}
	readCompareApart(t, w)
	w.Start = t.Time("start")
	w.Generated = t.Has("generate")
	w.LevelSpread = r.readLevelSpread(t, w)
	w.Traffic.SpikeRule = readSpikeRule(t.Table("spikes"))
	r.Workloads = append(r.Workloads, w)
	r.opens = append(r.opens, func() error { return w.Draw(r.Seed, r.document.Admit) })
}

// readSLO lays each table's keys over those before, from the scenario's on. A limit that none gives is no limit.
func (r *reader) readSLO(tables ...*tomlfile.Table) stats.SLO {
	slo := stats.SLO{TTFT: math.Inf(1), TPOT: math.Inf(1), Attainment: scenario.DefaultSLO.Attainment}
	for _, t := range tables {
		slo.TTFT = t.Duration("ttft", slo.TTFT, someTime)
		slo.TPOT = t.Duration("tpot", slo.TPOT, someTime)
		slo.EndToEnd = t.Duration("e2e", slo.EndToEnd, someTime)
		slo.Attainment = t.Float("attainment", slo.Attainment, tomlfile.Positive(1))
		slo.WorstHour = t.Float("worst_hour", slo.WorstHour, tomlfile.Share)
	}
	if math.IsInf(min(slo.TTFT, slo.TPOT), 1) && slo.EndToEnd == 0 {
		slo.TTFT, slo.TPOT = scenario.DefaultSLO.TTFT, scenario.DefaultSLO.TPOT
		warning := tables[0].Position("").Warningf(diag.DefaultSLO,
			"No latency limit is given, so %s is %s and %s %s.%s",
			diag.Either("ttft", "TTFT"), units.Duration(slo.TTFT),
			diag.Either("tpot", "TPOT"), units.Duration(slo.TPOT),
			diag.Advice(" Set your own under [slo]."))
		const why = "No latency limit is given. This is a round figure for interactive chat."
		r.assumeOrWarn("slo.ttft", units.Exact(slo.TTFT), why, warning)
		r.assumeOrWarn("slo.tpot", units.Duration(slo.TPOT), why, warning)
	}
	if !slices.ContainsFunc(tables, func(t *tomlfile.Table) bool { return t.Has("attainment") }) {
		r.assume("slo.attainment", units.Plain(slo.Attainment), "The limits are taken to be for the 99th percentile.")
	}
	return slo
}

func (r *reader) readLevelSpread(t *tomlfile.Table, w *scenario.Workload) float64 {
	const key, measured = "level_spread", -1
	recorded := func(p scenario.Part) bool { return p.Key != "generate" }
	switch {
	case r.Confidence == 0 || t.Has(key):
	case w.Generated || w.Classes != nil && !slices.ContainsFunc(w.Traffic.Parts, recorded):
		r.assume("workload."+key, "0", "Futures of generated traffic keep the rate that was described.")
	default:
		r.assume("workload."+key, "measured", "Next week's level is taken to move as the trace's days and weeks do, "+
			"or by 10% if it has under three days.")
	}
	return t.Float(key, measured, tomlfile.Between(0, 1))
}

func readSpikeRule(t *tomlfile.Table) traces.SpikeRule {
	usual := traces.DefaultSpikeRule()
	return traces.SpikeRule{
		Bin:          t.Duration("bin", usual.Bin, tomlfile.Between(1, units.Day)),
		Window:       t.Duration("window", usual.Window, tomlfile.Positive(units.Year)),
		Factor:       t.Float("factor", usual.Factor, tomlfile.Between(1.01, 1000)),
		Gap:          t.Int("gap", usual.Gap, tomlfile.Between(0, 1000)),
		Significance: t.Float("significance", usual.Significance, tomlfile.Between(0, 1e9)),
	}
}
