// Package export tunes a scenario's autoscalers, and writes the best one as a manifest.
package export

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/manifest"
	"github.com/surgeplan/surgeplan/internal/plan"
	"github.com/surgeplan/surgeplan/internal/report/phrase"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/scenario/load"
	"github.com/surgeplan/surgeplan/internal/strategy"
	"github.com/surgeplan/surgeplan/internal/units"
)

// DefaultName is that of a deployment which neither the user nor a manifest names.
const DefaultName = "model-server"

// Request says what to export.
type Request struct {
	scenario.Choice
	// Each of these may be empty.
	Name, Namespace string // of the deployment
	Prometheus      string // its address

	Diff bool // to get the change to the user's manifest, and not the whole file
}

// Best returns the manifest of the best row among those chosen, and warnings about that row.
func Best(ctx context.Context, s *load.Scenario, r Request, o plan.Options) ([]byte, diag.List, error) {
	chosen, err := r.narrow(s)
	if err != nil {
		return nil, nil, err
	}
	o.Advise = true
	p, err := plan.Run(ctx, chosen, o)
	if err != nil {
		return nil, nil, err
	}
	best := p.Workloads[0].Rows[0]
	// A patched file cannot say that its tuned settings miss the SLO, and a new manifest can.
	if r.patchesRow(s, best) && (r.Diff || best.MeetsSLO || !best.Strategy.Tunes()) {
		text, notes, err := r.patch(ctx, s, best, r.leftOut(s, chosen), o)
		return text, append(warnings(s, p.Plan), notes...), err
	}
	write := r.fresh
	if best.Engine.Split != nil {
		write = r.freshPools
	}
	text, notes, err := write(ctx, s, best, o)
	return text, append(warnings(s, p.Plan), notes...), err
}

// narrow keeps one workload, and the chosen strategies that have a manifest.
// Unless a strategy is named, only those that change the user's own manifest compete, if there are any.
func (r Request) narrow(all *load.Scenario) (*scenario.Spec, error) {
	hasManifest := func(s *scenario.Strategy) bool { return slices.Contains(manifest.Kinds, s.Kind) }
	patches := func(s *scenario.Strategy) bool { return r.patchesWhole(all, s) || r.patchesPools(all, s) }
	if r.Diff || slices.ContainsFunc(all.Strategies, func(s *scenario.Strategy) bool {
		return patches(s) && cmp.Or(r.Strategy, s.Name) == s.Name
	}) {
		hasManifest = patches
	}
	s, err := all.With(scenario.Only(r.Choice), scenario.KeepStrategies(hasManifest))
	if err != nil {
		return nil, err
	}
	if err := manifest.CheckName(cmp.Or(r.Name, DefaultName)); err != nil {
		return nil, err
	}
	if err := r.checkPlace(); err != nil {
		return nil, err
	}
	if len(s.Strategies) == 0 && r.Diff && r.Strategy != "" && all.HasManifest("") && !all.HasManifest(r.Strategy) {
		return nil, diag.Errorf(diag.BadArgument, "--diff shows a change to your own manifest, and %s was not read "+
			"from one; leave --diff out to write it as a new autoscaler", r.Strategy)
	}
	if len(s.Strategies) == 0 && r.Diff {
		return nil, diag.Errorf(diag.BadArgument, "--diff shows a change to your own manifest; "+
			"give it with --manifest, or choose a strategy that has one, and leave --name out")
	}
	if len(s.Strategies) == 0 {
		return nil, diag.Errorf(diag.BadArgument,
			"only these kinds have a manifest: %s; choose or add one", strings.Join(manifest.Kinds, ", "))
	}
	return s, scenario.Lone(s.Workloads, "workload")
}

// leftOut names the strategies that a plan would rank, and that did not compete since they change no manifest.
func (r Request) leftOut(all *load.Scenario, chosen *scenario.Spec) []string {
	if r.Strategy != "" {
		return nil
	}
	competed := scenario.Names(chosen.Strategies)
	var names []string
	for _, s := range all.Strategies {
		if slices.Contains(manifest.Kinds, s.Kind) && !slices.Contains(competed, s.Name) {
			names = append(names, s.Name)
		}
	}
	return names
}

// imported returns the manifest that a row's strategy was read from, or an empty one.
func imported(s *load.Scenario, r *results.Row) *manifest.Manifest {
	return cmp.Or(s.ManifestOf(r.Strategy.Name, r.Role), &manifest.Manifest{})
}

func (r Request) exportOf(s *load.Scenario, row *results.Row) manifest.Export {
	original, name := imported(s, row), r.Name
	if name == "" && manifest.CanName(row.Settings, original.Target) {
		name = original.Target
	}
	e := manifest.Export{
		Settings:     row.Settings,
		Name:         cmp.Or(name, DefaultName),
		Namespace:    r.Namespace,
		Engine:       row.Engine.Profile.Engine,
		About:        comments(row, s.Margin),
		GivenInitial: row.Strategy.Initial != strategy.Unset,
		AlwaysDelays: s.Version > 1,
		ColdStart:    row.ColdStart,
		LongestDrain: row.Run.LongestDrain,
	}
	if name == original.Target && name != "" {
		e.Replaces = original
	}
	return e
}

// outcome says how a row did on the trace.
func outcome(r *results.Row) string {
	verdict := "meets"
	if !r.MeetsSLO {
		verdict = "MISSES"
	}
	if r.Workload.Quick {
		verdict = "probably " + verdict
	}
	return fmt.Sprintf("%s the SLO at %s, for %s a year",
		verdict, units.Attained(r.Run.Requests.Attainment()), r.Workload.Currency.Amount(r.Bill.Annual))
}

// comments returns the lines that open a row's manifest.
func comments(r *results.Row, margin float64) []string {
	lines := []string{fmt.Sprintf("By surgeplan, for %s on %s: it %s.", r.Label(), r.Workload.Name, outcome(r))}
	if o := r.Outlook; o != nil {
		money := r.Workload.Currency.Amount
		lines = append(lines, "That is on the trace as given. "+chance(r), fmt.Sprintf(
			"In those a year costs %s at the median, %s at P10 and %s at P90.",
			money(o.Annual.P50), money(o.Annual.P10), money(o.Annual.P90)))
	} else if r.MeetsSLO && r.Strategy.Tunes() && margin == 0 {
		lines = append(lines,
			"It was tuned on that very traffic, and may miss the SLO on any other. --margin 0.1 tunes for 10% more.")
	}
	return lines
}

func chance(r *results.Row) string {
	return fmt.Sprintf("Its chance of meeting the SLO is %s, over %s.",
		phrase.Chance(r.Outlook, r.Workload.Confidence), units.Plural(r.Outlook.Futures, "simulated future"))
}

func warnings(s *load.Scenario, p *results.Plan) (all diag.List) {
	rows := p.Workloads[0].Rows
	best := rows[0]
	if !best.MeetsSLO {
		all.Warnf(diag.SLOMissed, "%s misses the SLO: %s", best.Label(), best.Why)
	}
	if best.Doubtful() {
		all.Warnf(diag.BelowConfidence, "nothing reaches the confidence of %s, and %s comes closest. %s",
			units.Percent(p.Scenario.Confidence), best.Label(), chance(best))
	}
	if s.HasManifest("") && !s.HasManifest(best.Strategy.Name) {
		all.Warnf(diag.NewAutoscaler, "%s is a new autoscaler, without your manifest's names and metrics. "+
			"To change that manifest, leave --strategy out", best.Label())
	}
	for _, w := range p.Warnings {
		if w.Code == diag.Estimate {
			all = append(all, w)
		}
	}
	return all
}
