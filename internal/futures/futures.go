// Package futures draws plausible next periods from a workload's history. It knows nothing of engines or strategies.
//
// A future is a week of the history, or all of it if that is shorter, with its level shifted, its largest surges
// resized and moved, and its bursts and its chance drawn anew. Its requests are the history's, in their order.
// The constants were chosen on all the public series together, with the walk-forward benchmark of docs/futures.md.
package futures

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/surgeplan/surgeplan/internal/bursts"
	"github.com/surgeplan/surgeplan/internal/units"
)

// Step is the seconds in which a future's requests are counted.
const Step = 15

const (
	daySteps  = int(units.Day / Step)
	weekSteps = 7 * daySteps
	// recentDays is how far back a future's week may start, before the history's last.
	recentDays = 49
)

// History is what futures are drawn from. Call Prepare once it is filled in.
type History struct {
	Span     float64
	Seed     uint64
	Requests bursts.Log
	Counts   []float32 // of Requests, in each Step

	// Rows is the requests that a series expects in each Step, and RowSeconds the length of its rows.
	// They are zero for a log.
	Rows       []float64
	RowSeconds float64
	// Generate is set for traffic that was described and not recorded. It returns Rows under another seed.
	Generate func(seed uint64) ([]float64, error)

	Bursts     bursts.Spectrum // within a row, or for a log within a Step
	Guess      *bursts.Guess   // that Bursts came from, if they are not known
	Burstiness float64         // the coefficient of variation of the gaps between arrivals

	// Dated says that something is set for a certain time, so a future covers the whole span.
	Dated bool
	// KeepSurges says that the largest surges were stated, and so are not drawn again.
	KeepSurges bool
	// LevelSpread is the standard deviation of the logarithm of a future's level.
	// Prepare measures it if it is negative.
	LevelSpread float64

	// Classes, if set, is the history of each class of the requests, with the same Span and Dated.
	// Futures are then drawn from these, and of the fields above only Span, Seed, Counts and Dated count.
	Classes []*History

	whole *Future
	drawn sync.Map  // futures by number, since every engine and strategy meets the same ones
	rates []float64 // the requests that each Step would have without chance
}

// Prepare takes the chance out of the history, and measures how its level moves.
func (h *History) Prepare() {
	h.whole = &Future{
		Span: h.Span, Counts: h.Counts, Seed: h.Seed, Peak: peakOf(h.Counts), history: h, bursts: h.Bursts,
	}
	for _, own := range h.Classes {
		own.Prepare()
		h.whole.Classes = append(h.whole.Classes, own.whole)
	}
	h.rates = h.Rows
	if h.Generate != nil {
		h.LevelSpread = max(h.LevelSpread, 0) // a description says what the level is
		return
	}
	if h.Rows == nil {
		h.rates = withoutChance(widened(h.Counts))
	}
	if h.LevelSpread < 0 {
		h.LevelSpread = levelSpread(h.rates)
	}
}

func widened(counts []float32) []float64 {
	wide := make([]float64, len(counts))
	for i, count := range counts {
		wide[i] = float64(count)
	}
	return wide
}

// Future is one plausible period.
type Future struct {
	From   float64 // where in the history its calendar and its requests start
	Span   float64
	Counts []float32 // the requests of each Step
	Peak   float64   // the most requests of any five minutes
	Seed   uint64    // of whatever else is left to chance
	// Speed and ColdStart are standard normal draws, for how far those of an engine are from its profile.
	Speed, ColdStart float64
	Classes          []*Future // the part of each, if the history has classes

	history *History
	bursts  bursts.Spectrum
}

// steps is the length of a future.
func (h *History) steps() int {
	if h.Dated {
		return len(h.Counts)
	}
	return min(len(h.Counts), weekSteps)
}

// period returns a future that ends some days before the history does, with the history's own counts.
func (h *History) period(daysBack int) *Future {
	from := len(h.Counts) - h.steps() - daysBack*daySteps
	start := float64(from) * Step
	f := &Future{
		From: start, Span: min(h.Span-start, float64(h.steps())*Step), Counts: h.Counts[from : from+h.steps()],
		Seed: h.Seed, history: h, bursts: h.Bursts,
	}
	for _, own := range h.Classes {
		f.Classes = append(f.Classes, own.period(daysBack))
	}
	return f
}

// Latest is the end of the history as it was, in the form of a future.
func (h *History) Latest() *Future { return h.period(0) }

// Whole is all of the history as it was, likewise.
func (h *History) Whole() *Future { return h.whole }

// Draw returns the future of some number. It is safe for concurrent use.
func (h *History) Draw(number int) (*Future, error) {
	draw := func() (*Future, error) { return h.draw(number) }
	if h.steps() > weekSteps {
		return draw() // it is too large to keep
	}
	once, _ := h.drawn.LoadOrStore(number, sync.OnceValues(draw))
	return once.(func() (*Future, error))()
}

func (h *History) draw(number int) (*Future, error) {
	random := rand.New(rand.NewPCG(h.Seed, uint64(number)))
	spareDays := min((len(h.Counts)-h.steps())/daySteps, recentDays)
	f := h.period(random.IntN(spareDays + 1))
	f.Seed = random.Uint64() >> 11 // as wide as a scenario's
	luck := luckOf(h.Seed, number)
	f.Speed = distuv.UnitNormal.Quantile(luck.speed)
	f.ColdStart = random.NormFloat64()
	if f.Classes != nil {
		return f, f.drawClasses(luck, random)
	}
	return f, f.drawCounts(luck, random)
}

// drawCounts replaces the history's own counts and bursts.
func (f *Future) drawCounts(luck luck, random *rand.Rand) error {
	const guessSpread = 0.15 // of the range of real logs
	h := f.history
	if h.Guess != nil {
		guess := *h.Guess
		guess.Place += guessSpread * random.NormFloat64()
		f.bursts = guess.Spectrum()
	}
	rates, err := h.ratesOf(f, luck, random)
	if err != nil {
		return err
	}
	addBursts(rates, &f.bursts, h.RowSeconds, random)
	f.Counts = drawCounts(rates, h.Burstiness, random)
	f.Peak = peakOf(f.Counts)
	return nil
}

func (h *History) ratesOf(f *Future, luck luck, random *rand.Rand) ([]float64, error) {
	from, level := int(f.From/Step), math.Exp(h.LevelSpread*distuv.UnitNormal.Quantile(luck.level))
	if h.Generate != nil {
		rates, err := h.Generate(f.Seed)
		if err != nil {
			return nil, err
		}
		return scaled(rates[from:from+h.steps()], level), nil
	}
	past := h.rates[from : from+h.steps()]
	rates := scaled(past, level*h.growthSince(past))
	if !h.KeepSurges {
		redrawSurges(rates, luck.surge, random)
	}
	return rates, nil
}

func scaled(rates []float64, factor float64) []float64 {
	all := make([]float64, len(rates))
	for i, rate := range rates {
		all[i] = rate * factor
	}
	return all
}

func peakOf(counts []float32) float64 { return slices.Max(binned(widened(counts))) }

// Around returns the hour from a time and the one after, with the two before to lead up to them.
// It also returns their share of the requests. The future must have no classes.
func (f *Future) Around(at float64) (part *Future, share float64) {
	const hourSteps = int(units.Hour / Step)
	hour := int(at/Step) / hourSteps
	from, to := max(0, hour-2)*hourSteps, min(len(f.Counts), (hour+2)*hourSteps)
	part = new(*f)
	part.From += float64(from) * Step
	part.Span = min(f.Span, float64(to)*Step) - float64(from)*Step
	part.Counts = f.Counts[from:to]
	return part, floats.Sum(widened(part.Counts)) / max(1, floats.Sum(widened(f.Counts)))
}
