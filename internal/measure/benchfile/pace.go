package benchfile

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/model"
	"github.com/surgeplan/surgeplan/traces"
)

// Why a run had no steady load.
const (
	pacedByRamp  = "its load rose along a ramp"
	pacedByTrace = "its requests followed a trace's timestamps"
)

// rampFor takes in a ramp and the run's duration, in seconds. A run is steady if its ramp was a small part of it.
// isEven says that the ramp is of the row's own clients or rate, and that it rose evenly.
func (r *Row) rampFor(ramp, duration float64, isEven bool) {
	if ramp <= duration/10 {
		return
	}
	r.Pace = model.Pace{}
	if isEven && r.paced == "" {
		r.Pace.RampSeconds = ramp
	}
	r.paced = pacedByRamp
}

// record keeps a request that the file lists, in case the run had no steady load. Its time is in seconds.
func (r *Row) record(at float64, input, output int) {
	if at > 0 && input > 0 && output > 0 {
		r.recorded = append(r.recorded, traces.Request{At: at, Input: input, Output: output})
	}
}

// settlePace gives a run without a steady load the ramp or the requests that it had, or says why it cannot be used.
func (s *reader) settlePace(r *Row) {
	if r.paced == "" && (!r.statesNoLoad || s.replayed == nil) {
		return
	}
	r.statesNoLoad = false
	if s.given.Rate > 0 {
		r.Concurrency, r.Rate, r.Burstiness = 0, s.given.Rate, 0
		r.Pace = model.Pace{}
		return
	}
	if err := r.takePace(s.replayed); err != nil {
		r.Unusable = cmp.Or(r.Unusable, fmt.Sprintf("%s, and %v, or pass --rate if it was nearly steady",
			cmp.Or(r.paced, pacedByTrace), err))
	}
}

func (r *Row) takePace(replayed []traces.Request) error {
	clientsRose := r.Pace.RampSeconds > 0 && r.Rate == 0
	// The peak of such a load is several times its mean.
	capped := r.Concurrency > 0 && r.inFlight() > float64(r.Concurrency)/4
	switch {
	case r.Requests > model.MaxPacedRequests:
		return errors.New("it has over 50,000 requests; measure a shorter run")
	case r.share > 0 && r.share < 1:
		return errors.New("it was spread over several replicas; measure one replica")
	case clientsRose:
		return nil
	case capped && !r.listsItsRequests():
		return errors.New("its cap on concurrency may have held requests back; measure it without the cap")
	}
	r.Concurrency = 0
	switch {
	case replayed != nil && r.Pace.Steady() && !capped:
		return r.takeReplayed(replayed)
	case r.listsItsRequests():
		r.follow(r.recorded)
	case r.Pace.Steady():
		return errors.New("the file does not say when each request was sent; " +
			"save the tool's record of each request, or give the trace with --replayed")
	}
	return nil
}

// listsItsRequests is false of a file that keeps only a sample of them.
func (r *Row) listsItsRequests() bool {
	return len(r.recorded) > 1 && math.Abs(float64(len(r.recorded))/float64(r.Requests)-1) <= 0.02
}

// follow makes a row a replay of some requests.
func (r *Row) follow(requests []traces.Request) {
	requests = slices.Clone(requests)
	slices.SortStableFunc(requests, func(a, b traces.Request) int { return cmp.Compare(a.At, b.At) })
	start := requests[0].At
	for i := range requests {
		requests[i].At -= start
	}
	r.Pace = model.Pace{Trace: &model.Trace{Requests: requests}}
	r.Requests, r.Burstiness = len(requests), 0
	r.Rate = min(float64(len(requests))/requests[len(requests)-1].At, unlimitedRate)
}

// takeReplayed follows the start of the user's trace, if its lengths and its span are those of the run.
func (r *Row) takeReplayed(trace []traces.Request) error {
	count := r.Requests + r.Failed
	if count < 2 || len(trace) < count {
		return fmt.Errorf("--replayed has %s for its %d; give the trace that it replayed",
			units.Plural(len(trace), "request"), count)
	}
	requests := slices.Clone(trace[:count])
	var input, output float64
	for _, q := range requests {
		input += float64(q.Input) / float64(count)
		output += float64(q.Output) / float64(count)
	}
	if math.Abs(input/r.Input-1) > 0.1 {
		return fmt.Errorf("its prompts average %s tokens against %s in --replayed; give the trace that it replayed",
			units.Number(r.Input), units.Number(input))
	}
	// A run outlasts its trace by the time of its slowest last request.
	span, duration := requests[count-1].At-requests[0].At, float64(r.Requests)*r.Output/r.TokensPerSecond
	if r.TokensPerSecond > 0 && (span > 1.05*duration || span < 0.95*duration-10*r.EndToEndMS(r.Output)/1000) {
		return fmt.Errorf("it took %s s for %s s of --replayed; give the trace at the speed of the run",
			units.Number(duration), units.Number(span))
	}
	// A trace gives the most that a reply may have, and real ones can stop sooner.
	if math.Abs(output/r.Output-1) > 0.02 {
		for i := range requests {
			requests[i].Output = max(1, int(math.Round(float64(requests[i].Output)*r.Output/max(output, 1))))
		}
		r.doubt(diag.LoadInferred, "The outputs of --replayed are scaled to the mean length that the run measured.")
	}
	r.follow(requests)
	if shared := meanShared(requests); shared > 0 {
		r.Prefix = min(shared, r.Input)
	}
	return nil
}

// meanShared returns the prompt tokens of a mean request that an earlier one had too.
func meanShared(requests []traces.Request) (tokens float64) {
	seen := map[uint64]bool{}
	for _, q := range requests {
		for _, b := range q.Blocks {
			if seen[b.Key] {
				tokens += float64(b.Tokens)
			}
			seen[b.Key] = true
		}
	}
	return tokens / float64(len(requests))
}

// readReplayed returns as many of a trace's first requests as a run may have.
func readReplayed(path string) (requests []traces.Request, warnings []string, err error) {
	trace, err := traces.Open(path, traces.Options{})
	if err != nil {
		return nil, nil, err
	}
	if input, output := trace.HasLengths(); !input || !output || trace.Levels() != nil {
		return nil, nil, diag.At(path, 1).Errorf(diag.BadMeasurement,
			"--replayed needs a row for each request, with its time and both lengths; give the load tool's own trace")
	}
	enough := errors.New("enough")
	err = trace.Each(func(batch []traces.Request) error {
		requests = append(requests, batch...)
		if len(requests) > 2*model.MaxPacedRequests {
			return enough
		}
		return nil
	})
	if errors.Is(err, enough) {
		err = nil
	}
	return requests, trace.Warnings, err
}
