package report_test

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/plan"
	csvfile "github.com/surgeplan/surgeplan/internal/report/csv"
	"github.com/surgeplan/surgeplan/internal/report/document"
	"github.com/surgeplan/surgeplan/internal/report/text"
	"github.com/surgeplan/surgeplan/internal/report/workbook"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/results/diff"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/scenario/load"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/internal/web/summary"
)

// A replica is one GPU at $1 an hour, so on the trace a row costs $8,760 for each that its name counts.
// One replica serves 8 requests a second, and is offered 12.
const fleets = `version = 1
slo.ttft = "2s"
price.h100.on_demand = 1
workload = [{ name = "w", input_tokens = 10, output_tokens = 100, generate = { duration = "2m", rate = 12 } }]
engine = [{ name = "e", profile = %q }]
strategy = [
  { name = "one", kind = "static", replicas = 1 },
  { name = "three", kind = "static", replicas = 3 },
  { name = "four", kind = "static", replicas = 4 },
  { name = "five", kind = "hpa", target = 8, min = 5, max = 5, scale_down_window = "1m" },
]
`

const profile = `gpu = "h100"
gpus = 1
step = { base_ms = 10 }
limits = { max_sequences = 8, max_batch_tokens = 2048, kv_tokens = 30000 }
`

func planOf(t *testing.T, overrides ...string) *results.Plan {
	file := fmt.Sprintf(fleets, testkit.Write(t, "p.toml", profile))
	s := testkit.Must(load.Text("s.toml", []byte(file), overrides))
	return testkit.Must(plan.Run(t.Context(), s.Spec, plan.Options{Jobs: 1})).Plan
}

func outlook(hold, median float64) *results.Outlook {
	annual := results.CostRange{
		P10: finance.FromDollars(median - 1000), P50: finance.FromDollars(median), P90: finance.FromDollars(median + 2000),
	}
	return &results.Outlook{Futures: 200, Seconds: units.Week, Hold: hold, Annual: annual}
}

// withOutlooks makes the futures disagree with the trace: the row that is costliest on that has the best median of
// those that are likely to hold.
func withOutlooks(p *results.Plan, confidence float64) *results.Plan {
	byName := map[string]*results.Outlook{
		"three": outlook(0.6, 27000), "four": outlook(0.97, 40000), "five": outlook(0.925, 30000),
	}
	p.Scenario.Confidence = confidence
	p.Scenario.Warnings = p.Scenario.Warnings.Without(diag.OldVersion)
	p.Scenario.Assumptions = []scenario.Assumption{{Key: "strategy.lag", Value: "15s", Why: "=An adapter's delay."}}
	for _, w := range p.Workloads {
		w.Confidence = confidence
		for _, r := range w.Rows {
			r.Outlook = byName[r.Strategy.Name]
		}
		w.Safety = &results.Safety{Unsafe: *outlook(0.4, 25000), Annual: 5000_00}
		w.Holdout = &results.Holdout{Attainment: 0.985, WorstHour: 0.8, Annual: 33000_00, Predicted: 30000_00}
		w.Bursts = &results.BurstEffect{Calm: results.BurstCase{Annual: 21000_00, MeetsSLO: true}}
	}
	p.Finish()
	return p
}

// holds checks for some text, however it is wrapped and aligned.
func holds(t *testing.T, what, got string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(strings.Join(strings.Fields(got), " "), want) {
			t.Errorf("%s lacks %q:\n%s", what, want, got)
		}
	}
}

func TestEveryFormatGivesTheSameOutlook(t *testing.T) {
	p := withOutlooks(planOf(t), 0.9)
	page := summary.OfPlan(p).Workloads[0]
	book := testkit.Must(excelize.OpenReader(bytes.NewReader(testkit.Must(workbook.Write(p)))))
	facts := []string{
		"$30,000 a year (P50)", "$29,000 to $32,000", "92% that it meets the SLO next week",
		"$5,000 a year", "20% more than settings tuned on the trace alone, whose chance is 40%",
		"MISSED the SLO (98.50%, worst hour 80.00%), at $33,000 a year against a predicted $30,000 (+10.0%)",
		"for none, it costs about $21,000; for the worst of real logs, it falls short of the SLO", "(bursts_from)",
	}
	holds(t, "the workbook", fmt.Sprint(testkit.Must(book.GetRows("Summary"))), facts...)
	if got := testkit.Must(book.GetCellValue("Summary", "H2")); got != "30,000.00" {
		t.Errorf("the median is %q", got)
	}
	// The baseline is the static row that reaches the confidence, and not the cheaper one that falls short.
	facts = append(facts, "run e with five", "$30,000 a year at the median",
		"$10,000 (25%) less than the baseline, e with four.")
	holds(t, "the page", fmt.Sprint(page.Card, page.Facts), "e with five", "$30,000 a year $29,000 to $32,000",
		"92% chance of meeting the SLO next week", "$10,000 (25%) less than e with four", facts[4], facts[5], facts[6])
	withoutKeys := slices.DeleteFunc(slices.Clone(facts), func(fact string) bool { return fact == "(bursts_from)" })
	holds(t, "the report", wholeReport(p), append(withoutKeys, "Age of the metrics: 15s. =An adapter")...)
	facts = append(facts, "1 e five 92% $30,000 -$10,000 100.00% $43,800", "- e three 60% $27,000 -$13,000")
	holds(t, "the brief", text.Brief(p), append(facts, "- e one - - - MISSED", "Assumed: strategy.lag=15s")...)
	holds(t, "the whole", text.Plan(p), append(facts, "SHORT OF A 90% CHANCE", "An adapter's delay.")...)

	rows := testkit.Must(csv.NewReader(bytes.NewReader(csvfile.Results(p))).ReadAll())
	for column, want := range map[string][]string{
		"annual_cost":        {"43800.00", "35040.00", "26280.00", "8760.00"},
		"annual_cost_p50":    {"30000.00", "40000.00", "27000.00", ""},
		"reaches_confidence": {"true", "true", "false", ""},
	} {
		for i, row := range rows[1:] {
			if got := row[slices.Index(rows[0], column)]; got != want[i] {
				t.Errorf("%s is %q in row %d, want %q", column, got, i+1, want[i])
			}
		}
	}
	holds(t, "checks.csv", string(csvfile.Checks(p)), "w,holdout,predicted_annual_cost,30000.00")
	holds(t, "assumptions.csv", string(csvfile.Assumptions(p)), "strategy.lag,15s,'=An")
}

func TestWhenNothingReachesTheConfidenceTheLikeliestIsShown(t *testing.T) {
	given := text.Brief(withOutlooks(planOf(t), 0.99))
	holds(t, "given settings", given, "e with four (4 replicas), as given, meets the SLO on the trace", "is 97%, short of the 99%")
	p := withOutlooks(planOf(t, "strategy.three.replicas="), 0.99)
	tuned := text.Brief(p)
	holds(t, "tuned settings", tuned, "no choice reaches a chance of 99%", "The likeliest, at 97%, is e with four")
	if strings.Contains(given+tuned+wholeReport(p), "Nothing meets the SLO") {
		t.Error("rows that meet the SLO are denied")
	}
	if o := p.Outcome(); o.Winner("w") != nil || o.Budget != nil || !o.Doubtful("w") {
		t.Errorf("a sweep would keep %+v", o)
	}
}

func TestABaselineThatIsNotSafeIsCalledSo(t *testing.T) {
	holds(t, "an unlikely baseline", text.Brief(withOutlooks(planOf(t, "baseline.strategy=three"), 0.9)),
		"$3,000 (11%) more than the baseline, e with three, whose chance of meeting the SLO is only 60%.")
	holds(t, "a baseline that misses", text.Brief(withOutlooks(planOf(t, "baseline.strategy=one"), 0.9)),
		"misses the SLO on the trace, where it costs $8,760 against $43,800.", "[$35,040 a year at stake] The baseline")
}

func TestASweepsWinnerIsTheRecommendation(t *testing.T) {
	s := &results.Sweep{Currency: finance.USD, Workloads: []string{"w"}}
	s.Axes = []results.Axis{{Key: "confidence", Values: []string{"0.5", "0.9", "0.99"}}}
	p := planOf(t)
	for i, confidence := range []float64{0.5, 0.9, 0.99} {
		outcome := withOutlooks(p, confidence).Outcome()
		s.Points = append(s.Points, results.Point{Values: s.Axes[0].Values[i : i+1], Outcome: outcome})
	}
	holds(t, "the sweep", text.Document(document.Sweep(s)), "0.5 e with three 60% $27,000 e with five $3,000",
		"0.9 e with five 92% $30,000 e with four $10,000", "0.99 nothing reaches the confidence")
}

func TestADiffComparesLikeWithLike(t *testing.T) {
	p := planOf(t)
	save := func() string { return testkit.Write(t, "results.json", string(testkit.Must(p.JSON()))) }
	without := save()
	withOutlooks(p, 0.5)
	low := save()
	withOutlooks(p, 0.9)
	high := save()
	between := func(a, b string) string { return text.Document(document.Diff(testkit.Must(diff.Files(a, b)))) }
	holds(t, "two outlooks", between(low, high), "The median budget was $27,000 and is $30,000 a year: +$3,000",
		"e with four $40,000 $40,000 no change 97% 97%", "The confidence was 0.5 and is 0.9")
	holds(t, "one outlook", between(without, high), "The budget on the trace was $26,280 and is $43,800",
		"e with five - $30,000 92%")

	const noMedian = `{"workloads": [{"name": "a"}], "results": [{"annual_cost": 5, "outlook": {"futures": 9}}]}`
	_, err := diff.Files(high, testkit.Write(t, "bad.json", noMedian))
	testkit.BadInput(t, err, "bad.json", "no p50")
}

func copyOf(w *results.Workload, name string) *results.Workload {
	other := new(*w)
	other.Workload = new(*w.Workload)
	other.Name = name
	other.Rows = nil
	for _, r := range w.Rows {
		row := new(*r)
		row.Workload = other
		other.Rows = append(other.Rows, row)
	}
	return other
}

func TestTheBriefFitsAScreenWhateverThePlan(t *testing.T) {
	long := strings.Repeat("長い name ", 12)
	file := testkit.Write(t, "p.toml", profile)
	for _, size := range [][2]int{{1, 4}, {2, 2}, {5, 1}, {45, 1}} { // workloads and engines
		var engines []string
		for i := range size[1] {
			engines = append(engines, fmt.Sprintf(`{ name = "%s%d", profile = %q }`, long, i, file))
		}
		p := planOf(t, "engine=["+strings.Join(engines, ",")+"]", "price.h100.reserved=0.5")
		for i := 1; i < size[0]; i++ {
			p.Workloads = append(p.Workloads, copyOf(p.Workloads[0], fmt.Sprint(long, i)))
		}
		for i := range 30 {
			message := fmt.Sprint("Warning ", i, strings.Repeat(" and so on", 100), " to its end.")
			p.Scenario.Warnings.Warnf(diag.Code(fmt.Sprint(i)), "%s", message)
		}
		check := func(wanted ...string) {
			brief, whole := text.Brief(p), text.Plan(p)
			lines := strings.Split(strings.TrimSuffix(brief, "\n"), "\n")
			tooWide := func(line string) bool { // each of the two kanji takes two columns
				return len([]rune(line))+strings.Count(line, "長")+strings.Count(line, "い") > 100
			}
			if len(lines) > 40 || slices.ContainsFunc(lines, tooWide) {
				t.Errorf("%v takes %d lines:\n%s", size, len(lines), brief)
			}
			holds(t, "the brief", brief, append(wanted, "Warnings, by the money at stake", "more warnings")...)
			if got := strings.Count(whole, "end."); got != 30 {
				t.Errorf("%v: the whole has %d of the 30 warnings", size, got)
			}
		}
		p.Finish()
		check("This scenario is version 1")
		withOutlooks(p, 0.9)
		check("$30,000")
	}
}

func TestWarningsAreMergedAndOrderedByMoney(t *testing.T) {
	const traffic = `input_tokens = 10, output_tokens = 100, generate = { duration = "2m", rate = 12 }`
	engine := fmt.Sprintf(`profile = %q, cold_start = "1m"`, testkit.Write(t, "p.toml", profile))
	p := planOf(t, fmt.Sprintf(`workload=[{ name = "a", %s }, { name = "b", %[1]s }]`, traffic),
		fmt.Sprintf(`engine=[{ name = "x", %s }, { name = "y", %[1]s }]`, engine), "baseline.strategy=one")
	var codes []diag.Code
	for _, w := range p.MainWarnings() {
		codes = append(codes, w.Code)
		if w.Computed != (w.Code == diag.BaselineMissesSLO) {
			t.Errorf("%s has the stake %+v", w.Code, w.Stake)
		}
	}
	// Of each workload's $26,280: $17,520 against the baseline, a half for a baseline's miss, a quarter, and tenths.
	want := []diag.Code{diag.BaselineMissesSLO, diag.SLOMissed, diag.TrafficPartWeeks, diag.TrafficTooShort, diag.OldVersion}
	if !slices.Equal(codes, want) {
		t.Errorf("the order is %v, want %v", codes, want)
	}
	holds(t, "the plan", text.Plan(p), "[$35,040 a year at stake] a, b: The baseline misses",
		"a, b: The trace is shorter than ten cold starts of x, y (60 s each)")
	holds(t, "the JSON", string(testkit.Must(p.JSON())), `"annual_amount_at_stake": 35040.00`, `"annual_amount_at_stake": null`)
}
