package stats

import (
	"github.com/surgeplan/surgeplan/internal/request"
	"github.com/surgeplan/surgeplan/internal/simcore/replica"
)

const (
	hour = 3600
	// minHourRequests is the fewest that let an hour count as the worst.
	minHourRequests = 100
)

// RequestLedger accounts for every request of a pool.
type RequestLedger struct {
	Requests
	// HourOdds multiplies an hour's odds of a miss before the worst hour is chosen. It starts at 1.
	HourOdds float64
	// WorstHour is the lowest attainment of the hours that have been judged.
	WorstHour float64
	// LastAdmitted is when a batch last took in a request that completed. It is kept only under a deadline.
	LastAdmitted float64
	// These sum the seconds of the completed requests, before their first tokens and after them.
	BeforeFirst, AfterFirst float64

	slo           SLO
	input, cached int64
	good          Tokens

	hours       []Requests // by arrival; only Offered and Missed are kept
	openHour    int        // earlier hours have had all their arrivals
	worstHourAt int        // -1 until an hour counts

	classes []classLedger
	detail  *detail // nil in a brief run
}

// detail is what a search does not need.
type detail struct {
	timeline             *Timeline
	misses               []int32
	waited               float64
	ttft, tpot, endToEnd histogram
}

// NewRequestLedger returns an empty ledger. It keeps latencies only if it is given a timeline.
func NewRequestLedger(slo SLO, span float64, timeline *Timeline) *RequestLedger {
	l := &RequestLedger{HourOdds: 1, WorstHour: 1, slo: slo, hours: make([]Requests, int(span/hour)+1), worstHourAt: -1}
	if timeline != nil {
		l.detail = &detail{timeline: timeline, misses: make([]int32, int(span/MissStep)+1)}
	}
	return l
}

// Offer books some requests that arrive together, and the output tokens that they ask for.
func (l *RequestLedger) Offer(at float64, requests, output int64) {
	if at >= float64(l.openHour+1)*hour {
		l.judgeHour(l.openHour)
		l.openHour = l.hourOf(at)
	}
	l.Offered += requests
	l.hours[l.openHour].Offered += requests
	if l.detail != nil {
		bin := l.detail.timeline.At(at)
		bin.Offered += requests
		bin.OutputTokens += output
	}
}

// Admit books the prompt of an attempt that a batch took in.
func (l *RequestLedger) Admit(o *replica.Outcome) {
	l.input += int64(o.Input)
	l.cached += int64(o.Cached)
}

// HitRatio is the share of the prompt tokens so far that were in a cache.
func (l *RequestLedger) HitRatio() float64 { return float64(l.cached) / float64(max(l.input, 1)) }

// End books a request's last attempt, whose At is when the first was sent.
func (l *RequestLedger) End(o *replica.Outcome) {
	if l.classes != nil {
		l.endInClass(o)
	}
	switch o.Status {
	case replica.TooLarge:
		l.TooLarge++
	case replica.TimedOut:
		l.TimedOut++
	case replica.Killed:
		l.Killed++
	case replica.Rejected:
		l.Rejected++
	case replica.Completed:
		if l.complete(o) {
			l.good.Add(o.Input, o.Output)
			return
		}
	}
	l.Miss(o.At, 1)
}

// complete reports whether the request kept every limit.
func (l *RequestLedger) complete(o *replica.Outcome) bool {
	l.Completed++
	l.BeforeFirst += o.First - o.At
	l.AfterFirst += o.Last - o.First
	if d := l.detail; d != nil {
		d.waited += o.AdmittedAt - o.At
		d.ttft.add(o.First - o.At)
		d.endToEnd.add(o.Last - o.At)
		if o.Output > 1 {
			d.tpot.add((o.Last - o.First) / float64(o.Output-1))
		}
	}
	kept := true
	if l.slo.LateTTFT(o) {
		l.LateTTFT++
		kept = false
	}
	if l.slo.LateTPOT(o) {
		l.LateTPOT++
		kept = false
	}
	if l.slo.EndToEnd > 0 {
		l.LastAdmitted = max(l.LastAdmitted, o.AdmittedAt)
	}
	if l.slo.LateEndToEnd(o.Last - o.At) {
		l.LateEndToEnd++
		kept = false
	}
	return kept
}

// Overflow books a request that the API took, which is taken to answer at once.
func (l *RequestLedger) Overflow(r *request.Request, firstSent, now float64) {
	if l.classes != nil {
		l.judgeAs(r).Overflow(r, firstSent, now)
	}
	l.Completed++
	l.Overflowed++
	lateTTFT, lateEndToEnd := now-firstSent > l.slo.TTFT, l.slo.LateEndToEnd(now-firstSent)
	if lateTTFT {
		l.LateTTFT++
	}
	if lateEndToEnd {
		l.LateEndToEnd++
	}
	if lateTTFT || lateEndToEnd {
		l.Miss(firstSent, 1)
	} else {
		l.good.Add(r.Input, max(r.Output, 1))
	}
}

// Miss books some requests that arrived together and missed the SLO.
func (l *RequestLedger) Miss(at float64, requests int64) {
	l.Missed += requests
	index := l.hourOf(at)
	l.hours[index].Missed += requests
	if index < l.openHour {
		l.judgeHour(index)
	}
	if l.detail != nil {
		l.detail.timeline.At(at).Missed += requests
		l.detail.misses[int(at/MissStep)] += int32(requests)
	}
}

func (l *RequestLedger) hourOf(at float64) int { return min(int(at/hour), len(l.hours)-1) }

func (l *RequestLedger) judgeHour(index int) {
	if l.hours[index].Offered < minHourRequests {
		return
	}
	attained := l.hours[index].Attainment()
	attained /= attained + l.HourOdds*(1-attained)
	if attained < l.WorstHour || l.worstHourAt < 0 {
		l.WorstHour, l.worstHourAt = attained, index
	}
}

// Report fills in the ledger's part of a result.
func (l *RequestLedger) Report(r *Result) {
	l.judgeHour(l.openHour)
	r.Requests, r.Classes = l.Requests, l.reportClasses()
	r.InputTokens, r.CachedTokens = l.input, l.cached
	r.GoodInput, r.GoodTokens = l.good.Input, l.good.Output
	r.WorstHour = l.WorstHour
	r.HasWorstHour = l.worstHourAt >= 0
	r.WorstHourStart = float64(max(0, l.worstHourAt)) * hour
	d := l.detail
	if d == nil {
		return
	}
	shares := []float64{0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.98, 0.99, 0.995, 0.999}
	r.Spread.Shares = shares
	r.TTFT, r.Spread.TTFT = d.ttft.summary(shares)
	r.TPOT, r.Spread.TPOT = d.tpot.summary(shares)
	r.EndToEnd, r.Spread.EndToEnd = d.endToEnd.summary(shares)
	r.MeanWait = d.waited / float64(max(1, r.TTFT.Count))
	r.Timeline, r.Misses = *d.timeline, d.misses
}
