package finance

import "github.com/surgeplan/surgeplan/internal/simcore/stats"

// annualOfPools bills a run whose pools have terms of their own. On one type of GPU they share a commitment.
func annualOfPools(run *stats.Result, t Terms, utilization float64) Bill {
	prefill, decode := *t.Prefill, t
	decode.Prefill = nil
	if !run.Split.TwoGPUTypes {
		return Annual(run, decode.with(prefill, run), utilization)
	}
	pools := run.Split.Pools
	b := Bill{ByGPU: []Bill{Annual(pools[0], prefill, utilization), Annual(pools[1], decode, utilization)}}
	b.Parts = make([]Cents, len(PartNames))
	for _, own := range b.ByGPU {
		b.Annual += own.Annual
		b.SpotHours += own.SpotHours
		b.RolloutHours += own.RolloutHours
		b.Outside += own.Outside
		b.Commitment.add(own.Commitment)
		for part, cents := range own.Parts {
			b.Parts[part] += cents
		}
	}
	return b
}

// with adds a prefill pool's terms to those of a decode pool on the same GPU.
func (t Terms) with(prefill Terms, run *stats.Result) Terms {
	t.Rollouts += prefill.Rollouts
	t.Replayed += prefill.Replayed
	if all := run.Seconds.Standby; all > 0 {
		share := run.Split.Pools[1].Seconds.Standby / all
		t.Standby = share*t.Standby + (1-share)*prefill.Standby
	}
	return t
}

func (m *Commitment) add(other Commitment) {
	m.GPUs += other.GPUs
	m.Held += other.Held
	m.PaidHours += other.PaidHours
	m.PaidValue += other.PaidValue
	m.ReservedHours += other.ReservedHours
	m.OnDemandHours += other.OnDemandHours
	m.Purchase += other.Purchase
	m.Used += other.Used
	m.Unused += other.Unused
}

// annualOnTwoTypes is AnnualOn for a bill that has a commitment for each of two types of GPU.
func (b Bill) annualOnTwoTypes(other, own *stats.Result, t Terms) Cents {
	sum := b.Annual
	terms := []Terms{*t.Prefill, t}
	terms[1].Prefill = nil
	for i, part := range b.ByGPU {
		sum += part.AnnualOn(other.Split.Pools[i], own.Split.Pools[i], terms[i]) - part.Annual
	}
	return sum
}

// WithReplayed sets what a run's own rollouts add to its year, from the same run without them.
func (t Terms) WithReplayed(run, without *stats.Result) Terms {
	prefill := t.Prefill
	if prefill != nil && run.Split.TwoGPUTypes {
		t.Prefill = nil
		t = t.WithReplayed(run.Split.Pools[1], without.Split.Pools[1])
		t.Prefill = new(prefill.WithReplayed(run.Split.Pools[0], without.Split.Pools[0]))
		return t
	}
	if t.Replayed = 0; prefill != nil {
		t.Prefill = new(*prefill)
		t.Prefill.Replayed = 0
	}
	t.Replayed = max(0, Annual(run, t, 0).Annual-Annual(without, t, 0).Annual).Dollars()
	return t
}

// ofTrace leaves out the rollouts and the fixed costs.
func (t Terms) ofTrace() Terms {
	t.Rollouts, t.Replayed, t.Fixed = 0, 0, 0
	if t.Prefill != nil {
		t.Prefill = new(t.Prefill.ofTrace())
	}
	return t
}
