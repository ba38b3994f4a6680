package calibrate

import (
	"testing"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/model"
)

func TestAKnownProfileComesBackFromRampsAlone(t *testing.T) {
	points := sweep(known(), 0.2, 0.6, 24, 0.1, 0.9, 4)
	for i := range points {
		p := &points[i]
		p.Requests, p.HasSpread = 240, true
		p.Pace = model.Pace{RampSeconds: 20}
		if p.Rate > 0 {
			p.Pace, p.Burstiness = model.Pace{RampFrom: p.Rate / 8, RampExponential: i%2 == 0}, 1
		}
		p.Metrics = Compare(known(), points[i:i+1])[0].Predicted
	}
	p, _ := fitted(t, Setup{Limits: known().Limits}, points)
	for _, got := range Compare(p, sweep(known(), 0.3, 8)) {
		testkit.Near(t, "TTFT of "+got.Place, got.Predicted.TTFTMS, got.TTFTMS, 0.01)
		testkit.Near(t, "TPOT of "+got.Place, got.Predicted.TPOTMS, got.TPOTMS, 0.01)
	}

	p.Provenance.Points[0].Pace = model.Pace{Trace: &model.Trace{}}
	read := testkit.Must(model.Load(testkit.Write(t, "p.toml", string(p.TOML())))).Provenance.Points
	if read[0].Pace.Trace == nil || read[2].Pace != points[2].Pace || read[4].Pace != p.Provenance.Points[4].Pace {
		t.Errorf("the points were read back as %+v", read)
	}
}
