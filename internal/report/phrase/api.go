package phrase

import (
	"fmt"

	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/units"
)

// API sets the whole budget against sending a workload, or only its peaks, to an API.
func API(w *results.Workload) []string {
	a := w.API
	if a == nil {
		return nil
	}
	lines := []string{fmt.Sprintf("Sending all of it to the API %s. Today's tokens cost %s a year there. %s",
		moved(w, a.All), w.Currency.Amount(a.Annual), crossover(w))}
	if p := a.Peaks; p != nil {
		lines = append(lines, fmt.Sprintf("Sending only its peaks %s. That keeps %s with up to %d requests each, "+
			"and sends %s of today's requests away.",
			moved(w, p.Move), units.Plural(p.Replicas, "replica"), p.MaxPerReplica, units.Share(p.Overflowed)))
	}
	return lines
}

// moved follows the name of a move.
func moved(w *results.Workload, m results.Move) string {
	money := w.Currency.Amount
	switch change := m.Whole(); {
	case change > 0:
		return fmt.Sprintf("raises the budget by %s, to %s", money(change), money(m.Budget))
	case change < 0:
		return fmt.Sprintf("lowers the budget by %s, to %s", money(-change), money(m.Budget))
	}
	return "leaves the budget as it is"
}

// AllToAPI is empty unless several workloads were compared with an API.
func AllToAPI(p *results.Plan) []string {
	if p.Forecast.AllToAPI == nil {
		return nil
	}
	return []string{"Sending every workload that has an API price there " +
		moved(p.Workloads[0], *p.Forecast.AllToAPI) + "."}
}

// BestMove says whether any way of using an API beats hosting. It is empty if none was tried.
func BestMove(p *results.Plan) []string {
	moves := p.Moves()
	if len(moves) == 0 {
		return nil
	}
	const api = "an API (an outside provider that charges for each use)"
	best := moves[0]
	what, effect := Moved(best)+" to "+api, moved(p.Workloads[0], best.Move)
	if best.Change >= 0 {
		return []string{"Keep the models on GPUs. The best other way that was tried, sending " +
			what + ", " + effect + "."}
	}
	return []string{"Sending " + what + " " + effect + ". The budget above does not count on that."}
}

// Moved names the traffic that a move sends to an API.
func Moved(m results.NamedMove) string {
	switch {
	case m.Workload == "":
		return "every workload that has an API price"
	case m.PeaksOnly:
		return "only the peaks of " + m.Workload
	}
	return "all of " + m.Workload
}

// CheaperMove is BestMove, if that lowers the budget.
func CheaperMove(p *results.Plan) []string {
	if moves := p.Moves(); len(moves) == 0 || moves[0].Change >= 0 {
		return nil
	}
	return BestMove(p)
}

func crossover(w *results.Workload) string {
	if traffic := w.API.Crossover; traffic > 0 {
		return fmt.Sprintf("Hosting is cheaper above about %s times today's traffic, or %s million tokens a month.",
			units.Number(units.Round(traffic, 2)), units.Number(units.Round(w.TokensAMonthAt(traffic)/1e6, 2)))
	}
	last := w.API.Points[len(w.API.Points)-1]
	traffic := units.Number(last.Traffic) + " times today's traffic"
	switch {
	case !last.MeetsSLO:
		return "At " + traffic + " hosting misses the SLO, so the search for a crossover stopped there."
	case last.HostingWins():
		return "Hosting stays cheaper down to " + traffic + ", the least that was tried."
	}
	return "The API stays cheaper up to " + traffic + ", the most that was tried."
}

// apiAssumptions has a line for each workload that was compared with an API.
func apiAssumptions(p *results.Plan) (lines []string) {
	rate := p.Scenario.Currency.Rate
	for _, w := range p.Workloads {
		if w.API == nil {
			continue
		}
		price, cached := w.API.Price, "There is no discount for cached prompts."
		if price.CachedInput < price.Input {
			source := "as given"
			if price.CachedShare < 0 {
				source = "the most that the traffic's shared prefixes allow"
			}
			cached = fmt.Sprintf("Cached input costs %s, and is %s of the input, %s.",
				rate(price.CachedInput), units.Share(w.API.CachedShare), source)
		}
		lines = append(lines, fmt.Sprintf("For %s, the API charges %s for a million input tokens and %s for a million "+
			"output tokens, and is taken to meet the SLO. %s", w.Name, rate(price.Input), rate(price.Output), cached))
	}
	return lines
}
