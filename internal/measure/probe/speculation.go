package probe

import (
	"context"
	"math"

	"github.com/surgeplan/surgeplan/internal/measure/benchfile"
	"github.com/surgeplan/surgeplan/internal/measure/live"
	"github.com/surgeplan/surgeplan/internal/serving"
)

// speculationOf returns the draft length and acceptance that give the same tokens a step as some drafts did.
func speculationOf(d live.Drafts) (s benchfile.Speculation, meanLength float64) {
	accepted := max(d.Accepted, 0) / d.Steps
	tokens := max(math.Round(d.Drafted/d.Steps), math.Ceil(accepted), 1)
	s.Tokens = int(min(tokens, serving.MaxDraftTokens))
	s.Acceptance = math.Round(1000*serving.AcceptanceFor(s.Tokens, 1+accepted)) / 1000
	return s, 1 + accepted
}

// noteEarlierDrafts passes on how well the server drafted for its own traffic, which the probe's text cannot show.
func (p *prober) noteEarlierDrafts(before live.Drafts) {
	const leastSteps = 10_000 // far more than the probe's first requests take
	if !usable(before) || before.Steps < leastSteps || len(p.journal.Runs) > 0 {
		return
	}
	_, length := speculationOf(before)
	p.warn("Before the probe, the server's counters showed %.2f tokens a step. If that was your real traffic, "+
		"give the engine speculation = { mean_length = %.2f }.", length, length)
}

// usable is false also for counters that are not numbers.
func usable(d live.Drafts) bool { return d.Any() && d.Steps+d.Drafted+d.Accepted < math.MaxFloat64 }

// recordSpeculation saves how well the server drafted since it had the given counts, if it drafts at all.
func (p *prober) recordSpeculation(ctx context.Context, before live.Drafts) {
	counted := p.CountedDrafts(ctx)
	// Replies come first, since they count the steps that found nothing to draft too.
	for _, drafts := range []live.Drafts{p.SeenDrafts(ctx), counted.Since(before), counted} {
		if !usable(drafts) {
			continue
		}
		s, length := speculationOf(drafts)
		p.save(benchfile.Entry{Speculation: &s})
		p.warn("The server speculates, and got %.2f tokens a step on the probe's random words. That gain is in the "+
			"profile. Real text is accepted at another rate: to plan for yours, give the engine "+
			"speculation = { mean_length = ... } with your own figure.", length)
		return
	}
}
