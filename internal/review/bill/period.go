package bill

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/units"
)

// Statement is what a bill charges in a period.
type Statement struct {
	Lines []Line // those that count
	// LeftOut is the rest, by a few words on why. Purchases are as invoiced, and the others amortised.
	LeftOut map[string]float64
}

// Line is some charges for GPUs.
type Line struct {
	GPU     string // one of the plan's; empty if the bill does not say, and the plan has several
	Dollars float64
	Unused  bool    // it is the part of a commitment that nothing ran on
	Hours   float64 // of machines; zero unless Timed
	Timed   bool
	Size    float64 // the GPUs of each machine; zero if the bill does not say
}

// leastCovered is the share of a period that a bill must span.
const leastCovered = 0.98

// In returns what is charged for some seconds from a start, which is the zero time if the traffic has no dates.
// A row that lies partly in them counts in proportion.
func (b *Bill) In(start time.Time, seconds float64) (Statement, error) {
	s := Statement{LeftOut: map[string]float64{}}
	share, err := b.shares(start, seconds)
	if err != nil {
		return s, err
	}
	counts, err := b.selection()
	if err != nil {
		return s, err
	}
	for _, c := range b.charges {
		inside := share(c)
		s.leaveOut("other periods", (1-inside)*c.dollars)
		switch why := counts(c); {
		case inside == 0:
		case c.category == "purchase" && why != "":
			s.leaveOut("purchases, which count as they are used", inside*c.billed)
		case why != "":
			s.leaveOut(why, inside*c.dollars)
		default:
			s.Lines = append(s.Lines, b.lineOf(c, inside))
		}
	}
	if s.Lines == nil {
		return s, b.at().Errorf(diag.BadFile, "has no charge for %s in the period of the traffic, only for %s; "+
			"check its dates and any --bill-where, or count every row with --bill-all",
			strings.ToUpper(strings.Join(b.options.GPUs, " or ")),
			cmp.Or(strings.Join(slices.Sorted(maps.Keys(s.LeftOut)), "; "), "nothing"))
	}
	return s, nil
}

func (s *Statement) leaveOut(why string, dollars float64) {
	if dollars != 0 {
		s.LeftOut[why] += dollars
	}
}

func (b *Bill) lineOf(c *charge, share float64) Line {
	l := Line{GPU: c.gpu, Dollars: share * c.dollars, Unused: c.unused, Size: c.size}
	if !slices.Contains(b.options.GPUs, l.GPU) {
		l.GPU = ""
	}
	if c.gpu == "" && len(b.options.GPUs) == 1 {
		l.GPU = b.options.GPUs[0]
	}
	// Where a bill names its GPUs, the hours of its other rows are those of disks and addresses.
	if c.timed && !c.unused && (c.isGPU || !b.namesGPUs) {
		l.Hours, l.Timed = share*c.hours, true
	}
	return l
}

// shares returns a function that gives the share of a charge that lies in a period.
func (b *Bill) shares(start time.Time, seconds float64) (func(*charge) float64, error) {
	var first, last time.Time
	for _, c := range b.charges {
		if c.start.IsZero() || c.category == "purchase" { // which may span years
			continue
		}
		if first.IsZero() || c.start.Before(first) {
			first = c.start
		}
		if c.end.After(last) {
			last = c.end
		}
	}
	if first.IsZero() {
		b.Warnings.Warnf(diag.BillRead, "The bill gives no period, so all of it is taken to be for the %s of traffic.",
			units.Duration(seconds))
		return func(*charge) float64 { return 1 }, nil
	}
	const layout, firstDate = "2006-01-02 15:04 MST", 1e9
	relative := first.Unix() < firstDate
	if relative {
		start = time.Unix(0, 0)
	} else if start.IsZero() {
		start = first
		b.Warnings.Warnf(diag.ObservationsUndated, "The traffic has no dates, so it is taken to start with the bill, "+
			"at %s. To say otherwise, pass --set-actual 'workload.*.start=DATE'.", first.Format(layout))
	}
	end := start.Add(units.ToDuration(seconds))
	overlap := func(from, to time.Time) float64 {
		return max(0, min(seconds, to.Sub(start).Seconds())-max(0, from.Sub(start).Seconds()))
	}
	if overlap(first, last) < leastCovered*seconds {
		return nil, b.at().Errorf(diag.ObservationsPartial, "runs from %s to %s, and the traffic from %s to %s; "+
			"give the bill of the whole period, or cut the traffic with --set-actual 'workload.*.to=DATE'",
			first.Format(layout), last.Format(layout), start.UTC().Format(layout), end.UTC().Format(layout))
	}
	return func(c *charge) float64 {
		if c.end.After(c.start) {
			return overlap(c.start, c.end) / c.end.Sub(c.start).Seconds()
		}
		if c.start.IsZero() || !c.start.Before(start) && c.start.Before(end) {
			return 1
		}
		return 0
	}, nil
}

// notUsage has FOCUS's categories of charge that a plan leaves out, and what to call them.
var notUsage = map[string]string{"tax": "tax", "credit": "credits", "adjustment": "adjustments"}

// selection returns a function that says why a charge does not count, or nothing if it does.
func (b *Bill) selection() (func(*charge) string, error) {
	commitments := map[string]bool{} // that have paid for the plan's GPUs
	services := map[string]bool{}
	for _, c := range b.charges {
		if c.filtered || notUsage[c.category] != "" {
			continue
		}
		if b.isPlanned(c) && c.commitment != "" {
			commitments[c.commitment] = true
		}
		if c.category != "purchase" {
			services[c.service] = true
		}
	}
	all := b.options.All || !b.namesGPUs && (len(services) <= 1 || b.options.Where != nil)
	if !all && !b.namesGPUs {
		return nil, b.at().Errorf(diag.AmbiguousFile, "no row names a GPU, and there are several services (%.200s); "+
			"choose the rows with --bill-where ServiceName=NAME, or count them all with --bill-all",
			strings.Join(slices.Sorted(maps.Keys(services)), ", "))
	}
	return func(c *charge) string {
		switch {
		case notUsage[c.category] != "":
			return notUsage[c.category]
		case c.category == "purchase" && (c.commitment != "" || c.dollars == 0 || !b.amortised):
			return "purchases"
		case c.unused && commitments[c.commitment]: // it has no resource, so no name and no tags
			return ""
		case c.filtered:
			return "rows that --bill-where leaves out"
		case all || b.isPlanned(c):
			return ""
		case c.isGPU:
			return "other types of GPU"
		}
		return "other services"
	}, nil
}

func (b *Bill) isPlanned(c *charge) bool {
	return c.isGPU && (c.gpu == "" || slices.Contains(b.options.GPUs, c.gpu))
}
