package load

import (
	"testing"

	"github.com/surgeplan/surgeplan/internal/serving"
	"github.com/surgeplan/surgeplan/model"
)

// Mooncake moved 32,768 tokens of Qwen3-8B between two replicas of 8 H800s in 31.65 ms. A token takes 147,456 bytes,
// and 8 GPUs of 80 GiB hold 4 million beside the weights.
func TestTheUsualTransferIsNearAMeasuredOne(t *testing.T) {
	p := &model.Profile{Model: "Qwen/Qwen3-8B", GPU: "h100", GPUs: 8, Limits: model.Limits{KVTokens: 4_000_000}}
	if ms := 1000 * TransferWith(p, p, serving.Link{}).Seconds(32_768); ms < 28 || ms > 36 {
		t.Errorf("it takes %v ms", ms)
	}
	given := serving.Link{Base: 1, TokensPerSecond: 2}
	if got := TransferWith(p, p, given); got.Link != given {
		t.Errorf("a given link became %+v", got)
	}
}
