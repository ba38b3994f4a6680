package phrase

import (
	"fmt"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/units"
)

// GPUs names some of one type.
func GPUs(count float64, gpu string) string { return units.Count(count) + " x " + strings.ToUpper(gpu) }

// Purchases is the purchase plan in a sentence or two. It is empty if nothing is on offer.
func Purchases(p *results.Plan) []string {
	if len(p.Forecast.Purchases) == 0 {
		return NothingToSign(p)
	}
	return []string{commitTo(p, p.Forecast.Purchases) + stillOwed(p)}
}

// ToSign is the purchase plan with its term explained. It is empty if nothing is on offer.
func ToSign(p *results.Plan) string {
	const mostListed = 8
	lines := Purchases(p)
	if lines == nil {
		return ""
	}
	if all := p.Forecast.Purchases; len(all) > mostListed {
		later := slices.IndexFunc(all, func(c finance.Contract) bool { return c.FirstMonth > all[0].FirstMonth })
		if later > 0 {
			lines = []string{commitTo(p, all[:later]), "The section for finance lists " +
				units.Plural(len(all)-later, "later purchase") + "." + stillOwed(p)}
		}
	}
	var total finance.Cents
	for _, c := range p.Forecast.Purchases {
		total += c.Value()
	}
	if total > 0 {
		money := p.Scenario.Currency.Amount
		lines = append(lines, "Prices are for one GPU, and the new commitments total "+money(total)+".")
	}
	lines = append(lines, "A commitment buys GPUs at a lower price, and is paid whether or not they are used.")
	if all := p.Forecast.Purchases; len(all) > 0 && all[len(all)-1].FirstMonth > 1 {
		lines = append(lines, "Sign each in its month, after checking the traffic.")
	}
	return strings.Join(lines, " ")
}

func commitTo(p *results.Plan, purchases finance.Contracts) string {
	var offers []string
	for rest := slices.Clone(purchases); len(rest) > 0; {
		first := rest[0]
		sameOffer := func(c finance.Contract) bool {
			return c.GPU == first.GPU && c.Months == first.Months && c.Price == first.Price
		}
		stages, each := GPUs(first.GPUs, first.GPU)+" in "+Month(p, first.FirstMonth), ""
		for _, c := range rest[1:] {
			if sameOffer(c) {
				stages += fmt.Sprintf(", %s in %s", units.Count(c.GPUs), Month(p, c.FirstMonth))
				each = "each "
			}
		}
		offers = append(offers, fmt.Sprintf("%s, %sfor %s at %s an hour",
			stages, each, units.Plural(first.Months, "month"), p.Scenario.Currency.Rate(first.Price)))
		rest = slices.DeleteFunc(rest, sameOffer)
	}
	return "Commit to " + strings.Join(offers, "; ") + "."
}

// stillOwed opens with a space, or is empty.
func stillOwed(p *results.Plan) string {
	f := p.Forecast
	owed := f.Contracts().OwedAfter(f.Horizon())
	if owed <= 0 {
		return ""
	}
	return fmt.Sprintf(" After %s, %s is still owed.", Month(p, f.Horizon()), p.Scenario.Currency.Amount(owed))
}

// NothingToSign is for a plan without purchases. It is empty if nothing is on offer.
func NothingToSign(p *results.Plan) []string {
	if !p.Forecast.HasOffers() {
		return nil
	}
	return []string{"Commit to nothing new: no further GPU would be used enough to pay for any commitment on offer."}
}

// AlreadyPaid lists what is paid for whatever the plan, and says how much of all that is committed stands idle.
func AlreadyPaid(p *results.Plan) (lines []string) {
	f, money := p.Forecast, p.Scenario.Currency.Amount
	var held []string
	for _, c := range f.Paid {
		text := GPUs(c.GPUs, c.GPU) + " " + string(c.Kind)
		if c.Months != finance.Forever {
			text += ", to the end of " + Month(p, c.LastMonth())
		}
		held = append(held, text)
	}
	if held != nil {
		lines = append(lines, fmt.Sprintf("%s of the budget is paid whatever is decided now: %s.",
			money(f.Paid.FirstYear()), strings.Join(held, "; ")))
	}
	if waste := f.Waste(); waste.Whole() > 0 {
		lines = append(lines, fmt.Sprintf(
			"%s of the budget (%s) pays for committed or owned GPUs while they stand idle.",
			money(waste), units.Share(waste.Dollars()/p.Headline().Dollars())))
	}
	return lines
}

// Risks says how the purchases fare at each rate of growth.
func Risks(p *results.Plan) (lines []string) {
	money := p.Scenario.Currency.Amount
	for _, r := range p.Forecast.Risks {
		verb, amount := "save", r.Saving
		if amount < 0 {
			verb, amount = "lose", -amount
		}
		text := fmt.Sprintf("If %s, the new commitments %s %s over %d months against renting by the hour.",
			IfGrowthIs(r.Growth), verb, money(amount), p.Forecast.Horizon())
		if r.Loss.Whole() > 0 {
			text += " The best plan for that growth would have cost " + money(r.Loss) + " less."
		}
		lines = append(lines, text)
	}
	return lines
}

// Quotas says when more GPUs must be available, for each type that has a quota.
func Quotas(p *results.Plan) (lines []string) {
	for _, q := range p.Forecast.Quotas {
		lines = append(lines, quota(p, q))
	}
	return lines
}

func quota(p *results.Plan, q results.QuotaOutlook) string {
	g := p.Forecast.Growth
	middle, high := q.At(g.Middle), q.At(g.High)
	subject, end := "The quota of "+GPUs(float64(q.Quota), q.GPU), Month(p, p.Forecast.Horizon())
	when := func(c results.QuotaCase) string { return Month(p, int(c.RunsOut)) }
	switch {
	case middle.RunsOut == 1:
		return fmt.Sprintf("%s is too small already: %d are needed now, and %d to last through %s.",
			subject, middle.Needed[0], middle.Most(), end)
	case g == finance.Growth{}:
		return fmt.Sprintf("%s is enough, since %d are needed.", subject, middle.Needed[0])
	case !high.RunsOut.Known():
		if !g.Certain() {
			end += ", even if " + IfGrowthIs(g.High)
		}
		return subject + " lasts through " + end + "."
	case !middle.RunsOut.Known():
		return fmt.Sprintf("%s lasts through %s. But if %s, it runs out in %s.",
			subject, end, IfGrowthIs(g.High), when(high))
	}
	text := fmt.Sprintf("%s runs out in %s, so order in time: it takes %d to last through %s.",
		subject, when(middle), middle.Most(), end)
	if g.High > g.Middle {
		text += fmt.Sprintf(" If %s, it runs out in %s, and it takes %d.", IfGrowthIs(g.High), when(high), high.Most())
	}
	return text
}

// QuotaIsRaised says what the budget assumes, if any quota runs out.
func QuotaIsRaised(p *results.Plan) []string {
	runsOut := func(c results.QuotaCase) bool { return c.RunsOut.Known() }
	short := func(q results.QuotaOutlook) bool { return slices.ContainsFunc(q.Cases, runsOut) }
	if p.Forecast.Growth.High <= 0 || !slices.ContainsFunc(p.Forecast.Quotas, short) {
		return nil
	}
	if !p.Cluster.Holds() {
		return []string{"The budget includes the further GPUs for growth, but not all that are lacking today."}
	}
	return []string{"The budget assumes that the quota is raised in time, and includes the further GPUs. " +
		"A week that is busier than the traffic given would reach the quota sooner."}
}
