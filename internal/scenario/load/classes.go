package load

import (
	"cmp"
	"slices"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/input/tomlfile"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/internal/units"
)

// mixEntry is a table of a mix, and a name that would suit it.
type mixEntry struct {
	*tomlfile.Table
	name string
}

// isClass reports whether the entry has any key of a class. Every entry of its mix is then one.
func (e mixEntry) isClass() bool {
	name, priority, slo := e.Has("name"), e.Has("priority"), e.Has("slo")
	return name || priority || slo
}

// readClasses makes a class of each entry of a mix. slos is the tables that an entry's own lies over.
// The workload's SLO becomes that of its highest class.
func (r *reader) readClasses(w *scenario.Workload, entries []mixEntry, slos ...*tomlfile.Table) {
	for i, t := range entries {
		c := scenario.Class{
			Name:     t.String("name", t.name),
			Priority: t.Int("priority", w.Priority, tomlfile.Between(-maxPriority, maxPriority)),
			SLO:      r.readSLO(append(slices.Clip(slos), t.Table.Table("slo"))...),
		}
		if slices.ContainsFunc(w.Classes, func(other scenario.Class) bool { return other.Name == c.Name }) {
			t.Fail("name", `%q is used twice; give each class of the mix its own, such as name = "batch"`, c.Name)
		}
		if i == stats.MaxClasses {
			t.Fail("name", "a mix has at most %d classes; join some of their traces", stats.MaxClasses)
		}
		labels := &w.Traffic.Parts[i].Options.Labels
		labels.Class, labels.Priority = uint8(i), int32(c.Priority)
		w.Classes = append(w.Classes, c)
	}
	w.SLO = slices.MaxFunc(w.Classes, func(a, b scenario.Class) int { return cmp.Compare(a.Priority, b.Priority) }).SLO
}

func readCompareApart(t *tomlfile.Table, w *scenario.Workload) {
	const key = "compare_apart"
	w.CompareApart = t.Bool(key, false)
	if !w.CompareApart || w.Classes != nil || w.Traffic.Parts == nil {
		return
	}
	if _, common := w.CommonAdapters(); !common {
		t.Fail(key, "has nothing to take apart; give each entry of a mix a name, or give the whole workload adapters")
	}
}

// readSchedulingPolicy reads whether an engine heeds priorities.
func (r *reader) readSchedulingPolicy(t *tomlfile.Table, e *scenario.Engine) {
	const key = "scheduling_policy"
	e.FirstCome = t.Choice(key, "priority", "fcfs") == 1
	r.checks = append(r.checks, func() {
		ranked := func(w *scenario.Workload) bool { return w.ServedBy(e.Name) && w.HasPriorities() }
		if !t.Has(key) && slices.ContainsFunc(r.Workloads, ranked) {
			r.assume("engine."+key, "priority",
				"The engine is taken to serve higher priorities first. "+
					"vLLM does so only with --scheduling-policy priority.")
		}
	})
}

// readFlowControl lays a table's keys over a gateway's flow control.
func (r *reader) readFlowControl(t *tomlfile.Table, f *simcore.FlowControl) {
	if *f == (simcore.FlowControl{}) {
		*f = simcore.DefaultFlowControl()
		f.Mode = simcore.Hold
	}
	if t.Has("mode") {
		modes := []simcore.FlowMode{simcore.Hold, simcore.Shed, simcore.NoFlowControl}
		f.Mode = modes[t.Choice("mode", "hold", "shed", "off")]
	}
	f.QueueDepth = t.Int("queue_depth", f.QueueDepth, tomlfile.Between(1, 1e9))
	f.KVShare = t.Float("kv_share", f.KVShare, tomlfile.Positive(1))
	f.MaxRequests = t.Int("max_requests", f.MaxRequests, tomlfile.Between(1, 1e9))
	f.TTL = t.Duration("ttl", f.TTL, anyTime)
	f.MinCeiling = t.Float("min_ceiling", cmp.Or(f.MinCeiling, 1), tomlfile.Positive(1))
	for _, own := range []string{"max_requests", "ttl", "min_ceiling"} {
		if t.Has(own) && f.Mode == simcore.Shed {
			t.Fail(own, `has no effect on a gateway that only sheds; remove it, or set mode = "hold"`)
		}
	}
	if f.Mode == simcore.Hold && !t.Has("max_requests") && f.MaxRequests == simcore.DefaultFlowControl().MaxRequests {
		r.assume("fleet.flow_control.max_requests", "5000",
			"This is llm-d's default. Queued batch work soon passes it.")
	}
	r.checks = append(r.checks, func() { r.checkFlowControl(t, *f) })
}

// checkFlowControl warns of settings that undo what the classes ask for.
func (r *reader) checkFlowControl(t *tomlfile.Table, f simcore.FlowControl) {
	sheddable := false
	for _, w := range r.Workloads {
		for _, c := range w.ClassesOn(r.Fleet) {
			sheddable = sheddable || c.Priority < 0
			if f.Mode == simcore.Hold && c.Defers() && f.TTL > 0 && f.TTL < c.Timeout {
				r.Warnings.AddOnce(t.Position("ttl").Warningf(diag.HeldTooBriefly,
					"The class %s may wait for %s, but the gateway rejects what it has held for %s, so the fleet must "+
						"be larger.%s",
					c.Name, units.Duration(c.Timeout), units.Duration(f.TTL),
					diag.Advice(" Raise fleet.flow_control.ttl.")))
			}
		}
	}
	if f.Mode == simcore.Shed && !sheddable {
		r.Warnings.AddOnce(t.Position("mode").Warningf(diag.UnusedOption,
			"No class has a negative priority, so the gateway sheds nothing.%s",
			diag.Advice(" Give one priority = -1.")))
	}
}
