package results

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/units"
)

// Choice is the best that one engine does on a workload.
type Choice struct {
	*Row
	// Rival is the recommendation, or for that itself the best of another engine.
	// It is nil if either misses the SLO or the confidence.
	Rival     *Row
	Breakeven *Breakeven // between the two
	TooClose  bool
	Reason    string
}

// Choices returns one for each engine, best first.
func (w *Workload) Choices() (all []Choice) {
	for _, r := range w.Rows {
		if !r.Reference() && !slices.ContainsFunc(all, func(c Choice) bool { return c.Engine == r.Engine }) {
			all = append(all, Choice{Row: r})
		}
	}
	for i := range all {
		c := &all[i]
		rival := all[0].Row
		if i == 0 && len(all) > 1 {
			rival = all[1].Row
		}
		c.Breakeven = w.breakevenOf(c.Engine, rival.Engine)
		if rival != c.Row && c.eligible() && rival.eligible() {
			c.Rival = rival
			c.TooClose = tooClose(c.Row, rival)
		}
		c.Reason = c.reason()
	}
	return all
}

// tooClose reports whether two rows could swap places, with each GPU bill moved by its profile's error.
func tooClose(a, b *Row) bool {
	uncertainty := func(r *Row) float64 {
		return r.Engine.SpeedError() * r.variableCost()
	}
	combined := uncertainty(a) + uncertainty(b)
	differs := func(e *scenario.Engine) bool {
		p, q := a.Engine.Profile, e.Profile
		return p.Step != q.Step || p.Limits != q.Limits || p.Scheduler != q.Scheduler
	}
	if !slices.ContainsFunc(slices.Concat(a.Engine.Pools(), b.Engine.Pools()), differs) {
		// The same measurements are wrong in the same direction.
		combined = math.Abs(uncertainty(a) - uncertainty(b))
	}
	return math.Abs((a.Expected() - b.Expected()).Dollars()) <= combined
}

func (c Choice) reason() string {
	if !c.MeetsSLO {
		return "No strategy meets the SLO: " + c.Why
	}
	if c.Doubtful() {
		return "It meets the SLO on the trace, but no strategy reaches a chance of " +
			units.Percent(c.Workload.Confidence) + " that it goes on doing so."
	}
	if c.Rival != nil {
		return c.atTheMedian() + c.againstRival()
	}
	alone, bill := "No other engine here meets the SLO", "its bill"
	if c.Outlook != nil {
		alone += " with a chance of " + units.Percent(c.Workload.Confidence)
		bill += " on the trace"
	}
	if len(c.Workload.Engines) == 1 {
		alone = "It is the only engine here"
	}
	if c.Bill.Parts[finance.AlreadyPaid] > 0 { // which is not divided into work and waste
		return fmt.Sprintf("%s, and keeps %.1f replicas ready on average.", alone, c.MeanReady())
	}
	used := c.Bill.Parts[finance.Used].Dollars() / c.Bill.Annual.Dollars()
	return fmt.Sprintf("%s; %s of %s pays for work, with %.1f replicas ready on average.",
		alone, units.Share(used), bill, c.MeanReady())
}

// atTheMedian gives the gap that ranks two rows with outlooks. Only the trace's bill has parts to explain it by.
func (c Choice) atTheMedian() string {
	gap := c.Rival.Cost().To(c.Cost())
	money, rival := c.Workload.Currency.Amount, c.Rival.Engine.Name
	switch {
	case !gap.Median:
		return ""
	case gap.Whole() > 0:
		return fmt.Sprintf("At the median it costs %s a year more than %s. ", money(gap.Whole()), rival)
	case gap.Whole() < 0:
		return fmt.Sprintf("At the median it costs %s a year less than %s. ", money(-gap.Whole()), rival)
	}
	return "At the median it costs the same as " + rival + ". "
}

// partWords names the parts of a bill whose own names do not fit a sentence.
var partWords = map[int]string{
	finance.Used: "the work itself", finance.Fixed: "fixed costs", finance.Stranded: "stranded GPUs",
}

// againstRival names the part of the bill that does most to set the row apart from its rival, and what lies behind it.
func (c Choice) againstRival() string {
	costlier, cheaper := c.Bill, c.Rival.Bill
	side, otherSide := "more", "less"
	if costlier.Annual < cheaper.Annual {
		costlier, cheaper = cheaper, costlier
		side, otherSide = otherSide, side
	}
	gap := finance.Change{From: cheaper.Annual, To: costlier.Annual}.Whole()
	subject := "It"
	if c.Outlook != nil {
		subject = "On the trace it"
	}
	if gap == 0 {
		return fmt.Sprintf("%s costs the same as %s, with %.1f replicas ready on average against %.1f.",
			subject, c.Rival.Engine.Name, c.MeanReady(), c.Rival.MeanReady())
	}
	var gaps []finance.Cents
	for part := range finance.PartNames {
		gaps = append(gaps, finance.Change{From: cheaper.Parts[part], To: costlier.Parts[part]}.Whole())
	}
	part := slices.Index(gaps, slices.Max(gaps))
	money := c.Workload.Currency.Amount
	text := fmt.Sprintf("%s costs %s a year %s than %s, chiefly by spending %s %s on %s",
		subject, money(gap), side, c.Rival.Engine.Name, money(gaps[part]), side,
		cmp.Or(partWords[part], finance.PartNames[part]))
	if offset := gaps[part] - gap; offset > 0 { // or the part would seem larger than the whole
		text += fmt.Sprintf(" (and %s %s on the rest)", money(offset), otherSide)
	}
	return text + c.cause(part) + "."
}

// cause compares what decides a part of the two bills.
func (c Choice) cause(part int) string {
	against := func(format string, of func(*Row) string) string {
		return fmt.Sprintf(format+" against %s", of(c.Row), of(c.Rival))
	}
	coldStarts := against(", with a cold start of %s", func(r *Row) string { return units.Duration(r.ColdStart) })
	switch part {
	case finance.Used:
		if c.Engine.Split != nil || c.Rival.Engine.Split != nil { // which has no one kind of replica
			return against(": each "+c.Workload.Currency.Symbol()+"1 an hour sustains %s", func(r *Row) string {
				return units.Count(r.Engine.Ramp().Rate) + " tokens/s"
			})
		}
		return against(": a replica sustains %s", func(r *Row) string {
			price := r.Workload.Currency.Rate(r.Engine.HourlyPrice())
			return fmt.Sprintf("%s tokens/s at %s an hour", units.Count(r.Engine.Capacity.TokenRate), price)
		})
	case finance.Headroom:
		text := against(": on average it keeps %s replicas ready", func(r *Row) string {
			return fmt.Sprintf("%.1f", r.MeanReady())
		})
		if c.ColdStart != c.Rival.ColdStart && c.Run.Rescales+c.Rival.Run.Rescales > 0 {
			text += coldStarts
		}
		return text
	case finance.Starting, finance.Draining:
		return against(": %s", func(r *Row) string { return units.Plural(r.Run.Starts, "start") }) + coldStarts
	case finance.Rollouts:
		return against(": each takes %s GPU-hours", func(r *Row) string { return units.Number(r.Rollouts.GPUHours) })
	case finance.Overflow:
		overflowed := func(r *Row) string { return units.Share(r.Shares().Overflowed) }
		return against(": %s of requests go to the API", overflowed)
	}
	return ""
}
