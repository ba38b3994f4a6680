package plan

import (
	"fmt"
	"strings"
	"testing"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/evaluate"
	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/report/phrase"
	"github.com/surgeplan/surgeplan/internal/report/text"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/scenario/load"
	"github.com/surgeplan/surgeplan/traces"
)

// Each request takes a replica for a second. Chat comes evenly, at 2.5 a second in the second half alone, and so needs
// 3 replicas. The 1,500 batch requests come in the first ten seconds, and n replicas clear them in 1,500 / n.
const chatAndBatch = `version = 2
confidence = 0
stress = { seeds = 0, growth = [] }
price.h100.on_demand = 1
engine = [{ name = "e", profile = '%s' }]
strategy = [{ kind = "static" }]
[[workload]]
name = "w"
[[workload.mix]]
name = "chat"
priority = 1
slo = { ttft = "2s" }
generate.stages = [{ duration = "600s", rate = 0 }, { duration = "600s", rate = 2.5 }]
burstiness = 0.01
input_tokens = 1
output_tokens = 10
[[workload.mix]]
name = "batch"
slo = { e2e = "1000s", attainment = 1 }
generate.stages = [{ duration = "10s", rate = 150 }, { duration = "1190s", rate = 0 }]
burstiness = 0.01
input_tokens = 1
output_tokens = 10
`

func loadClasses(t *testing.T, overrides ...string) (*load.Scenario, error) {
	return load.Text("s.toml", fmt.Appendf(nil, chatAndBatch, testkit.Write(t, "p.toml", oneAtATime)), overrides)
}

func TestAPlanMeetsEveryClass(t *testing.T) {
	const replica = 8760 * 100 // cents a year
	p := extended(t, testkit.Must(loadClasses(t, "workload.w.compare_apart=true")).Spec, 2)
	w := p.Workloads[0]
	if got := w.Recommended().Settings.Min; got != 3 || *w.Apart.Annual != finance.Cents(5*replica) || *w.Apart.Saving != 2*replica {
		t.Errorf("one pool has %d replicas, and two cost %v; want 3, and 3 + 2", got, *w.Apart.Annual)
	}
	if brief := text.Brief(p.Plan); !strings.Contains(brief, "chat 100.00% in SLO") || !strings.Contains(brief, "saves $17,520") {
		t.Error(brief)
	}

	// Clearing them by 260 s takes 6 replicas, although with 5 nine in ten of all requests are in time.
	held := testkit.Must(loadClasses(t,
		"workload.w.mix.batch.slo.e2e=250s", "workload.w.mix.chat.slo.attainment=0.5", "strategy.*.replicas=5"))
	r := testkit.Must(Run(t.Context(), held.Spec, Options{Jobs: 1, Advise: true})).Workloads[0].Rows[0]
	if r.MeetsSLO || !strings.Contains(r.Why, "for the class batch") || !strings.Contains(r.Why, "replicas = 6") {
		t.Errorf("with 5 replicas: %s", r.Why)
	}
}

func TestALargeClusterStillComparesApart(t *testing.T) {
	file := fmt.Appendf(nil, chatAndBatch, testkit.Write(t, "p.toml", oneAtATime))
	for i := range 5 {
		file = fmt.Appendf(file, "[[workload]]\nname = 'small%d'\ninput_tokens = 1\noutput_tokens = 1\n"+
			"generate = { duration = '1200s', rate = 0.1 }\n", i)
	}
	s := testkit.Must(load.Text("s.toml", file, []string{"cluster.h100.gpus=100", "workload.w.compare_apart=true"}))
	if p := extended(t, s.Spec, 1); !p.isLargeCluster() || p.Workloads[0].Apart == nil {
		t.Error("the comparison that was asked for is left out")
	}
}

// The batch comes all at once, which is a spike only if it cannot wait for a new replica. Chat is steady.
func TestWorkThatCanWaitHasNoElasticityRatio(t *testing.T) {
	const chat, batch = "workload.w.mix.chat.", "workload.w.mix.batch."
	for _, c := range []struct {
		chatWaits, batchWaits string
		spikes                int
		cell                  string
	}{{"2s", "1000s", 1, "too slow"}, {"2s", "8h", 0, "no spikes"}, {"1h", "8h", 1, "can wait"}} {
		s := testkit.Must(loadClasses(t, chat+"slo.ttft="+c.chatWaits, batch+"slo.e2e="+c.batchWaits,
			chat+`generate.stages=[{duration="1200s",rate=2.5}]`, "engine.e.cold_start=60s", "strategy.*.replicas=5"))
		w := testkit.Must(Run(t.Context(), s.Spec, Options{Jobs: 1})).Workloads[0]
		if got := phrase.Row(w.Rows[0]).Elasticity; len(w.Spikes) != c.spikes || !strings.HasSuffix(got, c.cell) {
			t.Errorf("%+v: got %d spikes and %q", c, len(w.Spikes), got)
		}
	}
}

func TestAFutureKeepsEachClassInItsOwnHours(t *testing.T) {
	s := testkit.Must(loadClasses(t, "workload.w.level_spread=0.2")).Spec
	for _, change := range []scenario.Change{scenario.Reseed(0), scenario.During(300, 1200)} {
		w := testkit.Must(s.With(change)).Workloads[0]
		history := testkit.Must(testkit.Must(evaluate.ReadTraffic(t.Context(), w, 1, false)).History(s.Fleet))
		var means [2]float64
		const futures = 40
		for i := range futures {
			last := 0.0
			err := testkit.Must(history.Draw(i)).Each(func(batch []traces.Request) error {
				for _, r := range batch {
					if isChat := r.At >= w.Trace.Span-600; r.At < last || isChat != (r.Class == 0) || isChat != (r.Priority == 1) {
						return fmt.Errorf("%+v follows one at %v", r, last)
					}
					last = r.At
					means[r.Class] += 1.0 / futures
				}
				return nil
			})
			if err != nil {
				t.Fatal(err)
			}
		}
		testkit.Near(t, "chat requests", means[0], 1500, 0.06)
		if w.Trace.Span == 1200 {
			testkit.Near(t, "batch requests", means[1], 1500, 0.06)
		}
	}
}

// Futures of a level that moves by 20% need a tenth of them to have 29% more batch work, for which 7 replicas are too few.
func TestFuturesMustHoldEveryClass(t *testing.T) {
	testkit.Long(t)
	s := testkit.Must(loadClasses(t, "confidence=0.9", "workload.w.level_spread=0.2", "workload.w.mix.batch.slo.e2e=250s"))
	r := testkit.Must(Run(t.Context(), s.Spec, Options{Jobs: 2})).Workloads[0].Recommended()
	if r.Settings.Min < 8 || r.Settings.Min > 10 || r.Outlook.Replayed != r.Outlook.Futures {
		t.Errorf("got %d replicas, and %+v", r.Settings.Min, r.Outlook)
	}
}

// The adapters have 6/11, 3/11 and 2/11 of 5 evenly spaced requests a second, and so need 3, 2 and 1 replicas apart.
func TestADeploymentForEachAdapter(t *testing.T) {
	testkit.Long(t)
	s := queueScenario(t, `generate = { duration = "20m", rate = 5 }, burstiness = 0.01, compare_apart = true, `+
		`adapters = { count = 3, skew = 1 }`, "confidence=0", "slo.ttft=5s", `engine.*.lora={ slots = 3, load = "50ms" }`)
	w := extended(t, s, 2).Workloads[0]
	for i, want := range []finance.Cents{3, 2, 1} {
		if got := *w.Apart.Deployments[i].Annual; got != want*8760*100 {
			t.Errorf("adapter %d costs %v, want %d replicas", i+1, got, want)
		}
	}
	// Each replica loads each adapter once, and then keeps it.
	best := w.Recommended()
	if use := best.Adapters(); use.Loads != int64(3*best.Settings.Min) || use.Skipped != 0 {
		t.Errorf("%+v on %d replicas", use, best.Settings.Min)
	}
}

func TestSharingKeysThatCannotWork(t *testing.T) {
	for override, want := range map[string]diag.Code{
		"workload.w.adapters.count=5":                diag.AdaptersFree,
		`engine.e.lora={ slots = 2, load = "1s" }`:   diag.UnusedOption,
		"fleet.flow_control.min_ceiling=0.5":         diag.HeldTooBriefly,
		"fleet.flow_control.mode=shed":               diag.UnusedOption,
		"engine.e.lora.slots=2":                      diag.MissingKey,
		"workload.w.mix.batch.name=chat":             diag.BadKey,
		`fleet.flow_control={mode="shed", ttl="1s"}`: diag.BadKey,
	} {
		s, err := loadClasses(t, override)
		if d, failed := diag.As(err); failed && d.Code != want || !failed && !s.Warnings.Has(want) {
			t.Errorf("%s gives the error %v, and not %s", override, err, want)
		}
	}
}
