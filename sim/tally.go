package sim

import (
	"github.com/surgeplan/surgeplan/internal/replica"
	"github.com/surgeplan/surgeplan/traces"
)

const (
	hourSeconds = 3600
	// hourRequests is the fewest that let an hour count as the worst.
	hourRequests = 100
)

// tally accounts for every request.
type tally struct {
	Requests
	slo           SLO
	input, cached int64
	peak          int

	hours        []Requests // by arrival; only Offered and Missed are kept
	openHour     int        // earlier hours have had all their arrivals
	worstHour    float64
	worstHourAt  int // -1 until an hour counts
	timeline     *Timeline
	distribution *struct{ ttft, tpot, endToEnd histogram }
}

// newTally keeps latencies only if it is given a timeline.
func newTally(slo SLO, span float64, timeline *Timeline) *tally {
	t := &tally{slo: slo, hours: make([]Requests, int(span/hourSeconds)+1), worstHour: 1, worstHourAt: -1, timeline: timeline}
	if timeline != nil {
		t.distribution = new(struct{ ttft, tpot, endToEnd histogram })
	}
	return t
}

func (t *tally) outstanding() int { return int(t.Offered - t.Completed - t.Failed()) }

func (t *tally) hourOf(at float64) int { return min(int(at/hourSeconds), len(t.hours)-1) }

func (t *tally) offer(r *traces.Request) {
	if r.At >= float64(t.openHour+1)*hourSeconds {
		t.judgeHour(t.openHour)
		t.openHour = t.hourOf(r.At)
	}
	t.Offered++
	t.hours[t.openHour].Offered++
	t.peak = max(t.peak, t.outstanding())
	if t.timeline != nil {
		bin := t.timeline.at(r.At)
		bin.Offered++
		bin.OutputTokens += int64(max(r.Output, 1))
	}
}

func (t *tally) judgeHour(hour int) {
	if t.hours[hour].Offered < hourRequests {
		return
	}
	if attained := t.hours[hour].Attainment(); attained < t.worstHour || t.worstHourAt < 0 {
		t.worstHour, t.worstHourAt = attained, hour
	}
}

func (t *tally) end(o *replica.Outcome) {
	if o.Admitted {
		t.input, t.cached = t.input+int64(o.Input), t.cached+int64(o.Cached)
	}
	switch o.Fate {
	case replica.TooLarge:
		t.TooLarge++
	case replica.TimedOut:
		t.TimedOut++
	case replica.Completed:
		if t.complete(o) {
			return
		}
	}
	t.Missed++
	hour := t.hourOf(o.At)
	if t.hours[hour].Missed++; hour < t.openHour {
		t.judgeHour(hour)
	}
	if t.timeline != nil {
		t.timeline.at(o.At).Missed++
	}
}

// complete reports whether the request kept both limits.
func (t *tally) complete(o *replica.Outcome) bool {
	t.Completed++
	if d := t.distribution; d != nil {
		d.ttft.add(o.First - o.At)
		d.endToEnd.add(o.Last - o.At)
		if o.Output > 1 {
			d.tpot.add((o.Last - o.First) / float64(o.Output-1))
		}
	}
	ttft, tpot := t.slo.late(o)
	t.LateTTFT, t.LateTPOT = t.LateTTFT+int64(one(ttft)), t.LateTPOT+int64(one(tpot))
	return !ttft && !tpot
}

func (t *tally) report(r *Result) {
	t.judgeHour(t.openHour)
	r.Requests, r.InputTokens, r.CachedTokens, r.PeakConcurrency = t.Requests, t.input, t.cached, t.peak
	r.WorstHour, r.HasWorstHour = t.worstHour, t.worstHourAt >= 0
	r.WorstHourStart = float64(max(0, t.worstHourAt)) * hourSeconds
	if d := t.distribution; d != nil {
		r.TTFT, r.TPOT, r.EndToEnd, r.Timeline = d.ttft.summary(), d.tpot.summary(), d.endToEnd.summary(), *t.timeline
	}
}
