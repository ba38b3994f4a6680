package summary

import (
	"fmt"

	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/report/phrase"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/units"
)

// Card is an answer at a glance: what to run, what it costs, and whether it holds.
type Card struct {
	Title  string
	Choice string
	Annual *results.Cost // nil if there is no amount to show
	Cost   string
	Period string // that the cost is for
	Range  string // over 8 in 10 futures; empty without futures

	Holds    bool
	Verdict  string
	Saving   string // against today or the baseline
	Settings string // in sentences
}

func rowCard(title string, r *results.Row) Card {
	c := Card{Title: title, Choice: r.Label(), Settings: phrase.Scales(r)}
	c.setCost(r.Workload.Currency, r.Cost())
	c.Holds = r.MeetsSLO && r.Confident()
	c.Verdict = verdict(r)
	return c
}

func (c *Card) setCost(u finance.Currency, cost results.Cost) {
	c.Annual = &cost
	c.Cost, c.Period = u.Amount(cost.Expected()), "a year"
	if cost.Futures != nil {
		c.Range = phrase.CostRange(u, *cost.Futures)
	}
}

// todayCard has what is paid today, with no commitment that is yet to be signed.
func todayCard(w *results.Workload) *Card {
	c := rowCard("Today", w.Baseline)
	c.setCost(w.Currency, w.BaselineToday())
	if saved := w.BaselineToday().To(w.Baseline.Cost()).Saving().Whole; saved > 0 {
		c.Saving = "New commitments alone would save " + w.Currency.Amount(saved) + ". The table below includes them."
	}
	return &c
}

func verdict(r *results.Row) string {
	w, inTime := r.Workload, units.Attained(r.Run.Requests.Attainment())
	switch {
	case w.Quick && r.MeetsSLO:
		return "Probably meets the SLO on your traffic"
	case w.Quick:
		return "Probably misses the SLO on your traffic"
	case !r.MeetsSLO && !w.SLO.AllowsHour(r.Run.WorstHour):
		return fmt.Sprintf("Misses the SLO: %s of requests are in time, and %s in the worst hour",
			inTime, units.Attained(r.Run.WorstHour))
	case !r.MeetsSLO:
		return fmt.Sprintf("Misses the SLO: %s of requests are in time", inTime)
	case r.Outlook == nil:
		return fmt.Sprintf("Meets the SLO on your traffic: %s of requests are in time", inTime)
	}
	chance := phrase.Chance(r.Outlook, w.Confidence) + " chance of meeting the SLO " + phrase.Next(r.Outlook)
	if !r.Confident() {
		return chance + ", short of the " + units.Percent(w.Confidence) + " that you ask for"
	}
	return chance
}

// recommendation shows no cost or saving for a choice that misses the SLO, since nobody should spend on that.
func recommendation(w *results.Workload, baseline string) Card {
	const none = "No recommendation"
	best := w.Recommended()
	switch {
	case best != nil:
		c := rowCard("Recommended", best)
		c.Saving = saving(best, baseline)
		return c
	case w.Likeliest() != nil:
		return rowCard(none+"; the likeliest", w.Likeliest())
	}
	closest := w.Rows[0]
	return Card{
		Title: none, Choice: phrase.Sentence(phrase.NoChoice(w)),
		Verdict: fmt.Sprintf("The closest is %s. %s", closest.Label(), verdict(closest)),
	}
}

// saving sets a row against its workload's baseline, which the reader knows by a name. The baseline has only the
// commitments that are signed.
func saving(r *results.Row, baseline string) string {
	w := r.Workload
	if r == w.Baseline && w.Uncommitted == nil {
		return ""
	}
	gap := w.BaselineToday().To(r.Cost())
	saved, side := gap.Saving(), "less"
	if saved.Whole == 0 {
		return "The same cost as " + baseline
	}
	if saved.Whole < 0 {
		saved.Whole, saved.Share, side = -saved.Whole, -saved.Share, "more"
	}
	text := fmt.Sprintf("%s (%s) %s than %s", w.Currency.Amount(saved.Whole), units.Share(saved.Share), side, baseline)
	switch base := w.Baseline; {
	case !base.MeetsSLO:
		text += ", which misses the SLO"
	case base.Doubtful():
		text += ", whose chance is only " + phrase.Chance(base.Outlook, w.Confidence)
	case side == "more" && r == w.Recommended(): // the ranking went by what each adds to the bill
		text += ", but it adds less to what is already paid for"
	}
	if r.Outlook != nil && !gap.Median {
		text += fmt.Sprintf(". That is on your traffic as given, where this costs %s", w.Currency.Amount(r.Bill.Annual))
	}
	return text
}
