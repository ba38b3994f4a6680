package sim

// Result is what a run found.
type Result struct {
	Span     float64
	Requests Requests
	Seconds  ReplicaSeconds
	// Levels[n] is the seconds of the span in which n replicas were billed.
	Levels []float64

	// WorstHour is the lowest attainment of an hour with 100 arrivals or more, or 1 if none has that many.
	WorstHour      float64
	WorstHourStart float64
	HasWorstHour   bool

	MinReady, MaxReady int
	Starts             int     // cold starts begun
	ScaledUpLife       float64 // mean billed seconds of those replicas, within the span
	PeakConcurrency    int     // requests running or waiting, fleet-wide
	Preemptions        int64

	OutputTokens              int64 // emitted within the span
	InputTokens, CachedTokens int64 // of the requests that were admitted

	TTFT, TPOT, EndToEnd Latency // of completed requests
	Timeline             Timeline
	Outside              Outside
}

// Requests is the ledger of requests: Offered = Completed + Failed.
type Requests struct {
	Offered, Completed int64
	TooLarge, TimedOut int64
	// Missed is those that failed or broke a limit. A completed one may be in both Late counts.
	Missed, LateTTFT, LateTPOT int64
}

// Failed counts the requests that did not complete.
func (r Requests) Failed() int64 { return r.TooLarge + r.TimedOut }

// Attainment is the share of offered requests that completed within both limits.
func (r Requests) Attainment() float64 {
	if r.Offered == 0 {
		return 1
	}
	return float64(r.Offered-r.Missed) / float64(r.Offered)
}

// ReplicaSeconds is the ledger of time within the span: Billed is the sum of the others.
type ReplicaSeconds struct {
	Billed             float64
	Serving, Idle      float64 // ready, with and without a request
	Starting, Draining float64
}

// Ready is the time in which replicas took requests.
func (s ReplicaSeconds) Ready() float64 { return s.Serving + s.Idle }

// Latency summarises a distribution. The mean is exact, and the percentiles are within 0.4%.
type Latency struct {
	Count               int64
	Mean, P50, P95, P99 float64
}

// Timeline is a run in bins of Step seconds. The last may be shorter.
type Timeline struct {
	Step float64
	Bins []Bin
}

// Bin holds the requests that arrived in a stretch of time, and the mean fleet in it.
type Bin struct {
	Offered, Missed int64
	OutputTokens    int64 // asked for
	Ready, Billed   float64
}

// Meets reports whether the run kept an SLO with the limits that it was run with.
func (r *Result) Meets(slo SLO) bool {
	return slo.Allows(r.Requests.Missed, r.Requests.Offered) && slo.AllowsHour(r.WorstHour)
}
