package plan

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/input/tomlfile"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/scenario/fleet"
	"github.com/surgeplan/surgeplan/internal/scenario/load"
)

// A replica is one GPU, and serves 8 requests a second. Each workload is offered 12, and gets three replicas.
const twoProducts = `slo.ttft = "2s"
price = { h100.on_demand = 3, h200.on_demand = 2 }
workload = [
  { name = "a", engines = ["costly", "cheap"], %[1]s },
  { name = "b", engines = ["costly"], %[1]s },
]
engine = [{ name = "costly", profile = %[2]q }, { name = "cheap", profile = %[3]q }]
strategy = [{ kind = "static", replicas = 3 }]
`

func loadProducts(t *testing.T, overrides ...string) (*load.Scenario, error) {
	profile := func(gpu string) string {
		return testkit.Write(t, gpu+".toml", fmt.Sprintf("gpu = %q\ngpus = 1\nstep.base_ms = 10\n"+
			"limits = { max_sequences = 8, max_batch_tokens = 2048, kv_tokens = 30000 }\n", gpu))
	}
	const traffic = `input_tokens = 10, output_tokens = 100, generate = { duration = "1m", rate = 12 }`
	return load.Text("s.toml", fmt.Appendf(nil, twoProducts, traffic, profile("h100"), profile("h200")), overrides)
}

func budgetFor(t *testing.T, overrides ...string) *Plan {
	t.Helper()
	p := testkit.Must(Run(t.Context(), testkit.Must(loadProducts(t, overrides...)).Spec, Options{Jobs: 2}))
	if err := p.Extend(t.Context(), Options{Jobs: 2}); err != nil {
		t.Fatal(err)
	}
	var level finance.Cents
	for _, s := range p.Bridge() {
		if !s.Total {
			level += s.Amount
		} else if s.Amount != level || s.Key == results.StepBudget && level != p.Headline() {
			t.Errorf("the bridge is at %v by %+v, and the headline is %v", level, s, p.Headline())
		}
	}
	return p
}

func signedH100s(gpus, months int) string {
	return fmt.Sprintf(`commitment=[{ gpu = "H100", gpus = %d, price = 1.5, months_left = %d }]`, gpus, months)
}

func aYearAt(hourly float64) finance.Cents { return finance.FromDollars(hourly * 8760) }

// b needs three of the signed GPUs. What it leaves is free to a, which otherwise does better on the cheaper GPU.
func TestChoicesAreMadeOnTheExtraCost(t *testing.T) {
	for gpus, want := range map[int]struct {
		engine string
		extra  float64 // of a, an hour
	}{3: {"cheap", 3 * 2}, 5: {"costly", 3}, 9: {"costly", 0}} {
		p := budgetFor(t, signedH100s(gpus, 12))
		a, b := p.Workloads[0].Recommended(), p.Workloads[1].Recommended()
		budget := aYearAt(float64(gpus)*1.5 + want.extra)
		if a.Engine.Name != want.engine || *a.Extra != aYearAt(want.extra) || p.Headline() != budget || a.Bill.Annual+b.Bill.Annual != budget {
			t.Errorf("with %d signed, a runs on %s for %v more, and the budget is %v", gpus, a.Engine.Name, *a.Extra, p.Headline())
		}
		if waste := aYearAt(float64(max(0, gpus-6)) * 1.5); p.Forecast.Waste() != waste {
			t.Errorf("with %d signed, %v is wasted", gpus, p.Forecast.Waste())
		}
	}
}

func TestOwnedHardwareIsPaidEvenIfNothingRunsOnIt(t *testing.T) {
	p := budgetFor(t, `owned=[{ gpu = "h10", gpus = 8, annual_cost = 1000.01 }]`)
	warned := slices.ContainsFunc(p.Warnings, func(d diag.Diagnostic) bool { return d.Code == diag.GPUUnused })
	if p.Headline() != aYearAt(3*2+3*3)+1000_01 || p.Budget.Annual != p.Headline() || p.Forecast.Waste() != 1000_01 || !warned {
		t.Errorf("the budget is %v, with %v wasted and the warnings %v", p.Headline(), p.Forecast.Waste(), p.Warnings)
	}
}

func TestTheBaselineHasOnlyTheCommitmentsThatTheTeamHas(t *testing.T) {
	p := budgetFor(t, "workload.a.engines=cheap", "price.h100.reserved=2", signedH100s(1, 6))
	b := p.Workloads[1]
	if today, best := aYearAt(0.5*1.5+2.5*3), aYearAt(0.5*1.5+2.5*2); b.BaselineToday().Trace != today || b.Baseline.Bill.Annual != best {
		t.Errorf("the baseline costs %v today, and %v with its best commitment", b.BaselineToday(), b.Baseline.Bill.Annual)
	}
	if got := p.Forecast.Purchases; len(got) != 2 || got[0].GPUs != 2 || got[1].GPUs != 1 || got[1].FirstMonth != 7 {
		t.Errorf("the purchases are %+v", got)
	}
}

// On its own, b costs $39,420 and the fixed costs, but its move frees neither.
func TestAMoveToAnAPISavesOnlyWhatTheBudgetNoLongerPays(t *testing.T) {
	testkit.Long(t)
	p := budgetFor(t, "workload.a.engines=costly", signedH100s(6, 12), "engine.costly.fixed_costs.operations=50000",
		"api={ input_price = 1, output_price = 0.5, cached_input_price = 0.2, cached_share = 0.25 }")
	bought := func(w *results.Workload) float64 {
		return float64(w.Requests()) * 60 * 8760 * (7.5*1 + 2.5*0.2 + 100*0.5) / 1e6
	}
	a, b := p.Workloads[0], p.Workloads[1]
	testkit.Near(t, "the change", b.API.All.Change.Dollars(), bought(b), 1e-6)
	testkit.Near(t, "with both moved", p.Forecast.AllToAPI.Change.Dollars(), bought(a)+bought(b)-50000, 1e-5)
	if b.API.Points[0].Hosted != 0 {
		t.Errorf("hosting b adds %v", b.API.Points[0].Hosted)
	}
}

// A surge of 1,000 requests needs several more replicas, or costs little at the API.
func TestOnlyThePeaksCanGoToAnAPI(t *testing.T) {
	p := budgetFor(t, `strategy=[{ kind = "static" }]`, "stress={ seeds = 0, growth = [] }",
		`workload.b.generate={ duration = "10m", rate = 4, spikes_per_day = 144, spike_duration = "20s", spike_factor = 12 }`)
	b := p.Workloads[1]
	p.CompareAPI(b, scenario.APIPrice{TokenPrice: fleet.TokenPrice{Output: 2}}, 0, nil)
	if err := p.sendPeaks(t.Context(), b, testkit.Must(p.hostedCostOf(t.Context(), b)), Options{Jobs: 2}); err != nil {
		t.Fatal(err)
	}
	peaks, hosted := b.API.Peaks, b.Recommended().Run.MaxReady
	sent := peaks.Overflowed * float64(b.Requests()) * 6 * 8760 * 100 * 2 / 1e6
	testkit.Near(t, "the change", peaks.Change.Dollars(), sent-float64(hosted-peaks.Replicas)*3*8760, 1e-6)
	if peaks.Replicas != 1 || peaks.Change >= 0 {
		t.Errorf("got %+v in place of %d replicas", peaks, hosted)
	}
}

// The traffic doubles each month, or does not grow.
func TestTheQuotaRunsOutAsTheFleetsGrow(t *testing.T) {
	testkit.Long(t)
	p := budgetFor(t, `strategy=[{ kind = "static" }]`, "stress={ seeds = 0, growth = [] }", "cluster.h100.gpus=5",
		"forecast={ months = 3, monthly_growth = 1, monthly_growth_range = [0, 1] }")
	q := p.Forecast.Quotas[0]
	// 12, 24 and 48 requests a second take at least 1.5, 3 and 6 replicas.
	if fast := q.At(1); fast.RunsOut != 3 || fast.Needed[0] != 2 || fast.Most() < 6 || q.At(0).RunsOut.Known() {
		t.Errorf("got %+v", q)
	}
}

// Today each workload has 2 replicas, and both fit on one node of 4. With twice the traffic each needs 4, which is
// still one node alone, but two together.
func TestWorkloadsThatShareANodeOutgrowItTogether(t *testing.T) {
	p := budgetFor(t, `strategy=[{ kind = "static" }]`, `workload.a.engines=["costly"]`, "cluster.h100.gpus=4",
		"fleet.nodes.gpus=4", "stress={ seeds = 0, growth = [] }", "forecast={ months = 2, monthly_growth = 1 }")
	if got, want := p.Headline(), aYearAt(3*(4+11*8)/12.0); got != want {
		t.Errorf("one node for a month and two for eleven cost %v, want %v", got, want)
	}
	if q := p.Forecast.Quotas[0].At(1); q.RunsOut != 2 || q.Most() != 8 {
		t.Errorf("got %+v", q)
	}
}

func TestTheBudgetOfOneWorkloadIsItsOwnOutlook(t *testing.T) {
	p := testkit.Must(Run(t.Context(), loadSmall(t, "confidence=0.5", `strategy=[{ kind = "hpa", target = 3, min = 4, scale_down_window = "30s" }]`), Options{Jobs: 2}))
	if err := p.forecast(t.Context(), Options{Jobs: 2}); err != nil {
		t.Fatal(err)
	}
	if own := p.Workloads[0].Recommended().Outlook.Annual; *p.Budget.Outlook != own || math.Abs((own.P90-own.P10).Dollars()) < 1 {
		t.Errorf("the budget is %v, and the workload's cost %v", p.Budget.Outlook, own)
	}
}

func TestBadCommitmentsAndForecastsAreRefused(t *testing.T) {
	for override, want := range map[string]string{
		`commitment=[{ gpu = "h100", gpus = 8, price = 2 }]`:                    "months_left",
		`commitment=[{ gpu = "h100", gpus = 8, price = 2, ends = 2027-06-30 }]`: "needs the date of month 1",
		`owned=[{ gpu = "h100", gpus = 8 }]`:                                    "annual_cost",
		`offer=[{ gpu = "h100", price = 2 }]`:                                   "term_months",
		`forecast.start=2027-01-15`:                                             "2027-01-01",
		`forecast.monthly_growth_range=[0.08, 0.02]`:                            "a low and a high growth",
		`forecast={ monthly_growth = 0.1, monthly_growth_range = [0, 0.05] }`:   "is outside",
		`api.workload.c={ input_price = 1, output_price = 1 }`:                  `no workload is named "c"`,
		`api={ input_price = 1, output_price = 1, cached_input_price = 2 }`:     "above input_price",
	} {
		_, err := loadProducts(t, override)
		testkit.BadInput(t, err, want)
	}
	s := testkit.Must(loadProducts(t, "forecast.start=2027-01-01", `commitment=[{ gpu = "h100", gpus = 8, price = 2, ends = 2028-02-29 }]`))
	if s.Paid[0].Months != 14 {
		t.Errorf("%d months are left", s.Paid[0].Months)
	}
}

// With GPUs to spare, the tuner keeps more of them ready, and so rents fewer in the spikes.
func TestTuningCountsOnlyTheExtraCost(t *testing.T) {
	testkit.Long(t)
	const signed = `commitment=[{ gpu = "h100", gpus = 5, price = 1, months_left = 12 }]`
	_, unaware, _ := planned(t, loadSmall(t))
	_, aware, _ := planned(t, loadSmall(t, signed))
	keys := unaware["hpa"].Settings.Keys()
	keys["name"], keys["kind"] = "hpa", "hpa"
	_, held, _ := planned(t, loadSmall(t, signed, "strategy=["+tomlfile.Inline(keys)+"]"))
	if got, other := *aware["hpa"].Extra, *held["hpa"].Extra; got >= other {
		t.Errorf("%s adds %v, and %s %v", aware["hpa"].Settings.Summary(), got, held["hpa"].Settings.Summary(), other)
	}
}
