package plan

import (
	"testing"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/scenario/fleet"
)

const gpuYear = 3 * 8760

// onSharedNodes plans static fleets on nodes of 4 GPUs.
func onSharedNodes(t *testing.T, overrides ...string) *Plan {
	t.Helper()
	return budgetFor(t, append([]string{
		`strategy=[{ kind = "static" }]`, `workload.a.engines=["costly"]`, "cluster.h100.gpus=8", "fleet.nodes.gpus=4",
		"stress={ seeds = 0, growth = [] }",
	}, overrides...)...)
}

// tokensAYear is the dollars for a trace of a minute whose requests have 100 output tokens, at $2 a million.
func tokensAYear(w *results.Workload) float64 {
	return float64(w.Requests()) * 60 * 8760 * 100 * 2 / 1e6
}

// Each workload has 2 replicas, on one node between them, so moving one frees nothing. With twice the traffic each
// fills a node, and a move frees that for eleven months.
func TestAMoveToAnAPISavesOnlyTheNodesThatItFrees(t *testing.T) {
	const api = "api={ input_price = 0, output_price = 2 }"
	p := onSharedNodes(t, api)
	a, b := p.Workloads[0], p.Workloads[1]
	testkit.Near(t, "the budget", p.Headline().Dollars(), 4*gpuYear, 1e-6)
	testkit.Near(t, "moving a", a.API.All.Change.Dollars(), tokensAYear(a), 1e-6)
	testkit.Near(t, "moving b", b.API.All.Change.Dollars(), tokensAYear(b), 1e-6)
	testkit.Near(t, "the budget with both moved", p.Forecast.AllToAPI.Budget.Dollars(), tokensAYear(a)+tokensAYear(b), 1e-6)
	if today := b.API.Points[0]; today.Hosted != 0 {
		t.Errorf("hosting b on a's node adds %v", today.Hosted)
	}

	p = onSharedNodes(t, api, "forecast={ months = 2, monthly_growth = 1 }")
	b = p.Workloads[1]
	testkit.Near(t, "moving b as it grows", b.API.All.Change.Dollars(), tokensAYear(b)*(1+11*2)/12-4*gpuYear*11/12.0, 1e-6)
}

// b's surge takes 4 replicas, which with a's 2 is two nodes of 4. Keeping only 2 of them frees a node. On one node
// of 8, no fleet frees anything, and the change is what the API charges.
func TestSendingThePeaksSavesOnlyTheNodesThatItFrees(t *testing.T) {
	for node, freed := range map[string]float64{"4": 4, "8": 0} {
		p := onSharedNodes(t, "fleet.nodes.gpus="+node,
			`workload.b.generate={ duration = "1m", rate = 4, spikes_per_day = 1440, spike_duration = "10s", spike_factor = 8 }`)
		b := p.Workloads[1]
		p.CompareAPI(b, scenario.APIPrice{TokenPrice: fleet.TokenPrice{Output: 2}}, 0, nil) // with no search for a crossover
		if err := p.sendPeaks(t.Context(), b, testkit.Must(p.hostedCostOf(t.Context(), b)), Options{Jobs: 2}); err != nil {
			t.Fatal(err)
		}
		peaks := b.API.Peaks
		if peaks == nil {
			t.Fatalf("no peaks are sent from nodes of %s", node)
		}
		testkit.Near(t, "the budget", p.Headline().Dollars(), 8*gpuYear, 1e-6)
		testkit.Near(t, "the change", peaks.Change.Dollars(), peaks.Overflowed*tokensAYear(b)-freed*gpuYear, 1e-5)
	}
}
