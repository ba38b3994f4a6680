package results

import (
	"iter"
	"math"
	"sort"

	"github.com/surgeplan/surgeplan/internal/request"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/traces"
)

// Overshoot is the most replicas at once, less those that the busiest minute needs at the sustained rate.
func (r *Row) Overshoot() (int, bool) {
	if pools := r.Pools(); pools != nil {
		prefill, prefillKnown := pools[0].Overshoot()
		decode, decodeKnown := pools[1].Overshoot()
		return prefill + decode, prefillKnown && decodeKnown
	}
	rate := r.Engine.Capacity.TokenRate
	if rate == 0 {
		return 0, false
	}
	busiest := r.Workload.Minutes[r.Workload.busiestMinute()].Output
	needed := int(math.Ceil(busiest / min(units.Minute, r.Run.Span) / rate))
	most := len(r.Run.Levels) - 1
	return max(0, most-needed), true
}

// Shortfalls returns the share of each spike, and of all spike time, that was spent short of capacity.
func (r *Row) Shortfalls() (each []float64, all float64) {
	if r.Engine.Capacity.TokenRate == 0 || len(r.Workload.Spikes) == 0 {
		return nil, 0
	}
	var shortSeconds, spikeSeconds float64
	pools := r.EachPool()
	for i, spike := range r.Workload.Spikes {
		short := 0.0
		for _, pool := range pools { // of two, the one that was short for longer
			short = max(short, pool.secondsShort(spike, r.Workload.InSpikes[i]))
		}
		each = append(each, short/(spike.End-spike.Start))
		shortSeconds += short
		spikeSeconds += spike.End - spike.Start
	}
	return each, shortSeconds / spikeSeconds
}

// secondsShort is the time in which the ready replicas could not sustain a spike's mean demand, and more arrivals
// missed the SLO than it allows. The first alone would not do, since a fleet can run above a lone replica's rate.
func (r *Row) secondsShort(spike traces.Spike, demand request.Demand) (short float64) {
	seconds := spike.End - spike.Start
	allowed := (1 - r.Workload.SLO.Attainment) * demand.Requests / seconds * stats.MissStep
	for step := math.Floor(spike.Start / stats.MissStep); step*stats.MissStep < spike.End; step++ {
		if float64(r.Run.Misses[int(step)]) <= allowed {
			continue
		}
		from := max(spike.Start, step*stats.MissStep)
		to := min(spike.End, (step+1)*stats.MissStep)
		for fleet, lasts := range r.fleets(from, to) {
			if float64(fleet.Ready)*r.Engine.Capacity.TokenRate < demand.Output/seconds {
				short += lasts
			}
		}
	}
	return short
}

// fleets yields each size that the fleet had between two times, with the seconds that it lasted there.
func (r *Row) fleets(from, to float64) iter.Seq2[stats.Change, float64] {
	changes := r.Run.Changes
	return func(yield func(stats.Change, float64) bool) {
		after := sort.Search(len(changes), func(i int) bool { return changes[i].At > from })
		for i := max(0, after-1); i < len(changes) && changes[i].At < to; i++ {
			end := to
			if i+1 < len(changes) {
				end = min(end, changes[i+1].At)
			}
			if !yield(changes[i], end-max(changes[i].At, from)) {
				return
			}
		}
	}
}

// LongestOutage is the longest stretch of the timeline's bins in which most arrivals missed the SLO.
func (r *Row) LongestOutage() (longest float64) {
	seconds := 0.0
	for _, bin := range r.Run.Timeline.Bins {
		if 2*bin.Missed > bin.Offered {
			seconds += r.Run.Timeline.Step
		} else if bin.Offered > 0 {
			seconds = 0
		}
		longest = max(longest, seconds)
	}
	return min(longest, r.Run.Span)
}

// ReplicasNeeded is the output asked for in each bin of the timeline, in replicas at the sustained rate.
// It is nil if that rate is zero.
func (r *Row) ReplicasNeeded() (replicas []float64) {
	t, rate := r.Run.Timeline, r.Engine.Capacity.TokenRate
	if rate == 0 {
		return nil
	}
	if s := r.Engine.Capacity.Pools; s != nil { // the replicas of both pools are added up
		rate = 1 / (1/s[0].TokenRate + 1/s[1].TokenRate)
	}
	for i, bin := range t.Bins {
		replicas = append(replicas, float64(bin.OutputTokens)/r.binSeconds(i, t.Step)/rate)
	}
	return replicas
}

// binSeconds counts a last bin as half a step at least, since a sliver would turn one request into a spike.
func (r *Row) binSeconds(bin int, step float64) float64 {
	return min(step, max(r.Run.Span-float64(bin)*step, step/2))
}

// A zoom has as many bins as a chart can show, and enough time on each side to see the fleet at rest.
const (
	zoomBins   = 480
	zoomMargin = 15 * units.Minute
)

// Zoom is a row around its hardest stretch, in bins of Step seconds from Start.
type Zoom struct {
	Start, End, Step float64
	Ready, Live      []float64
	Demand           []float64     // in replicas; nil without a sustained rate
	Missed           int64         // among the arrivals of the whole window
	Spike            *traces.Spike // nil if there are none, and it is then around the busiest minute
}

// Zoom returns the row around its worst spike.
func (r *Row) Zoom() Zoom {
	z := Zoom{Spike: r.worstSpike()}
	from := float64(r.Workload.busiestMinute()) * units.Minute
	to := from + units.Minute
	if z.Spike != nil {
		from, to = z.Spike.Start, z.Spike.End
	}
	margin := max(zoomMargin, (to-from)/2)
	z.Start = math.Floor(max(0, from-margin)/units.Minute) * units.Minute
	z.End = min(r.Run.Span, to+margin+r.ColdStart)
	z.Step = math.Ceil((z.End-z.Start)/zoomBins/stats.MissStep) * stats.MissStep
	z.Missed = r.missed(z.Start, z.End)
	for at := z.Start; at < z.End; at += z.Step {
		end := min(at+z.Step, z.End)
		var ready, live float64
		for fleet, lasts := range r.fleets(at, end) {
			ready += float64(fleet.Ready) * lasts / (end - at)
			live += float64(fleet.Live) * lasts / (end - at)
		}
		z.Ready = append(z.Ready, ready)
		z.Live = append(z.Live, live)
		if rate := r.Engine.Capacity.TokenRate; rate > 0 {
			z.Demand = append(z.Demand, r.outputRate(at, end)/rate)
		}
	}
	return z
}

// worstSpike has the most misses, or of equals the highest demand. It is nil if there are none.
func (r *Row) worstSpike() (worst *traces.Spike) {
	w := r.Workload
	mostMissed, highest := int64(-1), 0.0
	for i, spike := range w.Spikes {
		missed := r.missed(spike.Start, spike.End)
		rate := w.InSpikes[i].Output / (spike.End - spike.Start)
		if missed > mostMissed || missed == mostMissed && rate > highest {
			mostMissed, highest = missed, rate
			worst = &w.Spikes[i]
		}
	}
	return worst
}

// outputRate is the tokens a second asked for in the minutes that a stretch touches.
func (r *Row) outputRate(from, to float64) float64 {
	var output, seconds float64
	for minute := int(from / units.Minute); float64(minute)*units.Minute < to; minute++ {
		output += r.Workload.Minutes[minute].Output
		seconds += r.binSeconds(minute, units.Minute)
	}
	return output / seconds
}

func (r *Row) missed(from, to float64) (count int64) {
	for step := int(from / stats.MissStep); float64(step)*stats.MissStep < to && step < len(r.Run.Misses); step++ {
		count += int64(r.Run.Misses[step])
	}
	return count
}
