package results

import (
	"math"

	"github.com/surgeplan/surgeplan/internal/units"
)

// UnitCosts divides a row's whole cost by what it served within the SLO. They are not finite if it served nothing.
type UnitCosts struct {
	ThousandRequests Figure `json:"per_thousand_requests"`
	MillionTokens    Figure `json:"per_million_tokens"`
	// These two share the cost by the time that replicas spent on prompts and on outputs, if the profile can tell.
	MillionInput  Figure `json:"per_million_input_tokens"`
	MillionOutput Figure `json:"per_million_output_tokens"`
}

// UnitCosts prices what the row served.
func (r *Row) UnitCosts() UnitCosts {
	run := r.Run
	spent := r.Bill.Annual.Dollars() * run.Span / units.Year
	input := float64(run.GoodInput) / 1e6
	output := float64(run.GoodTokens) / 1e6
	prefill := float64(run.InputTokens-run.CachedTokens) * r.prefillPerToken()
	prefillShare := prefill / (run.Seconds.Serving + run.Seconds.Draining)
	if pools := r.Pools(); pools != nil { // each of which is paid for one kind of token
		prefillShare = pools[0].Bill.Annual.Dollars() / (r.Bill.Annual - r.Bill.Certain()).Dollars()
	}
	if prefillShare <= 0 || prefillShare >= 1 {
		prefillShare = math.NaN() // neither kind of token is free
	}
	return UnitCosts{
		ThousandRequests: Figure(spent / float64(run.Requests.Offered-run.Requests.Missed) * 1000),
		MillionTokens:    Figure(spent / (input + output)),
		MillionInput:     Figure(spent * prefillShare / input),
		MillionOutput:    Figure(spent * (1 - prefillShare) / output),
	}
}

// prefillPerToken is the mean seconds that a prompt token adds to its step, if each prompt has its steps to itself.
func (r *Row) prefillPerToken() float64 {
	var ms, tokens float64
	for _, request := range r.Workload.Sample {
		ms += r.Engine.Profile.PromptMS(request.Input)
		tokens += float64(request.Input)
	}
	return ms / 1000 / tokens
}
