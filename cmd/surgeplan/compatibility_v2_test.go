package main

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/surgeplan/surgeplan/calibrate"
	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/finance"
	"github.com/surgeplan/surgeplan/internal/scenario/load"
	"github.com/surgeplan/surgeplan/internal/serving"
	"github.com/surgeplan/surgeplan/model"
	"github.com/surgeplan/surgeplan/sim/autoscale"
)

func TestAVersion2ProfileLosesNothing(t *testing.T) { profileLosesNothing(t, v2) }

func TestVersion2ResultsAreReadAndTheirFieldsKept(t *testing.T) {
	resultsAreReadAndKept(t, v2, 6, "USD")
}

func TestAVersion2ScenarioMeansTheSame(t *testing.T) {
	s := testkit.Must(load.File(v2+"scenario.toml", nil))
	recorded, shared, own, split, featured := s.Workloads[0], s.Workloads[1], s.Engines[0], s.Engines[1], s.Engines[2]
	same(t, "the top", []any{s.Version, s.Confidence, s.Quota}, []any{2, 0.8, map[string]int{"h100": 12}})
	same(t, "the recorded workload", []any{recorded.Engines, recorded.Priority, recorded.LevelSpread}, []any{[]string{"own", "split"}, 10, 0.05})
	chat, batch := shared.Classes[0], shared.Classes[1]
	same(t, "the classes", []any{chat.Name, chat.Priority, chat.SLO.TTFT, batch.Name, batch.Priority, batch.SLO.EndToEnd}, []any{"chat", 5, 2.0, "batch", 0, 3600.0})

	f := featured.Features
	same(t, "the speculation", []any{f.Speculation.Tokens, f.Speculation.Acceptance, f.Speculation.Draft}, []any{3, 0.7, 0.001})
	same(t, "the other features", []any{f.Offload, f.LoRA, f.Constrained.PerStep}, []any{
		serving.Offload{KVTokens: 4_000_000, Link: serving.Link{TokensPerSecond: 200_000}}, serving.LoRA{Slots: 4, Load: 0.2, Overhead: 0.1}, 0.002,
	})
	same(t, "the transfer", split.Split.Handoff.Link, serving.Link{Base: 0.005, TokensPerSecond: 150_000})
	pools := s.Strategies[0].ForSplit().Pools()
	same(t, "the fixed fleets", []int{s.Strategies[0].Min, pools[0].Min, pools[1].Min}, []int{2, 1, 3})

	// These are version 2's defaults, which a later version must keep for such a file.
	same(t, "the defaults", []any{*s.Strategies[1].Scrape(), own.Provisioning, s.CommitEvery}, []any{autoscale.Scrape{Interval: 15, Lag: 15}, 180.0, 3})

	same(t, "the money", []any{s.Offers, s.Start, s.Growth, s.API.CachedInput, s.API.CachedShare}, []any{
		[]finance.Offer{{GPU: "h100", Months: 6, Price: 1.5, Upfront: 0.25}}, time.Date(2027, time.January, 1, 0, 0, 0, 0, time.UTC),
		finance.Growth{Low: 0.01, Middle: 0.04, High: 0.07}, 3.0, 0.2,
	})
	same(t, "what is already paid for", s.Paid.FirstYear(), finance.FromDollars(1.9*730*7+8760*3/12))
}

func TestAVersion2ProbeLosesNoRun(t *testing.T) {
	const path = v2 + "probe.measurements.jsonl"
	m := testkit.Must(calibrate.Read([]string{path}, calibrate.Given{}))
	same(t, "the setup", []any{m.Engine, m.Model, m.Limits.MaxSequences}, []any{"llama.cpp", "tiny", 4})
	runs := 0
	for line := range strings.Lines(string(testkit.Must(os.ReadFile(path)))) {
		var entry struct {
			Run *struct {
				Name   string  `json:"name"`
				Input  float64 `json:"input_tokens"`
				Output float64 `json:"output_tokens"`
			} `json:"run"`
		}
		if err := json.Unmarshal([]byte(line), &entry); err != nil {
			t.Fatal(err)
		}
		if r := entry.Run; r != nil {
			runs++
			if !slices.ContainsFunc(m.Points, func(p model.Point) bool { return p.Input == r.Input && p.Output == r.Output }) {
				t.Errorf("the run %q is lost", r.Name)
			}
		}
	}
	same(t, "the runs, and the points with the four lengths of the drift check", []int{runs, len(m.Points)}, []int{10, 14})
}
