package plan

import (
	"fmt"
	"testing"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/scenario/load"
)

// A fixed fleet is among an autoscaler's settings. On this log, lowering a queue's target until it holds costs far more.
func TestAnAutoscalerTunedOnFuturesCostsNoMoreThanAFixedFleet(t *testing.T) {
	testkit.Long(t)
	log := testkit.Data(t, "traces/azure-2023-conv.csv.gz")
	const text = `version = 2
slo = { ttft = "2s", tpot = "50ms", worst_hour = 0.9 }
workload = [{ name = "w", scale = 2 }]
engine = [{ name = "e", profile = "llama-70b-fp8-2xh200-vllm" }]

[[strategy]]
kind = "static"

[[strategy]]
kind = "hpa"
metric = "queue"
type = "pods"
average_over = "0s"
max = 12
scale_up = { window = "0s" }
scale_down = { policies = [{ pods = 1, period = "120s" }] }
`
	s := testkit.Must(load.Text("s.toml", []byte(text), []string{"workload.w.trace=" + log}))
	w := testkit.Must(Run(t.Context(), s.Spec, Options{Jobs: 2})).Workloads[0]
	fixed, scaled := w.Row("e", "static"), w.Row("e", "hpa")
	if scaled.Bill.Annual.Whole() > fixed.Bill.Annual.Whole() || !scaled.Confident() {
		t.Errorf("%s costs %d cents, and %s %d", scaled.Settings.Summary(), scaled.Bill.Annual, fixed.Settings.Summary(), fixed.Bill.Annual)
	}
}

// The fluid model cannot judge this log's bursts, and it has too many requests to tune an autoscaler on replays.
func TestAQuickAutoscalerCostsNoMoreThanAReplayedFixedFleet(t *testing.T) {
	testkit.Long(t)
	keys := fmt.Sprintf("scale = 5\nrepeat = 24\ntrace = '%s'", testkit.Data(t, "traces/azure-2023-code.csv"))
	s := testkit.Must(load.Text("s.toml", fmt.Appendf(nil, quickScenario, "hpa", "vllm", "least-outstanding", keys), nil))
	rows := testkit.Must(Run(t.Context(), s.Spec, Options{Jobs: 2, Quick: true})).Workloads[0].Rows
	for _, r := range rows {
		if !r.MeetsSLO || !r.Static() && r.Bill.Annual.Whole() > rows[0].Bill.Annual.Whole() {
			t.Errorf("%s costs %d cents, and %s %d", r.Settings.Summary(), r.Bill.Annual, rows[0].Settings.Summary(), rows[0].Bill.Annual)
		}
	}
}
