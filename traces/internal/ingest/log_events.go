package ingest

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/input/table"
	"github.com/surgeplan/surgeplan/internal/units"
)

// This file deals with the rows of a log that have no token counts: failed requests, and events that are no requests.

var (
	eventColumns   = strings.Fields("event event_type event_name role")
	successColumns = strings.Fields("ok success succeeded successful")
	errorColumns   = strings.Fields("error err error_message error_type error_code error.message exception")
	failureWord    = regexp.MustCompile(`(?i)fail|error|exception|time_?d?[_ ]?out|rate[_ ]?limit|abort|cancel`)
	noError        = regexp.MustCompile(`(?i)^(false|no|0|ok)$`)
	mayBeRequest   = regexp.MustCompile(`(?i)stream`) // a streamed reply often comes without its usage
)

const mostKinds = 100

type eventChecks struct {
	kind, success, errorText int  // columns, or -1
	isType                   bool // the kind's column may as well tell one sort of request from another
	counted, blank           map[string]int
}

// firstNamed does not object to two columns of one name, such as type and @type.
func firstNamed(rows *table.Reader, names ...string) int {
	return slices.IndexFunc(rows.Names, func(name string) bool { return isOneOf(name, names) })
}

func newEventChecks(rows *table.Reader) *eventChecks {
	c := &eventChecks{
		kind:    firstNamed(rows, eventColumns...),
		success: firstNamed(rows, successColumns...), errorText: firstNamed(rows, errorColumns...),
		counted: map[string]int{}, blank: map[string]int{},
	}
	if c.kind < 0 {
		c.kind, c.isType = firstNamed(rows, "type"), true
	}
	return c
}

// hasFailed reports whether the row says that its request failed.
func (l *logReader) hasFailed() bool {
	c, status := l.events, l.rows.Cell(l.status)
	if code, err := strconv.Atoi(string(status)); err == nil && (code == 0 || code >= 400) {
		return true
	}
	return failureWord.Match(status) || failureWord.Match(l.rows.Cell(c.kind)) ||
		strings.EqualFold(string(l.rows.Cell(c.success)), "false") ||
		!l.rows.Blank(c.errorText) && !noError.Match(l.rows.Cell(c.errorText))
}

// isOtherEvent spots a row of a kind that never has token counts, such as a tool's call or a request's start.
func (l *logReader) isOtherEvent() bool {
	c := l.events
	if c.kind < 0 || len(c.counted)+len(c.blank) > mostKinds {
		return false
	}
	kind := string(l.rows.Cell(c.kind))
	if !l.rows.Blank(l.input) || !l.rows.Blank(l.output) || l.input < 0 && l.output < 0 {
		c.counted[kind]++
		return false
	}
	if l.lessons.kindsAreMixed || l.rows.Blank(c.kind) || mayBeRequest.MatchString(kind) || l.hasFailed() ||
		c.isType && !l.rows.Blank(l.filter.model) {
		return false
	}
	c.blank[kind]++
	return true
}

func (l *logReader) checkEvents() {
	c, leftOut := l.events, 0
	for kind, rows := range c.blank {
		leftOut += rows
		l.lessons.kindsAreMixed = l.lessons.kindsAreMixed || c.counted[kind] > 0
	}
	if leftOut > 0 {
		l.warn(diag.RowsLeftOut, "Left out, since no row with their %q has token counts: %s of %s.",
			l.named(c.kind), units.Plural(leftOut, "row"), l.rows.file.Name)
	}
	if l.assumesCalls && l.input < 0 && !c.isType && len(c.counted) > 1 {
		l.rows.FailAt(1, diag.AmbiguousFile, "the rows are events of several kinds, and none has token counts; "+
			`choose those that are requests with where = "%s=VALUE"%s`, l.named(c.kind), flag("--where"))
	}
}
