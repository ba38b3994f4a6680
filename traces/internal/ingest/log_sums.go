package ingest

import (
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/request"
	"github.com/surgeplan/surgeplan/internal/units"
)

// This file finds the logs of agents whose rows sum several requests: those of one run, or of a session so far.

var (
	turnColumns = strings.Fields(`num_turns turns n_turns turn_count total_turns num_steps n_steps
		num_examples n_examples num_samples n_samples num_prompts n_prompts`)
	secondsColumns  = strings.Fields("duration_s duration_sec duration_seconds elapsed_s elapsed_sec elapsed_seconds")
	millisecColumns = strings.Fields("duration_ms elapsed_ms")
	summaryType     = regexp.MustCompile(`(?i)(^|[_ -])(summary|totals?)$`)
)

const (
	mostTurns        = 10_000
	sessionsCompared = 10_000
	largestContext   = 1_100_000 // tokens: a little over that of nearly any model
)

type sumChecks struct {
	turns, duration, kind int // columns, or -1
	unit                  float64
	evidence              senseEvidence
	summaries             int

	last           map[uint64][2]int // the lengths in each session's latest row
	changes, rises int

	rows, tooLong int // longer than a model's context
}

func newSumChecks(l *logReader) *sumChecks {
	first := func(names ...string) int { return firstNamed(l.rows.Reader, names...) }
	c := &sumChecks{turns: -1, kind: first("type"), unit: 1, last: map[uint64][2]int{}}
	if l.output >= 0 && l.options.Series == "" && l.hashIDs < 0 && l.blocks < 0 {
		c.turns = first(turnColumns...)
	}
	if c.duration = first(secondsColumns...); c.duration < 0 {
		c.duration, c.unit = first(millisecColumns...), 1e-3
	}
	return c
}

// isSummary spots a row that sums up those before it, and has no lengths of its own.
func (l *logReader) isSummary() bool {
	if l.input < 0 || !l.rows.Blank(l.input) || !summaryType.Match(l.rows.Cell(l.sums.kind)) {
		return false
	}
	l.sums.summaries++
	return true
}

// addRun adds a row's request. If the row is a run of several turns, they share its tokens and its time evenly.
func (l *logReader) addRun(r *request.Request) error {
	c := l.sums
	if r.Session != 0 || l.format.name == textLog {
		c.seeSession(r)
	}
	c.rows++
	if r.Input > largestContext {
		c.tooLong++
	}
	if c.turns < 0 {
		return l.log.add(r)
	}
	turns, _ := l.rows.Count(c.turns)
	c.evidence.see(turns, float64(r.Output))
	if !l.lessons.rowsAreRuns || !(turns >= 2) {
		return l.log.add(r)
	}
	n := int(l.rows.Whole(c.turns, mostTurns))
	seconds, ok := l.rows.Float(c.duration)
	if seconds *= c.unit; !ok || seconds < 0 || seconds > maxDuration {
		l.rows.FailCell(c.duration, "the run's duration")
	}
	for i := 0; i < n && l.rows.OK(); i++ {
		share := func(tokens int) int { return tokens*(i+1)/n - tokens*i/n }
		turn := *r
		turn.At += seconds * float64(i) / float64(n)
		turn.Input, turn.Output = share(r.Input), share(r.Output)
		if r.Blocks != nil {
			turn.Blocks = []request.Block{{Tokens: min(turn.Input, share(r.Blocks[0].Tokens))}}
			turn.Blocks = slices.DeleteFunc(turn.Blocks, func(b request.Block) bool { return b.Tokens == 0 })
		}
		if err := l.log.add(&turn); err != nil {
			return err
		}
	}
	return nil
}

// seeSession counts how often a reply is longer than the one before it, which by chance is half of the time.
func (c *sumChecks) seeSession(r *request.Request) {
	before, known := c.last[r.Session]
	if known && r.Output != before[1] {
		c.changes++
		if r.Output > before[1] && r.Input > before[0] {
			c.rises++
		}
	}
	if known || len(c.last) < sessionsCompared {
		c.last[r.Session] = [2]int{r.Input, r.Output}
	}
}

func (l *logReader) checkSums() {
	const fewestChanges, mostlyRising = 50, 0.95
	const ifNot = `if each row is one request, set series = "none"%s`
	c := l.sums
	if c.summaries > 0 {
		l.warn(diag.RowsLeftOut, "Left out, since they sum up other rows: %s of %s.",
			units.Plural(c.summaries, "row"), l.rows.file.Name)
	}
	// A reply's length does not follow its place in a conversation, but a run's output follows its turns.
	switch isRuns := c.turns >= 0 && (l.lessons.rowsAreRuns || c.evidence.verdict() == totalsSense); {
	case l.options.Series != "":
	case c.changes >= fewestChanges && float64(c.rises) >= math.Ceil(mostlyRising*float64(c.changes)):
		l.rows.FailAt(1, diag.NotRequests, "the token counts only rise within each session, so they are running "+
			"totals; export each request's own counts, or "+ifNot, flag("--series"))
	case isRuns && c.duration < 0:
		l.rows.FailAt(1, diag.NotRequests, "the output grows with %q, so a row sums that many requests; "+
			"add a column duration_s to spread them over, or "+ifNot, l.named(c.turns), flag("--series"))
	case !isRuns && c.tooLong > 1 && 100*c.tooLong >= c.rows && l.format.name == plainLog:
		l.rows.FailAt(1, diag.NotRequests, "%s of %s have more input than models take, so they are totals of "+
			"several requests, as an agent's runs are; export each request's own counts, or "+ifNot,
			units.Count(c.tooLong), units.Plural(c.rows, "row"), flag("--series"))
	case isRuns:
		l.lessons.rowsAreRuns = true
		l.warn(diag.MayBeTotals, "The output grows with %q, so a row is read as that many requests, which share its "+
			`tokens and its duration evenly. If each row is one request, set series = "none"%s.`,
			l.named(c.turns), flag("--series"))
	}
}
