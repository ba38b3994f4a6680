package phrase

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/model"
)

// Premise words an assumption, how it could be wrong, and what that would add to the budget.
func Premise(p *results.Plan, one results.Premise) (assumed, otherwise, effect string) {
	effect = roughly(p, one.Amount)
	if one.Breaks {
		effect = "misses the target"
	} else if one.Amount.Whole() <= 0 {
		effect = "nothing"
	}
	share := units.Share(one.Share)
	var today string // for the amounts that leave growth out
	if p.Forecast.Growth.Middle != 0 && !one.Breaks {
		today = ", at today's traffic"
	}
	switch one.Kind {
	case results.TrafficPremise:
		return trafficPremise(p), share + " more traffic", effect
	case results.PricePremise:
		return pricePremise(p), "Prices not yet signed are " + share + " higher", effect
	case results.SpeedPremise:
		return speedPremise(p), "The same work takes " + share + " more GPUs", effect
	case results.GrowthPremise:
		return Growth(p.Forecast.Growth), Sentence(IfGrowthIs(one.Share)), effect
	case results.BurstsPremise:
		return "Requests come in bursts of a few seconds, as on other services. The traffic given is too coarse " +
			"to show its own.", "Bursts as sharp as the worst public record" + today, effect
	case results.RouterPremise:
		return "Each request is sent to a well-chosen server.", "One is picked at random" + today, effect
	}
	return "A new server starts in " + coldStarts(p) + ", which is paid for.", "It takes twice as long" + today, effect
}

// roughly is for a rule of thumb, where more digits would mislead.
func roughly(p *results.Plan, amount finance.Cents) string {
	return "about " + p.Scenario.Currency.Amount(finance.FromDollars(units.Round(amount.Dollars(), 2)))
}

func trafficPremise(p *results.Plan) string {
	source := "given"
	if !slices.ContainsFunc(p.Budget.Rows, func(r *results.Row) bool { return !r.Workload.Generated }) {
		source = "generated from a description"
	}
	if !p.Forecast.Growth.Certain() { // growth is then an assumption of its own
		return fmt.Sprintf("The %s of traffic %s are typical of today.", spans(p), source)
	}
	if growth := p.Forecast.Growth.Middle; growth != 0 {
		return fmt.Sprintf("The %s of traffic %s are typical, and from there %s.",
			spans(p), source, IfGrowthIs(growth))
	}
	return fmt.Sprintf("The whole year is like the %s of traffic %s, with no growth.", spans(p), source)
}

func pricePremise(p *results.Plan) string {
	var prices []string
	for _, pool := range p.Budget.Pools {
		prices = append(prices, p.Scenario.Currency.Rate(pool.Price.OnDemand)+" for each "+strings.ToUpper(pool.GPU))
	}
	text := "An hour's rent is " + List(prices)
	if len(p.Forecast.Purchases) > 0 {
		text += ", or less under a commitment"
	}
	text += "."
	if builtIn := p.BuiltInPrices(); builtIn != nil {
		gpus := strings.ToUpper(strings.Join(builtIn, ", "))
		text += " The " + gpus + " rent is a typical market price, and not a quote."
	}
	return text
}

func speedPremise(p *results.Plan) string {
	from := func(origin model.Origin) bool {
		return slices.ContainsFunc(p.Budget.Rows, func(r *results.Row) bool {
			return r.Engine.Profile.Provenance.Throughput == origin
		})
	}
	switch {
	case from(model.Assumed):
		return "The engine is as fast as estimated. Nobody has measured it."
	case from(model.Quoted), from(model.Imported):
		return "The engine is as fast as in the benchmarks that it was taken from."
	}
	return "The engine is as fast as the inputs say."
}

// spans writes how long the traffic of the budget's workloads is.
func spans(p *results.Plan) string {
	return durations(p, func(r *results.Row) float64 { return r.Workload.Trace.Span })
}

func coldStarts(p *results.Plan) string {
	return durations(p, func(r *results.Row) float64 { return r.ColdStart })
}

func durations(p *results.Plan, of func(*results.Row) float64) string {
	shortest, longest := math.Inf(1), 0.0
	for _, r := range p.Budget.Rows {
		shortest, longest = min(shortest, of(r)), max(longest, of(r))
	}
	return Range(units.Duration(shortest), units.Duration(longest))
}
