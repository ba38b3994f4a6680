package report_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/plan"
	"github.com/surgeplan/surgeplan/internal/report/document"
	"github.com/surgeplan/surgeplan/internal/report/text"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/scenario/load"
)

// budgetOf plans some workloads of one GPU each, at $1 an hour.
func budgetOf(t *testing.T, workloads int, overrides ...string) *results.Plan {
	var all []string
	for i := range workloads {
		all = append(all, fmt.Sprintf(`{ name = "%s%d", priority = %[2]d, input_tokens = 10, output_tokens = 100, `+
			`generate = { duration = "1m", rate = 2 } }`, strings.Repeat("service ", 8), i))
	}
	overrides = append([]string{
		"workload=[" + strings.Join(all, ",") + "]", `strategy=[{ kind = "static", replicas = 1 }]`,
		"stress={ seeds = 0, growth = [] }",
	}, overrides...)
	file := fmt.Sprintf(fleets, testkit.Write(t, "p.toml", profile))
	s := testkit.Must(load.Text("s.toml", []byte(file), overrides))
	p := testkit.Must(plan.Run(t.Context(), s.Spec, plan.Options{Jobs: 1}))
	if err := p.Extend(t.Context(), plan.Options{Jobs: 1}); err != nil {
		t.Fatal(err)
	}
	return p.Plan
}

func firstPage(p *results.Plan) string {
	page, _, _ := strings.Cut(wholeReport(p), "<details>")
	return page
}

func wholeReport(p *results.Plan) string {
	text := document.Plan(p, time.Date(2026, time.March, 2, 0, 0, 0, 0, time.UTC)).Markdown()
	return strings.NewReplacer(`\`, "", "**", "").Replace(string(text))
}

func TestTheBriefOfSeveralWorkloadsSaysWhatToSign(t *testing.T) {
	p := budgetOf(t, 5, "cluster.h100.gpus=5", "forecast={ monthly_growth = 0.01, months = 1 }", "engine.e.fixed_costs={ staff = 1000 }",
		`commitment=[{ gpu = "h100", gpus = 2, price = 0.5, months_left = 6 }]`,
		`offer=[{ gpu = "h100", term_months = 12, price = 0.5 }]`)
	brief := text.Brief(p)
	holds(t, "the brief", brief, "Budget $22,900 for", "The quota of 5 x H100 lasts through month 12.",
		"Commit to 3 x H100 in month 1, 2 in month 7, each for 12 months at $0.50 an hour.")
	if strings.Contains(brief, "more workload") {
		t.Errorf("a workload is left out:\n%s", brief)
	}
	holds(t, "the first page", firstPage(p),
		"It includes $4,380 for GPUs that are already signed for or owned, and $1,000 of fixed costs.")
}

func TestABudgetSaysThatItLacksWhatDoesNotFitInTheQuota(t *testing.T) {
	p := budgetOf(t, 2, "cluster.h100.gpus=1", "forecast={ monthly_growth = 0.01, months = 1 }")
	const headline = "Budget $8,760 for the next 12 months. That is TOO LOW"
	holds(t, "the plan", text.Plan(p), headline, "GPUs that do not fit in the quota -$8,760.00")
	holds(t, "the first page", firstPage(p), headline, "but not all that are lacking today")
}

func TestAQuotaThatHoldsDoesNotHideAMissedSLO(t *testing.T) {
	p := budgetOf(t, 1, "cluster.h100.gpus=9", `slo.ttft="1ms"`)
	holds(t, "the brief", text.Brief(p), "holds for every workload. The SLO is still missed for service")
}

func TestADoubtfulCommitmentIsTheFirstWarning(t *testing.T) {
	for commitment, want := range map[string]diag.Code{
		`gpu = "h10", price = 0.5`: diag.GPUUnused, `gpu = "h100", price = 4`: diag.PriceAboveOnDemand,
	} {
		p := budgetOf(t, 1, "commitment=[{ gpus = 1, months_left = 12, "+commitment+" }]")
		if first := p.MainWarnings()[0]; first.Code != want {
			t.Errorf("with %s, the first warning is %q", commitment, first.Message)
		}
	}
}
