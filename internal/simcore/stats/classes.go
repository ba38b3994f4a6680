package stats

import (
	"math"
	"slices"

	"github.com/surgeplan/surgeplan/internal/request"
	"github.com/surgeplan/surgeplan/internal/simcore/replica"
)

// MaxClasses is the most classes that a request can tell apart.
const MaxClasses = math.MaxUint8 + 1

// Class is the requests of a pool that share a priority and an SLO.
type Class struct {
	Name     string
	Priority int // higher wins
	SLO      SLO
	Timeout  float64 // how long its clients wait for a first token
}

// Defers reports whether the class lets its work wait so long that a fleet could leave it until after the span.
func (c Class) Defers() bool {
	const long = 600 // seconds: no client waits longer by default
	return c.SLO.EndToEnd > 0 || c.SLO.TTFT > long && !math.IsInf(c.SLO.TTFT, 1)
}

// Timeouts returns each class's.
func Timeouts(classes []Class) (seconds []float64) {
	for _, c := range classes {
		seconds = append(seconds, c.Timeout)
	}
	return seconds
}

// ClassResult is how one class fared. Run holds only what the ledger of requests reports.
type ClassResult struct {
	Class
	Run Result
}

// Meets reports whether the class kept its SLO.
func (c *ClassResult) Meets() bool {
	return c.SLO.Allows(c.Run.Requests.Missed, c.Run.Requests.Offered) && c.SLO.AllowsHour(c.Run.WorstHour)
}

func (r *Result) meetsClasses() bool {
	return r.KeepsUp() && !slices.ContainsFunc(r.Classes, func(c ClassResult) bool { return !c.Meets() })
}

// classLedger is the part of a RequestLedger that is one class's.
type classLedger struct {
	Class
	*RequestLedger
}

// SetClasses has each request judged by its class's SLO, and booked for that class too. Call it before the first.
func (l *RequestLedger) SetClasses(classes []Class, span float64) {
	for _, c := range classes {
		var timeline *Timeline
		if l.detail != nil {
			timeline = NewTimeline(span)
		}
		l.classes = append(l.classes, classLedger{Class: c, RequestLedger: NewRequestLedger(c.SLO, span, timeline)})
	}
}

// OfferInClass books the arrival of a request for its class, if there are classes. Offer books it for the whole.
func (l *RequestLedger) OfferInClass(class uint8, at float64, output int64) {
	if l.classes != nil {
		l.classes[class].Offer(at, 1, output)
	}
}

// judgeAs takes on the SLO of a request's class, and returns that class's ledger.
func (l *RequestLedger) judgeAs(r *request.Request) *classLedger {
	c := &l.classes[r.Class]
	l.slo = c.SLO
	return c
}

func (l *RequestLedger) endInClass(o *replica.Outcome) {
	c := l.judgeAs(&o.Request)
	c.End(o)
	if o.Status == replica.Completed && c.Defers() {
		l.LastAdmitted = max(l.LastAdmitted, o.AdmittedAt)
	}
}

// ClassProgress is a class's part of a run so far.
type ClassProgress struct {
	Missed    int64
	WorstHour float64
}

// ClassProgress returns each class's, or nil if there are no classes.
func (l *RequestLedger) ClassProgress() (all []ClassProgress) {
	for _, c := range l.classes {
		all = append(all, ClassProgress{Missed: c.Missed, WorstHour: c.WorstHour})
	}
	return all
}

func (l *RequestLedger) reportClasses() (all []ClassResult) {
	for _, c := range l.classes {
		own := ClassResult{Class: c.Class}
		c.Report(&own.Run)
		all = append(all, own)
	}
	return all
}
