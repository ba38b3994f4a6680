package text

import (
	"fmt"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/report/phrase"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/units"
)

// Calibration has a new profile's provenance, and what a probe measured for it.
func Calibration(c results.Calibration) string {
	var out page
	out.facts(c.Profile)
	if c.Probe != nil {
		fitted, suite := c.Runs()
		out.starts(c)
		out.runs("Load", fitted)
		out.runs("Suite", suite)
		out.paragraph(phrase.RunLegend)
	}
	out.warnings(c.Provenance.Notes)
	return out.String()
}

func (p *page) starts(c results.Calibration) {
	if len(c.Probe.Starts) == 0 {
		return
	}
	rows := [][]string{{"Start", "Port", "Healthy", "First token", "Warm", "Weights", "Compile", "Warm-up", "Other"}}
	for _, s := range c.Probe.Starts {
		phases := s.ColdStart()
		row := []string{"cached"}
		for _, seconds := range []float64{
			s.Port, s.Healthy, s.FirstToken, s.Warm, phases.Weights, phases.Compile, phases.Warmup, phases.Other,
		} {
			row = append(row, units.Duration(seconds))
		}
		rows = append(rows, row)
	}
	rows[1][0] = "first"
	p.blank()
	p.table("lrrrrrrrr", rows)
}

func (p *page) runs(title string, runs []results.ProbeRun) {
	if len(runs) == 0 {
		return
	}
	header := []string{title, "Cached"}
	for _, column := range phrase.RunColumns {
		header = append(header, column.Name)
	}
	rows := [][]string{header}
	for _, r := range runs {
		row := []string{r.Name, "-"}
		if cached, ok := r.CachedPercent(); ok {
			row[1] = fmt.Sprintf("%.0f%%", cached)
		}
		for _, column := range phrase.RunColumns {
			row = append(row, measure(column.Of(r)))
		}
		rows = append(rows, row)
	}
	p.blank()
	p.table("nrrrrrr", rows)
}

// DryRun says what a live command would have sent.
func DryRun(d results.DryRun) string {
	var out page
	out.paragraph("Dry run: nothing was sent to %s.", d.URL)
	out.table("ll", [][]string{
		{"  Duration", "at most " + units.Duration(d.Seconds)},
		{"  Load", fmt.Sprintf("a concurrency of at most %d", d.Concurrency)},
		{"  Volume", "at most " + units.Count(d.Tokens) + " tokens, in and out"},
	})
	out.list(d.Steps)
	return out.String()
}

// Validation has a table of the points, and one for each log.
func Validation(v *results.Validation) string {
	var out page
	if len(v.Points) > 0 {
		out.comparedPoints(v)
	}
	for _, log := range v.Logs {
		out.separate()
		out.paragraph("Measured in %s, then replayed through %s: %s, each at its own time.",
			log.Name, v.Name, units.Plural(len(log.Measured.TTFT), "request"))
		out.table("llrrr", slices.Concat(
			[][]string{{"", "", "Measured", "Predicted", "Error"}},
			comparedSamples(phrase.TTFT, log.Measured.TTFT, log.Predicted.TTFT),
			comparedSamples(phrase.TPOT, log.Measured.TPOT, log.Predicted.TPOT),
			comparedSamples(phrase.EndToEnd, log.Measured.EndToEnd, log.Predicted.EndToEnd),
		))
	}
	out.warnings(v.Warnings.Messages())
	return out.String()
}

func (p *page) comparedPoints(v *results.Validation) {
	p.paragraph("Measured, then predicted by %s. Load is clients, or requests a second.", v.Name)
	rows := [][]string{
		{"Load", "In/out", "TTFT ms", "pred.", "error", "TPOT ms", "pred.", "error", "Tokens/s", "pred.", "error"},
	}
	anyPrefix := false
	for _, c := range v.Points {
		lengths := fmt.Sprintf("%.0f/%.0f", c.Input, c.Output)
		if c.Prefix > 0 {
			lengths += "*"
			anyPrefix = true
		}
		rows = append(rows, slices.Concat(
			[]string{load(c.Point), lengths}, compared(c.TTFTMS, c.Predicted.TTFTMS),
			compared(c.TPOTMS, c.Predicted.TPOTMS), compared(c.TokensPerSecond, c.Predicted.TokensPerSecond),
		))
	}
	if v.Fleets != nil {
		for i, fleet := range append([]string{"Workers"}, v.Fleets...) {
			rows[i] = slices.Insert(rows[i], 0, fleet)
		}
	}
	p.table(strings.Repeat("r", len(rows[0])), rows)
	if anyPrefix {
		p.paragraph("* with a shared prefix")
	}
	p.paragraph("Error, %s.", phrase.Errors(v.Error))
}

func comparedSamples(label string, measured, predicted results.Sample) [][]string {
	m, p := measured.Statistics(), predicted.Statistics()
	return [][]string{
		append([]string{label, "mean"}, compared(m.Mean, p.Mean)...),
		append([]string{"", "p50"}, compared(m.P50, p.P50)...),
		append([]string{"", "p95"}, compared(m.P95, p.P95)...),
		append([]string{"", "p99"}, compared(m.P99, p.P99)...),
	}
}

// compared is the cells of a measured value, its prediction and the error.
func compared(measured, predicted float64) []string {
	share := results.RelativeError(measured, predicted)
	off := fmt.Sprintf("%+.1f%%", 100*share)
	if !share.Known() {
		off = "-"
	} else if share > 1 {
		off = fmt.Sprintf("%+.0f%%", 100*share)
	}
	return []string{measure(measured), measure(predicted), off}
}
