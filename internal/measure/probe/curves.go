package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/surgeplan/surgeplan/internal/measure/benchfile"
	"github.com/surgeplan/surgeplan/internal/units"
)

// A budget is cut into this many slices, a point taking one or more.
// Each stage should end by its share of the budget. The shares were chosen by trial.
const (
	slicesInBudget = 30
	chunksEnd      = 0.15
	shortEnds      = 0.36
	longEnds       = 0.58
	usualShare     = 0.1 // which the long prompts give up to the traffic's usual ones
	refineEnds     = 0.8
	closedEnds     = refineEnds + 0.05 // a load that has begun may run a little over

	// kneeGain is the least that twice the clients must add to throughput for the search to go on.
	kneeGain    = 1.1
	leastPoints = 4
)

// timeAt returns when a share of the budget will have been spent.
func (p *prober) timeAt(share float64) time.Time {
	return p.deadline.Add(-units.ToDuration((1 - share) * p.Budget.Seconds()))
}

func (p *prober) fitted() []benchfile.Run {
	return slices.DeleteFunc(slices.Clone(p.journal.Runs), func(r benchfile.Run) bool {
		return r.Workload != "" || r.Rate > 0
	})
}

func (p *prober) measureCurves(ctx context.Context) error {
	p.deadline = time.Now().Add(p.Budget)
	p.slice = p.Budget / slicesInBudget
	if err := p.prepare(ctx); err != nil {
		return err
	}
	draftsBefore := p.CountedDrafts(ctx)
	p.noteEarlierDrafts(draftsBefore)
	spent := time.Duration(0)
	for _, r := range p.journal.Runs {
		if r.Workload == "" {
			spent += units.ToDuration(r.Seconds)
		}
	}
	p.deadline = p.deadline.Add(-min(spent, p.Budget*7/10))
	p.check(ctx)
	p.findBatchTokens(ctx, p.timeAt(chunksEnd))
	s := p.journal.Server
	knee := p.findKnee(ctx, s.ShortInput, 2, p.timeAt(shortEnds))
	longShare := longEnds
	if s.UsualInput > 0 {
		longShare -= usualShare
	}
	longKnee := p.findKnee(ctx, s.LongInput, 4, p.timeAt(longShare))
	p.measurePrefixes(ctx)
	p.measureOutputs(ctx, knee, longKnee)
	p.refine(ctx, knee, longKnee)
	p.check(ctx)
	p.holdOut(ctx, min(knee, 2*longKnee))
	if ctx.Err() == nil {
		p.warnOfDrift()
		p.recordSpeculation(ctx, draftsBefore)
	}

	if p.maxClients < p.Concurrency && p.maxClients > 0 {
		p.warn("The server refused more than %s, so the probe went no higher.",
			units.Plural(p.maxClients, "client"))
	}
	failures := p.warnOfFailures()
	if n := len(p.fitted()); n < leastPoints && ctx.Err() == nil {
		return errors.Join(fmt.Errorf("too little good data for a profile: %s, of the %d needed; "+
			"raise --budget, or fix the server's errors", units.Plural(n, "point"), leastPoints), failures, p.err)
	}
	return cmp.Or(p.err, ctx.Err())
}

// prepare connects to the server, and chooses lengths that suit its speed and the budget.
func (p *prober) prepare(parent context.Context) error {
	ctx, cancel := context.WithDeadline(parent, p.deadline)
	defer cancel()
	warm, otherTraffic, err := p.connect(ctx, p.Setup.Engine)
	if err == nil {
		err = p.identifyReplica(ctx)
		if err == nil && p.journal.Server.Output == 0 {
			err = p.chooseLengths(ctx, warm)
		}
	}
	if err != nil && ctx.Err() != nil && parent.Err() == nil {
		return errors.Join(errors.New("too little good data for a profile: the budget ran out on the first requests; "+
			"raise --budget, or fix the server's errors"), p.failureReport())
	}
	if err != nil {
		return err
	}
	s := p.journal.Server
	engine := strings.TrimSpace(cmp.Or(s.Engine, "an unknown engine") + " " + s.EngineVersion)
	api := "completions"
	if p.Chat {
		api = "chat"
	}
	p.Say("Probing %s with %s, over %s", engine, s.Model, api)
	if otherTraffic {
		p.warn(trafficWarning)
	}
	if !p.ForcesLength {
		p.warn("The server cannot be made to give an output of a set length, so its real lengths are used.")
	}
	return p.err
}

// findKnee multiplies the clients until throughput stops rising, and returns the most that still gained.
func (p *prober) findKnee(ctx context.Context, input, factor int, until time.Time) (knee int) {
	var before, last benchfile.Run
	knee = 1
	for clients, failures := 1, 0; last.Concurrency < p.maxClients && failures < 2; clients *= factor {
		l, load := p.unique(min(clients, p.maxClients), input, p.journal.Server.Output)
		overruns := time.Now().Add(nextTakes(before, last, load.clients)).After(until)
		if _, done := p.journal.find(l.name); !done && clients > factor && overruns {
			p.warn("The budget ran out before the knee was found; raise --budget.")
			break
		}
		run, ok := p.closed(ctx, l, load, p.timeAt(refineEnds))
		if !ok {
			failures++
			continue
		}
		// A batch of two says little, so the search goes on to four, or as far as a small server's slots.
		slots := p.journal.Server.MaxSequences
		if run.TokensPerSecond >= kneeGain*last.TokensPerSecond {
			knee = run.Concurrency
		} else if run.Concurrency >= 4 && (slots > 16 || run.Concurrency >= slots) {
			return knee
		}
		if slots > 0 && run.Concurrency >= max(slots, 4) {
			return min(knee, slots) // more clients would only wait
		}
		before, last = last, run
		if factor > 2 && clients >= 4 {
			factor = 2
		}
	}
	if knee >= p.Concurrency {
		p.warn("Throughput was still rising at the cap of %s; raise --max-concurrency to find the knee.",
			units.Plural(knee, "client"))
	}
	return knee
}

// nextTakes is how long a load of more clients will take, if latency goes on growing as it did between two others.
func nextTakes(before, last benchfile.Run, clients int) time.Duration {
	latency := func(r benchfile.Run) float64 { return r.Point().EndToEndMS(r.Output) / 1000 }
	if latency(before) == 0 || last.Concurrency <= before.Concurrency {
		return units.ToDuration(last.Seconds)
	}
	power := math.Log(latency(last)/latency(before)) / math.Log(float64(last.Concurrency)/float64(before.Concurrency))
	growth := math.Pow(float64(clients)/float64(last.Concurrency), min(power, 1))
	return units.ToDuration(max(last.Seconds, leastRounds*latency(last)*growth))
}

// measureOutputs takes the traffic's usual request in a batch, and then long outputs.
// With outputs of one length, what decoding costs could be put down to the prefill between.
func (p *prober) measureOutputs(ctx context.Context, knee, longKnee int) {
	s := p.journal.Server
	half := func(clients int) int { return max(1, min(clients/2, p.maxClients)) }
	if s.UsualInput > 0 || s.UsualOutput > 0 {
		l, load := p.unique(half(min(knee, 2*longKnee)), middleInput(s), usualOutput(s))
		p.closed(ctx, l, load, p.timeAt(closedEnds))
	}
	output := min(max(3*s.Output, p.Lengths.Output.High), mostOutput(s, s.ShortInput))
	l, load := p.unique(half(knee), s.ShortInput, output)
	p.closed(ctx, l, load, p.timeAt(closedEnds))
}

// measurePrefixes is brief, since a hit shows in one client's TTFT. The long prompts' knee began with no prefix.
func (p *prober) measurePrefixes(ctx context.Context) {
	s := p.journal.Server
	output := min(s.Output, benchfile.CheckOutput)
	l, _ := p.unique(1, s.LongInput, output)
	for _, percent := range []int{100, 50, 25, 75} {
		prefix := float64(s.LongInput*percent) / 100
		load := p.sharing(p.Words(rand.Uint64(), prefix-p.Overhead()), 1, s.LongInput, output)
		load.brief = true
		deadline := p.timeAt(closedEnds)
		if len(p.fitted()) < leastPoints {
			deadline = p.deadline // a profile matters more than its open loops
		}
		shared := label{name: fmt.Sprintf("%s, %d%% shared", l.name, percent), prefix: prefix}
		run, ok := p.closed(ctx, shared, load, deadline)
		switch {
		case !ok:
			p.warn("Some shares of a prefix were not measured; raise --budget.")
		case percent == 100 && run.Cached == nil:
			p.warn("The server does not report cached tokens, so prefix hits are judged by TTFT alone.")
		case run.Cached != nil && *run.Cached < 0.75*prefix-32:
			p.warn("With %d%% shared, the server reported %s cached tokens of the %s expected.",
				percent, units.Count(*run.Cached), units.Count(prefix))
		}
	}
}
