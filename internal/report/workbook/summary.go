package workbook

import (
	"fmt"

	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/report/phrase"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/units"
)

// summary has each workload's cheapest choice, what to budget and commit to, and how sure that is.
// todayCell has the year at today's traffic.
func (b *book) summary(todayCell string) *sheet {
	s := newSheet("Summary", col("Workload", 22), col("Cheapest that meets the SLO, at the prices on Prices", 44),
		col(b.in("Annual cost"), 16), col("Baseline, with only the commitments already signed", 44),
		col(b.in("Its annual cost"), 16), col(b.in("Saving"), 16))
	if b.HasOutlook() {
		s.columns[1].name = "Cheapest at the median that reaches the confidence, at the prices on Prices"
		s.columns[2].name = b.in("Annual cost on the trace")
		s.columns[5].name = b.in("Saving on the trace")
		s.columns = append(s.columns, b.outlookColumns()...)
		s.columns = append(s.columns, col(b.in("Saving at the median"), 16))
	}
	for _, w := range b.Workloads {
		b.addCheapest(s, w)
	}
	s.add()
	if b.Forecast != nil {
		b.addBudget(s)
	} else if len(b.Budget.Rows) > 0 {
		what := prose("The recommendations as planned, on their traces at today's traffic")
		s.add(heading("Budget"), what, dollars(todayCell, b.Budget.Annual))
	}
	b.addOutlooks(s)
	b.addCautions(s)
	return s
}

func (b *book) addCheapest(s *sheet, w *results.Workload) {
	baseline := text(w.Baseline.Label())
	baselineCost := dollars(b.baselineToday(w), w.BaselineToday().Trace)
	best := w.Recommended()
	if best == nil {
		s.add(text(w.Name), text(phrase.Sentence(phrase.NoChoice(w))), cell{}, baseline, baselineCost, cell{})
		return
	}
	first, last := b.costRange(w)
	ofRankOne := func(column string) string {
		return fmt.Sprintf("INDEX(Costs!%s%d:%[1]s%[3]d,MATCH(1,Costs!E%[2]d:E%[3]d,0))", column, first, last)
	}
	cells := []cell{
		text(w.Name), formula(ofRankOne("B")+`&" with "&`+ofRankOne("C"), best.Label(), ""),
		dollars(ofRankOne("F"), best.Bill.Annual), baseline, baselineCost,
		dollars(fmt.Sprintf("E%d-C%[1]d", s.next()), w.BaselineToday().Trace-best.Bill.Annual),
	}
	s.add(append(cells, b.summaryOutlook(best, ofRankOne)...)...)
}

// baselineToday is the formula for the baseline's cost if the hours that its row reserves were on demand.
func (b *book) baselineToday(w *results.Workload) string {
	var reserved []string
	for _, own := range w.Baseline.ByGPU() {
		reserved = append(reserved, b.priced(own.Engine.Profile.GPU, plain(own.Bill.Commitment.ReservedHours), "0"))
	}
	return fmt.Sprintf("ROUND(SUM(Costs!M%d:P%[1]d)+%s,2)", b.costRows[w.Baseline], sum(reserved))
}

func (b *book) addBudget(s *sheet) {
	f, year := b.Forecast, b.Forecast.Budget()
	period := phrase.Sentence(phrase.Months(b.Plan, 1, finance.MonthsAYear))
	s.add(heading("Budget"), prose(period+". "+phrase.Growth(f.Growth)), dollars(headlineCell, year.Amortised))
	if year.Varies() {
		s.add(text("P10"), prose("A tenth of the simulated futures cost less"), dollars(lowCell, year.Range.P10))
		s.add(text("P90"), prose("A tenth of them cost more"), dollars(highCell, year.Range.P90))
	}
	for i, c := range f.Contracts() {
		if c.Kind == finance.Planned {
			what := fmt.Sprintf("%s in %s, for %s; its cost in the budget",
				phrase.GPUs(c.GPUs, c.GPU), phrase.Month(b.Plan, c.FirstMonth), units.Plural(c.Months, "month"))
			s.add(text("To sign"), prose(what),
				dollars(fmt.Sprint("Commitments!", inBudgetColumn, i+2), finance.Contracts{c}.FirstYear()))
		}
	}
	for _, line := range phrase.Quotas(b.Plan) {
		s.add(text("Quota"), prose(line))
	}
}

func (b *book) addOutlooks(s *sheet) {
	for _, w := range b.Workloads {
		for _, fact := range phrase.Outlook(w) {
			s.add(text(fact.Label), prose("For "+w.Rows[0].Label()+" on "+w.Name+", as planned: "+fact.Text))
		}
	}
}

func (b *book) addCautions(s *sheet) {
	if b.Quick {
		s.add(text("Estimate"),
			prose("These figures are a quick estimate. Ask for an exact plan before you commit money."))
	}
	for _, w := range b.Workloads {
		if w.BaselineMisleads() {
			s.add(text("Caution"),
				prose("The baseline of "+w.Name+" misses the SLO, so the saving is not at equal service."))
		}
		if missed := phrase.MissedSeeds(w); missed != "" && !w.HasOutlook() {
			s.add(text("Caution"), prose("The cost of "+w.Name+" is optimistic: it missed the SLO on "+missed+"."))
		}
	}
	if len(b.Warnings) > 0 {
		s.add(text("Warnings"), prose("Read the "+units.Plural(len(b.Warnings), "warning")+" at the end of Notes."))
	}
}
