package evaluate

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/simcore/stats"
	"github.com/surgeplan/surgeplan/internal/tune"
)

func TestTheJointGoalIsMetJustWhenEveryClassIs(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		traffic, run, all := &Traffic{Workload: &scenario.Workload{}}, &stats.Result{}, true
		for range rapid.IntRange(1, 3).Draw(t, "classes") {
			percent := rapid.SampledFrom([]int64{50, 90, 99, 100}).Draw(t, "attainment")
			floor := rapid.SampledFrom([]int64{0, 80, 95, 100}).Draw(t, "floor")
			offered := rapid.SampledFrom([]int64{0, 7, 100, 12_300}).Draw(t, "offered")
			missed := min(offered, max(0, offered*(100-percent)/100+rapid.Int64Range(-2, 1).Draw(t, "over")))
			hour := min(100, max(0, floor+rapid.Int64Range(-1, 3).Draw(t, "hour")))
			all = all && 100*(offered-missed) >= percent*offered && hour >= floor

			slo := stats.SLO{Attainment: float64(percent) / 100, WorstHour: float64(floor) / 100}
			traffic.Classes, traffic.SLO = append(traffic.Classes, scenario.Class{SLO: slo}), slo
			own := stats.Result{Requests: stats.Requests{Offered: offered, Missed: missed}, WorstHour: float64(hour) / 100}
			run.Classes = append(run.Classes, stats.ClassResult{Class: stats.Class{SLO: slo}, Run: own})
			run.Requests.Offered += offered
		}
		joint := traffic.jointResult(run)
		trial := tune.Trial{Finished: true, Missed: 1 - joint.Requests.Attainment(), HourMissed: 1 - joint.WorstHour}
		if run.Meets(stats.SLO{}) != all || joint.Meets(traffic.jointSLO()) != all || trial.Under(traffic.Goal()).Meets != all {
			t.Fatalf("it should be %v for %+v", all, trial)
		}
	})
}
