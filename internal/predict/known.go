package predict

import (
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

func dense(layers, hidden, heads, intermediate, vocabulary float64) keys {
	return keys{
		"model_type": "llama", "num_hidden_layers": layers, "hidden_size": hidden, "num_attention_heads": heads,
		"num_key_value_heads": 8.0, "head_dim": 128.0, "intermediate_size": intermediate, "vocab_size": vocabulary,
	}
}

func gptOSS(layers, experts float64) keys {
	return dense(layers, 2880, 64, 2880, 201_088).with(keys{
		"model_type": "gpt_oss", "head_dim": 64.0, "num_experts": experts, "num_experts_per_tok": 4.0,
		"quantization_config": map[string]any{"quant_method": "mxfp4", "ignore": []any{"self_attn"}},
	})
}

func (k keys) with(more keys) keys {
	all := maps.Clone(k)
	maps.Copy(all, more)
	return all
}

// KnownModels has a Hugging Face name for each model whose layers are built in.
var KnownModels = []string{
	"meta-llama/Llama-3.1-8B-Instruct", "meta-llama/Llama-3.3-70B-Instruct", "meta-llama/Llama-3.1-405B-Instruct",
	"Qwen/Qwen2.5-14B-Instruct", "Qwen/Qwen3-8B", "Qwen/Qwen3-32B", "Qwen/Qwen3-30B-A3B", "Qwen/Qwen3.5-397B-A17B",
	"openai/gpt-oss-20b", "openai/gpt-oss-120b", "deepseek-ai/DeepSeek-R1", "MiniMaxAI/MiniMax-M2.5",
	"moonshotai/Kimi-K2.5", "zai-org/GLM-5",
}

// known is the figures in each model's config.json.
var known = []struct {
	name   *regexp.Regexp
	config keys
}{
	{regexp.MustCompile(`llama-?3(\.[13])?-8b`), dense(32, 4096, 32, 14336, 128_256)},
	{regexp.MustCompile(`llama-?3(\.[13])?-70b`), dense(80, 8192, 64, 28672, 128_256)},
	{regexp.MustCompile(`llama-?3\.1-405b`), dense(126, 16384, 128, 53248, 128_256)},
	{regexp.MustCompile(`qwen2\.5-14b`), dense(48, 5120, 40, 13824, 152_064)},
	{regexp.MustCompile(`qwen3-32b`), dense(64, 5120, 64, 25600, 151_936)},
	{regexp.MustCompile(`qwen3-30b-a3b`), dense(48, 2048, 32, 768, 151_936).with(keys{
		"num_key_value_heads": 4.0, "num_experts": 128.0, "num_experts_per_tok": 8.0,
	})},
	{regexp.MustCompile(`gpt-oss-120b`), gptOSS(36, 128)},
	{regexp.MustCompile(`gpt-oss-20b`), gptOSS(24, 32)},
	{regexp.MustCompile(`deepseek-(r1|v3|v3\.1)(-0\d+)?$`), dense(61, 7168, 128, 18432, 129_280).with(keys{
		"num_experts": 256.0, "num_experts_per_tok": 8.0, "moe_intermediate_size": 2048.0, "n_shared_experts": 1.0,
		"first_k_dense_replace": 3.0, "kv_lora_rank": 512.0, "q_lora_rank": 1536.0, "qk_rope_head_dim": 64.0,
		"v_head_dim": 128.0, "quantization_config": map[string]any{"quant_method": "fp8"},
	})},
	{regexp.MustCompile(`qwen3-8b`), dense(36, 4096, 32, 12288, 151_936)},
	{regexp.MustCompile(`minimax-m2(\.[15])?$`), dense(62, 3072, 48, 1536, 200_064).with(keys{
		"num_experts": 256.0, "num_experts_per_tok": 8.0, "quantization_config": map[string]any{"quant_method": "fp8"},
	})},
	{regexp.MustCompile(`kimi-k2\.5$`), dense(61, 7168, 64, 18432, 163_840).with(keys{
		"num_experts": 384.0, "num_experts_per_tok": 8.0, "moe_intermediate_size": 2048.0, "n_shared_experts": 1.0,
		"first_k_dense_replace": 1.0, "kv_lora_rank": 512.0, "q_lora_rank": 1536.0, "qk_rope_head_dim": 64.0,
		"v_head_dim": 128.0, "quantization_config": map[string]any{
			"quant_method": "compressed-tensors", "ignore": []any{"self_attn", "shared_experts", "up_proj"},
			"config_groups": map[string]any{
				"all": map[string]any{"weights": map[string]any{"num_bits": 4.0, "group_size": 32.0}},
			},
		},
	})},
	{regexp.MustCompile(`glm-5$`), dense(78, 6144, 64, 12288, 154_880).with(keys{
		"num_experts": 256.0, "num_experts_per_tok": 8.0, "moe_intermediate_size": 2048.0, "n_shared_experts": 1.0,
		"first_k_dense_replace": 3.0, "kv_lora_rank": 512.0, "q_lora_rank": 2048.0, "qk_rope_head_dim": 64.0,
		"qk_nope_head_dim": 192.0, "v_head_dim": 256.0,
		"index_head_dim": 128.0, "index_n_heads": 32.0, "index_topk": 2048.0,
	})},
	{regexp.MustCompile(`qwen3\.5-397b-a17b`), dense(60, 4096, 32, 1024, 248_320).with(keys{
		"model_type": "qwen3_5_moe", "num_key_value_heads": 2.0, "head_dim": 256.0, "num_experts": 512.0,
		"num_experts_per_tok": 10.0, "shared_expert_intermediate_size": 1024.0, "mamba_ssm_dtype": "float32",
		"linear_key_head_dim": 128.0, "linear_value_head_dim": 128.0, "linear_num_key_heads": 16.0,
		"linear_num_value_heads": 64.0, "linear_conv_kernel_dim": 4.0,
	})},
}

var (
	precisionWord = regexp.MustCompile(`^(nv|mx)?(fp[48]|int[48]|awq|gptq|w4a16|w8a8|bf16|fp16)$`)
	sizeWord      = regexp.MustCompile(`^(\d+(?:\.\d+)?)b$`)
	mixtureWord   = regexp.MustCompile(`^(a\d+(\.\d+)?b|\d+x\d+b|\d+e|moe)$`)
)

// Family is a model's name without its publisher, precision or chat tuning, none of which changes its shape.
func Family(name string) string {
	kept := slices.DeleteFunc(words(name[strings.LastIndex(name, "/")+1:]), func(word string) bool {
		return word == "instruct" || word == "chat" || word == "meta" || word == "" || precisionWord.MatchString(word)
	})
	return strings.Join(kept, "-")
}

// FindModel returns a well-known model's architecture, or a guess for a dense one whose name gives its size.
func FindModel(name string) (Architecture, bool) {
	for _, k := range known {
		if k.name.MatchString(Family(name)) {
			a, err := readModel(k.config.node())
			a.quantize(k.config.node().At("quantization_config"))
			return a, err == nil
		}
	}
	nameWords := words(Family(name))
	i := slices.IndexFunc(nameWords, sizeWord.MatchString)
	if i < 0 || slices.ContainsFunc(nameWords, mixtureWord.MatchString) {
		return Architecture{}, false
	}
	billions, _ := strconv.ParseFloat(sizeWord.FindStringSubmatch(nameWords[i])[1], 64)
	if billions < 0.1 || billions > 1000 {
		return Architecture{}, false
	}
	// Llama 3's proportions: from 32 layers at 8 billion to 80 at 70, with 8 KV heads of 128 dimensions in each.
	layers := math.Round(32 * math.Pow(billions/8, 0.42))
	return Architecture{
		Layers: layers, Guessed: true,
		parts:  []part{{role: denseMLP, count: billions * 1e9}},
		caches: slices.Repeat([]cache{{heads: 8, headValues: 256}}, int(layers)),
	}, true
}
