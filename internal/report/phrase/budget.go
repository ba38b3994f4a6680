package phrase

import (
	"fmt"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/units"
)

// Budget says what the recommendations do not. It opens with the [Decisions].
func Budget(p *results.Plan) []string {
	decisions := Decisions(p)
	if decisions == nil || p.Forecast == nil {
		return decisions
	}
	return slices.Concat(decisions, AlreadyPaid(p), Risks(p), Cash(p), AllToAPI(p))
}

// Decisions says what to budget, what to sign, and when the quota runs out.
func Decisions(p *results.Plan) []string {
	if len(p.Budget.Rows) == 0 || p.Forecast != nil && !p.BudgetAdds() {
		return nil
	}
	if p.Forecast == nil {
		if len(p.Workloads) == 1 {
			return nil
		}
		return []string{fmt.Sprintf("%s together: %s a year at today's traffic.%s",
			units.Plural(len(p.Budget.Rows), "workload"), p.Scenario.Currency.Amount(p.Headline()), leavesOut(p))}
	}
	headline := Headline(p)
	var quotas []string // without growth, the cluster's own lines say it all
	if p.Forecast.Growth != (finance.Growth{}) {
		headline += " " + Growth(p.Forecast.Growth)
		quotas = Quotas(p)
	}
	return slices.Concat([]string{headline}, Purchases(p), quotas)
}

// Headline is the one amount to budget, and how sure that is. The plan must have a forecast.
func Headline(p *results.Plan) string {
	year, money := p.Forecast.Budget(), p.Scenario.Currency.Amount
	text := fmt.Sprintf("Budget %s for %s.", money(year.Amortised), budgetPeriod(p))
	if !p.Cluster.Holds() {
		text += " That is TOO LOW, since it leaves out the GPUs that do not fit in the quota."
	}
	if r := year.Range; r.P10.Whole() != r.P90.Whole() {
		text += fmt.Sprintf(" The cost is %s, and has 8 chances in 10 of being between %s and %s.",
			odds(r), money(r.P10), money(r.P90))
	}
	return text + leavesOut(p)
}

// odds allows for a median at an end of its range, as when commitments cover most futures in full.
func odds(r finance.Range) string {
	switch r.P50.Whole() {
	case r.P10.Whole():
		return "unlikely to be lower"
	case r.P90.Whole():
		return "unlikely to be higher"
	}
	return "as likely to be lower as higher"
}

func budgetPeriod(p *results.Plan) string {
	if p.Scenario.Start.IsZero() {
		return "the next 12 months"
	}
	return Months(p, 1, finance.MonthsAYear)
}

func leavesOut(p *results.Plan) (text string) {
	for _, left := range LeftOut(p) {
		text += " This leaves out " + strings.Join(left.Workloads, ", ") + ", for which " + left.Why + "."
	}
	return text
}

// Growth says what the budget takes the traffic to do.
func Growth(g finance.Growth) string {
	text := "Traffic is taken to " + changes(g.Middle)
	if !g.Certain() {
		text += fmt.Sprintf(", with a likely range of %s to %s", units.Percent(g.Low), units.Percent(g.High))
	}
	return text + "."
}

// changes follows "to".
func changes(growth float64) string {
	switch {
	case growth > 0:
		return "grow by " + units.Percent(growth) + " a month"
	case growth < 0:
		return "fall by " + units.Percent(-growth) + " a month"
	}
	return "stay as it is"
}

// IfGrowthIs follows "if".
func IfGrowthIs(growth float64) string {
	verb, rest, _ := strings.Cut(changes(growth), " ")
	return "traffic " + verb + "s " + rest
}

// Certainty says what the budget's range takes in, and what it does not.
func Certainty(p *results.Plan) string {
	const never = "changes in prices, and services that are not listed."
	f := p.Forecast
	const weekly = "swings in traffic, and error in the speed of the models"
	switch {
	case f.Futures > 0 && !f.Growth.Certain():
		return "The range of the cost takes in that growth, " + weekly + ". It leaves out " + never
	case f.Futures > 0:
		return "The range of the cost takes in " + weekly + ". It leaves out any other rate of growth, " + never
	case !f.Growth.Certain():
		return "The range of the cost comes from that growth alone. It leaves out " + weekly + ", as well as " + never
	}
	return "There is no range, since the traffic is taken to repeat just as it was given, and its growth to be known."
}

// RangeCovers is Certainty in one line.
func RangeCovers(p *results.Plan) string {
	const swings, never = "swings in traffic and error in the engine's speed", "a launch or a change in prices"
	f := p.Forecast
	switch {
	case f.Futures > 0 && !f.Growth.Certain():
		return "The range allows for unknown growth, " + swings + ", but not " + never
	case f.Futures > 0:
		return "The range allows for " + swings + ", but not other growth, " + never
	case !f.Growth.Certain():
		return "The range allows for unknown growth alone"
	}
	return "There is no range, since the traffic is taken to repeat just as it was given"
}

// Cash is empty unless it differs from the budget in some month.
func Cash(p *results.Plan) []string {
	if !p.Forecast.Prepays() {
		return nil
	}
	year, money := p.Forecast.Budget(), p.Scenario.Currency.Amount
	return []string{fmt.Sprintf("With payments in advance, the same 12 months take %s in cash, of which %s in %s.",
		money(year.Cash), money(year.Months[0].Cash), Month(p, 1))}
}

// Unserved is the workloads that have no recommendation for one reason.
type Unserved struct {
	Why       string // from NoChoice
	Workloads []string
}

// LeftOut groups the workloads that a budget leaves out.
func LeftOut(p *results.Plan) (all []Unserved) {
	for _, w := range p.Workloads {
		if w.Recommended() != nil {
			continue
		}
		i := slices.IndexFunc(all, func(u Unserved) bool { return u.Why == NoChoice(w) })
		if i < 0 {
			i = len(all)
			all = append(all, Unserved{Why: NoChoice(w)})
		}
		all[i].Workloads = append(all[i].Workloads, w.Name)
	}
	return all
}

// Month names a month of the forecast: by its date, if it has one.
func Month(p *results.Plan, month int) string {
	if p.Scenario.Start.IsZero() {
		return fmt.Sprint("month ", month)
	}
	return p.Scenario.MonthStart(month).Format("January 2006")
}

// Months names those from one to another.
func Months(p *results.Plan, first, last int) string {
	if p.Scenario.Start.IsZero() {
		return fmt.Sprintf("months %d to %d", first, last)
	}
	return Month(p, first) + " to " + Month(p, last)
}

var lineWords = map[finance.LineKind]string{
	finance.LineKind(finance.Owned):   "Owned hardware",
	finance.LineKind(finance.Signed):  "Commitments already signed",
	finance.LineKind(finance.Planned): "Commitments to sign",
	finance.OnDemandLine:              "GPUs rented by the hour",
	finance.SpotLine:                  "Spot GPUs, which the provider can take back",
	finance.OutsideLine:               "Machines on standby, and requests sent to an API",
	finance.FixedLine:                 "Fixed costs",
}

// Line names a way of paying.
func Line(kind finance.LineKind) string { return lineWords[kind] }
