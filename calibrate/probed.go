package calibrate

import (
	"cmp"
	"slices"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/measure/benchfile"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/model"
)

// newProbedDraft is newDraft with whatever a probe found besides its points.
func newProbedDraft(m *Measurements, o Options) (*draft, error) {
	probe := benchfile.JournalOf(m)
	if probe == nil {
		return newDraft(m.Setup, o)
	}
	starts := probe.Starts
	timed := o.ColdStart == nil && len(starts) > 0
	if timed {
		o.ColdStart = chosenStart(starts, o.CachedStart)
	}
	o.Source = cmp.Or(o.Source, "surgeplan calibrate")
	d, err := newDraft(m.Setup, o)
	if err != nil {
		return nil, err
	}
	if timed {
		d.Provenance.ColdStart = model.Probed
		for _, s := range starts {
			d.Provenance.Starts = append(d.Provenance.Starts, s.Total())
		}
	}
	mayChunk := o.ChunkedPrefill == nil || *o.ChunkedPrefill
	if seen := probe.Server.SeenBatchTokens; seen > 0 && m.Limits.MaxBatchTokens == 0 && mayChunk {
		d.seenBatchTokens = seen
		d.Limits.MaxBatchTokens = seen
		d.Scheduler.NoChunkedPrefill = false
		d.notes.Warnf(diag.SchedulerRules, "A long prompt was seen to be prefilled in chunks, so max_batch_tokens "+
			"is %d, to the nearest power of two%s.", seen, d.advice("; pass --max-batch-tokens if you know it"))
	}
	if probe.ShowsNoCache() {
		d.Scheduler.NoPrefixCache = true
		d.notes.Warnf(diag.SchedulerRules, "Shared prefixes were not hit, so the profile has no prefix cache.")
	}
	return d, nil
}

func chosenStart(starts []benchfile.Start, cached bool) *model.ColdStart {
	chosen := starts[0]
	if later := slices.Clone(starts[1:]); cached && len(later) > 0 {
		slices.SortFunc(later, func(a, b benchfile.Start) int { return cmp.Compare(a.Total(), b.Total()) })
		chosen = later[len(later)/2]
	}
	return new(chosen.ColdStart())
}

func allProbed(points []model.Point) bool {
	return !slices.ContainsFunc(points, func(p model.Point) bool { return !p.Probed })
}

func (d *draft) markProbed(m *Measurements) {
	probe := benchfile.JournalOf(m)
	if probe == nil {
		return
	}
	if allProbed(m.Points) {
		d.Provenance.Throughput = model.Probed
	}
	if d.Provenance.KVCapacity == model.Imported && m.Limits.KVTokens == probe.Server.KVTokens {
		d.Provenance.KVCapacity = model.Probed
		if origin := probe.Server.KVOrigin; origin == model.Imported || origin == model.Assumed {
			d.Provenance.KVCapacity = origin
		}
	}
	d.Provenance.Speculation, d.Constrained = probe.Speculation, probe.Constrained
	d.Provenance.Drift = units.Round(probe.Drift(), 3)
	var jitters []float64
	for _, r := range probe.Runs {
		if r.Jitter > 0 {
			jitters = append(jitters, r.Jitter)
		}
	}
	slices.Sort(jitters)
	// With speculation tokens come in bursts, so the usual gap between chunks is next to nothing.
	if len(jitters) > 0 && probe.Speculation.Tokens == 0 {
		d.Provenance.Jitter = units.Round(jitters[len(jitters)/2], 3)
	}
}
