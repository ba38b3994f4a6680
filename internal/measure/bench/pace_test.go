package bench

import (
	"math"
	"testing"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/model"
	"github.com/surgeplan/surgeplan/traces"
)

func TestARampsTimesAreTheSumOfItsGaps(t *testing.T) {
	const count, from, to = 5000, 1.0, 12.0
	for pace, rate := range map[model.Pace]func(share, now float64) float64{
		{RampFrom: from}:                        func(share, _ float64) float64 { return from + (to-from)*share },
		{RampFrom: from, RampExponential: true}: func(share, _ float64) float64 { return from * math.Pow(to/from, share) },
		{RampSeconds: 300}:                      func(_, now float64) float64 { return to * min(now/300, 1) },
	} {
		sent := Arrivals(model.Point{Rate: to, Burstiness: 0.01, Requests: count, Input: 9, Output: 9, Pace: pace})
		const tick = 0.001
		now, due := 0.0, 0.0
		for i := 500; i < count; i += 500 {
			for ; due < float64(i); now += tick {
				due += tick * rate(due/count, now)
			}
			testkit.Near(t, "the time of a request", sent[i].At, now, 0.002)
		}
	}
}

func TestClientsJoinAlongARamp(t *testing.T) {
	// A lone request takes 20 ms and ten steps of 11. The second client joins at the end of the first's fifth, at 75 ms.
	// Its prompt takes 21 ms beside a decode, and the two share four steps of 12. It then has six of 11 alone.
	point := model.Point{Concurrency: 2, Requests: 2, Input: 100, Output: 11, Pace: model.Pace{RampSeconds: 0.15}}
	got := Run(plain(8), Resolve(point, DefaultTool))
	testkit.Near(t, "TTFT", got.TTFTMS, (20+21)/2.0, 1e-9)
	testkit.Near(t, "TPOT", got.TPOTMS, ((55+21+48)+(48+66))/20.0, 1e-9)
	testkit.Near(t, "throughput", got.TokensPerSecond, 22/(0.075+0.021+0.048+0.066), 1e-9)
}

func TestATraceKeepsItsBurstsAndItsPrefixes(t *testing.T) {
	// Two come at once and take 10+20 ms. The third comes alone, with half of its prompt cached: 10+5.
	half := []traces.Block{{Key: 1, Tokens: 50}}
	sent := []traces.Request{{Input: 100, Output: 2, Blocks: half}, {Input: 100, Output: 2}, {At: 9, Input: 100, Output: 2, Blocks: half}}
	point := model.Point{Rate: 1.0 / 3, Requests: 3, Input: 100, Output: 2, Prefix: 17, Pace: model.Pace{Trace: &model.Trace{Requests: sent}}}
	got := Run(plain(8), Resolve(point, DefaultTool))
	testkit.Near(t, "TTFT", got.TTFTMS, (30+30+15)/3.0, 1e-9)
	testkit.Near(t, "TPOT", got.TPOTMS, (12+12+11)/3.0, 1e-9)
}
