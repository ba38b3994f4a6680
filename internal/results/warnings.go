package results

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/request"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/traces"
)

// The thresholds of the warnings are round figures, chosen by judgement.
const (
	notableTrend     = 0.1  // between the last week and the mean
	weekTolerance    = 0.01 // of a week, since logs end a little early
	fewestColdStarts = 10   // in a trace that says much about autoscaling
	finestUsefulStep = 15   // seconds: an HPA looks no more often
)

// finding is a warning, and the rows that it is about.
type finding struct {
	diag.Diagnostic
	rows []*Row
}

func about(rows []*Row, warnings diag.List) (all []finding) {
	for _, d := range warnings {
		all = append(all, finding{Diagnostic: d, rows: rows})
	}
	return all
}

// merged makes one finding of those that say the same.
func merged(all []finding) (distinct []finding) {
	for _, f := range all {
		if i := slices.IndexFunc(distinct, func(other finding) bool { return other.Message == f.Message }); i >= 0 {
			distinct[i].rows = slices.Concat(distinct[i].rows, f.rows)
		} else {
			distinct = append(distinct, f)
		}
	}
	return distinct
}

// names lists what some rows are called, each name once.
func names(rows []*Row, nameOf func(*Row) string) string {
	var all []string
	for _, r := range rows {
		if !slices.Contains(all, nameOf(r)) {
			all = append(all, nameOf(r))
		}
	}
	return strings.Join(all, ", ")
}

// findWarnings lists what could make a reader trust the plan too far.
func (p *Plan) findWarnings() {
	p.Warnings = nil
	for _, d := range slices.Concat(p.estimateWarnings(), p.replayWarnings()) {
		p.Warn(d)
	}
	var found []finding
	for _, w := range p.Workloads {
		found = append(found, w.findings()...)
	}
	for _, f := range merged(found) {
		if len(p.Workloads) > 1 {
			f.Diagnostic = openedBy(p.workloadsOf(f.rows), f.Diagnostic)[0]
		}
		p.Warn(f.Diagnostic, f.rows...)
	}
	for _, d := range slices.Concat(profileWarnings(p.Scenario), p.Scenario.Warnings) {
		p.Warn(d)
	}
}

// workloadsOf names the workloads of some rows, unless they are all of many.
func (p *Plan) workloadsOf(rows []*Row) string {
	const mostNamed = 3
	nameOf := func(r *Row) string { return r.Workload.Name }
	list := names(rows, nameOf)
	if len(p.Workloads) > mostNamed && list == names(p.rows(), nameOf) {
		return "Every workload"
	}
	return list
}

func (w *Workload) findings() []finding {
	quickest := slices.MinFunc(w.Engines, func(a, b *Engine) int { return cmp.Compare(a.ColdStart, b.ColdStart) })
	ofAll := slices.Concat(
		w.baselineWarnings(), w.rateWarnings(), w.spanWarnings(), w.trendWarnings(),
		coarseWarnings(w.Trace, quickest.ColdStart), w.Trace.Diagnostics(),
	)
	return slices.Concat(
		w.missWarnings(), w.rowWarnings(), w.handoffWarnings(), about(w.Rows, ofAll),
		w.byEngine(w.sizeWarnings), w.byEngine(w.contextWarnings),
		w.byEngine(w.rangeWarnings), w.byEngine(w.shortTraceWarnings),
	)
}

// byEngine gives each warning once. warningsOf takes the name to call an engine by, which may be that of several.
func (w *Workload) byEngine(warningsOf func(e *Engine, name string) diag.List) (all []finding) {
	var nameless []finding
	for _, e := range w.Engines {
		rows := slices.DeleteFunc(slices.Clone(w.Rows), func(r *Row) bool { return r.Engine != e })
		nameless = append(nameless, about(rows, warningsOf(e, ""))...)
	}
	for _, f := range merged(nameless) {
		engines := names(f.rows, func(r *Row) string { return r.Engine.Name })
		all = append(all, about(f.rows, warningsOf(f.rows[0].Engine, engines))...)
	}
	return all
}

// openedBy returns some warnings, each opened by what it is about.
func openedBy(subject string, warnings ...diag.Diagnostic) (all diag.List) {
	for _, d := range warnings {
		d.Message = subject + ": " + d.Message
		d.MessageWithoutFlags = subject + ": " + d.MessageWithoutFlags
		all = append(all, d)
	}
	return all
}

var planExactly = diag.Either("Plan without --quick", "Ask for an exact plan")

func (p *Plan) estimateWarnings() (all diag.List) {
	how := "Rows were replayed in full, but tuned on a coarser search"
	if p.Estimated() {
		how = "Requests were modelled as a flow, and only some were replayed as a check, so there are no latencies"
	}
	if p.Quick {
		all.Warnf(diag.Estimate, "This is an estimate. %s. %s before you commit money.", how, planExactly)
	}
	return all
}

// byRow gives each warning once. format takes the labels of all the rows that it holds for, and then its message.
func (w *Workload) byRow(format string, warningsOf func(*Row) diag.List) []finding {
	var all []finding
	for _, r := range w.Rows {
		all = append(all, about([]*Row{r}, warningsOf(r))...)
	}
	all = merged(all)
	for i, f := range all {
		all[i].Diagnostic = diag.Warningf(f.Code, format, names(f.rows, (*Row).Label), &f.Diagnostic)
	}
	return all
}

func (w *Workload) missWarnings() []finding {
	return w.byRow("The SLO is missed by %s: %s", func(r *Row) (own diag.List) {
		if !r.MeetsSLO {
			own.Warnf(diag.SLOMissed, "%s", diag.Either(r.Why, r.WhyInWords()))
		}
		return own
	})
}

func (w *Workload) baselineWarnings() (all diag.List) {
	if w.BaselineMisleads() {
		all.Warnf(diag.BaselineMissesSLO,
			"The baseline misses the SLO, so differences from it are not at equal service.")
	}
	return all
}

// BaselineMisleads reports a saving that is not at equal service, since only the recommendation meets the SLO.
func (w *Workload) BaselineMisleads() bool { return !w.Baseline.MeetsSLO && w.Recommended() != nil }

func (w *Workload) sizeWarnings(e *Engine, name string) (all diag.List) {
	n := w.first(func(r *Row) bool { return r.Engine == e }).Run.Requests
	if n.TooLarge == 0 {
		return nil
	}
	input, total := e.Profile.LargestRequest()
	if e.Split != nil {
		prompt, whole := e.Split.Prefill.Profile.LargestRequest()
		input = min(input, prompt, whole-1)
	}
	limit := units.Count(total) + " tokens in all"
	if input < total {
		limit += " and " + units.Count(input) + " in the prompt"
	}
	all.Warnf(diag.RequestsTooLarge,
		"Too large for a replica of %s, and counted as failed: %s (%s). It holds at most %s.",
		name, units.Plural(n.TooLarge, "request"), share(n.TooLarge, n.Offered), limit)
	return all
}

// contextWarnings spots requests that a profile without max_context serves, and that its model could not.
func (w *Workload) contextWarnings(e *Engine, name string) (all diag.List) {
	_, largest := e.Profile.LargestRequest()
	passes := func(r traces.Request) bool { return r.Input+r.Output > e.ModelContext && r.Input+r.Output <= largest }
	if e.ModelContext > 0 && slices.ContainsFunc(w.Sample, passes) {
		all.Warnf(diag.RequestsTooLarge, "Some requests pass the model's context of %s tokens, but are served, since "+
			"the profile of %s has no %s.", units.Count(e.ModelContext), name,
			diag.Either("max_context. Set it to the engine's limit", "limit on the context"))
	}
	return all
}

// rateWarnings explains a utilization above 1.
func (w *Workload) rateWarnings() (all diag.List) {
	best := w.Recommended()
	if best == nil {
		return all
	}
	if utilization, _ := best.Utilization(); utilization > 1 {
		all.Warnf(diag.SustainedRateLow, "%s, so %s meets the SLO "+
			"at %s of one replica's sustained rate. Its charts then show demand above the ready replicas, and no "+
			"headroom; its attainment and annual cost stand.",
			whyAFleetDoesBetter(best), best.Label(), units.Share(utilization))
	}
	return all
}

func whyAFleetDoesBetter(r *Row) string {
	const bursts = "A fleet evens out bursts that a lone replica cannot"
	switch router := r.Settings.Fleet.Router; {
	case router == simcore.LoRAAffinity && r.Run.Serving.AdapterLoads > 0:
		return bursts + ", and its router divides the adapters among the replicas"
	case router == simcore.CacheAware && r.Run.CachedTokens > 0:
		return bursts + ", and its router divides the prefixes among the replicas' caches"
	}
	return bursts
}

// coarseWarnings says when traffic is known too coarsely to show the spikes that a cold start would miss.
func coarseWarnings(t *traces.Trace, coldStart float64) (all diag.List) {
	if t.Step > max(coldStart, finestUsefulStep) {
		all.Warnf(diag.TrafficTooCoarse, "The traffic comes in steps of %s, too coarse to show spikes as short as a "+
			"cold start of %s. If it has such spikes, it needs more headroom than this shows; "+
			"export it at a finer step.", units.Duration(t.Step), units.Duration(coldStart))
	}
	return all
}

// trend is how many more requests the last week has than the mean, as a share. It is zero without two real weeks.
func (w *Workload) trend() float64 {
	const week = int(units.Week / units.Minute)
	if len(w.Minutes) < 2*week || w.Generated {
		return 0
	}
	var last request.Demand
	for _, minute := range w.Minutes[len(w.Minutes)-week:] {
		last.Add(minute)
	}
	meanRate := float64(w.Totals.Requests) / w.Trace.Span
	return last.Requests/units.Week/meanRate - 1
}

// trendWarnings spots a long trace whose mean, which is what the budget calls today's traffic, is no longer today's.
func (w *Workload) trendWarnings() (all diag.List) {
	change := w.trend()
	side, cost := "more", "low"
	if change < 0 {
		side, cost = "fewer", "high"
	}
	if math.Abs(change) >= notableTrend {
		all.Warnf(diag.TrafficTrend, "The last week has %s %s requests than the trace's mean, which is what is "+
			"priced as today's traffic. If that lasts, the budget is too %s; plan on the latest weeks with from%s.",
			units.Share(math.Abs(change)), side, cost, diag.Flag("--from"))
	}
	return all
}

func (w *Workload) spanWarnings() (all diag.List) {
	span := w.Trace.Span
	if weeks := span / units.Week; math.Abs(weeks-max(1, math.Round(weeks))) > weekTolerance {
		all.Warnf(diag.TrafficPartWeeks, "The trace spans %s, which is not whole weeks. The annual cost assumes that "+
			"all year looks like it; use whole weeks to weigh nights and weekends rightly.", units.Duration(span))
	}
	if w.SLO.WorstHour > 0 && !w.Rows[0].Run.HasWorstHour {
		all.Warnf(diag.WorstHourUnused, "No hour has 100 requests, so %s has no effect.",
			diag.Either("worst_hour", "the SLO's floor for the worst hour"))
	}
	return all
}

func (w *Workload) shortTraceWarnings(e *Engine, name string) (all diag.List) {
	if w.Trace.Span < fewestColdStarts*e.ColdStart {
		all.Warnf(diag.TrafficTooShort, "The trace is shorter than ten cold starts of %s (%s each), so how the "+
			"run opens decides much of its autoscaling result; use a longer trace.", name, units.Duration(e.ColdStart))
	}
	return all
}
