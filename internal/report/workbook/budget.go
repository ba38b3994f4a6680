package workbook

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/report/phrase"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/scenario"
)

// The cells of Budget that other sheets refer to.
const (
	headlineCell = "Budget!$B$2"
	lowCell      = "Budget!$B$3"
	highCell     = "Budget!$B$4"
	cashCell     = "Budget!$B$5"
	certainCell  = "Budget!$B$6"
	stretchCell  = "Budget!$B$7"
	// onTracesCell is the year of the traces at the middle growth.
	onTracesCell = "Futures!$C$2"
)

// plain writes a number for a formula.
func plain(x float64) string { return strconv.FormatFloat(x, 'f', -1, 64) }

// priced is the formula for some hours of one GPU type, on demand and on spot.
func (b *book) priced(gpu, onDemandHours, spotHours string) string {
	row := b.priceRows[strings.ToUpper(gpu)]
	if row == 0 {
		return "0" // the type is only paid for
	}
	return fmt.Sprintf("%s*Prices!$B$%d+%s*Prices!$D$%[2]d", onDemandHours, row, spotHours)
}

// fixedOnce is the formula for the fixed costs of the engines that run, with each counted once.
func (b *book) fixedOnce() string {
	var terms []string
	for _, r := range b.Budget.Rows {
		if term := b.fixedCost(r.Engine.Name).formula; !slices.Contains(terms, term) {
			terms = append(terms, term)
		}
	}
	return sum(terms)
}

// futures has the traces, and then each simulated future, with the hours that its commitments leave to be rented.
func (b *book) futures() *sheet {
	f := b.Forecast
	s := newSheet("Futures", col("Future", 24), col("Growth a month", 10), col(b.in("Twelve months"), 16),
		col(b.in("Standby and API"), 14))
	for _, m := range f.Markets {
		gpu := strings.ToUpper(m.GPU)
		s.columns = append(s.columns, col(gpu+" hours on demand", 14), col(gpu+" hours on spot", 14))
	}
	add := func(name string, o finance.Outcome) {
		cells := []cell{text(name), number(o.Growth, share), {}, number(o.Outside(), money)}
		terms := []string{certainCell, fmt.Sprint("D", s.next())}
		for i, m := range f.Markets {
			_, rollouts, spot := o.Sum(i)
			terms = append(terms, b.priced(m.GPU, address(len(cells), s.next()), address(len(cells)+1, s.next())))
			cells = append(cells, number(o.OnDemandHours[i]+rollouts, money), number(spot, money))
		}
		cells[2] = dollars("ROUND("+sum(terms)+",2)", o.Total)
		s.add(cells...)
	}
	add("The traffic as given", f.OnTraces(finance.MonthsAYear)[0].Outcomes[0])
	for i, o := range f.Budget().Outcomes {
		add(fmt.Sprint("Future ", i+1), o)
	}
	return s
}

// typical is the formula for the variable costs of the futures near the median.
func (b *book) typical() string {
	spend := b.Forecast.Budget().Typical
	terms := []string{plain(spend.Outside())}
	for i, m := range b.Forecast.Markets {
		_, rollouts, spot := spend.Sum(i)
		terms = append(terms, b.priced(m.GPU, plain(spend.OnDemandHours[i]+rollouts), plain(spot)))
	}
	return sum(terms)
}

// budget has the headline and its range, and then how it is spent.
func (b *book) budget() *sheet {
	f, year := b.Forecast, b.Forecast.Budget()
	s := newSheet("Budget", col(phrase.Sentence(phrase.Months(b.Plan, 1, finance.MonthsAYear)), 70),
		col(b.in("Amount"), 18))
	percentile := func(percent int, now finance.Cents) cell {
		count := len(year.Outcomes)
		return dollars(fmt.Sprintf("SMALL(Futures!C3:C%d,%d)", count+2, finance.NearestRank(percent, count)), now)
	}
	s.add(heading("Budget: the median of the futures"), percentile(50, year.Amortised))
	s.add(text("P10: a tenth of them cost less"), percentile(10, year.Range.P10))
	s.add(text("P90: a tenth of them cost more"), percentile(90, year.Range.P90))
	s.add(text("Cash in the same months"), dollars("Months!D14", year.Cash))
	all := func(finance.Contract) bool { return true }
	s.add(text("Paid whatever the traffic"),
		dollars(b.inBudget(all)+"+"+b.fixedOnce(), f.Contracts().FirstYear()+f.Fixed()))
	s.add(text("Factor that brings the futures near the median to it"),
		formula(fmt.Sprintf("IF(%s<1,1,(B2-B6)/%[1]s)", b.typical()), year.Stretch, rate))
	s.add()
	s.add(heading("How it is spent"))
	for _, l := range f.Lines() {
		name := phrase.Line(l.Kind)
		if l.GPU != "" {
			name += ": " + strings.ToUpper(l.GPU)
		}
		s.add(text(name), dollars(b.lineFormula(l), l.Amount))
	}
	return s
}

func (b *book) lineFormula(l finance.Line) string {
	spend := b.Forecast.Budget().Typical
	switch l.Kind {
	case finance.FixedLine:
		return b.fixedOnce()
	case finance.OutsideLine:
		return "B7*" + plain(spend.Outside())
	case finance.OnDemandLine, finance.SpotLine:
		market := slices.IndexFunc(b.Forecast.Markets, func(m finance.Market) bool { return m.GPU == l.GPU })
		_, rollouts, spot := spend.Sum(market)
		if l.Kind == finance.SpotLine {
			return "B7*(" + b.priced(l.GPU, "0", plain(spot)) + ")"
		}
		return "B7*(" + b.priced(l.GPU, plain(spend.OnDemandHours[market]+rollouts), "0") + ")"
	}
	return b.inBudget(func(c finance.Contract) bool { return c.GPU == l.GPU && finance.LineKind(c.Kind) == l.Kind })
}

// months has each year's months and then their total. The first year is live, and later ones stay as planned.
func (b *book) months() *sheet {
	s := newSheet("Months", col("Month", 32), col("Traffic, times today's", 14), col(b.in("Amortised"), 18),
		col(b.in("Cash"), 18), col(b.in("Paid whatever the traffic"), 18), col("Share of the other costs", 12))
	for _, year := range b.Forecast.Years {
		first := s.next()
		for _, m := range year.Months {
			cells := []cell{text(phrase.Sentence(phrase.Month(b.Plan, m.Number))), number(m.Traffic, money)}
			if m.Number > finance.MonthsAYear {
				s.add(append(cells, planned(m.Amortised), planned(m.Cash))...)
			} else {
				s.add(append(cells, b.liveMonth(m, s.next())...)...)
			}
		}
		total := func(column string) string {
			return fmt.Sprintf("ROUND(SUM(%s%d:%[1]s%[3]d),2)", column, first, s.next()-1)
		}
		s.add(heading(phrase.Sentence(phrase.Months(b.Plan, year.FirstMonth, year.LastMonth))), cell{},
			dollars(total("C"), year.Amortised), dollars(total("D"), year.Cash))
	}
	return s
}

func (b *book) liveMonth(m finance.Month, row int) []cell {
	at := strings.NewReplacer("{}", fmt.Sprint(row), "{month}", fmt.Sprint(m.Number)).Replace
	const running = "({D}<={month})*({E}>={month})*{H}"
	signing := fmt.Sprintf(`({A}=%q)*({D}={month})*({E}-{D}+1)*{H}`, phrase.Line(finance.LineKind(finance.Planned)))
	return []cell{
		dollars(at("E{}+F{}*("+headlineCell+"-"+certainCell+")"), m.Amortised),
		dollars(at("C{}+"+b.overContracts(signing+"*{G}")+"-"+b.overContracts(running+"*{G}")), m.Cash),
		formula(at(b.overContracts(running)+"+"+b.fixedOnce()+"/12"), m.Certain, money),
		number(m.VariableShare, share),
	}
}

// chargeback is in the order of the budget's rows.
func (b *book) chargeback() *sheet {
	s := newSheet("Chargeback", col("Workload", 24), col(b.in("GPUs held"), 16), col(b.in("Other"), 16),
		col(b.in("Fixed costs"), 16), col(b.in("Shared waste"), 16), col(b.in("Total"), 16))
	f := b.Forecast
	spend := f.Budget().Typical
	for w, c := range f.Chargeback() {
		need, engine := spend.Needs[w], f.Demands[w].Engine
		var gpus, waste []string
		other := []string{plain(need.Outside)}
		for i, m := range f.Markets {
			own := plain(f.ShareOf(w, i))
			committed := b.inBudget(func(c finance.Contract) bool { return c.GPU == m.GPU })
			unused := plain(spend.Unused[i] / max(f.Committed(m.GPU), 1e-9))
			gpus = append(gpus, fmt.Sprintf("%s*(%s*(1-%s)+%s*(%s))",
				own, committed, unused, stretchCell, b.priced(m.GPU, plain(spend.OnDemandHours[i]), "0")))
			waste = append(waste, own+"*"+committed+"*"+unused)
			other = append(other, b.priced(m.GPU, plain(need.RolloutHours[i]), plain(need.SpotHours[i])))
		}
		s.add(text(c.Workload), dollars(sum(gpus), c.GPUs), dollars(stretchCell+"*"+sum(other), c.Other),
			dollars(fmt.Sprint(b.fixedCost(engine).formula, "/", f.Sharers(engine)), c.Fixed),
			dollars(sum(waste), c.Waste),
			dollars(fmt.Sprintf("SUM(B%d:E%[1]d)", s.next()), c.Total))
	}
	total := dollars(fmt.Sprintf("ROUND(SUM(F2:F%d),2)", s.next()-1), b.Headline())
	s.add(heading("Budget"), cell{}, cell{}, cell{}, dollars(fmt.Sprintf("SUM(E2:E%d)", s.next()-1), f.Waste()), total)
	return s
}

// today is a year at today's traffic with the best commitment for it, which is a step of the bridge.
// It ends with its total.
func (b *book) today() *sheet {
	s := newSheet("Today", col("A year at today's traffic", 70), col("GPU-hours a year", 18), col(b.in("A year"), 18))
	if paid := b.Scenario.Paid; len(paid) > 0 {
		before := func(c finance.Contract) bool { return c.Kind != finance.Planned }
		s.add(text("Already paid for"), cell{}, dollars("ROUND("+b.inBudget(before)+",2)", paid.FirstYear()))
	}
	for _, pool := range b.Budget.Pools {
		gpu, c := strings.ToUpper(pool.GPU), pool.Commitment
		s.add(text(gpu+" at the reserved price"), number(c.BoughtHours(), money),
			dollars(fmt.Sprintf("B%d*Prices!C%d", s.next(), b.priceRows[gpu]), c.Purchase))
		s.add(text(gpu+" on demand"), number(c.OnDemandHours, money),
			formula(fmt.Sprintf("B%d*Prices!B%d", s.next(), b.priceRows[gpu]), c.OnDemandCost(pool.Price), money))
	}
	for _, r := range b.Budget.Rows {
		s.add(text(r.Workload.Name+", "+r.Label()+": spot, rollouts, standby and overflow"), cell{}, b.uncommitted(r))
	}
	s.add(text("Fixed costs, with each engine's counted once"), cell{}, dollars(b.fixedOnce(), b.Budget.Fixed))
	s.add(text("Rounding of each workload's cost to the cent"), cell{}, number(b.Budget.Rounding, money))
	for _, left := range phrase.LeftOut(b.Plan) {
		for _, name := range left.Workloads {
			s.add(text(name + ": left out, since " + left.Why))
		}
	}
	s.add(heading("Total"), cell{}, dollars(fmt.Sprintf("ROUND(SUM(C2:C%d),2)", s.next()-1), b.Budget.Annual))
	return s
}

func (b *book) uncommitted(r *results.Row) cell {
	var terms []string
	now := 0.0
	for _, f := range r.Running() {
		terms = append(terms, b.priced(f.GPU, plain(f.RolloutHours), plain(f.SpotHours)), plain(f.Bill.Outside))
		now += f.Bill.ByPrice(f.Price).Uncommitted
	}
	return formula(sum(terms), now, money)
}

func (b *book) fixedCost(engine string) cell {
	i := slices.Index(scenario.Names(b.Scenario.Engines), engine)
	return dollars(fmt.Sprintf("'Fixed costs'!B%d", 2+i), b.Scenario.Engines[i].Fixed())
}
