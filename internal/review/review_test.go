package review

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/plan"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/scenario/load"
)

// Replicas of 2 GPUs cost $10 a GPU-hour. There is one for each request a second, rounded up, within a minute or so.
const scenarioText = `version = 1
slo = { ttft = "10s", attainment = 0.9 }
price.h100.on_demand = 10
stress = { seeds = 0, growth = [] }
[[workload]]
name = "chat"
trace = "planned.csv"
input_tokens = 10
output_tokens = 10
burstiness = 0.01
[[engine]]
name = "e"
profile = "profile.toml"
[[strategy]]
name = "s"
kind = "hpa"
metric = "request-rate"
target = 1.25
average_over = "15s"
min = 2
scale_down_window = "0s"
`

const profileText = `version = 1
engine = "e"
model = "m"
gpu = "H100"
gpus = 2
step = { base_ms = 10 }
limits = { max_sequences = 100, max_batch_tokens = 1000, kv_tokens = 100000 }
`

// bench is a folder with a scenario and its stored plan.
type bench struct {
	*testing.T
	folder    string
	overrides []string
}

func (b bench) write(name, text string) string {
	path := filepath.Join(b.folder, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		b.Fatal(err)
	}
	return path
}

// traffic writes an hour from 1 March 2026, with a rate for each half.
func (b bench) traffic(name string, first, second float64) string {
	return b.write(name, fmt.Sprintf("timestamp,rate\n2026-03-01T00:00:00Z,%v\n2026-03-01T00:30:00Z,%v\n", first, second))
}

// newBench plans a steady 2.2 requests a second. That takes 2 replicas, so 4 GPU-hours and $40.
func newBench(t *testing.T, overrides ...string) bench {
	b := bench{T: t, folder: t.TempDir(), overrides: overrides}
	b.traffic("planned.csv", 2.2, 2.2)
	b.write("profile.toml", profileText)
	p := testkit.Must(plan.Run(t.Context(), b.load().Spec, plan.Options{}))
	if err := p.Extend(t.Context(), plan.Options{}); err != nil {
		t.Fatal(err)
	}
	b.write("results.json", string(testkit.Must(p.JSON())))
	return b
}

func (b bench) load(overrides ...string) *load.Scenario {
	return testkit.Must(load.File(b.write("s.toml", scenarioText), append(b.overrides, overrides...)))
}

func (b bench) try(r Request, overrides ...string) (*results.Review, error) {
	r.Plan = b.folder
	r.Reading.Series, r.Reading.Zeros = "rate", "real"
	if r.Actual.Traces == nil {
		r.Actual.Traces = []string{b.traffic("same.csv", 2.2, 2.2)}
	}
	return Run(b.Context(), b.load(overrides...), r)
}

// want is in dollars. Its slack is for the minute that an autoscaler takes to follow the traffic.
type want struct {
	planned, volume, shape, price, unexplained, slack float64
	planAgain                                         bool
}

func (b bench) check(name string, w want, request Request, overrides ...string) *results.Review {
	b.Helper()
	r, err := b.try(request, overrides...)
	if err != nil {
		b.Fatalf("%s: %v", name, err)
	}
	v := r.Variance
	off := func(got finance.Cents, want float64) bool {
		return max(got.Dollars()-want, want-got.Dollars()) > w.slack+1e-9
	}
	if r.Planned != finance.FromDollars(w.planned) || off(v.Volume, w.volume) || off(v.Shape, w.shape) ||
		off(v.Price, w.price) || off(v.Unexplained, w.unexplained) || (r.Reasons() != nil) != w.planAgain {
		b.Errorf("%s: planned %d and %+v in cents, and %v; want %+v\n%v", name, r.Planned, v, r.Reasons(), w, r.Warnings)
	}
	if r.Planned+v.Volume+v.Shape+v.Price+v.Unexplained != r.Actual {
		b.Errorf("%s: %d and %+v do not add up to %d", name, r.Planned, v, r.Actual)
	}
	return r
}

func came(traces ...string) Request { return Request{Actual: load.Actual{Traces: traces}} }

func TestEachChangeLandsInItsOwnBucket(t *testing.T) {
	b := newBench(t)
	b.check("the same traffic", want{planned: 40}, Request{})
	b.check("twice the traffic needs 4 replicas", want{planned: 40, volume: 40, slack: 1, planAgain: true},
		came(b.traffic("double.csv", 4.4, 4.4)))
	b.check("all of it in one half needs 4 and then 2", want{planned: 40, shape: 20, slack: 1, planAgain: true},
		came(b.traffic("peaked.csv", 4.3, 0.1)))
	b.check("a higher price", want{planned: 40, price: 8, planAgain: true}, Request{}, "price.h100.on_demand=12")
	b.check("both, with the price on the actual hours", want{planned: 40, volume: 40, price: 16, slack: 1, planAgain: true},
		came(b.traffic("double.csv", 4.4, 4.4)), "price.h100.on_demand=12")
	b.check("a deployment that is no longer the plan's", want{planned: 40, unexplained: 40, planAgain: true},
		Request{}, "fleet.nodes.gpus=8")
	b.check("half as long a period", want{planned: 20},
		came(b.write("short.csv", "timestamp,rate\n0,2.2\n900,2.2\n")))

	// 3 replicas for a quarter of an hour, then 2 for another. The replay gives the rest.
	observed := b.write("replicas.csv", "timestamp,replicas\n2026-03-01T00:00:00Z,3\n2026-03-01T00:15:00Z,2\n")
	b.check("observed replicas", want{planned: 40, unexplained: 5, planAgain: true}, Request{Observed: []string{observed}})

	b.traffic("planned.csv", 4.4, 4.4)
	b.check("a scenario whose file now holds the actual traffic", want{planned: 40, volume: 40, slack: 1, planAgain: true},
		came(filepath.Join(b.folder, "planned.csv")))
}

func TestABillSplitsIntoPriceAndHours(t *testing.T) {
	testkit.Long(t)
	b := newBench(t, "engine.e.fixed_costs.staff=8760")
	for text, w := range map[string]want{
		"gpu_hours,cost\n4,40":            {planned: 41},
		"gpu_hours,cost\n4,48":            {planned: 41, price: 8, planAgain: true},
		"gpu_hours,cost\n5,50":            {planned: 41, unexplained: 10, planAgain: true},
		"gpu_hours,cost\n5,60":            {planned: 41, price: 10, unexplained: 10, planAgain: true},
		"cost\n42":                        {planned: 41, unexplained: 2},
		"hours,gpus,cost\n0.5,8,41":       {planned: 41, price: 1},
		"description,hours,cost\nVM,2,41": {planned: 41, price: 1}, // each is taken to be a replica's 2 GPUs
	} {
		b.check(text, w, Request{Bills: []string{b.write("bill.csv", text+"\n")}})
	}
}

func TestACommitmentIsPaidWhateverTheTraffic(t *testing.T) {
	testkit.Long(t)
	b := newBench(t, "price.h100.reserved=5")
	b.check("the same traffic on 4 reserved GPUs", want{planned: 20}, Request{})
	b.check("half of it", want{planned: 20, planAgain: true}, came(b.traffic("half.csv", 1.1, 1.1)))
	b.check("twice it, on demand", want{planned: 20, volume: 40, slack: 1, planAgain: true}, came(b.traffic("double.csv", 4.4, 4.4)))
	b.check("another reserved price", want{planned: 20, price: 4, planAgain: true}, Request{}, "price.h100.reserved=6")
	b.check("a commitment that was never signed", want{planned: 20, price: 20, planAgain: true},
		Request{Bills: []string{b.write("bill.csv", "gpu_hours,cost\n4,40\n")}})
}

func TestWhatIsAlreadyPaidForIsInThePlanAndOwnedGPUsAreNotOnTheBill(t *testing.T) {
	testkit.Long(t)
	b := newBench(t, `commitment=[{gpu="h100",gpus=2,price=5,months_left=7}]`, `owned=[{gpu="h100",gpus=1,annual_cost=8760}]`)
	b.check("the same traffic", want{planned: 2*5 + 1 + 10}, Request{})
	b.check("a bill for the rest", want{planned: 21}, Request{Bills: []string{b.write("bill.csv", "gpu_hours,cost\n3,20\n")}})
}

func TestALaterMonthIsSetAgainstItsOwnTraffic(t *testing.T) {
	testkit.Long(t)
	b := newBench(t, "forecast.monthly_growth=0.1", "forecast.months=8", `forecast.start="2025-08-01"`)
	rate := 2.2 * math.Pow(1.1, 7) // in March, the eighth month
	r := testkit.Must(b.try(came(b.traffic("grown.csv", rate, rate))))
	if r.Month != 8 || r.Variance != (results.Variance{}) || r.Reasons() != nil {
		t.Errorf("growth that was planned gives %+v, and %v", r.Variance, r.Reasons())
	}
	testkit.Near(t, "the planned cost", r.Planned.Dollars(), 80, 0.05)
}

// Month 2 lies between the plan's levels, of 2 replicas in month 1 and 3 in month 3, and no fleet has a part of one.
func TestObservedReplicasCostTheirHoursInAMonthThatThePlanInterpolated(t *testing.T) {
	testkit.Long(t)
	b := newBench(t, "forecast.monthly_growth=0.2", "forecast.months=7")
	observed := b.write("replicas.csv", "timestamp,replicas\n2026-03-01T00:00:00Z,2\n2026-03-01T00:30:00Z,2\n")
	r := testkit.Must(b.try(Request{Month: 2, Observed: []string{observed}}))
	if r.Actual != 40_00 || r.Planned < 45_00 || !strings.Contains(fmt.Sprint(r.Warnings.Messages()), "interpolates") {
		t.Errorf("4 GPU-hours at $10 cost %d cents, against a planned %d: %v", r.Actual, r.Planned, r.Warnings)
	}
}

func TestSeveralWorkloadsShareTheQuota(t *testing.T) {
	testkit.Long(t)
	const one = `{name="%s",trace="planned.csv",input_tokens=10,output_tokens=10,burstiness=0.01,priority=%d}`
	b := newBench(t, fmt.Sprintf("workload=["+one+","+one+"]", "chat", 1, "code", 0), "cluster.h100.gpus=10")
	same, double := b.traffic("same.csv", 2.2, 2.2), b.traffic("double.csv", 4.4, 4.4)
	b.check("the same traffic", want{planned: 80}, came("chat="+same, "code="+same))
	b.check("growth that the quota cuts off at 10 GPUs", want{planned: 80, volume: 20, slack: 1, planAgain: true},
		came("chat="+double))
	for argument, fragment := range map[string]string{same: "--trace chat=", "chta=" + same: `did you mean "chat"?`} {
		_, err := b.try(came(argument))
		testkit.BadInput(t, err, fragment)
	}
}

func TestAPlanOfTheFirstReleaseHasNoVarianceOnItsOwnTraffic(t *testing.T) {
	folder := filepath.Join(testkit.Root(), "cmd", "surgeplan", "testdata", "v1")
	request := came("recorded=" + filepath.Join(folder, "traffic.csv"))
	request.Plan = folder
	r := testkit.Must(Run(t.Context(), testkit.Must(load.File(filepath.Join(folder, "scenario.toml"), nil)), request))
	// Its first month costs 5,210, and the traffic spans 2 of that month's 730 hours.
	if r.Planned != finance.FromDollars(5210*2/730.0) || r.Actual != r.Planned || r.Variance != (results.Variance{}) {
		t.Errorf("planned %d, actual %d, %+v", r.Planned, r.Actual, r.Variance)
	}
	if text := string(testkit.Must(r.JSON())); !strings.Contains(text, `"within_range": null`) {
		t.Errorf("a plan without futures has a range:\n%s", text)
	}
}

func TestTheRangeIsThePlansScaledToThePeriod(t *testing.T) {
	testkit.Long(t)
	b := newBench(t)
	stored := string(testkit.Must(os.ReadFile(filepath.Join(b.folder, "results.json"))))
	b.write("results.json", withOutlook(t, stored))
	for price, within := range map[string]bool{"8.9": false, "9": true, "12": true, "12.1": false} {
		r := testkit.Must(b.try(Request{}, "price.h100.on_demand="+price))
		if r.Range.P10 != 3600 || r.Range.P90 != 4800 || *r.WithinRange() != within {
			t.Errorf("at %s, %d is within %+v: %v", price, r.Actual, r.Range, *r.WithinRange())
		}
	}
}

// withOutlook gives a stored plan a range of $36 to $48 an hour.
func withOutlook(t *testing.T, stored string) string {
	var doc map[string]any
	if err := json.Unmarshal([]byte(stored), &doc); err != nil {
		t.Fatal(err)
	}
	doc["budget"].(map[string]any)["months"] = []any{
		map[string]any{"outlook": map[string]any{"p10": 36 * 730, "p50": 40 * 730, "p90": 48 * 730}},
	}
	return string(testkit.Must(json.Marshal(doc)))
}
