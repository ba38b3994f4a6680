package load

import (
	"cmp"

	"github.com/surgeplan/surgeplan/internal/diag"
	"github.com/surgeplan/surgeplan/internal/input/tomlfile"
	"github.com/surgeplan/surgeplan/internal/predict"
	"github.com/surgeplan/surgeplan/internal/scenario"
	"github.com/surgeplan/surgeplan/internal/serving"
	"github.com/surgeplan/surgeplan/internal/units"
	"github.com/surgeplan/surgeplan/model"
)

// linkBytesPerSecond is what each GPU's network card moves of KV cache. Mooncake measured 142 GB a second over eight
// cards of 200 Gbit.
const linkBytesPerSecond = 17.8e9

// protocolOf returns how an engine moves KV cache between pools, without the link.
func protocolOf(engine string) serving.Transfer {
	if predict.EngineName(engine) == "sglang" {
		return serving.Transfer{Protocol: serving.Push, ReserveTokens: serving.PushReserveTokens}
	}
	return serving.Transfer{Protocol: serving.Pull}
}

// TransferWith returns how KV cache moves between two pools. A link without a rate gets the usual one.
func TransferWith(prefill, decode *model.Profile, link serving.Link) serving.Transfer {
	t := protocolOf(decode.Engine)
	if t.Link = link; t.TokensPerSecond == 0 {
		rate := linkBytesPerSecond / max(tokenBytesPerGPU(prefill), tokenBytesPerGPU(decode))
		t.TokensPerSecond = max(1, units.Round(rate, 2))
	}
	return t
}

// completeHandoff fills in the defaults, once the profiles are read.
func (r *reader) completeHandoff(t *tomlfile.Table, e *scenario.Engine) {
	h := &e.Split.Handoff
	usual, isGiven := TransferWith(e.Split.Prefill.Profile, e.Profile, h.Link), h.TokensPerSecond > 0
	if h.Link = usual.Link; h.Protocol == serving.NotSplit {
		h.Transfer = usual
	}
	if isGiven {
		return
	}
	const why = "That is a 200 Gbit/s network card for each GPU, and the KV bytes that the profiles' capacities imply."
	r.assumeOrWarn("engine."+tomlfile.Key(e.Name)+".kv_transfer.tokens_per_second", units.Plain(h.TokensPerSecond), why,
		t.Position("kv_transfer").Warningf(diag.AssumedTransfer,
			"%s is taken to move KV cache at %s tokens a second. %s%s",
			e.Name, units.Count(int(h.TokensPerSecond)), why,
			diag.Advice(" Set your own as kv_transfer.tokens_per_second.")))
}

// tokenBytesPerGPU is what each of a replica's GPUs holds of a token. A profile says only how many tokens fit, so this
// divides the memory that the weights leave. Those of a model that is not known are taken to fill a quarter.
func tokenBytesPerGPU(p *model.Profile) float64 {
	const usualGiB, engineShare, weightShare, leastShare = 80, 0.9, 0.25, 0.05
	gpu, _ := predict.FindGPU(p.GPU)
	memory := cmp.Or(gpu.MemoryGiB, usualGiB) * (1 << 30)
	weights := weightShare * memory
	if a, known := predict.FindModel(p.Model); known {
		precision := cmp.Or(p.Provenance.Precision, predict.PrecisionIn(p.Model))
		if precision == "" || predict.KnownPrecision(precision) {
			weights = predict.Deploy(a, precision, p.Engine, gpu, p.GPUs).WeightBytes() / float64(p.GPUs)
		}
	}
	return max(engineShare*memory-weights, leastShare*memory) / float64(p.Limits.KVTokens)
}
