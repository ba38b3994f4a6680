package report_test

import (
	"strings"
	"testing"

	"github.com/surgeplan/surgeplan/internal/report/text"
)

func TestALoneEngineIsComparedWithNothing(t *testing.T) {
	text := wholeReport(budgetOf(t, 1))
	holds(t, "the report", text, "There is no breakeven, since only one engine was planned.")
	if strings.Contains(text, "set against the first") || strings.Contains(text, "too close to call") {
		t.Errorf("it has a rival:\n%s", text)
	}
}

func TestTheFirstPageCountsTheGPUsOfSeveralFixedFleets(t *testing.T) {
	p := budgetOf(t, 2, `strategy=[{ kind = "static", replicas = 3 }]`)
	holds(t, "the first page", firstPage(p), "Together they need 6 H100 GPUs at all times")
}

func TestTheFirstPageNamesAnEngineOfEqualCost(t *testing.T) {
	const profile = `profile = "llama-70b-fp8-2xh200-vllm"`
	p := budgetOf(t, 1,
		`engine=[{ name = "slow", cold_start = "28m", `+profile+` }, { name = "quick", cold_start = "1m", `+profile+` }]`)
	holds(t, "the first page", firstPage(p), "on quick, with 2 H200 GPUs", "The choice over slow is too close to call.")
}

func TestAnEngineThatLeadsByItsPriceIsNotCalledFaster(t *testing.T) {
	p := budgetOf(t, 1, "price.h100.on_demand=1", "price.h200.on_demand=100", `engine=[`+
		`{ name = "cheap", cold_start = "1m", profile = "llama-70b-fp8-2xh100-vllm" }, `+
		`{ name = "dear", cold_start = "28m", profile = "llama-8b-fp8-h200-vllm" }]`, `workload.*.engines=["cheap", "dear"]`)
	holds(t, "the brief", text.Brief(p), "cheap leads dear from the start (0 h): it does more for the money")
	holds(t, "the report", wholeReport(p), "| always ahead |", "| never |")
}
