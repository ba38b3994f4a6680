package report_test

import (
	"encoding/csv"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/report/charts"
	csvfile "github.com/surgeplan/surgeplan/internal/report/csv"
	"github.com/surgeplan/surgeplan/internal/report/phrase"
	"github.com/surgeplan/surgeplan/internal/results"
)

// In these plans a replica is one GPU at $1 an hour, which is $8,760 a year.
const (
	twoFleets = `strategy=[{ name = "small", kind = "static", replicas = 1 }, { name = "big", kind = "static", replicas = 3 }]`
	bigToday  = `baseline.strategy="big"`
)

func TestTheFirstPageHasAllThatADecisionNeeds(t *testing.T) {
	holds(t, "the first page", firstPage(budgetOf(t, 1, twoFleets, bigToday, `workload.*.name="chat"`)),
		"Run chat on e, with 1 H100 GPU at all times. Budget $8,760 for the next 12 months.",
		"Saving: $17,520 a year (67%) against what runs today, which costs $26,280.",
		"Main risk: A whole year is scaled up from 60 s of traffic.",
		"99% of requests must start to get their answer within 2 s.",
		// A fifth of the year, and a tenth each for the price and for a speed that states no error.
		"| 20% more traffic | about $1,800 |", "are 10% higher | about $880 |", "takes 10% more GPUs | about $880 |",
		"on 2 March 2026, from s.toml and p.toml")
}

func TestASavingIsNotClaimedAgainstATodayThatNobodyGave(t *testing.T) {
	holds(t, "one fleet", firstPage(budgetOf(t, 1)), "Saving: None can be stated")
	tuned := budgetOf(t, 1, twoFleets, bigToday, "strategy.big.replicas=")
	if page := firstPage(tuned); strings.Contains(page, "against what runs today") {
		t.Errorf("a tuned baseline is taken for today's:\n%s", page)
	}
}

func TestSeveralWorkloadsSaveTogether(t *testing.T) {
	// Today is 6 GPUs on demand. The plan is 2, committed at half the price. Both pay the fixed costs once.
	p := budgetOf(t, 2, twoFleets, bigToday, "engine.e.fixed_costs={ staff = 1000 }", "price.h100.reserved=0.5")
	holds(t, "the first page", firstPage(p), "Budget $9,760 for",
		"$43,800 a year (82%) against what runs today, which costs $53,560 with no new commitment.",
		// The six alone, committed at half the price. Two GPUs are signed for, for 8,760 hours at $0.50.
		"New commitments alone would save $26,280.", "the new commitments total $8,760.",
		// More traffic runs on demand, and only the new commitment's price is open.
		"| 20% more traffic | about $3,500 |", "are 10% higher | about $880 |")
}

func TestASavingAtTodaysTrafficGivesBothOfItsSides(t *testing.T) {
	p := budgetOf(t, 1, twoFleets, bigToday, "strategy.small.replicas=", "workload.*.generate.rate=4",
		"price.h100.reserved=0.5", "forecast={ monthly_growth = 0.2 }")
	holds(t, "the first page", firstPage(p), "Saving: $21,900 a year (83%) against what runs today, which costs $26,280",
		"Both are at today's traffic, where the plan costs $4,380. New commitments alone would save $13,140.")
}

func TestHiddenBurstsAreTheMainRiskOnlyIfTheyPutMostAtStake(t *testing.T) {
	p := budgetOf(t, 1)
	// The short traffic is judged to put a quarter of the $8,760 in doubt.
	for annual, want := range map[float64]string{
		9760:  "Main risk: A whole year is scaled up",
		26280: "bursts of a few seconds. The worst on public record would add about $18,000 a year.",
	} {
		bursts := &results.BurstEffect{}
		bursts.Bursty.Annual, bursts.Bursty.MeetsSLO = finance.FromDollars(annual), true
		p.Workloads[0].Bursts = bursts
		holds(t, "the main risk", "Main risk: "+phrase.MainRisk(p), want)
	}
}

func TestABudgetAtTheFootOfItsRangeIsNotAsLikelyToBeLower(t *testing.T) {
	// Three GPUs are signed for, and only the fastest growth needs more.
	p := budgetOf(t, 1, "workload.*.generate.rate=6", `strategy=[{ kind = "static" }]`,
		`commitment=[{ gpu = "h100", gpus = 3, price = 0.5, months_left = 12 }]`,
		"forecast={ monthly_growth = 0, monthly_growth_range = [0, 0.25] }")
	holds(t, "the first page", firstPage(p), "Budget $13,140 for the next 12 months. The cost is unlikely to be lower,")
}

func TestTheBridgesLegendHasOnlyWhatIsDrawn(t *testing.T) {
	bridge := charts.Bridge(budgetOf(t, 1, "workload.*.generate.rate=6", `strategy=[{ kind = "static" }]`,
		"forecast={ monthly_growth = 0.1 }"))
	if svg := string(testkit.Must(bridge.Plot.Draw()).SVG); !strings.Contains(svg, ">more<") || strings.Contains(svg, ">less<") {
		t.Error("a bridge that only rises needs a key for more, and none for less")
	}
	if svg := string(testkit.Must(charts.Bridge(budgetOf(t, 2)).Plot.Draw()).SVG); strings.Contains(svg, ">total<") {
		t.Error("a bridge of one colour has a legend")
	}
}

func TestABaselineThatCostsLessAndMissesTheSLOIsNoSaving(t *testing.T) {
	p := budgetOf(t, 1, twoFleets, `baseline.strategy="small"`, "workload.*.generate.rate=12")
	holds(t, "the first page", firstPage(p), "Saving: None. The plan costs $17,520 a year (200%) more than what runs today",
		"But what runs today misses the response time target")
}

var (
	keyOrFlag = regexp.MustCompile(`--[a-z]|\b[a-z]+_[a-z_]+\b| = |\[\[|surgeplan [a-z]+ [a-z]+\x60`)
	jargon    = regexp.MustCompile(`\b(SLO|TTFT|TPOT|P10|P50|P90|p99|HPA|hpa|trace|futures?|baseline|workload|median|seeds?)\b`)
)

func TestTheReportHasNoKeysAndItsFirstPageNoJargon(t *testing.T) {
	for name, overrides := range map[string][]string{
		"an autoscaler": {"version=2", "confidence=0.5", `strategy=[{ name = "a", kind = "hpa" }]`},
		"a quota":       {"cluster.h100.gpus=1", "forecast={ monthly_growth = 0.01 }", "price.h100.reserved=0.5"},
		"no choice":     {`slo.ttft="1ms"`},
	} {
		p := budgetOf(t, 2, overrides...)
		text := strings.ReplaceAll(wholeReport(p), "least_conn", "") // NGINX's own name
		if found := keyOrFlag.FindAllString(text, -1); found != nil {
			t.Errorf("with %s, the report has %q:\n%s", name, found, text)
		}
		if found := jargon.FindAllString(firstPage(p), -1); found != nil {
			t.Errorf("with %s, the first page has %q", name, found)
		}
	}
}

func dataOf(c charts.Chart) [][]string {
	return testkit.Must(csv.NewReader(strings.NewReader(string(csvfile.Chart(c.Data())))).ReadAll())
}

func TestTheFanEndsAtTheBudgetAndItsRange(t *testing.T) {
	p := budgetOf(t, 1, "workload.*.generate.rate=6", `strategy=[{ kind = "static" }]`,
		"forecast={ monthly_growth = 0.1, monthly_growth_range = [0, 0.2] }")
	rows, year := dataOf(charts.Fan(p)), p.Forecast.Budget().Range
	if year.P10 == year.P90 {
		t.Fatal("the budget has no range")
	}
	want := []string{"12", "12", fmt.Sprint(year.P10.Dollars()), fmt.Sprint(year.P50.Dollars()), fmt.Sprint(year.P90.Dollars())}
	// Nothing has grown in the first month, which is one GPU for 730 hours.
	if !slices.Equal(rows[13], want) || !slices.Equal(rows[2], []string{"1", "1", "730", "730", "730"}) {
		t.Errorf("the fan has %q, want it to end at %q", rows, want)
	}
}

func TestTheLoadDurationDataHasTheHoursInWhichSoManyAreNeeded(t *testing.T) {
	pool := finance.GPUPool{GPU: "h100", Curve: finance.Curve{{GPUs: 8, Share: 0.25}, {GPUs: 2, Share: 0.75}}}
	var got []string
	for _, row := range dataOf(charts.LoadDuration(budgetOf(t, 1), pool))[1:] {
		got = append(got, row[4]+" for "+row[2])
	}
	if want := []string{"8 for 2190", "2 for 8760"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEqualCostsGoToTheEngineThatStartsSooner(t *testing.T) {
	path := testkit.Write(t, "p.toml", profile)
	slow := fmt.Sprintf(`{ name = "slow", profile = %q, cold_start = "28m" }`, path)
	soon := fmt.Sprintf(`{ name = "soon", profile = %q, cold_start = "62s" }`, path)
	const paid = `commitment=[{ gpu = "h100", gpus = 1, price = 0.5, months_left = 12 }]`
	for _, p := range []*results.Plan{
		budgetOf(t, 1, "engine=["+slow+","+soon+"]"), budgetOf(t, 1, "engine=["+soon+","+slow+"]"),
		budgetOf(t, 2, "engine=["+slow+","+soon+"]", paid),
	} {
		for _, w := range p.Workloads {
			if w.Rows[0].Expected() != w.Rows[1].Expected() || w.Recommended().Engine.Name != "soon" {
				t.Errorf("%s comes before %s", w.Rows[0].Label(), w.Rows[1].Label())
			}
		}
	}
}

func TestTodaysFleetIsKeptUnderAQuotaToo(t *testing.T) {
	p := budgetOf(t, 1, twoFleets, `baseline.strategy="small"`, "cluster.h100.gpus=4", `workload.*.name="chat"`)
	holds(t, "the first page", firstPage(p), "Keep chat as it runs today, on e.")
}

// The one replica serves 8 requests a second and is offered 2, so a quarter more needs no other.
func TestTrafficThatTheFleetHasRoomForAddsNothing(t *testing.T) {
	p := budgetOf(t, 1, "price.h100.reserved=0.5", "stress.growth=[0.25]")
	holds(t, "the first page", firstPage(p), "| 25% more traffic | nothing |")
}
