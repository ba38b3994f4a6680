package export

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/input/textfile"
	"github.com/surgeplan/surgeplan/internal/manifest"
	"github.com/surgeplan/surgeplan/internal/plan"
	"github.com/surgeplan/surgeplan/internal/report/phrase"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/scenario/load"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/strategy"
	"github.com/surgeplan/surgeplan/internal/units"
)

// patchesWhole reports whether a strategy is written as a change to the manifest that it was read from.
func (r Request) patchesWhole(s *load.Scenario, chosen *scenario.Strategy) bool {
	m := s.Manifests[chosen.Name]
	return m != nil && m.CanHold(chosen.Settings) && (r.Name == "" || r.Name == m.Target)
}

// patch returns the user's manifest with a row's settings, or the difference between the two.
// The file gains no comment, so what there is to say of it comes back beside it, or stands above the diff.
func (r Request) patch(ctx context.Context, s *load.Scenario, best *results.Row, leftOut []string, o plan.Options) (
	text []byte, notes diag.List, err error,
) {
	files, notes, err := r.patchFiles(s, best)
	if err != nil {
		return nil, nil, err
	}
	if !r.Diff {
		return joinFiles(files), notes, nil
	}
	today, err := asWritten(ctx, s, best, o)
	if err != nil {
		return nil, nil, err
	}
	if today.MeetsSLO && today.Confident() && today.Expected() < best.Expected() {
		notes.Warnf(diag.IneffectiveSetting, "Today's settings meet the aim too, and cost less. Keep them.")
	}
	if leftOut != nil && best.MeetsSLO {
		notes.Warnf(diag.NewAutoscaler, "Only changes to your manifest were compared, so the plan may save more with "+
			"%s.%s", strings.Join(leftOut, " or "),
			diag.Advice(" To write one as a new autoscaler, give --strategy NAME in place of --diff."))
	}
	lines := comparison(today, best)
	if len(diffOf(files)) == 0 {
		lines[0] = unchanged(best)
	}
	for _, note := range notes {
		lines = append(lines, "- "+note.Message)
	}
	if notes != nil {
		lines = append(lines, "")
	}
	for _, line := range lines {
		text = append(text, textfile.OneLine(line)+"\n"...)
	}
	return append(text, diffOf(files)...), nil, nil
}

// patchesRow reports whether a row is written as a change to its manifests.
func (r Request) patchesRow(s *load.Scenario, row *results.Row) bool {
	if row.Engine.Split != nil {
		return r.patchesPools(s, row.Strategy)
	}
	return r.patchesWhole(s, row.Strategy)
}

// patchFiles returns a row's manifests with its settings.
func (r Request) patchFiles(s *load.Scenario, row *results.Row) ([]changedFile, diag.List, error) {
	// Where nothing meets the SLO the tuner ends on whatever misses least, and a patched file cannot say so.
	if !row.MeetsSLO && row.Strategy.Tunes() {
		return nil, nil, diag.Errorf(diag.CannotBeWritten,
			"no tuned settings meet the SLO, so the manifest is left as it is%s",
			diag.Advice(fmt.Sprintf(". With the closest (%s), %s", row.Settings.Summary(), row.Why)))
	}
	patch := r.patchWhole
	if row.Engine.Split != nil {
		patch = r.patchPools
	}
	files, notes, err := patch(s, row)
	if err == nil && !slices.ContainsFunc(files, func(f changedFile) bool { return !bytes.Equal(f.text, f.Text) }) {
		notes = slices.Insert(notes, 0, diag.Warningf(diag.ManifestReadAs,
			"Nothing changes: %s has the settings of %s.", files[0].Name, row.Label()))
	}
	return files, notes, err
}

func diffOf(files []changedFile) (text []byte) {
	for _, file := range files {
		text = append(text, unified(file.Manifest, file.text)...)
	}
	return text
}

func (r Request) patchWhole(s *load.Scenario, best *results.Row) ([]changedFile, diag.List, error) {
	m := s.Manifests[best.Strategy.Name]
	patched, err := m.Patch(r.exportOf(s, best))
	return []changedFile{{Manifest: m, text: patched.Text}}, notesOn(s, m, best, patched), err
}

// notesOn is what whoever applies a patch should know. best may be one pool of a split row.
func notesOn(s *load.Scenario, m *manifest.Manifest, best *results.Row, patched manifest.Patch) (notes diag.List) {
	subject := "It"
	if best.Role != simcore.Whole {
		subject = "The " + best.Role.String() + " pool"
	}
	if best.EffectivelyStatic() {
		notes.Warnf(diag.IneffectiveSetting, "%s never scales on this traffic, so in effect it is a fixed fleet of %s.",
			subject, units.Plural(best.Settings.Initial, "replica"))
	}
	for _, w := range best.Settings.Pitfalls(strategy.Env{Profile: best.Engine.BoundingProfile()}) {
		notes.Warnf(w.Code, "%s %s", subject, w.Text())
	}
	for _, w := range s.Warnings {
		if w.File == m.Path {
			notes = append(notes, w)
		}
	}
	return append(notes, patched.Notes...)
}

// asWritten plans a row's manifest as it stands, on the same engine, traffic and futures.
func asWritten(ctx context.Context, s *load.Scenario, best *results.Row, o plan.Options) (*results.Row, error) {
	alone, err := s.AsWritten(best.Strategy.Name)
	if err != nil {
		return nil, err
	}
	o.Advise = false
	choice := scenario.Choice{Workload: best.Workload.Name, Engine: best.Engine.Name}
	return plan.RunRow(ctx, alone.Spec, o, scenario.Only(choice))
}

// unchanged is the headline of an empty diff.
func unchanged(best *results.Row) string {
	text := fmt.Sprintf("There is no change for %s on %s.", best.Workload.Name, best.Engine.Name)
	if !best.MeetsSLO {
		text += " Today's settings miss the SLO."
	}
	return text
}

// comparison says what a change saves and risks, in Markdown.
func comparison(today, best *results.Row) []string {
	money := best.Workload.Currency.Amount
	futures := today.Outlook != nil && best.Outlook != nil
	cost := finance.Change{From: today.Bill.Annual, To: best.Bill.Annual}
	basis := "on the trace as given"
	if futures {
		cost = finance.Change{From: today.Expected(), To: best.Expected()}
		basis = "at the median of " + units.Plural(best.Outlook.Futures, "simulated future")
	}
	saving := cost.Saving()
	headline := "This change costs the same"
	if saving.Whole > 0 {
		headline = fmt.Sprintf("This change saves %s a year (%.1f%%)", money(saving.Whole), 100*saving.Share)
	} else if saving.Whole < 0 {
		headline = fmt.Sprintf("This change costs %s a year more", money(-saving.Whole))
	}
	row := func(label string, cell func(*results.Row) string) string {
		return fmt.Sprintf("| %s | %s | %s |", label, cell(today), cell(best))
	}
	lines := []string{
		fmt.Sprintf("%s, %s, for %s on %s.", headline, basis, best.Workload.Name, best.Engine.Name),
		"", "| | Today | Changed |", "|---|---|---|",
		row("Settings", func(r *results.Row) string { return r.Settings.Summary() }),
		fmt.Sprintf("| Cost a year | %s | %s |", money(cost.From), money(cost.To)),
		row("In SLO on the trace", attained),
	}
	if slices.ContainsFunc([]*results.Row{today, best}, func(r *results.Row) bool { return r.Outlook != nil }) {
		return append(lines, row("Chance of meeting the SLO", chanceOfHolding), "")
	}
	if best.Workload.Confidence > 0 {
		return append(lines, "", "Neither came close enough to the SLO to be judged on futures.", "")
	}
	return append(lines, "", "Its chance of holding on other traffic is not known; --confidence 0.9 finds it.", "")
}

func attained(r *results.Row) string {
	share := units.Attained(r.Run.Requests.Attainment())
	if r.Estimated {
		share = "about " + share
	}
	if !r.MeetsSLO {
		share += ", which misses"
	}
	return share
}

func chanceOfHolding(r *results.Row) string {
	if r.Outlook == nil {
		return "not judged"
	}
	return phrase.Chance(r.Outlook, r.Workload.Confidence)
}

// unified is a diff that `git apply` and `patch -p1` take in the working folder.
func unified(m *manifest.Manifest, changed []byte) []byte {
	path := filepath.Clean(m.Path)
	if folder, err := os.Getwd(); err == nil && filepath.IsAbs(path) {
		if relative, err := filepath.Rel(folder, path); err == nil {
			path = relative
		}
	}
	path = filepath.ToSlash(path)
	_, body, _ := bytes.Cut(diff.Diff("a/"+path, m.Text, "b/"+path, changed), []byte("\n")) // without the command line
	return body
}
