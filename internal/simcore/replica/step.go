package replica

import (
	"math"

	"github.com/surgeplan/surgeplan/model"
)

// stepCost is a model.Step in seconds.
type stepCost struct {
	base, perSequence, perRoot, perKV      float64
	perPrefill, perContext, perPrefillStep float64
	perRequest, perRequestToken            float64
	curveMS                                *model.BatchCurve // nil when it is all zeros
}

func newStepCost(s *model.Step) stepCost {
	c := stepCost{
		base: s.BaseMS / 1e3, perSequence: s.PerSequenceMS / 1e3, perRoot: s.PerSqrtSequenceMS / 1e3,
		perKV: s.PerKVTokenMS / 1e3, perPrefill: s.PerPrefillTokenMS / 1e3,
		perContext: s.PerPrefillContextMS / 1e3, perPrefillStep: s.PerPrefillStepMS / 1e3,
		perRequest: s.PerRequestMS / 1e3, perRequestToken: s.PerRequestTokenMS / 1e3,
	}
	if s.BatchCurveMS != (model.BatchCurve{}) {
		c.curveMS = &s.BatchCurveMS
	}
	return c
}

func (c *stepCost) decode(batch, context int) float64 {
	seconds := c.base + c.perSequence*float64(batch) + c.perKV*float64(context)
	if c.perRoot > 0 {
		seconds += c.perRoot * math.Sqrt(float64(batch))
	}
	if c.curveMS != nil {
		seconds += c.curveMS.At(batch) * 1e-3
	}
	return seconds
}

// withPrefill returns the time of a step, given that of its decoding.
func (c *stepCost) withPrefill(decode float64, work *prefill) float64 {
	if work.tokens == 0 {
		return decode
	}
	return decode + c.perPrefillStep + c.perPrefill*float64(work.tokens) + c.perContext*work.context
}

// prefill is the prompt work of one step.
type prefill struct {
	tokens  int
	context float64 // summed over those tokens: the tokens before each in its prompt

	// A prompt that came from another replica has only its last token computed, which costs what a decode does.
	received, receivedContext int
}

func (p *prefill) empty() bool { return p.tokens+p.received == 0 }

func (p *prefill) add(from, tokens int) {
	p.tokens += tokens
	p.context += float64(tokens) * (float64(from) + float64(tokens-1)/2)
}

// decodeRun is steps of one batch. Each adds a token to every sequence, so their times are an arithmetic series.
type decodeRun struct {
	steps, batch, context int
	start, first, rise    float64
	prefill               prefill // if it has any, the run is one step
	drafts                *drafts // nil without speculation
}

func (d *decodeRun) end(steps int) float64 {
	n := float64(steps)
	return d.start + n*(d.first+d.rise*(n-1)/2)
}

// stepsUntil returns how many steps reach the first boundary from a time on, and the time of that boundary.
func (d *decodeRun) stepsUntil(at float64) (steps int, boundary float64) {
	at -= Epsilon
	if d.drafts != nil {
		return d.drafts.stepsUntil(d, at)
	}
	wait, b := at-d.start, d.first-d.rise/2
	if wait <= 0 {
		steps = min(d.steps, 1)
		return steps, d.end(steps)
	}
	// The loops correct this guess. Where steps hardly lengthen it is within one, without a slow square root.
	guess := wait / b
	if d.rise*guess*guess > b {
		guess = 2 * wait / (b + math.Sqrt(b*b+2*d.rise*wait)) // the quadratic's root
	}
	steps = min(d.steps, 1+int(guess))
	for steps > 1 && d.end(steps-1) >= at {
		steps--
	}
	for boundary = d.end(steps); steps < d.steps && boundary < at; boundary = d.end(steps) {
		steps++
	}
	return steps, boundary
}

// stepsBefore returns how many steps have ended before a time.
func (d *decodeRun) stepsBefore(at float64) int {
	steps, _ := d.stepsUntil(at)
	return steps - 1
}
