package exact

import (
	"math"
	"slices"

	"github.com/surgeplan/surgeplan/internal/request"
	"github.com/surgeplan/surgeplan/internal/serving"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/simcore/replica"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/model"
)

// MeasureSplit is MeasureSustained for a split deployment, whose prefill pool is s.Split.
//
// How requests fare alone is replayed through both pools. Each pool's rate is that of a replica which does only its own
// part of the work, in what the other leaves of the TTFT limit. The rates of the whole are for a decode replica's worth
// of GPUs, in a fleet whose pools are in just the right ratio.
func MeasureSplit(
	decode *model.Profile, split simcore.Split, sample []request.Request, slo stats.SLO, s Service, seed uint64,
) (c stats.Capacity, err error) {
	m := splitBench{decode: decode, Split: split, sample: sample, slo: slo, service: s, seed: seed}
	m.sortOut()
	var pools [2]stats.Capacity
	if pools[0], err = m.prefillCapacity(); err != nil {
		return c, err
	}
	if pools[1], err = m.decodeCapacity(); err != nil {
		return c, err
	}
	c = m.alone()
	for i, class := range s.Classes {
		own := m
		own.slo, own.service.Timeout, own.service.Classes = class.SLO, class.Timeout, nil
		own.sample = slices.DeleteFunc(slices.Clone(sample), func(r request.Request) bool { return int(r.Class) != i })
		c.Classes = append(c.Classes, own.alone())
	}
	if c.Alone.Attainment() < leastServed*slo.Attainment {
		pools = [2]stats.Capacity{}
	}
	for i := range pools {
		pools[i].Classes = c.Classes
		pools[i].Alone, pools[i].AloneTTFT, pools[i].AloneTPOT = c.Alone, c.AloneTTFT, c.AloneTPOT
	}
	weight := float64(split.Prefill.Profile.GPUs) / float64(decode.GPUs)
	together := func(prefill, decode float64) float64 { return 1 / (weight/prefill + 1/decode) }
	c.Pools = &pools
	c.RequestRate = together(pools[0].RequestRate, pools[1].RequestRate)
	c.TokenRate = together(pools[0].TokenRate, pools[1].TokenRate)
	c.SaturatedRate = together(pools[0].SaturatedRate, pools[1].SaturatedRate)
	if c.RequestRate > 0 {
		c.Concurrency = pools[1].Concurrency * c.RequestRate / pools[1].RequestRate
	}
	return c, nil
}

// splitBench is a split deployment with a sample of requests.
type splitBench struct {
	simcore.Split
	decode  *model.Profile
	sample  []request.Request
	slo     stats.SLO
	service Service
	seed    uint64

	prompts    []request.Request // those of the sample that are split, each with one token of output
	all, split request.Demand
}

// sortOut finds the requests that are split. It takes no prompt to be cached on its decode replica.
func (m *splitBench) sortOut() {
	for _, r := range m.sample {
		own := request.Demand{Requests: 1, Input: float64(max(r.Input, 1)), Output: float64(max(r.Output, 1))}
		m.all.Add(own)
		if m.Handoff.Splits(r.Input, r.Input) {
			m.split.Add(own)
			r.Output = 1
			m.prompts = append(m.prompts, r)
		}
	}
	if m.prompts == nil { // the pool then has nothing to do, and any high rate will say so
		m.prompts = []request.Request{{Input: 1, Output: 1}}
	}
}

func (m *splitBench) meanPrompt() int { return int(m.split.Input / max(1, m.split.Requests)) }

// measure is MeasureSustained with some of the SLO's time spent elsewhere.
func (m *splitBench) measure(
	p *model.Profile, sample []request.Request, s Service, elsewhere float64,
) (stats.Capacity, error) {
	s.Classes = slices.Clone(s.Classes)
	for i := range s.Classes {
		s.Classes[i].SLO = after(s.Classes[i].SLO, elsewhere)
	}
	return MeasureSustained(p, sample, after(m.slo, elsewhere), s, m.seed)
}

// after returns what is left of an SLO after some seconds. A tenth always is.
func after(slo stats.SLO, seconds float64) stats.SLO {
	slo.TTFT = max(slo.TTFT-seconds, slo.TTFT/10)
	slo.EndToEnd = max(slo.EndToEnd-seconds, slo.EndToEnd/10)
	return slo
}

// prefillCapacity gives its rates in all the traffic that one replica prefills for, with the outputs that follow.
func (m *splitBench) prefillCapacity() (stats.Capacity, error) {
	elsewhere := m.Handoff.Seconds(m.meanPrompt())
	if m.Handoff.Protocol == serving.Pull {
		elsewhere += m.decode.Step.DecodeMS(1, m.meanPrompt()) / 1000
	}
	share, service := float64(len(m.prompts))/m.all.Requests, m.service
	service.Features, service.Rate = m.Prefill.Features, service.Rate*share
	c, err := m.measure(m.Prefill.Profile, m.prompts, service, elsewhere)
	c.RequestRate /= share
	c.SaturatedRate /= share
	c.TokenRate = c.RequestRate * m.all.Output / m.all.Requests
	return c, err
}

// decodeCapacity spreads the cost of the prompts that are not split over all of them.
func (m *splitBench) decodeCapacity() (stats.Capacity, error) {
	p, local := new(*m.decode), 1-m.split.Input/m.all.Input
	p.Step.PerPrefillTokenMS *= local
	p.Step.PerPrefillContextMS *= local * local
	p.Step.PerPrefillStepMS *= 1 - m.split.Requests/m.all.Requests
	p.Limits.MaxSequences = min(p.Limits.MaxSequences, p.Limits.MaxBatchTokens)
	p.Limits.MaxBatchTokens = math.MaxInt32 // a prompt arrives whole
	p.Scheduler.PrefillFirst = false
	p.Scheduler.NoPrefixCache = p.Scheduler.NoPrefixCache || m.Handoff.Protocol == serving.Push
	elsewhere := m.Prefill.Profile.PromptMS(m.meanPrompt())/1000 + m.Handoff.Seconds(m.meanPrompt())
	service := m.service
	service.Features.Offload = serving.Offload{} // a prompt that is sent is never loaded
	service.Features.Speculation.LeastCheck = m.decode.Step.PerPrefillTokenMS / 1000
	return m.measure(p, m.sample, service, elsewhere)
}

// alone runs the requests one at a time, through one replica of each pool.
func (m *splitBench) alone() stats.Capacity {
	split := m.Split
	split.Prefill.Initial = 1
	probe := &aloneProbe{ledger: stats.NewRequestLedger(m.slo, 0, nil)}
	probe.ledger.SetClasses(m.service.Classes, 0)
	bed := NewTestbed(simcore.Config{
		Profile: m.decode, Features: m.service.Features, Initial: 1, Split: &split,
		Timeout: m.service.Timeout, Classes: m.service.Classes,
	}, probe)
	for _, next := range m.sample {
		next.At = bed.Now()
		probe.ledger.Offered++
		bed.Arrive(&next)
		bed.Drain()
	}
	return stats.Capacity{
		Alone:     probe.ledger.Requests,
		AloneTTFT: quantile(probe.ttft, m.slo.Attainment),
		AloneTPOT: quantile(probe.tpot, m.slo.Attainment),
	}
}

type aloneProbe struct {
	ledger     *stats.RequestLedger
	ttft, tpot []float64
}

func (p *aloneProbe) Worked(*replica.Work)        {}
func (p *aloneProbe) FirstToken(*replica.Outcome) {}

func (p *aloneProbe) Ended(o *replica.Outcome) {
	p.ledger.End(o)
	if o.Status == replica.Completed {
		p.ttft = append(p.ttft, o.First-o.At)
		p.tpot = append(p.tpot, (o.Last-o.First)/float64(max(1, o.Output-1)))
	}
}
