package calibrate

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/input/textfile"
	"github.com/surgeplan/surgeplan/internal/measure/bench"
	"github.com/surgeplan/surgeplan/internal/measure/benchfile"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/model"
)

// Fit finds the profile under which the simulator's replica, given each point's own load, best
// matches the measurements. Its provenance holds its error, on the points that are held out or else
// cross-validated, and notes that a user should read. The same measurements always give the same profile.
func Fit(ctx context.Context, m *Measurements, o Options) (*model.Profile, error) {
	if len(m.Points) == 0 {
		return nil, diag.Errorf(diag.NoMeasurements,
			"there are no benchmark results to fit; a log of each request is for `surgeplan validate`")
	}
	for _, p := range m.Points {
		if err := p.Check(); err != nil {
			return nil, diag.At(p.Place, 0).Errorf(diag.BadMeasurement, "%v", err)
		}
	}
	d, err := newProbedDraft(m, o)
	if err != nil {
		return nil, err
	}
	d.presumeCheckpoint(o)
	d.noteGaps(m.Setup)
	f := fitter{assumptions: d.assumptions(m.Limits, o), replays: &replayCache{}}
	if allProbed(m.Points) {
		// An engine starts its next step as it sends a token, so a probe's next request is too late for that step.
		// A fit that chose otherwise would put the wait down to prefill.
		f.defaults.MissedSteps = 1
	}
	if err := f.checkGiven(m.Points); err != nil {
		return nil, err
	}
	seen, unseen := split(m.Points, func(_ int, p model.Point) bool { return p.HeldOut })
	if len(seen) == 0 {
		seen, unseen = unseen, nil
	}
	best, err := f.fit(ctx, seen)
	if err != nil {
		return nil, err
	}
	d.Step, d.Limits, d.Scheduler = best.Step, best.Limits, best.Scheduler
	p := &d.Provenance
	p.Throughput = model.Imported
	p.LoadTool = best.Provenance.LoadTool
	p.Source = cmp.Or(p.Source, fileNames(m.Files))
	p.Range = rangeOf(best, m.Points)
	if p.Error, err = f.statedError(ctx, m, seen, Compare(best, unseen)); err != nil {
		return nil, err
	}
	d.noteCapacity(f.assumptions, m.Points)
	d.noteModel()
	d.noteRules(f.defaults)
	d.noteCoverage(seen)
	d.markProbed(m)
	suspects := slices.Concat(d.impossible(m.Points), contradictions(m.Points), misfits(Compare(d.Profile, m.Points)))
	doubts := unreliable(p.Error, allProbed(m.Points))
	p.Notes = slices.Concat(doubts.Messages(), m.Warnings, suspects.Messages(), d.notes.Messages())
	for _, point := range m.Points {
		p.Points = append(p.Points, roundedPoint(point))
	}
	return d.Profile, nil
}

func (d *draft) assumptions(given model.Limits, o Options) assumptions {
	a := assumptions{given: given, chunkingGiven: o.ChunkedPrefill != nil}
	a.given.MaxBatchTokens = cmp.Or(given.MaxBatchTokens, d.seenBatchTokens)
	a.defaults = shape{Limits: d.Limits, Scheduler: d.Scheduler, LoadTool: bench.DefaultTool}
	a.defaults.KVTokens = cmp.Or(given.KVTokens, d.estimatedCapacity(), unlimited)
	if d.hasRoofline() {
		a.roofline = bench.TermsOf(d.deployment.Step())
	}
	return a
}

// fitter fits some or all of one sweep's points.
type fitter struct {
	assumptions
	replays *replayCache
}

// checkGiven refuses limits under which a measured request could not have run.
func (f fitter) checkGiven(points []model.Point) error {
	for _, p := range points {
		load := bench.Resolve(p, bench.DefaultTool)
		input, output := load.Largest()
		switch at, need := diag.At(p.Place, 0), p.Input+p.Output; {
		case f.given.KVTokens > 0 && input+output > f.given.KVTokens:
			return at.Errorf(diag.BeyondLimits, "its requests hold up to %d tokens, over the KV capacity of %d; "+
				"check --kv-tokens", input+output, f.given.KVTokens)
		case f.chunkingGiven && f.defaults.NoChunkedPrefill && f.given.MaxBatchTokens > 0 &&
			input > f.given.MaxBatchTokens:
			return at.Errorf(diag.BeyondLimits, "its prompts of %d tokens cannot fit one step of %d; "+
				"check --max-batch-tokens and --chunked-prefill", input, f.given.MaxBatchTokens)
		case f.given.MaxContext > 0 && need > float64(f.given.MaxContext):
			return at.Errorf(diag.BeyondLimits, "its requests hold %.0f tokens, over the context of %d; "+
				"check --max-context", need, f.given.MaxContext)
		}
	}
	return nil
}

func (f fitter) fit(ctx context.Context, points []model.Point) (*model.Profile, error) {
	a := f.assumptions
	a.defaults.MaxContext = 0 // drawn lengths may pass it where the real ones did not
	best, err := fitPoints(ctx, points, a, f.replays)
	if err != nil {
		return nil, err
	}
	p := &model.Profile{GPUs: 1, Step: rounded(best.terms), Limits: best.Limits, Scheduler: best.Scheduler}
	p.Provenance.LoadTool = &best.LoadTool
	if f.given.KVTokens == 0 && !queuesForMemory(p, points) {
		p.Limits.KVTokens = f.unreachedCapacity(rangeOf(p, points).KVTokens)
	}
	p.Limits.MaxContext = f.given.MaxContext
	return p, p.Check()
}

// queuesForMemory reports whether a profile's KV capacity adds 5% or more to any point's TTFT.
func queuesForMemory(p *model.Profile, points []model.Point) bool {
	unbounded := *p
	unbounded.Limits.KVTokens = unlimited
	return slices.ContainsFunc(points, func(point model.Point) bool {
		return bench.Predict(p, point).TTFTMS/max(bench.Predict(&unbounded, point).TTFTMS, 1e-9) >= 1.05
	})
}

// unreachedCapacity is the estimate from memory, unless more than that was seen in use.
// Twice the estimate is a cache at 8 bits. The margins over what was held are guesses, and a note says so.
func (f fitter) unreachedCapacity(held float64) int {
	for _, estimate := range []int{f.defaults.KVTokens, 2 * f.defaults.KVTokens} {
		if estimate < unlimited && float64(estimate) >= held {
			return estimate
		}
	}
	if f.defaults.KVTokens < unlimited {
		return int(units.Round(1.5*held, 2))
	}
	return int(units.Round(max(4*held, 100_000), 2))
}

func rangeOf(p *model.Profile, points []model.Point) (r model.Range) {
	ends := func(value func(model.Point) float64) [2]float64 {
		all := valuesOf(points, value)
		return [2]float64{units.Round(all[0], 4), units.Round(all[len(all)-1], 4)}
	}
	r.Input = ends(func(p model.Point) float64 { return p.Input })
	r.Output = ends(func(p model.Point) float64 { return p.Output })
	r.Batch = ends(func(point model.Point) float64 {
		run := bench.Predict(p, point)
		r.KVTokens = max(r.KVTokens, float64(run.KVTokens))
		return float64(int(run.Batch + 0.5))
	})
	return r
}

func split(points []model.Point, heldOut func(int, model.Point) bool) (seen, unseen []model.Point) {
	for i, p := range points {
		if heldOut(i, p) {
			unseen = append(unseen, p)
		} else {
			seen = append(seen, p)
		}
	}
	return seen, unseen
}

// statedError is the error on the points that were held out, or else cross-validated. A probe has both.
func (f fitter) statedError(ctx context.Context, m *Measurements, seen []model.Point, heldOut []Comparison) (
	model.Errors, error,
) {
	if probe := benchfile.JournalOf(m); probe != nil && probe.Slowness() != nil {
		return f.probedError(ctx, seen, heldOut, probe.Slowness())
	}
	if len(heldOut) > 0 {
		return Summarize(heldOut), nil
	}
	all, err := f.predictUnseen(ctx, seen, 2)
	return Summarize(all), err
}

// predictUnseen predicts each point from a whole new fit that has not seen it:
// on the other folds, or on all the other points if there are few.
func (f fitter) predictUnseen(ctx context.Context, points []model.Point, folds int) ([]Comparison, error) {
	// Repeats of one load are held out together, since each would give the other away.
	var loads []model.Point
	loadOf := make([]int, len(points))
	for i, p := range points {
		loadOf[i] = slices.IndexFunc(loads, func(q model.Point) bool { return sameLoad(p, q) })
		if loadOf[i] < 0 {
			loadOf[i] = len(loads)
			loads = append(loads, p)
		}
	}
	const manyLoads = 12 // half of them still make a fair fit, and a fit for each would be slow
	if len(loads) < manyLoads {
		folds = len(loads)
	}
	var all []Comparison
	for fold := 0; fold < folds && folds > 1; fold++ {
		seen, unseen := split(points, func(i int, _ model.Point) bool { return loadOf[i]%folds == fold })
		p, err := f.fit(ctx, seen)
		if err != nil {
			return nil, err
		}
		all = append(all, Compare(p, unseen)...)
	}
	return all, nil
}

func sameLoad(a, b model.Point) bool {
	return a.Concurrency == b.Concurrency && alike(a.Rate, b.Rate) && a.Pace.Steady() == b.Pace.Steady() &&
		alike(a.Input, b.Input) && alike(a.Output, b.Output) && alike(a.Prefix, b.Prefix)
}

func fileNames(paths []string) string {
	const most = 3
	var names []string
	for _, path := range paths[:min(len(paths), most)] {
		names = append(names, textfile.OneLine(filepath.Base(path)))
	}
	if len(paths) > most {
		names = append(names, fmt.Sprint(len(paths)-most, " more"))
	}
	return strings.Join(names, ", ")
}

// roundedPoint is a point as a profile keeps it.
func roundedPoint(p model.Point) model.Point {
	for _, x := range []*float64{
		&p.Rate, &p.Input, &p.Output, &p.InputSD, &p.OutputSD, &p.Burstiness, &p.TTFTMS, &p.TPOTMS, &p.TokensPerSecond,
	} {
		*x = units.Round(*x, 5)
	}
	p.Prefix = min(p.Prefix, p.Input)
	p.Pace.RampFrom = min(p.Pace.RampFrom, p.Rate)
	p.Place = ""
	return p
}
