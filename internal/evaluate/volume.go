package evaluate

import "github.com/surgeplan/surgeplan/internal/request"

// Volume is how many times as much work a second some other traffic is as the case's own.
// Prompts and outputs count by their shares of a replica's time.
func (c Case) Volume(other *Traffic) float64 {
	own := c.Traffic.demand()
	work := c.Engine.workIn(own)
	return work(other.demand()) / work(own) * c.Traffic.Trace.Span / other.Trace.Span
}

func (t *Traffic) demand() request.Demand {
	return request.Demand{
		Requests: float64(t.Totals.Requests), Input: float64(t.Totals.Input), Output: float64(t.Totals.Output),
	}
}
