package assess

import (
	"math"
	"strings"
	"testing"

	"github.com/surgeplan/surgeplan/calibrate"
	"github.com/surgeplan/surgeplan/internal/dev/testkit"
	"github.com/surgeplan/surgeplan/internal/measure/benchfile"
	"github.com/surgeplan/surgeplan/internal/serving"
	"github.com/surgeplan/surgeplan/model"
)

const splitHeader = "gpu,prefill_workers,decode_workers,concurrency,input_tokens,output_tokens,nominal_output," +
	"requests,ttft_ms,tpot_ms,doubt\n"

// validateRows has 200 ms for a prompt of 1,000 tokens, 20 ms for its transfer, and steps of 10 + 1 ms a request.
func validateRows(t *testing.T, protocol serving.Protocol, rows string) ([]model.Metrics, model.Errors, string) {
	t.Helper()
	p := &model.Profile{
		GPU: "h100", GPUs: 1, Step: model.Step{BaseMS: 10, PerSequenceMS: 1, PerPrefillTokenMS: 0.19},
		Limits: model.Limits{MaxSequences: 64, MaxBatchTokens: 1000, KVTokens: 100_000},
	}
	e := SplitEngine{Prefill: p, Decode: p}
	e.Transfer = serving.Transfer{Protocol: protocol, Link: serving.Link{TokensPerSecond: 50_000}}
	path := testkit.Write(t, "s.csv", splitHeader+rows)
	v := ValidateSplit("p", e, testkit.Must(benchfile.ReadSplit([]string{path}, calibrate.Given{})))
	var predicted []model.Metrics
	for _, point := range v.Points {
		predicted = append(predicted, point.Predicted)
	}
	return predicted, v.Error, strings.Join(v.Warnings.Messages(), "\n")
}

func TestASplitFleetIsReplayedAtItsRowsSizeAndLoad(t *testing.T) {
	got, _, _ := validateRows(t, serving.Push, `h100,1,1,1,1000,101,,,1,1,
h100,4,4,4,1000,101,,,1,1,
h100,1,8,8,1000,2,,400,1,1,
h100,1,1,1,1000,101,400,500,1,1,
`)
	for i, want := range []model.Metrics{
		{TTFTMS: 220, TPOTMS: 11, TokensPerSecond: 101 / 1.32},
		{TTFTMS: 220, TPOTMS: 11, TokensPerSecond: 4 * 101 / 1.32},
		// One prefill replica takes 200 ms for each of 8 clients in turn, by Little's law.
		{TTFTMS: 1600 - 11, TPOTMS: 11, TokensPerSecond: 2 / 0.2},
		// Outputs that end early keep their mean.
		{TTFTMS: 220, TPOTMS: 11, TokensPerSecond: 101 / 1.32},
	} {
		off := max(math.Abs(got[i].TTFTMS/want.TTFTMS-1), math.Abs(got[i].TPOTMS/want.TPOTMS-1),
			math.Abs(got[i].TokensPerSecond/want.TokensPerSecond-1))
		if !(off < 0.01) {
			t.Errorf("row %d: got %+v, want %+v", i+1, got[i], want)
		}
	}
	if pulled, _, _ := validateRows(t, serving.Pull, "h100,1,1,1,1000,101,,,1,1,\n"); math.Abs(pulled[0].TTFTMS-231) > 0.5 {
		t.Errorf("with a decode step for the first token, the TTFT is %v", pulled[0].TTFTMS)
	}
}

func TestEveryRowIsAPointAndOnlySureOnesCount(t *testing.T) {
	got, errors, warnings := validateRows(t, serving.Push, `h100,1,1,,1000,101,,,1,1,clients
h200,1,1,1,1000,101,,,1,1,
h100,1,1,1,1000,101,,,1,1,layout
h100,1,1,1,1000,101,,,200,10,
`)
	if len(got) != 4 || got[0].TTFTMS != 0 || got[1].TTFTMS == 0 || errors.Points != 1 || errors.TPOT.Mean != 0.1 {
		t.Errorf("got %+v with %+v", got, errors)
	}
	for _, want := range []string{"s.csv:2: Not predicted", "s.csv:3: Measured on another GPU", "only the 1 row"} {
		if !strings.Contains(warnings, want) {
			t.Errorf("%s\nlacks %s", warnings, want)
		}
	}
}

func TestARowWithoutWorkersIsBlamed(t *testing.T) {
	path := testkit.Write(t, "s.csv", splitHeader+"h100,1,1,1,9,9,,,1,1,\nh100,,1,1,9,9,,,1,1,\n")
	_, err := benchfile.ReadSplit([]string{path}, calibrate.Given{})
	if err == nil || !strings.Contains(err.Error(), "s.csv:3: prefill_workers and decode_workers must") {
		t.Errorf("got %v", err)
	}
}
