package predict

import "testing"

func TestSpellingsAndPrecisionsAreOneModel(t *testing.T) {
	models := [][]string{
		{
			"meta-llama/Llama-3.1-8B-Instruct", "nvidia/Llama-3.1-8B-Instruct-FP8", "llama3.1:8b", "/models/llama-3_1-8b/",
			"RedHatAI/Meta-Llama-3.1-8B-Instruct-FP8-dynamic", "Meta-Llama-3.1-8B-Instruct-Q4_K_M.gguf",
			"Meta-Llama-3.1-8B-Instruct-quantized.w8a8", "llama-3.1-fp8-8b",
		},
		{"meta-llama/Llama-3.1-70B", "llama-3.1-fp8-70b"},
		{"meta-llama/Llama-3.3-70B-Instruct"},
		{"Qwen/Qwen3-32B", "JunHowie/Qwen3-32B-GPTQ-Int4", "qwen3:32b", "Qwen 3 32B"},
		{"Qwen/Qwen3-1.7B"},
		{"Qwen/Qwen3-17B"},
		{"deepseek-ai/DeepSeek-R1", "nvidia/DeepSeek-R1-NVFP4"},
		{"deepseek-ai/DeepSeek-R1-Distill-Llama-8B"},
		{"google/gemma-3-27b-it", "gemma3:27b"},
	}
	for i, these := range models {
		for j, those := range models {
			for _, other := range those {
				if same := ModelKey(these[0]) == ModelKey(other); same != (i == j) {
					t.Errorf("%s is %q, and %s is %q", these[0], ModelKey(these[0]), other, ModelKey(other))
				}
			}
		}
	}
}
