package report_test

import (
	"strings"
	"testing"

	"github.com/surgeplan/surgeplan/internal/report/text"
)

func TestTodaysAutoscalerIsNotReplacedForNothing(t *testing.T) {
	// Both run one replica, and a tie would go to the fixed fleet.
	const both = `strategy=[{ name = "fixed", kind = "static", replicas = 1 }, ` +
		`{ name = "now", kind = "hpa", target = 1000, min = 1, scale_down_window = "300s" }]`
	p := budgetOf(t, 1, both, `baseline.strategy="now"`, `workload.*.name="chat"`)
	holds(t, "the first page", firstPage(p), "Keep chat as it runs today")
}

func TestAFleetThatIsTooSmallHasACostAndAWayOut(t *testing.T) {
	const capped = `strategy=[{ name = "now", kind = "static", replicas = 1 }, { name = "new", kind = "hpa", max = 1 }]`
	overrides := []string{capped, `baseline.strategy="now"`, `workload.*.name="chat"`, "workload.*.generate.rate=12"}
	p := budgetOf(t, 1, overrides...)
	holds(t, "the first page", firstPage(p), "What runs today for chat costs $8,760 a year", "Why: The closest choice")
	holds(t, "the brief", text.Brief(p), "strategy.new.max=4")
	if budgetOf(t, 1, append(overrides, "strategy.new.max=4")...).Workloads[0].Recommended() == nil {
		t.Error("the advice does not help")
	}
	hopeless := text.Brief(budgetOf(t, 1, append(overrides, `slo.ttft="1ms"`)...))
	if strings.Contains(hopeless, "Allow more replicas") {
		t.Errorf("more replicas cannot help:\n%s", hopeless)
	}
}
