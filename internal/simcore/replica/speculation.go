package replica

import (
	"math"
	"math/rand/v2"
	"sort"
	"sync"

	"github.com/surgeplan/surgeplan/internal/serving"
)

// period is the steps after which yields repeat. It is many times a request's, so that requests see the true spread.
const period = 1 << 13

// yields is the tokens that each speculating step gives, from 1 to one more than the draft. Each number has its exact
// share of a period, in a fixed random order. All the requests of a step gain the same, which keeps a run in closed
// form. Each request still takes a number of steps with the right distribution.
type yields struct {
	tokens []int    // by step: those of all the steps before it
	sums   []int    // by step: the sum of tokens over the steps before it
	steps  []uint16 // by count of tokens: the fewest steps that give as many
}

// knownYields holds a *yields for each draft length and acceptance, since a replay starts many replicas.
var knownYields sync.Map

func yieldsOf(s serving.Speculation) *yields {
	s.Draft = 0
	y, known := knownYields.Load(s)
	if !known {
		y, _ = knownYields.LoadOrStore(s, newYields(s))
	}
	return y.(*yields)
}

// drawYields returns the tokens of each step of a period.
func drawYields(s serving.Speculation) []int {
	each := make([]int, period)
	chance := 1.0 // that a step gives at least one more token
	for range s.Tokens + 1 {
		for i := range int(math.Round(chance * period)) {
			each[i]++
		}
		chance *= s.Acceptance
	}
	const stream = 0xd4af7
	rand.New(rand.NewPCG(1, stream)).Shuffle(period, func(i, j int) { each[i], each[j] = each[j], each[i] })
	return each
}

func newYields(s serving.Speculation) *yields {
	y := &yields{tokens: make([]int, period+1), sums: make([]int, period+1), steps: []uint16{0}}
	for i, tokens := range drawYields(s) {
		y.tokens[i+1] = y.tokens[i] + tokens
		y.sums[i+1] = y.sums[i] + y.tokens[i]
		for range tokens {
			y.steps = append(y.steps, uint16(i+1))
		}
	}
	return y
}

// tokensBefore is tokens, over any number of periods.
func (y *yields) tokensBefore(step int) int {
	return step/period*y.tokens[period] + y.tokens[step%period]
}

// sumBefore is sums, over any number of periods.
func (y *yields) sumBefore(step int) int {
	periods, rest := step/period, step%period
	whole := periods*y.sums[period] + periods*(periods-1)/2*period*y.tokens[period]
	return whole + y.sums[rest] + rest*periods*y.tokens[period]
}

// drafts is a replica's place in the yields.
type drafts struct {
	*yields
	step int // the first of the current run
}

// gained returns the tokens of the next steps.
func (d *drafts) gained(steps int) int { return d.tokensBefore(d.step+steps) - d.tokens[d.step] }

// stepsFor returns the fewest steps that give some tokens.
func (d *drafts) stepsFor(tokens int) int {
	tokens += d.tokens[d.step]
	all := d.tokens[period]
	return tokens/all*period + int(d.steps[tokens%all]) - d.step
}

// end is decodeRun.end, for steps that lengthen by the tokens that the steps before them gave.
func (d *drafts) end(run *decodeRun, steps int) float64 {
	grown := d.sumBefore(d.step+steps) - d.sums[d.step] - steps*d.tokens[d.step]
	return run.start + float64(steps)*run.first + float64(grown)*run.rise
}

// stepsUntil is decodeRun.stepsUntil, likewise.
func (d *drafts) stepsUntil(run *decodeRun, at float64) (steps int, boundary float64) {
	steps = 1 + sort.Search(run.steps-1, func(i int) bool { return d.end(run, i+1) >= at })
	return steps, d.end(run, steps)
}

// speculation returns what drafting and verifying add to a step. The weights and the KV cache are still read once.
// A drafted token costs what another sequence would, but no less than the arithmetic of a prompt token: a profile's
// cost for a sequence can be lower only while that arithmetic hides behind reading the weights.
func (c *stepCost) speculation(batch int, s serving.Speculation) float64 {
	drafted := batch * s.Tokens
	least := max(c.perPrefill, s.LeastCheck) * float64(drafted)
	verify := max(c.decode(batch+drafted, 0)-c.decode(batch, 0), least)
	return verify + float64(s.Tokens)*s.Draft
}

// finishDrafts ends a run of speculating steps, and returns the tokens that each of its requests gained.
func (r *Replica) finishDrafts() (each int) {
	d, run := r.drafts, &r.run
	r.cache.Trim(r.capacity - r.Held()) // memory is fullest before the last step's rejected drafts are freed
	each = d.gained(run.steps)
	d.step = (d.step + run.steps) % period
	r.counts.Drafts += int64(run.steps * run.batch)
	r.counts.DraftTokens += int64(each * run.batch)
	return each
}

// discardDrafts takes back the tokens that a step accepted beyond the end of a request's output.
func (r *Replica) discardDrafts(tokens int) {
	r.context -= tokens
	r.emitted -= int64(tokens)
	r.counts.DraftTokens -= int64(tokens)
	if r.grows() {
		r.used -= tokens
	}
}
