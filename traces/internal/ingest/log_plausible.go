package ingest

import (
	"math"
	"slices"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/request"
	"github.com/surgeplan/surgeplan/internal/units"
)

// This file checks that a log's rows look like requests. The thresholds are rules of thumb.

const (
	longestPrompt = 2_000_000 // tokens on average: more than nearly any model's context
	rowsJudged    = 5000
)

// rhythm is how evenly a log's first rows come.
type rhythm struct {
	rows, instants int
	tokens         float64
	steps          map[float64]int // between instants, in whole seconds
	sizes          map[int]int     // of the groups that share an instant
	lengths        map[int]bool
}

func commonest[K float64 | int](counts map[K]int) (key K, count int) {
	for k, n := range counts {
		if n > count || n == count && k < key {
			key, count = k, n
		}
	}
	return key, count
}

func (l *logRows) rhythm() (rhythm, error) {
	h := rhythm{steps: map[float64]int{}, sizes: map[int]int{}, lengths: map[int]bool{}}
	size, last := 0, 0.0
	err := l.Requests.While(func(r request.Request) bool {
		if h.rows > 0 && r.At != last {
			h.steps[units.Round(r.At-last, 9)]++
			h.sizes[size]++
			h.instants++
			size = 0
		}
		h.rows++
		h.tokens += float64(r.Input + r.Output)
		h.lengths[r.Input+r.Output] = true
		size++
		last = r.At
		return h.rows < rowsJudged
	})
	return h, err
}

// isEven reports whether most rows come at one step, give or take the delays of a program that takes samples.
func (h rhythm) isEven() bool {
	const tolerance = 0.05
	var steps []float64
	for step, count := range h.steps {
		steps = append(steps, slices.Repeat([]float64{step}, count)...)
	}
	if !slices.ContainsFunc(steps, func(step float64) bool { return math.Mod(step, units.Minute) != 0 }) {
		return true // a report that leaves out idle times
	}
	slices.Sort(steps)
	median := steps[len(steps)/2]
	steps = slices.DeleteFunc(steps, func(step float64) bool { return math.Abs(step-median) > tolerance*median })
	return h.instants > 1 && 2*len(steps) > h.instants
}

// reportingStep returns the step of rows that come as a report's do, or zero: at whole minutes, equally many each
// time unless that is an hour or more, and each with its own figures.
func (h rhythm) reportingStep() float64 {
	step, steps := commonest(h.steps)
	_, alike := commonest(h.sizes)
	fewest := 10
	if step >= units.Hour {
		fewest, alike = 3, h.instants
	}
	isEven := 2*steps > h.instants && 5*alike >= 4*h.instants
	if h.instants < fewest || !isEven || math.Mod(step, units.Minute) != 0 || 2*len(h.lengths) < h.rows {
		return 0
	}
	return step
}

// checkNotTotals spots a usage report whose columns are named as a log's are.
func (l *logRows) checkNotTotals(t *Traffic, o Options) error {
	const fix = `Add a column that counts each row's requests, and set series = "count"%s; ` +
		`if each row is one request, set series = "none"`
	if o.Series == "none" {
		return nil
	}
	h, err := l.rhythm()
	step, mean := h.reportingStep(), h.tokens/float64(h.rows)
	switch {
	case l.assumesCalls && h.instants > 0 && h.isEven():
		return diag.At(t.Name, 0).Errorf(diag.AmbiguousFile, "no usual column counts requests or tokens, and the "+
			`rows are evenly spaced; for a series name its column with column%s, or if each row is one request set `+
			`series = "none"`, flag("--column"))
	case step > 0 && mean > longestPrompt:
		return diag.At(t.Name, 0).Errorf(diag.NotRequests, "the rows are totals, and not requests: they are %s apart, "+
			"and have %s tokens on average. "+fix, units.Duration(step), units.Count(mean), flag("--series"))
	case step > 0:
		t.warn(diag.MayBeTotals, "The rows are exactly %s apart, so they may be totals, but each is read as one "+
			"request. "+fix+".", units.Duration(step), flag("--series"))
	case mean > longestPrompt:
		t.warn(diag.MayBeTotals, "The rows have %s tokens on average, so they may be totals, but each is read as one "+
			"request. "+fix+".", units.Count(mean), flag("--series"))
	}
	return err
}
