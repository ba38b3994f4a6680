package exact

import (
	"math"

	"github.com/surgeplan/surgeplan/internal/request"
	"github.com/surgeplan/surgeplan/internal/serving"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/model"
)

// These are round figures, chosen by judgement.
const (
	// A lone replica's rate stands while a fleet's replicas sustain up to ordinaryGain times as much, and gives way to
	// theirs from misleadingGain. It moves evenly between, so that two like engines never get unlike rates.
	ordinaryGain, misleadingGain = 2, 3
	// leastServed is the part of the SLO's attainment that idle replicas must reach, for there to be any rate.
	leastServed = 0.5
	// maxBenchReplicas leaves each replica enough of a sample to fill up and settle.
	maxBenchReplicas = 32
)

// Service is the fleet whose replicas' rate is wanted.
type Service struct {
	Rate     float64 // the requests a second that the whole of it is offered
	Features serving.Features
	Router   simcore.Router
	Timeout  float64       // as in simcore.Config
	Classes  []stats.Class // likewise
}

// MeasureSustained is MeasureCapacity for one replica of a fleet.
// It differs only where a lone replica's rate says little of a fleet's. A long request holds up all that come after it
// on a lone replica, where a fleet sends them elsewhere. And requests that miss even alone can use up the SLO's misses.
func MeasureSustained(
	p *model.Profile, sample []request.Request, slo stats.SLO, s Service, seed uint64,
) (stats.Capacity, error) {
	b := newBench(p, sample, slo, s, seed)
	c, err := b.measure()
	if err != nil {
		return c, err
	}
	lowered := false
	for i, alone := range b.aloneByGoal(c) {
		goal := &b.goals[i].SLO
		if alone.Attainment() < leastServed*goal.Attainment {
			return c, nil
		}
		attainment := attainable(*goal, alone)
		lowered = lowered || attainment != goal.Attainment
		goal.Attainment = attainment
	}
	if lowered {
		c.SaturatedRate = SaturatedRate(p, s.Features, sample)
		b.findSustainedRate(&c)
	}
	return b.inFleet(c, s.Rate), nil
}

// attainable returns the attainment at which a rate is measured. It is the SLO's own, if the requests that miss even
// alone leave room for more misses than the chance in a sample amounts to.
func attainable(slo stats.SLO, alone stats.Requests) float64 {
	best := alone.Attainment()
	chance := 2 * math.Sqrt(best*(1-best)/float64(max(1, alone.Offered))) // two standard errors
	if best+chance < slo.Attainment {
		return best * slo.Attainment // no fleet meets the SLO, and this is what a plan then aims for
	}
	return min(slo.Attainment, best-chance)
}

// inFleet returns a lone replica's capacity, or that of a replica in the smallest fleet that serves the offered rate.
func (b *bench) inFleet(lone stats.Capacity, offered float64) stats.Capacity {
	ordinary := ordinaryGain * max(lone.RequestRate, lone.SaturatedRate*negligibleLoad)
	if offered <= lone.RequestRate || ordinary >= lone.SaturatedRate {
		return lone
	}
	// One replay clears most engines: the fleet that would be needed at the ordinary gain cannot reach it.
	most := int(min(math.Ceil(offered/ordinary), maxBenchReplicas))
	if !b.fleet(most, ordinary).meets() {
		return lone
	}
	replicas := b.fewestReplicas(most, offered, lone.SaturatedRate)
	pooled := lone
	b.raiseRate(&pooled, 100, func(rate float64) *score { return b.fleet(replicas, rate) })
	return between(lone, pooled)
}

// fewestReplicas returns the smallest fleet that serves the offered rate, or most if none below that does.
func (b *bench) fewestReplicas(most int, offered, saturated float64) int {
	tooFew := int(min(offered/saturated, float64(most-1)))
	for tooFew+1 < most {
		middle := (tooFew + most) / 2
		if b.fleet(middle, offered/float64(middle)).meets() {
			most = middle
		} else {
			tooFew = middle
		}
	}
	return most
}

// between weighs a lone replica's capacity against a fleet's replica's, by how far they differ.
func between(lone, pooled stats.Capacity) stats.Capacity {
	if pooled.RequestRate <= ordinaryGain*lone.RequestRate {
		return lone
	}
	weight := min(1, (pooled.RequestRate/lone.RequestRate-ordinaryGain)/(misleadingGain-ordinaryGain))
	lone.RequestRate += weight * (pooled.RequestRate - lone.RequestRate)
	lone.TokenRate += weight * (pooled.TokenRate - lone.TokenRate)
	lone.Concurrency += weight * (pooled.Concurrency - lone.Concurrency)
	return lone
}

// fleet is poisson for several replicas behind the router, with a rate for each.
func (b *bench) fleet(replicas int, rate float64) *score {
	served := b.newScore()
	config := simcore.Config{
		Profile: b.profile, Features: b.features, Initial: replicas, Router: b.router, Seed: b.seed,
		Timeout: b.goals[0].Timeout, Classes: b.classes(),
	}
	bed := NewTestbed(config, served)
	arrive := func(next *request.Request) {
		bed.RunUntil(next.At)
		bed.Arrive(next)
	}
	if b.offer(served, bed.Now(), rate*float64(replicas), arrive) {
		bed.Drain()
	}
	return served
}
