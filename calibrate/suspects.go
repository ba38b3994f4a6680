package calibrate

import (
	"fmt"
	"math"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/model"
)

// impossible flags the points that break Little's law or the GPU's data sheet. They stay in the fit.
func (d *draft) impossible(points []model.Point) (notes diag.List) {
	for _, p := range points {
		if why := d.whyImpossible(p); why != "" {
			notes.Warnf(diag.SuspectPoint, "%s is physically impossible: %s.", p.Place, why)
		}
	}
	return shortened(notes, "more points are physically impossible")
}

func (d *draft) whyImpossible(p model.Point) string {
	var most float64                          // tokens a second
	if p.Requests == 0 || p.Requests >= 100 { // fewer may by chance come faster than their rate
		most = p.Rate * p.Output
	}
	if latency := p.EndToEndMS(p.Output); p.Concurrency > 0 && latency > 0 {
		most = float64(p.Concurrency) * p.Output / latency * 1000
	}
	leastTokenMS := d.deployment.LeastStepMS() / d.Provenance.Speculation.MeanLength()
	switch prefillMS := (p.Input - p.Prefix) * d.deployment.LeastPrefillMS(); {
	case most > 0 && p.TokensPerSecond > throughputFactor*most:
		return fmt.Sprintf("its load and latencies allow %s tokens a second, and it claims %s",
			units.Number(most), units.Number(p.TokensPerSecond))
	case d.hasRoofline() && p.TPOTMS+p.TokensPerSecond > 0 && stepMS(p) < leastTokenMS:
		return fmt.Sprintf("it has a token every %s ms, "+
			"and without speculative decoding the weights take %s ms to read",
			units.Number(stepMS(p)), units.Number(d.deployment.LeastStepMS()))
	case d.hasRoofline() && p.TTFTMS > 0 && p.TTFTMS < prefillMS:
		return fmt.Sprintf("its TTFT is %s ms, and unless its prompts were cached they take %s ms to compute",
			units.Number(p.TTFTMS), units.Number(prefillMS))
	}
	return ""
}

// unreliable flags a profile that typically misses unseen points by more than a plan allows an assumed one.
// TTFT alone counts only for a probe, since imported TTFTs often reflect how their load tool started its clients.
func unreliable(e model.Errors, probed bool) (notes diag.List) {
	const tolerated = 0.25
	switch worst := max(e.TPOT.Median, e.Throughput.Median); {
	case worst > tolerated:
		notes.Warnf(diag.UnreliableProfile, "Do not size a fleet with this profile: its speed is typically %.0f%% off "+
			"on points that the fit did not see. Measure more loads, for longer, on a machine that does nothing else.",
			100*worst)
	case probed && e.TTFT.Median > tolerated:
		notes.Warnf(diag.UnreliableProfile, "Its TTFT is typically %.0f%% off on points that the fit did not see. "+
			"If your TTFT limit is tight, probe at your own lengths with --trace, and check it with validate --url.",
			100*e.TTFT.Median)
	}
	return notes
}

func alike(a, b float64) bool { return math.Abs(a-b) <= 0.05*max(a, b) }

// contradictions flags each point that is much slower than one with no less work. Both stay in the fit.
func contradictions(points []model.Point) (notes diag.List) {
	for _, slow := range points {
		for _, fast := range points {
			if metric, slowMS, fastMS := contradiction(slow, fast); metric != "" {
				notes.Warnf(diag.SuspectPoint, "%s contradicts %s: its %s is %s ms against %s, with no more work.",
					slow.Place, fast.Place, metric, units.Number(slowMS), units.Number(fastMS))
				break
			}
		}
	}
	return shortened(notes, "more points contradict another")
}

func contradiction(slow, fast model.Point) (metric string, slowMS, fastMS float64) {
	if !alike(slow.Input, fast.Input) || slow.Prefix != fast.Prefix || fast.Concurrency < slow.Concurrency ||
		fast.Rate < slow.Rate || (fast.Rate > 0) != (slow.Rate > 0) || fast.Pace != slow.Pace {
		return "", 0, 0
	}
	same, shorter := alike(slow.Output, fast.Output), slow.Output < fast.Output
	switch {
	case same && fast.TPOTMS > 0 && slow.TPOTMS > 1.2*fast.TPOTMS:
		return "TPOT", slow.TPOTMS, fast.TPOTMS
	case fast.TTFTMS > 0 && (same && slow.TTFTMS > 1.5*fast.TTFTMS || shorter && slow.TTFTMS > ttftFactor*fast.TTFTMS):
		return "TTFT", slow.TTFTMS, fast.TTFTMS
	}
	return "", 0, 0
}

// The ratios beyond which a metric is too far off for noise. They are judgements, and TTFT is the noisiest.
const tpotFactor, ttftFactor, throughputFactor = 1.25, 2.5, 1.3

// misfits flags the points that the fit leaves far off.
func misfits(all []Comparison) (notes diag.List) {
	off := func(predicted, measured, factor float64) bool {
		return measured > 0 && (predicted > factor*measured || measured > factor*predicted)
	}
	for _, c := range all {
		describe := func(metric string, measured, predicted float64) {
			notes.Warnf(diag.SuspectPoint, "%s does not fit with the rest: its %s is %s, and the profile gives %s.",
				c.Place, metric, units.Number(measured), units.Number(predicted))
		}
		switch p := c.Predicted; {
		case off(p.TPOTMS, c.TPOTMS, tpotFactor):
			describe("TPOT in ms", c.TPOTMS, p.TPOTMS)
		case off(p.TTFTMS, c.TTFTMS, ttftFactor):
			describe("TTFT in ms", c.TTFTMS, p.TTFTMS)
		case off(p.TokensPerSecond, c.TokensPerSecond, throughputFactor):
			describe("throughput", c.TokensPerSecond, p.TokensPerSecond)
		}
	}
	return shortened(notes, "more points do not fit; `surgeplan validate` lists them all")
}

// shortened keeps the first few notes, and counts the rest.
func shortened(notes diag.List, more string) diag.List {
	const most = 8
	if len(notes) <= most+1 {
		return notes
	}
	return append(notes[:most], diag.Warningf(diag.SuspectPoint, "%d %s.", len(notes)-most, more))
}
