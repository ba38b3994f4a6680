package search

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/plan"
	"github.com/surgeplan/surgeplan/internal/results"
	"github.com/surgeplan/surgeplan/internal/scenario/load"
)

func TestSplittingCannotPayWhereOneReplicaIsEnough(t *testing.T) {
	q := question(t, "h100")
	q.Overrides = append(q.Overrides, "price.h100.on_demand=2")
	s := testkit.Must(Run(t.Context(), q, Options{Jobs: 1}))
	v := s.SplitVerdict()
	if v.Outcome != results.SplitCostlier || v.Saving.Dollars() != -2*8760 || s.Winner().Split || !v.Split.Split {
		t.Errorf("a second GPU gives %+v", v)
	}
}

// A measured profile seldom calls the model what its estimates do, which is nothing if the config has no name.
func TestAPairIsPlannedWhenProfilesNameTheModelDifferently(t *testing.T) {
	q := question(t, "h100")
	q.Checkpoint = ""
	q.Starter.Profiles = []string{testkit.Write(t, "mine.toml", madeUp("h200", 1, 1, ""))}
	s := testkit.Must(Run(t.Context(), q, Options{Jobs: 1}))
	if v := s.SplitVerdict(); v.Outcome != results.SplitCostlier {
		t.Errorf("a second GPU gives %+v", v)
	}
	for _, d := range s.Deployments {
		if name := d.Row().Engine.Profile.Model; d.Measured == "" && name == "model" {
			t.Errorf("%s names a model that nobody gave", d.Name)
		}
	}
}

// A prompt of 4,000 tokens stalls every request on its replica for 0.6 s, which none of 20 tokens can make up within
// a TPOT of 20 ms. So an unsplit replica may hardly ever have two requests, while a prefill replica may have a queue.
func TestSplittingPaysWherePromptsStallDecodingAndItsScenarioGivesTheSame(t *testing.T) {
	q := question(t)
	q.Starter.Profiles = []string{testkit.Write(t, "mine.toml", madeUp("h100", 1, 1, ""))}
	q.Starter.Workload = load.Keys{
		"generate.rate": 2.0, "generate.duration": "3m", "input_tokens": 4000, "output_tokens": 20,
	}
	q.Starter.SLO.TPOT, q.Starter.SLO.TTFT = 0.02, 5
	q.Overrides = append(q.Overrides, "engine.*.cold_start=30s")
	q.Transfer.TokensPerSecond = 50_000
	s := testkit.Must(Run(t.Context(), q, Options{Jobs: 1}))
	winner := s.Winner()
	if !winner.Split || !s.SplitVerdict().Pays() {
		t.Fatalf("%s wins, by %+v", winner.Name, s.SplitVerdict())
	}

	folder := t.TempDir()
	files := map[string][]byte{"s.toml": testkit.Must(s.Scenario(folder))}
	for _, pool := range winner.Pools {
		files[ProfilePath(pool.Name)] = pool.Profile.TOML()
	}
	for name, text := range files {
		path := filepath.Join(folder, name)
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, text, 0o600) != nil {
			t.Fatal("cannot write", path)
		}
	}
	again := testkit.Must(load.File(filepath.Join(folder, "s.toml"), nil))
	got, want := testkit.Must(plan.Run(t.Context(), again.Spec, plan.Options{Jobs: 1})).BestRow(), winner.Row()
	if got.Bill.Annual != winner.Annual || got.Run.TTFT.P95 != want.Run.TTFT.P95 || got.ColdStart != 30 {
		t.Errorf("its scenario gives %s with %+v, and the search %s with %+v:\n%s",
			got.Settings.Summary(), got.Run.TTFT, want.Settings.Summary(), want.Run.TTFT, files["s.toml"])
	}
}
