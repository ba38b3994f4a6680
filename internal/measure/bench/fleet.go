package bench

import (
	"math"
	"math/rand/v2"

	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/simcore/exact"
	"github.com/surgeplan/surgeplan/internal/simcore/replica"
	"github.com/surgeplan/surgeplan/model"
	"github.com/surgeplan/surgeplan/traces"
)

// PredictFleet replays a point's load on a fixed fleet, in the simulation that plans use. longestOutput is what the
// load tool allowed, or zero. The metrics are zero if a request fails.
func PredictFleet(fleet simcore.Config, point model.Point, longestOutput float64) model.Metrics {
	tool := DefaultTool
	if own := fleet.Profile.Provenance.LoadTool; own != nil {
		tool = *own
	}
	l, random := Resolve(point, tool), newRandom()
	requests := l.requests(random)
	if !point.HasSpread && point.Output < endsEarly*longestOutput {
		endAtRandom(requests, point.Output, longestOutput, random)
	}
	var t tally
	for ; len(requests) > 0; requests = requests[l.Requests:] {
		bed := exact.NewTestbed(fleet, &t)
		start := bed.Now()
		if l.Rate > 0 {
			l.schedule(requests[:l.Requests], random)
			sendOnTime(bed, requests[:l.Requests])
		} else {
			sendInTurn(bed, requests[:l.Requests], l.Concurrency)
		}
		t.seconds += t.last - start
		t.last = 0
	}
	if t.failed {
		return model.Metrics{}
	}
	return model.Metrics{
		TTFTMS: 1000 * t.ttft / t.requests, TPOTMS: 1000 * t.tpot / max(t.streams, 1),
		TokensPerSecond: t.output / t.seconds,
	}
}

// endsEarly is the share of the longest output below which a mean shows that the model ended its own answers.
// A tool that draws lengths from a range, such as 80% to 100%, stays above it.
const endsEarly = 0.8

// endAtRandom gives each output the same chance of ending at every token, up to a limit, so that they have a mean.
func endAtRandom(requests []traces.Request, mean, longest float64, random *rand.Rand) {
	// The mean of min(X, longest) rises with the mean of an exponential X.
	low, high := mean, 100*longest
	for range 60 {
		scale := math.Sqrt(low * high)
		if -scale*math.Expm1(-longest/scale) < mean {
			low = scale
		} else {
			high = scale
		}
	}
	for i, place := range random.Perm(len(requests)) {
		share := (float64(place) + 0.5) / float64(len(requests))
		requests[i].Output = max(1, int(math.Round(min(-low*math.Log1p(-share), longest))))
	}
}

func sendOnTime(bed *exact.Testbed, requests []traces.Request) {
	start := bed.Now()
	for i := range requests {
		requests[i].At += start
		bed.RunUntil(requests[i].At)
		bed.Arrive(&requests[i])
	}
	bed.Drain()
}

// sendInTurn has each client send its next request when its last has ended.
func sendInTurn(bed *exact.Testbed, requests []traces.Request, clients int) {
	for i := range requests {
		for more := true; more && bed.InFlight() >= clients; {
			more = bed.Step()
		}
		requests[i].At = bed.Now()
		bed.Arrive(&requests[i])
	}
	bed.Drain()
}

// tally is an exact.Probe that sums what the clients see.
type tally struct {
	requests, streams  float64 // completed, and those of them with two tokens or more
	ttft, tpot, output float64
	seconds, last      float64
	failed             bool
}

func (*tally) Worked(*replica.Work)        {}
func (*tally) FirstToken(*replica.Outcome) {}

func (t *tally) Ended(o *replica.Outcome) {
	if o.Status != replica.Completed {
		t.failed = true
		return
	}
	t.requests++
	t.ttft += o.First - o.At
	t.output += float64(o.Output)
	t.last = max(t.last, o.Last)
	if o.Output > 1 {
		t.streams++
		t.tpot += (o.Last - o.First) / float64(o.Output-1)
	}
}
