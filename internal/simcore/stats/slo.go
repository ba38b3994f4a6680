package stats

import "github.com/surgeplan/surgeplan/internal/simcore/replica"

// SLO is the latency that requests are promised.
type SLO struct {
	TTFT, TPOT float64
	Attainment float64 // the share of requests that must complete within every limit
	WorstHour  float64 // the same for each hour with 100 requests or more; zero for no floor
	EndToEnd   float64 // a deadline for the last token; zero for none
}

// Allows reports whether missing some of the offered requests keeps the attainment.
func (s SLO) Allows(missed, offered int64) bool {
	const rounding = 1e-9
	return float64(missed) <= (1-s.Attainment)*float64(offered)*(1+rounding)
}

// AllowsHour reports whether an hour's attainment keeps the floor.
func (s SLO) AllowsHour(attainment float64) bool {
	const rounding = 1e-12
	return attainment >= s.WorstHour-rounding
}

// LateTTFT reports whether a completed request's first token came too late.
func (s *SLO) LateTTFT(o *replica.Outcome) bool { return o.First-o.At > s.TTFT+replica.Epsilon }

// LateTPOT reports whether a completed request's further tokens came too slowly.
func (s *SLO) LateTPOT(o *replica.Outcome) bool {
	return o.Output > 1 && o.Last-o.First > (s.TPOT+replica.Epsilon)*float64(o.Output-1)
}

// LateEndToEnd reports whether a request that took so long in all broke the deadline.
func (s *SLO) LateEndToEnd(seconds float64) bool {
	return s.EndToEnd > 0 && seconds > s.EndToEnd+replica.Epsilon
}

// Meets reports whether the run kept an SLO with the limits that it was run with.
// A run with classes must keep each one's own SLO instead.
func (r *Result) Meets(slo SLO) bool {
	if r.Classes != nil {
		return r.meetsClasses()
	}
	return slo.Allows(r.Requests.Missed, r.Requests.Offered) && slo.AllowsHour(r.WorstHour) &&
		(slo.EndToEnd == 0 || r.KeepsUp())
}

// backlogShare is the part of the bill that a backlog may take beyond the idle time, since chance leaves a small one.
const backlogShare = 0.005

// KeepsUp reports whether the fleet could go on like this. Under a long deadline a fleet
// that is too small would otherwise pass, by working off its queue after the billed span.
func (r *Result) KeepsUp() bool {
	if r.Split != nil {
		return r.Split.Pools[0].KeepsUp() && r.Split.Pools[1].KeepsUp()
	}
	return r.Backlog <= r.Seconds.Idle+backlogShare*r.Seconds.Billed
}
