package text

import (
	"fmt"
	"strings"

	"github.com/surgeplan/surgeplan/internal/results"
)

// command writes a command for a shell, and breaks its lines only between arguments.
func (p *page) command(indent string, c results.Command) {
	const continued = ` \`
	groups := c.Groups()
	line := indent + groups[0]
	for _, group := range groups[1:] {
		if textWidth(line+" "+group+continued) > columns {
			p.line(line + continued)
			line = indent + " "
		}
		line += " " + group
	}
	p.line(line)
}

func (p *page) launch(d *results.Deployment) {
	if d.Pools != nil {
		p.launchPools(d)
	} else if d.Launch != nil {
		p.blank()
		p.line("Launch each replica")
		p.command("  ", d.Launch)
		p.list(d.LaunchNotes)
	}
}

func (p *page) measureNext(s *results.Search) {
	p.blank()
	p.line("Measure next")
	next := s.MeasureNext()
	if len(next) == 0 {
		p.paragraph("Nothing: the first shape is measured, and no estimate could beat it within its error.")
		return
	}
	for _, m := range next {
		label := m.Label()
		if m.Lower() {
			label += " (a lower precision)"
		}
		p.hanging("- ", label+": "+stake(s, m)+" "+strings.Join(m.LaunchNotes, " "))
		for _, calibrate := range m.Calibrations() {
			p.command("    ", calibrate)
		}
	}
	p.paragraph("Run each on its GPUs. Then search again, with --profile for each file that they wrote.")
}

func stake(s *results.Search, m results.Measurement) string {
	first := s.Deployments[0]
	amount := first.Row().Workload.Currency.Amount
	span := fmt.Sprintf("Within its error it costs %s to %s.", amount(m.Low), amount(m.High))
	switch {
	case m.MayMiss:
		span = fmt.Sprintf("Within its error it costs as little as %s, or cannot meet the SLO.", amount(m.Low))
	case m.Low == m.High:
		span = fmt.Sprintf("It costs about %s at both ends of its error.", amount(m.Low))
	}
	switch {
	case m.Deployment != first:
		return fmt.Sprintf("%s a year at stake, if it is fast and the first is slow. %s", amount(m.AtStake), span)
	case m.AtStake == 0:
		return "it ranks first, and a measurement would confirm its latency. " + span
	}
	return fmt.Sprintf("it ranks first, with %s a year at stake. %s", amount(m.AtStake), span)
}
