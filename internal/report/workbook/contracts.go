package workbook

import (
	"fmt"
	"strings"

	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/report/phrase"
)

// inBudgetColumn is that of Commitments which has a contract's cost in the first twelve months.
const inBudgetColumn = "I"

// held is what is already paid for, and then the purchases. Each is a row of Commitments.
func (b *book) held() finance.Contracts {
	if b.Forecast == nil {
		return b.Scenario.Paid
	}
	return b.Forecast.Contracts()
}

func (b *book) horizon() int { return max(b.Scenario.Months, finance.MonthsAYear) }

func (b *book) commitments() *sheet {
	s := newSheet("Commitments", col("Kind", 30), col("GPU", 10), col("GPUs", 8), col("First month", 8),
		col("Last month", 8), col(b.in("A GPU-hour"), 12), col("Paid in advance", 10), col(b.in("A month"), 15),
		col(b.in("In the budget"), 16), col(b.in(fmt.Sprint("Owed after month ", b.horizon())), 16),
		col(b.in("Owned hardware, a year"), 16))
	for _, c := range b.held() {
		at := strings.NewReplacer("{}", fmt.Sprint(s.next())).Replace
		price, annual, last := input(c.Price, rate), cell{}, min(c.LastMonth(), lastOwnedMonth)
		owed := dollars(at(fmt.Sprintf("H{}*(1-G{})*MAX(0,E{}-%d)", b.horizon())), c.OwedAfter(b.horizon()))
		switch gpu := strings.ToUpper(c.GPU); {
		case c.Kind == finance.Owned:
			price, owed = formula(at("K{}/C{}/8760"), c.Price, rate), cell{}
			annual = input(finance.AllYear(c.GPUs, c.Price).Dollars(), money)
		case c.Kind == finance.Planned && c.Price == b.Scenario.Prices()[c.GPU].Reserved:
			price = formula(fmt.Sprint("Prices!C", b.priceRows[gpu]), c.Price, rate)
		}
		s.add(text(phrase.Line(finance.LineKind(c.Kind))), text(strings.ToUpper(c.GPU)), number(c.GPUs, count),
			number(float64(c.FirstMonth), count), number(float64(last), count), price, input(c.Upfront, share),
			formula(at("C{}*F{}*730"), c.Monthly(), money),
			dollars(at("H{}*MAX(0,MIN(E{},12)-D{}+1)"), finance.Contracts{c}.FirstYear()), owed, annual)
	}
	if b.Forecast != nil && len(b.Forecast.Risks) > 0 {
		s.add()
		s.add(heading("As planned, if growth is"), cell{}, cell{}, cell{}, cell{}, heading("A month"), cell{},
			heading("Saved against on demand"), heading("Lost against the best plan for it"), heading("Unused"))
		for _, r := range b.Forecast.Risks {
			s.add(cell{}, cell{}, cell{}, cell{}, cell{}, number(r.Growth, share), cell{},
				planned(r.Saving), planned(r.Loss), planned(r.Unused))
		}
	}
	return s
}

// lastOwnedMonth stands for no end. It is beyond any forecast.
const lastOwnedMonth = 999

func heading(s string) cell { return cell{value: s, style: style{bold: true, wrap: true}} }

// planned is an amount that stays as it was planned.
func planned(c finance.Cents) cell { return number(c.Dollars(), money) }

// sum adds up some terms of a formula, of which there may be none.
func sum(terms []string) string {
	if len(terms) == 0 {
		return "0"
	}
	return "(" + strings.Join(terms, "+") + ")"
}

// inBudget is the formula for the first twelve months of some of the contracts.
func (b *book) inBudget(counts func(finance.Contract) bool) string {
	var terms []string
	for i, c := range b.held() {
		if counts(c) {
			terms = append(terms, fmt.Sprint("Commitments!", inBudgetColumn, i+2))
		}
	}
	return sum(terms)
}

// shareOfPaid is the formula for a workload's share of what is already paid for.
func (b *book) shareOfPaid(own finance.Contracts) string {
	var terms []string
	for i, c := range b.Scenario.Paid {
		gpus, _ := own.On(c.GPU).In(1)
		all, _ := b.Scenario.Paid.On(c.GPU).In(1)
		terms = append(terms, fmt.Sprintf("%s*Commitments!%s%d", plain(gpus/all), inBudgetColumn, i+2))
	}
	return "ROUND(" + sum(terms) + ",2)"
}

// overContracts is the formula for a sum over all contracts, in which {X} stands for their column X.
func (b *book) overContracts(product string) string {
	if len(b.held()) == 0 {
		return "0"
	}
	for _, column := range "ADEGH" {
		cells := fmt.Sprintf("Commitments!$%c$2:$%[1]c$%d", column, len(b.held())+1)
		product = strings.ReplaceAll(product, "{"+string(column)+"}", cells)
	}
	return "SUMPRODUCT(" + product + ")"
}
