package simcore_test

import (
	"slices"
	"testing"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/serving"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/simcore/exact"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/model"
	"github.com/surgeplan/surgeplan/traces"
)

// roundCosts takes 10 ms a step and 0.1 ms a prompt token, for one request at a time.
func roundCosts() *model.Profile {
	p := oneSlot()
	p.Step = model.Step{BaseMS: 10, PerPrefillTokenMS: 0.1}
	p.Limits.MaxBatchTokens, p.Limits.KVTokens = 8192, 2000
	p.Scheduler.NoPrefixCache = false
	return p
}

// cycledPrompts is prompts of 1,000 tokens that come back only after roundCosts has dropped them.
func cycledPrompts() (sample []traces.Request) {
	for i := range 400 {
		blocks := []traces.Block{{Key: uint64(1 + i%10), Tokens: 1000}}
		sample = append(sample, traces.Request{Input: 1000, Output: 11, Blocks: blocks})
	}
	return sample
}

var (
	twoSeconds = stats.SLO{TTFT: 2, TPOT: 1, Attainment: 0.9}
	hostMemory = serving.Offload{KVTokens: 1e6, Link: serving.Link{TokensPerSecond: 20_000}}
)

func TestALoneRequestWaitsForNoEarlierLoad(t *testing.T) {
	service := exact.Service{Rate: 1, Features: serving.Features{Offload: hostMemory}}
	c := testkit.Must(exact.MeasureSustained(roundCosts(), cycledPrompts(), twoSeconds, service, 1))
	testkit.Near(t, "a load of 50 ms and a step", c.AloneTTFT, 0.06, 0.01)
	if c.Alone.Missed > 0 || c.RequestRate == 0 {
		t.Errorf("%d miss alone, and the sustained rate is %v", c.Alone.Missed, c.RequestRate)
	}
}

func saturatedDecodeRate(f serving.Features, sample []traces.Request) float64 {
	split := simcore.Split{Prefill: simcore.Config{Profile: roundCosts()}}
	split.Handoff.Protocol = serving.Pull
	c := testkit.Must(exact.MeasureSplit(roundCosts(), split, sample, twoSeconds, exact.Service{Rate: 1, Features: f}, 1))
	return c.Pools[1].SaturatedRate
}

func TestADecodePoolsRateHasTheCostsOfItsOwnJob(t *testing.T) {
	// After the first token's step, 10 steps each check 50 drafts at the 0.1 ms of a prompt token.
	drafts := serving.Features{Speculation: serving.Speculation{Tokens: 50, Acceptance: 1}}
	long := slices.Repeat([]traces.Request{{Input: 10, Output: 1 + 10*51}}, 400)
	testkit.Near(t, "with speculation", saturatedDecodeRate(drafts, long), 1/(0.01+10*0.015), 0.01)

	slow := serving.Features{Offload: hostMemory}
	slow.Offload.TokensPerSecond = 2000
	testkit.Near(t, "with offload", saturatedDecodeRate(slow, cycledPrompts()), 1/0.11, 0.01)
}
