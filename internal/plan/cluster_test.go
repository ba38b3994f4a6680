package plan

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/scenario/load"
)

// A replica serves one request at a time, in 0.9 s, and starts at once. So a second with n requests needs n replicas.
const oneSlotProfile = `version = 1
engine = "e"
model = "m"
gpu = "%s"
gpus = 1
step = { base_ms = 10 }
limits = { max_sequences = 1, max_batch_tokens = 100, kv_tokens = 1000 }
`

const twoTenants = `version = 1
slo = { ttft = "0.5s", attainment = 0.99 }
cluster.h100.gpus = 100
price.h100.on_demand = 1
price.l4.on_demand = 2
stress = { seeds = 0, growth = [] }
[[workload]]
name = "early"
trace = "early.csv"
priority = 1
[[workload]]
name = "late"
trace = "late.csv"
[[engine]]
name = "h100"
profile = "h100.toml"
[[strategy]]
name = "only"
kind = "static"
`

// planTenants plans 600 s in which each workload needs one replica. Early needs 3 from 100 s to 200 s, and late 2 from
// 400 s to 500 s.
func planTenants(t *testing.T, overrides ...string) *Plan {
	folder := t.TempDir()
	write := func(name, text string) {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for name, peak := range map[string][2]int{"early": {100, 3}, "late": {400, 2}} {
		log := "timestamp,input_tokens,output_tokens\n"
		for second := range 601 {
			requests := 1
			if second >= peak[0] && second < peak[0]+100 {
				requests = peak[1]
			}
			for i := range requests {
				log += fmt.Sprintf("%d.00%d,%d,90\n", second, i, 1+i)
			}
		}
		write(name+".csv", log)
	}
	write("h100.toml", fmt.Sprintf(oneSlotProfile, "h100"))
	write("l4.toml", fmt.Sprintf(oneSlotProfile, "l4"))
	s := testkit.Must(load.Document{Text: []byte(twoTenants), Folder: folder, Overrides: overrides}.Load())
	return testkit.Must(Run(t.Context(), s.Spec, Options{}))
}

func sufferers(p *Plan) string { return strings.Join(results.TenantNames(p.Cluster.Sufferers()), ",") }

func TestAQuotaThatFitsChangesNothing(t *testing.T) {
	testkit.Long(t)
	p := planTenants(t)
	if g := p.Cluster.Types[0]; g.Peak != 5 || g.Smallest != 5 || !p.Cluster.Holds() || len(p.Cluster.Retuned()) > 0 {
		t.Errorf("the peak is %d, and the smallest quota %d", g.Peak, g.Smallest)
	}
	for _, one := range p.Cluster.Tenants {
		if one.Run.Requests != one.Row.Run.Requests || one.Run.Seconds != one.Row.Run.Seconds {
			t.Errorf("%s has %+v together, and %+v alone", one.Workload.Name, one.Run.Seconds, one.Row.Run.Seconds)
		}
	}
	if want := 5 * 8760.0; p.Budget.Annual.Dollars() != want {
		t.Errorf("the budget is %v, want %v", p.Budget.Annual.Dollars(), want)
	}
}

func TestTheLowerPrioritySuffersAtItsPeak(t *testing.T) {
	for override, want := range map[string]struct {
		who  string
		from float64
	}{"workload.late.priority=0": {"late", 400}, "workload.late.priority=2": {"early", 100}} {
		p := planTenants(t, "cluster.h100.gpus=4", override)
		if sufferers(p) != want.who || p.Cluster.Types[0].Smallest != 5 || p.Cluster.Types[0].Peak != 4 {
			t.Fatalf("with %s, %q suffers, under %+v", override, sufferers(p), p.Cluster.Types[0])
		}
		one := p.Cluster.Sufferers()[0]
		if times := one.Shortages(); len(times) != 1 || times[0].From != want.from {
			t.Errorf("%s is short of GPUs in %+v", want.who, times)
		}
		testkit.Near(t, "the GPU-seconds waited", one.Waited, 600, 1e-9)
		testkit.Near(t, "the budget, of the GPUs that fit", p.Budget.Annual.Dollars(), 4*8760, 1e-9)
	}
}

func TestTheWorkloadThatIsCheaperToMoveLeavesTheQuota(t *testing.T) {
	testkit.Long(t)
	p := planTenants(t, "cluster.h100.gpus=4", `engine=[{name="h100",profile="h100.toml"},{name="l4",profile="l4.toml"}]`)
	moved := p.Cluster.Retuned()
	if !p.Cluster.Holds() || len(moved) != 1 || moved[0].Workload.Name != "late" || moved[0].Engine.Name != "l4" {
		t.Fatalf("%q suffers, and %v moved", sufferers(p), results.TenantNames(moved))
	}
	testkit.Near(t, "the budget", p.Budget.Annual.Dollars(), (3*1+2*2)*8760, 1e-9)
}

func TestTracesUnderAQuotaAreLinedUpByTheirDates(t *testing.T) {
	testkit.Long(t)
	// They send 3 + 1 requests a second while their peaks are apart. Five minutes later, late's wraps round to early's.
	for start, want := range map[string]int{"00:00": 4, "00:05": 5} {
		p := planTenants(t, `workload.early.start="2026-03-02 00:00:00Z"`, `workload.late.start="2026-03-02 `+start+`:00Z"`)
		wanted := make([]int, 600)
		for _, one := range p.Cluster.Tenants {
			for second := range wanted {
				wanted[second] += int(one.Run.Timeline.Bins[second].Offered)
			}
		}
		if got := slices.Max(wanted[1:599]); got != want {
			t.Errorf("with late starting at %s, the most requests in a second are %d, want %d", start, got, want)
		}
	}
}

func TestAnAutoscalerThatHoardsTheQuotaGetsALowerMax(t *testing.T) {
	testkit.Long(t)
	// At this target each asks for four times the replicas that it needs.
	greedy := `strategy=[{kind="hpa",metric="concurrency",target=0.25,min=3,scale_down_window="600s"}]`
	p := planTenants(t, "cluster.h100.gpus=6", greedy)
	if !p.Cluster.Holds() || !slices.Equal(p.Cluster.WouldSuffer, []string{"late"}) {
		t.Fatalf("%q suffers, and without retuning %v", sufferers(p), p.Cluster.WouldSuffer)
	}
	if early := p.Cluster.Tenants[0]; !early.Retuned() || early.Settings.Max > 4 || early.Use["h100"].Peak() > 4 {
		t.Errorf("early runs %s, with a max of %d", early.Settings.Summary(), early.Settings.Max)
	}
}

func TestBothPoolsOfASplitEngineCountAgainstTheirQuotas(t *testing.T) {
	testkit.Long(t)
	split := []string{
		`engine=[{name="s",prefill={profile="l4.toml"},decode={profile="h100.toml"},kv_transfer={tokens_per_second=1e6}}]`,
		`strategy=[{kind="static",prefill={replicas=1},decode={replicas=3}}]`,
	}
	p := planTenants(t, append(split, "cluster.l4.gpus=1")...)
	h100, l4 := p.Cluster.Types[0], p.Cluster.Types[1]
	if sufferers(p) != "late" || h100.Peak != 6 || h100.Smallest != 5 || l4.Peak != 1 || l4.Smallest != 2 {
		t.Errorf("%q suffers, with %d and %d GPUs, and needs %d and %d", sufferers(p), h100.Peak, l4.Peak, h100.Smallest, l4.Smallest)
	}
}
