// Package workbook writes a plan as a spreadsheet whose costs are formulas over GPU-hours and prices.
// Each formula also stores the plan's own figure, which is what it comes to until a price is changed.
package workbook

import (
	"fmt"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/report/phrase"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/scenario"
)

const (
	whatIsLive = "Change the blue cells on Prices, Fixed costs, Commitments, Cluster and API. Costs and ranks, the " +
		"cheapest choices, every future, the budget and its range, the first twelve months, " +
		"the chargeback and the bridge follow."
	whatIsFixed = "These stay as simulated: GPU-hours, each strategy's settings, whether it meets the SLO, " +
		"the number of GPUs committed, and what standby nodes and the overflow cost. After a large change in a " +
		"price, above all of reserved against on demand, plan again: " +
		"another setting or commitment may then be cheaper."
	whatIsBudgeted = "Budget prices the recommendations as they were made, even if the ranking moves. " +
		"Months after the twelfth, and whatever is marked as planned, keep the prices that were planned with. " +
		"The parts of a total are not rounded here, so each can be a cent from the report's."
)

// book knows where the cells are that formulas refer to.
type book struct {
	*results.Plan
	priceRows map[string]int // by GPU
	costRows  map[*results.Row]int
}

// Write returns the contents of report.xlsx.
func Write(p *results.Plan) ([]byte, error) {
	b := &book{Plan: p, priceRows: map[string]int{}, costRows: map[*results.Row]int{}}
	// Each of these refers to those before it.
	prices := b.prices()
	costs := b.costs()
	today := b.today()
	todayCell := fmt.Sprint("Today!C", today.next()-1)
	sheets := []*sheet{b.summary(todayCell)}
	if b.Forecast != nil {
		sheets = append(sheets, b.budget(), b.months(), b.chargeback(), b.bridge(todayCell))
	}
	sheets = append(sheets, b.commitments())
	if b.Cluster != nil {
		sheets = append(sheets, b.cluster())
	}
	if len(b.Moves()) > 0 {
		sheets = append(sheets, b.api())
	}
	sheets = append(sheets, costs, prices, b.fixedCosts(), today)
	if b.Forecast != nil {
		sheets = append(sheets, b.futures())
	}
	return save(append(sheets, b.notes())...)
}

// in adds the currency to a heading.
func (b *book) in(heading string) string { return heading + ", " + string(b.Scenario.Currency) }

func dollars(f string, now finance.Cents) cell { return formula(f, now.Dollars(), money) }

func gpuOf(e *scenario.Engine) string { return strings.ToUpper(e.Profile.GPU) }

func (b *book) prices() *sheet {
	hourly := func(name string) column { return col(b.in(name)+" a GPU-hour", 18) }
	s := newSheet("Prices", col("GPU", 14), hourly("On demand"), hourly("Reserved"), hourly("Spot"), col("", 90))
	for _, engine := range b.Scenario.Engines {
		for _, e := range engine.Pools() {
			if b.priceRows[gpuOf(e)] == 0 {
				b.priceRows[gpuOf(e)] = s.next()
				s.add(text(gpuOf(e)), input(e.Price.OnDemand, rate), optional(e.Price.Reserved), optional(e.Price.Spot))
			}
		}
	}
	s.rows[0] = append(s.rows[0], prose(whatIsLive+" "+whatIsFixed+
		" A blank price was not given, so no hours are billed at it; to try one, plan again."))
	return s
}

// optional leaves a price that was not given blank. A blue zero would invite a change that moves nothing.
func optional(price float64) cell {
	if price == 0 {
		return cell{}
	}
	return input(price, rate)
}

func (b *book) fixedCosts() *sheet {
	s := newSheet("Fixed costs", col("Engine", 36), col(b.in("A year"), 16), col("Made of", 60))
	for _, e := range b.Scenario.Engines {
		var names []string
		for _, c := range e.FixedCosts {
			names = append(names, c.Name)
		}
		s.add(text(e.Name), input(e.Fixed().Dollars(), money), text(strings.Join(names, ", ")))
	}
	return s
}

func (b *book) costs() *sheet {
	s := newSheet("Costs",
		col("Workload", 18), col("Engine", 28), col("Strategy", 18), col("Meets the SLO", 10), col("Rank", 7),
		col(b.in("Annual cost"), 16), col(b.in("Against the baseline"), 16), col("GPUs at the reserved price", 10),
		col("On-demand GPU-hours a year", 14), col("Spot GPU-hours a year", 14), col("Rollout GPU-hours a year", 14),
		col(b.in("Reserved"), 15), col(b.in("On demand and rollouts"), 15), col(b.in("Spot"), 15),
		col(b.in("Standby and overflow"), 15), col(b.in("Fixed and already paid"), 15),
		col("In SLO", 10), col("Settings", 60))
	if b.HasOutlook() {
		s.columns[5].name = b.in("Annual cost on the trace")
		s.columns = append(s.columns, b.outlookColumns()...)
	}
	for _, w := range b.Workloads {
		for i, r := range w.Rows {
			b.costRows[r] = s.next() + i
		}
		for _, r := range w.Rows {
			s.add(b.costCells(r)...)
		}
	}
	return s
}

// costRange returns a workload's first and last row on Costs.
func (b *book) costRange(w *results.Workload) (first, last int) {
	return b.costRows[w.Rows[0]], b.costRows[w.Rows[len(w.Rows)-1]]
}

// rankFormula counts the rows that could be recommended and cost less, in the column that they are ranked by.
// Of two equal costs the upper row wins, as in the plan.
const rankFormula = `1+SUMPRODUCT((D{first}:D{last}="yes")*(({by}{first}:{by}{last}<{by}{row})+` +
	`({by}{first}:{by}{last}={by}{row})*(ROW(F{first}:F{last})<ROW())))`

func (b *book) costCells(r *results.Row) []cell {
	w, bill, c := r.Workload, r.Bill, r.Bill.Commitment
	first, last := b.costRange(w)
	at := strings.NewReplacer(
		"{row}", fmt.Sprint(b.costRows[r]), "{first}", fmt.Sprint(first), "{last}", fmt.Sprint(last),
		"{by}", rankedBy(w),
		"{baseline}", fmt.Sprint(b.costRows[w.Baseline]),
	).Replace
	verdict, rank := "no", cell{}
	switch {
	case r.Reference():
		verdict = "reference"
	case r.Doubtful():
		verdict = "on the trace only"
	case r.MeetsSLO:
		verdict = "yes"
		rank = formula(at(rankFormula), r.Rank(), count)
		if r.Extra != nil && len(b.Workloads) > 1 { // it hangs on the other workloads, moment by moment
			rank = number(float64(r.Rank()), count)
		}
	}
	reserved, onDemand, spot := b.gpuCosts(r)
	cells := []cell{
		text(w.Name), text(r.Engine.Name), text(r.Strategy.Name), text(verdict), rank,
		dollars(at("ROUND(SUM(L{row}:P{row}),2)"), bill.Annual),
		dollars(at("F{row}-F{baseline}"), r.FromBaseline().Exact()),
		number(c.NewGPUs(), count),
		number(c.OnDemandHours, money), number(bill.SpotHours, money), number(bill.RolloutHours, money),
		reserved, onDemand, spot,
		number(bill.Outside, money),
		dollars(b.fixedCost(r.Engine.Name).formula+"+"+b.shareOfPaid(w.Paid), bill.Certain()),
		number(r.Run.Requests.Attainment(), share), text(r.Settings.Summary()),
	}
	return append(cells, b.outlookCells(r)...)
}

// gpuCosts prices a row's GPU-hours. Those of a row on two types of GPU are written out,
// since its cells hold their sums.
func (b *book) gpuCosts(r *results.Row) (reserved, onDemand, spot cell) {
	var terms [3][]string
	var now [3]float64
	for _, own := range r.ByGPU() {
		bill, row, prices := own.Bill, b.costRows[r], b.priceRows[gpuOf(own.Engine.Engine)]
		hours := [3]string{fmt.Sprintf("H%d*8760", row), fmt.Sprintf("(I%d+K%[1]d)", row), fmt.Sprint("J", row)}
		if own != r {
			c := bill.Commitment
			hours = [3]string{plain(c.BoughtHours()), plain(c.OnDemandHours + bill.RolloutHours), plain(bill.SpotHours)}
		}
		byPrice := bill.ByPrice(own.Engine.Price)
		for i, amount := range []float64{bill.Commitment.Purchase.Dollars(), byPrice.OnDemand, byPrice.Spot} {
			terms[i] = append(terms[i], fmt.Sprintf("%s*Prices!%c%d", hours[i], "CBD"[i], prices))
			now[i] += amount
		}
	}
	priced := func(i int) cell { return formula(strings.Join(terms[i], "+"), now[i], money) }
	return priced(0), priced(1), priced(2)
}

func (b *book) notes() *sheet {
	s := newSheet("Notes", col("What is live, what stays as simulated, assumptions and warnings", 130))
	guide := []string{whatIsLive, whatIsFixed, whatIsBudgeted}
	if b.HasOutlook() {
		guide = append(guide, whatIsExpected)
	}
	warnings := phrase.Warnings(b.Scenario.Currency, b.AllWarnings())
	for _, line := range slices.Concat(guide, phrase.Assumptions(b.Plan), warnings) {
		s.add(prose(line))
	}
	return s
}
