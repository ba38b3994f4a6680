package simcore_test

import (
	"encoding/csv"
	"math"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/surgeplan/surgeplan/internal/catalog"
	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/request"
	"github.com/surgeplan/surgeplan/internal/serving"
	"github.com/surgeplan/surgeplan/internal/simcore"
	"github.com/surgeplan/surgeplan/internal/simcore/exact"
	"github.com/surgeplan/surgeplan/internal/simcore/replica"
	"github.com/surgeplan/surgeplan/model"
)

// These tests print, with -v, the comparisons that docs/serving.md quotes.

func publishedRows(t *testing.T, name string) [][]string {
	text := testkit.Must(os.ReadFile(testkit.Data(t, "deployments/"+name)))
	return testkit.Must(csv.NewReader(strings.NewReader(string(text))).ReadAll())[1:]
}

func numberIn(cell string) float64 { return testkit.Must(strconv.ParseFloat(cell, 64)) }

// loadStage is the totals of one stage of a benchmark. It is an exact.Probe.
type loadStage struct{ requests, ttft, endToEnd, tokens, began, ended float64 }

func (s *loadStage) Worked(*replica.Work)        {}
func (s *loadStage) FirstToken(*replica.Outcome) {}

func (s *loadStage) Ended(o *replica.Outcome) {
	s.requests++
	s.ttft += o.First - o.At
	s.endToEnd += o.Last - o.At
	s.tokens += float64(o.Input + o.Output)
	s.ended = max(s.ended, o.Last)
}

func (s loadStage) tokenRate() float64 { return s.tokens / (s.ended - s.began) }

// replayTieredCache returns the stages of llm-d's benchmark by their rates. Each is taken to last a minute and then drain.
func replayTieredCache(offload serving.Offload) map[float64]loadStage {
	const replicas, prefixes, prompts = 8, 250, 5 * 250
	text, _ := catalog.Profile("qwen3-32b-2xh100-vllm")
	p := testkit.Must(model.Parse("", text))
	p.Limits.KVTokens = 2_384_000 / replicas
	var stage loadStage
	bed := exact.NewTestbed(simcore.Config{
		Profile: p, Initial: replicas, Router: simcore.CacheAware, Features: serving.Features{Offload: offload},
	}, &stage)
	random := rand.New(rand.NewPCG(1, 1))
	order, sent := random.Perm(prompts), 0
	stages := map[float64]loadStage{}
	for rate := 5.0; rate <= 40; rate += 5 {
		stage = loadStage{began: bed.Now()}
		for at := stage.began; at < stage.began+60; at += random.ExpFloat64() / rate {
			prompt := uint64(order[sent%prompts])
			blocks := []request.Block{{Key: 1 + prompt%prefixes, Tokens: 16_000}, {Key: 1000 + prompt, Tokens: 256}}
			bed.RunUntil(at)
			bed.Arrive(&request.Request{At: at, Input: 16_256, Output: 256, Blocks: blocks})
			sent++
		}
		bed.Drain()
		stages[rate] = stage
	}
	return stages
}

func TestOffloadGainsAboutAsMuchAsWasPublished(t *testing.T) {
	rows := publishedRows(t, "kv-offload.csv")
	link := serving.Link{TokensPerSecond: 50e9 / 262_144} // Qwen3-32B's bytes for a token
	predicted := map[string]map[float64]loadStage{
		"gpu":     replayTieredCache(serving.Offload{}),
		"gpu+cpu": replayTieredCache(serving.Offload{KVTokens: 10_496_000 / 8, Link: link}),
	}
	measured := map[string]float64{}
	for _, row := range rows {
		s := predicted[row[0]][numberIn(row[1])]
		measured[row[0]+row[1]] = numberIn(row[6])
		t.Logf("%-7s %2s/s: TTFT %6.2f s for %6s, end to end %6.2f s for %6s, %6.0f tokens/s for %s",
			row[0], row[1], s.ttft/s.requests, row[2], s.endToEnd/s.requests, row[4], s.tokenRate(), row[6])
	}
	for _, rate := range []string{"10", "20", "40"} {
		got := predicted["gpu+cpu"][numberIn(rate)].tokenRate() / predicted["gpu"][numberIn(rate)].tokenRate()
		testkit.Near(t, "the gain in throughput at "+rate, got, measured["gpu+cpu"+rate]/measured["gpu"+rate], 0.3)
	}
}

// One acceptance stands for every place in a draft. It is set by the drafts of 3 tokens, and must predict the others.
func TestOneAcceptancePredictsOtherDraftLengths(t *testing.T) {
	rows := publishedRows(t, "speculative.csv")
	acceptance := map[string]float64{}
	for _, row := range rows {
		if row[3] == "3" {
			acceptance[row[0]+row[2]] = serving.AcceptanceFor(3, numberIn(row[4]))
		}
	}
	mean, worst := map[string]float64{}, 0.0
	for _, row := range rows {
		s := serving.Speculation{Tokens: int(numberIn(row[3])), Acceptance: acceptance[row[0]+row[2]]}
		off := s.MeanLength()/numberIn(row[4]) - 1
		mean[row[3]] += off / float64(len(acceptance))
		worst = max(worst, math.Abs(off))
	}
	t.Logf("acceptance: %.2v\nmean error by draft length: %.2v\nworst: %.2f", acceptance, mean, worst)
	for tokens, off := range mean {
		if math.Abs(off) > 0.1 {
			t.Errorf("drafts of %s are off by %.2f", tokens, off)
		}
	}
}
