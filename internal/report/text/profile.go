package text

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/surgeplan/surgeplan/internal/report/phrase"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/model"
)

// measure writes a metric, whose zero means that it was not measured.
func measure(x float64) string {
	if x <= 0 {
		return "-"
	}
	return units.Number(x)
}

// load is a point's requests a second, or its clients, and how they changed.
func load(p model.Point) string {
	text := fmt.Sprint(p.Concurrency)
	if p.Rate > 0 {
		text = units.Number(p.Rate) + "/s"
	}
	switch {
	case p.Concurrency == 0 && p.Rate == 0:
		return "-"
	case p.Pace.Trace != nil:
		return "trace, " + text
	case !p.Pace.Steady():
		return "ramp to " + text
	}
	return text
}

// facts writes what a profile is of, and where its numbers came from.
func (p *page) facts(profile *model.Profile) {
	from := profile.Provenance
	fact := func(name, format string, args ...any) {
		p.hanging(fmt.Sprintf("  %-13s", name), fmt.Sprintf(format, args...))
	}
	between := func(bounds [2]float64) string {
		if bounds[0] == bounds[1] {
			return units.Count(bounds[0])
		}
		return units.Count(bounds[0]) + " to " + units.Count(bounds[1])
	}
	p.paragraph("%s", phrase.Deployment(profile))
	fact("Source", "%s", phrase.Source(from))
	fact("Throughput", "%s", phrase.Origin(from.Throughput))
	fact("KV capacity", "%s tokens, %s", units.Count(profile.Limits.KVTokens), phrase.Origin(from.KVCapacity))
	fact("Cold start", "%s, %s", units.Duration(profile.ColdStart.Total()), phrase.Origin(from.ColdStart))
	if len(from.Starts) > 1 {
		cached := from.Starts[1:]
		fact("", "the first took %s, and %s from %s to %s", units.Duration(from.Starts[0]),
			units.Plural(len(cached), "cached start"),
			units.Duration(slices.Min(cached)), units.Duration(slices.Max(cached)))
	}
	if s := from.Speculation; s.Tokens > 0 {
		fact("Speculation", "included: drafts of %s, acceptance %.2f, %.2f tokens a step",
			units.Plural(s.Tokens, "token"), s.Acceptance, s.MeanLength())
	}
	if c := profile.Constrained; c != (model.ConstrainedCost{}) {
		fact("Constrained", "%s ms more for a step, and %s ms for each such request in it",
			units.Number(c.PerStepMS), units.Number(c.PerSequenceMS))
	}
	if r := from.Range; r != (model.Range{}) {
		fact("Measured at", "batches of %s; %s tokens in and %s out",
			between(r.Batch), between(r.Input), between(r.Output))
	}
	switch e := from.Error; {
	case e.TPOT.P80 > 0:
		fact("Error", "eight in ten measurements of deployments like this are within %s in TPOT and %s in TTFT",
			units.Share(e.TPOT.P80), units.Share(e.TTFT.P80))
	case e.Points > 0:
		fact("Error", "on unseen points, %s", phrase.Errors(e))
	default:
		fact("Error", "not known")
	}
	if e := from.Error; e.TTFT.P90 > 0 {
		fact("", "nine in ten are within %s in TTFT and %s in TPOT",
			phrase.Percent(e.TTFT.P90), phrase.Percent(e.TPOT.P90))
	}
	if from.Drift > 0 {
		fact("Drift", "the same requests' time varied by %s during the probe", phrase.Percent(from.Drift))
	}
}

// Catalogue lists profiles in their groups.
func Catalogue(c results.Catalogue) string {
	median := func(e model.Error) string {
		if e.Count == 0 {
			return "-"
		}
		return phrase.Percent(e.Median)
	}
	rows := [][]string{{"  Name", "KV capacity", "Cold start", "TPOT error", "TTFT error"}}
	for _, one := range c {
		from := one.Profile.Provenance
		coldStart := units.Duration(one.Profile.ColdStart.Total()) + " " + string(from.ColdStart)
		rows = append(rows, []string{
			"  " + one.Name, string(from.KVCapacity), coldStart, median(from.Error.TPOT), median(from.Error.TTFT),
		})
	}
	var out page
	out.paragraph("Profiles in one group serve the same model at the same precision, so they can fairly be compared. " +
		"Errors are cross-validated medians.")
	out.blank()
	lines := layOut("lllrr", rows)
	out.line(lines[0])
	for i, one := range c {
		if i == 0 || one.Group != c[i-1].Group {
			out.paragraph("%s", one.Group)
		}
		out.line(lines[i+1])
	}
	return out.String()
}

// Curves has a profile's provenance, and its concurrency, prefix and cold-start curves.
func Curves(c *results.Curves) string {
	var out page
	out.facts(c.Profile)
	out.loadCurve(c)
	out.prefixCurve(c)
	out.coldStart(c.Profile.ColdStart)
	out.warnings(c.Profile.Provenance.Notes)
	return out.String()
}

func (p *page) loadCurve(c *results.Curves) {
	p.blank()
	p.paragraph("Throughput and latency against concurrency, at %s", phrase.Lengths(c))
	p.curve("Clients", c.Load, func(point results.CurvePoint) string { return load(point.Point) })
	p.paragraph("The knee is at %s, with %s tokens/s: 90%% of the most.",
		units.Plural(c.Knee.Concurrency, "client"), units.Number(c.Knee.TokensPerSecond))
	if c.Knee.Beyond {
		p.paragraph("That is outside the measured range, where the stated error does not hold.")
	}
	most := c.Capacity
	if most.TokenRate == 0 {
		p.paragraph("No load keeps %s.", phrase.SLO(c.SLO))
		return
	}
	p.paragraph("The most Poisson load that keeps %s is %s requests/s, or %s tokens/s, with %s in flight on average.",
		phrase.SLO(c.SLO), units.Number(most.RequestRate), units.Number(most.TokenRate), units.Number(most.Concurrency))
}

func (p *page) prefixCurve(c *results.Curves) {
	p.blank()
	p.paragraph("TTFT and throughput against the share of the prompt that hits the prefix cache, with %s",
		units.Plural(c.Prefix[0].Concurrency, "client"))
	p.curve("Shared (hit)", c.Prefix, func(point results.CurvePoint) string {
		return fmt.Sprintf("%.0f%% (%.0f%%)", point.SharedPercent(), 100*point.Hits)
	})
	if c.Steady {
		p.paragraph("These clients are out of step and in a steady state. " +
			"Those above start together, as a benchmark's do, which raises TTFT.")
	}
}

func (p *page) curve(name string, points []results.CurvePoint, label func(results.CurvePoint) string) {
	rows := [][]string{{"  " + name, "Tokens/s", "measured", "TTFT ms", "measured", "TPOT ms", "measured", ""}}
	for _, point := range points {
		measured := cmp.Or(point.Measured, &model.Metrics{})
		note := ""
		if point.Beyond {
			note = "extrapolated"
		}
		rows = append(rows, []string{
			label(point), measure(point.TokensPerSecond), measure(measured.TokensPerSecond),
			measure(point.TTFTMS), measure(measured.TTFTMS), measure(point.TPOTMS), measure(measured.TPOTMS), note,
		})
	}
	p.table("rrrrrrrl", rows)
}

func (p *page) coldStart(c model.ColdStart) {
	p.blank()
	p.paragraph("Cold start by phase")
	var rows [][]string
	for _, phase := range c.Phases() {
		if *phase.Seconds > 0 {
			rows = append(rows, []string{"  " + phase.Name, units.Duration(*phase.Seconds)})
		}
	}
	p.table("lr", append(rows, []string{"  total", units.Duration(c.Total())}))
}
