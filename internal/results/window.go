package results

import "github.com/surgeplan/surgeplan/internal/units"

// Window is a stretch of a row's run, with a value for each bin.
type Window struct {
	Ready, NotReady []float64 // mean replicas; the second are starting or draining
	Demand          []float64 // in replicas; nil without a sustained rate
	Requests        []float64 // a second
	Missed          []float64 // of those that arrived in the bin
}

// Window returns the run between two times, in bins of some seconds. The start and the step must be multiples of
// stats.MissStep. Demand and requests are known only by the minute.
func (r *Row) Window(from, to, step float64) (w Window) {
	for at := from; at < to; at += step {
		end := min(at+step, to)
		var ready, notReady float64
		for fleet, lasts := range r.fleets(at, end) {
			ready += float64(fleet.Ready) * lasts / (end - at)
			notReady += float64(fleet.Live-fleet.Ready) * lasts / (end - at)
		}
		w.Ready = append(w.Ready, ready)
		w.NotReady = append(w.NotReady, notReady)
		w.Requests = append(w.Requests, r.requestRate(at, end))
		w.Missed = append(w.Missed, float64(r.missed(at, end)))
		if rate := r.Engine.Capacity.TokenRate; rate > 0 {
			w.Demand = append(w.Demand, r.outputRate(at, end)/rate)
		}
	}
	return w
}

// requestRate is the requests a second in the minutes that a stretch touches.
func (r *Row) requestRate(from, to float64) float64 {
	var requests, seconds float64
	for minute := int(from / units.Minute); float64(minute)*units.Minute < to; minute++ {
		requests += r.Workload.Minutes[minute].Requests
		seconds += r.binSeconds(minute, units.Minute)
	}
	return requests / seconds
}
